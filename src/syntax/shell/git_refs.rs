//! What each git command does to commits that are already made.

use super::arguments::Arguments;
use super::words::Word;
use crate::model::refs::{HEAD, HistoryRewrite, RefOp};

pub fn ref_ops(verb: &str, a: &Arguments) -> Vec<RefOp> {
    let operand = |at: usize| a.operands.get(at).and_then(revision);
    let or_head =
        |at: usize| if at < a.operands.len() { operand(at) } else { Some(HEAD.to_owned()) };
    let rewrite = |how, branch: Option<String>, keeps: Option<String>| {
        let branch = branch?;
        let branch = branch.strip_prefix("refs/heads/").unwrap_or(&branch).to_owned();
        Some(RefOp::Rewrite { how, branch, keeps })
    };
    let reset = |branch, to: Option<String>| rewrite(HistoryRewrite::Reset, branch, Some(to?));
    let head = || Some(HEAD.to_owned());
    let ops = match verb {
        "commit" if a.has("--amend") => {
            vec![rewrite(HistoryRewrite::Amend, head(), Some(format!("{HEAD}^@")))]
        }
        "rebase" if !a.has("--continue --skip --abort --quit --edit-todo") => {
            let is_forced = a.has("-i -f --interactive --force-rebase --no-ff --onto --root");
            let how = if is_forced { HistoryRewrite::Replay } else { HistoryRewrite::Rebase };
            match a.operands.first() {
                _ if a.has("--root") => vec![rewrite(how, or_head(0), None)],
                None => vec![rewrite(how, head(), Some("@{upstream}".to_owned()))],
                Some(base) => {
                    vec![revision(base).and_then(|it| rewrite(how, or_head(1), Some(it)))]
                }
            }
        }
        "commit" | "merge" | "rebase" | "cherry-pick" | "revert" | "am" | "pull" => vec![None],
        "reset" if a.operands.len() == 1 && a.separator.is_none_or(|at| at == 1) => {
            vec![reset(head(), operand(0))]
        }
        "reset" if a.has("--hard --merge") => vec![None],
        "branch" if a.has("-r --remotes") => Vec::new(),
        // Unless it is forced, git itself refuses to delete what is not merged.
        "branch" if a.has("-D") || a.has("-d --delete") && a.has("-f --force") => a
            .operands
            .iter()
            .map(|name| rewrite(HistoryRewrite::Delete, revision(name), None))
            .collect(),
        "branch" if a.has("-M -C") => match a.operands.len() {
            1 => vec![reset(operand(0), head())],
            _ => vec![reset(operand(1), operand(0))],
        },
        "branch" if a.has("-f --force") => vec![reset(operand(0), or_head(1))],
        "worktree" => a.values("-B").map(|it| reset(revision(it), or_head(2))).collect(),
        "update-ref" if a.has("-d") => vec![rewrite(HistoryRewrite::Delete, operand(0), None)],
        "update-ref" => vec![reset(operand(0), operand(1))],
        "checkout" if a.separator.is_some_and(|at| at < a.operands.len()) => Vec::new(),
        "checkout" | "switch" if a.operands.len() < 2 => {
            let replaced =
                a.values("-B -C --force-create").map(|it| reset(revision(it), or_head(0)));
            let stays = a.operands.is_empty() && !a.has("--orphan");
            let to = if stays { head() } else { operand(0) };
            replaced.chain([Some(RefOp::Leave(to))]).collect()
        }
        _ => Vec::new(),
    };
    ops.into_iter().map(|op| op.unwrap_or(RefOp::Advance)).collect()
}

/// `None` if the word is not known, or could not be a revision.
fn revision(word: &Word) -> Option<String> {
    let text = if word.text == "-" { "@{-1}" } else { &word.text };
    let is_plain = !text.is_empty() && !text.starts_with('-') && !text.contains(char::is_control);
    (word.known && is_plain).then(|| text.to_owned())
}
