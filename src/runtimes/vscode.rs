//! VS Code's agent, which loads Copilot CLI's hooks but has its own payloads, tools and replies.

use serde_json::{Value, json};

use super::common;
use super::framing::Framing;
use super::payload::{DecodeError, Decoded, Payload, ToolKind};
use crate::model::edit::{Edit, FileEdit};
use crate::model::hook::{HookAction, Moment, Reply};
use crate::model::session::Runtime;
use crate::model::text::is_among;

const WRITE_NO_FILE: &str = "semantic_search file_search grep_search list_dir get_errors \
    get_changed_files get_terminal_output get_task_output fetch_webpage manage_todo_list \
    list_code_usages search_workspace_symbols test_search test_failure view_image github_repo \
    terminal_selection terminal_last_command";

/// Whether a payload that is not Claude Code's own is the editor's rather than Copilot CLI's.
pub(super) fn sent(payload: Payload<'_>) -> bool {
    let is_its_own = |name: &str| match tool(name) {
        // Copilot CLI has this one too, and passes it the bare text.
        ToolKind::Patch => payload.get("tool_input").text("input").is_some(),
        ToolKind::Opaque => name.starts_with("mcp_"),
        _ => true,
    };
    payload.text("hookEventName").is_some()
        || payload.text("transcript_path").is_some_and(|path| path.contains("copilot-chat"))
        || payload.text("tool_name").is_some_and(is_its_own)
}

pub(super) fn decode(payload: Payload<'_>, name: &str) -> Decoded {
    let mut spelled = payload.0.clone();
    let chat = payload.text("session_id").or(payload.text("sessionId"));
    spelled["session_id"] = chat.ok_or(DecodeError::Missing("session_id"))?.into();
    let decoded = common::decode(Runtime::Copilot, Payload(&spelled), name, tool, &Framing::NONE)?;
    let Some(mut event) = decoded else { return Ok(None) };
    match &mut event.moment {
        Moment::BeforeTool(call) | Moment::AfterTool(call, _)
            if call.tool == "multi_replace_string_in_file" =>
        {
            call.action = replacements(payload.get("tool_input"))?;
        }
        Moment::Aside(_) if name == "PreCompact" => event.moment = Moment::Compaction,
        _ => {}
    }
    // `cwd` is only its workspace. Its terminal stays where it is left.
    event.roots.extend(event.cwd.take());
    event.details.surface = Some("vscode");
    event.carries_text = matches!(name, "SessionStart" | "PostToolUse");
    Ok(Some(event))
}

/// One edit for each file, with that file's replacements in order.
fn replacements(input: Payload<'_>) -> Result<HookAction, DecodeError> {
    let mut files: Vec<FileEdit> = Vec::new();
    for item in input.0["replacements"].as_array().into_iter().flatten().map(Payload) {
        let path = item.path("filePath").ok_or(DecodeError::Missing("filePath"))?;
        let at = files.iter().position(|file| file.path == path).unwrap_or(files.len());
        if at == files.len() {
            files.push(FileEdit { path, edit: Edit::Replace(Vec::new()) });
        }
        match (&mut files[at].edit, item.replacement()) {
            (Edit::Replace(earlier), Some(replacement)) => earlier.push(replacement),
            (edit, _) => *edit = Edit::Unknown,
        }
    }
    Ok(HookAction::Edit(files))
}

fn tool(name: &str) -> ToolKind {
    match name {
        "create_file" => ToolKind::Write,
        "replace_string_in_file" => ToolKind::Replace,
        "insert_edit_into_file" | "edit_notebook_file" => ToolKind::Alter,
        "apply_patch" => ToolKind::Patch,
        "run_in_terminal" | "send_to_terminal" => ToolKind::Shell,
        "read_file" => ToolKind::Read,
        "runSubagent" => ToolKind::Task,
        _ if is_among(WRITE_NO_FILE, name) => ToolKind::Harmless,
        _ => ToolKind::Opaque,
    }
}

pub(super) fn encode(event: &str, reply: &Reply) -> Option<Value> {
    match reply {
        Reply::Refuse(reason) => Some(common::denial(reason)),
        Reply::Continue(reason) => Some(json!({"hookSpecificOutput": {
            "hookEventName": event, "decision": "block", "reason": reason,
        }})),
        _ => common::encode(event, reply),
    }
}
