//! Two allowed writes to different parts of one file, each foreseen from a version without the other.

use crate::model::diff;

/// Whether `present` has the change from `before` to `after` in it, whatever else it has.
pub fn has_landed(before: &[u8], after: &[u8], present: &[u8]) -> bool {
    let [before, after, present] = [before, after, present].map(diff::split);
    let (made, since) = (diff::hunks(&before, &after), diff::hunks(&after, &present));
    let stands = |hunk: &diff::Hunk| {
        since.iter().all(|other| !diff::overlap(&other.old, &hunk.new) && other.old != hunk.new)
    };
    !made.is_empty() && made.iter().all(stands)
}

/// `onto` with the change from `before` to `after` made in it too, unless both change the same lines.
pub fn rebase(before: &[u8], after: &[u8], onto: &[u8]) -> Option<Vec<u8>> {
    let [before, after, mut lines] = [before, after, onto].map(diff::split);
    let others = diff::hunks(&before, &lines);
    for hunk in diff::hunks(&before, &after).into_iter().rev() {
        lines.splice(diff::follow(&hunk.old, &others)?, after[hunk.new].iter().copied());
    }
    Some(lines.concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each letter is a line.
    fn spread(text: &str) -> Vec<u8> {
        text.bytes().flat_map(|letter| [letter, b'\n']).collect()
    }

    #[test]
    fn a_change_is_found_beside_another() {
        for (after, present, landed) in [
            ("aXcd", "aXcY", true),
            ("aXcd", "abcY", false),
            ("acd", "acY", true),
            ("acd", "abcY", false),
            ("abXcd", "YabXcd", true),
            ("abXcd", "Yabcd", false),
        ] {
            assert_eq!(
                has_landed(&spread("abcd"), &spread(after), &spread(present)),
                landed,
                "{after} in {present}"
            );
        }
    }

    #[test]
    fn rebasing_keeps_both_changes_or_gives_up() {
        let onto = |other| rebase(&spread("abcd"), &spread("abXd"), &spread(other));
        assert_eq!(onto("YZabcd"), Some(spread("YZabXd")));
        assert_eq!(onto("abYd"), None);
    }
}
