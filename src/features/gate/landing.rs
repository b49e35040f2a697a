//! The gates, over what a landing would add to the base branch.

use std::path::Path;

use color_eyre::Result;

use super::policy;
use super::report::drop_explained;
use crate::config::Config;
use crate::model::gate::GateLevel;
use crate::model::landing::GateOutcome;
use crate::model::pattern::Case;
use crate::os::files;
use crate::repo::changeset::Comparison;
use crate::repo::landing::Candidate;
use crate::sentinel::gate::review::affected_tests;
use crate::sentinel::gate::{self, Context};
use crate::store::Store;

/// `lane` is where the work was done, and so where the user's word and the approvals are on record.
pub fn judge(
    store: &Store,
    config: &Config,
    case: Case,
    candidate: &Candidate,
    lane: &Path,
) -> Result<GateOutcome> {
    let Candidate { root, base_commit, commit } = candidate;
    let comparison = Comparison::Commits { old: base_commit.clone(), new: commit.clone() };
    let (changed, paths) = (comparison.files(root)?, comparison.paths(root)?);
    let context = Context {
        strict: config.gate.strict,
        paths: &|| Ok(paths.clone()),
        search: &|globs, texts| Ok(comparison.search(root, globs, texts)?),
    };
    let mut failures = gate::judge(&changed, &context);
    failures.extend(policy::frozen(config, case, &changed));
    drop_explained(store, lane, &changed, config.gate.strict, &mut failures)?;
    policy::weigh_tests(config, &mut failures);
    failures.retain(|finding| finding.level == GateLevel::Fail);
    let read = |path: &str| Some(files::read(&root.join(path)).ok()??.bytes);
    let tests = config.gate.command().map(|_| affected_tests(&changed, &paths, &read));
    Ok(GateOutcome { failures, affected_tests: tests.unwrap_or_default() })
}
