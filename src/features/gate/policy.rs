//! Has the judge say what a whole change's findings come to, as it does for a single write.

use crate::config::Config;
use crate::model::change::Place;
use crate::model::gate::{ChangedFile, Check, GateFinding, GateLevel};
use crate::model::pattern::Case;
use crate::sentinel::facts::{Facts, Occasion, Weakening};
use crate::sentinel::judge::{Leeway, Ruling, judge};
use crate::sentinel::rules::bounds;

/// A finding for each of `files` that is frozen.
pub fn frozen(config: &Config, case: Case, files: &[ChangedFile]) -> Vec<GateFinding> {
    let committed = files.iter().map(|file| Place::new("", &file.path)).collect();
    let facts = Facts { case, frozen: config.gate.frozen.clone(), committed, ..Facts::default() };
    let finding = |ruling: &Ruling| {
        let path = &ruling.place.path;
        let message = format!("it is frozen by policy ({})", bounds::freezing(&facts, path)?);
        Some(of_ruling(Check::FrozenPath, path, &message, ruling.stance.refuses()))
    };
    judge(&facts, &Leeway::by_policy(&config.rules)).0.iter().filter_map(finding).collect()
}

/// Drops the findings about tests if their rule is off, and leaves them for review if it only warns.
pub fn weigh_tests(config: &Config, findings: &mut Vec<GateFinding>) {
    let weakening = Weakening {
        place: Place::default(),
        findings: findings.iter().filter(|it| it.rule.weakens_a_test()).cloned().collect(),
        occasion: Occasion::Commit,
    };
    let facts = Facts { weakenings: vec![weakening], ..Facts::default() };
    let verdict = judge(&facts, &Leeway::by_policy(&config.rules));
    findings.retain(|it| !it.rule.weakens_a_test() || !verdict.0.is_empty());
    for finding in
        findings.iter_mut().filter(|it| it.rule.weakens_a_test() && verdict.refusal().is_none())
    {
        finding.level = GateLevel::Review;
    }
}

/// A ruling on a whole file, as the gate lists it.
pub fn of_ruling(check: Check, path: &str, message: &str, fails: bool) -> GateFinding {
    let level = if fails { GateLevel::Fail } else { GateLevel::Review };
    GateFinding { level, ..GateFinding::new(check, path, 1, message, ["", ""]) }
}
