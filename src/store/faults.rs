//! Our own failures, kept beside the store because the store may be what failed.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use crate::model::text;
use crate::model::time::Time;
use crate::os::files;

pub const FILE: &str = "faults.log";
const SIZE_LIMIT: u64 = 64 << 10;

pub struct Fault {
    pub at: Time,
    pub message: String,
}

/// Best effort: there is nobody left to tell if this fails too.
pub fn report(state_dir: &Path, message: &str) {
    let append = || -> io::Result<()> {
        files::make_private_folder(state_dir)?;
        let mut file = File::options().create(true).append(true).open(state_dir.join(FILE))?;
        if file.metadata()?.len() > SIZE_LIMIT {
            file.set_len(0)?;
        }
        let line = format!("{} {}\n", Time::now().0, text::inline(&text::cut(message, 400)));
        file.write_all(line.as_bytes())
    };
    append().ok();
}

/// Oldest first.
pub fn list(state_dir: &Path) -> Vec<Fault> {
    let read = |line: &str| {
        let (at, message) = line.split_once(' ')?;
        Some(Fault { at: Time(at.parse().ok()?), message: message.to_owned() })
    };
    fs::read_to_string(state_dir.join(FILE)).unwrap_or_default().lines().filter_map(read).collect()
}

pub fn clear(state_dir: &Path) -> io::Result<()> {
    fs::write(state_dir.join(FILE), "")
}
