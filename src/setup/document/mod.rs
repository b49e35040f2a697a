//! Config files as their owners wrote them.
//!
//! Callers read a file as a plain value, change that, and ask for the text to follow. Each format
//! touches only the parts that differ, and the result is read back before anyone may save it.

mod json;
mod lists;
mod toml;
mod yaml;

use std::path::Path;

use color_eyre::eyre::{Result, ensure};
use serde_json::{Value, json};

#[derive(Clone, Copy)]
pub enum Format {
    Json,
    Toml,
    Yaml,
}

impl Format {
    pub fn of(path: &Path) -> Self {
        match path.extension().and_then(|extension| extension.to_str()) {
            Some("toml") => Self::Toml,
            Some("yaml" | "yml") => Self::Yaml,
            _ => Self::Json,
        }
    }

    /// The table that `text` holds. An error names the line.
    pub fn read(self, text: &str) -> Result<Value> {
        let text = text.trim_start_matches('\u{feff}');
        let value = match self {
            Self::Json => json::read(text)?,
            Self::Toml => toml::read(text)?,
            Self::Yaml => yaml::read(text)?,
        };
        ensure!(
            value.is_object() || value.is_null(),
            "line 1: it does not hold a table of settings"
        );
        Ok(if value.is_null() { json!({}) } else { value })
    }

    /// `text`, changed as little as possible to hold `wanted`.
    pub fn rewrite(self, text: &str, wanted: &Value) -> Result<String> {
        let present = self.read(text)?;
        if present == *wanted {
            return Ok(text.to_owned());
        }
        let edited = match self {
            Self::Json => json::rewrite(text, wanted)?,
            Self::Toml => toml::rewrite(text, &present, wanted)?,
            Self::Yaml => yaml::rewrite(text, &present, wanted)?,
        };
        let is_faithful = self.read(&edited).is_ok_and(|value| value == *wanted);
        ensure!(is_faithful, "its layout (an anchor or a repeated key?) cannot be edited safely");
        Ok(edited)
    }
}
