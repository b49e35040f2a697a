//! The keys that make, land and remove lanes.

use color_eyre::Result;
use color_eyre::eyre::ensure;

use crate::app::actions::{Action, Question, Step, Target};
use crate::app::pages::{Scene, Subject, gone};
use crate::ops::lanes::make::{self, Opened};
use crate::ops::lanes::{LaneStatus, land, remove};
use crate::ops::{Actor, Project};
use crate::setup::new_lane;
use crate::views::detail::Detail;
use crate::views::ink;

pub const ALL: &[Action] = &[
    Action { key: 'n', label: "new", help: "Make a lane", target: Target::View(new) },
    Action {
        key: 'l',
        label: "land",
        help: "Check the lane's merged result, and advance the base branch",
        target: Target::Selection(|scene, it| Ok(lane(scene, it).map(|it| land(scene, it)))),
    },
    Action {
        key: 'd',
        label: "remove",
        help: "Remove the lane, after a snapshot of what is uncommitted",
        target: Target::Selection(|scene, it| Ok(lane(scene, it).map(remove))),
    },
    Action {
        key: 'l',
        label: "lane",
        help: "Give the newcomer a lane of its own",
        target: Target::Selection(part),
    },
];

fn lane<'a>(scene: Scene<'a>, subject: &Subject) -> Option<&'a LaneStatus> {
    let Subject::Lane(root) = subject else { return None };
    scene.board.survey.lanes.iter().find(|lane| lane.path == *root)
}

fn new(_: Scene<'_>) -> Result<Step> {
    Ok(Step::ask("Make a lane", [Question::line("Name", "")], |project, operator, [name]| {
        let lane = make::new(project, operator, &name, new_lane::wire, &mut |_| {})?;
        made(&lane, format!("Made the lane {name}."))
    }))
}

fn made(lane: &Opened, toast: String) -> Result<String> {
    ensure!(lane.problems.is_empty(), "{toast} {}", lane.problems.join(" "));
    Ok(toast)
}

fn land(scene: Scene<'_>, lane: &LaneStatus) -> Step {
    if lane.gone {
        return Step::Unavailable("its folder is gone".to_owned());
    }
    let (name, base) = (lane.name.clone(), &scene.board.survey.forecast.base);
    let mut question = Detail::new(format!("Land {name} on {base}?"));
    question.field("Work", [ink::plain(lane.progress())]);
    question.field("Forecast", [super::outlook(scene, lane)]);
    question.field("Check", [ink::plain(scene.project.config.lanes.check().unwrap_or("none"))]);
    Step::confirm(question, move |project, operator| {
        land::start(project, operator, &name).map(|()| format!("Queued {name} to land."))
    })
}

/// Asks once it knows what is at stake, which takes git.
fn remove(lane: &LaneStatus) -> Step {
    let name = lane.name.clone();
    Step::Run(Box::new(move |project: &Project, _: &Actor| {
        let obstacles = remove::obstacles(project, &name)?;
        let (force, mut question) = (!obstacles.is_empty(), Detail::default());
        if force {
            question.title = format!("Remove {name} by force?");
            obstacles.iter().for_each(|obstacle| question.line([ink::warn(obstacle)]));
            question
                .text("\nCommits stay on its branch, and uncommitted work goes into a snapshot.");
        } else {
            question.title = format!("Remove {name}?");
            question.text("All of its work is on the base branch.");
        }
        let remove = if force { remove::force_remove } else { remove::remove };
        Ok(Step::confirm(question, move |project, operator| {
            Ok(remove(project, operator, &name)?.to_string())
        }))
    }))
}

fn part(scene: Scene<'_>, subject: &Subject) -> Result<Option<Step>> {
    let Subject::Collision(id) = *subject else { return Ok(None) };
    let collision = scene.project.store.collision(id)?.ok_or_else(|| gone("collision"))?;
    if let Some(obstacle) = make::obstacle_to_parting(&collision) {
        return Ok(Some(Step::Unavailable(obstacle.to_owned())));
    }
    Ok(Some(Step::run(move |project, operator| {
        let lane = make::part(project, operator, id, new_lane::wire, &mut |_| {})?;
        made(&lane, format!("Gave the newcomer the lane {}. Both are told.", lane.name))
    })))
}
