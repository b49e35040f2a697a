//! Whether somebody is at a control room, and so worth keeping a refused call waiting for.
//!
//! It is a file rather than a row, so that keys cost no transaction and a control room that dies
//! leaves at once: its lock goes with it.

use std::fs::File;
use std::io;
use std::time::{Duration, SystemTime};

use crate::model::time::minutes;
use crate::os::files;
use crate::repo::Repo;

const FILE: &str = "presence";
const ATTENTION_SPAN: Duration = minutes(2);

/// Held by each open control room.
pub struct Presence(File);

impl Presence {
    pub fn enter(repo: &Repo) -> io::Result<Self> {
        let path = repo.state_dir().join(FILE);
        let is_first = !path.exists();
        let file = files::lock_file(&path)?;
        // Opening a control room is not yet a key.
        if is_first || file.try_lock().is_ok() {
            file.set_modified(SystemTime::UNIX_EPOCH)?;
        }
        file.lock_shared()?;
        Ok(Self(file))
    }

    pub fn note_key(&self) -> io::Result<()> {
        self.0.set_modified(SystemTime::now())
    }
}

pub fn operator_is_present(repo: &Repo) -> bool {
    let Ok(file) = File::open(repo.state_dir().join(FILE)) else { return false };
    let last_key = file.metadata().and_then(|metadata| metadata.modified());
    last_key.is_ok_and(|at| at.elapsed().unwrap_or_default() < ATTENTION_SPAN)
        && file.try_lock().is_err()
}
