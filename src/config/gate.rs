//! The `[gate]` table.

use std::time::Duration;

use serde::{Deserialize, Deserializer};

use super::values::duration;
use crate::model::pattern::Pattern;
use crate::model::time::minutes;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default)]
pub struct GateSection {
    pub strict: bool,
    pub block_operator: bool,
    pub test_command: String,
    /// How long `test_command` may run.
    #[serde(deserialize_with = "duration")]
    pub timeout: Duration,
    #[serde(deserialize_with = "patterns")]
    pub frozen: Vec<Pattern>,
    pub scope: ScopeSource,
    /// Zero for no budget.
    pub read_budget: u32,
    #[serde(deserialize_with = "duration")]
    pub aggregate_window: Duration,
}

impl Default for GateSection {
    fn default() -> Self {
        Self {
            strict: false,
            block_operator: false,
            test_command: String::new(),
            timeout: minutes(10),
            frozen: Vec::new(),
            scope: ScopeSource::Operator,
            read_budget: 0,
            aggregate_window: minutes(2),
        }
    }
}

impl GateSection {
    /// The command that it could have Signalbox run, with the key that names it.
    pub fn command(&self) -> Option<(String, String)> {
        let line = self.test_command.trim();
        (!line.is_empty()).then(|| ("[gate] test_command".to_owned(), line.to_owned()))
    }
}

/// Who can give a session its scope.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ScopeSource {
    Operator,
    /// The files that its prompts name are in scope too.
    Prompt,
}

fn patterns<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Pattern>, D::Error> {
    let parse = |text: &String| match text.trim() {
        "" => Err(serde::de::Error::custom("a pattern is empty")),
        text => Pattern::detached(text).map_err(serde::de::Error::custom),
    };
    Vec::deserialize(deserializer)?.iter().map(parse).collect()
}
