//! Brings the forecast up to date: each checkout against the base, and against each of the others.

use std::fs::{self, File};
use std::io;

use color_eyre::Result;

use super::cache::{Cache, Capture, Delta, Memo};
use super::capture::{self, Stale};
use super::{conflicts, delta};
use crate::model::forecast::{Conflict, FileConflict, Forecast, Impact, Party, Standing};
use crate::model::lane::Checkout;
use crate::model::text::{count, inline, some_of};
use crate::os::files;
use crate::repo::Repo;
use crate::repo::merge::Workshop;
use crate::repo::worktree::{self, WorktreeError};
use crate::sentinel::impact::ApiChange;
use crate::store::StoreError;

const FOLDER: &str = "forecast";
const RESULT: &str = "forecast.json";
/// How many changed functions are listed for one checkout. Impacts are found for all.
const FUNCTION_LIMIT: usize = 100;

/// The result of the last refresh, if there has been one. It spawns nothing and never waits.
pub fn last(repo: &Repo) -> Option<Forecast> {
    serde_json::from_slice(&fs::read(repo.state_dir().join(RESULT)).ok()?).ok()
}

/// Throws the forecast away, for when the last lane has gone.
pub fn discard(repo: &Repo) -> io::Result<()> {
    if !repo.state_dir().join(RESULT).exists() {
        return Ok(());
    }
    let _lock = lock(repo)?;
    Cache::fresh(&repo.state_dir().join(FOLDER))?;
    files::remove(&repo.state_dir().join(RESULT))
}

pub fn lock(repo: &Repo) -> io::Result<File> {
    let lock = files::lock_file(&repo.make_state_dir()?.join("forecast.lock"))?;
    lock.lock().map(|()| lock)
}

/// Brings the forecast up to date, after any refresh that another process has begun.
pub fn refresh(repo: &Repo, base: &str, stale: &Stale) -> Result<Forecast> {
    let (_lock, state) = (lock(repo).map_err(StoreError::from)?, repo.state_dir());
    let base_commit =
        worktree::branch_tip(repo, base)?.ok_or_else(|| WorktreeError::Unborn(base.to_owned()))?;
    let dir = state.join(FOLDER);
    let attempt = |mut cache: Cache| -> Result<Forecast> {
        let workshop = Workshop::disposable(repo, &dir)?;
        let round = Round { workshop: &workshop, base, base_commit: &base_commit };
        let forecast = round.run(repo.checkouts(), stale, &mut cache)?;
        cache.save(&dir)?;
        Ok(forecast)
    };
    // The cache leans on the repository's objects, some of which git may since have pruned.
    let forecast = match Cache::load(&dir).map(attempt) {
        Some(Ok(forecast)) => forecast,
        Some(Err(_)) | None => attempt(Cache::fresh(&dir)?)?,
    };
    if last(repo).as_ref() != Some(&forecast) {
        files::replace(&state.join(RESULT), &serde_json::to_vec(&forecast)?, 0o600)?;
    }
    Ok(forecast)
}

struct Round<'a> {
    workshop: &'a Workshop,
    base: &'a str,
    base_commit: &'a str,
}

/// A checkout that has something which the base lacks.
struct Contender {
    party: Party,
    commit: String,
    work: Delta,
    api: ApiChange,
    against_base: Vec<FileConflict>,
}

