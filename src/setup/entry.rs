//! Our entries in someone else's settings, added to and taken from plain values.

use color_eyre::eyre::{Result, eyre};
use serde_json::{Map, Value, json};

pub struct ClientEntry {
    /// The keys that lead to it.
    pub keys: Vec<&'static str>,
    pub value: Value,
    pub kind: EntryKind,
}

#[derive(Clone, Copy)]
pub enum EntryKind {
    /// One item of a list, and how to tell an earlier version of it.
    Item(fn(&Value) -> bool),
    /// A table under our own name. Of one that exists, only these keys are kept up to date.
    Table(&'static [&'static str]),
    /// A value that the runtime cannot do without, whoever wrote it.
    Required,
}

impl ClientEntry {
    pub fn add_to(&self, settings: &mut Value) -> Result<()> {
        let misshapen = |shape| eyre!("`{}` is not {shape}", self.keys.join("."));
        let mut slot = settings;
        for &key in &self.keys {
            if slot.is_null() {
                *slot = json!({});
            }
            let table = slot.as_object_mut().ok_or_else(|| misshapen("inside a table"))?;
            slot = table.entry(key).or_insert(Value::Null);
        }
        match (self.kind, slot) {
            (EntryKind::Item(_), slot @ Value::Null) => *slot = json!([self.value]),
            (EntryKind::Item(is_ours), Value::Array(items)) => put(items, &self.value, is_ours),
            (EntryKind::Item(_), _) => return Err(misshapen("a list")),
            (_, slot @ Value::Null) => *slot = self.value.clone(),
            (EntryKind::Table(keys), Value::Object(table)) => {
                table.extend(keys.iter().map(|&key| (key.to_owned(), self.value[key].clone())));
                add_variables(table, &self.value);
            }
            (EntryKind::Table(_), _) => return Err(misshapen("a table")),
            (EntryKind::Required, _) => {}
        }
        Ok(())
    }

    /// Takes it out, along with the lists and tables that held nothing else.
    pub fn remove_from(&self, settings: &mut Value) {
        self.remove_below(&self.keys, settings);
    }

    /// Returns whether `value` should go too.
    fn remove_below(&self, keys: &[&str], value: &mut Value) -> bool {
        match (keys, value, self.kind) {
            ([key, rest @ ..], Value::Object(table), _) => {
                table.get_mut(*key).is_some_and(|child| self.remove_below(rest, child))
                    && table.shift_remove(*key).is_some()
                    && table.is_empty()
            }
            ([], Value::Array(items), EntryKind::Item(is_ours)) if !items.is_empty() => {
                take(items, &|item| is_ours(item) || *item == self.value);
                items.is_empty()
            }
            ([], _, EntryKind::Table(_)) => true,
            _ => false,
        }
    }
}

/// Gives a server's table the variables in `wanted` that it lacks.
fn add_variables(table: &mut Map<String, Value>, wanted: &Value) {
    for (name, value) in wanted["env"].as_object().into_iter().flatten() {
        if let Value::Object(variables) = table.entry("env").or_insert(json!({})) {
            variables.entry(name).or_insert(value.clone());
        }
    }
}

/// Updates our item where it stands, or appends it: Codex keys its trust in a hook by position.
fn put(items: &mut Vec<Value>, wanted: &Value, is_ours: fn(&Value) -> bool) {
    let Some(item) = items.iter_mut().find(|item| is_ours(item) || *item == wanted) else {
        return items.push(wanted.clone());
    };
    match (group(item), wanted["hooks"].get(0)) {
        (Some(hooks), Some(hook)) if !hooks.iter().all(is_ours) => put(hooks, hook, is_ours),
        _ => *item = wanted.clone(),
    }
}

fn take(items: &mut Vec<Value>, is_ours: &dyn Fn(&Value) -> bool) {
    items.retain_mut(|item| {
        !is_ours(item)
            || group(item).is_some_and(|hooks| {
                take(hooks, is_ours);
                !hooks.is_empty()
            })
    });
}

/// The hooks of an item that is a group, to which others may have added their own.
fn group(item: &mut Value) -> Option<&mut Vec<Value>> {
    item.get_mut("hooks")?.as_array_mut()
}
