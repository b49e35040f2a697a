//! Takes one change back out of a file that has moved on since.

use crate::model::diff::{self, Hunk, Lines};

/// Somebody has changed these lines of the present file since, so neither version can be kept whole.
#[derive(Debug, PartialEq)]
pub struct Entangled(pub Lines);

/// `present` without the change from `before` to `after`. What is already in `head` stays.
pub fn revert(
    before: &[u8],
    after: &[u8],
    present: &[u8],
    head: &[u8],
) -> Result<Vec<u8>, Entangled> {
    let [before, after, present, head] = [before, after, present, head].map(diff::split);
    let since = diff::hunks(&after, &present);
    let uncommitted = diff::hunks(&head, &present);
    let towards_head = diff::hunks(&before, &head);
    let mut lines = present.clone();
    for Hunk { old: written, new: original } in diff::hunks(&after, &before).into_iter().rev() {
        let Some(now) = diff::follow(&written, &since) else {
            let over: Vec<_> =
                since.iter().filter(|hunk| diff::overlap(&hunk.old, &written)).collect();
            let span = over[0].new.start..over[over.len() - 1].new.end;
            let is_gone = over.len() == 1
                && over[0].old == written
                && present[span.clone()] == before[original];
            if is_gone
                || !is_uncommitted(&span, &uncommitted)
                    && over[0].old.start <= written.start
                    && written.end <= over[0].old.end
            {
                continue;
            }
            return Err(Entangled(span));
        };
        // Two diffs can pair repeated lines differently, so the second is asked only if `head` differs here.
        let is_near =
            |hunk: &Hunk| hunk.old.start <= original.end && original.start <= hunk.old.end;
        if !towards_head.iter().any(is_near) || is_uncommitted(&now, &uncommitted) {
            lines.splice(now, before[original].iter().copied());
        }
    }
    // Hunks pass over line ends, which can go back too if nobody else has been in the file.
    if present == after && diff::hunks(&lines, &before).is_empty() {
        return Ok(before.concat());
    }
    let last = lines.len().saturating_sub(1);
    let ended =
        lines.iter().enumerate().map(|(at, line)| match at < last && !line.ends_with(b"\n") {
            true => [line, b"\n".as_slice()].concat(),
            false => line.to_vec(),
        });
    Ok(ended.flatten().collect())
}

fn is_uncommitted(lines: &Lines, uncommitted: &[Hunk]) -> bool {
    uncommitted.iter().any(|hunk| {
        let touches = hunk.new.start <= lines.end && lines.start <= hunk.new.end;
        diff::overlap(&hunk.new, lines) || lines.is_empty() && touches && !hunk.old.is_empty()
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Each letter is a line.
    fn undone(before: &str, after: &str, present: &str, head: &str) -> Result<String, Entangled> {
        let [before, after, present, head] = [before, after, present, head]
            .map(|text| text.bytes().flat_map(|c| [c, b'\n']).collect::<Vec<_>>());
        revert(&before, &after, &present, &head)
            .map(|bytes| String::from_utf8(bytes).unwrap().replace('\n', ""))
    }

    #[test]
    fn only_that_change_goes() {
        assert_eq!(undone("abcd", "aXcd", "YaXZd", "abcd"), Ok("YabZd".to_owned()));
        assert_eq!(undone("abcd", "acd", "acdY", "abcd"), Ok("abcdY".to_owned()));
    }

    #[test]
    fn committed_and_already_reverted_hunks_are_left() {
        assert_eq!(undone("abcd", "XbcY", "XbcY", "Xbcd"), Ok("Xbcd".to_owned()));
        assert_eq!(undone("abc", "aXc", "abcY", "abc"), Ok("abcY".to_owned()));
    }

    #[test]
    fn lines_that_another_has_changed_since_are_entangled() {
        assert_eq!(undone("abc", "aXYc", "aXZc", "abc"), Err(Entangled(2..3)));
    }

    fn edit(lines: &[String], author: &str, edits: &[(usize, usize, usize)]) -> Vec<String> {
        let mut lines = lines.to_vec();
        for (n, &(at, removed, added)) in edits.iter().enumerate() {
            let at = at.min(lines.len());
            lines.splice(
                at..(at + removed).min(lines.len()),
                (0..added).map(|k| format!("{author} {n} {k}\n")),
            );
        }
        lines
    }

    proptest! {
        #![proptest_config(crate::seeded(500))]

        /// Braces and blank lines repeat, so that two diffs can pair them differently.
        #[test]
        fn among_repeated_lines_the_result_is_exact(head in "[a} ]{0,10}", mine in "[a} ]{0,10}", theirs in "[XY]{1,2}") {
            let far_apart = |top: &str, bottom: &str| format!("{top}123{bottom}");
            let (before, after) = (far_apart("", &head), far_apart("", &mine));
            let result = undone(&before, &after, &far_apart(&theirs, &mine), &before);
            prop_assert_eq!(result, Ok(far_apart(&theirs, &head)));
        }

        #[test] fn the_other_party_s_changes_always_survive(
            mine in prop::collection::vec((0..20usize, 0..3usize, 0..3usize), 1..4),
            theirs in prop::collection::vec((0..20usize, 0..3usize, 0..3usize), 1..4),
        ) {
            let head: Vec<_> = (0..20).map(|n| format!("head {n}\n")).collect();
            let after = edit(&head, "mine", &mine);
            let present = edit(&after, "theirs", &theirs);
            let [h, a, p] = [&head, &after, &present].map(|lines| lines.concat().into_bytes());
            if let Ok(result) = revert(&h, &a, &p, &h) {
                let result = String::from_utf8(result).unwrap();
                prop_assert!(!result.contains("mine"));
                for line in present.iter().filter(|line| !line.starts_with("mine")) {
                    prop_assert!(result.contains(line), "lost {line}");
                }
                for line in after.iter().filter(|line| !present.contains(line)) {
                    prop_assert!(!result.contains(line), "brought back {line}");
                }
            }
        }
    }
}
