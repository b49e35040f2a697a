//! Judges what a call turns out to have written or committed. It is too late to refuse, so the session
//! and the operator are told.

use std::path::PathBuf;

use color_eyre::Result;

use super::hearing;
use super::project::Project;
use crate::core::guard::verdict::{self, JudgedAction, Versions};
use crate::core::sessions::actor::Actor;
use crate::features::gate;
use crate::features::gate::checkpoints::Checkpoints;
use crate::features::gate::inquiry::TestEdit;
use crate::model::change::{Certainty, Change, Place};
use crate::model::event::EventKind;
use crate::model::gate::ChangedFile;
use crate::repo::changeset;
use crate::sentinel::facts::{Facts, Occasion, Written};
use crate::sentinel::rules::bounds;
use crate::store::calls::OpenCall;

/// `committed` is what was committed during the call, and in which checkout.
pub fn judge(
    project: &Project,
    actor: &Actor,
    call: &OpenCall,
    changes: &[Change],
    committed: &[(PathBuf, Vec<ChangedFile>)],
) -> Result<()> {
    let Project { store, config, .. } = project;
    let gates = Checkpoints { store, config, session: actor.id() };
    let facts = out_of_bounds(project, actor, changes)?;
    report(project, actor, call, facts, &gates.after_writes(changes)?, Occasion::AfterWrite)?;
    for (checkout, files) in committed {
        gate::reviews::close_reverted(store, checkout, files)?;
        let tests = gates.after_commit(call, changes, checkout, files)?;
        report(project, actor, call, Facts::default(), &tests, Occasion::AfterCommit)?;
    }
    Ok(())
}

/// The facts of the changes to files that the session may not write.
fn out_of_bounds(project: &Project, actor: &Actor, changes: &[Change]) -> Result<Facts> {
    let written = |Change { place, .. }: &Change| Written {
        place: project.repo.outermost(place),
        is_lockfile: project.config.sentinel.is_lockfile(&place.path),
        is_ignored: false,
    };
    let written = changes
        .iter()
        .filter(|change| change.certainty == Certainty::Certain)
        .map(written)
        .collect();
    let mut facts = Facts { case: project.repo.case(), written, ..Facts::default() };
    hearing::add_bounds(project, actor, &mut facts)?;
    for written in std::mem::take(&mut facts.written) {
        let Place { checkout, path } = &written.place;
        let is_crossed =
            bounds::is_outside(&facts, path) || bounds::freezing(&facts, path).is_some();
        // A pull or a switch writes what is committed, which is nobody's doing.
        if is_crossed && !changeset::on_disk(checkout, &[path])?.is_empty() {
            facts.written.push(written);
        }
    }
    Ok(facts)
}

fn report(
    project: &Project,
    actor: &Actor,
    call: &OpenCall,
    mut facts: Facts,
    tests: &[TestEdit],
    occasion: Occasion,
) -> Result<()> {
    if facts.written.is_empty() && tests.is_empty() {
        return Ok(());
    }
    facts.weakenings.extend(tests.iter().map(|edit| edit.weakening(occasion)));
    project.store.write(|tx| {
        let verdict = verdict::reach(tx, &project.config.rules, actor.id(), &facts, false)?;
        let attempt = JudgedAction {
            actor,
            line: &tx.summary(call.seq)?,
            seq: call.seq,
            versions: &Versions::new(),
        };
        hearing::allow(tx, &attempt, &verdict, tests)?;
        for ruling in verdict.refusals() {
            tx.record(actor, EventKind::Request, &ruling.cause)?;
            let refused = hearing::refuse(tx, facts.case, &attempt, &verdict, ruling, tests)?;
            tx.notify(actor.id(), &refused.words)?;
        }
        Ok(())
    })
}
