//! What makes Cursor drop a hooks file, and the settings that get in an agent's way.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::known::{Pitfalls, Wired};
use crate::model::health::Finding;
use crate::model::text::{is_among, some_of};
use crate::runtimes::surroundings::Surroundings;
use crate::runtimes::wiring::command::strings;

pub(in crate::runtimes) const PITFALLS: Pitfalls = Pitfalls {
    dropped_because,
    departures,
    others: |around, needs| {
        let findings = [permissions(around), network(around, &needs.hosts), Some(approval(around))];
        findings.into_iter().flatten().collect()
    },
    ..Pitfalls::NONE
};

/// Every event that Cursor documents. One other name in a hooks file makes it drop the whole file.
const EVENTS: &str = "sessionStart sessionEnd beforeSubmitPrompt preToolUse postToolUse postToolUseFailure \
    beforeShellExecution afterShellExecution beforeMCPExecution afterMCPExecution beforeReadFile afterFileEdit \
    subagentStart subagentStop stop preCompact afterAgentResponse afterAgentThought beforeTabFileRead \
    afterTabFileEdit workspaceOpen";

/// The CLI's permissions file, and what `init` allows in it.
pub const PERMISSIONS_FILE: &str = ".cursor/cli.json";
pub const PERMISSIONS: [&str; 2] = ["Shell(signalbox)", "Mcp(signalbox:*)"];
pub const APPROVAL_KEY: &str = "approvalMode";
pub const APPROVAL_MODES: [&str; 2] = ["allowlist", "unrestricted"];
const SANDBOX_FILE: &str = ".cursor/sandbox.json";

