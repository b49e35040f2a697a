//! Reads back which runtimes are wired, and through which files.

use std::path::{Path, PathBuf};

use serde_json::Value;
use strum::VariantArray;

use super::catalog::{self, InstallLevel};
use super::document::Format;
use super::files;
use super::site::SetupSite;
use crate::runtimes::Profile;
use crate::runtimes::pitfalls::Wired;
use crate::runtimes::wiring::{self, Hooks};

/// A runtime's hook file that mentions Signalbox.
pub struct HookFile {
    pub scope: InstallLevel,
    pub path: PathBuf,
    pub text: String,
    /// What it holds, or why it cannot be parsed. Null for a plugin.
    pub settings: Result<Value, String>,
}

impl HookFile {
    pub fn command(&self) -> Option<&str> {
        wiring::our_command(&self.settings.as_ref().ok()?["hooks"])
    }

    /// Whether `init` would leave it as it is.
    pub fn is_up_to_date(&self, site: SetupSite<'_>, profile: &Profile) -> bool {
        let pieces = catalog::hooks(profile, self.scope, self.scope.root(site));
        let own = pieces.iter().find(|piece| piece.path == self.path);
        own.is_some_and(|piece| piece.added(Some(&self.text)).is_ok_and(|text| text == self.text))
    }

    pub fn wired(&self) -> Option<Wired<'_>> {
        let settings = self.settings.as_ref().ok()?;
        let is_project = self.scope == InstallLevel::Project;
        Some(Wired { path: &self.path, text: &self.text, settings, is_project })
    }

    /// A sentence for each reason why the runtime would load nothing from it.
    pub fn dropped(&self, site: SetupSite<'_>, profile: &Profile) -> Vec<String> {
        let reasons = self.wired().map(|wired| (profile.pitfalls.dropped_because)(&wired));
        let title = profile.title;
        let name = site.name_of(&self.path);
        reasons
            .iter()
            .flatten()
            .map(|reason| format!("{title} ignores all of {name}: {reason}."))
            .collect()
    }
}

/// The files through which a runtime is wired to Signalbox.
pub fn installed(site: SetupSite<'_>, profile: &Profile) -> Vec<HookFile> {
    let find = |&scope: &InstallLevel| hook_file(profile, scope, scope.root(site));
    InstallLevel::VARIANTS.iter().filter_map(find).collect()
}

/// The runtime's hook file under `root`, if Signalbox is in it.
pub fn hook_file(profile: &Profile, scope: InstallLevel, root: &Path) -> Option<HookFile> {
    let path = scope.hook_file(profile, root)?;
    let text = files::read(&path).ok()??;
    let settings = match profile.wiring.hooks {
        Hooks::Listed { .. } => Format::of(&path).read(&text).map_err(|error| error.to_string()),
        Hooks::Plugin { .. } => Ok(Value::Null),
    };
    let is_wired = match &settings {
        Ok(Value::Null) => text.contains("--hook"),
        Ok(settings) => wiring::is_our_entry(&settings["hooks"]),
        Err(_) => text.contains(wiring::SERVER_NAME),
    };
    is_wired.then_some(HookFile { scope, path, text, settings })
}
