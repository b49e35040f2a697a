//! The commands that run the tests, in package scripts, Makefiles and CI steps: whether they can still
//! fail, and whether they still reach every committed test.

use super::failures::{CommandFile, is_idle};
use super::gains::new_lines;
use super::repository::Repository;
use super::selection::TestSelection;
use super::text::{relative_to, words};
use crate::model::api::Family;
use crate::model::gate::{ChangedFile, Check, GateFinding, folder_and_name};
use crate::model::text::{is_among, some_of};
use crate::syntax::language::family_of;

/// Programs, the subcommands with which they test, and the languages whose files they can be given.
const RUNNERS: [(&str, &str, &[Family]); 8] = [
    ("pytest", "", &[Family::Python]),
    ("go", "test", &[Family::Go]),
    ("jest vitest mocha ava", "", &[Family::JavaScript]),
    ("unittest rspec phpunit ctest", "", &[]),
    ("cargo", "test nextest", &[]),
    ("npm pnpm yarn bun deno node make dotnet playwright react-scripts", "test --test", &[]),
    ("mvn mvnw", "test verify package", &[]),
    ("gradle gradlew", "test check build", &[]),
];
/// Options that pick some of the tests, or none. Jest's patterns are among its settings.
const FILTERS: &str = "-k -m -run -skip --skip --deselect --ignore --ignore-glob --co --collect-only \
    --lf --version --no-run --lib --doc --onlyChanged --listTests --exclude-task -Dtest --tests \
    -DskipTests -Dmaven.test.skip -Dmaven.test.failure.ignore";
/// What takes no value, so that a word after it stands for itself.
const SWITCHES: &str = "test -- --verbose --quiet --coverage --workspace --all --locked --release";
/// A new command with one of these in it may run the tests in a way that we do not know.
const OTHER_WAYS: [&str; 8] = ["test", "tox", "nox", "check", "cov", "verify", ".sh", "uses:"];
/// After one of these, a runner's name is an argument.
const MENTIONING: [&str; 6] = ["install", "add", "echo", "name:", "rm", "i"];

pub fn may_run_tests(path: &str) -> bool {
    let (folder, name) = folder_and_name(path);
    matches!(name, "package.json" | "Makefile" | "GNUmakefile" | "justfile" | ".gitlab-ci.yml")
        || name == "tox.ini"
        || name.ends_with(".sh") && name.contains("test")
        || name.ends_with("ml") && matches!(folder, ".github/workflows" | ".circleci")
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

impl<'a> TestCommand<'a> {
    /// Each argument, with what may be its value.
    fn options(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let pairs = self.arguments.iter().zip(self.arguments.iter().skip(1).chain(&[""]));
        pairs.map(|(&it, &next)| it.split_once('=').unwrap_or((it, next)))
    }
}

pub fn compare(file: &ChangedFile, selection: &TestSelection<'_>) -> Vec<GateFinding> {
    let folder = folder_and_name(&file.path).0;
    let folder = if folder.starts_with('.') { "" } else { folder };
    let is_a_lost_package = file.new.is_none() && file.path.ends_with("/package.json");
    if is_a_lost_package && selection.committed_tests_in(folder).is_empty() {
        return Vec::new();
    }
    let is_kept = may_run_tests(&file.path) && file.old.is_some();
    let Some(texts) = is_kept.then(|| file.texts()).flatten() else { return Vec::new() };
    let [old_text, new_text] = texts.map(|text| joined(&text));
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
        } else if let Some(run) = fresh.next().or(heirs.first()) {
            let mut lost = left_out(was, &heirs, folder, selection);
            // More commands than before may share the tests out between them.
            let is_split = heirs.len() > old.iter().filter(|it| it.runner == was.runner).count();
            let is_narrowed = |it: &&TestCommand<'_>| gains_a_filter(was, it, selection);
            if lost.is_empty() && !is_split && heirs.iter().all(is_narrowed) {
                lost.push("some tests".to_owned());
            }
            let message = format!("the command now leaves out {}", some_of(&lost, 3));
            findings.extend((!lost.is_empty()).then(|| finding(run.line, run.text, &message)));
        } else if !is_made_up_for(was, &file.path, selection.repository) {
            findings.push(finding(was.line, "", "the command that ran the tests is gone"));
        }
    }
    findings
}

fn gains_a_filter(
    was: &TestCommand<'_>,
    run: &TestCommand<'_>,
    selection: &TestSelection<'_>,
) -> bool {
    let leaves_out_tests = |&(name, value): &(&str, &str)| match name {
        "--ignore" => !selection.committed_tests_in(value.trim_start_matches("./")).is_empty(),
        "-x" => value == "test" && run.runner.starts_with("gradle"),
        _ if is_among(FILTERS, name) => !matches!(value, "." | ".*" | "false"),
        // Cargo takes any word for a part of a test's name.
        _ => run.runner == "cargo" && is_among(SWITCHES, name) && words(value).eq([value]),
    };
    let filters = |run: &TestCommand<'_>| run.options().filter(leaves_out_tests).count();
    let last_word = run.arguments.last().and_then(|it| words(it).last()).unwrap_or_default();
    filters(run) > filters(was) && !selection.picks_only_new_tests(last_word)
}

