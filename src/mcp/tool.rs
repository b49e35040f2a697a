//! What a tool is: its definition for the client, and the function behind it.

use color_eyre::Result;
use serde_json::{Map, Value, json};

use crate::core::sessions::actor::Actor;
use crate::service::project::Project;

pub struct McpTool {
    pub name: &'static str,
    pub description: &'static str,
    pub required: &'static [ToolParameter],
    pub optional: &'static [ToolParameter],
    /// Says where the rest of an answer is, when that has to be cut. `None` for a tool that keeps
    /// its answers short by itself, since what was cut from them could not be had again.
    pub rest: Option<&'static str>,
    pub run: fn(&Project, &Actor, Value) -> Result<String>,
}

/// A name, a type and a description.
pub struct ToolParameter(pub &'static str, pub ParameterKind, pub &'static str);

pub enum ParameterKind {
    Text,
    Texts,
    OneOf(&'static [&'static str]),
}

impl McpTool {
    pub fn schema(&self) -> Map<String, Value> {
        let property = |ToolParameter(name, kind, description): &ToolParameter| {
            let schema = match kind {
                ParameterKind::Text => json!({"type": "string", "description": description}),
                ParameterKind::Texts => {
                    json!({"type": "array", "items": {"type": "string"}, "description": description})
                }
                ParameterKind::OneOf(values) => {
                    json!({"type": "string", "enum": values, "description": description})
                }
            };
            ((*name).to_owned(), schema)
        };
        let properties = self.required.iter().chain(self.optional).map(property).collect();
        let required = self.required.iter().map(|parameter| parameter.0).collect();
        let fields = [
            ("type", json!("object")),
            ("properties", Value::Object(properties)),
            ("required", required),
        ];
        fields.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
    }
}
