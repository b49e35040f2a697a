//! TOML, edited table by table.

use color_eyre::eyre::{Result, eyre};
use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table, TableLike};

use crate::config;

pub fn read(text: &str) -> Result<Value> {
    toml::from_str(text).map_err(|error| eyre!("line {}", config::locate(text, &error)))
}

pub fn rewrite(text: &str, present: &Value, wanted: &Value) -> Result<String> {
    let mut document: DocumentMut = text.parse()?;
    edit(document.as_table_mut(), present, wanted)?;
    Ok(document.to_string())
}

fn edit(table: &mut dyn TableLike, present: &Value, wanted: &Value) -> Result<()> {
    let fields = |value: &Value| value.as_object().cloned().unwrap_or_default();
    for name in fields(present).keys().filter(|name| wanted.get(name).is_none()) {
        table.remove(name);
    }
    for (name, value) in fields(wanted).iter().filter(|(name, value)| present[name] != **value) {
        if !table.contains_key(name) {
            let mut child = Table::new();
            child.set_implicit(true);
            // An inline table turns this into one of its own kind.
            table.insert(name, if value.is_object() { Item::Table(child) } else { "".into() });
        }
        match table.get_mut(name) {
            Some(item) if value.is_object() => {
                let child = item.as_table_like_mut().ok_or(eyre!("`{name}` is not a table"))?;
                edit(child, &present[name], value)?;
            }
            Some(Item::Value(old)) => {
                // Our values are strings and lists of them, which JSON and TOML write alike.
                let decor = old.decor().clone();
                *old = value.to_string().parse()?;
                *old.decor_mut() = decor;
            }
            _ => {}
        }
    }
    Ok(())
}
