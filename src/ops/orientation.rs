//! What a session is told when it starts or has lost its context, and asked before it stops.

use std::cmp::Reverse;

use color_eyre::Result;

use super::{Actor, Project, mail, runs, zones};
use crate::config::continuity::Ask;
use crate::model::briefing::{self, Section};
use crate::model::event::EventKind;
use crate::model::hook::{HookEvent, Moment};
use crate::model::mail::HandoffState;
use crate::model::memory::Memory;
use crate::model::run::Run;
use crate::model::session::{Session, State};
use crate::model::text::{CHARACTERS_A_TOKEN, count, cut, inline, quoted, some_of};
use crate::model::time::Time;
use crate::model::topic::Topic;
use crate::model::zone::Zone;
use crate::os::paths;
use crate::repo::library;

const ENTRY_LIMIT: usize = 240;
const MOST_NOTES: u32 = 5;
const MOST_PASSAGES: usize = 3;
/// How many of a turn's last events are looked through for an edit.
const TURN_EVENTS: u32 = 500;

/// What a hook puts into the context: the orientation if it is due, and then the mail.
/// Call it inside a transaction.
pub(super) fn for_context(
    project: &Project,
    actor: &Actor,
    event: &HookEvent,
) -> Result<Option<String>> {
    let may_be_due = !actor.session.oriented || matches!(event.moment, Moment::Compaction);
    let is_due = may_be_due
        && project.config.context.budget > 0
        && !actor.conversation.link.is_subagent()
        && !actor.session.unlinked
        && !mail::may_be_hidden_subagent(project, actor)?
        && project.store.set_oriented(actor.id(), true)?;
    if !is_due {
        return mail::for_context(project, actor);
    }
    let session = project.store.session(actor.id())?;
    // Before the mail is taken, since a handoff that comes as mail is not repeated.
    let sections = sections(project, &session, "")?;
    let room = room(project);
    let mail = mail::for_context_within(project, actor, room * 2 / 3)?;
    let mail = mail.map(|text| format!("\n\n{text}")).unwrap_or_default();
    let opening = format!("{} {}", mail::MARK, opening(project, &session));
    Ok(Some(briefing::fit(&opening, &sections, room.saturating_sub(mail.chars().count())) + &mail))
}

/// Has a chat oriented again once its context has been compacted.
pub(super) fn after_compaction(project: &Project, actor: &Actor) -> Result<()> {
    if !actor.conversation.link.is_subagent() {
        project.store.set_oriented(actor.id(), false)?;
    }
    Ok(())
}

/// The characters that an orientation may have. One that is asked for is given even with no budget.
pub fn room(project: &Project) -> usize {
    match project.config.context.budget {
        0 => mail::CONTEXT_LIMIT,
        tokens => tokens.saturating_mul(CHARACTERS_A_TOKEN).min(mail::CONTEXT_LIMIT),
    }
}

/// The orientation in `room` characters, with what bears on `topic` first. It takes no mail.
pub fn brief(project: &Project, actor: &Actor, topic: &str, room: usize) -> Result<String> {
    let mut opening = opening(project, &actor.session);
    let unread = project.store.inbox(actor.id())?.len();
    if unread > 0 {
        opening += &format!(" {} unread: `signalbox inbox`", count(unread, "message"));
    }
    Ok(briefing::fit(&opening, &sections(project, &actor.session, topic)?, room))
}

fn opening(project: &Project, session: &Session) -> String {
    format!("You are {}{}.", session.name, whereabouts(project, session))
}

fn whereabouts(project: &Project, session: &Session) -> String {
    let lane = session.root.as_deref().filter(|root| *root != project.repo.main);
    lane.map(|root| format!(", in the lane {}", inline(&paths::file_name(root))))
        .unwrap_or_default()
}

/// With no `topic`, what the session is known to be working on stands for one.
fn sections(project: &Project, session: &Session, topic: &str) -> Result<Vec<Section>> {
    let run = runs::current(project, session.id)?;
    let is_asked = !topic.trim().is_empty();
    let known = run.iter().map(|run| run.title.as_str()).chain(session.task.as_deref());
    let topic = Topic::new(&if is_asked { topic.into() } else { Vec::from_iter(known).join(" ") });
    let section = |title, entries, more| Section { title, entries, more };
    let briefing =
        run.iter().flat_map(|run| Vec::from_iter(run.briefing().lines().map(String::from)));
    let mut sections = vec![
        section("Your run", briefing.filter(|line| !line.is_empty()).collect(), "run show"),
        section("Your handoff", handoff(project, session)?, "brief --all"),
        section("Zones", zones(project, session)?, "status"),
        section("Also here", peers(project, session)?, "status"),
        section("Runs that `signalbox run take ID` makes yours", open_runs(project)?, "run list"),
        section("Memories", memories(project, &topic), "brief --all"),
        section("Notes", notes(project, &topic, is_asked)?, "note search WORDS"),
    ];
    sections.rotate_right(if is_asked { 2 } else { 0 });
    Ok(sections)
}

fn entry(text: &str) -> String {
    format!("- {}", inline(&cut(text, ENTRY_LIMIT)))
}

/// The last handoff that the session took and has already read.
fn handoff(project: &Project, session: &Session) -> Result<Vec<String>> {
    let delivered = project.store.handoffs_in(HandoffState::Delivered)?;
    let Some(handoff) = delivered.iter().rfind(|it| it.to == session.name) else {
        return Ok(Vec::new());
    };
    let text = handoff.briefing();
    if project.store.unread(session.id)?.iter().any(|mail| mail.text == text) {
        return Ok(Vec::new());
    }
    Ok(vec![format!("From {}:\n{}", project.name_of(handoff.sender)?, quoted(&text))])
}

