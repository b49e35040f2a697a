//! The store, and the faults recorded beside it.

use std::path::Path;

use color_eyre::Result;
use rustix::fs::{Access, access, statvfs};

use super::exam::{Depth, Exam};
use crate::config;
use crate::model::health::{Finding, Repair};
use crate::model::ids::Seq;
use crate::model::text::{count, some_of};
use crate::model::time::{Time, brief};
use crate::os::paths;
use crate::store::{self, Store, StoreError, faults};

const CHECK: &str = "store";
const UNGUARDED: &str = "Nobody is guarded";
/// With less room than this on its disk, the next write of any size fails.
const LEAST_ROOM: u64 = 1 << 20;

pub fn soundness(exam: &Exam<'_>) -> Result<Vec<Finding>> {
    let state_dir = exam.site.repo.state_dir();
    let file = state_dir.join(store::FILE);
    let examine = |store: &Store| {
        access(&file, Access::WRITE_OK).map_err(std::io::Error::from)?;
        require_room(&state_dir)?;
        if exam.depth == Depth::Quick {
            // Writing would wake every control room, so it is tried only when a hook has failed.
            if has_failed_since_last_event(store, &state_dir)? {
                store.try_writing()?;
            }
            return Ok(Finding::ok(CHECK, "The store opens."));
        }
        if let Some(damage) = store.damage()?.first() {
            return Ok(corrupt(damage));
        }
        store.try_writing().map(|()| Finding::ok(CHECK, "The store is sound and can be written."))
    };
    let state = exam.store.as_ref().map_or_else(unusable, |store| {
        examine(store).unwrap_or_else(|error: StoreError| unusable(&error))
    });
    let volume = paths::unsafe_volume(&state_dir).map(|volume| {
        let message = format!("The store is on {volume}, where it can be corrupted.");
        Finding::warn("store.volume", message, "Move the repository to a local disk.")
    });
    Ok([state].into_iter().chain(volume).collect())
}

fn require_room(state_dir: &Path) -> Result<(), StoreError> {
    let disk = statvfs(state_dir).map_err(std::io::Error::from)?;
    // Some file systems report no size at all.
    let is_full = disk.f_blocks > 0 && disk.f_bavail.saturating_mul(disk.f_frsize) < LEAST_ROOM;
    if is_full { Err(StoreError::Full) } else { Ok(()) }
}

fn has_failed_since_last_event(store: &Store, state_dir: &Path) -> Result<bool, StoreError> {
    let Some(fault) = faults::list(state_dir).pop() else { return Ok(false) };
    let last = store.events_after(Seq(store.last_seq()?.0 - 1), 1)?.pop();
    Ok(last.is_none_or(|event| event.at <= fault.at))
}

fn unusable(error: &StoreError) -> Finding {
    let fix = match error {
        StoreError::Corrupt(cause) => return corrupt(&cause.to_string()),
        StoreError::Newer { .. } => "Upgrade Signalbox.",
        StoreError::Full => "Make room on it. Guarding resumes with the next call.",
        StoreError::Locked => "End the process that has store.db open in a transaction.",
        StoreError::ReadOnly(_) | StoreError::Sql(_) | StoreError::Io(_) => {
            "Check the permissions of .git/signalbox, and that the disk has room."
        }
    };
    Finding::fail(CHECK, format!("{UNGUARDED}, and every call passes: {error}."), fix)
}

fn corrupt(cause: &str) -> Finding {
    let fix = "`signalbox doctor --fix` sets it aside and salvages what it can.";
    Finding::fail(CHECK, format!("{UNGUARDED}: the store is corrupt: {cause}"), fix)
        .repaired_by(Repair::SalvageStore)
}

pub fn size(exam: &Exam<'_>) -> Result<Vec<Finding>> {
    const CHECK: &str = "store.size";
    let Ok(store) = &exam.store else { return Ok(Vec::new()) };
    let (bytes, limit) = (store.size()?, exam.loaded.config.history.max_megabytes);
    let message =
        format!("The store holds {:.1} MiB of its {limit} MiB.", bytes as f64 / 1_048_576.0);
    let raise = format!("raise `[history] max_megabytes` in {}", config::PATH);
    let endangered = some_of(store.endangered()?.into_keys(), 10);
    let finding = if !exam.loaded.is_understood() {
        let message = format!("{message} Nothing is pruned while the config has a mistake.");
        Finding::warn(CHECK, message, format!("Mend {}.", config::PATH))
    } else if bytes <= i64::from(limit) << 20 {
        Finding::ok(CHECK, message)
    } else if endangered.is_empty() {
        let fix = format!("Uncommitted work is never pruned: commit it, or {raise}.");
        Finding::warn(CHECK, message, fix)
    } else {
        let message = format!(
            "{message} Within a day it drops what is kept under {endangered}, which may be the only copy."
        );
        Finding::warn(CHECK, message, format!("`signalbox restore` what you need, or {raise}."))
    };
    Ok(vec![finding])
}

pub fn faults(exam: &Exam<'_>) -> Result<Vec<Finding>> {
    let state_dir = exam.site.repo.state_dir();
    let faults = faults::list(&state_dir);
    let Some(last) = faults.last() else {
        return Ok(vec![Finding::ok("faults", "No fault has been recorded.")]);
    };
    let (number, age) = (count(faults.len(), "fault"), brief(Time::now().since(last.at)));
    let message =
        format!("{number} may have let a call through. The last, {age} ago: {}", last.message);
    let list = state_dir.join(faults::FILE);
    let fix = format!("Read {}; `signalbox doctor --fix` empties it.", list.display());
    Ok(vec![Finding::warn("faults", message, fix).repaired_by(Repair::ClearFaults)])
}
