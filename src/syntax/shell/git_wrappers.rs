//! Programs that run git, as the git that they run.

use super::arguments::Arguments;
use super::words::Word;

/// A command, the options of which it needs one (if any are listed), and the git that it then runs.
/// `?` stands for a word that the command does not tell, and `*` for its first operand, or else `?`.
const WRAPPED: &[(&str, &str, &str)] = &[
    ("gh co", "", "switch ?"),
    ("gh pr checkout", "", "switch ?"),
    ("gh pr checkout", "-f --force", "reset --hard"),
    ("gh pr merge", "-d --delete-branch", "switch ?"),
    ("gh pr close", "-d --delete-branch", "switch ?"),
    ("gh issue develop", "-c --checkout", "switch ?"),
    ("gh repo clone", "", "clone"),
    ("gh repo sync", "--force", "reset --hard @{upstream}"),
    ("glab mr checkout", "", "switch ?"),
    ("glab repo clone", "", "clone"),
    ("gt create", "-a --all", "add --all"),
    ("gt create", "-u --update", "add --update"),
    ("gt create", "", "commit"),
    ("gt modify", "-a --all", "add --all"),
    ("gt modify", "-u --update", "add --update"),
    ("gt modify", "", "commit --amend"),
    ("gt absorb", "-a --all", "add --update"),
    ("gt absorb", "", "commit --amend"),
    ("gt squash", "", "commit --amend"),
    ("gt pop", "", "reset --soft HEAD~"),
    ("gt delete", "", "branch -D *"),
    ("gt checkout", "", "switch *"),
    ("gt up", "", "switch ?"),
    ("gt down", "", "switch ?"),
    ("gt top", "", "switch ?"),
    ("gt bottom", "", "switch ?"),
    ("gt get", "", "switch ?"),
    ("gt sync", "", "rebase ?"),
    ("gt restack", "", "rebase ?"),
    ("gt move", "", "rebase ?"),
    ("gt continue", "", "rebase --continue"),
    ("gt abort", "", "rebase --abort"),
];

const ALIASES: [(&str, &str); 5] = [
    ("gt c", "create"),
    ("gt m", "modify"),
    ("gt co", "checkout"),
    ("gt dl", "delete"),
    ("gt r", "restack"),
];

/// The arguments of each git command that `program` runs.
pub fn git_commands(program: &str, args: &[Word]) -> Vec<Vec<Word>> {
    let arguments = Arguments::parse(args, "-m -R --message --repo");
    if arguments.has("-h --help") {
        return Vec::new();
    }
    let mut words = vec![program];
    words.extend(arguments.operands.iter().map(|word| word.text.as_str()));
    let typed = format!("{program} {}", arguments.verb());
    if let Some((_, verb)) = ALIASES.iter().find(|(alias, _)| *alias == typed) {
        words[1] = verb;
    }
    let runs = |&(command, options, git): &(&str, &str, &str)| {
        let command: Vec<_> = command.split(' ').collect();
        let word = |text| match text {
            "?" => Word::unknown(),
            "*" => arguments.operands.get(command.len() - 1).cloned().unwrap_or_else(Word::unknown),
            text => Word::plain(text),
        };
        let applies = words.starts_with(&command) && (options.is_empty() || arguments.has(options));
        applies.then(|| git.split(' ').map(word).collect())
    };
    WRAPPED.iter().filter_map(runs).collect()
}