/// Those that could refuse the session come first.
fn zones(project: &Project, session: &Session) -> Result<Vec<String>> {
    let mut zones = zones::in_force(project)?;
    zones.sort_by_key(|zone| (zone.owner == session.id, zone.mode as u8, Reverse(zone.id)));
    let line = |zone: &Zone| {
        let owner = project.name_of(zone.owner)?;
        let reason = in_own_words(Some(&zone.reason));
        Ok(entry(&format!("{} ({}, {owner}){reason}", zone.pattern, zone.mode)))
    };
    zones.iter().map(line).collect()
}

/// Those that are at work in the same checkout come first.
fn peers(project: &Project, session: &Session) -> Result<Vec<String>> {
    let (mut others, now) = (project.store.sessions()?, Time::now());
    others.retain(|other| other.id != session.id && other.state(now) != State::Ended);
    others.sort_by_key(|it| {
        (!it.state(now).is_active(), it.root != session.root, Reverse(it.last_seen))
    });
    let edits = if others.is_empty() { Vec::new() } else { project.store.hold_candidates()? };
    let line = |other: &Session| {
        let own = edits.iter().filter(|it| it.owner == other.id && other.is_live(it.seq, now));
        let files = some_of(own.map(|edit| &edit.place.path), 3);
        let editing = if files.is_empty() { files } else { format!(", editing {files}") };
        let (place, task) = (whereabouts(project, other), in_own_words(other.task.as_deref()));
        entry(&format!("{} ({}{place}{editing}){task}", other.name, other.state(now)))
    };
    Ok(others.iter().map(line).collect())
}

fn in_own_words(text: Option<&str>) -> String {
    let text = text.filter(|text| !text.is_empty());
    text.map(|text| format!(": \"{}\"", cut(text, 80).replace('"', "'"))).unwrap_or_default()
}

fn open_runs(project: &Project) -> Result<Vec<String>> {
    let mut entries = Vec::new();
    for run in project.store.active_runs()? {
        if runs::holder(project, &run)?.is_none() {
            entries.push(entry(&run.headline()));
        }
    }
    Ok(entries)
}

/// The passages that bear on the topic, and then how each of the other memories begins.
fn memories(project: &Project, topic: &Topic) -> Vec<String> {
    let mut memories: Vec<Memory> = Vec::new();
    // A lane lacks what the main checkout has not committed.
    let main = Some(&project.repo.main).filter(|main| **main != project.repo.here);
    for root in [&project.repo.here].into_iter().chain(main) {
        let mut found: Vec<_> = library::memories(root).into_iter().flatten().collect();
        found.retain(|memory| memories.iter().all(|known| known.path != memory.path));
        memories.append(&mut found);
    }
    let (mut matches, mut openings) = (Vec::new(), Vec::new());
    for memory in &memories {
        let (passages, name) = (memory.passages(), paths::file_name(memory.path.as_ref()));
        for passage in &passages {
            let hits = topic.hits(&[&name, passage.heading, &passage.text].join(" "));
            matches.extend((hits > 0).then(|| (hits, &memory.path, passage.text.clone())));
        }
        openings.extend(passages.into_iter().next().map(|first| (&memory.path, first.text)));
    }
    matches.sort_by_key(|(hits, ..)| Reverse(*hits));
    matches.truncate(MOST_PASSAGES);
    openings.retain(|(path, _)| matches.iter().all(|(_, matched, _)| matched != path));
    let matches = matches.iter().map(|(_, path, text)| format!("{path}: {text}"));
    let openings = openings.iter().map(|(path, text)| format!("{path}: {}", cut(text, 100)));
    matches.chain(openings).map(|text| entry(&text)).collect()
}

fn notes(project: &Project, topic: &Topic, is_asked: bool) -> Result<Vec<String>> {
    let mut notes = project.store.notes_about(topic, MOST_NOTES)?;
    if notes.is_empty() && !is_asked {
        notes = project.store.notes(MOST_NOTES)?;
    }
    Ok(notes.iter().map(|note| format!("- {}", note.cited_inline(ENTRY_LIMIT))).collect())
}

/// What to ask of a session that is about to end its turn, if anything.
pub(super) fn parting_ask(project: &Project, session: &Session) -> Result<Option<String>> {
    const RECORD: &str = "Record what you learned that the code does not show, if anything: \
                          `signalbox note add \"...\" [--path P]`.";
    const HAND_OFF: &str = "If another session is to go on with this, hand off: \
                            `signalbox handoff --to RUNTIME --summary \"...\" --next \"...\"`.";
    let ask = project.config.context.ask;
    if ask == Ask::Never || ask == Ask::Stage && !session.has_owned_run {
        return Ok(None);
    }
    let mut turn = project.store.timeline(session.id, TURN_EVENTS)?;
    turn.retain(|event| event.seq >= session.turn);
    let has = |kind| turn.iter().any(|event| event.kind == kind);
    let mut runs = project.store.runs_of(session.id)?;
    runs.extend(project.store.past_runs(5)?);
    let has_passed =
        |run: &&Run| run.owner == Some(session.id) && run.progress.passed_at > session.turn;
    let occasion = match runs.iter().find(has_passed) {
        Some(run) => format!("You finished a stage of run {}.", run.id),
        None if ask == Ask::Edit && has(EventKind::Change) && !has(EventKind::Note) => {
            "You changed files in this turn.".to_owned()
        }
        None => return Ok(None),
    };
    let offered =
        [HandoffState::Offered, HandoffState::Approved].map(|it| project.store.handoffs_in(it));
    let has_handed_off = offered.into_iter().flatten().flatten().any(|it| it.sender == session.id);
    Ok((!has_handed_off).then(|| format!("{} {occasion} {RECORD} {HAND_OFF}", mail::MARK)))
}
