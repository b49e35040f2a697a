//! What the fuzzer calls: everything that Signalbox parses by itself. Only `cargo fuzz` compiles it.

use strum::VariantArray;

use crate::model::hook::{HookAction, Reply};
use crate::model::pattern::{Case, Pattern};
use crate::model::session::Runtime;
use crate::model::text::headline;
use crate::runtimes::Channel;
use crate::syntax::shell;

pub fn payload(bytes: &[u8]) {
    let Ok(payload) = serde_json::from_slice(bytes) else { return };
    for &runtime in Runtime::VARIANTS {
        let channel = Channel::new(runtime, Some("preToolUse"), &payload);
        if let Ok(Some(event)) = channel.decode(&payload) {
            let reply = channel.encode(&Reply::Refuse(event.conversation));
            assert!(reply.is_empty() || serde_json::from_str::<serde_json::Value>(&reply).is_ok());
        }
    }
}

pub fn shell(command: &str) {
    shell::read(command);
    assert!(!headline(command).contains(char::is_control));
}

/// A file, a NUL, and a patch to it.
pub fn patch(text: &str) {
    let (file, patch) = text.split_once('\0').unwrap_or(("", text));
    shell::patched_files(patch).for_each(drop);
    let payload = serde_json::json!({"session_id": "a", "tool_name": "apply_patch", "tool_input": {"command": patch}});
    let event =
        Channel::new(Runtime::Codex, Some("PreToolUse"), &payload).decode(&payload).ok().flatten();
    if let Some(HookAction::Edit(edits)) =
        event.as_ref().and_then(|event| event.call()).map(|call| &call.action)
    {
        edits.iter().for_each(|it| drop(it.edit.predict(Some(file.as_bytes()))));
    }
}

/// Two patterns and a path, a line each.
pub fn pattern(text: &str) {
    let [first, second, path] = text.splitn(3, '\n').collect::<Vec<_>>()[..] else { return };
    let (Ok(first), Ok(second)) = (Pattern::detached(first), Pattern::detached(second)) else {
        return;
    };
    let is_path = path.split('/').all(|name| !matches!(name, "" | "." | ".."))
        && !path.contains(char::is_control);
    for case in [Case::Sensitive, Case::Folded] {
        let overlap = first.overlap(&second, case);
        let both_cover = is_path && first.covers(path, case) && second.covers(path, case);
        let is_whole = first.symbol.is_none() || second.symbol.is_none();
        assert!(
            overlap.is_some() || !both_cover || !is_whole,
            "{first} and {second} both cover {path}"
        );
    }
}