impl Round<'_> {
    fn run(&self, checkouts: Vec<Checkout>, stale: &Stale, cache: &mut Cache) -> Result<Forecast> {
        let captures = capture::all(self.workshop, &checkouts, stale, cache);
        let mut forecast = Forecast { base: self.base.to_owned(), ..Forecast::default() };
        let mut sides = Vec::new();
        for (checkout, capture) in checkouts.iter().zip(captures) {
            let (name, root) = (checkout.name.clone(), checkout.root.clone());
            let mut standing = Standing { name, root, ..Standing::default() };
            match capture {
                Ok(capture) => {
                    sides.extend(self.side(capture, &mut standing, &mut forecast, cache)?)
                }
                Err(reason) => standing.caveat = Some(inline(&format!("{reason:#}"))),
            }
            forecast.checkouts.push(standing);
        }
        for (at, a) in sides.iter().enumerate() {
            for b in &sides[at + 1..] {
                self.compare([a, b], &mut forecast, &mut cache.conflicts)?;
            }
        }
        let can_land = |side: &&Contender| {
            let checkout = checkouts.iter().find(|checkout| side.party.is_at(&checkout.root));
            checkout.is_some_and(|c| !c.is_main && c.branch.as_deref() != Some(self.base))
        };
        let on_base = checkouts.iter().position(|it| it.branch.as_deref() == Some(self.base));
        let dirty = on_base.map(|at| forecast.checkouts[at].dirty.clone()).unwrap_or_default();
        for side in sides.iter().filter(can_land) {
            let shared = dirty.iter().filter(|path| side.work.paths.contains(*path)).cloned();
            let own = forecast.checkouts.iter_mut().find(|it| side.party.is_at(&it.root));
            own.into_iter().for_each(|own| own.in_the_way = shared.clone().collect());
        }
        forecast.landing_order = landing_order(sides.iter().filter(can_land), &forecast);
        Ok(forecast)
    }

    /// Sets one checkout against the base.
    fn side(
        &self,
        Capture { head, snapshot, .. }: Capture,
        standing: &mut Standing,
        forecast: &mut Forecast,
        cache: &mut Cache,
    ) -> Result<Option<Contender>> {
        let (workshop, commits) = (self.workshop, [head.as_str(), self.base_commit]);
        let (fork, counts) = cache.ancestry.get_or(&commits, || {
            Ok((workshop.fork_point(commits)?, workshop.divergence(commits)?))
        })?;
        [standing.ahead, standing.behind] = counts;
        standing.dirty = snapshot.dirty;
        let Some(fork) = fork else {
            standing.caveat = Some("it shares no history with the base branch".to_owned());
            return Ok(None);
        };
        let may_be_merged = standing.dirty.is_empty() && !counts.contains(&0);
        if may_be_merged
            && cache.absorbed.get_or(&commits, || Ok(workshop.is_absorbed(commits)?))?
        {
            return Ok(None);
        }
        let work = delta::between(workshop, [&fork, &snapshot.commit], cache)?;
        if !snapshot.skipped.is_empty() {
            let paths = inline(&some_of(&snapshot.skipped, 3));
            standing.caveat = Some(format!("too large or unreadable, and left out: {paths}"));
        } else if work.unread > 0 {
            let files = count(work.unread, "changed file");
            standing.caveat = Some(format!("{files} too many to search for impacts"));
        }
        if work.paths.is_empty() {
            return Ok(None);
        }
        let party = Party { name: standing.name.clone(), root: Some(standing.root.clone()) };
        let (api, mut against_base) = (delta::api(&work, cache), Vec::new());
        standing.functions = api.functions().take(FUNCTION_LIMIT).collect();
        if fork != self.base_commit {
            let base = Party { name: self.base.to_owned(), root: None };
            let base_api =
                delta::api(&delta::between(workshop, [&fork, self.base_commit], cache)?, cache);
            let commits = [snapshot.commit.as_str(), self.base_commit];
            against_base =
                cache.conflicts.get_or(&commits, || conflicts::find(workshop, commits))?;
            report(forecast, [(&party, &api), (&base, &base_api)], against_base.clone());
        }
        Ok(Some(Contender { party, commit: snapshot.commit, work, api, against_base }))
    }

    fn compare(
        &self,
        [a, b]: [&Contender; 2],
        forecast: &mut Forecast,
        known: &mut Memo<Vec<FileConflict>>,
    ) -> Result<()> {
        let commits = [a.commit.as_str(), b.commit.as_str()];
        let mut files = known.get_or(&commits, || conflicts::find(self.workshop, commits))?;
        // One side's quarrel with the base is not with everyone who is up to date with the base.
        let is_echo = |path: &String, behind: &Contender, bystander: &Contender| {
            behind.against_base.iter().any(|file| file.path == *path)
                && !bystander.work.paths.contains(path)
        };
        files.retain(|file| !is_echo(&file.path, a, b) && !is_echo(&file.path, b, a));
        report(forecast, [(&a.party, &a.api), (&b.party, &b.api)], files);
        Ok(())
    }
}

/// Adds what two parties do to each other.
fn report(forecast: &mut Forecast, [a, b]: [(&Party, &ApiChange); 2], files: Vec<FileConflict>) {
    let conflict = |file| Conflict { parties: [a.0.clone(), b.0.clone()], file };
    forecast.conflicts.extend(files.into_iter().map(conflict));
    for ((changer, change), (caller, calls)) in [(a, b), (b, a)] {
        let impact = |call| Impact { changer: changer.clone(), caller: caller.clone(), call };
        forecast.impacts.extend(change.breaks(calls).into_iter().map(impact));
    }
}

/// First those that can land as they are, then those whose landing troubles the fewest others.
fn landing_order<'a>(
    lanes: impl Iterator<Item = &'a Contender>,
    forecast: &Forecast,
) -> Vec<String> {
    let mut lanes: Vec<_> = lanes.map(|side| &side.party).collect();
    lanes.sort_by_cached_key(|&lane| {
        let conflicts = forecast.conflicts.iter().map(|conflict| conflict.parties.each_ref());
        let impacts = forecast.impacts.iter().map(|impact| [&impact.changer, &impact.caller]);
        let troubles: Vec<_> =
            conflicts.chain(impacts).filter(|pair| pair.contains(&lane)).collect();
        let with_base = troubles.iter().flatten().any(|party| party.root.is_none());
        let is_unfinished =
            forecast.checkouts.iter().any(|own| lane.is_at(&own.root) && !own.dirty.is_empty());
        (with_base, is_unfinished, troubles.len())
    });
    lanes.into_iter().map(|lane| lane.name.clone()).collect()
}
