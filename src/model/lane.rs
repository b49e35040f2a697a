//! Checkouts, and the lanes among them.

use std::ops::Range;
use std::path::PathBuf;

/// The main work tree or a linked worktree.
#[derive(Clone, Debug, PartialEq)]
pub struct Checkout {
    pub name: String,
    pub root: PathBuf,
    pub is_main: bool,
    /// `None` when HEAD is detached.
    pub branch: Option<String>,
    /// Git still lists it, but its folder has been deleted.
    pub gone: bool,
}

/// The ports that one lane's programs may listen on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ports {
    pub first: u16,
}

impl Ports {
    pub const COUNT: u16 = 10;

    pub fn all(self) -> Range<u16> {
        self.first..self.first.saturating_add(Self::COUNT)
    }

    /// How a program is told of them.
    pub fn variables(self) -> [(&'static str, String); 2] {
        let Range { start, end } = self.all();
        [("SIGNALBOX_PORT", start.to_string()), ("SIGNALBOX_PORT_LAST", (end - 1).to_string())]
    }
}
