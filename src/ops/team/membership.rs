//! Joining and leaving, and what a clone remembers of its team between exchanges.

use std::path::PathBuf;
use std::time::Duration;

use color_eyre::eyre::{OptionExt, ensure};
use color_eyre::{Report, Result};
use serde::{Deserialize, Serialize};

use super::exchange::Exchange;
use super::{NOT_JOINED, Team, kinds, slug};
use crate::model::event::EventKind;
use crate::model::ids::SessionId;
use crate::model::text::inline;
use crate::model::time::{Time, minutes};
use crate::ops::{Actor, Project};
use crate::postgres::{Address, Seat, Server, TeamError, saved};
use crate::repo::Repo;
use crate::repo::git::{self, git};
use crate::store::Setting;

/// How long commands leave a silent server alone, so that only one of them waits for it.
const REST: Duration = minutes(1);

/// It holds nothing of the connection string. Times are Unix milliseconds.
#[derive(Serialize, Deserialize)]
pub(super) struct Membership {
    pub seat: Seat,
    pub member: String,
    pub machine: String,
    pub joined_at: i64,
    /// The last that was taken in.
    pub revision: i64,
    /// How far the server's clock is ahead of ours.
    pub clock_offset: i64,
    pub synced_at: i64,
    pub failure: Option<Failure>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Failure {
    pub cause: String,
    /// Waiting may mend it.
    pub is_passing: bool,
    rest_until: i64,
}

impl Membership {
    pub fn of(project: &Project) -> Result<Option<Self>> {
        Ok(project.store.get(Setting::Team)?)
    }

    pub fn required(project: &Project) -> Result<Self> {
        Self::of(project)?.ok_or_eyre(NOT_JOINED)
    }

    pub fn is_resting(&self) -> bool {
        let remaining = |failure: &Failure| Time(failure.rest_until).since(Time::now());
        self.failure.as_ref().map(remaining).is_some_and(|it| !it.is_zero() && it <= REST)
    }
}

/// What `join` is told. The names have defaults.
pub struct Application {
    pub url: String,
    pub member: Option<String>,
    pub machine: Option<String>,
    pub repository: Option<String>,
}

/// Nothing local changes until the server has taken the clone in.
pub fn join(project: &Project, actor: &Actor, application: Application) -> Result<()> {
    actor.require_operator("team join")?;
    let (Application { url, member, machine, repository }, repo) = (application, &project.repo);
    let address = Address::parse(&url, |name| std::env::var(name).ok())?;
    let former = Membership::of(project)?.map(|it| (it.member, it.machine));
    let (former_member, former_machine) = former.unzip();
    let member = name("member", member.or(former_member).or_else(|| user_name(repo)))?;
    let machine = name("machine", machine.or(former_machine).or_else(host_name))?;
    let repository = name("repository", Some(repository.map_or_else(|| first_commit(repo), Ok)?))?;
    let wish = Seat { repository, label: slug(&format!("{member}.{machine}")) };
    let seat = Server::join(&address, wish, &clone_id(project)?)?.seat().clone();
    saved::save(&repo.common_dir, &address)?;
    project.write(|| {
        forget(project)?;
        project.store.mark_all_notes_unsent()?;
        project.record(actor, EventKind::Control, &format!("joined the team as {}", seat.label))?;
        let membership = Membership {
            seat,
            member,
            machine,
            joined_at: Time::now().0,
            revision: 0,
            clock_offset: 0,
            synced_at: 0,
            failure: None,
        };
        Ok(project.store.set(Setting::Team, &membership)?)
    })?;
    super::sync(project, Some(actor))
}

/// Leaves whether or not the server can be told. Returns why it could not.
pub fn leave(project: &Project, actor: &Actor) -> Result<Option<String>> {
    actor.require_operator("team leave")?;
    Membership::required(project)?;
    let untold = Exchange::open(project).and_then(Exchange::withdraw).err();
    project.write(|| {
        project.record(actor, EventKind::Control, "left the team")?;
        forget(project)
    })?;
    saved::forget(&project.repo.common_dir)?;
    Ok(untold.map(|error| format!("{error:#}")))
}

fn forget(project: &Project) -> Result<()> {
    Team::if_joined(project)?.iter().try_for_each(kinds::forget_all)?;
    Ok(project.store.unset(Setting::Team)?)
}

/// Call it inside a transaction.
pub(super) fn note_success(project: &Project, membership: Membership) -> Result<()> {
    if membership.failure.is_some() {
        log(project, "the team is in reach again")?;
    }
    let membership = Membership { synced_at: Time::now().0, failure: None, ..membership };
    Ok(project.store.set(Setting::Team, &membership)?)
}

pub(super) fn note_failure(project: &Project, error: &Report) -> Result<()> {
    let known = error.downcast_ref::<TeamError>();
    let is_silent = matches!(known, Some(TeamError::Silent(_)));
    let failure = Failure {
        cause: inline(&format!("{error:#}")),
        is_passing: known.is_some_and(TeamError::is_passing),
        rest_until: if is_silent { (Time::now() + REST).0 } else { 0 },
    };
    project.write(|| {
        let Some(membership) = Membership::of(project)? else { return Ok(()) };
        if membership.failure.is_none() {
            log(project, "the team is out of reach")?;
        }
        Ok(project
            .store
            .set(Setting::Team, &Membership { failure: Some(failure), ..membership })?)
    })
}

fn log(project: &Project, summary: &str) -> Result<()> {
    Ok(project.store.record(SessionId::OPERATOR.head(), EventKind::Control, summary).map(drop)?)
}

fn name(option: &str, given: Option<String>) -> Result<String> {
    let name = slug(&given.unwrap_or_default());
    ensure!(!name.is_empty(), "give the {option} a name with --{option}, in letters or digits");
    Ok(name)
}

fn user_name(repo: &Repo) -> Option<String> {
    git(&repo.main, &["config", "user.name"]).text().ok().or_else(|| std::env::var("USER").ok())
}

fn host_name() -> Option<String> {
    sysinfo::System::host_name().ok()?.split('.').next().map(str::to_owned)
}

/// What every clone of a repository has in common, wherever it was cloned from.
fn first_commit(repo: &Repo) -> Result<String> {
    let advice = "name it with --repository, as `signalbox team status` shows it to a teammate";
    let is_shallow = repo.common_dir.join("shallow").exists();
    ensure!(!is_shallow, "a shallow clone cannot tell which repository it is; {advice}");
    let tip = git::commit_id(&repo.main, "origin/HEAD")?.or(git::commit_id(&repo.main, "HEAD")?);
    let tip = tip.ok_or_eyre(format!("this repository has no commit to know it by; {advice}"))?;
    Ok(git(&repo.main, &["rev-list", "--first-parent", "--max-parents=0", &tip]).text()?)
}

/// It outlasts leaving and moving, so that the clone gets its label back. A copy gets its own.
fn clone_id(project: &Project) -> Result<String> {
    let here = &project.repo.common_dir;
    let known: Option<(String, PathBuf)> = project.store.get(Setting::TeamClone)?;
    let place = PathBuf::from(here.to_string_lossy().as_ref());
    let id = match known {
        Some((id, was)) if was == place || !was.exists() => id,
        _ => uuid::Uuid::new_v4().to_string(),
    };
    project.write(|| Ok(project.store.set(Setting::TeamClone, &(&id, place))?))?;
    Ok(id)
}
