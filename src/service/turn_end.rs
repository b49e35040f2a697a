//! The end of a turn, when its changes to tests are judged against all of its code.

use color_eyre::Result;

use super::project::Project;
use crate::core::guard::verdict;
use crate::core::sessions::actor::Actor;
use crate::features::gate::checkpoints::Checkpoints;
use crate::features::gate::reviews;
use crate::model::event::EventKind;
use crate::sentinel::facts::{Facts, Occasion};
use crate::sentinel::refusal;

/// What the agent has to hear before it stops. It hears of each change once.
pub fn judge(project: &Project, actor: &Actor) -> Result<Option<String>> {
    if actor.is_subagent() {
        return Ok(None);
    }
    let Project { store, config, .. } = project;
    let edits = Checkpoints { store, config, session: actor.id() }.at_turn_end()?;
    if edits.is_empty() {
        return Ok(None);
    }
    store.write(|tx| {
        let mut told = Vec::new();
        for edit in &edits {
            let overtaken = reviews::overtaken(tx, actor.id(), edit)?;
            reviews::let_pass(tx, actor, edit)?;
            let Some(review) = overtaken else { continue };
            let weakenings = vec![edit.weakening(Occasion::TurnEnd)];
            let facts = Facts { weakenings, ..Facts::default() };
            for ruling in verdict::reach(tx, &config.rules, actor.id(), &facts, false)?.refusals() {
                tx.record(actor, EventKind::Request, &ruling.cause)?;
                told.push(refusal::words(ruling, Some(&review)));
            }
        }
        Ok((!told.is_empty()).then(|| told.join("\n")))
    })
}
