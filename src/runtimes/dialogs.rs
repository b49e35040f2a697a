//! Reads what a client's permission prompt asks, and writes the operator's answer to it.

use serde_json::{Map, Value, json};

use super::payload::Payload;
use crate::model::dialog::{Ask, DialogAnswer, Question};
use crate::model::hook::{Call, HookAction, Moment};

const PLAN_TOOL: &str = "ExitPlanMode";
const QUESTION_TOOL: &str = "AskUserQuestion";

/// A prompt about `call`, in Claude Code's protocol.
pub fn about(call: Option<Call>, payload: Payload<'_>) -> Moment {
    let input = payload.get("tool_input");
    let name = payload.text("tool_name").unwrap_or("a tool");
    let understood = match call.as_ref().map(|call| &call.action) {
        // The command alone would not show what is being asked for.
        _ if input.0["dangerouslyDisableSandbox"] == true => None,
        Some(HookAction::Shell(command)) => Some(Ask::Command(command.clone())),
        Some(HookAction::Edit(edits)) => Ask::of_edits(edits),
        _ if name == PLAN_TOOL => input.owned("plan").map(Ask::Plan),
        _ if name == QUESTION_TOOL => Some(Ask::Questions(questions(input))),
        _ => None,
    };
    let ask = understood
        .unwrap_or_else(|| Ask::Tool { name: name.to_owned(), input: format!("{:#}", input.0) });
    // The call ends with the user's answer added to its input, and so would not be known again.
    let takes_answer = [PLAN_TOOL, QUESTION_TOOL].contains(&name);
    Moment::PermissionPrompt { input: call.filter(|_| !takes_answer).map(|it| it.input), ask }
}

/// Gemini CLI's notification, which describes the dialog rather than the call.
pub fn described(payload: Payload<'_>) -> Moment {
    let details = payload.get("details");
    let edit = || {
        Some(Ask::Edit { paths: vec![details.path("filePath")?], diff: details.owned("fileDiff")? })
    };
    let ask =
        details.owned("command").map(Ask::Command).or_else(edit).unwrap_or_else(|| Ask::Tool {
            name: details.text("title").unwrap_or("a tool").to_owned(),
            input: payload.owned("message").unwrap_or_default(),
        });
    Moment::PermissionPrompt { input: None, ask }
}

/// The one reply in which Signalbox allows anything: what the operator has just allowed.
pub fn encode_answer(payload: &Value, answer: &DialogAnswer) -> Value {
    let input = Payload(payload).get("tool_input");
    let decision = match answer {
        DialogAnswer::Deny { reason } => {
            let message = format!("The operator has denied this. {reason}");
            json!({"behavior": "deny", "message": message.trim_end()})
        }
        // A plan's dialog stays up unless the input comes back with the answer.
        DialogAnswer::Allow if payload["tool_name"] == PLAN_TOOL => {
            json!({"behavior": "allow", "updatedInput": input.0})
        }
        DialogAnswer::Allow => json!({"behavior": "allow"}),
        DialogAnswer::Choose(choices) => {
            let asked = questions(input).into_iter().map(|question| question.text);
            let answers: Map<_, _> = asked.zip(choices.iter().map(|it| json!(it))).collect();
            let mut answered = input.0.as_object().cloned().unwrap_or_default();
            answered.insert("answers".to_owned(), answers.into());
            json!({"behavior": "allow", "updatedInput": answered})
        }
    };
    json!({"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}})
}

fn questions(input: Payload<'_>) -> Vec<Question> {
    let question = |it: &Value| {
        let of_each = |key| {
            list(&it["options"]).map(|it| Payload(it).owned(key).unwrap_or_default()).collect()
        };
        Question {
            text: Payload(it).owned("question").unwrap_or_default(),
            options: of_each("label"),
            descriptions: of_each("description"),
            takes_several: it["multiSelect"] == true,
        }
    };
    list(&input.0["questions"]).map(question).collect()
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
