//! The keys that make, land and remove lanes.

use color_eyre::Result;
use color_eyre::eyre::ensure;

use super::{labels, landings};
use crate::app::actions::{Action, FormEntry, NextStep};
use crate::app::keys::Key;
use crate::app::scene::Scene;
use crate::app::subject::{RowSubject, gone};
use crate::features::lanes::make::{self, Opened};
use crate::features::lanes::remove;
use crate::features::lanes::status::LaneStatus;
use crate::model::quote;
use crate::service::{self, lanes};
use crate::setup::new_lane;
use crate::views::detail::Detail;
use crate::views::ink;

pub const ALL: &[Action] = &[
    Action::in_view(Key::New, "new lane", "Make a lane", new),
    Action::on_row(
        Key::Land,
        "land",
        "Check the lane's merged result, and advance the base branch",
        |scene, it| Ok(lane(scene, it).map(|it| land(scene, it))),
    ),
    Action::on_row(
        Key::Drop,
        "remove",
        "Remove the lane, after a snapshot of what is uncommitted",
        |scene, it| Ok(lane(scene, it).map(remove)),
    ),
    Action::on_row(Key::Part, "give a lane", "Give the newcomer a lane of its own", part),
];

fn lane<'a>(scene: Scene<'a>, subject: &RowSubject) -> Option<&'a LaneStatus> {
    let RowSubject::Lane(root) = subject else { return None };
    scene.board.slow_facts.lanes.iter().find(|lane| lane.path == *root)
}

fn new(_: Scene<'_>) -> Result<NextStep> {
    Ok(NextStep::ask("Make a lane", [FormEntry::line("Name", "")], |project, operator, [name]| {
        let lane = make::new(
            &project.store,
            &project.repo,
            &project.config.lanes,
            operator,
            &name,
            new_lane::wire,
            &mut |_| {},
        )?;
        made(&lane, format!("Made the lane {name}."))
    }))
}

fn made(lane: &Opened, toast: String) -> Result<String> {
    ensure!(lane.problems.is_empty(), "{toast} {}", lane.problems.join(" "));
    Ok(toast)
}

fn land(scene: Scene<'_>, lane: &LaneStatus) -> NextStep {
    if lane.gone {
        return NextStep::Unavailable("its folder is gone".to_owned());
    }
    let LaneStatus { name, path, .. } = lane.clone();
    let base = &scene.board.slow_facts.forecast.base;
    let mut question = Detail::new(format!("Land {name} on {base}?"));
    question.field("Work", [ink::plain(lane.progress())]);
    question.field("Forecast", [labels::outlook(scene, lane)]);
    question.field("Check", [ink::plain(scene.project.config.lanes.check().unwrap_or("none"))]);
    NextStep::prepare(move |project| {
        let tip = service::landings::tip(&path)?;
        landings::preview(project, &tip, &mut question)?;
        Ok(NextStep::confirm(question, move |project, operator| {
            service::landings::start(project, operator, &name, &tip)?;
            landings::outcome(project, &path)
        }))
    })
}

/// Asks once it knows what is at stake, which takes git.
fn remove(lane: &LaneStatus) -> NextStep {
    let name = lane.name.clone();
    let folder = quote::path(&lane.path);
    NextStep::prepare(move |project| {
        let obstacles =
            remove::obstacles(&project.store, &project.repo, &project.config.lanes, &name)?;
        let force = !obstacles.is_empty();
        let mut question = Detail::default();
        if force {
            question.title = format!("Remove {name} by force?");
            obstacles.iter().for_each(|obstacle| question.line([ink::warn(obstacle)]));
            question
                .text("\nCommits stay on its branch, and uncommitted work goes into a snapshot.");
        } else {
            question.title = format!("Remove {name}?");
            question.text("All of its work is on the base branch.");
        }
        question.gap();
        question.field("Deletes", [ink::plain(format!("{folder}, ignored files included"))]);
        if !force {
            question.field("", [ink::plain("its branch, if Signalbox made that")]);
        }
        Ok(NextStep::confirm(question, move |project, operator| {
            let removed = match force {
                true => lanes::force_remove(project, operator, &name)?,
                false => lanes::remove(project, operator, &name)?,
            };
            Ok(removed.to_string())
        }))
    })
}

fn part(scene: Scene<'_>, subject: &RowSubject) -> Result<Option<NextStep>> {
    let RowSubject::Collision(id) = *subject else { return Ok(None) };
    let collision = scene.project.store.collision(id)?.ok_or_else(|| gone("collision"))?;
    if let Some(obstacle) = make::obstacle_to_parting(&collision) {
        return Ok(Some(NextStep::Unavailable(obstacle.to_owned())));
    }
    Ok(Some(NextStep::run(move |project, operator| {
        let lane = make::part(
            &project.store,
            &project.repo,
            &project.config.lanes,
            operator,
            id,
            new_lane::wire,
            &mut |_| {},
        )?;
        made(&lane, format!("Gave the newcomer the lane `{}`. Both are told.", lane.name))
    })))
}
