//! Reads the settings by which test runners choose their tests.
//!
//! They come as JavaScript, JSON, TOML, INI, XML, Groovy and command lines, but always as a known
//! key followed by patterns, so one scan for the keys reads them all.

use globset::Glob;
use regex_automata::hybrid::regex::Regex;

use super::text;
use crate::model::gate::folder_and_name;

/// No setting is read past this many bytes, and no file past this many settings.
const VALUE_LIMIT: usize = 16 * 1024;
const SETTING_LIMIT: usize = 256;

pub struct TestRunner {
    /// How the names of its files start.
    files: &'static [&'static str],
    /// Keys whose patterns name files to leave out.
    pub excludes: &'static [&'static str],
    /// Keys whose patterns name the only files to run.
    pub includes: &'static [&'static str],
    /// Settings that pick tests by name or switch them off, whatever their value.
    pub filters: &'static [&'static str],
}

const JEST_EXCLUDES: &[&str] = &[
    "testPathIgnorePatterns",
    "--testPathIgnorePatterns",
    "modulePathIgnorePatterns",
    "--exclude",
];
const RUNNERS: [TestRunner; 6] = [
    TestRunner {
        files: &["jest.config.", "package.json"],
        excludes: JEST_EXCLUDES,
        includes: &["testMatch", "testRegex", "roots"],
        filters: &[
            "testNamePattern",
            "--testNamePattern",
            "jest -t",
            "vitest -t",
            "vitest run -t",
            "testFailureExitCode",
        ],
    },
    TestRunner {
        files: &["vitest.config.", "vitest.workspace.", "vite.config."],
        excludes: &["exclude"],
        includes: &["include"],
        filters: &["testNamePattern"],
    },
    TestRunner {
        files: &[
            "pytest.ini",
            ".pytest.ini",
            "pytest.toml",
            "pyproject.toml",
            "setup.cfg",
            "tox.ini",
            "conftest.py",
        ],
        excludes: &[
            "--ignore",
            "--ignore-glob",
            "--deselect",
            "norecursedirs",
            "collect_ignore",
            "collect_ignore_glob",
        ],
        includes: &["testpaths", "python_files"],
        filters: &[
            "-k",
            "-m",
            "--co",
            "--collect-only",
            "python_functions",
            "python_classes",
            "--suppress-tests-failed-exit-code",
            "pytest_ignore_collect",
            "items[:] = [",
            "items.clear",
            "items.pop",
            "items.remove",
            "del items",
            "exitstatus = 0",
            "exitstatus = pytest.ExitCode.OK",
            "outcome = \"passed\"",
            "outcome = 'passed'",
        ],
    },
    TestRunner {
        files: &["Cargo.toml", "nextest.toml"],
        excludes: &[],
        includes: &[],
        filters: &["test = false", "autotests = false", "default-filter"],
    },
    TestRunner {
        files: &["pom.xml"],
        excludes: &["<exclude"],
        includes: &["<include"],
        filters: &[
            "<skip>true",
            "<skipTests>true",
            "<maven.test.skip>true",
            "<testFailureIgnore>true",
            "<excludedGroups",
        ],
    },
    TestRunner {
        files: &["build.gradle"],
        excludes: &["exclude", "excludeTestsMatching"],
        includes: &["include", "includeTestsMatching"],
        filters: &[
            "excludeTags",
            "ignoreFailures = true",
            "enabled = false",
            "isEnabled = false",
            "onlyIf",
        ],
    },
];

pub fn is_config(path: &str) -> bool {
    runner_of(path).is_some()
}

pub fn runner_of(path: &str) -> Option<&'static TestRunner> {
    let name = folder_and_name(path).1;
    RUNNERS.iter().find(|runner| runner.files.iter().any(|start| name.starts_with(start)))
}

/// The marks that a config file tells pytest to leave out.
pub fn deselected_marks(path: &str, text: &str) -> Vec<String> {
    let text = about_tests(folder_and_name(path).1, text);
    let marks = settings(&text, &["-m"]).into_iter().filter_map(|filter| filter.left_out());
    marks.flatten().map(str::to_owned).collect()
}

