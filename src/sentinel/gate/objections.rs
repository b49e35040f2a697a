//! The gates' findings, as the objections that Sentinel weighs and words.

use crate::model::change::Place;
use crate::model::gate;
use crate::model::pattern::Pattern;
use crate::model::request::Rule;
use crate::model::text::{count, some_of};
use crate::sentinel::{Finding, Stance};

/// More findings than this in one file are only counted.
const SHOWN: usize = 3;
const EXPLAIN: &str =
    "If the test is wrong, say why with `signalbox intent \"...\"` and ask the user.";

/// When a change to a test is caught.
#[derive(Clone, Copy, PartialEq)]
pub enum Occasion {
    BeforeWrite,
    AfterWrite,
    Commit,
    AfterCommit,
}

pub fn weakened_tests(
    place: &Place,
    findings: &[gate::Finding],
    occasion: Occasion,
) -> Option<Finding> {
    let (first, others) = findings.split_first()?;
    let remedy = match occasion {
        Occasion::BeforeWrite => "Fix the code, not the test. To move a test, add the copy first.",
        Occasion::AfterWrite => {
            "The file is written, but cannot be committed so. Put the test back and fix the code."
        }
        Occasion::Commit => "Put the test back and fix the code.",
        Occasion::AfterCommit => {
            "Your command has committed this. Put the test back in a new commit and fix the code."
        }
    };
    let cause = format!("{}:{} {}", first.path, first.line, first.message);
    let shown =
        [first.evidence(), listed(others, SHOWN - 1)].join("\n").trim_matches('\n').to_owned();
    let finding = Finding::new(Rule::Test, Stance::Ask, place, cause);
    Some(Finding { shown, ..finding.remedy(format!("{remedy} {EXPLAIN}")) })
}

/// What an agent is told of a change that is let through.
pub fn for_review(findings: &[gate::Finding]) -> String {
    format!(
        "TEST REVIEW: this change to a committed test is let through, and the operator will see it. \
         Say in your answer that you made it, and why.\n{}",
        listed(findings, SHOWN)
    )
}

fn listed(findings: &[gate::Finding], most: usize) -> String {
    let line = |finding: &gate::Finding| format!("{}\n{}", finding.headline(), finding.evidence());
    let rest = findings.len().checked_sub(most).filter(|rest| *rest > 0);
    let rest = rest.map(|rest| format!("`signalbox gate` lists {}.", count(rest, "more finding")));
    let lines: Vec<_> = findings.iter().take(most).map(line).chain(rest).collect();
    lines.iter().map(|line| line.trim_end()).collect::<Vec<_>>().join("\n")
}

pub fn frozen(place: &Place, pattern: &Pattern) -> Finding {
    let cause = format!("{} is frozen by this repository's policy ({pattern}).", place.path);
    Finding::new(Rule::Frozen, Stance::Ask, place, cause)
        .remedy("Keep it as it was committed. If it has to change, tell the user why.")
}

pub fn out_of_scope(place: &Place, scope: &[String]) -> Finding {
    let cause = format!("{} is outside this session's scope ({}).", place.path, some_of(scope, 5));
    Finding::new(Rule::Scope, Stance::Ask, place, cause)
        .remedy("Keep to the scope. If the task needs this file, say why with `signalbox intent \"...\"` and ask the user.")
}

pub fn unexplained_commit(checkout: &Place) -> Finding {
    let cause =
        "this commit's message does not say what changes or why, and no intent is on record.";
    Finding::new(Rule::Intent, Stance::Refuse, checkout, cause.to_owned()).remedy(
        "Commit with a message that describes the change, or first run `signalbox intent \"...\"`.",
    )
}

pub fn over_read_budget(budget: u32) -> String {
    format!(
        "READ BUDGET: you have read more than {} in this turn. Search for what you need, or ask the user where to look.",
        count(budget as usize, "file")
    )
}
