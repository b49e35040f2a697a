//! The operator's commands for running agents.

use clap::Args;
use color_eyre::Result;

use super::choices;
use super::console::Console;
use super::context::enter;
use crate::core::sessions::actor::session_called;
use crate::core::sessions::control;
use crate::model::session::Runtime;
use crate::runtimes;
use crate::service::attention::{self, NewAgent};
use crate::setup::new_lane;

#[derive(Args)]
pub struct ReplyArgs {
    /// A session's name, the start of it, or a part of its title
    #[arg(value_name = "S")]
    session: String,
    /// Its next prompt, or the answer to the question that it is asking
    #[arg(allow_hyphen_values = true)]
    text: String,
}

impl ReplyArgs {
    pub fn run(self, console: Console) -> Result<()> {
        let (project, actor) = enter()?;
        let session = session_called(&project.store, &self.session)?;
        let delivery = attention::reply(&project, &actor, session.id, &self.text)?;
        console.report(&delivery, || delivery.to_string())
    }
}

#[derive(Args)]
pub struct OpenArgs {
    /// A session's name, the start of it, or a part of its title
    #[arg(value_name = "S")]
    session: String,
}

impl OpenArgs {
    pub fn run(self, console: Console) -> Result<()> {
        let (project, actor) = enter()?;
        let session = session_called(&project.store, &self.session)?;
        console.done(attention::open(&project, &actor, session.id)?)
    }
}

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

#[derive(Args)]
pub struct StartArgs {
    /// The client to start
    #[arg(ignore_case = true, value_parser = choices::runtime())]
    runtime: Runtime,
    /// Its first prompt
    #[arg(allow_hyphen_values = true)]
    prompt: Option<String>,
    /// Start it in this lane, which is made if it is new
    #[arg(long, value_name = "NAME")]
    lane: Option<String>,
    /// Bring back this ended session
    #[arg(long, value_name = "S")]
    resume: Option<String>,
}

impl StartArgs {
    pub fn run(self, console: Console) -> Result<()> {
        let (project, actor) = enter()?;
        let resume = self.resume.map(|name| session_called(&project.store, &name)).transpose()?;
        let agent = NewAgent {
            runtime: self.runtime,
            prompt: self.prompt.as_deref(),
            lane: self.lane.as_deref(),
            resume: resume.map(|session| session.id),
        };
        let progress = &mut |line: &str| drop(console.progress(line));
        let started = attention::start(&project, &actor, &agent, new_lane::wire, progress)?;
        let title = runtimes::profile(self.runtime).title;
        console.report(&started, || match started.terminal {
            Some(terminal) => format!("Started {title} in a new window of {terminal}"),
            None => format!(
                "There is no tmux, Zellij, WezTerm or kitty here to open a window in. Run:\n{}",
                started.command
            ),
        })
    }
}
