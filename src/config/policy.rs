//! The whole policy, and its smaller sections.

use std::path::Path;
use std::time::Duration;

use serde::Deserialize;

use super::continuity::{ContextSection, WorkflowsSection};
use super::doctor::DoctorSection;
use super::gate::GateSection;
use super::lanes::LanesSection;
use super::rules::Rules;
use super::values::{Approval, duration};

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Config {
    pub sentinel: SentinelSection,
    pub rules: Rules,
    pub gate: GateSection,
    pub handoffs: HandoffsSection,
    pub lanes: LanesSection,
    pub history: HistorySection,
    pub ui: UiSection,
    pub doctor: DoctorSection,
    pub context: ContextSection,
    pub workflows: WorkflowsSection,
}

impl Config {
    /// Each command that it could have Signalbox run, with the key that names it.
    pub fn commands(&self) -> Vec<(String, String)> {
        self.doctor
            .commands()
            .chain(self.workflows.commands())
            .chain(self.gate.command())
            .chain(self.lanes.commands())
            .chain(self.ui.notify().map(|line| ("[ui] notify".to_owned(), line.to_owned())))
            .collect()
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default)]
pub struct SentinelSection {
    #[serde(deserialize_with = "duration")]
    pub wait_for_operator: Duration,
    pub lockfiles: Vec<String>,
    pub tell_cursor_allow: bool,
}

impl Default for SentinelSection {
    fn default() -> Self {
        let lockfiles = "Cargo.lock package-lock.json yarn.lock pnpm-lock.yaml bun.lock bun.lockb \
                         poetry.lock uv.lock Pipfile.lock go.sum Gemfile.lock composer.lock";
        Self {
            wait_for_operator: Duration::from_secs(30),
            lockfiles: lockfiles.split_whitespace().map(str::to_owned).collect(),
            tell_cursor_allow: false,
        }
    }
}

impl SentinelSection {
    pub fn is_lockfile(&self, path: &str) -> bool {
        self.lockfiles.iter().any(|lockfile| Path::new(path).ends_with(lockfile))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct HandoffsSection {
    pub approval: Approval,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default)]
pub struct HistorySection {
    #[serde(deserialize_with = "duration")]
    pub keep: Duration,
    pub max_megabytes: u32,
}

impl Default for HistorySection {
    fn default() -> Self {
        Self { keep: Duration::from_hours(14 * 24), max_megabytes: 1024 }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default)]
pub struct UiSection {
    pub alert: Alert,
    notify: String,
    pub wakes: u32,
}

impl Default for UiSection {
    fn default() -> Self {
        Self { alert: Alert::default(), notify: String::new(), wakes: 3 }
    }
}

impl UiSection {
    pub fn notify(&self) -> Option<&str> {
        Some(self.notify.trim()).filter(|line| !line.is_empty())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Alert {
    #[default]
    Bell,
    Desktop,
    Off,
}
