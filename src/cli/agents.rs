//! The operator's commands for running agents.

use clap::Args;
use color_eyre::Result;

use super::console::Console;
use super::context::enter;
use crate::core::sessions::actor::session_called;
use crate::core::sessions::control;

#[derive(Args)]
pub struct RenameArgs {
    /// A session's name, the start of it, or a part of its title
    #[arg(value_name = "S")]
    session: String,
    /// What to call it from now on
    #[arg(allow_hyphen_values = true)]
    title: String,
}

impl RenameArgs {
    pub fn run(self, console: Console) -> Result<()> {
        let (project, actor) = enter()?;
        let session = session_called(&project.store, &self.session)?;
        let title = control::rename(&project.store, &actor, session.id, &self.title)?;
        console.done(format!("{} is now \"{title}\"", session.name))
    }
}
