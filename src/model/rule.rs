//! The name of a rule. What each one refuses is in `sentinel::rules`.

use std::fmt;

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Rule(pub &'static str);

/// Only the rules that other code has to tell apart are named here.
impl Rule {
    pub const ZONE: Self = Self("zone");
    pub const LANE: Self = Self("lane");
    pub const STALE_WRITE: Self = Self("stale_write");
    pub const HOLD: Self = Self("hold");
    pub const DISCARD: Self = Self("discard");
    pub const SWEEP: Self = Self("sweep");
    pub const STAGE: Self = Self("stage");
    pub const TEST: Self = Self("test");
    pub const FROZEN: Self = Self("frozen");

    /// A write that landed in another's claim and was only found afterwards.
    pub const OVERWRITE: Self = Self("overwrite");
    /// Held work that went with no hook at all.
    pub const VANISHED: Self = Self("vanished");
    /// What a collision is filed under when there was nothing left to refuse.
    pub const LOSSES: [Self; 2] = [Self::OVERWRITE, Self::VANISHED];
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.0)
    }
}
