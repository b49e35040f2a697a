//! The queue of what needs the operator, and the ways of answering it.

mod dialogs;
mod panes;
mod queue;
mod room;
mod terminals;
mod waking;

use std::io::Write;
use std::process::{Child, Stdio};

use serde_json::Value;

use crate::support::{Ran, World, binary, eventually};

/// Each item as `KIND: TEXT`.
fn needs_you(world: &World) -> Vec<String> {
    let line = |it: &Value| format!("{}: {}", text(&it["kind"]), text(&it["text"]));
    world.status()["needs_you"].as_array().unwrap().iter().map(line).collect()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// One of Claude Code's hooks that wait, still running.
struct Waiter(Option<Child>);

impl Waiter {
    fn start(world: &World, wait: &str, payload: &Value) -> Self {
        let mut hook = world.command(binary());
        hook.args(["--hook", "claude", wait]);
        let piped = hook.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.spawn().unwrap();
        child.stdin.take().unwrap().write_all(payload.to_string().as_bytes()).unwrap();
        Self(Some(child))
    }

    fn is_waiting(&mut self) -> bool {
        self.0.as_mut().unwrap().try_wait().unwrap().is_none()
    }

    #[track_caller]
    fn finish(mut self) -> Ran {
        eventually("the hook returns", || !self.is_waiting());
        self.0.take().unwrap().wait_with_output().unwrap().into()
    }
}

impl Drop for Waiter {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            child.kill().and_then(|()| child.wait()).ok();
        }
    }
}
