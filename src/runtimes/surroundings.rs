//! A client's own settings, wherever this machine keeps them.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::wiring::layout::Wiring;

/// One client, in one checkout.
pub struct Surroundings<'a> {
    pub project: &'a Path,
    pub home: &'a Path,
    pub wiring: &'a Wiring,
    /// Null for a file that is missing or cannot be parsed.
    pub read: fn(&Path) -> Value,
}

impl Surroundings<'_> {
    /// `file` is absolute, or from the home folder after `~/`, or else from the project's root.
    pub fn locate(&self, file: &str) -> PathBuf {
        match file.strip_prefix("~/") {
            Some(rest) => self.wiring.in_home(self.home, rest),
            None => self.project.join(file),
        }
    }

    pub fn settings(&self, file: &str) -> Value {
        (self.read)(&self.locate(file))
    }

    /// The first of `files` that is there with something in it.
    pub fn first_present<'f>(&self, files: impl IntoIterator<Item = &'f str>) -> Option<&'f str> {
        let has_text = |file: &&str| self.locate(file).metadata().is_ok_and(|it| it.len() > 0);
        files.into_iter().find(has_text)
    }
}
