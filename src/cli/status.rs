//! `status`.

use clap::Args;
use color_eyre::Result;

use super::console::Console;
use super::context::{caller, project, whole_machine};
use crate::report;
use crate::service::{overview, status};

#[derive(Args)]
pub struct StatusArgs {
    /// One line of counts, for a status bar or a prompt
    #[arg(long)]
    short: bool,
    /// Every repository that was set up on this machine, as is the default outside one
    #[arg(long)]
    all: bool,
}

impl StatusArgs {
    pub fn run(self, all: bool, console: Console) -> Result<()> {
        if let Some(machine) = whole_machine(all || self.all)? {
            let overview = overview::overview(machine.home(), |project| caller(project).ok());
            let tally = overview.tally();
            return match self.short {
                true => console.report(&tally, || report::status::short(&tally)),
                false => console.report(&overview, || report::status::overview(&overview)),
            };
        }
        let project = project()?;
        // Looking needs no rights, so a caller that cannot be placed may look too.
        let viewer = caller(&project).ok();
        if self.short {
            let tally = status::tally(&project, viewer.as_ref())?;
            return console.report(&tally, || report::status::short(&tally));
        }
        let status = status::status(&project, viewer.as_ref())?;
        console.report(&status, || report::status(&status))
    }
}
