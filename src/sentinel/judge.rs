//! The one judge. Every edit, command, restore, undo, claim and landing comes through [`judge`].

use std::collections::HashSet;
use std::ops::Deref;

use serde::Serialize;

use super::facts::Facts;
use super::objection::{Objection, Stance};
use super::rules::{RULES, RuleEntry};
use crate::config::{RuleLevel, Rules};
use crate::model::grant::{Cover, Grant};
use crate::model::rule::Rule;
use crate::model::text::inline;

/// What can soften an objection.
pub struct Leeway<'a> {
    pub levels: &'a Rules,
    /// The operator has run `off`.
    pub off: bool,
    pub grants: HashSet<Grant>,
    /// This is a duplicate of a refused call, and not the agent trying again.
    pub duplicate: bool,
}

impl<'a> Leeway<'a> {
    /// With no grant, and the guards on.
    pub fn by_policy(levels: &'a Rules) -> Self {
        Self { levels, off: false, grants: HashSet::new(), duplicate: false }
    }
}

/// An objection, with the rule that raised it.
#[derive(Clone)]
pub struct Ruling {
    pub entry: &'static RuleEntry,
    pub objection: Objection,
    /// It answers a refused write that was tried again from an inline script.
    pub is_retry: bool,
}

impl Deref for Ruling {
    type Target = Objection;

    fn deref(&self) -> &Objection {
        &self.objection
    }
}

impl Ruling {
    pub fn rule(&self) -> Rule {
        self.entry.rule
    }

    /// What the operator's yes would give.
    pub fn grants(&self) -> impl Iterator<Item = Grant> {
        self.needs.iter().map(|cover| Grant { rule: self.rule(), cover: cover.clone() })
    }
}

/// Every ruling on one action. If any refuses, the weightiest refusal comes first.
#[derive(Default)]
pub struct Verdict(pub Vec<Ruling>);

impl Verdict {
    pub fn refusal(&self) -> Option<&Ruling> {
        self.refusals().next()
    }

    pub fn refusals(&self) -> impl Iterator<Item = &Ruling> {
        self.0.iter().filter(|ruling| ruling.stance.refuses())
    }
}

pub fn judge(facts: &Facts, leeway: &Leeway<'_>) -> Verdict {
    let mut rulings = Vec::new();
    for entry in RULES.iter().filter(|entry| entry.level(leeway.levels) != RuleLevel::Off) {
        for mut objection in (entry.object)(facts) {
            let is_retry = facts.retried.contains(&objection.place) && objection.met.is_some();
            if is_retry && !objection.stance.refuses() {
                continue;
            }
            if is_retry {
                let lead = "this script is a retry of a write that was just refused: ";
                objection.cause.insert_str(0, lead);
            }
            objection.stance = softened(entry, &objection, leeway);
            rulings.push(Ruling { entry, objection, is_retry });
        }
    }
    // A refusal that trying again would lift must not hide one that it would not.
    rulings.sort_by_key(|it| (!it.stance.refuses(), matches!(it.stance, Stance::RefuseOnce(_))));
    Verdict(rulings)
}

fn softened(entry: &RuleEntry, objection: &Objection, leeway: &Leeway<'_>) -> Stance {
    let has = |cover| leeway.grants.contains(&Grant { rule: entry.rule, cover });
    let has_zone =
        objection.met.as_ref().and_then(|met| met.zone).map(Cover::Zone).is_some_and(has);
    let has_all = !objection.needs.is_empty()
        && objection.needs.iter().all(|need| need.and_wider().into_iter().any(has));
    match objection.stance {
        stance if !stance.refuses() => stance,
        Stance::RefuseOnce(key) if has(Cover::Attempt(key)) && !leeway.duplicate => Stance::Excused,
        _ if has_zone || has_all => Stance::Excused,
        _ if leeway.off || entry.level(leeway.levels) == RuleLevel::Warn => Stance::Notice,
        stance => stance,
    }
}

/// One rule's part in a verdict.
#[derive(Serialize)]
pub struct Explanation {
    pub rule: Rule,
    pub facts: Vec<String>,
    pub answer: RuleAnswer,
}

#[derive(Clone, Copy, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum RuleAnswer {
    Passes,
    Warns,
    Refuses,
    /// It would refuse, but the operator has given leave.
    Excused,
    Off,
}

/// What each rule, in order, made of the facts that led to `verdict`.
pub fn explain(facts: &Facts, levels: &Rules, verdict: &Verdict) -> Vec<Explanation> {
    let explain = |entry: &RuleEntry| {
        let weightiest = verdict.0.iter().find(|ruling| ruling.rule() == entry.rule);
        let answer = match weightiest.map(|ruling| ruling.stance) {
            None if entry.level(levels) == RuleLevel::Off => RuleAnswer::Off,
            None => RuleAnswer::Passes,
            Some(Stance::Notice) => RuleAnswer::Warns,
            Some(Stance::Excused) => RuleAnswer::Excused,
            Some(_) => RuleAnswer::Refuses,
        };
        let facts = (entry.facts)(facts).iter().map(|fact| inline(fact)).collect();
        Explanation { rule: entry.rule, facts, answer }
    };
    RULES.iter().map(explain).collect()
}
