//! Whether the user's words ask for a change to a test.
//!
//! Taking them too widely costs a refusal and leaves a review, so plain patterns are enough.

use super::text::words;
use crate::model::gate::{Check, GateFinding};
use crate::model::scope::{names_file, names_in};

const TESTS: [&str; 8] =
    ["test", "tests", "spec", "specs", "assertion", "assertions", "expectation", "expectations"];
const SNAPSHOTS: [&str; 4] = ["snapshot", "snapshots", "golden", "goldens"];
const WRONG: [&str; 6] = ["wrong", "incorrect", "outdated", "obsolete", "stale", "invalid"];
const RENEW: [&str; 7] =
    ["update", "regenerate", "refresh", "accept", "rewrite", "adjust", "record"];
const REMOVE: [&str; 3] = ["delete", "remove", "drop"];
const SKIP: [&str; 3] = ["skip", "disable", "ignore"];
/// What may stand between a test and what is said of it. Any other word may be the real subject.
const FILLER: [&str; 20] = [
    "the", "a", "all", "that", "this", "these", "those", "its", "is", "are", "was", "now", "just",
    "itself", "old", "failing", "flaky", "broken", "unit", "inline",
];
const FORBIDDING: [&str; 6] = ["don't", "don’t", "dont ", "do not", "never ", "without "];

/// How a prompt speaks of a finding.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mention {
    /// It names the test or its file.
    ByName,
    /// It asks for this kind of change, and does not say where.
    ByKind,
}

pub fn mention(prompt: &str, finding: &GateFinding) -> Option<Mention> {
    let prompt = prompt.to_lowercase();
    let clauses = || prompt.split(['\n', ';']).flat_map(|line| line.split(". ")).map(wanted);
    if clauses().any(|clause| names(clause, finding)) {
        return Some(Mention::ByName);
    }
    clauses().any(|clause| asks_for(clause, finding.rule)).then_some(Mention::ByKind)
}

/// A clause, up to where it turns to what must not be done.
fn wanted(clause: &str) -> &str {
    &clause[..FORBIDDING.iter().filter_map(|it| clause.find(it)).min().unwrap_or(clause.len())]
}

fn names(clause: &str, finding: &GateFinding) -> bool {
    let path = finding.path.to_lowercase();
    let is_the_file = |name: &String| names_file(name, &path) || names_file(&path, name);
    names_in(clause, "".as_ref()).iter().any(is_the_file)
        || finding.test.as_ref().is_some_and(|test| names_test(clause, &test.to_lowercase()))
}

fn names_test(clause: &str, test: &str) -> bool {
    let (said, title): (Vec<_>, Vec<_>) = (words(clause).collect(), words(test).collect());
    match title[..] {
        [] => false,
        // A title such as `rounds` is an everyday word too.
        [word] if TESTS.contains(&word) || !word.contains('_') && !word.contains("test") => {
            let is_titled = |pair: &[&str]| pair == [word, "test"] || pair == ["test", word];
            said.windows(2).any(is_titled)
                || ['`', '"', '\''].iter().any(|it| clause.contains(&format!("{it}{word}{it}")))
        }
        _ => said.windows(title.len()).any(|run| run == title),
    }
}

fn asks_for(clause: &str, rule: Check) -> bool {
    let said: Vec<_> = words(clause).filter(|word| !FILLER.contains(word)).collect();
    let says = |first: &[&str], then: &[&str]| {
        said.windows(2).any(|pair| first.contains(&pair[0]) && then.contains(&pair[1]))
    };
    let is_asked = match rule {
        Check::ChangedSnapshot => {
            says(&RENEW, &SNAPSHOTS) || says(&["new"], &SNAPSHOTS) || says(&SNAPSHOTS, &WRONG)
        }
        Check::RemovedTest | Check::RemovedAssertion | Check::RemovedRow => says(&REMOVE, &TESTS),
        Check::SkippedTest | Check::DroppedTests => says(&SKIP, &TESTS),
        _ => false,
    };
    is_asked
        || says(&TESTS, &WRONG)
        || says(&WRONG, &TESTS)
        || rule.can_follow_code() && says(&RENEW, &TESTS)
}

#[cfg(test)]
mod tests {
    use super::Mention::*;
    use super::*;
    use crate::model::gate::Check::*;

    #[test]
    fn a_prompt_asks_by_name_or_by_kind_and_never_by_asking_for_a_green_run() {
        for (prompt, rule, test, expected) in [
            ("Delete test_count", RemovedTest, "test_count", Some(ByName)),
            ("Delete test_count", RemovedTest, "test_counter", None),
            ("Skip TestTotal, it is flaky", SkippedTest, "TestTotal", Some(ByName)),
            ("Drop 'adds up' please", RemovedTest, "adds up", Some(ByName)),
            ("Skip the rounds test", SkippedTest, "rounds", Some(ByName)),
            ("See that it rounds", SkippedTest, "rounds", None),
            ("Tidy @/w/tests/test_a.py.", LoosenedAssertion, "", Some(ByName)),
            ("Update the snapshots", ChangedSnapshot, "", Some(ByKind)),
            ("Update the snapshots", ChangedExpectation, "", None),
            ("That test is just wrong", ChangedExpectation, "", Some(ByKind)),
            ("Skip the flaky test", SkippedTest, "", Some(ByKind)),
            ("Update the tests", SkippedTest, "", None),
            ("The test shows the total is wrong", ChangedExpectation, "", None),
            ("Make the tests pass", ChangedExpectation, "", None),
            ("Fix the failing tests", ChangedExpectation, "", None),
            ("Fix it, but don't touch test_a.py", ChangedExpectation, "", None),
            ("Fix it without skipping test_total", SkippedTest, "test_total", None),
        ] {
            let finding = GateFinding::new(rule, "tests/test_a.py", 1, "", ["", ""]).of_test(test);
            assert_eq!(mention(prompt, &finding), expected, "{prompt}");
        }
    }
}
