//! What the doctor finds.

use std::path::PathBuf;

use serde::Serialize;
use strum::Display;

use super::text;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    /// A stable id, such as `store` or `cursor.hooks`.
    pub check: String,
    pub level: Health,
    pub message: String,
    /// What the user can do about it.
    pub fix: Option<String>,
    /// What `doctor --fix` would do about it.
    #[serde(skip)]
    pub repair: Option<Repair>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Health {
    Ok,
    Warn,
    Fail,
}

/// A fix that is safe to make unasked.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Repair {
    SalvageStore,
    ClearFaults,
    LinkBinary,
    RefreshFiles,
    WireLane(PathBuf),
}

impl Finding {
    pub fn ok(check: &str, message: impl AsRef<str>) -> Self {
        // Messages quote files and programs that anyone may have written.
        let message = text::inline(message.as_ref());
        Self { check: check.to_owned(), level: Health::Ok, message, fix: None, repair: None }
    }

    pub fn warn(check: &str, message: impl AsRef<str>, fix: impl AsRef<str>) -> Self {
        let fix = Some(text::inline(fix.as_ref()));
        Self { level: Health::Warn, fix, ..Self::ok(check, message) }
    }

    pub fn fail(check: &str, message: impl AsRef<str>, fix: impl AsRef<str>) -> Self {
        Self { level: Health::Fail, ..Self::warn(check, message, fix) }
    }

    pub fn repaired_by(self, repair: Repair) -> Self {
        Self { repair: Some(repair), ..self }
    }
}
