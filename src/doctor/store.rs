//! The store, and the faults recorded beside it.

use color_eyre::Result;
use rustix::fs::{Access, access};

use super::exam::{Depth, Exam};
use crate::config;
use crate::model::health::{Finding, Repair};
use crate::model::text::count;
use crate::model::time::{Time, brief};
use crate::os::paths;
use crate::store::{self, Store, StoreError, faults};

const CHECK: &str = "store";

pub fn soundness(exam: &Exam<'_>) -> Result<Vec<Finding>> {
    let state_dir = exam.site.repo.state_dir();
    let file = state_dir.join(store::FILE);
    let examine = |store: &Store| {
        access(&file, Access::WRITE_OK).map_err(std::io::Error::from)?;
        if exam.depth == Depth::Quick {
            return Ok(Finding::ok(CHECK, "The store opens."));
        }
        if let Some(damage) = store.damage()?.first() {
            return Ok(corrupt(damage));
        }
        store.write(|_| Ok(Finding::ok(CHECK, "The store is sound and can be written.")))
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

fn unusable(error: &StoreError) -> Finding {
    let fix = match error {
        StoreError::Corrupt(cause) => return corrupt(&cause.to_string()),
        StoreError::Newer { .. } => "Upgrade Signalbox.",
        StoreError::Locked => "End the process that has store.db open in a transaction.",
        StoreError::ReadOnly(_) | StoreError::Sql(_) | StoreError::Io(_) => {
            "Check the permissions of .git/signalbox, and that the disk has room."
        }
    };
    Finding::fail(CHECK, format!("A hook lets every call through when {error}."), fix)
}

fn corrupt(cause: &str) -> Finding {
    let fix = "`signalbox doctor --fix` sets it aside and salvages what it can.";
    Finding::fail(CHECK, format!("The store is corrupt: {cause}"), fix)
        .repaired_by(Repair::SalvageStore)
}

pub fn size(exam: &Exam<'_>) -> Result<Vec<Finding>> {
    const CHECK: &str = "store.size";
    let Ok(store) = &exam.store else { return Ok(Vec::new()) };
    let (bytes, limit) = (store.size()?, exam.loaded.config.history.max_megabytes);
    let message =
        format!("The store holds {:.1} MiB of its {limit} MiB.", bytes as f64 / 1_048_576.0);
    if bytes <= i64::from(limit) << 20 {
        return Ok(vec![Finding::ok(CHECK, message)]);
    }
    let fix = format!(
        "Uncommitted work is never pruned: commit it, or raise `[history] max_megabytes` in {}.",
        config::PATH
    );
    Ok(vec![Finding::warn(CHECK, message, fix)])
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
