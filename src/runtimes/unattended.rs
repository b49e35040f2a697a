//! A client that nobody watches: keeping it to itself, and reading what no hook reports in its output.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::model::session::Runtime;

/// How many lines from the end a client says why it has given up.
const LAST_WORDS: usize = 5;
/// What stops every task alike, and the words by which it is known.
const OUTAGES: [(&str, &[&str]); 2] = [
    (
        "it has met its rate limit",
        &["too many requests", "rate limit", "usage limit", "resource exhausted", "quota", "429"],
    ),
    (
        "it is not signed in, or has no credit",
        &["authentication", "unauthorized", "invalid api key", "billing error", "credit balance"],
    ),
];
/// Codex names no tool, so each sign comes with what it stands for.
const CODEX_DENIALS: [(&str, &str); 5] = [
    ("patch: declined", "file changes"),
    ("patch rejected", "file changes"),
    ("execution approval is not supported", "commands"),
    ("Read-only file system", "writes by commands"),
    ("Operation not permitted", "writes by commands"),
];

/// The options that keep an interactive chat in its own process, with its own environment.
pub fn by_itself(runtime: Runtime) -> &'static [&'static str] {
    // Codex's terminals share a server, which has the ports of the first and would end with it.
    if runtime == Runtime::Codex { &["--no-daemon"] } else { &[] }
}

/// What its `output` says that it was denied.
pub fn denials(runtime: Runtime, output: &str) -> BTreeSet<String> {
    let in_line = match runtime {
        Runtime::Codex => codex_denials,
        Runtime::Gemini => gemini_denials,
        _ => claude_denials,
    };
    output.lines().flat_map(in_line).collect()
}

/// Why a client can do no task at all for now, if an error of its own says so.
pub fn outage(error: &str) -> Option<&'static str> {
    let error = error.to_lowercase();
    let spaced = error.replace('_', " ");
    // Not inside a name or a place, such as `test_authentication` or `cart.py:429`.
    let is_apart =
        |at: usize| !error[..at].ends_with(|c: char| c.is_alphanumeric() || "_/:".contains(c));
    let is_said = |sign: &&str| spaced.match_indices(sign).any(|(at, _)| is_apart(at));
    OUTAGES.iter().find(|(_, signs)| signs.iter().any(is_said)).map(|(why, _)| *why)
}

/// The output can echo the prompt, so only an error counts.
pub fn outage_in_output(output: &str) -> Option<&'static str> {
    let last = output.lines().rev().take(LAST_WORDS);
    last.filter(|line| line.to_lowercase().contains("error")).find_map(outage)
}

fn claude_denials(line: &str) -> Vec<String> {
    let result: Value = serde_json::from_str(line).unwrap_or_default();
    let denials = result["permission_denials"].as_array().into_iter().flatten();
    denials.filter_map(|it| it["tool_name"].as_str().map(str::to_owned)).collect()
}

fn codex_denials(line: &str) -> Vec<String> {
    let met = CODEX_DENIALS.iter().filter(|(sign, _)| line.contains(sign));
    met.map(|(_, what)| (*what).to_owned()).collect()
}

/// It is not offered a tool that would need asking, so calling one finds none.
fn gemini_denials(line: &str) -> Vec<String> {
    let failure = line.strip_prefix("Error executing tool ").and_then(|it| it.split_once(": "));
    let is_denial = |(tool, why): &(&str, &str)| {
        why.starts_with(&format!("Tool \"{tool}\" not found")) || why.contains("denied by policy")
    };
    Vec::from_iter(failure.filter(is_denial).map(|(tool, _)| tool.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_task_about_rate_limits_is_not_one() {
        let error = "ERROR: exceeded retry limit, last status: 429 Too Many Requests";
        assert_eq!(outage_in_output(error), Some("it has met its rate limit"));
        let error = "[API Error: You have exhausted your daily quota on this model.]";
        assert_eq!(outage_in_output(error), Some("it has met its rate limit"));
        assert_eq!(outage_in_output("error: test_authentication failed at cart.py:429"), None);
        assert_eq!(outage_in_output("user\nAdd a rate limit\nhook: SessionStart"), None);
    }
}
