//! The keys that add a task, rewrite it and move it in the queue.

use color_eyre::Result;
use color_eyre::eyre::{OptionExt, ensure, eyre};

use super::runs::while_active;
use crate::app::actions::{Action, FormEntry, NextStep};
use crate::app::keys::Key;
use crate::app::scene::Scene;
use crate::app::subject::RowSubject;
use crate::core::sessions::actor::Actor;
use crate::features::runs::board::{self, Heading};
use crate::features::runs::listing::{ListedTask, values};
use crate::features::runs::start::{self, NewRun};
use crate::features::runs::{order, readiness, tasks};
use crate::model::ids::RunId;
use crate::model::run::{Run, Task};
use crate::model::session::Runtime;
use crate::model::text::{headline, some_of};
use crate::repo::library;
use crate::service::project::Project;
use crate::setup::new_lane;

pub static ACTIONS: &[Action] = &[
    Action::in_view(Key::New, "new", "Add a task to the queue", add),
    Action::on_row(Key::Edit, "edit", "Edit a task that nobody has", edit),
    Action::on_row(Key::Sooner, "sooner", "Move the task up the queue", |scene, subject| {
        while_queued(scene, subject, |run| shift(run.id, -1))
    }),
    Action::on_row(Key::Later, "later", "Move the task down the queue", |scene, subject| {
        while_queued(scene, subject, |run| shift(run.id, 1))
    }),
];

/// The client that a form's field names, unless that is blank.
pub fn client(answer: &str) -> Result<Option<Runtime>> {
    let name = Some(answer.trim()).filter(|name| !name.is_empty());
    let parse =
        |name: &str| name.parse().map_err(|_| eyre!("`{}` is not a runtime", headline(name)));
    name.map(parse).transpose()
}

fn add(_: Scene<'_>) -> Result<NextStep> {
    let [title, paths, after, runtime, text] = questions("", &Task::default());
    let workflow = FormEntry::with_default("Workflow", library::TASK);
    let text = FormEntry {
        label: "More to tell its agent; for e2e, a ticket on each line".to_owned(),
        ..text
    };
    let questions = [title, paths, after, runtime, workflow, text];
    Ok(NextStep::ask("Add a task", questions, |project, operator, answers| {
        let [title, paths, after, runtime, workflow, text] = answers;
        let entry = written([title, paths, after, runtime, text])?;
        Ok(format!("Queued as run {}", enqueue(project, operator, workflow.trim(), entry)?))
    }))
}

fn enqueue(
    project: &Project,
    operator: &Actor,
    workflow: &str,
    entry: ListedTask,
) -> Result<RunId> {
    let Project { store, repo, config, .. } = project;
    if library::definition(&repo.main, workflow)?.children.is_empty() {
        let entry = ListedTask { workflow: Some(workflow.to_owned()), ..entry };
        let queued = tasks::queue(store, repo, operator, &repo.main, &[entry])?;
        return Ok(queued.first().ok_or_eyre("nothing was queued")?.id);
    }
    ensure!(
        entry.paths.is_empty() && entry.after.is_empty() && entry.runtime.is_none(),
        "`{workflow}` takes only a title and tickets; edit each ticket once it is queued"
    );
    let tickets = entry.details.lines().map(str::to_owned).collect();
    let wanted =
        NewRun { workflow: workflow.to_owned(), title: entry.title, tickets, ..NewRun::default() };
    Ok(start::start(store, repo, config, operator, &wanted, new_lane::wire, &mut |_| {})?.id)
}

fn edit(scene: Scene<'_>, subject: &RowSubject) -> Result<Option<NextStep>> {
    while_queued(scene, subject, |Run { id, title, progress, .. }| {
        let questions = questions(&title, &progress.task);
        NextStep::ask(format!("Edit run {id}"), questions, move |project, operator, answers| {
            tasks::edit(&project.store, &project.repo, operator, id, &written(answers)?)?;
            Ok("Saved".to_owned())
        })
    })
}

fn questions(title: &str, task: &Task) -> [FormEntry; 5] {
    let paths = task.paths.iter().map(ToString::to_string);
    let paths = paths.map(|path| if path.contains(',') { format!("`{path}`") } else { path });
    let runtime = task.runtime.map(|runtime| runtime.to_string());
    [
        FormEntry::line("Title", title),
        FormEntry::line(
            "Paths that it will touch, with commas between",
            some_of(paths, usize::MAX),
        ),
        FormEntry::line("After these runs have landed", some_of(&task.after, usize::MAX)),
        FormEntry::line("Only for this client", runtime.unwrap_or_default()),
        FormEntry::text("More to tell its agent", &task.details),
    ]
}

fn written([title, paths, after, runtime, details]: [String; 5]) -> Result<ListedTask> {
    Ok(ListedTask {
        title,
        details,
        paths: values(&paths).collect(),
        after: values(&after).collect(),
        runtime: client(&runtime)?,
        ..ListedTask::default()
    })
}

/// Has the run change places with its neighbour among those that wait.
fn shift(id: RunId, by: isize) -> NextStep {
    NextStep::Run(Box::new(move |project, operator| {
        let mut waiting = board::cards(&project.store, &project.repo, true)?;
        waiting.retain(|card| card.heading == Heading::Waiting);
        let place = waiting.iter().position(|card| card.run.id == id);
        let Some(neighbour) = place.and_then(|at| waiting.get(at.checked_add_signed(by)?)) else {
            return Ok(NextStep::unavailable("it can move no further"));
        };
        order::swap(&project.store, operator, id, neighbour.run.id).map(|()| NextStep::Done)
    }))
}

fn while_queued(
    scene: Scene<'_>,
    subject: &RowSubject,
    step: impl FnOnce(Run) -> NextStep,
) -> Result<Option<NextStep>> {
    while_active(scene, subject, |run| match readiness::is_taken(&scene.project.store, &run) {
        Ok(false) => step(run),
        _ => NextStep::unavailable("an agent has it"),
    })
}
