//! The one list of rules, in the order in which their refusals weigh.
//!
//! A rule's setting, its row in the manual, its part of `check --explain` and the request that its
//! refusal opens all follow from its entry.

pub mod bounds;
mod claims;
pub mod conduct;
pub mod gates;
mod holds;
mod parties;
mod tree;

use std::sync::LazyLock;

use crate::config::{self, RuleLevel, Rules};
use crate::model::rule::Rule;
use crate::sentinel::facts::Facts;
use crate::sentinel::objection::Objection;

pub struct RuleEntry {
    pub rule: Rule,
    /// Its key under `[rules]`. Two rules may share one.
    pub setting: &'static str,
    pub default: RuleLevel,
    /// What it refuses, for the manual and the policy file.
    pub about: &'static str,
    /// What its refusals start with.
    pub heading: &'static str,
    pub notice_heading: &'static str,
    pub object: fn(&Facts) -> Vec<Objection>,
    /// The facts that it looks at, a line for each.
    pub facts: fn(&Facts) -> Vec<String>,
}

impl RuleEntry {
    pub fn level(&self, policy: &Rules) -> RuleLevel {
        policy.level(self.setting).unwrap_or(self.default)
    }
}

pub static RULES: &[RuleEntry] = &[
    RuleEntry {
        rule: Rule("pause"),
        setting: "pause",
        default: RuleLevel::Block,
        about: "Writing, or running a command that is not known to be read-only, while paused",
        heading: "PAUSED",
        notice_heading: "NOTICE",
        object: conduct::pause,
        facts: conduct::pause_facts,
    },
    RuleEntry {
        rule: Rule::ZONE,
        setting: "zone",
        default: RuleLevel::Block,
        about: "Writing in another's block zone",
        heading: "ZONE BLOCKED",
        notice_heading: "ZONE WARNING",
        object: claims::zone,
        facts: claims::zone_facts,
    },
    RuleEntry {
        rule: Rule::LANE,
        setting: "zone",
        default: RuleLevel::Block,
        about: "Writing in another's lane, or taking, landing or removing it",
        heading: "ZONE BLOCKED",
        notice_heading: "ZONE WARNING",
        object: claims::lane,
        facts: claims::lane_facts,
    },
    RuleEntry {
        rule: Rule::STALE_WRITE,
        setting: "stale_write",
        default: RuleLevel::Block,
        about: "Writing a whole file over lines that its author never saw",
        heading: "SENTINEL COLLISION (stale write)",
        notice_heading: "NOTICE",
        object: holds::stale_write,
        facts: holds::stale_write_facts,
    },
    RuleEntry {
        rule: Rule::HOLD,
        setting: "hold",
        default: RuleLevel::Block,
        about: "Editing a symbol or lines that another session holds",
        heading: "SENTINEL COLLISION",
        notice_heading: "NOTICE",
        object: holds::hold,
        facts: holds::hold_facts,
    },
    RuleEntry {
        rule: Rule::DISCARD,
        setting: "discard",
        default: RuleLevel::Block,
        about: "Throwing away another's work: reset --hard, restore, clean, rm -r, stash drop, commit --amend, rebase, branch -D",
        heading: "SENTINEL COLLISION (discard)",
        notice_heading: "NOTICE",
        object: tree::discard,
        facts: tree::discard_facts,
    },
    RuleEntry {
        rule: Rule::SWEEP,
        setting: "sweep",
        default: RuleLevel::Block,
        about: "Sweeping another's uncommitted work along: add -A, commit -a, stash, switch, a formatter",
        heading: "SENTINEL COLLISION (sweep)",
        notice_heading: "NOTICE",
        object: tree::sweep,
        facts: tree::sweep_facts,
    },
    RuleEntry {
        rule: Rule("disarm"),
        setting: "disarm",
        default: RuleLevel::Block,
        about: "Changing Signalbox's hooks, policy or store, skipping git's hooks, or running an operator's command",
        heading: conduct::PROTECTED,
        notice_heading: "NOTICE",
        object: conduct::disarm,
        facts: conduct::disarm_facts,
    },
    RuleEntry {
        rule: Rule("zone_overlap"),
        setting: "zone_overlap",
        default: RuleLevel::Block,
        about: "Claiming a zone that overlaps another's, if either blocks",
        heading: "ZONE BLOCKED",
        notice_heading: "ZONE WARNING",
        object: claims::overlap,
        facts: claims::overlap_facts,
    },
    RuleEntry {
        rule: Rule::STAGE,
        setting: "stage",
        default: RuleLevel::Block,
        about: "Writing outside the paths of a run's stage",
        heading: "STAGE BLOCKED",
        notice_heading: "NOTICE",
        object: bounds::stage,
        facts: bounds::stage_facts,
    },
    RuleEntry {
        rule: Rule::TEST,
        setting: "test",
        default: RuleLevel::Block,
        about: "Weakening a committed test",
        heading: "ASSERTION-CONFLICT",
        notice_heading: "NOTICE",
        object: gates::test,
        facts: gates::test_facts,
    },
    RuleEntry {
        rule: Rule::FROZEN,
        setting: "frozen",
        default: RuleLevel::Block,
        about: "Writing or committing a frozen path",
        heading: "FROZEN",
        notice_heading: "NOTICE",
        object: bounds::frozen,
        facts: bounds::frozen_facts,
    },
    RuleEntry {
        rule: Rule("scope"),
        setting: "scope",
        default: RuleLevel::Block,
        about: "Writing outside the session's scope",
        heading: "SCOPE-EXPAND",
        notice_heading: "NOTICE",
        object: bounds::scope,
        facts: bounds::scope_facts,
    },
    RuleEntry {
        rule: Rule("intent"),
        setting: "intent",
        default: RuleLevel::Warn,
        about: "Committing with a message such as \"wip\" and no stated intent",
        heading: "INTENT-REQUIRED",
        notice_heading: "NOTICE",
        object: gates::intent,
        facts: gates::intent_facts,
    },
];

/// The rule, or the kind of loss, that is stored under this name.
pub fn named(name: &str) -> Option<Rule> {
    RULES.iter().map(|entry| entry.rule).chain(Rule::LOSSES).find(|rule| rule.0 == name)
}

/// What `init` writes as the policy: every key, commented out, with its default.
pub static POLICY_TEMPLATE: LazyLock<String> = LazyLock::new(|| {
    let setting = |entries: &[RuleEntry]| {
        let about: String = entries.iter().map(|entry| format!("## {}.\n", entry.about)).collect();
        format!("{about}# {} = \"{}\"\n", entries[0].setting, entries[0].default)
    };
    let settings: String = RULES.chunk_by(|a, b| a.setting == b.setting).map(setting).collect();
    config::TEMPLATE.replace("[rules]\n", &format!("[rules]\n{settings}"))
});
