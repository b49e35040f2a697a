//! What a session is told when it starts or has lost its context, and asked before it stops.

use std::cmp::Reverse;

use color_eyre::Result;

use crate::config::SentinelSection;
use crate::config::continuity::ContextSection;
use crate::core::claims::zones;
use crate::core::mail::context;
use crate::core::sessions::actor::Actor;
use crate::model::briefing::Section;
use crate::model::mail::HandoffState;
use crate::model::memory::Memory;
use crate::model::run::Run;
use crate::model::session::{Session, State};
use crate::model::text::{CHARACTERS_A_TOKEN, cut, inline, quoted, some_of};
use crate::model::time::Time;
use crate::model::topic::Topic;
use crate::model::zone::Zone;
use crate::os::paths;
use crate::repo::{Repo, library};
use crate::store::Store;

const ENTRY_LIMIT: usize = 240;
const MOST_NOTES: u32 = 5;
const MOST_PASSAGES: usize = 3;

/// The runs that bear on a session, which another feature knows of.
pub struct RunsAround {
    pub own: Option<Run>,
    /// Those that nobody has.
    pub open: Vec<Run>,
}

/// Whether the actor's next context is to have an orientation.
pub fn is_due(store: &Store, policy: &ContextSection, actor: &Actor) -> Result<bool> {
    Ok(!actor.session.oriented
        && policy.budget > 0
        && !actor.is_subagent()
        && !actor.session.unlinked
        && !context::may_be_hidden_subagent(store, actor)?)
}

/// The characters that an orientation may have. One that is asked for is given even with no budget.
pub fn room(policy: &ContextSection) -> usize {
    match policy.budget {
        0 => context::CONTEXT_LIMIT,
        tokens => tokens.saturating_mul(CHARACTERS_A_TOKEN).min(context::CONTEXT_LIMIT),
    }
}

pub fn opening(repo: &Repo, session: &Session) -> String {
    format!("You are {}{}.", session.name, whereabouts(repo, session))
}

fn whereabouts(repo: &Repo, session: &Session) -> String {
    let lane = session.root.as_deref().filter(|root| *root != repo.main);
    lane.map(|root| format!(", in the lane {}", inline(&paths::file_name(root))))
        .unwrap_or_default()
}

/// With no `topic`, what the session is known to be working on stands for one.
pub fn sections(
    store: &Store,
    repo: &Repo,
    policy: &SentinelSection,
    session: &Session,
    runs: RunsAround,
    topic: &str,
) -> Result<Vec<Section>> {
    let RunsAround { own: run, open } = runs;
    let open = open.iter().map(|run| entry(&run.headline())).collect();
    let is_asked = !topic.trim().is_empty();
    let known = run.iter().map(|run| run.title.as_str()).chain(session.task.as_deref());
    let topic = Topic::new(&if is_asked { topic.into() } else { Vec::from_iter(known).join(" ") });
    let section = |title, entries, more| Section { title, entries, more };
    let briefing =
        run.iter().flat_map(|run| Vec::from_iter(run.briefing().lines().map(String::from)));
    let mut sections = vec![
        section("Your run", briefing.filter(|line| !line.is_empty()).collect(), "run show"),
        section("Your handoff", handoff(store, session)?, "brief --all"),
        section("Zones", zones(store, session)?, "status"),
        section("Also here", peers(store, repo, policy, session)?, "status"),
        section("Runs that `signalbox run take ID` makes yours", open, "run list"),
        section("Memories", memories(repo, &topic), "brief --all"),
        section("Notes", notes(store, &topic, is_asked)?, "note search WORDS"),
    ];
    sections.rotate_right(if is_asked { 2 } else { 0 });
    Ok(sections)
}

fn entry(text: &str) -> String {
    format!("- {}", inline(&cut(text, ENTRY_LIMIT)))
}

/// The last handoff that the session took and has already read.
fn handoff(store: &Store, session: &Session) -> Result<Vec<String>> {
    let delivered = store.handoffs_in(HandoffState::Delivered)?;
    let Some(handoff) = delivered.iter().rfind(|it| it.to == session.name) else {
        return Ok(Vec::new());
    };
    let text = handoff.briefing();
    if store.unread(session.id)?.iter().any(|mail| mail.text == text) {
        return Ok(Vec::new());
    }
    Ok(vec![format!("From {}:\n{}", store.name_of(handoff.sender)?, quoted(&text))])
}

/// Those that could refuse the session come first.
fn zones(store: &Store, session: &Session) -> Result<Vec<String>> {
    let mut zones = zones::in_force(store)?;
    zones.sort_by_key(|zone| (zone.owner == session.id, zone.mode as u8, Reverse(zone.id)));
    let line = |zone: &Zone| {
        let owner = store.name_of(zone.owner)?;
        let reason = in_own_words(Some(&zone.reason));
        Ok(entry(&format!("{} ({}, {owner}){reason}", zone.pattern, zone.mode)))
    };
    zones.iter().map(line).collect()
}

/// Those that are at work in the same checkout come first.
fn peers(
    store: &Store,
    repo: &Repo,
    policy: &SentinelSection,
    session: &Session,
) -> Result<Vec<String>> {
    let (mut others, now) = (store.sessions()?, Time::now());
    others.retain(|other| other.id != session.id && other.state(now) != State::Ended);
    others.sort_by_key(|it| {
        (!it.state(now).is_active(), it.root != session.root, Reverse(it.last_seen))
    });
    let edits = if others.is_empty() { Vec::new() } else { store.hold_candidates()? };
    let line = |other: &Session| {
        let own = edits.iter().filter(|it| it.owner == other.id && other.is_live(it.seq, now));
        let files =
            some_of(own.map(|edit| &edit.place.path).filter(|path| !policy.is_lockfile(path)), 3);
        let editing = if files.is_empty() { files } else { format!(", editing {files}") };
        let (place, task) = (whereabouts(repo, other), in_own_words(other.task.as_deref()));
        entry(&format!("{} ({}{place}{editing}){task}", other.name, other.state(now)))
    };
    Ok(others.iter().map(line).collect())
}

fn in_own_words(text: Option<&str>) -> String {
    let text = text.filter(|text| !text.is_empty());
    text.map(|text| format!(": \"{}\"", cut(text, 80).replace('"', "'"))).unwrap_or_default()
}

/// The passages that bear on the topic, and then how each of the other memories begins.
fn memories(repo: &Repo, topic: &Topic) -> Vec<String> {
    let mut memories: Vec<Memory> = Vec::new();
    // A lane lacks what the main checkout has not committed.
    let main = Some(&repo.main).filter(|main| **main != repo.here);
    for root in [&repo.here].into_iter().chain(main) {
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

fn notes(store: &Store, topic: &Topic, is_asked: bool) -> Result<Vec<String>> {
    let mut notes = store.notes_about(topic, MOST_NOTES)?;
    if notes.is_empty() && !is_asked {
        notes = store.notes(MOST_NOTES)?;
    }
    Ok(notes.iter().map(|note| format!("- {}", note.cited_inline(ENTRY_LIMIT))).collect())
}