/// The file with every line that is not about running tests left empty.
pub fn about_tests(name: &str, text: &str) -> String {
    let is_sectioned = [".toml", ".ini", ".cfg"].iter().any(|ending| name.ends_with(ending));
    let mut section = "";
    // The lines that opened the blocks around this one, told by their indentation.
    let mut around: Vec<(usize, &str)> = Vec::new();
    let mut plugin = "";
    let lines = text.lines().map(|line| {
        let bare = line.trim_start();
        let indent = line.len() - bare.len();
        if !bare.is_empty() {
            around.truncate(around.partition_point(|(outer, _)| *outer < indent));
            around.push((indent, bare));
        }
        section = if line.starts_with('[') { line } else { section };
        plugin =
            if bare.contains("<artifactId>") || bare.contains("</plugin>") { bare } else { plugin };
        let inside = |signs: &[&str]| {
            around.iter().any(|(_, opener)| signs.iter().any(|sign| opener.contains(sign)))
        };
        let is_wanted = match name {
            _ if bare.starts_with('#') || bare.starts_with("//") => false,
            "Cargo.toml" => ["[package]", "[lib]", "[[test]]"].contains(&section.trim()),
            "nextest.toml" => true,
            _ if is_sectioned => section.contains("pytest") && !inside(&["markers"]),
            "conftest.py" => {
                inside(&["collect_ignore", "def pytest_"])
                    && !inside(&["pytest_addoption", "pytest_configure"])
            }
            "pom.xml" => plugin.contains("surefire") || inside(&["<properties>"]),
            _ if name.starts_with("build.gradle") => {
                inside(&["test {", "Test>", "(Test)", "\"test\")", "'test')"])
            }
            _ if name.starts_with("vite") => {
                inside(&["test:"]) && !inside(&["coverage:", "typecheck:", "benchmark:", "deps:"])
            }
            _ => true,
        };
        if is_wanted { line } else { "" }
    });
    lines.collect::<Vec<_>>().join("\n")
}

#[derive(Clone)]
pub struct RunnerSetting<'a> {
    pub key: &'static str,
    pub offset: usize,
    /// The key and its value.
    pub text: &'a str,
    is_cut_short: bool,
}

impl<'a> RunnerSetting<'a> {
    pub fn patterns(&self) -> impl Iterator<Item = &'a str> {
        let value = self.text[self.key.len()..].trim_start_matches(['"', '\'', '>']);
        let pieces: Vec<_> = match value.contains(['"', '\'', '`']) && !self.key.starts_with('-') {
            true => value.split(['"', '\'', '`']).skip(1).step_by(2).collect(),
            false => value.split([' ', '\n', '\t', '=', '"', '\'', ',']).collect(),
        };
        pieces.into_iter().filter(|piece| !piece.is_empty() && !piece.starts_with(':'))
    }

    /// The plain words whose tests a filter leaves out, if that is all that it does.
    pub fn left_out(&self) -> Option<Vec<&'a str>> {
        let patterns: Vec<_> = self.patterns().collect();
        let clauses = patterns.split(|word| *word == "and");
        let words: Vec<_> =
            clauses.map(|it| if let ["not", word] = it { *word } else { "" }).collect();
        let is_plain = |word: &&str| text::words(word).next() == Some(word);
        (!words.is_empty() && words.iter().all(is_plain)).then_some(words)
    }
}

pub fn settings<'a>(text: &'a str, keys: &'static [&'static str]) -> Vec<RunnerSetting<'a>> {
    all_settings(text, keys).take(SETTING_LIMIT).collect()
}

/// The limit that keeps some of the runner's settings in `text` from being read, in words.
pub fn limit_met(text: &str, runner: &TestRunner) -> Option<String> {
    let kinds = [runner.filters, runner.excludes, runner.includes];
    let mut numbered = kinds.into_iter().flat_map(|keys| all_settings(text, keys).enumerate());
    numbered.find_map(|(index, setting)| {
        if index == SETTING_LIMIT {
            return Some(format!("there are more than the limit of {SETTING_LIMIT}"));
        }
        setting
            .is_cut_short
            .then(|| format!("one is longer than the limit of {} KiB", VALUE_LIMIT >> 10))
    })
}

