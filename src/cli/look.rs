//! `log` and `whoami`.

use std::time::Duration;

use clap::Args;
use color_eyre::Result;

use super::console::Console;
use super::context::{enter, project};
use crate::model::ids::RunId;
use crate::report;
use crate::service::log::Reader;
use crate::service::status;

const POLL: Duration = Duration::from_millis(50);

pub fn whoami(console: Console) -> Result<()> {
    let (project, actor) = enter()?;
    let session = status::of_session(&project.store, actor.session)?;
    console.report(&session, || session.name.clone())
}

#[derive(Args)]
pub struct LogArgs {
    /// Keep printing events as they come
    #[arg(long, short)]
    follow: bool,
    /// Only this session's events
    #[arg(long, value_name = "S")]
    session: Option<String>,
    /// Only this run's events, and its owners' while they had it
    #[arg(long, value_name = "ID", conflicts_with = "session")]
    run: Option<RunId>,
    /// Start this many events from the end
    #[arg(long, short = 'n', value_name = "N")]
    last: Option<u32>,
}

impl LogArgs {
    pub fn run(self, console: Console) -> Result<()> {
        let project = project()?;
        let mut reader = match self.run {
            Some(run) => Reader::of_run(&project.store, run, self.last)?,
            None => Reader::new(&project.store, self.session.as_deref(), self.last)?,
        };
        while console.has_reader() {
            match reader.more()? {
                Some(events) => events
                    .iter()
                    .try_for_each(|event| console.report(event, || report::event(event)))?,
                None if self.follow => std::thread::sleep(POLL),
                None => break,
            }
        }
        Ok(())
    }
}
