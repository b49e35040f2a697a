//! The token counts in the rows of a client's transcript.

use serde_json::Value;

use crate::model::turn::Transcript;

/// Adds what one row says to the counts so far.
pub type CountRow = fn(row: &str, &mut Transcript);

/// Tokens read from the cache fill the context, but are not counted as spent again.
pub fn claude(row: &str, transcript: &mut Transcript) {
    let Some(row) = parse_if_it_has(row, "\"usage\"") else { return };
    let message = &row["message"];
    let usage = &message["usage"];
    let spent = sum(usage, &["input_tokens", "cache_creation_input_tokens", "output_tokens"]);
    // The client's own messages, such as errors, come with counts of zero.
    let Some(spent) = spent.filter(|spent| *spent > 0) else { return };
    let id = message["id"].as_str().unwrap_or_default();
    let repeated = transcript.last.take().filter(|(last, _)| !id.is_empty() && last == id);
    let added = spent.saturating_sub(repeated.map_or(0, |(_, counted)| counted));
    transcript.tokens = Some(transcript.tokens.unwrap_or(0).saturating_add(added));
    transcript.last = Some((id.to_owned(), spent));
    if row["isSidechain"] != true {
        let cached = usage["cache_read_input_tokens"].as_i64().unwrap_or(0);
        transcript.context = Some(spent.saturating_add(cached));
    }
}

pub fn codex(row: &str, transcript: &mut Transcript) {
    let Some(row) = parse_if_it_has(row, "\"token_count\"") else { return };
    let info = &row["payload"]["info"];
    let total = &info["total_token_usage"];
    let Some(tokens) = total["total_tokens"].as_i64() else { return };
    let cached = total["cached_input_tokens"].as_i64().unwrap_or(0);
    transcript.tokens = Some(tokens.saturating_sub(cached));
    transcript.context = info["last_token_usage"]["total_tokens"].as_i64();
    transcript.window = info["model_context_window"].as_i64().or(transcript.window);
}

/// Most rows are a tool's output, and too long to parse for nothing.
fn parse_if_it_has(row: &str, word: &str) -> Option<Value> {
    row.contains(word).then(|| serde_json::from_str(row).ok())?
}

fn sum(usage: &Value, keys: &[&str]) -> Option<i64> {
    keys.iter().filter_map(|key| usage[key].as_i64()).reduce(i64::saturating_add)
}
