//! A real client, held in the middle of its turn by the rig in `tests/clients`.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::support::World;

const DRIVE_AGENT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/clients/drive-agent");

pub struct Client {
    /// Its session's name.
    pub name: String,
    /// All that its model was told before the first step.
    pub opening: String,
    rig: Child,
    reports: Lines<BufReader<ChildStdout>>,
}

/// What came of one step.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Step {
    /// The tool's result, and whatever else reached the model with it.
    pub heard: String,
    /// A subagent's own steps.
    pub steps: Vec<Step>,
    /// Set if the client exited instead of asking its model again.
    exit: Option<Exit>,
}

#[derive(Debug, Deserialize)]
struct Exit {
    status: Option<i32>,
    output: String,
}

/// The rig, for this client in this world.
pub fn command(world: &World, runtime: &str) -> Command {
    let clients = std::env::var("AGENT_CLIENTS")
        .expect("set AGENT_CLIENTS to the folder that tests/clients/install filled");
    let mut rig = world.command(DRIVE_AGENT);
    rig.args(["--client", runtime, "--repo", ".", "--clients"]);
    rig.arg(std::path::absolute(clients).unwrap()).arg("--home").arg(&world.home);
    rig
}

impl Client {
    /// Starts it with these options of the rig's, and waits for its first call to the model.
    pub fn start(world: &World, runtime: &str, options: &[&str]) -> Self {
        let mut rig = command(world, runtime)
            .args(options)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let reports = BufReader::new(rig.stdout.take().unwrap()).lines();
        let mut client = Self { name: String::new(), opening: String::new(), rig, reports };
        client.opening = client.alive().heard;
        let mut names = world.listed("sessions", "name");
        names.retain(|name| name.starts_with(runtime));
        assert_eq!(names.len(), 1, "its hooks made these sessions: {names:?}");
        client.name = names.remove(0);
        client
    }

    #[track_caller]
    pub fn step(&mut self, step: Value) -> Step {
        self.send(&step);
        self.alive()
    }

    #[track_caller]
    pub fn write(&mut self, path: &str, content: &str) -> String {
        self.step(json!({"write": path, "content": content})).heard
    }

    /// `old` and `new` are whole lines.
    #[track_caller]
    pub fn edit(&mut self, path: &str, old: &str, new: &str) -> String {
        self.step(json!({"edit": path, "old": old, "new": new})).heard
    }

    #[track_caller]
    pub fn shell(&mut self, line: &str) -> String {
        self.step(json!({"shell": line})).heard
    }

    #[track_caller]
    pub fn mcp(&mut self, tool: &str, arguments: Value) -> String {
        self.step(json!({"mcp": "signalbox", "tool": tool, "args": arguments})).heard
    }

    /// Tries to end the turn, and returns what kept it going.
    #[track_caller]
    pub fn continued(&mut self) -> String {
        self.step(json!({"say": "done"})).heard
    }

    /// Ends the turn, which has to end the client too.
    #[track_caller]
    pub fn finish(mut self) {
        self.send(&json!({"say": "done"}));
        let step = self.report();
        let exit = step.exit.unwrap_or_else(|| panic!("the turn went on: {}", step.heard));
        assert_eq!(exit.status, Some(0), "{}", exit.output);
        self.rig.wait().unwrap();
    }

    fn send(&mut self, step: &Value) {
        writeln!(self.rig.stdin.as_mut().unwrap(), "{step}").unwrap();
    }

    #[track_caller]
    fn alive(&mut self) -> Step {
        let step = self.report();
        assert!(step.exit.is_none(), "the client has gone: {:#?}", step.exit);
        step
    }

    #[track_caller]
    fn report(&mut self) -> Step {
        serde_json::from_str(&self.reports.next().expect("the rig has gone").unwrap()).unwrap()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        // Unlike a kill, this lets the rig end its client.
        if let Ok(None) = self.rig.try_wait() {
            kill_process(Pid::from_child(&self.rig), Signal::TERM).ok();
            self.rig.wait().ok();
        }
    }
}
