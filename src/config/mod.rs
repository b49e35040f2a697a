//! Policy: `.signalbox/config.toml`, in which every key has a default.

pub mod continuity;
pub mod doctor;
pub mod gate;
pub mod lanes;

use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Deserializer};

use crate::model::request::Rule;
use crate::model::time::parse_duration;

pub const PATH: &str = ".signalbox/config.toml";
/// What `init` writes: every key, commented out, with its default.
pub const TEMPLATE: &str = include_str!("../../assets/config.toml");

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Config {
    pub sentinel: Sentinel,
    pub rules: Rules,
    pub gate: gate::Gate,
    pub handoffs: Handoffs,
    pub lanes: lanes::Lanes,
    pub history: History,
    pub ui: Ui,
    pub doctor: doctor::Doctor,
    pub context: continuity::Context,
    pub workflows: continuity::Workflows,
}

impl Config {
    /// Each command that it could have Signalbox run, with the key that names it.
    pub fn commands(&self) -> Vec<(String, String)> {
        self.doctor
            .commands()
            .chain(self.workflows.commands())
            .chain(self.gate.command())
            .chain(self.lanes.commands())
            .collect()
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default)]
pub struct Sentinel {
    #[serde(deserialize_with = "duration")]
    pub wait_for_operator: Duration,
    pub lockfiles: Vec<String>,
}

impl Default for Sentinel {
    fn default() -> Self {
        let lockfiles = "Cargo.lock package-lock.json yarn.lock pnpm-lock.yaml bun.lock bun.lockb \
                         poetry.lock uv.lock Pipfile.lock go.sum Gemfile.lock composer.lock";
        Self {
            wait_for_operator: Duration::from_secs(30),
            lockfiles: lockfiles.split_whitespace().map(str::to_owned).collect(),
        }
    }
}

impl Sentinel {
    pub fn is_lockfile(&self, path: &str) -> bool {
        self.lockfiles.iter().any(|lockfile| Path::new(path).ends_with(lockfile))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    #[default]
    Block,
    Warn,
    Off,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Rules {
    hold: Level,
    stale_write: Level,
    discard: Level,
    sweep: Level,
    zone: Level,
    zone_overlap: Level,
    stage: Level,
    pause: Level,
    disarm: Level,
    test: Level,
    frozen: Level,
    scope: Level,
    intent: Level,
}

impl Rules {
    pub fn level(&self, rule: Rule) -> Level {
        match rule {
            Rule::Hold | Rule::Overwrite | Rule::Vanished => self.hold,
            Rule::StaleWrite => self.stale_write,
            Rule::Discard => self.discard,
            Rule::Sweep => self.sweep,
            Rule::Zone | Rule::Lane => self.zone,
            Rule::ZoneOverlap => self.zone_overlap,
            Rule::Pause => self.pause,
            Rule::Stage => self.stage,
            Rule::Disarm => self.disarm,
            Rule::Test => self.test,
            Rule::Frozen => self.frozen,
            Rule::Scope => self.scope,
            Rule::Intent => self.intent,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Handoffs {
    pub approval: Approval,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Approval {
    #[default]
    Operator,
    Auto,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default)]
pub struct History {
    #[serde(deserialize_with = "duration")]
    pub keep: Duration,
    pub max_megabytes: u32,
}

impl Default for History {
    fn default() -> Self {
        Self { keep: Duration::from_hours(14 * 24), max_megabytes: 1024 }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Ui {
    pub alert: Alert,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Alert {
    #[default]
    Bell,
    Desktop,
    Off,
}

/// A config with whatever was wrong in its file.
#[derive(Debug, Default)]
pub struct Loaded {
    pub config: Config,
    /// Why the file was set aside for the defaults.
    pub error: Option<String>,
    pub unknown_keys: Vec<String>,
}

/// Never fails: a broken file must not switch the guards off.
pub fn load(main_checkout: &Path) -> Loaded {
    let path = main_checkout.join(PATH);
    let loaded = match std::fs::read_to_string(&path) {
        Ok(text) => parse(&text),
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(Loaded::default()),
        Err(error) => Err(format!(" {error}")),
    };
    loaded.unwrap_or_else(|error| Loaded {
        error: Some(format!("{}:{error}", path.display())),
        ..Loaded::default()
    })
}

fn parse(text: &str) -> Result<Loaded, String> {
    let mut unknown_keys = Vec::new();
    let config = toml::Deserializer::parse(text)
        .and_then(|toml| serde_ignored::deserialize(toml, |key| unknown_keys.push(key.to_string())))
        .map_err(|error| locate(text, &error))?;
    Ok(Loaded { config, error: None, unknown_keys })
}

/// `LINE: `KEY`: cause`, to follow a file's name and a colon.
pub fn locate(text: &str, error: &toml::de::Error) -> String {
    let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
    let line = before.matches('\n').count();
    let key = text.lines().nth(line).and_then(|line| line.split('=').next()).unwrap_or_default();
    match key.trim() {
        "" => format!("{}: {}", line + 1, error.message()),
        key => format!("{}: `{key}`: {}", line + 1, error.message()),
    }
}

fn duration<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    let text = match toml::Value::deserialize(deserializer)? {
        toml::Value::String(text) => text,
        other => other.to_string(),
    };
    parse_duration(&text).map_err(serde::de::Error::custom)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_template_states_the_real_defaults() {
        let lines = TEMPLATE.lines().map(|line| line.strip_prefix("# ").unwrap_or(line));
        let loaded = parse(&lines.collect::<Vec<_>>().join("\n")).unwrap();
        assert_eq!((loaded.config, loaded.unknown_keys), (Config::default(), vec![]));
    }

    #[test]
    fn a_file_from_windows_reads_like_the_clean_one() {
        let loaded = parse("\u{feff}[sentinel]\r\nwait_for_operator = 5 # short\r\n").unwrap();
        assert_eq!(loaded.config.sentinel.wait_for_operator, Duration::from_secs(5));
    }

    #[test]
    fn an_error_names_line_and_key() {
        let error = parse("[rules]\n\nhold = \"maybe\"\n").unwrap_err();
        assert!(error.starts_with("3: `hold`: unknown variant `maybe`"), "{error}");
    }
}
