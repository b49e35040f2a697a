//! Keeps slow work out from under the store's write lock, for which every hook waits.
//!
//! A debug build panics at the offending call, so each test also checks this.

use std::cell::Cell;

thread_local! {
    static IS_FORBIDDEN: Cell<bool> = const { Cell::new(false) };
}

/// Forbids slow work on this thread for as long as it is kept.
pub struct Ban(());

impl Ban {
    pub fn begin() -> Self {
        IS_FORBIDDEN.set(true);
        Self(())
    }
}

impl Drop for Ban {
    fn drop(&mut self) {
        IS_FORBIDDEN.set(false);
    }
}

/// Call it before reading or writing a file, running a program, parsing or compressing.
#[track_caller]
pub fn announce(work: &str) {
    debug_assert!(!IS_FORBIDDEN.get(), "{work} under the store's write lock");
}
