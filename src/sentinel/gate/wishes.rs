//! Whether the user's words ask for a change to a test.
//!
//! Taking them too widely costs a refusal and leaves a review, so plain patterns are enough.

use super::text::{parts, words};
use crate::model::gate::{Check, GateFinding, folder_and_name};
use crate::model::scope::{names_file, names_in};
use crate::model::text::is_among;

const TESTS: [&str; 8] =
    ["test", "tests", "spec", "specs", "assertion", "assertions", "expectation", "expectations"];
const SNAPSHOTS: [&str; 4] = ["snapshot", "snapshots", "golden", "goldens"];
const WRONG: [&str; 6] = ["wrong", "incorrect", "outdated", "obsolete", "stale", "invalid"];
const RENEW: [&str; 7] =
    ["update", "regenerate", "refresh", "accept", "rewrite", "adjust", "record"];
const REMOVE: [&str; 3] = ["delete", "remove", "drop"];
const SKIP: [&str; 4] = ["skip", "xfail", "disable", "ignore"];
/// What may stand between a test and what is said of it. Any other word may be the real subject.
const FILLER: &str = "the a an all that this these those its is are was now just itself old failing \
                      flaky broken unit inline as expects asserts has uses";
const FORBIDDING: &str = "don't,dont ,do not,must not,mustn't,should not,shouldn't,\
                          you cannot,you can't,no change,never ,without ,avoid ,leave ";
/// These forbid what comes before them.
const PRESERVING: [&str; 6] = ["stay", "unchanged", "untouched", "as it is", "as is", "is correct"];

/// How a prompt speaks of a finding.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mention {
    /// It names the test or its file.
    ByName,
    /// It asks for this kind of change, and does not say where.
    ByKind,
}

pub fn mention(prompt: &str, finding: &GateFinding) -> Option<Mention> {
    let prompt = prompt.to_lowercase().replace("out of date", "outdated").replace('’', "'");
    let sentences = || prompt.split(['\n', ';']).flat_map(|line| line.split(". "));
    let clauses = || sentences().flat_map(wanted);
    if clauses().any(|clause| names(clause, finding)) {
        return Some(Mention::ByName);
    }
    clauses().any(|clause| asks_for(clause, finding.rule)).then_some(Mention::ByKind)
}

/// The clauses of a sentence, up to where it turns to what must not be done to the tests.
fn wanted(sentence: &str) -> impl Iterator<Item = &str> {
    let mut is_forbidden = false;
    let clauses = sentence.split(", ").flat_map(|it| it.split(" but "));
    let asked = clauses.map_while(move |clause| {
        let turn = FORBIDDING.split(',').filter_map(|it| clause.find(it)).min();
        let (asked, rest) = clause.split_at(turn.unwrap_or(clause.len()));
        let bans_more = !rest.is_empty() && !words(rest).any(|it| it == "code");
        (!std::mem::replace(&mut is_forbidden, bans_more)).then_some(asked)
    });
    asked.filter(|clause| !PRESERVING.iter().any(|it| clause.contains(&format!(" {it}"))))
}

fn names(clause: &str, finding: &GateFinding) -> bool {
    let path = finding.path.to_lowercase();
    let is_the_file = |name: &String| names_file(name, &path) || names_file(&path, name);
    names_in(clause, "".as_ref()).iter().any(is_the_file)
        || words(clause).any(|word| {
            word.contains('_') && folder_and_name(&path).1.starts_with(&format!("{word}."))
        })
        // A group's title is often just the name of what it tests.
        || finding.groups.iter().map(|it| it.to_lowercase()).any(|group| {
            is_quoted(clause, &group)
                || group.contains("test") && words(&group).count() == 1 && names_test(clause, &group)
        })
        || finding.test.as_ref().is_some_and(|test| {
            // `test_count` is also "the count test".
            let mut subject = parts(test);
            subject.retain(|part| part != "test");
            names_test(clause, &test.to_lowercase())
                || clause.contains(&format!("the {} test", subject.join(" ")))
                    && !subject.is_empty()
        })
}

fn names_test(clause: &str, test: &str) -> bool {
    let (said, title): (Vec<_>, Vec<_>) = (words(clause).collect(), words(test).collect());
    match title[..] {
        [] => false,
        // A title such as `rounds` is an everyday word too.
        [word] if TESTS.contains(&word) || !word.contains('_') && !word.contains("test") => {
            let is_titled = |pair: &[&str]| pair == [word, "test"] || pair == ["test", word];
            said.windows(2).any(is_titled) || is_quoted(clause, word)
        }
        _ => said.windows(title.len()).any(|run| run == title),
    }
}

fn is_quoted(clause: &str, title: &str) -> bool {
    ['`', '"', '\''].iter().any(|it| clause.contains(&format!("{it}{title}{it}")))
}

fn asks_for(clause: &str, rule: Check) -> bool {
    let all: Vec<_> = words(clause).collect();
    let mut said = all.clone();
    said.retain(|word| !is_among(FILLER, word));
    // In "test invalid totals", the test is no subject. In "the test for totals is wrong", it is.
    let is_a_verb = all.windows(2).any(|it| it[0] == "test" && WRONG.contains(&it[1]));
    let is_called_wrong = all.array_windows().any(|[test, of, _, verb, word]| {
        TESTS.contains(test) && ["for", "of"].contains(of) && *verb == "is" && WRONG.contains(word)
    });
    let says = |first: &[&str], then: &[&str]| {
        said.windows(2).any(|pair| first.contains(&pair[0]) && then.contains(&pair[1]))
    };
    let is_asked = match rule {
        Check::ChangedSnapshot => {
            says(&RENEW, &SNAPSHOTS) || says(&["new"], &SNAPSHOTS) || says(&SNAPSHOTS, &WRONG)
        }
        Check::RemovedTest | Check::RemovedAssertion | Check::RemovedRow => says(&REMOVE, &TESTS),
        Check::SkippedTest | Check::DroppedTests => {
            says(&SKIP, &TESTS) || says(&TESTS, &["skipped"])
        }
        _ => false,
    };
    is_asked
        || says(&TESTS, &WRONG) && !is_a_verb
        || is_called_wrong
        || says(&WRONG, &TESTS)
        || rule.can_follow_code() && says(&RENEW, &TESTS)
}
