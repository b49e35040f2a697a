//! Closes calls, and records the changes that they turn out to have made.

use std::path::Path;

use color_eyre::Result;

use super::work::{committed, digest_of};
use super::{Actor, Project, compare, gate};
use crate::model::change::{
    self, Certainty, Change, Content, Place, Reservation, Version, bytes_of,
};
use crate::model::event::EventKind;
use crate::model::hook::{Action, Call, HookEvent, Outcome};
use crate::model::time::Time;
use crate::os::files;
use crate::sentinel::crossing;
use crate::store::calls::OpenCall;

/// Whether anything has to be done, or remembered, until this call ends.
pub fn has_an_end(call: &Call) -> bool {
    !matches!(call.action, Action::Read(_) | Action::Other)
}

pub fn after_tool(
    project: &Project,
    actor: &Actor,
    event: &HookEvent,
    call: &Call,
    outcome: Outcome,
) -> Result<()> {
    if !has_an_end(call) {
        return Ok(());
    }
    let start = event.start_dir().unwrap_or(&project.repo.here);
    let written: Vec<Place> = match &call.action {
        Action::Edit(edits) => {
            edits.iter().filter_map(|edit| project.repo.place(&start.join(&edit.path))).collect()
        }
        _ => Vec::new(),
    };
    let mut open = project.store.open_calls()?;
    open.retain(|open| open.conversation == actor.conversation.id);
    let is_same = |open: &&OpenCall| call.id.is_some() && open.id == call.id;
    let is_alike =
        |open: &&OpenCall| open.input == call.input && (call.id.is_none() || open.id.is_none());
    let mut found = open.iter().rfind(is_same).or_else(|| open.iter().rfind(is_alike));
    if found.is_none() && !written.is_empty() {
        let reservations = project.store.reservations()?;
        found = open.iter().rfind(|open| {
            reservations.iter().any(|it| it.seq == open.seq && written.contains(&it.place))
        });
    }
    match found {
        Some(open) => close(project, open, Some(outcome)),
        None if outcome == Outcome::Done => written
            .iter()
            .try_for_each(|place| unannounced(project, actor, place, Certainty::Uncertain)),
        None => Ok(()),
    }
}

/// Closes calls whose end was never reported.
pub fn calls_where(project: &Project, is_over: impl Fn(&OpenCall) -> bool) -> Result<()> {
    project
        .store
        .open_calls()?
        .iter()
        .filter(|call| is_over(call))
        .try_for_each(|call| close(project, call, None))
}

/// Records each reserved write that is already on disk, ahead of its confirmation. True if any was.
pub fn landed<'a>(
    project: &Project,
    reservations: impl IntoIterator<Item = &'a Reservation>,
) -> Result<bool> {
    let mut any = false;
    for reserved in
        reservations.into_iter().filter(|it| it.after.is_some() && it.after != it.before)
    {
        let present = files::read(&reserved.place.on_disk())?;
        let is_exact = digest_of(version(&present)) == digest_of(reserved.after);
        if is_exact || is_among_others(project, reserved, &present)? {
            any = true;
            project.write(|| {
                if !project.store.drop_reservation(reserved)? {
                    return Ok(());
                }
                let after = if is_exact { version(&present) } else { rebased(project, reserved)? };
                confirm(project, reserved, after, Certainty::Certain)
            })?;
        }
    }
    Ok(any)
}

fn is_among_others(
    project: &Project,
    reserved: &Reservation,
    present: &Option<Content>,
) -> Result<bool> {
    if version(present) == reserved.before || !present.as_ref().is_some_and(Content::is_text) {
        return Ok(false);
    }
    let (before, after) =
        (project.store.content(reserved.before)?, project.store.content(reserved.after)?);
    Ok(crossing::has_landed(bytes_of(&before), bytes_of(&after), bytes_of(present)))
}

/// What a write was foreseen to leave, with the changes that have been recorded since.
/// Without them it would seem to have undone those, and would take their authors' holds.
fn rebased(project: &Project, reserved: &Reservation) -> Result<Version> {
    let [before, after, onto] = [reserved.before, reserved.after, replaced_by(project, reserved)?]
        .map(|it| project.store.content(it));
    let after = after?;
    let merged = crossing::rebase(bytes_of(&before?), bytes_of(&after), bytes_of(&onto?));
    match merged.zip(after) {
        Some((bytes, after)) => Ok(project.store.keep(Some(&Content { bytes, ..after }))?),
        None => Ok(reserved.after),
    }
}

/// The last version on record before a reserved write.
fn replaced_by(project: &Project, reserved: &Reservation) -> Result<Version> {
    let since =
        project.store.last_change(&reserved.place)?.filter(|change| change.seq > reserved.seq);
    Ok(since.map_or(reserved.before, |change| change.after))
}

