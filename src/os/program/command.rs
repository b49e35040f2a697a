//! A program to run, being put together.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, Output};
use std::time::Duration;

use super::error::ProgramError;
use super::running::{Group, Limits, Running};

const USUAL_OUTPUT_LIMIT: usize = 16 << 20;
/// Set by git for its own hooks, where they would point every command at one checkout.
const GIT_HOOK_VARIABLES: [&str; 4] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"];

pub struct Program {
    command: Command,
    limits: Limits,
    input: Vec<u8>,
    group: Group,
}

impl Program {
    pub fn new(name: impl AsRef<OsStr>, limit: Duration) -> Self {
        let mut command = Command::new(name);
        for name in GIT_HOOK_VARIABLES {
            command.env_remove(name);
        }
        let limits = Limits { time: limit, output: USUAL_OUTPUT_LIMIT };
        Self { command, limits, input: Vec::new(), group: Group::Ours }
    }

    pub fn shell(line: &str, limit: Duration) -> Self {
        Self::new("/bin/sh", limit).args(["-c", line])
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(arguments);
        self
    }

    pub fn dir(mut self, dir: &Path) -> Self {
        self.command.current_dir(dir);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn env_clear(mut self) -> Self {
        self.command.env_clear();
        self
    }

    pub fn input(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self { input: bytes.into(), ..self }
    }

    pub fn output_limit(mut self, bytes: usize) -> Self {
        self.limits.output = bytes;
        self
    }

    /// Puts it out of reach of a signal meant for us. At a limit we stop waiting, and leave it to finish.
    pub fn apart(self) -> Self {
        Self { group: Group::Apart, ..self }
    }

    /// Runs it to its end, whatever its exit status.
    pub fn output(self) -> Result<Output, ProgramError> {
        let mut running = Running::start(self.command, self.group, self.limits)?;
        running.send(self.input);
        running.end_input();
        while running.advance()? {}
        Ok(Output {
            status: running.wait()?,
            stdout: std::mem::take(running.stdout()),
            stderr: std::mem::take(running.stderr()),
        })
    }

    /// Starts it with its stdin left open, in a process group that ends with it.
    pub(super) fn start(self) -> Result<Running, ProgramError> {
        let mut running = Running::start(self.command, Group::Own, self.limits)?;
        running.send(self.input);
        Ok(running)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::os::process;

    const AMPLE: Duration = Duration::from_secs(60);

    fn soon(holds: impl Fn() -> bool) -> bool {
        (0..3000).any(|_| {
            std::thread::sleep(Duration::from_millis(10));
            holds()
        })
    }

    #[test]
    fn more_than_a_pipe_holds_goes_in_and_comes_out() {
        let bytes = vec![b'x'; 1 << 20];
        let output = Program::shell("cat; echo done >&2", AMPLE).input(&*bytes).output().unwrap();
        assert!(output.stdout == bytes);
        assert_eq!(output.stderr, b"done\n");
        assert!(Program::shell("true", AMPLE).input(bytes).output().unwrap().status.success());
    }

    #[test]
    fn endless_output_is_an_error() {
        let error = Program::shell("yes", AMPLE).output().unwrap_err();
        assert_eq!(error.to_string(), "printed more than 16 MiB");
    }

    #[test]
    fn a_limit_ends_its_children_too() {
        let dir = tempfile::tempdir().unwrap();
        let program = Program::shell("sleep 600 & echo $! > pid; yes", AMPLE).dir(dir.path());
        program.output().unwrap_err();
        let pid = std::fs::read_to_string(dir.path().join("pid")).unwrap().trim().parse().unwrap();
        assert!(soon(|| process::find(pid).is_none()));
    }

    #[test]
    fn closing_its_pipes_does_not_escape_the_time_limit() {
        let program = Program::shell("exec sleep 600 >&- 2>&-", Duration::from_millis(100));
        assert!(matches!(program.output(), Err(ProgramError::TimedOut(_))));
    }

    #[test]
    fn one_that_is_apart_is_left_to_finish() {
        let dir = tempfile::tempdir().unwrap();
        let program = Program::shell("sleep 0.3; touch done", Duration::ZERO).dir(dir.path());
        program.apart().output().unwrap_err();
        assert!(soon(|| dir.path().join("done").exists()));
    }
}
