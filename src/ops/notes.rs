//! Keeping notes, finding them, and bringing them up where they apply.

use std::path::Path;

use color_eyre::Result;
use color_eyre::eyre::{WrapErr, ensure, eyre};
use serde::Deserialize;

use super::guard::verdict;
use super::guard::write::{self, Intent, Rivals};
use super::{Actor, Project, Refusal, mail, sessions, settle, team, zones};
use crate::model::change::{Certainty, Content, FileKind, Place};
use crate::model::edit::Edit;
use crate::model::event::EventKind;
use crate::model::ids::NoteId;
use crate::model::memory;
use crate::model::note::Note;
use crate::model::session::OPERATOR_NAME;
use crate::model::text::{headline, inline, printable};
use crate::model::topic::Topic;
use crate::model::workflow::Name;
use crate::os::files;
use crate::store::notes::Body;

const MOST_LABELS: usize = 32;
const TAG_LIMIT: usize = 64;
/// Of the notes on one file, an agent is given the newest few, and this much of each.
const MOST_GIVEN: usize = 3;
const GIVEN_LIMIT: usize = 500;

/// A note as somebody types it.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Draft {
    pub text: String,
    pub tags: Vec<String>,
    pub paths: Vec<String>,
}

/// `from` is the folder that the draft's paths start from.
pub fn add(project: &Project, actor: &Actor, draft: &Draft, from: &Path) -> Result<Note> {
    let body = checked(project, draft, from)?;
    project.write(|| {
        sessions::revive(project, actor)?;
        let id = project.store.add_note(actor.conversation.id, &body)?;
        record(project, actor, id, &format!("note {id}: {}", headline(body.text)))?;
        find(project, id)
    })
}

pub fn edit(
    project: &Project,
    actor: &Actor,
    id: NoteId,
    draft: &Draft,
    from: &Path,
) -> Result<Note> {
    let body = checked(project, draft, from)?;
    project.write(|| {
        require_author(actor, &find(project, id)?)?;
        project.store.rewrite_note(id, actor.conversation.id, &body)?;
        record(project, actor, id, &format!("edited note {id}"))?;
        find(project, id)
    })
}

pub fn remove(project: &Project, actor: &Actor, id: NoteId) -> Result<Note> {
    project.write(|| {
        let note = find(project, id)?;
        require_author(actor, &note)?;
        record(project, actor, id, &format!("removed note {id}: {}", headline(&note.text)))?;
        project.store.drop_note(id)?;
        Ok(note)
    })
}

fn record(project: &Project, actor: &Actor, id: NoteId, summary: &str) -> Result<()> {
    team::notes::changed(project, id, project.record(actor, EventKind::Note, summary)?)
}

pub fn find(project: &Project, id: NoteId) -> Result<Note> {
    let missing = || eyre!("there is no note {id}; `signalbox note list` lists them");
    project.store.note(id)?.ok_or_else(missing)
}

/// The best matches for any text; the newest notes for a blank one.
pub fn search(project: &Project, query: &str, most: u32) -> Result<Vec<Note>> {
    Ok(match query.trim() {
        "" => project.store.notes(most)?,
        _ => project.store.notes_about(&Topic::new(query), most)?,
    })
}

/// The notes that are tied to a file, newest first.
pub fn on_path(project: &Project, path: &str, most: usize) -> Result<Vec<Note>> {
    let near = project.store.note_patterns_near(path)?;
    let mut ids = Vec::new();
    for (id, pattern) in near {
        if ids.len() < most && !ids.contains(&id) && pattern.covers(path, project.repo.case()) {
            ids.push(id);
        }
    }
    ids.into_iter().filter_map(|id| project.store.note(id).transpose()).map(|it| Ok(it?)).collect()
}

/// Queues the notes on a file for whoever has written it, each only once.
pub(super) fn after_edit(project: &Project, actor: &Actor, place: &Place) -> Result<()> {
    let reader = match actor.conversation.link.is_subagent() {
        true => actor.conversation.id,
        false => actor.id().head(),
    };
    for note in on_path(project, &place.path, MOST_GIVEN)? {
        if note.author != actor.session.name {
            let notice = format!("On {}: {}", inline(&place.path), note.cited(GIVEN_LIMIT));
            project.store.notify_once(reader, &format!("note {}", note.id), &notice)?;
        }
    }
    Ok(())
}