/// What Cursor's users have seen it ignore a whole file for.
fn dropped_because(file: &Wired<'_>) -> Vec<String> {
    let mut reasons = Vec::new();
    if file.is_project && file.path.is_symlink() {
        reasons.push("it is a symlink".to_owned());
    }
    if file.settings["version"].is_null() {
        reasons.push(r#"it lacks `"version": 1`"#.to_owned());
    }
    for (event, entries) in file.settings["hooks"].as_object().into_iter().flatten() {
        if !is_among(EVENTS, event) {
            reasons.push(format!("`{event}` is not one of its events"));
        }
        let has_url =
            |entry: &Value| entry["command"].as_str().is_some_and(|it| it.contains("://"));
        if entries.as_array().is_some_and(|entries| entries.iter().any(has_url)) {
            reasons.push(format!("a command for `{event}` has a URL in it"));
        }
    }
    reasons
}

fn departures(file: &Wired<'_>) -> Vec<String> {
    let mut departures = Vec::new();
    if let Some(mark) = file.byte_order_mark() {
        departures.push(mark);
    } else if let Err(error) = serde_json::from_str::<Value>(file.text) {
        departures.push(format!("it is not strict JSON: {error}"));
    }
    let version = &file.settings["version"];
    if !version.is_null() && version.as_u64().unwrap_or(0) == 0 {
        departures.push(format!("its `version` {version} is not a whole number above 0"));
    }
    for (event, entries) in file.settings["hooks"].as_object().into_iter().flatten() {
        let Some(entries) = entries.as_array() else {
            departures.push(format!("`{event}` is not a list"));
            continue;
        };
        let flaws = entries.iter().filter_map(flaw);
        departures.extend(flaws.map(|flaw| format!("a hook for `{event}` {flaw}")));
    }
    departures
}

fn flaw(entry: &Value) -> Option<String> {
    let body = if entry["type"] == "prompt" { "prompt" } else { "command" };
    if entry[body].as_str().is_none_or(str::is_empty) {
        return Some(format!("has no `{body}`"));
    }
    entry.as_object()?.iter().find_map(|(key, value)| {
        let (is_valid, wanted) = match key.as_str() {
            "type" => (*value == "command" || *value == "prompt", "`command` or `prompt`"),
            "timeout" => (value.as_f64().is_some_and(|seconds| seconds > 0.0), "a number above 0"),
            "failClosed" => (value.is_boolean(), "true or false"),
            "loop_limit" => (value.is_null() || value.is_u64(), "a whole number or null"),
            "matcher" => (value.as_str().is_some_and(is_matcher), "a regular expression"),
            _ => return None,
        };
        (!is_valid).then(|| format!("has the `{key}` {value}, which is not {wanted}"))
    })
}

/// JavaScript's dialect is laxer than Rust's, so only the mistakes that both reject count.
fn is_matcher(pattern: &str) -> bool {
    const MISTAKES: [&str; 5] = [
        "unclosed group",
        "unopened group",
        "repetition operator missing expression",
        "invalid character class range",
        "incomplete escape sequence",
    ];
    let Err(error) = regex_automata::util::syntax::parse(pattern) else { return true };
    let error = error.to_string();
    let is_class_open =
        error.contains("unclosed character class") && pattern.rfind('[') > pattern.rfind(']');
    pattern == "*" || !(is_class_open || MISTAKES.iter().any(|mistake| error.contains(mistake)))
}

fn permissions(around: &Surroundings<'_>) -> Option<Finding> {
    const CHECK: &str = "cursor.permissions";
    let path = Some(around.project.join(PERMISSIONS_FILE)).filter(|path| path.exists())?;
    let settings = (around.read)(&path);
    let aborts =
        |flaw: &str| format!("{PERMISSIONS_FILE} {flaw}, which aborts every run of the CLI.");
    let Some(table) = settings.as_object() else {
        return Some(Finding::fail(CHECK, aborts("is not valid JSON"), "Mend it, or delete it."));
    };
    Some(if !settings["permissions"]["allow"].is_array() {
        let fix = "Run `signalbox init --runtime cursor`, which adds one.";
        Finding::fail(CHECK, aborts("has no allow list"), fix)
    } else if let Some(key) = table.keys().find(|&key| key != "permissions") {
        let message =
            format!("{PERMISSIONS_FILE} has the key `{key}`, but is only for permissions.");
        Finding::warn(CHECK, message, "Remove that key.")
    } else {
        Finding::ok(CHECK, format!("{PERMISSIONS_FILE} has an allow list."))
    })
}

/// Whether a sandboxed shell may reach `hosts`.
fn network(around: &Surroundings<'_>, hosts: &[String]) -> Option<Finding> {
    const CHECK: &str = "cursor.network";
    let policies = [around.project, around.home]
        .map(|root| (around.read)(&root.join(SANDBOX_FILE))["networkPolicy"].clone());
    let default = policies.iter().find_map(|policy| policy["default"].as_str());
    let is_in = |list: &str, host: &str| {
        let mut patterns = policies.iter().flat_map(|policy| strings(&policy[list]));
        patterns.any(|pattern| covers(&pattern.to_lowercase(), &host.to_lowercase()))
    };
    let is_closed =
        |host: &&String| is_in("deny", host) || !(is_in("allow", host) || default == Some("allow"));
    let closed: Vec<_> = hosts.iter().filter(is_closed).collect();
    if closed.is_empty() {
        let message = "Cursor's sandbox allows every declared host.";
        return (!hosts.is_empty()).then(|| Finding::ok(CHECK, message));
    }
    Some(Finding::warn(
        CHECK,
        format!("Cursor's sandbox policy does not allow {}.", some_of(closed, 10)),
        format!("In {SANDBOX_FILE}, list them in networkPolicy.allow and not in its deny."),
    ))
}

fn covers(pattern: &str, host: &str) -> bool {
    pattern.strip_prefix('*').map_or(pattern == host, |suffix| host.ends_with(suffix))
}

/// The file that holds the CLI's approval mode.
pub fn cli_config(home: &Path) -> PathBuf {
    let folder = std::env::var_os("CURSOR_CONFIG_DIR").map_or(home.join(".cursor"), PathBuf::from);
    folder.join("cli-config.json")
}

fn approval(around: &Surroundings<'_>) -> Finding {
    let settings = (around.read)(&cli_config(around.home));
    let mode = settings[APPROVAL_KEY].as_str().unwrap_or("not set");
    let message = format!(
        "The CLI's approval mode is {mode}; `doctor --cursor-approval MODE` changes it. \
         The IDE's cannot be read: confirm it in Cursor's settings."
    );
    Finding::ok("cursor.approval", message)
}
