//! Hands each new item to the command in `[ui] notify`, once.

use std::collections::BTreeSet;
use std::time::Duration;

use color_eyre::Result;

use super::item::QueueItem;
use crate::os::program::{Program, ProgramError};
use crate::repo::Repo;
use crate::store::{Setting, Store, faults};

const TIME_LIMIT: Duration = Duration::from_secs(20);

/// Does nothing until the command is trusted. A failure is left for the doctor, and not tried again.
pub fn notify(store: &Store, repo: &Repo, line: &str, items: &[QueueItem]) -> Result<()> {
    if !store.is_trusted(line)? {
        return Ok(());
    }
    let told = take_turn(store, items)?;
    for item in items.iter().filter(|item| !told.contains(&item.key)) {
        let json = format!("{}\n", serde_json::to_string(item)?);
        let failure = match Program::shell(line, TIME_LIMIT).dir(&repo.main).input(json).output() {
            Ok(output) if output.status.success() => continue,
            Ok(output) => ProgramError::Failed(output.status),
            Err(error) => error,
        };
        faults::report(&repo.state_dir(), &format!("the command in `[ui] notify` {failure}"));
    }
    Ok(())
}

/// Marks `items` as told, so that no other process tells them, and returns what was told before.
fn take_turn(store: &Store, items: &[QueueItem]) -> Result<BTreeSet<String>> {
    let read = |store: &Store| -> Result<BTreeSet<String>> {
        Ok(store.get(Setting::Notified)?.unwrap_or_default())
    };
    let keys: BTreeSet<_> = items.iter().map(|item| item.key.clone()).collect();
    if read(store)? == keys {
        return Ok(keys);
    }
    store.write(|tx| {
        let told = read(tx)?;
        tx.set(Setting::Notified, &keys)?;
        Ok(told)
    })
}
