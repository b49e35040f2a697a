//! The gates, over what a landing would add to the base branch.

use std::path::Path;

use color_eyre::Result;

use super::report::{apply_policy, drop_explained, frozen};
use crate::model::gate::{Finding, Level};
use crate::model::ids::SessionId;
use crate::ops::Project;
use crate::os::files;
use crate::repo::changeset::Comparison;
use crate::repo::landing::Candidate;
use crate::sentinel::gate::review::affected_tests;
use crate::sentinel::gate::{self, Context};

pub struct Judged {
    pub failures: Vec<Finding>,
    /// For the gate's test command, if there is one.
    pub affected_tests: Vec<String>,
}

/// `lane` is where `author` did the work, and so where the operator's approvals are on record.
pub fn judge(
    project: &Project,
    candidate: &Candidate,
    lane: &Path,
    author: SessionId,
) -> Result<Judged> {
    let (config, Candidate { root, base_commit, commit }) = (&project.config, candidate);
    let comparison = Comparison::Commits { old: base_commit.clone(), new: commit.clone() };
    let (changed, paths) = (comparison.files(root)?, comparison.paths(root)?);
    let named = project.store.remit(author)?.named;
    let context = Context {
        strict: config.gate.strict,
        named: &named,
        paths: &|| paths.clone(),
        search: &|globs, texts| comparison.search(root, globs, texts),
    };
    let mut failures = gate::judge(&changed, &context);
    failures.extend(frozen(config, &changed, project.repo.case()));
    drop_explained(project, lane, &changed, &mut failures)?;
    apply_policy(config, &mut failures);
    failures.retain(|finding| finding.level == Level::Fail);
    let read = |path: &str| Some(files::read(&root.join(path)).ok()??.bytes);
    let tests = config.gate.command().map(|_| affected_tests(&changed, &paths, &read));
    Ok(Judged { failures, affected_tests: tests.unwrap_or_default() })
}
