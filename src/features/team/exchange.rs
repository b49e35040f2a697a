//! One connection's traffic between the store and the server.

use std::ops::RangeInclusive;
use std::time::Duration;

use color_eyre::Result;
use color_eyre::eyre::ensure;

use super::joined::{BATCH, Team, slug};
use super::kinds;
use super::membership::{self, Membership};
use super::work::WorkBoard;
use crate::model::time::Time;
use crate::postgres::{Arrival, News, Server, saved};
use crate::repo::Repo;
use crate::store::{Store, faults};

/// How far the clocks may drift, in milliseconds, before times are worked out again.
const DRIFT_LIMIT: i64 = 250;
/// Lets waiting hooks in between two batches.
const BREATH: Duration = Duration::from_millis(5);

pub struct Exchange<'a> {
    store: &'a Store,
    repo: &'a Repo,
    server: Server,
    /// Tells when another process has joined anew, perhaps elsewhere.
    joined_at: i64,
}

impl<'a> Exchange<'a> {
    pub fn open(store: &'a Store, repo: &'a Repo) -> Result<Self> {
        let Membership { seat, joined_at, .. } = Membership::required(store)?;
        let server = Server::connect(&saved::load(&repo.common_dir)?, seat)?;
        Ok(Self { store, repo, server, joined_at })
    }

    /// Takes in what is new.
    pub fn pull(&self) -> Result<()> {
        let (asked, sent_at) = (self.team()?.membership.revision, Time::now());
        let News { revision, now, mut arrivals } = self.server.news(asked)?;
        arrivals.retain(|it| slug(&it.from) == it.from);
        let offsets = now - Time::now().0..=now - sent_at.0;
        let mut rest = arrivals.as_slice();
        while let Some(last) = rest.get(BATCH).map(|arrival| arrival.revision) {
            let (batch, later) = rest.split_at(rest.partition_point(|it| it.revision <= last));
            self.take_in(batch, asked..=last, &offsets)?;
            rest = later;
            std::thread::sleep(BREATH);
        }
        self.take_in(rest, asked..=revision, &offsets)
    }

    /// The items and the revision that they lead to are one transaction, so each counts once.
    fn take_in(
        &self,
        arrivals: &[Arrival],
        revisions: RangeInclusive<i64>,
        offsets: &RangeInclusive<i64>,
    ) -> Result<()> {
        let mut team = self.team()?;
        let unreadable = self.store.write(|tx| {
            team.membership = self.membership()?;
            let was_restored =
                revisions.is_empty() && team.membership.revision == *revisions.start();
            if was_restored {
                kinds::forget_all(tx, &team)?;
                team.membership.revision = 0;
            }
            if let Some(offset) = corrected(team.membership.clock_offset, offsets) {
                team.membership.clock_offset = offset;
                kinds::reflect_all(tx, &team)?;
            }
            // Another process may have taken in these, and later ones, while they were on the way.
            let known = arrivals.partition_point(|it| it.revision <= team.membership.revision);
            let unreadable = kinds::take_in(tx, &team, &arrivals[known..])?;
            team.membership.revision = team.membership.revision.max(*revisions.end());
            membership::note_success(tx, team.membership).map(|()| unreadable)
        })?;
        unreadable.iter().for_each(|fault| faults::report(&self.repo.state_dir(), fault));
        Ok(())
    }

    /// Publishes what the server lacks, if it lacks anything.
    pub fn push(&self) -> Result<()> {
        self.push_with(None)
    }

    pub fn push_with(&self, survey: Option<&WorkBoard>) -> Result<()> {
        let mut waiting = BATCH;
        while waiting >= BATCH {
            waiting = kinds::outgoing(&self.team()?, survey)?.len();
            if waiting > 0 {
                self.begin()?;
                self.finish_with(survey)?;
            }
        }
        Ok(())
    }

    /// Takes this clone's turn, with everything that came before it.
    pub fn begin(&self) -> Result<()> {
        self.server.take_turn()?;
        self.pull()
    }

    /// Ends the turn by publishing, and fetches the receipt.
    pub fn finish(&self) -> Result<()> {
        self.finish_with(None)
    }

    fn finish_with(&self, survey: Option<&WorkBoard>) -> Result<()> {
        let team = self.team()?;
        self.server.publish(&kinds::outgoing(&team, survey)?, team.membership.revision)?;
        self.pull()
    }

    /// Sends what is still queued, and takes this clone's boards down.
    pub fn withdraw(self) -> Result<()> {
        self.push()?;
        self.server.take_turn()?;
        Ok(self.server.publish(&kinds::farewell(), 0)?)
    }

    pub fn listen(&self) -> Result<()> {
        Ok(self.server.listen()?)
    }

    /// Whether there is news, waiting up to `patience` for some.
    pub fn wait(&mut self, patience: Duration) -> Result<bool> {
        Ok(self.server.wait(patience)?)
    }

    fn team(&self) -> Result<Team<'a>> {
        Ok(Team {
            store: self.store,
            repo: self.repo,
            case: self.repo.case(),
            membership: self.membership()?,
        })
    }

    fn membership(&self) -> Result<Membership> {
        let membership = Membership::required(self.store)?;
        ensure!(membership.joined_at == self.joined_at, "this clone has joined anew");
        Ok(membership)
    }
}

/// A better offset, if the `measured` ones rule out the `known`. One that changed with every
/// measurement would change every published time with it.
fn corrected(known: i64, measured: &RangeInclusive<i64>) -> Option<i64> {
    let (least, most) = (*measured.start(), *measured.end());
    let fits = (least - DRIFT_LIMIT..=most + DRIFT_LIMIT).contains(&known);
    (!fits).then(|| least.midpoint(most))
}
