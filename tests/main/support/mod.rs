//! A sealed world to run the binary in, and stand-ins for the agents that call it.

mod agent;
mod mcp;
mod screen;
mod worker;
mod world;

use std::time::{Duration, Instant};

pub use self::agent::{Agent, Outcome, offered};
pub use self::mcp::McpClient;
pub use self::screen::{ESC, Screen};
pub use self::world::{Ran, World, binary};

/// Long enough for a busy machine. A passing test never waits it out.
pub const PATIENCE: Duration = Duration::from_secs(30);

/// Waits for a condition, and fails naming it if it never comes.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < PATIENCE, "never happened: {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}
