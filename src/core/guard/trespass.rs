//! A write that was found only afterwards, in a claim that would have refused it.

use std::collections::HashSet;

use color_eyre::Result;

use super::disarm;
use super::gather::Gatherer;
use super::plan::Writing;
use super::verdict::{self, JudgedAction, Versions};
use super::write::FileWrite;
use crate::config::Config;
use crate::core::history::aftermath::FoundWrite;
use crate::core::history::changes::NewChange;
use crate::core::sessions::actor::Actor;
use crate::model::change::{Certainty, digest_of};
use crate::model::event::EventKind;
use crate::model::grant::Cover;
use crate::model::ids::{Seq, SessionId};
use crate::model::request::Collision;
use crate::model::rule::Rule;
use crate::model::text::shell_word;
use crate::repo::Repo;
use crate::sentinel::facts::Disarming;
use crate::sentinel::judge::Ruling;
use crate::sentinel::objection::Meeting;
use crate::store::{Store, Tx};

/// The rulings that would have refused the write, one for each party.
pub fn find(
    store: &Store,
    repo: &Repo,
    config: &Config,
    actor: &Actor,
    found: &FoundWrite,
) -> Result<Vec<Ruling>> {
    let NewChange { place, before, after, certainty, .. } = &found.change;
    if *certainty == Certainty::Restored {
        return Ok(Vec::new());
    }
    let old = store.content(*before)?;
    let new = store.content(*after)?;
    let spoiled = disarm::by_change(repo, place, &old, &new);
    let write = FileWrite::new(place.clone(), old, &Writing::Content(new));
    let mut facts = Gatherer::new(store, repo, &config.sentinel, actor).past_write(&write)?;
    facts.disarmings.extend(spoiled.map(Disarming::File));
    let mut rulings: Vec<_> = verdict::reach(store, &config.rules, actor.id(), &facts, false)?
        .refusals()
        .cloned()
        .collect();
    if rulings.is_empty() || found.is_clean && may_discard(store, actor, found)? {
        return Ok(Vec::new());
    }
    // A protected file counts as the operator's claim.
    for ruling in rulings.iter_mut().filter(|ruling| ruling.met.is_none()) {
        ruling.objection.met =
            Some(Meeting::collision(SessionId::OPERATOR, "on Signalbox's hooks and policy"));
    }
    let mut parties = HashSet::new();
    // A holder whose own command was running may well have made the write itself.
    let is_news = |met: &Meeting| !found.running.contains(&met.peer);
    rulings
        .retain(|it| it.met.as_ref().is_some_and(|met| is_news(met) && parties.insert(met.peer)));
    Ok(rulings)
}

/// Whether the operator has let the session discard just what was in this file.
fn may_discard(store: &Store, actor: &Actor, found: &FoundWrite) -> Result<bool> {
    let NewChange { place, before, .. } = &found.change;
    let covers = |cover: &Cover| match cover {
        Cover::Work { place: shown, version, .. } => {
            shown == place && *version == digest_of(*before).unwrap_or_default()
        }
        cover => cover.place() == Some(place),
    };
    Ok(store
        .grants(actor.id())?
        .iter()
        .any(|grant| grant.rule == Rule::DISCARD && covers(&grant.cover)))
}

/// Tells both parties and the operator. `change` is what the write was recorded as.
pub fn report(
    tx: &Tx<'_>,
    actor: &Actor,
    call: Seq,
    found: &FoundWrite,
    change: Seq,
    ruling: &Ruling,
) -> Result<()> {
    let Some(met) = &ruling.met else { return Ok(()) };
    let NewChange { place, before, after, certainty, .. } = &found.change;
    let path = &place.path;
    let claim = &met.claim;
    let holder = tx.name_of(met.peer)?;
    let doubt = if *certainty == Certainty::Uncertain { "probably " } else { "" };
    let seq = tx.record(
        actor,
        EventKind::Collision,
        &format!("a command {doubt}wrote {path}, in {holder}'s claim {claim}"),
    )?;
    let attempt = JudgedAction { actor, line: &tx.summary(call)?, seq, versions: &Versions::new() };
    let collision = verdict::collision(&attempt, ruling, met);
    tx.note_collision(&Collision {
        rule: Rule::OVERWRITE,
        place: place.clone(),
        before: *before,
        after: *after,
        ..collision
    })?;
    let to_writer = format!(
        "SENTINEL COLLISION: your command {doubt}wrote {path}, in {holder}'s claim {claim}. Do not run it on that file again. \
         `signalbox restore {change}` puts the file back, and the operator has been shown."
    );
    let to_holder = format!(
        "SENTINEL COLLISION: a command {doubt}run by {} wrote {path}, in your claim {claim}. Read it again. \
         `signalbox restore {change}` puts your version back; `signalbox snapshots {}` lists the others.",
        actor.session.name,
        shell_word(path)
    );
    tx.notify(actor.id(), &to_writer)?;
    Ok(tx.notify(met.peer, &to_holder)?)
}
