//! What the features add to a verdict: their facts before it, and their records after.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use color_eyre::Result;

use super::project::Project;
use crate::core::guard::gather::{Gathered, Gatherer};
use crate::core::guard::plan::Plan;
use crate::core::guard::verdict::{self, JudgedAction, Refused};
use crate::core::sessions::actor::Actor;
use crate::features::continuity::notes;
use crate::features::gate::checkpoints::Checkpoints;
use crate::features::gate::inquiry::TestEdit;
use crate::features::{gate, runs};
use crate::model::pattern::Case;
use crate::model::rule::Rule;
use crate::repo::git;
use crate::sentinel::facts::{Facts, Written};
use crate::sentinel::judge::{Ruling, Verdict};
use crate::sentinel::rules::bounds;
use crate::store::Tx;

/// An action, with all that is known of it.
pub struct Hearing {
    pub plan: Plan,
    pub gathered: Gathered,
    pub tests: Vec<TestEdit>,
}

impl Hearing {
    pub fn of(project: &Project, actor: &Actor, plan: Plan) -> Result<Self> {
        let Project { store, repo, config, .. } = project;
        let mut gathered = Gatherer::new(store, repo, &config.sentinel, actor).plan(&plan)?;
        add_bounds(project, actor, &mut gathered.facts)?;
        let gates = Checkpoints { store, config, session: actor.id() };
        let tests = gates.before(&plan, &gathered.writes, &mut gathered.facts)?;
        Ok(Self { plan, gathered, tests })
    }
}

/// Adds where the session may write at all: the policy's frozen paths, its scope, and its run's stage.
pub fn add_bounds(project: &Project, actor: &Actor, facts: &mut Facts) -> Result<()> {
    facts.frozen.clone_from(&project.config.gate.frozen);
    if facts.written.is_empty() {
        return Ok(());
    }
    if actor.session.scoped {
        facts.scope = project.store.scope(actor.id())?;
    }
    facts.run = runs::watch::own_run(&project.store, actor)?;
    let mut outside: BTreeMap<PathBuf, Vec<String>> = BTreeMap::new();
    for Written { place, .. } in
        facts.written.iter().filter(|it| bounds::is_outside(facts, &it.place.path))
    {
        outside.entry(place.checkout.clone()).or_default().push(place.path.clone());
    }
    for (checkout, paths) in outside {
        let ignored: HashSet<_> =
            git::ignored(&checkout, paths.iter().map(String::as_str))?.into_iter().collect();
        for written in facts.written.iter_mut().filter(|it| it.place.checkout == checkout) {
            written.is_ignored = ignored.contains(&written.place.path);
        }
    }
    Ok(())
}

/// Tells everybody concerned of what an action that goes ahead has met.
pub fn allow(
    tx: &Tx<'_>,
    attempt: &JudgedAction<'_>,
    verdict: &Verdict,
    tests: &[TestEdit],
) -> Result<()> {
    verdict::allow(tx, attempt, verdict)?;
    tests.iter().try_for_each(|edit| gate::reviews::let_pass(tx, attempt.actor, edit))
}

/// Refuses on `ruling`, with a change to a test kept beside its request, and the notes on a contested file.
pub fn refuse(
    tx: &Tx<'_>,
    case: Case,
    attempt: &JudgedAction<'_>,
    verdict: &Verdict,
    ruling: &Ruling,
    tests: &[TestEdit],
) -> Result<Refused> {
    let edit = tests.iter().find(|edit| ruling.rule() == Rule::TEST && edit.place == ruling.place);
    let change = edit.map(|edit| gate::requests::make_room(tx, attempt.actor, edit)).transpose()?;
    let mut refused = verdict::refuse(tx, attempt, verdict, ruling)?;
    if let Some((request, change)) = refused.request.zip(change) {
        tx.set_test_changes(request, &[change])?;
    }
    if ruling.met.is_some() {
        refused.words += &notes::on_collision(tx, case, &ruling.place)?;
    }
    Ok(refused)
}
