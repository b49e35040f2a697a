//! Commands that go on after their call has returned. No hook says when one ends, so for a while
//! whatever changes in its checkout with nobody to account for it may be its doing.

use std::time::Duration;

use color_eyre::{Report, Result};

use super::aftermath::Aftermath;
use crate::model::change::Place;
use crate::model::time::{Time, minutes};
use crate::store::calls::{BackgroundJob, OpenCall};
use crate::store::{Store, Tx, unless_read_only};

/// Longer, and one development server would leave the whole day's work in doubt.
const WATCH: Duration = minutes(10);

/// Goes on watching the checkouts of a call that has just been closed, from how it left them.
pub fn watch(tx: &Tx<'_>, call: &OpenCall, left: &Aftermath) -> Result<()> {
    for (checkout, baseline) in left.baselines() {
        tx.set_baseline(call.seq, checkout, baseline)?;
    }
    let mut jobs = tx.background_jobs()?;
    jobs.push(BackgroundJob::of(call, Time::now() + WATCH));
    Ok(tx.set_background_jobs(&jobs)?)
}

/// Records what each job may have written so far, and forgets those whose time is up.
pub fn catch_up(store: &Store) -> Result<()> {
    let jobs = store.background_jobs()?;
    unless_read_only(jobs.iter().try_for_each(|job| catch_up_with(store, job)))
}

fn catch_up_with(store: &Store, job: &BackgroundJob) -> Result<()> {
    let is_beside =
        |call: &OpenCall| call.purpose.watches.iter().any(|it| job.watches.contains(it));
    // A command that is running will account for what it did when it ends.
    if store.open_calls()?.iter().any(is_beside) {
        return Ok(());
    }
    let call = job.as_call();
    let mut found = Aftermath::of(store, &call, None)?;
    found.writes.retain(|write| written_at(&write.change.place).is_none_or(|at| job.may_run(at)));
    store.write(|tx| {
        found.keep(tx)?;
        found.record(tx, &call)?;
        if !job.may_run(Time::now()) {
            tx.drop_background_job(job)?;
        }
        Ok::<_, Report>(())
    })
}

fn written_at(place: &Place) -> Option<Time> {
    let age = place.on_disk().symlink_metadata().ok()?.modified().ok()?.elapsed().ok()?;
    Some(Time::now() - age)
}
