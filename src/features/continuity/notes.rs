//! Keeping notes, finding them, and bringing them up where they apply.

use std::path::Path;

use color_eyre::Result;
use color_eyre::eyre::{ensure, eyre};
use serde::Deserialize;

use crate::core::claims::{tenure, zones};
use crate::core::history::recovery;
use crate::core::sessions::actor::Actor;
use crate::model::change::{Certainty, Content, Place};
use crate::model::event::EventKind;
use crate::model::gate::folder_and_name;
use crate::model::ids::NoteId;
use crate::model::memory;
use crate::model::note::Note;
use crate::model::pattern::Case;
use crate::model::session::OPERATOR_NAME;
use crate::model::text::{check_text, headline, inline, printable};
use crate::model::topic::Topic;
use crate::model::workflow::Name;
use crate::os::files;
use crate::repo::Repo;
use crate::sentinel::refusal::Refusal;
use crate::store::notes::Body;
use crate::store::{Store, Tx};

const MOST_LABELS: usize = 32;
const TAG_LIMIT: usize = 64;
/// Of the notes on one file, an agent is given the newest few, and this much of each.
const MOST_GIVEN: usize = 3;
const GIVEN_LIMIT: usize = 500;

/// A note as somebody types it.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct NoteDraft {
    pub text: String,
    pub tags: Vec<String>,
    pub paths: Vec<String>,
}

/// `from` is the folder that the draft's paths start from.
pub fn add(
    store: &Store,
    repo: &Repo,
    actor: &Actor,
    draft: &NoteDraft,
    from: &Path,
) -> Result<Note> {
    let body = checked(repo, draft, from)?;
    store.write(|tx| {
        tenure::revive(tx, actor)?;
        let id = tx.add_note(actor.conversation.id, &body)?;
        record(tx, actor, id, &format!("note {id}: {}", headline(body.text)))?;
        find(tx, id)
    })
}

pub fn edit(
    store: &Store,
    repo: &Repo,
    actor: &Actor,
    id: NoteId,
    draft: &NoteDraft,
    from: &Path,
) -> Result<Note> {
    let body = checked(repo, draft, from)?;
    store.write(|tx| {
        require_author(actor, &find(tx, id)?)?;
        tx.rewrite_note(id, actor.conversation.id, &body)?;
        record(tx, actor, id, &format!("edited note {id}"))?;
        find(tx, id)
    })
}

pub fn remove(store: &Store, actor: &Actor, id: NoteId) -> Result<Note> {
    store.write(|tx| {
        let note = find(tx, id)?;
        require_author(actor, &note)?;
        record(tx, actor, id, &format!("removed note {id}: {}", headline(&note.text)))?;
        tx.drop_note(id)?;
        Ok(note)
    })
}

fn record(tx: &Tx<'_>, actor: &Actor, id: NoteId, summary: &str) -> Result<()> {
    Ok(tx.mark_note_unsent(id, tx.record(actor, EventKind::Note, summary)?)?)
}

pub fn find(store: &Store, id: NoteId) -> Result<Note> {
    let missing = || eyre!("there is no note {id}; `signalbox note list` lists them");
    store.note(id)?.ok_or_else(missing)
}

/// The best matches for any text; the newest notes for a blank one.
pub fn search(store: &Store, query: &str, most: u32) -> Result<Vec<Note>> {
    Ok(match query.trim() {
        "" => store.notes(most)?,
        _ => store.notes_about(&Topic::new(query), most)?,
    })
}

/// The notes that are tied to a file, newest first.
pub fn on_path(store: &Store, case: Case, path: &str, most: usize) -> Result<Vec<Note>> {
    let near = store.note_patterns_near(path)?;
    let mut ids = Vec::new();
    for (id, pattern) in near {
        if ids.len() < most && !ids.contains(&id) && pattern.covers(path, case) {
            ids.push(id);
        }
    }
    ids.into_iter().filter_map(|id| store.note(id).transpose()).map(|it| Ok(it?)).collect()
}

