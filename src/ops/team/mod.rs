//! Teams: clones of one repository, on several machines, sharing through PostgreSQL.
//!
//! Other clones' sessions and zones are copied into the local store, so hooks obey them without the
//! network. [`kinds`] lists what is shared, and [`exchange`] carries it.

pub(super) mod clashes;
mod exchange;
pub mod follow;
pub(super) mod handoffs;
mod kinds;
pub(super) mod mail;
pub mod membership;
pub(super) mod notes;
mod presence;
pub mod status;
mod survey;
mod work;
mod zones;

use std::time::Duration;

use color_eyre::Result;
use color_eyre::eyre::{OptionExt, bail};
use serde::{Deserialize, Serialize};

use self::exchange::Exchange;
use self::kinds::Board;
use self::membership::Membership;
use self::survey::Surveyor;
use self::work::Work;
use super::{Actor, Project};
use crate::model::ids::SessionId;
use crate::model::session::Session;
use crate::model::time::Time;
use crate::store::faults;

const NOT_JOINED: &str = "this clone is in no team; run `signalbox team join URL`";
const NAME_LIMIT: usize = 64;
/// How old a view [`catch_up`] leaves alone.
const RECENT: Duration = Duration::from_secs(2);

/// Runs `work` while no other clone can write, and shares what it did before any can. Of two
/// overlapping claims, the second therefore meets the first.
pub(super) fn in_turn<T>(project: &Project, work: impl FnOnce() -> Result<T>) -> Result<T> {
    between(project, Exchange::begin, work, Exchange::finish)
}

/// Runs `work` on a current view of the team, and shares what it did at once.
pub fn around<T>(project: &Project, work: impl FnOnce() -> Result<T>) -> Result<T> {
    between(project, Exchange::pull, work, Exchange::push)
}

/// For a command that waits on others, where nothing may be following the team.
pub(super) fn catch_up(project: &Project) -> Result<()> {
    let is_behind = |it: Membership| Time::now().since(Time(it.synced_at)) > RECENT;
    match Membership::of(project)?.is_some_and(is_behind) && !follow::is_followed(&project.repo) {
        true => around(project, || Ok(())),
        false => Ok(()),
    }
}

/// Whatever becomes of the server, `work` runs and its outcome stands.
fn between<'a, T>(
    project: &'a Project,
    before: fn(&Exchange<'a>) -> Result<()>,
    work: impl FnOnce() -> Result<T>,
    after: fn(&Exchange<'a>) -> Result<()>,
) -> Result<T> {
    // Hooks wait for an open transaction, and so would wait for the network.
    if project.store.is_writing() || Membership::of(project)?.is_none_or(|it| it.is_resting()) {
        return work();
    }
    let exchange = Exchange::open(project).and_then(|it| before(&it).map(|()| it));
    let outcome = work();
    if let Err(error) = exchange.and_then(|it| after(&it))
        && let Err(unrecorded) = super::unless_read_only(membership::note_failure(project, &error))
    {
        faults::report(&project.repo.state_dir(), &format!("team sync failed: {unrecorded:#}"));
    }
    outcome
}

/// Sends and fetches everything, once.
pub fn sync(project: &Project, viewer: Option<&Actor>) -> Result<()> {
    Membership::required(project)?;
    let attempt = || {
        let exchange = Exchange::open(project)?;
        exchange.pull()?;
        super::upkeep::tidy(project, viewer)?;
        exchange.push_with(Some(&Surveyor::default().survey(project)?))
    };
    attempt().or_else(|error| membership::note_failure(project, &error).and(Err(error)))
}

/// Why the last exchange failed, if it did: what was just done has then not left this machine.
pub fn outage(project: &Project) -> Result<Option<String>> {
    Ok(Membership::of(project)?.and_then(|it| it.failure).map(|failure| failure.cause))
}

/// Refuses to act on what only another machine's operator can.
pub(super) fn require_local(project: &Project, session: SessionId) -> Result<()> {
    let session = project.store.session(session)?;
    if session.is_remote() {
        bail!("{0} is on another machine; ask with `signalbox send {0} \"...\"`", session.name);
    }
    Ok(())
}

/// A clone that has joined, as the kinds of shared thing see it.
struct Team<'a> {
    project: &'a Project,
    membership: Membership,
    /// What this clone is changing, when that has just been looked at.
    survey: Option<&'a Work>,
}

/// Unix milliseconds on the server's clock, which is the only one that all machines share.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct ServerTime(i64);

impl<'a> Team<'a> {
    fn of(project: &'a Project) -> Result<Self> {
        Self::if_joined(project)?.ok_or_eyre(NOT_JOINED)
    }

    fn if_joined(project: &'a Project) -> Result<Option<Self>> {
        Ok(Membership::of(project)?.map(|membership| Self { project, membership, survey: None }))
    }

    fn label(&self) -> &str {
        &self.membership.seat.label
    }

    /// What a clone last published; for this one, what the server is known to have.
    fn board<B: Board>(&self, label: &str) -> Result<B> {
        Ok(self.project.store.board(B::KIND, label)?.unwrap_or_default())
    }

    /// The other clones' boards of one kind.
    fn others<B: Board>(&self) -> Result<Vec<(String, B)>> {
        let labels = self.project.store.board_labels(B::KIND)?.into_iter();
        let others = labels.filter(|label| label != self.label());
        others.map(|label| self.board(&label).map(|board| (label, board))).collect()
    }

    /// The copy of the session that the clone `label` calls `name`.
    fn session(&self, name: &str, label: &str) -> Result<Session> {
        Ok(self.project.store.remote_session(&full_name(name, label))?)
    }

    fn server_time(&self, time: Time) -> ServerTime {
        ServerTime(time.0.saturating_add(self.membership.clock_offset))
    }

    fn local_time(&self, time: ServerTime) -> Time {
        Time(time.0.saturating_sub(self.membership.clock_offset))
    }
}

fn full_name(name: &str, label: &str) -> String {
    format!("{}@{label}", slug(name))
}

/// The clone in a remote session's name.
fn label_in(name: &str) -> Option<&str> {
    name.split_once('@').map(|(_, label)| label)
}

/// A name that is safe unquoted, in a command or in a context.
fn slug(name: &str) -> String {
    let name = name.to_lowercase();
    let words = name.split(|c: char| !c.is_alphanumeric() && !"._".contains(c));
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    words.join("-").chars().take(NAME_LIMIT).collect()
}
