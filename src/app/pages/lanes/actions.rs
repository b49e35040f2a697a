//! The keys that make, land and remove lanes.

use color_eyre::Result;
use color_eyre::eyre::ensure;

use super::labels;
use crate::app::actions::{AppliesTo, KeyBinding, NextStep, Question};
use crate::app::scene::Scene;
use crate::app::subject::{Subject, gone};
use crate::core::sessions::actor::Actor;
use crate::features::lanes::make::{self, Opened};
use crate::features::lanes::remove;
use crate::features::lanes::status::LaneStatus;
use crate::service::lanes;
use crate::service::project::Project;
use crate::setup::new_lane;
use crate::views::detail::Detail;
use crate::views::ink;

pub const ALL: &[KeyBinding] = &[
    KeyBinding { key: 'n', label: "new", help: "Make a lane", applies_to: AppliesTo::View(new) },
    KeyBinding {
        key: 'l',
        label: "land",
        help: "Check the lane's merged result, and advance the base branch",
        applies_to: AppliesTo::Row(|scene, it| Ok(lane(scene, it).map(|it| land(scene, it)))),
    },
    KeyBinding {
        key: 'd',
        label: "remove",
        help: "Remove the lane, after a snapshot of what is uncommitted",
        applies_to: AppliesTo::Row(|scene, it| Ok(lane(scene, it).map(remove))),
    },
    KeyBinding {
        key: 'l',
        label: "lane",
        help: "Give the newcomer a lane of its own",
        applies_to: AppliesTo::Row(part),
    },
];

fn lane<'a>(scene: Scene<'a>, subject: &Subject) -> Option<&'a LaneStatus> {
    let Subject::Lane(root) = subject else { return None };
    scene.board.slow_facts.lanes.iter().find(|lane| lane.path == *root)
}

fn new(_: Scene<'_>) -> Result<NextStep> {
    Ok(NextStep::ask("Make a lane", [Question::line("Name", "")], |project, operator, [name]| {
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
    let name = lane.name.clone();
    let base = &scene.board.slow_facts.forecast.base;
    let mut question = Detail::new(format!("Land {name} on {base}?"));
    question.field("Work", [ink::plain(lane.progress())]);
    question.field("Forecast", [labels::outlook(scene, lane)]);
    question.field("Check", [ink::plain(scene.project.config.lanes.check().unwrap_or("none"))]);
    NextStep::confirm(question, move |project, operator| {
        lanes::start_landing(project, operator, &name).map(|()| format!("Queued {name} to land."))
    })
}

/// Asks once it knows what is at stake, which takes git.
fn remove(lane: &LaneStatus) -> NextStep {
    let name = lane.name.clone();
    NextStep::Run(Box::new(move |project: &Project, _: &Actor| {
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
        Ok(NextStep::confirm(question, move |project, operator| {
            let Project { store, repo, config, .. } = project;
            let removed = match force {
                true => remove::force_remove(store, repo, &config.lanes, operator, &name)?,
                false => lanes::remove(project, operator, &name)?,
            };
            Ok(removed.to_string())
        }))
    }))
}

fn part(scene: Scene<'_>, subject: &Subject) -> Result<Option<NextStep>> {
    let Subject::Collision(id) = *subject else { return Ok(None) };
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
        made(&lane, format!("Gave the newcomer the lane {}. Both are told.", lane.name))
    })))
}
