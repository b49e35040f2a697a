//! `team join`, `leave`, `status` and `sync`.

use clap::Subcommand;
use color_eyre::Result;

use super::console::Console;
use super::context::{caller, enter, project};
use crate::features::team::joining::{self, Application};
use crate::features::team::status;
use crate::report;
use crate::service::follow;
use crate::service::project::Project;

#[derive(Subcommand)]
pub enum TeamCommand {
    /// Join this clone to the team in a PostgreSQL database (operator only)
    Join {
        /// A connection string, like postgresql://USER@HOST/DATABASE. PGSERVICE and the other PG* variables fill its gaps
        #[arg(default_value = "", hide_default_value = true)]
        url: String,
        /// Your name in the team; git's user.name by default
        #[arg(long, value_name = "NAME")]
        member: Option<String>,
        /// This machine's name in the team; its host name by default
        #[arg(long, value_name = "NAME")]
        machine: Option<String>,
        /// What clones of this repository know each other by; its first commit by default
        #[arg(long, value_name = "NAME")]
        repository: Option<String>,
    },
    /// Withdraw this clone's zones from the team, and forget the team's (operator only)
    Leave,
    /// Show who is on other machines, with their zones and changes, as last synced
    Status,
    /// Send what is queued, and fetch what is new
    Sync {
        /// Keep doing so, through any outage
        #[arg(long, short)]
        follow: bool,
    },
}

impl TeamCommand {
    pub fn run(self, console: Console) -> Result<()> {
        match self {
            Self::Join { url, member, machine, repository } => {
                let (project, actor) = enter()?;
                joining::join(
                    &project.store,
                    &project.repo,
                    &actor,
                    Application { url, member, machine, repository },
                )?;
                follow::sync(&project, Some(&actor))?;
                show(&project, console)
            }
            Self::Leave => {
                let (project, actor) = enter()?;
                console.done(match joining::leave(&project.store, &project.repo, &actor)? {
                    None => "Left the team.".to_owned(),
                    Some(cause) => format!(
                        "Left the team, but could not tell it: {cause}\n\
                         Others keep this clone's zones until they expire."
                    ),
                })
            }
            Self::Status => show(&project()?, console),
            Self::Sync { follow } => {
                let project = project()?;
                let viewer = caller(&project).ok();
                if !follow {
                    return follow::sync(&project, viewer.as_ref())
                        .and_then(|()| say_how_fresh(&project, console));
                }
                let (_until_killed, stop) = std::sync::mpsc::channel();
                follow::follow(&project, viewer.as_ref(), &stop, |it| say_how_fresh(it, console))
            }
        }
    }
}

fn show(project: &Project, console: Console) -> Result<()> {
    let status = status::status(&project.store, &project.repo)?;
    console.report(&status, || report::team::status(&status))
}

fn say_how_fresh(project: &Project, console: Console) -> Result<()> {
    let freshness = status::freshness(&project.store, &project.repo)?;
    freshness.map_or(Ok(()), |it| console.report(&it, || report::team::freshness(&it)))
}
