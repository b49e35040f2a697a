//! The `*** Begin Patch` format, which several runtimes use for every file change.

use crate::model::edit::{Edit, FileEdit, PatchHunk};

pub fn parse(patch: &str) -> Vec<FileEdit> {
    let mut files: Vec<FileEdit> = Vec::new();
    for line in patch.lines() {
        // Clients forgive stray spaces round a header, except where one would mark a context line.
        let in_hunk = files.last().is_some_and(|file| matches!(file.edit, Edit::Patch(_)));
        let marked = if in_hunk { line } else { line.trim_start() }.strip_prefix("***");
        let header = marked.and_then(|header| header.split_once(':'));
        let Some((verb, path)) = header else {
            if let Some(file) = files.last_mut() {
                extend(&mut file.edit, line);
            }
            continue;
        };
        let edit = match (verb.trim(), files.last_mut()) {
            ("Add File", _) => Edit::Write(String::new()),
            ("Update File", _) => Edit::Patch(Vec::new()),
            ("Delete File", _) => Edit::Delete,
            ("Move to", Some(moved)) => {
                moved.edit = Edit::Delete;
                Edit::Unknown
            }
            ("Move File", _) => {
                let (from, to) = path.split_once(" -> ").unwrap_or((path, path));
                files.push(FileEdit { path: from.trim().into(), edit: Edit::Delete });
                files.push(FileEdit { path: to.trim().into(), edit: Edit::Unknown });
                continue;
            }
            _ => continue,
        };
        files.push(FileEdit { path: path.trim().into(), edit });
    }
    files
}

fn extend(edit: &mut Edit, line: &str) {
    match edit {
        Edit::Write(content) => {
            content.extend(line.strip_prefix('+').into_iter().flat_map(|text| [text, "\n"]))
        }
        Edit::Patch(hunks) if !line.starts_with("***") => {
            let anchor = line.strip_prefix("@@").map(|anchor| anchor.trim_end_matches("@@").trim());
            let has_lines = |hunk: &PatchHunk| !hunk.old.is_empty() || !hunk.new.is_empty();
            if hunks.last().is_none_or(|hunk| anchor.is_some() && has_lines(hunk)) {
                hunks.push(PatchHunk::default());
            }
            let Some(hunk) = hunks.last_mut() else { return };
            let (mark, text) = line.split_at_checked(1).unwrap_or((" ", line));
            match (anchor, mark) {
                (Some(""), _) => {}
                (Some(anchor), _) => hunk.anchors.push(anchor.to_owned()),
                (None, "-") => hunk.old.push(text.to_owned()),
                (None, "+") => hunk.new.push(text.to_owned()),
                (None, _) => {
                    hunk.old.push(text.to_owned());
                    hunk.new.push(text.to_owned());
                }
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::edit::Prediction;

    #[test]
    fn each_kind_of_section_predicts_its_file() {
        let patch = "*** Begin Patch\n*** Add File: new\n+n\n*** Update File: old\n@@ two\n-x\n+y\n@@\n+end\n\
                     *** Delete File: gone\n*** Update File: from\n*** Move to: to\n@@\n-x\n*** End Patch\n";
        let before = b"one\nx\ntwo\nx\n";
        let predicted: Vec<_> = parse(patch)
            .iter()
            .map(|file| (file.path.display().to_string(), file.edit.predict(Some(before))))
            .collect();
        let expected = [
            ("new", Prediction::Content(b"n\n".into())),
            ("old", Prediction::Content(b"one\nx\ntwo\ny\nend\n".into())),
            ("gone", Prediction::Gone),
            ("from", Prediction::Gone),
            ("to", Prediction::Unknown),
        ];
        assert_eq!(predicted, expected.map(|(path, prediction)| (path.to_owned(), prediction)));
    }

    #[test]
    fn a_loosely_written_header_still_names_its_file() {
        let patch = "*** Begin Patch\r\n  *** Delete File: a \r\n***Update File:b\r\n@@\r\n \
                     *** Add File: context\r\n-x\r\n*** End Patch\r\n";
        let paths: Vec<_> = parse(patch).iter().map(|it| it.path.display().to_string()).collect();
        assert_eq!(paths, ["a", "b"]);
    }
}
