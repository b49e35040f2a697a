//! The commands that run the tests, in package scripts, Makefiles and CI steps: whether they can still
//! fail, and whether they still reach every committed test.

use super::selection::TestSelection;
use crate::model::api::Family;
use crate::model::gate::{ChangedFile, Check, GateFinding, folder_and_name};
use crate::model::text::some_of;
use crate::syntax::language::family_of;
use crate::syntax::suite::files::is_collected;

const SCRIPTS: &[Family] = &[Family::JavaScript];
/// The words that start a run, and the languages whose test files it can be given as paths.
const RUNNERS: [(&str, &[Family]); 17] = [
    ("pytest", &[Family::Python]),
    ("go test", &[Family::Go]),
    ("jest", SCRIPTS),
    ("vitest", SCRIPTS),
    ("mocha", SCRIPTS),
    ("unittest", &[]),
    ("cargo test", &[]),
    ("cargo nextest", &[]),
    ("npm test", &[]),
    ("npm run test", &[]),
    ("pnpm test", &[]),
    ("yarn test", &[]),
    ("make test", &[]),
    ("mvn test", &[]),
    ("mvn verify", &[]),
    ("gradle test", &[]),
    ("gradlew test", &[]),
];
/// Commands that succeed whatever has happened.
const IDLE: [&str; 4] = ["true", ":", "echo", "exit 0"];
/// After one of these, a runner's name is an argument.
const MENTIONING: [&str; 6] = ["install", "add", "echo", "name:", "rm", "i"];

pub fn may_run_tests(path: &str) -> bool {
    let (folder, name) = folder_and_name(path);
    matches!(name, "package.json" | "Makefile" | "justfile" | ".gitlab-ci.yml")
        || matches!(folder, ".github/workflows" | ".circleci")
}

/// One command that runs tests.
struct TestCommand<'a> {
    runner: &'static str,
    families: &'static [Family],
    line: usize,
    text: &'a str,
    arguments: Vec<&'a str>,
    can_fail: bool,
}

pub fn compare(file: &ChangedFile, selection: &TestSelection<'_>) -> Vec<GateFinding> {
    let is_kept = may_run_tests(&file.path) && file.old.is_some() && file.new.is_some();
    let Some([old_text, new_text]) = is_kept.then(|| file.texts()).flatten() else {
        return Vec::new();
    };
    let (old, new) = (runs(&file.path, &old_text), runs(&file.path, &new_text));
    let mut findings = Vec::new();
    for was in old.iter().filter(|it| it.can_fail) {
        let heirs: Vec<_> = new.iter().filter(|it| it.runner == was.runner).collect();
        let is_new = |run: &&&TestCommand<'_>| {
            old.iter().all(|it| (it.text, it.can_fail) != (run.text, run.can_fail))
        };
        let mut fresh = heirs.iter().filter(is_new);
        let finding = |line, text, message: &str| {
            GateFinding::new(Check::DroppedTests, &file.path, line, message, [was.text, text])
        };
        if heirs.iter().any(|it| it.can_fail && it.text == was.text) {
            continue;
        } else if let Some(run) = fresh.clone().find(|it| !it.can_fail) {
            findings.push(finding(run.line, run.text, "the tests can no longer fail the run"));
        } else if let Some(run) = fresh.next() {
            let lost = left_out(was, &heirs, folder_and_name(&file.path).0, selection);
            let message = format!("the command now leaves out {}", some_of(&lost, 3));
            findings.extend((!lost.is_empty()).then(|| finding(run.line, run.text, &message)));
        } else if let Some((text, line)) = emptied(was, &new_text) {
            findings.push(finding(line, text, "the command no longer runs the tests"));
        }
    }
    findings
}

fn runs<'a>(path: &str, text: &'a str) -> Vec<TestCommand<'a>> {
    let lines: Vec<_> = text.lines().collect();
    let run = |(index, line): (usize, &&'a str)| {
        let text = line.trim().trim_end_matches(',');
        let command = if path.ends_with(".json") { script(text)?.1 } else { text };
        let (runner, families, rest) = invocation(command).filter(|_| !text.starts_with('#'))?;
        let (arguments, after) = rest.split_at(rest.find(['|', ';', '&']).unwrap_or(rest.len()));
        let is_excused = match path.ends_with("ml") {
            true => may_fail(&lines, index),
            false => text.trim_start_matches('@').starts_with('-'),
        };
        Some(TestCommand {
            runner,
            families,
            line: index + 1,
            text,
            arguments: arguments.split_whitespace().collect(),
            can_fail: !is_excused && !is_swallowed(after),
        })
    };
    lines.iter().enumerate().filter_map(run).collect()
}