/// Whether the tests of a command that went may still be run: by a new command, or by another workflow.
fn is_made_up_for(was: &TestCommand<'_>, path: &str, repository: &Repository<'_>) -> bool {
    let is_a_way = |path: &str, line: &str| {
        let command =
            if path.ends_with(".json") { script(line).map_or("", |it| it.1) } else { line };
        let command = command.trim_start_matches("- ").trim_start_matches("run:");
        !(command.starts_with(['#', '.']) && !command.starts_with("./")
            || command.starts_with("name:")
            || command.ends_with(':')
            || is_idle(command))
            && (invocation(command).is_some() || OTHER_WAYS.iter().any(|it| command.contains(it)))
    };
    let gains_a_way = |file: &ChangedFile| {
        let texts = may_run_tests(&file.path).then(|| file.texts()).flatten();
        texts.is_some_and(|[old, new]| new_lines(&old, &new).any(|line| is_a_way(&file.path, line)))
    };
    let is_workflow = |path: &str| path.starts_with(".github/");
    let is_run_by_another = || {
        let others = repository.holding(&[was.runner], &[".github/workflows/*"], is_workflow);
        others.files.iter().any(|(path, text)| runs(path, text).iter().any(|it| it.can_fail))
    };
    repository.files.iter().any(gains_a_way) || is_workflow(path) && is_run_by_another()
}

/// Puts each continued command on its first line, and leaves the others empty.
fn joined(text: &str) -> String {
    let lines: Vec<_> = text.lines().collect();
    let commands = lines.split_inclusive(|line| !line.ends_with('\\'));
    commands.map(|it| it.join("\n").replace("\\\n", " ") + &"\n".repeat(it.len())).collect()
}

fn runs<'a>(path: &str, text: &'a str) -> Vec<TestCommand<'a>> {
    let lines: Vec<_> = text.lines().collect();
    let file = CommandFile::new(path, &lines);
    let run = |(index, line): (usize, &&'a str)| {
        let text = line.trim().trim_end_matches(',');
        let command = if path.ends_with(".json") { script(text)?.1 } else { text };
        // A runner's bare name, where packages are listed, starts nothing.
        let is_listed = path.ends_with(".ini")
            && !lines[..=index]
                .iter()
                .rfind(|it| it.contains(" ="))
                .is_some_and(|it| it.contains("commands"));
        let is_idle = text.starts_with('#') || is_listed;
        let (runner, families, rest) = invocation(command).filter(|_| !is_idle)?;
        let (arguments, after) = rest.split_at(rest.find(['|', ';', '&']).unwrap_or(rest.len()));
        Some(TestCommand {
            runner,
            families,
            line: index + 1,
            text,
            arguments: arguments.split_whitespace().collect(),
            can_fail: !file.hides_the_failure(index, after),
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
    let command = command.split(" #").next()?;
    let mut mentions = RUNNERS.iter().flat_map(|row| {
        row.0.split(' ').flat_map(|name| command.match_indices(name)).map(move |it| (it, row))
    });
    mentions.find_map(|((at, runner), &(programs, subcommands, families))| {
        let (before, rest) = (&command[..at], &command[at + runner.len()..]);
        let lead = before.rsplit(['&', ';']).next()?;
        let mut arguments = rest.split(['|', ';', '&']).next()?.split_whitespace();
        let is_run = !before.ends_with(|c: char| c.is_alphanumeric() || "_.".contains(c))
            && (rest.is_empty() || rest.starts_with([' ', ';', '|']))
            && (subcommands.is_empty() || arguments.any(|it| is_among(subcommands, it)))
            && !before.contains("exit 0 &&")
            && !lead.split([' ', '@']).any(|word| MENTIONING.contains(&word));
        is_run.then_some((programs.split(' ').find(|it| *it == runner)?, families, rest))
    })
}

/// The committed tests under `folder` that `was` ran, and that none of its `heirs` does.
fn left_out(
    was: &TestCommand<'_>,
    heirs: &[&TestCommand<'_>],
    folder: &str,
    selection: &TestSelection<'_>,
) -> Vec<String> {
    let is_its_own = |path: &&String| family_of(path).is_some_and(|it| was.families.contains(&it));
    let paths = selection.committed_tests_in(folder);
    let tests = relative_to(folder, paths.iter().filter(is_its_own));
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
        !before.starts_with("--") || before.contains('=') || is_among(SWITCHES, before)
    });
    let paths = free.map(|(it, _)| it.trim_start_matches("./").trim_end_matches(['.', '/']));
    let paths = paths.map(|path| path.split("::").next().unwrap_or_default());
    paths.filter(|path| tests.iter().any(|test| is_under(test, path))).collect()
}

fn is_under(test: &str, target: &str) -> bool {
    std::path::Path::new(test).starts_with(target)
}
