//! How long to wait for the write lock.
//!
//! A store that somebody sits on is given up on soon, so that a hook still answers within three
//! seconds. One that a crowd is taking turns at is waited for, since giving up lets a call through
//! unchecked. SQLite's own handler knows no such difference, and starves the longest waiter.

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

pub const WHILE_STUCK: Duration = Duration::from_millis(2200);
/// Well inside the hook timeout that we install.
const WHILE_MOVING: Duration = Duration::from_secs(30);

// SQLite calls a bare function, on the thread that is waiting.
thread_local! {
    static WAL: RefCell<PathBuf> = const { RefCell::new(PathBuf::new()) };
    static IS_PATIENT: Cell<bool> = const { Cell::new(true) };
    static SINCE: Cell<Instant> = Cell::new(Instant::now());
}

/// Names the file whose changes show that others are getting their turns.
pub fn watch(wal: &Path) {
    WAL.set(wal.to_owned());
}

pub fn without_waiting<T>(work: impl FnOnce() -> T) -> T {
    let was_patient = IS_PATIENT.replace(false);
    let outcome = work();
    IS_PATIENT.set(was_patient);
    outcome
}

pub fn keep_waiting(attempts: i32) -> bool {
    if attempts == 0 {
        SINCE.set(Instant::now());
    }
    let waited = SINCE.get().elapsed();
    let waits = IS_PATIENT.get() && (waited < WHILE_STUCK || waited < WHILE_MOVING && is_moving());
    if waits {
        std::thread::sleep(pause(waited));
    }
    waits
}

/// The lock goes to whoever asks first once it is free. Most waits are over at once; past that a
/// waiter backs off, and then asks more often as it ages, so that a crowd starves nobody.
fn pause(waited: Duration) -> Duration {
    Duration::from_micros(match waited.as_millis() {
        0..3 => 200,
        3..100 => 2_000,
        100..2_000 => 10_000,
        2_000..8_000 => 2_000,
        _ => 200,
    })
}

fn is_moving() -> bool {
    let written = WAL.with_borrow(|wal| wal.metadata()?.modified());
    written.is_ok_and(|at| SystemTime::now().duration_since(at).unwrap_or_default() < WHILE_STUCK)
}