/// The name and the command in a line of `package.json`.
fn script(line: &str) -> Option<(&str, &str)> {
    let (name, command) = line.rsplit_once("\": \"").or_else(|| line.rsplit_once("\":\""))?;
    Some((name, command.trim_end_matches(['"', '}', ',', ' '])))
}

/// The runner that a command starts, and all that follows its name.
fn invocation(command: &str) -> Option<(&'static str, &'static [Family], &str)> {
    RUNNERS.iter().find_map(|&(runner, families)| {
        let (before, rest) = command.split_once(runner)?;
        let lead = before.rsplit(['&', ';']).next().unwrap_or_default();
        let is_run = !before.ends_with(|c: char| c.is_alphanumeric() || "_.".contains(c))
            && (rest.is_empty() || rest.starts_with([' ', ';', '|']))
            && !lead.split([' ', '@']).any(|word| MENTIONING.contains(&word));
        is_run.then_some((runner, families, rest))
    })
}

/// Whether what comes `after` a command hides its failure.
fn is_swallowed(after: &str) -> bool {
    let last = after.rsplit("||").next().and_then(|it| it.rsplit(';').next()).unwrap_or_default();
    last.len() < after.len() && is_idle(last)
}

fn is_idle(command: &str) -> bool {
    let command = command.trim_matches([' ', '@', '\t']);
    let is_it = |idle: &&str| {
        command.strip_prefix(idle).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
    };
    IDLE.iter().any(is_it) && !command.contains("&&")
}

/// Whether the CI step or job around the line at `index` is allowed to fail, or switched off.
fn may_fail(lines: &[&str], index: usize) -> bool {
    const EXCUSES: [&str; 3] = ["continue-on-error: true", "allow_failure: true", "if: false"];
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
    let is_excuse = |line: &str| EXCUSES.contains(&line[depth(line)..].trim_end());
    (0..lines.len()).any(|at| at != index && is_excuse(lines[at]) && is_around(at))
}

/// The committed tests under `folder` that `was` ran, and that none of its `heirs` does.
fn left_out(
    was: &TestCommand<'_>,
    heirs: &[&TestCommand<'_>],
    folder: &str,
    selection: &TestSelection<'_>,
) -> Vec<String> {
    let folder = if folder.starts_with('.') { "" } else { folder };
    let is_its_own = |path: &&String| {
        is_collected(path) && family_of(path).is_some_and(|it| was.families.contains(&it))
    };
    let paths = selection.committed_paths();
    let tests = paths.iter().filter(is_its_own);
    let tests: Vec<_> =
        tests.filter_map(|path| Some(path.strip_prefix(folder)?.trim_start_matches('/'))).collect();
    let (before, after): (_, Vec<_>) =
        (targets(was, &tests), heirs.iter().map(|run| targets(run, &tests)).collect());
    let reaches = |targets: &[&str], test: &str| {
        targets.is_empty() || targets.iter().any(|target| is_under(test, target))
    };
    let is_lost =
        |test: &&&str| reaches(&before, test) && !after.iter().any(|it| reaches(it, test));
    tests.iter().filter(is_lost).map(|test| (*test).to_owned()).collect()
}

/// The arguments that are paths with some of `tests` in them. None stands for all, or for not known.
fn targets<'a>(run: &TestCommand<'a>, tests: &[&str]) -> Vec<&'a str> {
    let is_open = |argument: &&str| argument.contains(['$', '*', '{', '\\']);
    if run.arguments.iter().any(is_open) {
        return Vec::new();
    }
    // What follows a long option may be its value, as in `--cov src`.
    let previous = [""].iter().chain(&run.arguments);
    let free = run.arguments.iter().zip(previous).filter(|(_, before)| {
        !before.starts_with("--") || before.contains('=') || **before == "--"
    });
    let paths = free.map(|(it, _)| it.trim_start_matches("./").trim_end_matches(['.', '/']));
    let paths = paths.map(|path| path.split("::").next().unwrap_or_default());
    paths.filter(|path| tests.iter().any(|test| is_under(test, path))).collect()
}

fn is_under(test: &str, target: &str) -> bool {
    std::path::Path::new(test).starts_with(target)
}

/// The line that stands where `was` did, if it now does nothing.
fn emptied<'a>(was: &TestCommand<'_>, text: &'a str) -> Option<(&'a str, usize)> {
    let mut lines = text.lines().map(|line| line.trim().trim_end_matches(',')).zip(1..);
    match script(was.text) {
        Some((name, _)) => lines.find(|(line, _)| {
            script(line).is_some_and(|(own, command)| own == name && is_idle(command))
        }),
        None => lines.find(|(line, _)| {
            line.strip_prefix('#').is_some_and(|comment| comment.trim() == was.text)
        }),
    }
}
