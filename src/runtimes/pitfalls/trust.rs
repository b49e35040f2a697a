//! Consent that only the user can give, read from where each runtime records it.

use std::path::{Path, PathBuf};

use super::{Surroundings, Wired};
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
            if state["trusted_hash"].is_null() || state["enabled"] == false {
                untrusted.push(event);
            }
        }
    }
    if untrusted.is_empty() {
        return Finding::ok(CHECK, format!("Codex has a record of trust for each hook in {path}."));
    }
    let events = some_of(untrusted, 3);
    let message = format!("`codex exec` silently skips the untrusted hooks in {path}: {events}.");
    Finding::warn(CHECK, message, FIX)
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
