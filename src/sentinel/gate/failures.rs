//! Whether the failure of a command in a script, a Makefile or a CI step fails the run.

/// Commands that succeed whatever has happened.
const IDLE: [&str; 4] = ["true", ":", "echo", "exit 0"];

/// A file of commands, with what it says of them all.
pub struct CommandFile<'a> {
    lines: &'a [&'a str],
    is_workflow: bool,
    has_scripts: bool,
    pipes_fail: bool,
    ignores_failures: bool,
}

impl<'a> CommandFile<'a> {
    pub fn new(path: &str, lines: &'a [&'a str]) -> Self {
        let is_workflow = path.ends_with("ml");
        Self {
            lines,
            is_workflow,
            has_scripts: is_workflow || path.ends_with(".sh"),
            // A CI step's shell is not known, and any other ends with its last command's status.
            pipes_fail: is_workflow || lines.iter().any(|line| line.contains("pipefail")),
            ignores_failures: lines.iter().any(|line| line.starts_with(".IGNORE")),
        }
    }

    /// `after` is what follows the command on the line at `index`.
    pub fn hides_the_failure(&self, index: usize, after: &str) -> bool {
        let is_excused = match self.is_workflow {
            true => may_fail(self.lines, index),
            false => {
                let command = self.lines[index].trim().trim_start_matches("commands = ");
                self.ignores_failures || command.trim_start_matches('@').starts_with('-')
            }
        };
        is_excused
            || is_swallowed(after, self.pipes_fail)
            || self.has_scripts && is_overruled(self.lines, index, self.is_workflow)
    }
}

/// Whether the script around the line at `index` ends well before it, or goes on to end well.
fn is_overruled(lines: &[&str], index: usize, is_a_step: bool) -> bool {
    let line = lines[index];
    let margin = &line[..line.len() - line.trim_start().len()];
    let is_beside = |it: &&&str| {
        it.is_empty() || it.starts_with(margin) && !it[margin.len()..].starts_with("- ")
    };
    let earlier = || lines[..index].iter().rev().take_while(is_beside);
    let rest = lines[index..].iter().take_while(is_beside).map(|it| it.trim());
    let rest: Vec<_> = rest.filter(|it| !it.is_empty() && !it.starts_with('#')).collect();
    let stops = earlier().find_map(|line| errexit(line)).unwrap_or(is_a_step);
    let is_heeded =
        |line: &&str| ["$?", "||", "exec ", "exit 1"].iter().any(|it| line.contains(it));
    earlier().any(|it| it.strip_prefix(margin) == Some("exit 0"))
        || !stops && rest.last().is_some_and(|it| is_idle(it)) && !rest.iter().any(is_heeded)
}

/// Whether a `set` or a first line turns the shell's `-e` on or off, if it does either.
fn errexit(line: &str) -> Option<bool> {
    let (start, flags) = line.trim().split_once(' ')?;
    let letters = flags.strip_prefix(['-', '+'])?.split(' ').next()?;
    let names_it = letters.contains('e') || flags.contains("errexit");
    (names_it && (start == "set" || start.starts_with("#!"))).then(|| flags.starts_with('-'))
}

/// Whether what comes `after` a command hides its failure.
fn is_swallowed(after: &str, pipes_fail: bool) -> bool {
    let after = after.trim_start_matches("&1").trim();
    let last = after.rsplit("||").next().and_then(|it| it.rsplit(';').next()).unwrap_or_default();
    let is_piped = after.starts_with('|') && !after.starts_with("||");
    after == "&" || is_piped && !pipes_fail || last.len() < after.len() && is_idle(last)
}

pub fn is_idle(command: &str) -> bool {
    command.split("&&").map(|part| part.trim_matches([' ', '@', '\t'])).all(|part| {
        let part = part.rsplit_once("/bin/").map_or(part, |(_, program)| program);
        let mut rests = IDLE.iter().filter_map(|idle| part.strip_prefix(idle));
        rests.any(|rest| rest.is_empty() || rest.starts_with(' '))
    })
}

/// Whether the CI step or job around the line at `index` is allowed to fail, or switched off.
fn may_fail(lines: &[&str], index: usize) -> bool {
    const EXCUSES: [&str; 4] =
        ["if: ${{ false }}", "continue-on-error: true", "allow_failure: true", "if: false"];
    let key = |line: &str| line.trim_start_matches([' ', '-']).len();
    let depth = |line: &str| line.len() - key(line);
    let opens_item = |line: &str| line.trim_start().starts_with('-');
    let is_around = |at: usize| {
        let own = depth(lines[at]);
        let mut between = lines[at.min(index) + 1..=at.max(index)].iter();
        own <= depth(lines[index])
            && between.all(|line| {
                line.trim().is_empty()
                    || depth(line) > own
                    || depth(line) == own && !opens_item(line)
            })
    };
    let is_excuse = |line: &str| EXCUSES.iter().any(|it| line[depth(line)..].starts_with(it));
    (0..lines.len()).any(|at| at != index && is_excuse(lines[at]) && is_around(at))
}
