//! JSON with comments, edited through its syntax tree.

use color_eyre::eyre::{Result, eyre};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::{Map, Value};

use super::lists::align;

pub fn read(text: &str) -> Result<Value> {
    Ok(parse(text)?.to_serde_value().unwrap_or_default())
}

pub fn rewrite(text: &str, wanted: &Value) -> Result<String> {
    let root = parse(text)?;
    if let Some(fields) = wanted.as_object() {
        edit_object(&root.object_value_or_set(), fields);
    }
    Ok(root.to_string())
}

fn parse(text: &str) -> Result<CstRootNode> {
    let options = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
    CstRootNode::parse(text, &options)
        .map_err(|error| eyre!("line {}: {}", error.line_display(), error.kind()))
}

/// Makes `node` hold `wanted`, or returns false if it has to be replaced.
fn edit(node: &CstNode, wanted: &Value) -> bool {
    match (node.as_object(), node.as_array(), wanted) {
        _ if node.to_serde_value().as_ref() == Some(wanted) => {}
        (Some(object), _, Value::Object(fields)) => edit_object(&object, fields),
        (_, Some(array), Value::Array(items)) => edit_array(&array, items),
        _ => return false,
    }
    true
}

fn edit_object(object: &CstObject, wanted: &Map<String, Value>) {
    for property in object.properties() {
        if property.decoded_name().is_some_and(|name| !wanted.contains_key(&name)) {
            property.remove();
        }
    }
    for (name, value) in wanted {
        match object.get(name) {
            Some(property) if property.value().is_some_and(|node| edit(&node, value)) => {}
            Some(property) => property.set_value(input(value)),
            None => drop(object.append(name, input(value))),
        }
    }
}

fn edit_array(array: &CstArray, wanted: &[Value]) {
    let nodes = array.elements();
    let present: Vec<_> =
        nodes.iter().map(|node| node.to_serde_value().unwrap_or_default()).collect();
    let (fates, added) = align(&present, wanted);
    for (node, fate) in nodes.into_iter().zip(fates) {
        match fate {
            Some(value) if edit(&node, value) => continue,
            Some(value) => drop(array.insert(node.element_index().unwrap_or(0), input(value))),
            None => {}
        }
        node.remove();
    }
    for value in added {
        array.append(input(value));
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields.iter().map(|(name, value)| (name.clone(), input(value))).collect(),
        ),
    }
}
