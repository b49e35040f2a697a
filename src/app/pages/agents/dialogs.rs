//! A permission prompt or a question that is up in a client, and answering it from here.

use color_eyre::Result;

use crate::app::actions::{Action, FormEntry, NextStep};
use crate::app::keys::Key;
use crate::app::scene::Scene;
use crate::app::subject::{RowSubject, gone};
use crate::features::attention::item::{QueueKind, QueueSource, Shown};
use crate::model::dialog::DialogAnswer;
use crate::model::ids::RequestId;
use crate::service::attention;
use crate::service::project::Project;
use crate::views::detail::Detail;
use crate::views::ink;

pub static ACTIONS: &[Action] = &[
    Action::on_row(Key::Allow, "allow", "Allow what the agent asks, this once", allow),
    Action::on_row(Key::Deny, "deny", "Deny what the agent asks, and say why", deny),
];

pub fn detail(project: &Project, id: RequestId) -> Result<Detail> {
    let item =
        attention::queue(project)?.into_iter().find(|it| it.source == QueueSource::Dialog(id));
    let item = item.ok_or_else(|| gone("prompt"))?;
    let names: Vec<_> =
        [item.title.as_deref(), item.session.as_deref()].into_iter().flatten().collect();
    let mut detail = Detail::live(names.join(" · "));
    if item.needs_its_pane() {
        let session = item.session_id.map(|id| project.store.session(id)).transpose()?;
        let way = if session.is_some_and(|it| it.pane.is_some()) { " o goes there." } else { "" };
        detail.line([ink::warn(format!("This can only be answered in its own pane.{way}"))]);
    }
    let (Shown::Command(text) | Shown::Diff(text) | Shown::Text(text)) = &item.shown;
    match item.shown {
        Shown::Command(_) => detail.command(text),
        Shown::Diff(_) => detail.diff(text),
        Shown::Text(_) => detail.text(text),
    }
    detail.proposes(text);
    if item.kind == QueueKind::Question && !item.needs_its_pane() {
        detail.line([ink::faint("m answers, with a number or in your own words.")]);
    }
    Ok(detail)
}

fn allow(scene: Scene<'_>, subject: &RowSubject) -> Result<Option<NextStep>> {
    if scene.board.item(subject).is_some_and(|item| item.kind == QueueKind::Question) {
        return Ok(None);
    }
    Ok(if_answerable(scene, subject, |id| {
        NextStep::run(move |project, operator| {
            attention::answer(project, operator, id, &DialogAnswer::Allow)
        })
    }))
}

fn deny(scene: Scene<'_>, subject: &RowSubject) -> Result<Option<NextStep>> {
    Ok(if_answerable(scene, subject, |id| {
        let why = FormEntry::text("Why, or what to do instead? It may be left empty.", "");
        NextStep::ask(format!("Deny prompt {id}"), [why], move |project, operator, [reason]| {
            attention::answer(project, operator, id, &DialogAnswer::Deny { reason })
        })
    }))
}

fn if_answerable(
    scene: Scene<'_>,
    subject: &RowSubject,
    step: fn(RequestId) -> NextStep,
) -> Option<NextStep> {
    let item = scene.board.item(subject).filter(|_| matches!(subject, RowSubject::Dialog(_)))?;
    Some(
        item.id
            .map_or_else(|| NextStep::unavailable("it can only be answered in its own pane"), step),
    )
}
