//! `claim`, `release`, `check` and `wait`.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use color_eyre::Result;
use serde_json::json;

use super::console::Console;
use super::context::{enter, here};
use super::exit::verdict;
use crate::core::claims::zones::NewZones;
use crate::core::sessions::actor::session_called;
use crate::features::team::sync;
use crate::model::time::parse_duration;
use crate::model::zone::Mode;
use crate::report;
use crate::report::team::{Meanwhile, with_outage};
use crate::service::{check, claims};

#[derive(Args)]
pub struct ClaimArgs {
    /// A path, a folder, a glob, or FILE#SYMBOL. A path that exists is literal
    #[arg(required = true, value_name = "PATTERN")]
    patterns: Vec<String>,
    /// `block` refuses others' writes, and `warn` only tells them
    #[arg(long, default_value_t)]
    mode: Mode,
    /// Shown to whoever meets the zone
    #[arg(long, value_name = "R")]
    reason: Option<String>,
    /// How long it lasts. A session's zones renew while it is active
    #[arg(long = "for", value_name = "TIME", default_value = "1h", value_parser = parse_duration)]
    term: Duration,
}

impl ClaimArgs {
    pub fn run(self, console: Console) -> Result<()> {
        let (project, actor) = enter()?;
        let reason = &self.reason.unwrap_or_default();
        let wanted = NewZones {
            patterns: &self.patterns,
            from: &here()?,
            mode: self.mode,
            reason,
            term: self.term,
        };
        let zones = claims::claim(&project, &actor, &wanted)?;
        let owner = &actor.session.name;
        let claimed: Vec<_> = zones.iter().map(|zone| zone.pattern.to_string()).collect();
        let local_only = sync::outage(&project.store)?.is_some();
        let words = with_outage(&project, report::claimed(owner, &zones), Meanwhile::LocalOnly)?;
        console
            .report(&json!({"owner": owner, "claimed": claimed, "local_only": local_only}), || {
                words
            })
    }
}

#[derive(Args)]
pub struct ReleaseArgs {
    /// The zones to release; all of your own if none is named
    #[arg(value_name = "PATTERN")]
    patterns: Vec<String>,
    /// Release this session's zones, holds and lanes instead (operator only)
    #[arg(long, value_name = "S", conflicts_with = "patterns")]
    session: Option<String>,
}

impl ReleaseArgs {
    pub fn run(self, console: Console) -> Result<()> {
        let (project, actor) = enter()?;
        let session = self.session.map(|name| session_called(&project.store, &name)).transpose()?;
        let released = match &session {
            Some(session) => sync::around(&project.store, &project.repo, || {
                claims::release_session(&project, &actor, session.id)
            })?,
            None => claims::release(&project, &actor, &here()?, &self.patterns)?,
        };
        let patterns: Vec<_> = released.iter().map(ToString::to_string).collect();
        console.report(&json!({ "released": patterns }), || match session {
            Some(it) => format!("{}\n{} holds nothing now.", report::released(&released), it.name),
            None => report::released(&released),
        })
    }
}

#[derive(Args)]
pub struct CheckArgs {
    /// Exit status 1 if writing all of any of them would be refused
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Show each rule's facts and answer
    #[arg(long)]
    explain: bool,
}

impl CheckArgs {
    pub fn run(self, console: Console) -> Result<()> {
        let (project, actor) = enter()?;
        let check = if self.explain { check::explain } else { check::check };
        let files = self
            .paths
            .iter()
            .map(|path| check(&project, &actor, path))
            .collect::<Result<Vec<_>>>()?;
        console.report(&json!({ "files": files }), || {
            files.iter().map(report::checked).collect::<Vec<_>>().join("\n")
        })?;
        verdict(files.iter().all(|file| file.free))
    }
}

#[derive(Args)]
pub struct WaitArgs {
    /// The file to wait for
    path: PathBuf,
    /// Give up after this long, with exit status 1
    #[arg(long, value_name = "T", default_value = "100s", value_parser = parse_duration)]
    timeout: Duration,
}

impl WaitArgs {
    pub fn run(self, console: Console) -> Result<()> {
        let (project, actor) = enter()?;
        let file = check::wait(&project, &actor, &self.path, self.timeout)?;
        console.report(&file, || report::checked(&file))?;
        verdict(file.free)
    }
}
