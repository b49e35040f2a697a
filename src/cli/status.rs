//! `status`.

use clap::Args;
use color_eyre::Result;

use super::console::Console;
use super::context::{caller, project};
use crate::report;
use crate::service::status;

#[derive(Args)]
pub struct StatusArgs {
    /// One line of counts, for a status bar or a prompt
    #[arg(long)]
    short: bool,
}

impl StatusArgs {
    pub fn run(self, console: Console) -> Result<()> {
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
