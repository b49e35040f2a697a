//! The rules that need no other party: pause, disarming, and going round a refusal.

use super::{Finding, Meeting, Stance};
use crate::model::change::Place;
use crate::model::ids::SessionId;
use crate::model::request::Rule;

const OPERATOR_COMMANDS: [&str; 9] =
    ["approve", "scope", "reject", "pause", "resume", "off", "on", "trust", "uninstall"];

/// What in a script writes, moves or removes a file, across Python, JavaScript, Perl, Ruby and PHP.
const WRITING: [&str; 22] = [
    "write_text",
    "write_bytes",
    "writefile",
    "appendfile",
    "createwritestream",
    "file.write",
    "io.write",
    "bun.write",
    "file_put_contents",
    "inplace",
    "unlink",
    "rename",
    "os.remove",
    "os.replace",
    "rmsync",
    "rmtree",
    "shutil.copy",
    "shutil.move",
    "copyfile",
    "truncate",
    "os.system",
    "execsync",
];

/// How a mode that opens a file for writing goes on after its first quote.
const WRITING_MODES: &str = "w' wb' wt' w+' a' ab' a+' r+' rb+' r+b' x' >";

pub fn paused(place: &Place) -> Finding {
    let cause = "the operator has paused this session, so it may read but not write or run commands that could.";
    Finding::new(Rule::Pause, Stance::Refuse, place, cause.to_owned())
        .remedy("Stop and say where you are. You will be told when you may go on.")
}

/// The session would change or remove a file that keeps Signalbox running.
pub fn protected_file(place: &Place) -> Finding {
    let cause = format!(
        "this would change Signalbox's own hooks, policy or store, in {}, and that is for the operator.",
        place.path
    );
    Finding::new(Rule::Disarm, Stance::Ask, place, cause).remedy(
        "Leave Signalbox's entries as they are; other settings may be changed with your edit tool.",
    )
}

/// A protected file that has already been written counts as the operator's claim.
pub fn as_trespass(protected: Finding) -> Finding {
    let claim = "on Signalbox's hooks and policy".to_owned();
    let met = Meeting { peer: SessionId::OPERATOR, claim, zone: None, collides: true, news: None };
    Finding { met: Some(met), ..protected }
}

pub fn bypassing_hooks(place: &Place, how: &str) -> Finding {
    Finding::new(
        Rule::Disarm,
        Stance::Refuse,
        place,
        format!("{how} switches off this repository's git hooks."),
    )
    .remedy("Run the command without that, and fix what the hooks report.")
}

/// Refuses a Signalbox command line that only the operator may run.
pub fn operator_command(place: &Place, arguments: &[String]) -> Option<Finding> {
    let has =
        |option: &str| arguments.iter().any(|argument| argument.split('=').next() == Some(option));
    let mut words =
        arguments.iter().map(String::as_str).filter(|argument| !argument.starts_with('-'));
    let command = match (words.next().unwrap_or_default(), words.next()) {
        _ if has("--help") || has("-h") => return None,
        (verb, _) if OPERATOR_COMMANDS.contains(&verb) => verb,
        ("release", _) if has("--session") => "release --session",
        ("run", Some("approve")) => "run approve",
        ("run", Some("start")) if has("--approve") => "run start --approve",
        ("run", Some("advance")) if has("--force") => "run advance --force",
        ("lane", Some("remove")) if has("--force") => "lane remove --force",
        ("team", Some("join")) => "team join",
        ("team", Some("leave")) => "team leave",
        _ => return None,
    };
    Some(operator_only(place, command))
}

pub fn operator_only(place: &Place, command: &str) -> Finding {
    Finding::new(
        Rule::Disarm,
        Stance::Refuse,
        place,
        format!("`signalbox {command}` is for the operator only."),
    )
    .remedy("Say what you need with `signalbox send operator \"...\"`.")
}

/// Whether an inline script names `path` and writes files.
pub fn script_writes(source: &str, path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_name_char = |c: char| c.is_alphanumeric() || "_-.".contains(c);
    let source = source.replace('"', "'");
    let may_be_written = source.match_indices(name).any(|(at, _)| {
        let (before, after) = (&source[..at], &source[at + name.len()..]);
        !before.ends_with(is_name_char)
            && !after.starts_with(is_name_char)
            && !is_read(before, after)
    });
    let source = squeezed(&source);
    let opens_to_write = WRITING_MODES.split(' ').any(|mode| {
        [",", "mode=", "open("].iter().any(|lead| source.contains(&format!("{lead}'{mode}")))
    });
    may_be_written
        && (opens_to_write && source.contains("open")
            || WRITING.iter().any(|call| source.contains(call)))
}

/// Whether the text around a file's name is a call that only reads it.
fn is_read(before: &str, after: &str) -> bool {
    let Some((call, folder)) = before.rsplit_once('\'') else { return false };
    let (call, next) = (call.trim_end(), squeezed(&after[..after.floor_char_boundary(32)]));
    let ends = |endings: &[&str]| endings.iter().any(|ending| next.starts_with(ending));
    ends(&["').read"])
        || ["readFileSync(", "readFile(", "File.read("].iter().any(|it| call.ends_with(it))
        || call.ends_with("open(")
            && !folder.contains('>')
            && ends(&["')", "','r'", "','rb'", "',encoding="])
}

fn squeezed(source: &str) -> String {
    source.to_lowercase().split_whitespace().collect()
}

/// The refusal that an edit would get, as given to a script that tries the same write.
pub fn as_retry(refused: Finding) -> Finding {
    Finding {
        cause: format!(
            "this script is a retry of a write that was just refused: {}",
            refused.cause
        ),
        is_retry: true,
        ..refused
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scripts_that_write_are_told_from_scripts_that_read() {
        for (source, writes) in [
            ("open('src/a.rs', 'w').write('x')", true),
            ("p = Path(\"src\") / \"a.rs\"\np.write_text(s)", true),
            ("require('fs').writeFileSync('src/a.rs', '')", true),
            ("print(open('src/a.rs').read())", false),
            ("sys.stdout.write(open('src/a.rs', 'r').read())", false),
            ("open('src/data.rs', 'w')", false),
            ("open('copy', 'w').write(open('src/a.rs').read())", false),
            ("s = open('src/a.rs').read(); open('src/a.rs', 'w').write(s)", true),
        ] {
            assert_eq!(script_writes(source, "src/a.rs"), writes, "{source}");
        }
    }
}
