//! The files that a prompt names, and whether a file is in a session's scope.

use std::path::Path;

use crate::model::gate::Remit;
use crate::model::pattern::Case;

/// A prompt that names more than this is a pasted log.
const NAME_LIMIT: usize = 200;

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

/// The session's scope as it is written. Empty if it has none.
pub fn scope(remit: &Remit) -> Vec<String> {
    remit.given.iter().map(ToString::to_string).chain(remit.prompted.clone()).collect()
}

pub fn is_in_scope(remit: &Remit, path: &str, case: Case) -> bool {
    !remit.has_scope()
        || remit.given.iter().any(|pattern| pattern.covers(path, case))
        || remit.prompted.iter().any(|name| covers(name, path))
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
