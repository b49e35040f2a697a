//! Makes a config of a file's entries, setting aside only those that are wrong.

use toml::{Table, Value};

use super::policy::Config;

/// One key of the file, with its value.
pub struct ConfigEntry {
    /// Its section, its key and so on.
    pub path: Vec<String>,
    pub value: Value,
    /// Where in the file it starts, and where each element does if it is a list.
    pub offset: usize,
    pub element_offsets: Vec<usize>,
}

/// Why something in the file was set aside.
pub struct Mistake {
    pub offset: usize,
    pub key: String,
    pub cause: String,
}

impl ConfigEntry {
    fn mistake(&self, offset: usize, cause: impl Into<String>) -> Mistake {
        let key = self.path.last().cloned().unwrap_or_default();
        Mistake { offset, key, cause: cause.into() }
    }

    /// Its value with all that is wrong taken out, if anything is left.
    fn sound_value(&self, mistakes: &mut Vec<Mistake>) -> Option<Value> {
        let mut check = |value: Value, offset| {
            let checked = accept(&self.path, value);
            checked.map_err(|cause| mistakes.push(self.mistake(offset, cause))).ok()
        };
        let is_list_wanted = || accept(&self.path, Value::Array(Vec::new())).is_ok();
        match self.value.as_array().filter(|list| !list.is_empty() && is_list_wanted()) {
            None => check(self.value.clone(), self.offset),
            Some(list) => {
                let sound: Vec<_> = std::iter::zip(list, &self.element_offsets)
                    .filter(|&(it, &offset)| check(vec![it.clone()].into(), offset).is_some())
                    .map(|(element, _)| element.clone())
                    .collect();
                (!sound.is_empty()).then_some(Value::Array(sound))
            }
        }
    }
}

/// The config that the sound entries make, and the keys in them that mean nothing.
pub fn assemble(entries: &[ConfigEntry], mistakes: &mut Vec<Mistake>) -> (Config, Vec<String>) {
    // Nearly every file is sound as a whole, and the hook reads it on every call.
    let mut whole = Table::new();
    let is_plain =
        |it: &ConfigEntry| !is_garbled(&it.value) && insert(&mut whole, &it.path, it.value.clone());
    if entries.iter().all(is_plain)
        && let Ok(assembled) = deserialize(whole)
    {
        return assembled;
    }
    let mut sound = Table::new();
    for entry in entries {
        if let Some(value) = entry.sound_value(mistakes)
            && !insert(&mut sound, &entry.path, value)
        {
            mistakes.push(entry.mistake(entry.offset, "it is set twice, and the first counts"));
        }
    }
    deserialize(sound).unwrap_or_else(|cause| {
        mistakes.push(Mistake { offset: 0, key: String::new(), cause });
        Default::default()
    })
}

/// The value in the form in which the key takes it, or why it does not.
fn accept(path: &[String], value: Value) -> Result<Value, String> {
    if is_garbled(&value) {
        return Err("it is not saved as UTF-8".to_owned());
    }
    let try_alone = |value: Value| {
        let mut table = Table::new();
        insert(&mut table, path, value.clone());
        deserialize(table).map(|_| value)
    };
    // As written first, since case does matter in a path or a command.
    let lower_case = value.as_str().map(|text| Value::from(text.trim().to_lowercase()));
    try_alone(value).or_else(|cause| lower_case.and_then(|it| try_alone(it).ok()).ok_or(cause))
}

fn is_garbled(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains(char::REPLACEMENT_CHARACTER),
        Value::Array(list) => list.iter().any(is_garbled),
        _ => false,
    }
}

/// False if the place is taken.
fn insert(table: &mut Table, path: &[String], value: Value) -> bool {
    match path {
        [] => false,
        [key] => match table.get(key) {
            // A section may be opened again.
            Some(earlier) => earlier.is_table() && value.is_table(),
            None => table.insert(key.clone(), value).is_none(),
        },
        [section, rest @ ..] => {
            let inner = table.entry(section).or_insert_with(|| Table::new().into());
            inner.as_table_mut().is_some_and(|inner| insert(inner, rest, value))
        }
    }
}

fn deserialize(table: Table) -> Result<(Config, Vec<String>), String> {
    let mut unknown_keys = Vec::new();
    let config = serde_ignored::deserialize(table, |key| unknown_keys.push(key.to_string()));
    Ok((config.map_err(|error| error.message().to_owned())?, unknown_keys))
}
