//! Consent that only the user can give, read from where each runtime records it.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::evidence::{Surroundings, Wired};
use crate::model::health::Finding;
use crate::model::text::some_of;
use crate::runtimes::wiring::is_our_entry;

pub fn codex(file: &Wired<'_>, around: &Surroundings<'_>) -> Finding {
    const CHECK: &str = "codex.trust";
    const FIX: &str = "Start `codex` here, and trust the project and its hooks (`/hooks`).";
    let home = std::env::var_os("CODEX_HOME").map_or(around.home.join(".codex"), PathBuf::from);
    let config = (around.read)(&home.join("config.toml"));
    let project = &config["projects"][around.project.to_string_lossy().as_ref()];
    if file.is_project && project["trust_level"] != "trusted" {
        return Finding::warn(
            CHECK,
            "Codex does not trust this project, so it skips its hooks.",
            FIX,
        );
    }
    let path = file.path.display();
    let mut untrusted = Vec::new();
    for (event, groups) in file.settings["hooks"].as_object().into_iter().flatten() {
        for (group_at, group) in groups.as_array().into_iter().flatten().enumerate() {
            let mut hooks = group["hooks"].as_array().into_iter().flatten();
            let Some(hook_at) = hooks.position(is_our_entry) else { continue };
            let key = format!("{path}:{}:{group_at}:{hook_at}", snake_case(event));
            let state = &config["hooks"]["state"][key];
            let hash = codex_hash(event, group, &group["hooks"][hook_at]);
            if state["trusted_hash"] != hash || state["enabled"] == false {
                untrusted.push(event);
            }
        }
    }
    if untrusted.is_empty() {
        return Finding::ok(CHECK, format!("Codex trusts Signalbox's hooks in {path}."));
    }
    let events = some_of(untrusted, 3);
    let message =
        format!("`codex exec` silently skips the new or changed hooks in {path}: {events}.");
    Finding::warn(CHECK, message, FIX)
}

/// What Codex stores on being told to trust a hook, so that any change to it is asked about again.
fn codex_hash(event: &str, group: &Value, hook: &Value) -> String {
    let mut handler = json!({"async": false});
    for (key, value) in hook.as_object().into_iter().flatten() {
        handler[key] = value.clone();
    }
    let mut identity = json!({"event_name": snake_case(event), "hooks": [handler]});
    if let Some(matcher) = group.get("matcher") {
        identity["matcher"] = matcher.clone();
    }
    identity.sort_all_objects();
    let hex: String =
        Sha256::digest(identity.to_string()).iter().map(|byte| format!("{byte:02x}")).collect();
    format!("sha256:{hex}")
}

pub fn gemini(around: &Surroundings<'_>) -> Finding {
    const CHECK: &str = "gemini.trust";
    let settings = (around.read)(&around.home.join(".gemini/settings.json"));
    let folders = (around.read)(&around.home.join(".gemini/trustedFolders.json"));
    let rulings = folders.as_object().into_iter().flatten().filter_map(|(folder, level)| {
        let folder = Path::new(folder);
        let reach = if level == "TRUST_PARENT" { folder.parent()? } else { folder };
        around
            .project
            .starts_with(reach)
            .then_some((folder.iter().count(), level != "DO_NOT_TRUST"))
    });
    let is_trusted = rulings.max().is_some_and(|(_, is_trusted)| is_trusted);
    if is_trusted || settings["security"]["folderTrust"]["enabled"] == false {
        return Finding::ok(CHECK, "Gemini CLI trusts this folder.");
    }
    let message = "Gemini CLI does not trust this folder, so it skips its hooks.";
    Finding::warn(CHECK, message, "Start `gemini` here and trust the folder.")
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for letter in name.chars() {
        if letter.is_ascii_uppercase() && !snake.is_empty() {
            snake.push('_');
        }
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}
