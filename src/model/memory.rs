//! Memories: committed Markdown that says what the code does not.

pub const FOLDER: &str = ".signalbox/memories";

#[derive(Clone, Debug)]
pub struct Memory {
    /// From a checkout's root.
    pub path: String,
    pub text: String,
}

/// A paragraph or one item of a list, on one line.
#[derive(Debug, PartialEq)]
pub struct Passage<'a> {
    pub heading: &'a str,
    pub text: String,
}

impl Memory {
    pub fn passages(&self) -> Vec<Passage<'_>> {
        let (mut passages, mut heading, mut continues) = (Vec::<Passage<'_>>::new(), "", false);
        for (_, line) in self.prose() {
            let item = line.strip_prefix("- ").or(line.strip_prefix("* "));
            let is_text = !line.is_empty() && !line.starts_with('#');
            match passages.last_mut().filter(|_| continues && item.is_none()) {
                _ if line.starts_with('#') => heading = line.trim_start_matches(['#', ' ']),
                _ if !is_text => {}
                Some(passage) => passage.text.extend([" ", line]),
                None => passages.push(Passage { heading, text: item.unwrap_or(line).to_owned() }),
            }
            continues = is_text;
        }
        passages
    }

    /// The files and folders that it names in code spans and links, each with its line.
    pub fn citations(&self) -> Vec<(usize, &str)> {
        let mut cited = Vec::new();
        for (number, line) in self.prose() {
            let spans = line.split('`').skip(1).step_by(2).filter(|span| span.contains('/'));
            let links = line.split("](").skip(1).filter_map(|rest| rest.split(')').next());
            cited.extend(spans.chain(links).filter_map(as_path).map(|path| (number, path)));
        }
        cited
    }

    /// Its numbered lines, trimmed, apart from front matter and fenced code.
    fn prose(&self) -> impl Iterator<Item = (usize, &str)> {
        let mut closer = None;
        (1..).zip(self.text.lines().map(str::trim)).filter(move |&(number, line)| {
            let was_inside = closer.is_some();
            closer = match closer {
                Some(mark) => (!line.starts_with(mark)).then_some(mark),
                None if number == 1 && line == "---" => Some("---"),
                None => ["```", "~~~"].into_iter().find(|mark| line.starts_with(mark)),
            };
            !was_inside && closer.is_none()
        })
    }
}

/// The relative path in `src/a.rs`, `src/a.rs:12`, `src/a.rs#f` or `src/`; not in `text/html` or a URL.
fn as_path(text: &str) -> Option<&str> {
    let path = text.split([':', '#']).next().filter(|_| !text.contains("://"))?;
    let is_plain = path.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c));
    let extension = path.rsplit('/').next()?.rsplit_once('.').map(|(_, extension)| extension);
    let is_file = extension.is_some_and(|it| it.starts_with(char::is_alphabetic));
    (is_plain && !path.starts_with('/') && (is_file || path.ends_with('/'))).then_some(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn memory(text: &str) -> Memory {
        Memory { path: String::new(), text: text.to_owned() }
    }

    #[test]
    fn passages_are_paragraphs_and_items_under_their_heading() {
        let memory =
            memory("---\nx: 1\n---\n# Pay\nOne\ntwo.\n\n## Tax\n- a\n  b\n- c\n```\n# no\n```");
        let passages = memory.passages();
        let passages: Vec<_> = passages.iter().map(|it| (it.heading, it.text.as_str())).collect();
        assert_eq!(passages, [("Pay", "One two."), ("Tax", "a b"), ("Tax", "c")]);
    }

    #[test]
    fn only_paths_count_as_citations() {
        let memory = memory(
            "`src/a.rs:12` `text/html` `/api/v1.json` `src/*.rs` `cp a/b.c d` `api/v1.2`\n\
             [x](../b.md#top) [y](https://example.com/a.md) `docs/`",
        );
        assert_eq!(memory.citations(), [(1, "src/a.rs"), (2, "docs/"), (2, "../b.md")]);
    }
}
