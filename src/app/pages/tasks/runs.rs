//! The keys that move a run on, send it back or end it.

use color_eyre::Result;
use color_eyre::eyre::ensure;

use crate::app::actions::{Action, NextStep};
use crate::app::keys::Key;
use crate::app::scene::Scene;
use crate::app::subject::RowSubject;
use crate::features::runs::{advance, delivery, ownership, start};
use crate::model::attempt::Phase;
use crate::model::run::{Run, RunState};
use crate::model::text::{headline, some_of};
use crate::repo::merged;
use crate::service::project::Project;
use crate::service::review::ReviewScope;
use crate::service::{requests, runs};
use crate::views::detail::Detail;

pub static ACTIONS: &[Action] = &[
    Action::on_row(
        Key::AllowAll,
        "approve all",
        "Approve all of the run's stages in advance",
        approve_all,
    ),
    Action::on_row(Key::Try, "try gates", "Try the stage's gates", try_gates),
    Action::on_row(Key::Waive, "waive", "Move the run on without its gates", waive),
    Action::on_row(Key::Drop, "cancel", "Cancel the run", cancel),
    Action::on_row(Key::Retry, "retry", "Queue the run again, with its lane as it is", retry),
    Action::on_row(Key::Review, "review", "Review the run's work", review),
];

pub fn selected(scene: Scene<'_>, subject: &RowSubject) -> Result<Option<Run>> {
    let RowSubject::Run(id) = *subject else { return Ok(None) };
    ownership::find(&scene.project.store, id).map(Some)
}

/// The step for a selected run that is still going.
pub fn while_active(
    scene: Scene<'_>,
    subject: &RowSubject,
    step: impl FnOnce(Run) -> NextStep,
) -> Result<Option<NextStep>> {
    Ok(selected(scene, subject)?.map(|run| match run.state {
        RunState::Active => step(run),
        _ => too_late(&run),
    }))
}

fn too_late(run: &Run) -> NextStep {
    NextStep::Unavailable(format!("it is already {}", run.state))
}

fn question(run: &Run, title: String, consequence: &str) -> Detail {
    let mut question = Detail::new(title);
    question.text(&format!("{}\n{consequence}", run.headline()));
    question
}

fn approve_all(scene: Scene<'_>, subject: &RowSubject) -> Result<Option<NextStep>> {
    while_active(scene, subject, |run| {
        let title = "Approve every stage in advance?".to_owned();
        let question = question(&run, title, "Its other gates still hold.");
        NextStep::confirm(question, move |project, operator| {
            requests::approve_run(project, operator, run.id, None)
                .map(|_| "Approved in advance".to_owned())
        })
    })
}

fn try_gates(scene: Scene<'_>, subject: &RowSubject) -> Result<Option<NextStep>> {
    while_active(scene, subject, |Run { id, .. }| {
        NextStep::run(move |project, operator| {
            let attempt = runs::advance(project, operator, id)?;
            let evidence = attempt.run.progress.evidence.get(attempt.stage).into_iter().flatten();
            let tried = attempt.run.stage().gates.iter().zip(evidence);
            let unmet = tried.filter(|(_, it)| !it.passed).map(|(gate, it)| {
                format!("until {} ({})", attempt.run.describe(gate), headline(&it.detail))
            });
            ensure!(attempt.passed, "Run {id} is held {}", some_of(unmet, 3));
            Ok(attempt.run.headline())
        })
    })
}

fn waive(scene: Scene<'_>, subject: &RowSubject) -> Result<Option<NextStep>> {
    while_active(scene, subject, |run| {
        let title = format!("Waive the gates of {}?", run.stage().name.0);
        NextStep::confirm(
            question(&run, title, "They stay on record as waived."),
            move |project, operator| {
                let Project { store, repo, config, .. } = project;
                Ok(advance::waive(store, repo, config, operator, run.id)?.run.headline())
            },
        )
    })
}

fn cancel(scene: Scene<'_>, subject: &RowSubject) -> Result<Option<NextStep>> {
    let Some(run) = selected(scene, subject)? else { return Ok(None) };
    if !run.is_unsettled() {
        return Ok(Some(too_late(&run)));
    }
    let title = format!("Cancel run {}?", run.id);
    let consequence = "Its child runs end with it. Their work stays as it is.";
    Ok(Some(NextStep::confirm(question(&run, title, consequence), move |project, operator| {
        Ok(ownership::cancel(&project.store, operator, run.id)?.headline())
    })))
}

fn retry(scene: Scene<'_>, subject: &RowSubject) -> Result<Option<NextStep>> {
    let Some(run) = selected(scene, subject)? else { return Ok(None) };
    if run.failure().is_none() && !matches!(run.phase(), Some(Phase::Paused(_))) {
        return Ok(Some(NextStep::unavailable("it has not failed")));
    }
    Ok(Some(NextStep::run(move |project, operator| {
        start::free(&project.store, operator, run.id)?;
        Ok(format!("Run {} is queued again", run.id))
    })))
}

/// Its lane while it has one, what it had there once that has gone, and else its owner's work.
fn review(scene: Scene<'_>, subject: &RowSubject) -> Result<Option<NextStep>> {
    let Some(run) = selected(scene, subject)? else { return Ok(None) };
    let root = delivery::lane_of(&scene.project.store, &run)?;
    let lane = root.filter(|_| !run.has_landed()).and_then(|root| scene.lane_review(&root));
    Ok(Some(match (lane, run.progress.work, run.owner) {
        (Some(lane), ..) => NextStep::Review(lane),
        (_, Some(work), _) => NextStep::prepare(move |project| {
            let mut changes = Detail::new(format!("What run {} changed", run.id));
            changes.diff(&merged::patch_of(&project.repo, &work)?);
            Ok(NextStep::Told(changes))
        }),
        (.., Some(owner)) => NextStep::Review(ReviewScope::Session(owner)),
        _ => NextStep::unavailable("nobody has worked on it"),
    }))
}
