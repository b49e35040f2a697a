//! `run`.

use clap::{Args, Subcommand};
use color_eyre::Result;
use serde_json::json;

use super::console::Console;
use super::context::{enter, project};
use super::exit::verdict;
use crate::features::runs::advance::{self, Advance};
use crate::features::runs::start::{self, NewRun};
use crate::features::runs::{ownership, view};
use crate::model::ids::RunId;
use crate::report;
use crate::service::{requests, runs};
use crate::setup::new_lane;

#[derive(Subcommand)]
pub enum RunCommand {
    /// Start a run, and say what it will need of the operator
    Start(RunStartArgs),
    /// Show a run's stage, instructions and gates
    Show(RunIdArgs),
    /// Try the stage's gates, and move on if all pass
    Advance {
        #[command(flatten)]
        which: RunIdArgs,
        /// Waive them instead (operator only)
        #[arg(long)]
        force: bool,
    },
    /// Take the first run that is ready, and claim its paths; as the operator, only show it
    Next,
    /// List runs
    List,
    /// End a run and its children, and leave their work as it is
    Cancel(RunIdArgs),
    /// Become the owner of a run that has none; as the operator, take it from its owner
    Take(RunIdArgs),
    /// Give a run's approvals in advance (operator only)
    Approve {
        #[command(flatten)]
        which: RunIdArgs,
        /// Only this stage's
        #[arg(long)]
        stage: Option<String>,
    },
    /// List the workflows
    Workflows,
}

#[derive(Args)]
pub struct RunIdArgs {
    /// The run's number; by default your own run, or the only one going
    id: Option<RunId>,
}

#[derive(Args)]
pub struct RunStartArgs {
    /// Such as feature, bugfix or e2e
    workflow: String,
    /// What it is for
    #[arg(allow_hyphen_values = true)]
    title: String,
    /// The title of a child run; repeat it for more
    #[arg(long = "ticket", value_name = "TICKET")]
    tickets: Vec<String>,
    /// Give it a lane of its own
    #[arg(long)]
    lane: bool,
    /// Give all of its approvals in advance (operator only)
    #[arg(long)]
    approve: bool,
}

impl RunCommand {
    pub fn run(self, console: Console) -> Result<()> {
        match self {
            Self::Start(start) => start.run(console),
            Self::Show(RunIdArgs { id }) => {
                let (project, actor) = enter()?;
                view::refresh(&project.store, &project.repo, &project.config)?;
                let detail = view::detail(
                    &project.store,
                    &project.repo,
                    &project.config,
                    &ownership::meant(&project.store, &actor, id)?,
                )?;
                console.report(&detail, || report::runs::shown(&detail))
            }
            Self::Advance { which, force } => advance(console, which, force),
            Self::Next => {
                let (project, actor) = enter()?;
                let run = runs::next(&project, &actor, new_lane::wire, &mut aside(console))?;
                let detail = view::detail(&project.store, &project.repo, &project.config, &run)?;
                console.report(&detail, || report::runs::entered(&detail))
            }
            Self::List => {
                let project = project()?;
                let runs = view::fresh_list(&project.store, &project.repo, &project.config)?;
                console.report(&json!({ "runs": runs }), || report::runs::list(&runs))
            }
            Self::Cancel(RunIdArgs { id }) => {
                let (project, actor) = enter()?;
                let run = ownership::cancel(
                    &project.store,
                    &actor,
                    ownership::meant(&project.store, &actor, id)?.id,
                )?;
                console.report(
                    &view::detail(&project.store, &project.repo, &project.config, &run)?,
                    || run.headline(),
                )
            }
            Self::Take(RunIdArgs { id }) => {
                let (project, actor) = enter()?;
                let id = ownership::meant(&project.store, &actor, id)?.id;
                let run = start::take(
                    &project.store,
                    &project.repo,
                    &project.config,
                    &actor,
                    id,
                    new_lane::wire,
                    &mut aside(console),
                )?;
                let detail = view::detail(&project.store, &project.repo, &project.config, &run)?;
                console.report(&detail, || report::runs::entered(&detail))
            }
            Self::Approve { which: RunIdArgs { id }, stage } => {
                let (project, actor) = enter()?;
                let id = ownership::meant(&project.store, &actor, id)?.id;
                let run = requests::approve_run(&project, &actor, id, stage.as_deref())?;
                let what = stage.as_deref().unwrap_or("every stage");
                console.report(
                    &view::detail(&project.store, &project.repo, &project.config, &run)?,
                    || format!("Approved {what} of run {id}"),
                )
            }
            Self::Workflows => {
                let workflows = view::workflows(&project()?.repo);
                console.report(&json!({ "workflows": workflows }), || {
                    report::runs::workflows(&workflows)
                })
            }
        }
    }
}

impl RunStartArgs {
    fn run(self, console: Console) -> Result<()> {
        let (project, actor) = enter()?;
        let Self { workflow, title, tickets, lane, approve } = self;
        let wanted = NewRun { workflow, title, tickets, lane, approve };
        let run = start::start(
            &project.store,
            &project.repo,
            &project.config,
            &actor,
            &wanted,
            new_lane::wire,
            &mut aside(console),
        )?;
        let detail = view::detail(&project.store, &project.repo, &project.config, &run)?;
        console.report(&detail, || report::runs::entered(&detail))
    }
}

fn advance(console: Console, RunIdArgs { id }: RunIdArgs, force: bool) -> Result<()> {
    let (project, actor) = enter()?;
    let id = ownership::meant(&project.store, &actor, id)?.id;
    let Advance { run, stage, passed } = match force {
        true => advance::waive(&project.store, &project.repo, &project.config, &actor, id)?,
        false => runs::advance(&project, &actor, id)?,
    };
    let detail = view::detail(&project.store, &project.repo, &project.config, &run)?;
    console.report(&detail, || report::runs::tried(&detail, stage, passed))?;
    verdict(passed)
}

/// A lane is still made if nobody reads about it.
fn aside(console: Console) -> impl FnMut(&str) {
    move |line| console.progress(line).unwrap_or_default()
}