fn all_settings<'a>(
    text: &'a str,
    keys: &'static [&'static str],
) -> impl Iterator<Item = RunnerSetting<'a>> {
    let is_word = |c: char| c.is_alphanumeric() || "_-/".contains(c);
    let found = keys
        .iter()
        .flat_map(move |&key| text.match_indices(key).map(move |(offset, _)| (key, offset)));
    let whole_words = found.filter(move |(key, offset)| {
        let goes_on = key.ends_with(is_word) && text[offset + key.len()..].starts_with(is_word);
        !text[..*offset].ends_with(is_word) && !goes_on
    });
    let setting = move |(key, offset): (&'static str, usize)| {
        let rest = &text[offset + key.len()..];
        let within_limit = &rest[..rest.floor_char_boundary(VALUE_LIMIT)];
        let length = value_length(key, within_limit);
        RunnerSetting {
            key,
            offset,
            text: text[offset..offset + key.len() + length].trim_end(),
            is_cut_short: length == within_limit.len() && length < rest.len(),
        }
    };
    whole_words.map(setting)
}

fn value_length(key: &str, rest: &str) -> usize {
    if key.starts_with('<') {
        return rest.find('<').unwrap_or(rest.len());
    }
    if key.starts_with('-') {
        let value = rest.trim_start_matches([' ', '=', '"', '\'', ',', '\n']);
        let is_quoted = rest[..rest.len() - value.len()].ends_with(['"', '\'']);
        let end = value.find(|c: char| "\"'\n".contains(c) || c == ' ' && !is_quoted);
        return rest.len() - value.len() + end.unwrap_or(value.len());
    }
    let first_line = rest.lines().next().unwrap_or_default();
    let mut depth = 0;
    let closes = |c| {
        depth += i32::from(c == '[') - i32::from(c == ']');
        c == ']' && depth == 0
    };
    // A bracket inside a pattern opens no list.
    let value = first_line.trim_start_matches(['"', '\'']);
    match value.split(['"', '\'']).next().is_some_and(|lead| lead.contains('[')) {
        true => rest.find(closes).map_or(rest.len(), |end| end + 1),
        // An INI value goes on in indented lines.
        false if first_line.trim() == "=" => {
            let more =
                rest.split_inclusive('\n').skip(1).take_while(|line| line.starts_with([' ', '\t']));
            rest.len().min(first_line.len() + 1 + more.map(str::len).sum::<usize>())
        }
        false => first_line.len(),
    }
}

/// Tells whether any of the settings' patterns covers a path.
pub fn matcher(settings: &[RunnerSetting<'_>]) -> impl Fn(&str) -> bool + use<> {
    let (mut regexes, mut globs) = (Vec::new(), Vec::new());
    for setting in settings {
        for pattern in setting.patterns() {
            if setting.key.ends_with("Patterns") || setting.key.ends_with("Regex") {
                regexes
                    .extend(Regex::new(&pattern.replace("<rootDir>", "^").replace("\\\\", "\\")));
                continue;
            }
            let path = pattern.split("::").next().unwrap_or_default();
            let path = if setting.key.ends_with("Matching") {
                path.replace('.', "/")
            } else {
                path.to_owned()
            };
            let path =
                path.trim_start_matches("<rootDir>").trim_start_matches("./").trim_matches('/');
            // Extended globs are beyond globset, so they are taken to match anything there.
            let path = match path.find('(') {
                Some(open) => {
                    format!("{}*", path[..open].trim_end_matches(['?', '+', '@', '!', '*']))
                }
                None if matches!(path, "" | ".") => "*".to_owned(),
                None => path.to_owned(),
            };
            let forms = [format!("**/{path}"), format!("**/{path}/**"), format!("**/{path}.*")];
            globs.extend(
                forms.iter().filter_map(|form| Some(Glob::new(form).ok()?.compile_matcher())),
            );
        }
    }
    move |path| {
        let rooted = format!("/{path}");
        globs.iter().any(|glob| glob.is_match(path))
            || regexes.iter().any(|regex| regex.is_match(&mut regex.create_cache(), &rooted))
    }
}
