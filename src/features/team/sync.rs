//! Shares what a command does at once, around it.

use std::fs::File;
use std::time::Duration;

use color_eyre::Result;

use super::exchange::Exchange;
use super::membership::{self, Membership};
use crate::model::time::Time;
use crate::repo::Repo;
use crate::store::{Store, faults, unless_read_only};

/// Held by whichever process is following the team.
pub const FOLLOWER_LOCK: &str = "team.lock";
/// How old a view [`catch_up`] leaves alone.
const RECENT: Duration = Duration::from_secs(2);

/// Runs `work` while no other clone can write, and shares what it did before any can. Of two
/// overlapping claims, the second therefore meets the first.
pub fn in_turn<T>(store: &Store, repo: &Repo, work: impl FnOnce() -> Result<T>) -> Result<T> {
    between(store, repo, Exchange::begin, work, Exchange::finish)
}

/// Runs `work` on a current view of the team, and shares what it did at once.
pub fn around<T>(store: &Store, repo: &Repo, work: impl FnOnce() -> Result<T>) -> Result<T> {
    between(store, repo, Exchange::pull, work, Exchange::push)
}

/// For a command that waits on others, where nothing may be following the team.
pub fn catch_up(store: &Store, repo: &Repo) -> Result<()> {
    let is_behind = |it: Membership| Time::now().since(Time(it.synced_at)) > RECENT;
    match Membership::of(store)?.is_some_and(is_behind) && !is_followed(repo) {
        true => around(store, repo, || Ok(())),
        false => Ok(()),
    }
}

pub fn is_followed(repo: &Repo) -> bool {
    File::open(repo.state_dir().join(FOLLOWER_LOCK))
        .is_ok_and(|lock| lock.try_lock_shared().is_err())
}

/// Whatever becomes of the server, `work` runs and its outcome stands.
fn between<'a, T>(
    store: &'a Store,
    repo: &'a Repo,
    before: fn(&Exchange<'a>) -> Result<()>,
    work: impl FnOnce() -> Result<T>,
    after: fn(&Exchange<'a>) -> Result<()>,
) -> Result<T> {
    if Membership::of(store)?.is_none_or(|it| it.is_resting()) {
        return work();
    }
    let exchange = Exchange::open(store, repo).and_then(|it| before(&it).map(|()| it));
    let outcome = work();
    if let Err(error) = exchange.and_then(|it| after(&it))
        && let Err(unrecorded) = unless_read_only(membership::note_failure(store, &error))
    {
        faults::report(&repo.state_dir(), &format!("team sync failed: {unrecorded:#}"));
    }
    outcome
}

/// Why the last exchange failed, if it did: what was just done has then not left this machine.
pub fn outage(store: &Store) -> Result<Option<String>> {
    Ok(Membership::of(store)?.and_then(|it| it.failure).map(|failure| failure.cause))
}
