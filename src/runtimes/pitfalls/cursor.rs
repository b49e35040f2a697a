//! What makes Cursor drop a hooks file, and the settings that get in an agent's way.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Surroundings, Wired};
use crate::model::health::Finding;
use crate::model::text::some_of;
use crate::runtimes::cursor::{EVENTS, PERMISSIONS_FILE};
use crate::runtimes::wiring::strings;

pub const APPROVAL_KEY: &str = "approvalMode";
pub const APPROVAL_MODES: [&str; 2] = ["allowlist", "unrestricted"];
const SANDBOX_FILE: &str = ".cursor/sandbox.json";

pub(super) fn dropped_because(file: &Wired<'_>, text: &str) -> Vec<String> {
    let mut reasons = Vec::new();
    let links = file.path.ancestors().take(2).filter(|path| file.is_project && path.is_symlink());
    reasons.extend(links.map(|link| format!("{} is a symlink", link.display())));
    reasons.extend(misread(text, file.settings));
    if file.settings["version"].as_u64().unwrap_or(0) == 0 {
        reasons.push(r#"it lacks `"version": 1`"#.to_owned());
    }
    for (event, entries) in file.settings["hooks"].as_object().into_iter().flatten() {
        match entries.as_array() {
            _ if !EVENTS.split_whitespace().any(|known| known == event) => {
                reasons.push(format!("`{event}` is not one of its events"));
            }
            None => reasons.push(format!("`{event}` is not a list")),
            Some(entries) => {
                let flaws = entries.iter().filter_map(flaw);
                reasons.extend(flaws.map(|flaw| format!("a hook for `{event}` {flaw}")));
            }
        }
    }
    reasons
}

/// Cursor cuts out comments without regard to strings, and reads the rest as strict JSON.
fn misread(text: &str, meant: &Value) -> Option<String> {
    let lines = text.lines().map(|line| line.split("//").next().unwrap_or(line));
    let mut plain = lines.collect::<Vec<_>>().join("\n");
    while let Some(start) = plain.find("/*")
        && let Some(length) = plain[start + 2..].find("*/")
    {
        let comment = start..start + length + 4;
        let breaks = "\n".repeat(plain[comment.clone()].matches('\n').count());
        plain.replace_range(comment, &breaks);
    }
    let read = serde_json::from_str::<Value>(&plain);
    let victim = strings(meant).into_iter().find(|text| text.contains("//") || text.contains("/*"));
    match (read, victim) {
        (Ok(read), _) if read == *meant => None,
        (_, Some(victim)) => Some(format!("it takes the `//` or `/*` in `{victim}` for a comment")),
        (read, None) => read.err().map(|error| format!("it is not strict JSON: {error}")),
    }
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

pub fn permissions(around: &Surroundings<'_>) -> Option<Finding> {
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
        Finding::fail(CHECK, aborts(&format!("has the key `{key}`")), "Remove that key.")
    } else {
        Finding::ok(CHECK, format!("{PERMISSIONS_FILE} has an allow list."))
    })
}

/// Whether a sandboxed shell may reach `hosts`.
pub fn network(around: &Surroundings<'_>, hosts: &[String]) -> Option<Finding> {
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

pub fn approval(around: &Surroundings<'_>) -> Finding {
    let settings = (around.read)(&cli_config(around.home));
    let mode = settings[APPROVAL_KEY].as_str().unwrap_or("not set");
    let message = format!(
        "The CLI's approval mode is {mode}; `doctor --cursor-approval MODE` changes it. \
         The IDE's cannot be read: confirm it in Cursor's settings."
    );
    Finding::ok("cursor.approval", message)
}
