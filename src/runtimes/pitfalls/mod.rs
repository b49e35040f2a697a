//! The ways in which a runtime skips a hook without saying so.

pub mod cursor;
pub(super) mod known;

use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;

pub use self::known::Wired;
use super::profile::Profile;
use super::surroundings::Surroundings;
use super::wiring::{self, Hooks, TIMEOUT_SECONDS};

/// The settings file that turns this runtime's hooks off, and that no stronger one overrules.
pub fn switched_off_in(profile: &Profile, around: &Surroundings<'_>) -> Option<PathBuf> {
    let known = &profile.pitfalls;
    let allows_only_its_own = |file: &&str| {
        let settings = around.settings(file);
        known.managed_hooks_only.is_some_and(|key| settings[key] == true)
            && !wiring::is_our_entry(&settings["hooks"])
    };
    let strongest_switch = || {
        let says = |file| Some((file, (known.are_hooks_on)(&around.settings(file))?));
        let (file, is_on) = all_settings(profile).find_map(says)?;
        (!is_on).then_some(file)
    };
    let exclusive = known.managed_settings.iter().copied().find(allows_only_its_own);
    exclusive.or_else(strongest_switch).map(|file| around.locate(file))
}

/// The settings file that keeps this runtime from starting our MCP server.
pub fn server_excluded_in(profile: &Profile, around: &Surroundings<'_>) -> Option<PathBuf> {
    let excludes =
        |file: &&str| (profile.pitfalls.excludes_server)(&around.settings(file), around.project);
    all_settings(profile).find(excludes).map(|file| around.locate(file))
}

fn all_settings(profile: &Profile) -> impl Iterator<Item = &'static str> {
    profile.pitfalls.managed_settings.iter().chain(profile.pitfalls.settings).copied()
}

/// Our entry for the event that comes before a tool.
pub fn gate_entry<'a>(profile: &Profile, settings: &'a Value) -> Option<&'a Value> {
    let entries = settings["hooks"][profile.probe.event].as_array()?;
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
    let ours = number(&model(profile.probe.event))?;
    Duration::try_from_secs_f64(number(entry)? / ours * TIMEOUT_SECONDS as f64).ok()
}
