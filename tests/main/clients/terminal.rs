//! A client as a person runs it, in a private tmux inside the rig's sandbox.

use std::io::Write;
use std::process::{Child, Stdio};

use serde_json::Value;

use super::rig;
use super::stage::Stage;
use crate::support::{Ran, eventually};

pub struct Terminal {
    pub stage: Stage,
    rig: Child,
}

impl Terminal {
    /// The model will play `steps`, in whichever turns they fall.
    pub fn open(runtime: &str, steps: &[Value]) -> Self {
        Self::with(runtime, steps, &["--ask"])
    }

    /// `options` are the rig's.
    pub fn with(runtime: &str, steps: &[Value], options: &[&str]) -> Self {
        let stage = Stage::after_init(&format!("--runtime {runtime}"));
        let mut command = rig::command(&stage, runtime);
        command.args(options).arg("--tmux").arg(stage.home.join("tmux"));
        let mut rig = command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
        let mut script = rig.stdin.take().unwrap();
        steps.iter().for_each(|step| writeln!(script, "{step}").unwrap());
        let terminal = Self { stage, rig };
        eventually("tmux is up", || terminal.tmux(&["has-session"]).status == Some(0));
        terminal
    }

    pub fn tmux(&self, arguments: &[&str]) -> Ran {
        let mut tmux = self.stage.command("tmux");
        tmux.args(["-u", "-S"]).arg(self.stage.home.join("tmux"));
        tmux.args(arguments).output().unwrap().into()
    }

    /// Runs the operator's command inside the sandbox, since it may run a client.
    #[track_caller]
    pub fn signalbox(&self, arguments: &str) -> String {
        let line =
            format!("cd {} && signalbox {arguments} >~/said 2>&1", self.stage.root.display());
        let status = self.tmux(&["run-shell", &line]).status;
        let said = self.stage.read(self.stage.home.join("said"));
        assert_eq!(status, Some(0), "{said}");
        said
    }

    pub fn screen(&self) -> String {
        self.tmux(&["capture-pane", "-p", "-t", "%1"]).stdout
    }

    /// Waits for the queue to be this one item, and returns its id.
    #[track_caller]
    pub fn awaits(&self, text: &str) -> String {
        eventually(text, || self.stage.listed("needs_you", "text") == [text]);
        self.stage.listed("needs_you", "id").remove(0)
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]);
        self.rig.wait().ok();
    }
}
