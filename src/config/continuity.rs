//! The `[context]` and `[workflows]` sections.

use std::time::Duration;

use serde::Deserialize;

use super::values::duration;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default)]
pub struct ContextSection {
    /// The tokens that a session's orientation may cost. With none, it gets no orientation.
    pub budget: usize,
    pub ask: WhenToAsk,
}

impl Default for ContextSection {
    fn default() -> Self {
        Self { budget: 800, ask: WhenToAsk::default() }
    }
}

/// After which turns an agent is asked to record what it learned.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum WhenToAsk {
    #[default]
    Stage,
    Edit,
    Never,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default)]
pub struct WorkflowsSection {
    test: String,
    tickets: String,
    #[serde(deserialize_with = "duration")]
    pub timeout: Duration,
    pub attempts: u32,
    #[serde(deserialize_with = "duration")]
    pub attempt_timeout: Duration,
}

impl Default for WorkflowsSection {
    fn default() -> Self {
        Self {
            test: String::new(),
            tickets: String::new(),
            timeout: Duration::from_mins(10),
            attempts: 3,
            attempt_timeout: Duration::from_hours(1),
        }
    }
}

impl WorkflowsSection {
    pub fn test(&self) -> Option<&str> {
        Some(self.test.trim()).filter(|line| !line.is_empty())
    }

    /// The command that prints one ticket a line.
    pub fn tickets(&self) -> Option<&str> {
        Some(self.tickets.trim()).filter(|line| !line.is_empty())
    }

    /// Each command that it names, with where it is written.
    pub fn commands(&self) -> impl Iterator<Item = (String, String)> {
        let named = [("test", self.test()), ("tickets", self.tickets())].into_iter();
        named.filter_map(|(key, line)| Some((format!("[workflows] {key}"), line?.to_owned())))
    }
}
