//! Notes: reading, writing, finding and exporting them.

use std::sync::Arc;

use color_eyre::Result;
use color_eyre::eyre::eyre;

use crate::app::actions::{Action, AppliesTo, FormEntry, NextStep};
use crate::app::keys::Key;
use crate::app::page::Page;
use crate::app::panel::Panel;
use crate::app::scene::Scene;
use crate::app::subject::RowSubject;
use crate::core::sessions::actor::Actor;
use crate::features::continuity::notes::{self, NoteDraft};
use crate::model::ids::NoteId;
use crate::model::note::Note;
use crate::model::quote;
use crate::model::text::{headline, shell_word};
use crate::report;
use crate::service::continuity;
use crate::service::project::Project;
use crate::views::detail::Detail;
use crate::views::ink;
use crate::views::table::{fill, fit, spare};

const LISTED: u32 = 500;
const FOUND: u32 = 8;

pub static PAGE: Page = Page {
    name: "Notes",
    help: "Facts that sessions have left for each other",
    panels,
    detail: |project, subject| match subject {
        RowSubject::Note(id) => Some(detail(project, *id)),
        _ => None,
    },
    actions: &[&[
        Action::on_row(Key::Edit, "edit", "Edit the note", edit),
        Action::by_name("to memory", "Add the note to a committed memory", AppliesTo::Row(export)),
        Action::on_row(Key::Drop, "delete", "Delete the note", remove),
        Action::in_view(Key::New, "new note", "Write a note", add),
        Action::by_name(
            "search notes",
            "Search every note, the unlisted old ones too",
            AppliesTo::Anywhere(search),
        ),
    ]],
    has_tab: false,
    ..Page::PLAIN
};

fn panels(scene: Scene<'_>) -> Result<Vec<Panel>> {
    let mut panel = Panel::new(
        "Notes",
        [fit("#"), fit("Age"), fit("Author"), fill("Text"), spare("About")],
        "None. An agent keeps one with `signalbox note add`; n writes yours.",
    );
    for note in notes::search(&scene.project.store, "", LISTED)? {
        let cells = [
            ink::faint(note.id.to_string()).into(),
            scene.ago(note.at),
            ink::owner(&note.author).into(),
            ink::plain(headline(&note.text)).into(),
            ink::faint(headline(&report::notes::labels(&note))).into(),
        ];
        panel.push(RowSubject::Note(note.id), cells);
    }
    Ok(vec![panel])
}

fn detail(project: &Project, id: NoteId) -> Result<Detail> {
    let note = notes::find(&project.store, id)?;
    let mut detail = Detail::new(format!("Note {id}"));
    detail.field("By", [ink::owner(&note.author)]);
    let paths = note.paths.iter().map(quote::path).collect();
    for (label, list) in [("Tags", &note.tags), ("Paths", &paths)] {
        if !list.is_empty() {
            detail.field(label, [ink::plain(list.join(", "))]);
        }
    }
    detail.line([]);
    detail.text(&note.text);
    Ok(detail)
}

/// Lists the notes on a file, if it has any.
pub fn add_those_on(project: &Project, path: &str, detail: &mut Detail) -> Result<()> {
    for note in notes::on_path(&project.store, project.repo.case(), path, FOUND as usize)? {
        cite(&note, detail);
    }
    Ok(())
}

fn cite(note: &Note, detail: &mut Detail) {
    detail.heading(format!("Note {} by {}", note.id, note.author));
    detail.text(&note.text);
}

/// The form for a new note, or for changing `old`.
fn form(old: Option<Note>) -> NextStep {
    let id = old.as_ref().map(|note| note.id);
    let (text, tags, paths) = old.map(|it| (it.text, it.tags, it.paths)).unwrap_or_default();
    let paths: Vec<_> = paths.iter().map(|path| shell_word(path)).collect();
    let questions = [
        FormEntry::text("Text", text),
        FormEntry::line("Tags", tags.join(" ")),
        FormEntry::line("Paths whose next editor is told", paths.join(" ")),
    ];
    let title = id.map_or_else(|| "New note".to_owned(), |id| format!("Edit note {id}"));
    NextStep::ask(title, questions, move |project, operator, [text, tags, paths]| {
        let paths =
            shlex::split(&paths).ok_or_else(|| eyre!("a quote in the paths is not closed"))?;
        let draft = NoteDraft { text, tags: vec![tags], paths };
        let root = &project.repo.main;
        Ok(report::notes::kept(&match id {
            Some(id) => notes::edit(&project.store, &project.repo, operator, id, &draft, root)?,
            None => notes::add(&project.store, &project.repo, operator, &draft, root)?,
        }))
    })
}

fn add(_: Scene<'_>) -> Result<NextStep> {
    Ok(form(None))
}

fn edit(scene: Scene<'_>, subject: &RowSubject) -> Result<Option<NextStep>> {
    let RowSubject::Note(id) = *subject else { return Ok(None) };
    Ok(Some(form(Some(notes::find(&scene.project.store, id)?))))
}

fn export(_: Scene<'_>, subject: &RowSubject) -> Result<Option<NextStep>> {
    let RowSubject::Note(id) = *subject else { return Ok(None) };
    let question = FormEntry::with_default("The memory's name, under .signalbox/memories", "notes");
    Ok(Some(NextStep::ask(
        format!("Export note {id}"),
        [question],
        move |project, operator, [name]| {
            Ok(format!(
                "Note {id} is in {}",
                continuity::export(project, operator, id, name.trim())?.path
            ))
        },
    )))
}

fn remove(scene: Scene<'_>, subject: &RowSubject) -> Result<Option<NextStep>> {
    let RowSubject::Note(id) = *subject else { return Ok(None) };
    let mut question = detail(scene.project, id)?;
    question.title = format!("Delete note {id}?");
    Ok(Some(NextStep::confirm(question, move |project, operator| {
        notes::remove(&project.store, operator, id).map(|_| format!("Deleted note {id}"))
    })))
}

fn search(_: Scene<'_>) -> Result<NextStep> {
    let submit = |project: &Project, _: &Actor, answers: &[String]| {
        let found = notes::search(&project.store, &answers.concat(), FOUND)?;
        let best = found.first().cloned().ok_or_else(|| eyre!("no note has any of those words"))?;
        let mut matches = Detail::new(format!("Edit the best match, note {}?", best.id));
        found.iter().for_each(|note| cite(note, &mut matches));
        Ok(NextStep::Confirm(matches, Box::new(|_, _| Ok(form(Some(best))))))
    };
    let questions = vec![FormEntry::line("Words", "")];
    Ok(NextStep::Ask { title: "Search the notes".to_owned(), questions, submit: Arc::new(submit) })
}
