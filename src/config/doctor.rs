//! The `[doctor]` section: what a project needs of each machine that works on it.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;

use super::values::duration;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default)]
pub struct DoctorSection {
    /// The tokens that a runtime's always-on rules may cost each turn.
    pub rules_budget: usize,
    /// Names of variables that must be set.
    pub environment: Vec<String>,
    /// Hosts that a sandboxed agent must reach.
    pub hosts: Vec<String>,
    /// The servers that must work, each with its URL or the shell command that starts it.
    pub mcp_servers: BTreeMap<String, String>,
    /// How long a hook or a server that the doctor starts has to answer.
    #[serde(deserialize_with = "duration")]
    pub timeout: Duration,
}

impl DoctorSection {
    /// Each command that the doctor would run, with where it is written.
    pub fn commands(&self) -> impl Iterator<Item = (String, String)> {
        self.mcp_servers
            .iter()
            .map(|(name, line)| (format!("[doctor.mcp_servers] {name}"), line.clone()))
    }
}

impl Default for DoctorSection {
    fn default() -> Self {
        Self {
            rules_budget: 5000,
            environment: Vec::new(),
            hosts: Vec::new(),
            mcp_servers: BTreeMap::new(),
            timeout: Duration::from_secs(10),
        }
    }
}
