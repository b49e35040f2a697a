//! Runs one hook call, from stdin to the reply. Whatever goes wrong, the agent goes on.

mod input;

use std::ffi::OsString;
use std::io::Write;
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;

use serde_json::Value;

use crate::model::session::Runtime;
use crate::runtimes::{self, Channel};
use crate::service::hook::{self, Answer};

pub const FLAG: &str = "--hook";

/// `arguments` are `[RUNTIME [EVENT]]`.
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
    let answer = || match unread {
        Some(error) => Err(error.to_string()),
        None => without_panic(|| {
            let event = channel.decode(&payload).map_err(|error| error.to_string())?;
            Ok(event.as_ref().map(hook::answer).unwrap_or_default())
        }),
    };
    let answer = answer().unwrap_or_else(|error| {
        fault(format!("a {} hook call went unchecked: {error}", channel.profile.title));
        Answer::default()
    });
    let mut stdout = std::io::stdout();
    let written = stdout.write_all(channel.encode(&answer.reply).as_bytes());
    if written.and_then(|()| stdout.flush()).is_err() {
        answer.take_back();
    }
    ExitCode::SUCCESS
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
