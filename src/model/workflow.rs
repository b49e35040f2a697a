//! Workflows as they are written: stages, and the gates between them.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Component, Path};

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use super::pattern::Pattern;
use super::session::Runtime;

/// In a command, it stands for the repository's test command.
pub const TEST_COMMAND: &str = "{test}";
/// In paths and instructions, it stands for the run's number and title, as in `3-add-login`.
pub const RUN_NAME: &str = "{run}";
/// Keeps our personas and slash commands from replacing a user's own.
pub const PREFIX: &str = "signalbox-";

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Workflow {
    #[serde(default)]
    pub description: String,
    /// Each run gets a lane of its own.
    #[serde(default)]
    pub lane: bool,
    /// What its child runs are about, unless `run start` is given others.
    #[serde(default)]
    pub tickets: Vec<String>,
    #[serde(deserialize_with = "stages")]
    pub stages: Vec<Stage>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Stage {
    pub name: Name,
    pub role: Option<Name>,
    /// The client that `run next` and `dispatch` give it to.
    pub runtime: Option<Runtime>,
    #[serde(default)]
    pub instructions: String,
    #[serde(default)]
    pub playbooks: Vec<Name>,
    /// What it may write; anything if `None`.
    pub paths: Option<Vec<Inside>>,
    #[serde(deserialize_with = "gates")]
    pub gates: Vec<Gate>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Gate {
    Command(#[serde(deserialize_with = "command")] String),
    /// A command that has to run and fail, as a test does before its fix.
    Failing(#[serde(deserialize_with = "command")] String),
    File(Inside),
    Subagent(Name),
    /// A run of this workflow for each ticket has finished.
    Children(Name),
    /// The test gate finds no committed test weakened since the run began.
    Tests,
    Approval,
}

impl Gate {
    pub fn command(&self) -> Option<&str> {
        match self {
            Self::Command(line) | Self::Failing(line) => Some(line),
            _ => None,
        }
    }
}

impl fmt::Display for Gate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let named = |line: &str| match line {
            TEST_COMMAND => "the test command".to_owned(),
            _ => format!("`{line}`"),
        };
        match self {
            Self::Command(line) => write!(f, "{} passes", named(line)),
            Self::Failing(line) => write!(f, "{} fails", named(line)),
            Self::File(path) => write!(f, "{} is written", path.0),
            Self::Subagent(role) => write!(f, "a {} subagent has run", role.0),
            Self::Children(workflow) => write!(f, "each ticket's {} run is done", workflow.0),
            Self::Tests => f.write_str("no committed test is weakened"),
            Self::Approval => f.write_str("the operator approves"),
        }
    }
}

impl Workflow {
    pub fn gates(&self) -> impl Iterator<Item = &Gate> {
        self.stages.iter().flat_map(|stage| &stage.gates)
    }
}

/// A workflow with everything that it names, so that a run needs no file once it has started.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Definition {
    pub name: String,
    pub workflow: Workflow,
    pub personas: BTreeMap<Name, String>,
    pub playbooks: BTreeMap<Name, String>,
    pub children: BTreeMap<Name, Definition>,
}

impl Definition {
    /// Its own workflow, and then its children's.
    pub fn workflows(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(self.children.values())
    }
}

/// A name that is safe as a file's, in lower case however it was typed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Name(pub String);

impl TryFrom<String> for Name {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        if is_plain && (1..=48).contains(&text.len()) {
            return Ok(Self(text.to_lowercase()));
        }
        let text = super::text::headline(&text);
        Err(format!("`{text}` is not a name: use up to 48 letters, digits, - and _"))
    }
}

/// A path or pattern that stays inside a checkout.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Inside(pub String);

impl TryFrom<String> for Inside {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let stays = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        if text.is_empty() || !Path::new(&text).components().all(stays) {
            return Err(format!("`{text}` is not a path from the checkout's root"));
        }
        Pattern::detached(&text).map_err(|error| error.to_string())?;
        Ok(Self(text))
    }
}

fn stages<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Stage>, D::Error> {
    let stages = Vec::<Stage>::deserialize(deserializer)?;
    let repeated =
        (0..stages.len()).find(|&at| stages[..at].iter().any(|it| it.name == stages[at].name));
    match repeated {
        _ if stages.is_empty() => Err(Error::custom("a workflow needs a stage")),
        Some(at) => Err(Error::custom(format!("two stages are called `{}`", stages[at].name.0))),
        None => Ok(stages),
    }
}

fn gates<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Gate>, D::Error> {
    Some(Vec::deserialize(deserializer)?)
        .filter(|gates| !gates.is_empty())
        .ok_or_else(|| Error::custom("a stage needs a gate, since nothing else moves a run"))
}

fn command<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Some(String::deserialize(deserializer)?)
        .filter(|line| !line.trim().is_empty())
        .ok_or_else(|| Error::custom("the command is empty"))
}