pub fn operator_edit(project: &Project, path: &Path) -> Result<()> {
    let Some(place) = project.repo.place(path) else { return Ok(()) };
    unannounced(project, &Actor::operator(project)?, &place, Certainty::Certain)
}

/// Appends a change, which makes its author a candidate for holding the file.
pub fn record(
    project: &Project,
    actor: &Actor,
    place: &Place,
    (before, after): (Version, Version),
    certainty: Certainty,
) -> Result<()> {
    let verb = change::verb(before, after);
    let doubt =
        if certainty == Certainty::Certain { String::new() } else { format!(" ({certainty})") };
    let (conversation, session) = (actor.conversation.id, actor.id());
    let seq = project.store.record(
        conversation,
        EventKind::Change,
        &format!("{verb} {}{doubt}", place.path),
    )?;
    project.store.add_change(&Change {
        seq,
        at: Time::now(),
        conversation,
        session,
        place: place.clone(),
        before,
        after,
        certainty,
    })?;
    if !session.is_operator() && !project.config.sentinel.is_lockfile(&place.path) {
        project.store.add_hold_candidate(place, conversation, seq)?;
        super::notes::after_edit(project, actor, place)?;
    }
    project.needs_upkeep.set(project.needs_upkeep.get() || project.repo.has_lanes());
    Ok(())
}

fn close(project: &Project, call: &OpenCall, outcome: Option<Outcome>) -> Result<()> {
    let comparison = compare::after(project, call)?;
    let has_surprises = project.write(|| {
        let mut reservations = project.store.reservations()?;
        // Writes that cross in one file go on record in the order that they were allowed in.
        let crosses =
            |a: &&Reservation| reservations.iter().any(|b| a.place == b.place && a.seq != b.seq);
        if landed(project, reservations.iter().filter(crosses))? {
            reservations = project.store.reservations()?;
        }
        if !project.store.close_call(call)? {
            return Ok(false);
        }
        for reserved in reservations.iter().filter(|it| it.seq == call.seq) {
            let is_shared =
                reservations.iter().any(|it| it.place == reserved.place && it.seq != call.seq);
            let present = files::read(&reserved.place.on_disk())?;
            let as_foreseen = reserved.after.is_none()
                || digest_of(reserved.after) == digest_of(version(&present));
            let is_done = outcome == Some(Outcome::Done);
            let after = match reserved.after {
                // The disk may have another call's write in it as well.
                Some(_) if is_shared && is_done && version(&present) != reserved.before => {
                    rebased(project, reserved)?
                }
                _ if is_shared && !is_done && !as_foreseen => continue,
                _ => project.store.keep(present.as_ref())?,
            };
            confirm(
                project,
                reserved,
                after,
                if is_done || as_foreseen { Certainty::Certain } else { Certainty::Uncertain },
            )?;
        }
        comparison.record(project, call)?;
        let is_unforeseen = |it: &Reservation| it.seq == call.seq && it.after.is_none();
        Ok(!call.purpose.watches.is_empty() || reservations.iter().any(is_unforeseen))
    })?;
    if has_surprises {
        let actor = Actor::of(project, call.conversation)?;
        gate::checkpoints::after_call(project, &actor, call.seq)?;
        for (checkout, files) in &comparison.committed {
            gate::checkpoints::after_commit(project, &actor, call, checkout, files)?;
        }
    }
    Ok(())
}

fn confirm(
    project: &Project,
    reserved: &Reservation,
    after: Version,
    certainty: Certainty,
) -> Result<()> {
    let before = replaced_by(project, reserved)?;
    if before == after {
        return Ok(());
    }
    record(
        project,
        &Actor::of(project, reserved.conversation)?,
        &reserved.place,
        (before, after),
        certainty,
    )
}

/// A write that no hook saw coming, so that what it replaced is the last version that we know of.
fn unannounced(
    project: &Project,
    actor: &Actor,
    place: &Place,
    certainty: Certainty,
) -> Result<()> {
    let present = files::read(&place.on_disk())?;
    if project.store.last_change(place)?.is_some_and(|change| change.after == version(&present)) {
        return Ok(());
    }
    let head = committed(&place.checkout, "HEAD", &[&place.path])?.pop().flatten();
    project.write(|| {
        let is_held = !project.store.hold_candidates_at(place)?.is_empty();
        let before = match project.store.last_change(place)? {
            Some(change) if is_held || change.after == version(&present) => change.after,
            _ => project.store.keep(head.as_ref())?,
        };
        match digest_of(before) == digest_of(version(&present)) {
            true => Ok(()),
            false => record(
                project,
                actor,
                place,
                (before, project.store.keep(present.as_ref())?),
                certainty,
            ),
        }
    })
}

fn version(content: &Option<Content>) -> Version {
    content.as_ref().map(Content::id)
}