/// The lines to show with a collision at `place`, each after a line break.
pub(super) fn on_collision(project: &Project, place: &Place) -> Result<String> {
    let notes = on_path(project, &place.path, MOST_GIVEN)?;
    Ok(notes.iter().map(|note| format!("\n{}", note.cited(GIVEN_LIMIT))).collect())
}

/// Adds a note to the end of a memory, unless it is there already. Returns the memory's place.
pub fn export(project: &Project, actor: &Actor, id: NoteId, memory: &str) -> Result<Place> {
    let name = memory.strip_suffix(".md").unwrap_or(memory).to_owned();
    let Name(name) = Name::try_from(name).map_err(|error| eyre!(error))?;
    let place =
        project.place(&project.repo.here.join(memory::FOLDER).join(format!("{name}.md")))?;
    let item = as_item(&find(project, id)?);
    let rivals = Rivals::settled_at(project, actor, &place)?;
    let intents = [Intent::new(place.clone(), files::read(&place.on_disk())?, &Edit::Append)];
    let findings = write::findings(project, actor, &intents[0], &rivals)?;
    let line = format!("export note {id} to {}", place.path);
    project.write(|| verdict::rule_on(project, actor, findings, line, &intents))??;
    project.write(|| append(project, actor, &place, &format!("# {name}\n\n"), &item))?;
    Ok(place)
}

fn as_item(note: &Note) -> String {
    let paths: Vec<_> = note.paths.iter().map(|path| format!("`{path}`")).collect();
    let about = if paths.is_empty() { String::new() } else { format!("{}: ", paths.join(", ")) };
    format!("- {}\n", printable(&(about + &note.text)).replace('\n', "\n  "))
}

fn append(project: &Project, actor: &Actor, place: &Place, title: &str, item: &str) -> Result<()> {
    let before = files::read(&place.on_disk())?;
    ensure!(before.as_ref().is_none_or(Content::is_text), "{} is not text", place.path);
    let mut after =
        before.clone().unwrap_or(Content { bytes: title.into(), kind: FileKind::Regular });
    let text = String::from_utf8_lossy(&after.bytes);
    let ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let gap = if text.is_empty() || text.ends_with('\n') { "" } else { ending };
    let item = item.replace('\n', ending);
    if text.contains(&item) {
        return Ok(());
    }
    after.bytes.extend([gap, &item].concat().bytes());
    files::put(&place.on_disk(), Some(&after))
        .wrap_err_with(|| format!("cannot write {}", place.path))?;
    let versions = (project.store.keep(before.as_ref())?, project.store.keep(Some(&after))?);
    settle::record(project, actor, place, versions, Certainty::Certain)
}

fn checked<'a>(project: &Project, draft: &'a Draft, from: &Path) -> Result<Body<'a>> {
    mail::check_text("note", &draft.text)?;
    let words = draft.tags.iter().flat_map(|tags| tags.split([',', ' ', '#']));
    let mut tags: Vec<_> = words.filter(|tag| !tag.is_empty()).map(str::to_lowercase).collect();
    tags.sort();
    tags.dedup();
    ensure!(
        tags.len().max(draft.paths.len()) <= MOST_LABELS,
        "a note may have {MOST_LABELS} tags and {MOST_LABELS} paths"
    );
    ensure!(tags.iter().all(|tag| tag.len() <= TAG_LIMIT), "a tag may be {TAG_LIMIT} bytes long");
    let patterns = draft.paths.iter().map(|path| zones::pattern(project, from, path));
    Ok(Body { text: draft.text.trim(), tags, patterns: patterns.collect::<Result<_>>()? })
}

/// An agent corrects what earlier agents wrote, but not what the operator did.
fn require_author(actor: &Actor, note: &Note) -> Result<(), Refusal> {
    if actor.id().is_operator() || note.author.split('@').next() != Some(OPERATOR_NAME) {
        return Ok(());
    }
    let id = note.id;
    Err(Refusal(format!("Note {id} is the operator's. Add your own with `signalbox note add`.")))
}
