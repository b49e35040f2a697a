//! What in a runtime's settings keeps Signalbox running.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use super::command::is_our_entry;
use super::layout::Hooks;
use crate::runtimes::registry;

/// Settings files that can switch our hooks off without holding them.
const OTHER_SETTINGS: [&str; 1] = [".claude/settings.json"];

/// Whether a runtime reads hooks from `path`.
pub fn is_hook_file(path: &Path) -> bool {
    hook_files().any(|file| path.ends_with(file))
}

/// The files that runtimes read hooks from, relative to a project or a home folder.
pub fn hook_files() -> impl Iterator<Item = &'static str> {
    let listed = registry::all().filter_map(|profile| match profile.wiring.hooks {
        Hooks::Listed { file, .. } => Some(file.paths()),
        Hooks::Plugin { .. } => None,
    });
    listed.flatten().chain(OTHER_SETTINGS)
}

/// The facts in a hook file that keep Signalbox running. An edit that loses one disarms it.
pub fn armament(settings: &Value) -> BTreeSet<String> {
    let mut facts = BTreeSet::new();
    for (event, entries) in settings["hooks"].as_object().into_iter().flatten() {
        for entry in entries.as_array().into_iter().flatten().filter(|entry| is_our_entry(entry)) {
            // Others may add their own hooks to a group that ours is in.
            let mut own = entry.clone();
            if let Some(group) = own.get_mut("hooks").and_then(Value::as_array_mut) {
                group.retain(is_our_entry);
            }
            own.sort_all_objects();
            facts.insert(format!("{event} {own} {}", settings["version"]));
        }
    }
    if !is_switched_off(settings) {
        facts.insert("hooks are on".to_owned());
    }
    facts
}

/// Whether these settings, of any runtime, turn our hooks off without removing them.
pub fn is_switched_off(settings: &Value) -> bool {
    settings["disableAllHooks"] == true
        || settings["hooksConfig"]["enabled"] == false
        || is_our_entry(&settings["hooksConfig"]["disabled"])
        || settings["features"]["hooks"] == false
}
