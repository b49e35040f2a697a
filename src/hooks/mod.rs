//! Runs one hook call, from stdin to the reply. Whatever goes wrong, the agent goes on.

mod input;

use std::ffi::OsString;
use std::io::Write;
use std::mem::ManuallyDrop;
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;

use color_eyre::Result;
use serde_json::Value;

use crate::model::hook::HookEvent;
use crate::model::session::Runtime;
use crate::os::process;
use crate::runtimes::waiting::{WAKE_STATUS, Wait, is_headless};
use crate::runtimes::{self, Channel};
use crate::service::hook::{self, HookAnswer};
use crate::service::waiting;

pub const FLAG: &str = "--hook";

/// `arguments` are `[RUNTIME [EVENT]]`, where a [`Wait`] may stand for the event.
pub fn run(arguments: &[OsString]) -> ExitCode {
    // Some runtimes show stderr to the user, or take it for the reason of a refusal.
    panic::set_hook(Box::new(|_| {}));
    let arguments: Vec<_> = arguments.iter().map(|argument| argument.to_string_lossy()).collect();
    let (payload, unread) = match input::read() {
        Ok(payload) => (payload, None),
        Err(error) => (Value::Null, Some(error)),
    };
    let fault = |message: String| hook::report_fault(&runtimes::folders(&payload), &message);
    let runtime = arguments.first().map_or(Runtime::Cursor, |name| {
        name.parse().unwrap_or_else(|_| {
            fault(format!(
                "`{name}` in the hook's command is not a runtime, so Cursor was assumed"
            ));
            Runtime::Cursor
        })
    });
    let channel = Channel::new(runtime, arguments.get(1).map(AsRef::as_ref), &payload);
    let asked_wait = arguments.get(1).and_then(|word| word.parse::<Wait>().ok());
    // Cursor and Copilot run Claude Code's hooks too, and stand still while they do.
    let can_wait = runtimes::reach(channel.profile.runtime).hook_can_wait && !is_headless();
    let event = match unread {
        Some(error) => Err(error.to_string()),
        None => without_panic(|| channel.decode(&payload).map_err(|error| error.to_string())),
    };
    let outcome = event.and_then(|event| {
        without_panic(|| {
            let heard = match (event, asked_wait) {
                (Some(event), Some(Wait::Wake)) if can_wait => wake(&event),
                (None, _) | (_, Some(Wait::Wake)) => Ok(respond(&channel, &HookAnswer::default())),
                (Some(event), Some(Wait::Answer)) if can_wait => await_answer(event, &payload),
                // Exiting frees the store's statements and schema far sooner than dropping them does.
                (Some(event), _) => Ok(respond(&channel, &ManuallyDrop::new(hook::answer(&event)))),
            };
            heard.map_err(|error| format!("{error:#}"))
        })
    });
    outcome.unwrap_or_else(|error| {
        fault(format!("a {} hook call went unchecked: {error}", channel.profile.title));
        respond(&channel, &HookAnswer::default())
    })
}

fn respond(channel: &Channel, answer: &HookAnswer) -> ExitCode {
    let mut stdout = std::io::stdout();
    let written = stdout.write_all(channel.encode(&answer.reply).as_bytes());
    if written.and_then(|()| stdout.flush()).is_err() {
        answer.take_back();
    }
    ExitCode::SUCCESS
}

/// Reports a dialog, and passes on the operator's answer if one comes before the user's own.
fn await_answer(mut event: HookEvent, payload: &Value) -> Result<ExitCode> {
    event.details.waiter = process::find(std::process::id());
    let heard = hook::answer(&event);
    if let Some(waiter) = event.details.waiter
        && let Some(answer) = waiting::for_answer(&heard.projects(), waiter)?
    {
        writeln!(std::io::stdout(), "{}", runtimes::encode_answer(payload, &answer))?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Runs beside the hook that records the end of the turn, and records nothing itself.
fn wake(event: &HookEvent) -> Result<ExitCode> {
    let Some(mail) = waiting::for_wake(event)? else { return Ok(ExitCode::SUCCESS) };
    writeln!(std::io::stderr(), "{mail}")?;
    Ok(ExitCode::from(WAKE_STATUS))
}

fn without_panic<T>(answer: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    panic::catch_unwind(AssertUnwindSafe(answer)).unwrap_or_else(|panic| {
        let message = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref::<&str>().copied());
        Err(format!("Signalbox panicked: {}", message.unwrap_or("no message")))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_fault_with_its_message() {
        let outcome = without_panic::<()>(|| panic!("index {} is out of range", 3));
        assert_eq!(outcome, Err("Signalbox panicked: index 3 is out of range".to_owned()));
    }
}
