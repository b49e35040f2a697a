//! Notes: reading, writing, finding and exporting them.

use std::sync::Arc;

use color_eyre::Result;
use color_eyre::eyre::eyre;

use super::{Page, Panel, Scene, Subject};
use crate::app::actions::{Action, Question, Step, Target};
use crate::model::ids::NoteId;
use crate::model::note::Note;
use crate::model::text::{headline, shell_word};
use crate::ops::notes::{self, Draft};
use crate::ops::{Actor, Project};
use crate::report;
use crate::views::detail::Detail;
use crate::views::ink;
use crate::views::table::{fill, fit, spare};

const LISTED: u32 = 500;
const FOUND: u32 = 8;

pub static PAGE: Page = Page {
    name: "Notes",
    help: "Facts that sessions have left for each other",
    panels,
    actions: &[
        Action { key: 'e', label: "edit", help: "Edit the note", target: Target::Selection(edit) },
        Action {
            key: 'm',
            label: "to memory",
            help: "Add the note to a committed memory",
            target: Target::Selection(export),
        },
        Action {
            key: 'd',
            label: "delete",
            help: "Delete the note",
            target: Target::Selection(remove),
        },
        Action { key: 'n', label: "new note", help: "Write a note", target: Target::View(add) },
        Action {
            key: 's',
            label: "search",
            help: "Search every note, the unlisted old ones too",
            target: Target::View(search),
        },
    ],
    ..Page::PLAIN
};

fn panels(scene: Scene<'_>) -> Result<Vec<Panel>> {
    let mut panel = Panel::new(
        "Notes",
        [fit("#"), fit("Age"), fit("Author"), fill("Text"), spare("About")],
        "None. An agent keeps one with `signalbox note add`; n writes yours.",
    );
    for note in notes::search(scene.project, "", LISTED)? {
        let cells = [
            ink::faint(note.id.to_string()).into(),
            scene.ago(note.at),
            ink::owner(&note.author).into(),
            ink::plain(headline(&note.text)).into(),
            ink::faint(headline(&report::notes::labels(&note))).into(),
        ];
        panel.push(Subject::Note(note.id), cells);
    }
    Ok(vec![panel])
}

pub fn detail(project: &Project, id: NoteId) -> Result<Detail> {
    let note = notes::find(project, id)?;
    let mut detail = Detail::new(format!("Note {id}"));
    detail.field("By", [ink::owner(&note.author)]);
    for (label, list) in [("Tags", &note.tags), ("Paths", &note.paths)] {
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
    for note in notes::on_path(project, path, FOUND as usize)? {
        cite(&note, detail);
    }
    Ok(())
}

fn cite(note: &Note, detail: &mut Detail) {
    detail.heading(format!("Note {} by {}", note.id, note.author));
    detail.text(&note.text);
}

/// The form for a new note, or for changing `old`.
fn form(old: Option<Note>) -> Step {
    let id = old.as_ref().map(|note| note.id);
    let (text, tags, paths) = old.map(|it| (it.text, it.tags, it.paths)).unwrap_or_default();
    let paths: Vec<_> = paths.iter().map(|path| shell_word(path)).collect();
    let questions = [
        Question::text("Text", text),
        Question::line("Tags", tags.join(" ")),
        Question::line("Paths whose next editor is told", paths.join(" ")),
    ];
    let title = id.map_or_else(|| "New note".to_owned(), |id| format!("Edit note {id}"));
    Step::ask(title, questions, move |project, operator, [text, tags, paths]| {
        let paths =
            shlex::split(&paths).ok_or_else(|| eyre!("a quote in the paths is not closed"))?;
        let (draft, root) = (Draft { text, tags: vec![tags], paths }, &project.repo.main);
        Ok(report::notes::kept(&match id {
            Some(id) => notes::edit(project, operator, id, &draft, root)?,
            None => notes::add(project, operator, &draft, root)?,
        }))
    })
}

fn add(_: Scene<'_>) -> Result<Step> {
    Ok(form(None))
}

fn edit(scene: Scene<'_>, subject: &Subject) -> Result<Option<Step>> {
    let Subject::Note(id) = *subject else { return Ok(None) };
    Ok(Some(form(Some(notes::find(scene.project, id)?))))
}

fn export(_: Scene<'_>, subject: &Subject) -> Result<Option<Step>> {
    let Subject::Note(id) = *subject else { return Ok(None) };
    let question = Question::line("The memory's name, under .signalbox/memories", "notes");
    Ok(Some(Step::ask(
        format!("Export note {id}"),
        [question],
        move |project, operator, [name]| {
            Ok(format!(
                "Note {id} is in {}",
                notes::export(project, operator, id, name.trim())?.path
            ))
        },
    )))
}

fn remove(scene: Scene<'_>, subject: &Subject) -> Result<Option<Step>> {
    let Subject::Note(id) = *subject else { return Ok(None) };
    let question = Detail { title: format!("Delete note {id}?"), ..detail(scene.project, id)? };
    Ok(Some(Step::confirm(question, move |project, operator| {
        notes::remove(project, operator, id).map(|_| format!("Deleted note {id}"))
    })))
}

fn search(_: Scene<'_>) -> Result<Step> {
    let submit = |project: &Project, _: &Actor, answers: &[String]| {
        let found = notes::search(project, &answers.concat(), FOUND)?;
        let best = found.first().cloned().ok_or_else(|| eyre!("no note has any of those words"))?;
        let mut matches = Detail::new(format!("Edit the best match, note {}?", best.id));
        found.iter().for_each(|note| cite(note, &mut matches));
        Ok(Step::Confirm(matches, Box::new(|_, _| Ok(form(Some(best))))))
    };
    let questions = vec![Question::line("Words", "")];
    Ok(Step::Ask { title: "Search the notes".to_owned(), questions, submit: Arc::new(submit) })
}
