//! `log` and `whoami`.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use color_eyre::Result;

use super::console::Console;
use super::context::{enter, project};
use crate::model::ids::RunId;
use crate::report;
use crate::service::log::{LogFilter, LogLine, LogReader};
use crate::service::status;

const POLL: Duration = Duration::from_millis(50);

pub fn whoami(console: Console) -> Result<()> {
    let (project, actor) = enter()?;
    let session = status::of_session(&project.store, actor.session)?;
    console.report(&session, || session.name.clone())
}

#[derive(Args)]
pub struct LogArgs {
    /// Only what concerns this file or folder, in any checkout
    path: Option<PathBuf>,
    /// Print every event, as --json does, and not a line for each action
    #[arg(long, short)]
    all: bool,
    /// Keep printing events as they come
    #[arg(long, short)]
    follow: bool,
    /// Only this session's events
    #[arg(long, value_name = "S")]
    session: Option<String>,
    /// Only this run's events, and its owners' while they had it
    #[arg(long, value_name = "ID", conflicts_with = "session")]
    run: Option<RunId>,
    /// Start this many lines from the end
    #[arg(long, short = 'n', value_name = "N")]
    last: Option<u32>,
}

impl LogArgs {
    pub fn run(self, console: Console) -> Result<()> {
        let project = project()?;
        let place = self.path.map(|path| project.repo.require_place(&path)).transpose()?;
        let filter = LogFilter {
            session: self.session,
            run: self.run,
            path: place.map(|place| place.path),
            wants_every_event: self.all || console.json,
        };
        let mut reader = LogReader::new(&project, filter)?;
        if let Some(last) = self.last {
            reader.skip_to_last(last)?;
        }
        if self.follow {
            reader.follow();
        }
        while console.has_reader() {
            match reader.more()? {
                Some(lines) => lines
                    .iter()
                    .try_for_each(|line| console.report(&line.event, || in_words(line)))?,
                None if self.follow => std::thread::sleep(POLL),
                None => break,
            }
        }
        Ok(())
    }
}

fn in_words(LogLine { event, lane }: &LogLine) -> String {
    let lane = lane.as_ref().map(|lane| format!(", in the lane {lane}"));
    report::event(event) + &lane.unwrap_or_default()
}
