//! Lanes, and the forecast of what merging them would break.

use clap::Subcommand;
use color_eyre::Result;
use color_eyre::eyre::bail;
use serde_json::json;

use super::console::{Console, complain};
use super::context::{enter, project};
use super::exit::verdict;
use crate::features::lanes::make::{self, Opened};
use crate::features::lanes::queue;
use crate::features::lanes::status::{self, LaneStatus};
use crate::model::ids::LandingId;
use crate::model::landing::{Landing, LandingState, Manner};
use crate::model::quote;
use crate::model::text::{printable, some_of};
use crate::report::{self, section, table};
use crate::service::{lanes, outlook};
use crate::setup::new_lane;

#[derive(Subcommand)]
pub enum LaneCommand {
    /// Make .worktrees/NAME on a branch of its own, hold it, and print its path
    New {
        /// Letters, digits, `-`, `_` and `.`
        name: String,
    },
    /// Hold an existing lane; run by the operator, it frees the lane
    Take {
        /// A lane, as `lane list` names it
        name: String,
    },
    /// Bring the conflict forecast up to date, and list the lanes
    List,
    /// Merge a lane with the base branch, check the result, and only then advance the base
    Land {
        /// A lane, as `lane list` names it
        name: String,
        /// Land it as one commit
        #[arg(long)]
        squash: bool,
        /// That commit's message; by default, made from the lane's own
        #[arg(short, long, value_name = "TEXT", requires = "squash", allow_hyphen_values = true)]
        message: Option<String>,
        /// Remove the lane once it has landed
        #[arg(long)]
        remove: bool,
    },
    /// Push a lane, and open a pull request for it with `gh`
    Pr {
        /// A lane, as `lane list` names it
        name: String,
    },
    /// Remove a lane that has no work left in it
    Remove {
        /// A lane, as `lane list` names it
        name: String,
        /// Remove it whatever it holds, after a snapshot (operator only)
        #[arg(long)]
        force: bool,
    },
    /// Forget the lanes whose folder is gone
    Prune,
    #[command(name = queue::RUNNER, hide = true)]
    RunLanding { id: LandingId },
}

impl LaneCommand {
    pub fn run(self, console: Console) -> Result<()> {
        // On stderr, so that `cd "$(signalbox lane new NAME)"` works.
        let progress = &mut |line: &str| complain(&printable(line));
        match self {
            Self::New { name } => {
                let (project, actor) = enter()?;
                opened(
                    console,
                    &make::new(
                        &project.store,
                        &project.repo,
                        &project.config.lanes,
                        &actor,
                        &name,
                        new_lane::wire,
                        progress,
                    )?,
                )
            }
            Self::Take { name } => {
                let (project, actor) = enter()?;
                let lane = lanes::take(&project, &actor, &name)?;
                if lane.holder.is_none() {
                    complain(&printable(&format!(
                        "The lane {name} is free now, since the operator holds none. An agent gets it by running `signalbox lane take {name}`."
                    )));
                }
                opened(console, &lane)
            }
            Self::List => list(console),
            Self::Land { name, squash, message, remove } => {
                let (project, actor) = enter()?;
                let squash = squash.then(|| lanes::squash_message(&project, &name, message));
                let manner = Manner { squash: squash.transpose()?, remove };
                landed(console, &lanes::land(&project, &actor, &name, manner, progress)?)
            }
            Self::Pr { name } => {
                let (project, actor) = enter()?;
                let opened = lanes::open_pull_request(&project, &actor, &name)?;
                console.report(&opened, || opened.url.clone())
            }
            Self::Remove { name, force } => {
                let (project, actor) = enter()?;
                let removed = match force {
                    true => lanes::force_remove(&project, &actor, &name)?,
                    false => lanes::remove(&project, &actor, &name)?,
                };
                console.report(&removed, || removed.to_string())
            }
            Self::Prune => prune(console),
            Self::RunLanding { id } => {
                landed(console, &lanes::run_landing(&project()?, id, &mut |_| {})?)
            }
        }
    }
}

pub fn impacts(console: Console) -> Result<()> {
    let outlook = outlook::outlook(&project()?)?;
    console.report(&outlook, || report::lanes::outlook(&outlook))
}

fn opened(console: Console, lane: &Opened) -> Result<()> {
    let advice = lane.advice.iter().map(|advice| format!("\n{advice}")).collect::<String>();
    // The path is for a shell to take, so it is not quoted.
    console.report(lane, || format!("{}{advice}", lane.path.display()))?;
    lane.problems.iter().for_each(|problem| complain(&printable(problem)));
    verdict(lane.problems.is_empty())
}

fn landed(console: Console, landing: &Landing) -> Result<()> {
    if landing.state == LandingState::Stopped {
        bail!("{}", landing.outcome);
    }
    console.report(landing, || landing.outcome.clone())?;
    verdict(landing.state != LandingState::Refused)
}

fn prune(console: Console) -> Result<()> {
    let (project, actor) = enter()?;
    let removed = lanes::prune(&project, &actor)?;
    console.report(&json!({ "removed": removed }), || match removed.as_slice() {
        [] => "No lane's folder is gone.".to_owned(),
        all => all.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"),
    })
}

fn list(console: Console) -> Result<()> {
    let project = project()?;
    let lanes = status::list(&project.store, &project.repo, &project.config.lanes)?;
    let landings = queue::list(&project.store, &project.repo)?;
    console.report(&json!({ "lanes": lanes, "landings": landings }), || {
        let conflicts = lanes.iter().flat_map(|lane| {
            let conflicts = lane.conflicts.iter();
            conflicts.map(|it| {
                [
                    format!("{} with {}", lane.name, it.with),
                    some_of(it.paths.iter().map(quote::path), 5),
                ]
            })
        });
        let queued = landings.iter().filter(|landing| landing.state.is_under_way());
        let sections = [
            Some(table(lanes.iter().map(row)))
                .filter(|_| !lanes.is_empty())
                .or(Some("There are no lanes. `signalbox lane new NAME` makes one.".to_owned())),
            section("Conflicts (`signalbox impacts` shows the hunks)", conflicts),
            section("Landing queue", queued.map(|it| [it.lane.clone(), it.state.to_string()])),
        ];
        sections.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
    })
}

fn row(lane: &LaneStatus) -> [String; 4] {
    let holder = lane.holder.clone().unwrap_or_else(|| "-".to_owned());
    [lane.name.clone(), holder, lane.progress(), quote::path(&lane.path)]
}