/// Queues the notes on a file for whoever has written it, each only once.
pub fn after_edit(tx: &Tx<'_>, case: Case, actor: &Actor, place: &Place) -> Result<()> {
    let reader = match actor.is_subagent() {
        true => actor.conversation.id,
        false => actor.id().head(),
    };
    for note in on_path(tx, case, &place.path, MOST_GIVEN)? {
        if note.author != actor.session.name {
            let notice = format!("On {}: {}", inline(&place.path), note.cited(GIVEN_LIMIT));
            tx.notify_once(reader, &format!("note {}", note.id), &notice)?;
        }
    }
    Ok(())
}

/// The lines to show with a collision at `place`, each after a line break.
pub fn on_collision(store: &Store, case: Case, place: &Place) -> Result<String> {
    let notes = on_path(store, case, &place.path, MOST_GIVEN)?;
    Ok(notes.iter().map(|note| format!("\n{}", note.cited(GIVEN_LIMIT))).collect())
}

/// Where the memory with this name is, or would be.
pub fn memory_place(repo: &Repo, memory: &str) -> Result<Place> {
    let name = memory.strip_suffix(".md").unwrap_or(memory).to_owned();
    let Name(name) = Name::try_from(name).map_err(|error| eyre!(error))?;
    repo.require_place(&repo.here.join(memory::FOLDER).join(format!("{name}.md")))
}

fn as_item(note: &Note) -> String {
    let paths: Vec<_> = note.paths.iter().map(|path| format!("`{path}`")).collect();
    let about = if paths.is_empty() { String::new() } else { format!("{}: ", paths.join(", ")) };
    format!("- {}\n", printable(&(about + &note.text)).replace('\n', "\n  "))
}

/// Adds a note to the end of the memory at `place`, unless it is there already.
pub fn export(store: &Store, actor: &Actor, note: &Note, place: &Place) -> Result<()> {
    let before = files::read(&place.on_disk())?;
    ensure!(before.as_ref().is_none_or(Content::is_text), "{} is not text", place.path);
    let title = format!("# {}\n\n", folder_and_name(&place.path).1.trim_end_matches(".md"));
    let mut after = before.unwrap_or(Content { bytes: title.into(), ..Content::default() });
    let text = String::from_utf8_lossy(&after.bytes);
    let ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let gap = if text.is_empty() || text.ends_with('\n') { "" } else { ending };
    let item = as_item(note).replace('\n', ending);
    if text.contains(&item) {
        return Ok(());
    }
    after.bytes.extend([gap, &item].concat().bytes());
    recovery::write(store, actor, place, &Some(after), Certainty::Certain)
}

fn checked<'a>(repo: &Repo, draft: &'a NoteDraft, from: &Path) -> Result<Body<'a>> {
    check_text("note", &draft.text)?;
    let words = draft.tags.iter().flat_map(|tags| tags.split([',', ' ', '#']));
    let mut tags: Vec<_> = words.filter(|tag| !tag.is_empty()).map(str::to_lowercase).collect();
    tags.sort();
    tags.dedup();
    ensure!(
        tags.len().max(draft.paths.len()) <= MOST_LABELS,
        "a note may have {MOST_LABELS} tags and {MOST_LABELS} paths"
    );
    ensure!(tags.iter().all(|tag| tag.len() <= TAG_LIMIT), "a tag may be {TAG_LIMIT} bytes long");
    let patterns = draft.paths.iter().map(|path| zones::pattern(repo, from, path));
    Ok(Body { text: draft.text.trim(), tags, patterns: patterns.collect::<Result<_>>()? })
}

/// An agent corrects what earlier agents wrote, but not what the operator did.
fn require_author(actor: &Actor, note: &Note) -> Result<(), Refusal> {
    if actor.id().is_operator() || note.author.split('@').next() != Some(OPERATOR_NAME) {
        return Ok(());
    }
    Err(Refusal::OperatorsNote(note.id))
}
