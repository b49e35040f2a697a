//! The rules on what a change says and proves: its tests, and its reason.

use crate::model::change::Place;
use crate::model::gate::GateFinding;
use crate::model::text::{count, headline};
use crate::sentinel::facts::{Facts, Occasion, Weakening};
use crate::sentinel::gate::intent::describes_change;
use crate::sentinel::objection::{Objection, Stance};

/// More findings than this in one file are only counted.
const SHOWN: usize = 3;
const EXPLAIN: &str =
    "If the test is wrong, say why with `signalbox intent \"...\"` and ask the user.";

pub fn test(facts: &Facts) -> Vec<Objection> {
    facts.weakenings.iter().filter_map(weakened).collect()
}

pub fn test_facts(facts: &Facts) -> Vec<String> {
    facts.weakenings.iter().flat_map(|it| &it.findings).map(GateFinding::headline).collect()
}

fn weakened(Weakening { place, findings, occasion }: &Weakening) -> Option<Objection> {
    let (first, others) = findings.split_first()?;
    let remedy = match occasion {
        Occasion::BeforeWrite => "Fix the code, not the test. To move a test, add the copy first.",
        Occasion::AfterWrite => {
            "The file is written, but cannot be committed so. Put the test back and fix the code."
        }
        Occasion::TurnEnd => {
            "No change to the code explains this, so it cannot be committed. Put the test back and fix the code."
        }
        Occasion::Commit => "Put the test back and fix the code.",
        Occasion::AfterCommit => {
            "Your command has committed this. Put the test back in a new commit and fix the code."
        }
    };
    let shown =
        [first.evidence(), listed(others, SHOWN - 1)].join("\n").trim_matches('\n').to_owned();
    // With nothing to show, the remedy follows on the same line.
    let cause = first.headline() + if shown.is_empty() { "." } else { "" };
    let objection = Objection::new(Stance::Ask, place, cause).remedy(format!("{remedy} {EXPLAIN}"));
    // An approved request is itself the leave, for its findings and no others in that file.
    Some(Objection { shown, needs: Vec::new(), ..objection })
}

/// What an agent is told of a change that is let through.
pub fn for_review(findings: &[GateFinding]) -> String {
    format!(
        "TEST REVIEW: this change to a committed test is let through, and the operator will see it. \
         Say in your answer that you made it, and why.\n{}",
        listed(findings, SHOWN)
    )
}

fn listed(findings: &[GateFinding], most: usize) -> String {
    let line = |finding: &GateFinding| format!("{}\n{}", finding.headline(), finding.evidence());
    let rest = findings.len().checked_sub(most).filter(|rest| *rest > 0);
    let rest = rest.map(|rest| format!("`signalbox gate` lists {}.", count(rest, "more finding")));
    let lines: Vec<_> = findings.iter().take(most).map(line).chain(rest).collect();
    lines.iter().map(|line| line.trim_end()).collect::<Vec<_>>().join("\n")
}

pub fn intent(facts: &Facts) -> Vec<Objection> {
    let cause = "this commit's message does not say what changes or why, so only the prompt is on record as its intent.";
    let remedy =
        "Commit with a message that describes the change, or first run `signalbox intent \"...\"`.";
    let unexplained =
        facts.commits.iter().filter(|it| !it.has_intent && !describes_change(&it.text));
    unexplained
        .map(|it| {
            Objection::new(Stance::Refuse, &Place::new(&it.checkout, ""), cause).remedy(remedy)
        })
        .collect()
}

pub fn intent_facts(facts: &Facts) -> Vec<String> {
    facts.commits.iter().map(|it| format!("the message is \"{}\"", headline(&it.text))).collect()
}
