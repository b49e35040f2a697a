//! Holds a call to its tool's schema, so that a slip is named rather than taken for a default.

use std::path::Path;

use color_eyre::Result;
use color_eyre::eyre::{WrapErr, bail, ensure};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::tool::McpTool;
use crate::core::sessions::actor::Actor;
use crate::model::text::{headline, some_of};
use crate::runtimes::CLIENT_ARGUMENTS;
use crate::service::project::Project;

pub fn checked(tool: &McpTool, mut arguments: Value) -> Result<Value> {
    let schema = Value::Object(tool.schema());
    let given = arguments.as_object_mut().into_iter().flatten();
    for (name, value) in given.filter(|(_, value)| !value.is_null()) {
        match schema["properties"][name]["type"].as_str() {
            // Models leave the quotes off an id.
            Some("string") if value.is_number() => *value = value.to_string().into(),
            Some("string") => ensure!(value.is_string(), "`{name}` has to be a string"),
            Some("array") => ensure!(value.is_array(), "`{name}` has to be a list"),
            None if !CLIENT_ARGUMENTS.contains(&name.as_str()) => {
                let known: Vec<_> =
                    tool.required.iter().chain(tool.optional).map(|it| it.0).collect();
                let known = if known.is_empty() { "none".to_owned() } else { some_of(&known, 10) };
                bail!("{} has no argument `{}`; it takes {known}", tool.name, headline(name));
            }
            _ => {}
        }
    }
    match tool.required.iter().find(|parameter| arguments[parameter.0].is_null()) {
        Some(missing) => bail!("{} needs `{}`", tool.name, missing.0),
        None => Ok(arguments),
    }
}

/// Models send `null` for what they mean to leave out.
pub fn read<T: DeserializeOwned>(mut arguments: Value) -> Result<T> {
    arguments
        .as_object_mut()
        .into_iter()
        .for_each(|fields| fields.retain(|_, value| !value.is_null()));
    serde_json::from_value(arguments).wrap_err("the arguments do not fit this tool")
}

/// Where the caller's relative paths start.
pub fn folder<'a>(project: &'a Project, actor: &'a Actor) -> &'a Path {
    actor.session.root.as_deref().unwrap_or(&project.repo.here)
}
