//! The ways in which a runtime skips a hook without saying so.

pub mod cursor;
mod evidence;
mod trust;

use std::path::PathBuf;
use std::time::Duration;

use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};
use serde_json::Value;

pub use self::evidence::{Surroundings, Wired};
use super::probe;
use super::profile::Profile;
use super::wiring::{self, Hooks, TIMEOUT_SECONDS};
use crate::model::health::Finding;
use crate::model::session::Runtime;

/// Why the runtime would load nothing from this file.
pub fn dropped_because(runtime: Runtime, file: &Wired<'_>) -> Vec<String> {
    let text = file.text.trim_start_matches('\u{feff}');
    let minds_bom = matches!(runtime, Runtime::Codex | Runtime::Gemini);
    let bom = (minds_bom && text.len() < file.text.len())
        .then(|| "it starts with a byte order mark".to_owned());
    let others = match runtime {
        Runtime::Cursor => cursor::dropped_because(file),
        Runtime::Claude | Runtime::Codex => Vec::from_iter(laxness(text, false)),
        Runtime::Gemini => Vec::from_iter(laxness(text, true)),
        Runtime::Copilot | Runtime::Hermes | Runtime::Openclaw => Vec::new(),
    };
    bom.into_iter().chain(others).collect()
}

/// How the file departs from the runtime's documented format, where it is not known what comes of that.
pub fn departures(runtime: Runtime, file: &Wired<'_>) -> Vec<String> {
    match runtime {
        Runtime::Cursor => cursor::departures(file),
        _ => Vec::new(),
    }
}

/// The first thing in `text` that we can read and a strict JSON parser cannot.
fn laxness(text: &str, allow_comments: bool) -> Option<String> {
    let options = ParseOptions {
        allow_comments,
        allow_trailing_commas: false,
        allow_loose_object_property_names: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    let error = parse_to_ast(text, &CollectOptions::default(), &options).err()?;
    Some(format!("line {}: {}", error.line_display(), error.kind()))
}

/// The settings file that turns this runtime's hooks off, if one does.
pub fn switched_off_in(profile: &Profile, around: &Surroundings<'_>) -> Option<PathBuf> {
    let Hooks::Listed { file, .. } = profile.wiring.hooks else { return None };
    let mcp = profile.wiring.mcp.iter().flat_map(|mcp| mcp.file.paths());
    let names = file.paths().chain(mcp);
    let mut paths = names.flat_map(|name| [around.project.join(name), around.home.join(name)]);
    paths.find(|path| wiring::is_switched_off(&(around.read)(path)))
}

/// Our entry for the event that comes before a tool.
pub fn gate_entry(runtime: Runtime, settings: &Value) -> Option<&Value> {
    let entries = settings["hooks"][probe::event(runtime)].as_array()?;
    entries.iter().find(|entry| wiring::is_our_entry(entry))
}

/// How long the runtime gives the hook in `entry`, if the entry says.
pub fn timeout(profile: &Profile, entry: &Value) -> Option<Duration> {
    let Hooks::Listed { entry: model, .. } = profile.wiring.hooks else { return None };
    let number = |entry: &Value| {
        let group = entry["hooks"].as_array().into_iter().flatten();
        let hook = group.chain([entry]).find(|hook| wiring::is_our_entry(hook))?;
        hook["timeout"].as_f64().or(hook["timeoutSec"].as_f64())
    };
    // What we would write tells which unit this runtime counts in.
    let ours = number(&model(probe::event(profile.runtime)))?;
    Duration::try_from_secs_f64(number(entry)? / ours * TIMEOUT_SECONDS as f64).ok()
}

/// Whether the user has let the runtime run this file's hooks, where that can be read.
pub fn trust(runtime: Runtime, file: &Wired<'_>, around: &Surroundings<'_>) -> Option<Finding> {
    match runtime {
        Runtime::Codex => Some(trust::codex(file, around)),
        Runtime::Gemini if file.is_project => Some(trust::gemini(around)),
        _ => None,
    }
}
