//! Claims made on purpose.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr};

use super::ids::{SessionId, ZoneId};
use super::pattern::Pattern;
use super::time::{Time, minutes};

pub const DEFAULT_TERM: Duration = minutes(60);

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Mode {
    #[default]
    Block,
    Warn,
}

#[derive(Clone, Debug)]
pub struct Zone {
    pub id: ZoneId,
    pub owner: SessionId,
    pub pattern: Pattern,
    pub mode: Mode,
    pub reason: String,
    /// How far ahead each renewal sets the expiry.
    pub term: Duration,
    pub expires: Time,
}

/// What a zone is, apart from who has it and until when.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Terms {
    pub pattern: Pattern,
    pub mode: Mode,
    pub reason: String,
    pub term: Duration,
}

impl Zone {
    pub fn terms(&self) -> Terms {
        let Self { pattern, mode, reason, term, .. } = self.clone();
        Terms { pattern, mode, reason, term }
    }
}
