//! The conflict forecast: every checkout's present content, merged in memory with every other's.

mod cache;
mod capture;
mod conflicts;
mod delta;
mod refresh;
#[cfg(test)]
mod tests;

pub use self::capture::{Stale, Touched};
pub use self::refresh::{discard, last, lock, refresh};
