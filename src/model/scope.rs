//! What a session has been asked to work on.

use std::path::Path;

use super::pattern::{Case, Pattern};

/// A prompt that names more than this is a pasted log.
const NAME_LIMIT: usize = 200;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scope {
    /// The paths in its prompts, once one has named a real file. Kept only for `scope = "prompt"`.
    pub prompted: Vec<String>,
    /// What the operator gave it.
    pub given: Vec<Pattern>,
}

impl Scope {
    /// Whether it leaves any file out.
    pub fn is_set(&self) -> bool {
        !self.given.is_empty() || !self.prompted.is_empty()
    }

    /// Its patterns and names as they are written. Empty unless it is set.
    pub fn written(&self) -> Vec<String> {
        self.given.iter().map(ToString::to_string).chain(self.prompted.clone()).collect()
    }

    pub fn includes(&self, path: &str, case: Case) -> bool {
        !self.is_set()
            || self.given.iter().any(|pattern| pattern.covers(path, case))
            || self.prompted.iter().any(|name| covers(name, path))
    }
}

/// The words that may be paths, as in ``see @src/a.ts:12, and `b.rs`.``; from `root` if under it.
pub fn names_in(prompt: &str, root: &Path) -> Vec<String> {
    let words = prompt.split(|c: char| c.is_whitespace() || "`\"'<>,;:#*=".contains(c));
    let mut names = Vec::new();
    for word in words {
        let word =
            word.trim_start_matches(['@', '(', '[']).trim_end_matches(['.', '!', '?', ')', ']']);
        let from_root = Path::new(word).strip_prefix(root).ok().and_then(Path::to_str);
        let name = from_root.unwrap_or(word).trim_start_matches("./").trim_end_matches('/');
        if word.contains(['/', '.']) && !name.is_empty() && !names.iter().any(|known| known == name)
        {
            names.push(name.to_owned());
        }
        if names.len() == NAME_LIMIT {
            break;
        }
    }
    names
}

/// Whether `name` is the file's path, or the end of it.
pub fn names_file(name: &str, path: &str) -> bool {
    Path::new(path).ends_with(name)
}

/// Whether `name` is the file or a folder that it is in.
pub fn covers(name: &str, path: &str) -> bool {
    Path::new(path).ancestors().any(|around| around.ends_with(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_found_however_a_prompt_writes_them() {
        let prompt = "See @src/a.ts:12, `b.rs` (and ./docs/) in /w/app/[id]/c.py. Thanks.";
        assert_eq!(
            names_in(prompt, Path::new("/w")),
            ["src/a.ts", "b.rs", "docs", "app/[id]/c.py"]
        );
        assert!(names_file("b.rs", "src/b.rs") && !names_file("b.rs", "src/ab.rs"));
        assert!(covers("docs", "docs/a.md") && !names_file("docs", "docs/a.md"));
    }
}
