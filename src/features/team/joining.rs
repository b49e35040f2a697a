//! Joining a team, and leaving it.

use std::path::PathBuf;

use color_eyre::Result;
use color_eyre::eyre::{OptionExt, ensure};

use super::exchange::Exchange;
use super::joined::{Team, slug};
use super::kinds;
use super::membership::Membership;
use crate::core::sessions::actor::Actor;
use crate::model::event::EventKind;
use crate::model::time::Time;
use crate::postgres::{Address, Seat, Server, saved};
use crate::repo::Repo;
use crate::repo::git::{self, git};
use crate::store::team::TeamState;
use crate::store::{Store, Tx};

/// What `join` is told. The names have defaults.
pub struct Application {
    pub url: String,
    pub member: Option<String>,
    pub machine: Option<String>,
    pub repository: Option<String>,
}

/// Nothing local changes until the server has taken the clone in.
pub fn join(store: &Store, repo: &Repo, actor: &Actor, application: Application) -> Result<()> {
    actor.require_operator("team join")?;
    let Application { url, member, machine, repository } = application;
    let address = Address::parse(&url, |name| std::env::var(name).ok())?;
    let former = Membership::of(store)?.map(|it| (it.member, it.machine));
    let (former_member, former_machine) = former.unzip();
    let member = name("member", member.or(former_member).or_else(|| user_name(repo)))?;
    let machine = name("machine", machine.or(former_machine).or_else(host_name))?;
    let repository = name("repository", Some(repository.map_or_else(|| first_commit(repo), Ok)?))?;
    let wish = Seat { repository, label: slug(&format!("{member}.{machine}")) };
    let seat = Server::join(&address, wish, &clone_id(store, repo)?)?.seat().clone();
    saved::save(&repo.common_dir, &address)?;
    let former = Team::if_joined(store, repo)?;
    store.write(|tx| {
        forget(tx, former.as_ref())?;
        tx.mark_all_notes_unsent()?;
        tx.record(actor, EventKind::Control, &format!("joined the team as {}", seat.label))?;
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
        Ok(tx.set_team_state(TeamState::Membership, &membership)?)
    })
}

/// Leaves whether or not the server can be told. Returns why it could not.
pub fn leave(store: &Store, repo: &Repo, actor: &Actor) -> Result<Option<String>> {
    actor.require_operator("team leave")?;
    let team = Team::of(store, repo)?;
    let untold = Exchange::open(store, repo).and_then(Exchange::withdraw).err();
    store.write(|tx| {
        tx.record(actor, EventKind::Control, "left the team")?;
        forget(tx, Some(&team))
    })?;
    saved::forget(&repo.common_dir)?;
    Ok(untold.map(|error| format!("{error:#}")))
}

fn forget(tx: &Tx<'_>, team: Option<&Team<'_>>) -> Result<()> {
    team.into_iter().try_for_each(|team| kinds::forget_all(tx, team))?;
    Ok(tx.end_membership()?)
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
fn clone_id(store: &Store, repo: &Repo) -> Result<String> {
    let here = &repo.common_dir;
    let known: Option<(String, PathBuf)> = store.team_state(TeamState::Clone)?;
    let place = PathBuf::from(here.to_string_lossy().as_ref());
    let id = match known {
        Some((id, was)) if was == place || !was.exists() => id,
        _ => uuid::Uuid::new_v4().to_string(),
    };
    store.write(|tx| tx.set_team_state(TeamState::Clone, &(&id, place)))?;
    Ok(id)
}
