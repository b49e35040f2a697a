//! `events.jsonl`: a mirror of the events table that others can follow.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::time::{Duration, Instant};

use serde::Deserialize;

use super::error::Result;
use super::sql::Store;
use crate::model::ids::Seq;

pub const LOG_FILE: &str = "events.jsonl";
const ROTATED_FILE: &str = "events.1.jsonl";
const ROTATE_AT: u64 = 16 << 20;
/// How far back a log that was deleted picks up.
const CATCH_UP: i64 = 1000;
const PAGE: u32 = 1000;
/// More than two of the longest lines.
const TAIL: u64 = 4096;
const LOCK_PATIENCE: Duration = Duration::from_millis(500);

impl Store {
    /// Appends every event past the log's last. Appending only our own would lose the lines of
    /// a process killed after its commit, and would put racing processes' lines out of order.
    pub(super) fn append_to_log(&self, first_new: Seq) -> Result<()> {
        // The folder is the lock, since rotation replaces the file.
        let lock = File::open(&self.dir)?;
        let started = Instant::now();
        while lock.try_lock().is_err() {
            if started.elapsed() > LOCK_PATIENCE {
                return Ok(());
            }
            std::thread::sleep(Duration::from_micros(500));
        }
        let path = self.dir.join(LOG_FILE);
        let open = || File::options().read(true).append(true).create(true).open(&path);
        let mut log = open()?;
        let length = log.metadata()?.len();
        let newest = self.last_seq()?;
        let logged = last_seq(&log, length)?;
        // A log that is ahead of the store belongs to a store that was replaced.
        let belongs = logged <= newest;
        let mut from = match belongs && length > 0 {
            true => logged,
            false => Seq((newest.0 - CATCH_UP).min(first_new.0 - 1)),
        };
        if from < newest && (length > ROTATE_AT || !belongs) {
            fs::rename(&path, self.dir.join(ROTATED_FILE))?;
            log = open()?;
        }
        while from < newest {
            let events = self.events_after(from, PAGE)?;
            let mut lines = Vec::new();
            for event in &events {
                serde_json::to_writer(&mut lines, event).map_err(io::Error::from)?;
                lines.push(b'\n');
            }
            log.write_all(&lines)?;
            from = events.last().map_or(newest, |event| event.seq);
        }
        Ok(())
    }
}

/// The last whole line's number. A line that a crash cut short is taken off.
fn last_seq(log: &File, length: u64) -> io::Result<Seq> {
    #[derive(Deserialize)]
    struct Line {
        seq: Seq,
    }
    let start = length.saturating_sub(TAIL);
    let mut tail = vec![0; (length - start) as usize];
    log.read_exact_at(&mut tail, start)?;
    let whole = tail.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
    if whole < tail.len() {
        log.set_len(start + whole as u64)?;
    }
    let mut lines = tail[..whole].rsplit(|&byte| byte == b'\n');
    Ok(lines.find_map(|line| serde_json::from_slice(line).ok()).map_or(Seq(0), |Line { seq }| seq))
}
