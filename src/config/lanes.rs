//! `[lanes]`: how a lane is prepared, and what it must pass to land.

use std::time::Duration;

use serde::Deserialize;

use super::values::{Approval, duration};
use crate::model::time::minutes;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default)]
pub struct LanesSection {
    base: String,
    pub copy: Vec<String>,
    setup: String,
    teardown: String,
    check: String,
    #[serde(deserialize_with = "duration")]
    pub timeout: Duration,
    pub approval: Approval,
}

impl Default for LanesSection {
    fn default() -> Self {
        Self {
            base: String::new(),
            copy: vec![".env".to_owned()],
            setup: String::new(),
            teardown: String::new(),
            check: String::new(),
            timeout: minutes(30),
            approval: Approval::Operator,
        }
    }
}

impl LanesSection {
    pub fn base(&self) -> Option<&str> {
        given(&self.base)
    }

    pub fn setup(&self) -> Option<&str> {
        given(&self.setup)
    }

    pub fn teardown(&self) -> Option<&str> {
        given(&self.teardown)
    }

    pub fn check(&self) -> Option<&str> {
        given(&self.check)
    }

    pub(super) fn commands(&self) -> impl Iterator<Item = (String, String)> {
        [("setup", self.setup()), ("check", self.check()), ("teardown", self.teardown())]
            .into_iter()
            .filter_map(|(key, line)| Some((format!("[lanes] {key}"), line?.to_owned())))
    }
}

fn given(value: &str) -> Option<&str> {
    Some(value.trim()).filter(|value| !value.is_empty())
}
