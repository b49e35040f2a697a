//! What is known to make one runtime skip our hooks, and the checks that several share.

use std::path::Path;

use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};
use serde_json::Value;

use crate::config::DoctorSection;
use crate::model::health::Finding;
use crate::runtimes::surroundings::Surroundings;
use crate::runtimes::wiring::command::strings;
use crate::runtimes::wiring::layout::SERVER_NAME;

pub struct Pitfalls {
    /// Why it would load nothing from this file.
    pub dropped_because: fn(&Wired<'_>) -> Vec<String>,
    /// How the file departs from the documented format, where it is not known what comes of that.
    pub departures: fn(&Wired<'_>) -> Vec<String>,
    /// Whether the user has let it run this file's hooks, where that can be read.
    pub trust: fn(&Wired<'_>, &Surroundings<'_>) -> Option<Finding>,
    /// Its settings files, the strongest first, as [`Surroundings::locate`] takes them.
    pub settings: &'static [&'static str],
    /// An administrator's, which outrank those.
    pub managed_settings: &'static [&'static str],
    /// The key with which an administrator allows no hooks but their own.
    pub managed_hooks_only: Option<&'static str>,
    /// What one file of settings says of hooks, if anything.
    pub are_hooks_on: fn(&Value) -> Option<bool>,
    /// Whether one file of settings keeps our MCP server from this project.
    pub excludes_server: fn(&Value, project: &Path) -> bool,
    /// Whatever else gets in its agents' way.
    pub others: fn(&Surroundings<'_>, &DoctorSection) -> Vec<Finding>,
}

/// A hook file that has Signalbox in it.
pub struct Wired<'a> {
    pub path: &'a Path,
    pub text: &'a str,
    pub settings: &'a Value,
    pub is_project: bool,
}

impl Pitfalls {
    pub const NONE: Self = Self {
        dropped_because: |_| Vec::new(),
        departures: |_| Vec::new(),
        trust: |_, _| None,
        settings: &[],
        managed_settings: &[],
        managed_hooks_only: None,
        are_hooks_on: |_| None,
        excludes_server: |_, _| false,
        others: |_, _| Vec::new(),
    };
}

impl Wired<'_> {
    pub fn byte_order_mark(&self) -> Option<String> {
        self.text.starts_with('\u{feff}').then(|| "it starts with a byte order mark".to_owned())
    }

    /// The first thing in it that we can read and a strict JSON parser cannot.
    pub fn laxness(&self) -> Option<String> {
        self.first_error(false)
    }

    pub fn laxness_besides_comments(&self) -> Option<String> {
        self.first_error(true)
    }

    fn first_error(&self, allow_comments: bool) -> Option<String> {
        let options = ParseOptions {
            allow_comments,
            allow_trailing_commas: false,
            allow_loose_object_property_names: false,
            allow_single_quoted_strings: false,
            ..ParseOptions::default()
        };
        let text = self.text.trim_start_matches('\u{feff}');
        let error = parse_to_ast(text, &CollectOptions::default(), &options).err()?;
        Some(format!("line {}: {}", error.line_display(), error.kind()))
    }
}

pub fn by_disable_all_hooks(settings: &Value) -> Option<bool> {
    settings["disableAllHooks"].as_bool().map(|is_disabled| !is_disabled)
}

pub fn lists_server(list: &Value) -> bool {
    strings(list).contains(&SERVER_NAME)
}

/// For Gemini CLI's lists, which Qwen Code has too.
pub fn is_off_mcp_lists(settings: &Value, _project: &Path) -> bool {
    let allowed = &settings["mcp"]["allowed"];
    lists_server(&settings["mcp"]["excluded"])
        || !strings(allowed).is_empty() && !lists_server(allowed)
}

/// The ruling on the nearest folder around `project`, in Gemini CLI's and Qwen Code's record.
pub fn folder_ruling(folders: &Value, project: &Path) -> Option<bool> {
    let rulings = folders.as_object().into_iter().flatten().filter_map(|(folder, level)| {
        let folder = Path::new(folder);
        let reach = if level == "TRUST_PARENT" { folder.parent()? } else { folder };
        project.starts_with(reach).then_some((folder.iter().count(), level != "DO_NOT_TRUST"))
    });
    rulings.max().map(|(_, is_trusted)| is_trusted)
}

/// `program` is the client's name in the doctor's ids and on the command line.
pub fn folder_trust(program: &str, title: &str, is_trusted: bool) -> Finding {
    let check = format!("{program}.trust");
    if is_trusted {
        return Finding::ok(&check, format!("{title} trusts this folder."));
    }
    let message = format!("{title} does not trust this folder, so it skips its hooks.");
    Finding::warn(&check, message, format!("Start `{program}` here and trust the folder."))
}
