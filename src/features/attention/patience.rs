//! Waits for what another process will do.

use std::time::{Duration, Instant};

use color_eyre::Result;

const POLL: Duration = Duration::from_millis(20);

/// False if it has not happened within `limit`.
pub fn until(limit: Duration, mut has_happened: impl FnMut() -> Result<bool>) -> Result<bool> {
    let started = Instant::now();
    while !has_happened()? {
        if started.elapsed() >= limit {
            return Ok(false);
        }
        std::thread::sleep(POLL);
    }
    Ok(true)
}
