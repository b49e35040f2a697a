//! The operator's own commands.

use std::time::Duration;

use clap::Args;
use color_eyre::Result;

use super::console::Console;
use super::context::enter;
use crate::core::requests::trust;
use crate::core::sessions::actor::session_called;
use crate::core::sessions::control;
use crate::features::team::sync;
use crate::model::dialog::DialogAnswer;
use crate::model::ids::RequestId;
use crate::model::request::Subject;
use crate::model::time::{brief, parse_duration};
use crate::service::{self, attention, courier, requests};

#[derive(Args)]
pub struct ApproveArgs {
    /// The request's or the prompt's number, from the refusal or from `status`
    id: RequestId,
    /// For a change to a test: approve whatever the session does to the tests in that file
    #[arg(long)]
    file: bool,
}

impl ApproveArgs {
    pub fn run(self, console: Console) -> Result<()> {
        let (project, actor) = enter()?;
        if project.store.was_dialog(self.id)? {
            return console.done(attention::answer(
                &project,
                &actor,
                self.id,
                &DialogAnswer::Allow,
            )?);
        }
        let approve = if self.file { requests::approve_file } else { requests::approve };
        let request =
            sync::around(&project.store, &project.repo, || approve(&project, &actor, self.id))?;
        console.done(format!(
            "Approved request {} of {}{}",
            request.id,
            project.store.name_of(request.session)?,
            match request.subject {
                Subject::Landing(_) =>
                    ". It has not landed yet: `signalbox log --follow` shows how its checks end.",
                _ => "",
            }
        ))
    }
}

#[derive(Args)]
pub struct RejectArgs {
    /// The request's or the prompt's number, from the refusal or from `status`
    id: RequestId,
    /// Told to the agent
    #[arg(long, value_name = "R")]
    reason: Option<String>,
}

impl RejectArgs {
    pub fn run(self, console: Console) -> Result<()> {
        let (project, actor) = enter()?;
        let reason = self.reason.unwrap_or_default();
        if project.store.was_dialog(self.id)? {
            let answer = DialogAnswer::Deny { reason };
            return console.done(attention::answer(&project, &actor, self.id, &answer)?);
        }
        let request = sync::around(&project.store, &project.repo, || {
            requests::reject(&project, &actor, self.id, &reason)
        })?;
        console.done(format!(
            "Rejected request {} of {}",
            request.id,
            project.store.name_of(request.session)?
        ))
    }
}

#[derive(Args)]
pub struct SessionArgs {
    /// A session's name, the start of it, or a part of its title
    #[arg(value_name = "S")]
    session: String,
}

impl SessionArgs {
    pub fn pause(self, console: Console) -> Result<()> {
        let (project, actor) = enter()?;
        let session = session_called(&project.store, &self.session)?;
        control::pause(&project.store, &actor, session.id)?;
        console.done(format!("Paused {}", session.name))
    }

    pub fn resume(self, console: Console) -> Result<()> {
        let (project, actor) = enter()?;
        let session = session_called(&project.store, &self.session)?;
        control::resume(&project.store, &actor, session.id)?;
        courier::summon(&project);
        console.done(format!("Resumed {}", session.name))
    }
}

#[derive(Args)]
pub struct OffArgs {
    /// How long until refusals begin again
    #[arg(long = "for", value_name = "TIME", default_value = "1h", value_parser = parse_duration)]
    term: Duration,
}

impl OffArgs {
    pub fn run(self, console: Console) -> Result<()> {
        let (project, actor) = enter()?;
        control::turn_off(&project.store, &actor, self.term)?;
        console
            .done(format!("Guards are off for {}. Everything is still recorded.", brief(self.term)))
    }
}

pub fn on(console: Console) -> Result<()> {
    let (project, actor) = enter()?;
    control::turn_on(&project.store, &actor)?;
    console.done("Guards are on.")
}

#[derive(Args)]
pub struct TrustArgs {
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

impl TrustArgs {
    pub fn run(self, console: Console) -> Result<()> {
        let (project, actor) = enter()?;
        actor.require_operator("trust")?;
        let commands = service::trust::untrusted(&project)?;
        if commands.is_empty() {
            return console.done("No command is waiting to be trusted.");
        }
        commands.iter().try_for_each(|command| {
            console.progress(&format!("{}:\n    {}", command.source, command.line))
        })?;
        console.confirm("Let Signalbox run these commands, with your rights?", self.yes)?;
        trust::grant(&project.store, &actor, &commands)?;
        console.done("Trusted, until their text changes.")
    }
}
