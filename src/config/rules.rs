//! The `[rules]` section. Which rules there are is for the judge to know.

use std::collections::BTreeMap;

use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum RuleLevel {
    Block,
    Warn,
    Off,
}

/// The level of each setting that the file names, in lower case.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(transparent)]
pub struct Rules(BTreeMap<String, RuleLevel>);

impl Rules {
    pub fn level(&self, setting: &str) -> Option<RuleLevel> {
        self.0.get(setting).copied()
    }

    /// The settings that the file names, whether or not a rule has that name.
    pub fn settings(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }
}
