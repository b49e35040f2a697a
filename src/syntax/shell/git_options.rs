//! Git's options: which take a value, and what a shortened one stands for.

use super::arguments::Arguments;
use super::words::Word;
use crate::model::text::is_among;

/// A subcommand's arguments, with each option under its full name.
pub fn parse(verb: &str, words: &[Word]) -> Arguments {
    let valued = valued(verb);
    let mut spelled: Vec<Word> = Vec::new();
    let mut has_ended = false;
    for word in words {
        let is_value = spelled.last().is_some_and(|last| is_among(valued, &last.text));
        has_ended |= word.text == "--";
        spelled.push(match word.text.get(..2).filter(|_| !is_value && !has_ended) {
            // What is attached to these two is a value, so the `n` of `commit -uno` is no option.
            Some(option @ ("-u" | "-S")) if verb == "commit" => word.with_text(option),
            Some("--") => word.with_text(in_full(verb, &word.text)),
            _ => word.clone(),
        });
    }
    Arguments::parse(&spelled, valued)
}

/// Git takes the start of an option for the whole. One that could also start an option that is not
/// listed here makes git fail, so it does no harm to take it for the one that is.
fn in_full(verb: &str, option: &str) -> String {
    let (name, value) = option.split_at(option.find('=').unwrap_or(option.len()));
    let lists = [switches(verb), valued(verb), "--dry-run --no-verify"];
    let known = lists.into_iter().flat_map(str::split_ascii_whitespace);
    match known.filter(|full| full.starts_with(name)).collect::<Vec<_>>()[..] {
        [full] => format!("{full}{value}"),
        _ => option.to_owned(),
    }
}

/// The options of each subcommand that take a value.
fn valued(verb: &str) -> &'static str {
    match verb {
        "commit" => {
            "-m -F -C -c -t --message --file --author --date --fixup --squash --trailer --cleanup"
        }
        "stash" | "merge" => "-m --message",
        "restore" => "-s --source",
        "checkout" => "-b -B --orphan",
        "switch" => "-c -C --orphan --create --force-create",
        "rebase" => "-s -X -x --onto --strategy --exec",
        "update-ref" | "commit-tree" => "-m -p",
        "worktree" => "-b -B",
        "clean" => "-e --exclude",
        "config" => "-f --file",
        "apply" => "-p -C --directory",
        _ => "",
    }
}

/// The other long options that bear on what each subcommand does to somebody's work.
fn switches(verb: &str) -> &'static str {
    match verb {
        "add" | "stage" => "--all --update",
        "commit" => "--all --amend --include --only",
        "reset" => "--hard --keep --merge --mixed --recurse-submodules --soft",
        "restore" => "--recurse-submodules --staged --worktree",
        "checkout" => "--detach --force --recurse-submodules --track",
        "switch" => "--detach --discard-changes --force --recurse-submodules",
        "stash" => "--all --include-untracked",
        "rebase" => "--abort --continue --force-rebase --interactive --no-ff --quit --root --skip",
        "merge" | "cherry-pick" | "revert" => "--abort --autostash",
        "pull" => "--autostash --rebase",
        "branch" => "--contains --delete --force --list --merged --no-merged --remotes",
        "clean" | "checkout-index" => "--force",
        "read-tree" => "--reset",
        "rm" => "--cached",
        "apply" => "--apply --cached --check --numstat --stat --summary",
        _ => "",
    }
}
