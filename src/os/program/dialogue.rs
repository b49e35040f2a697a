//! Talks to a program in lines of JSON, as to a hook or an MCP server.

use serde_json::Value;

use super::command::Program;
use super::error::ProgramError;
use super::running::Running;

/// The program ends when this is dropped, with whatever a launcher such as npx has started.
pub struct Dialogue {
    running: Running,
    is_over: bool,
}

impl Dialogue {
    pub fn start(program: Program) -> Result<Self, ProgramError> {
        Ok(Self { running: program.start()?, is_over: false })
    }

    /// A program that has stopped reading shows as one that does not answer.
    pub fn say(&mut self, message: &Value) {
        self.running.send(format!("{message}\n").into_bytes());
    }

    /// Its next line that is JSON, or `None` if it ends without one.
    pub fn hear(&mut self) -> Result<Option<Value>, ProgramError> {
        loop {
            if let Some(message) = self.take_message() {
                return Ok(Some(message));
            }
            if self.is_over {
                return Ok(None);
            }
            self.is_over = !self.running.advance()?;
        }
    }

    fn take_message(&mut self) -> Option<Value> {
        let heard = self.running.stdout();
        let mut taken = 0;
        let message = heard
            .split_inclusive(|&byte| byte == b'\n')
            .take_while(|line| self.is_over || line.ends_with(b"\n"))
            .find_map(|line| {
                taken += line.len();
                serde_json::from_slice(line).ok()
            });
        heard.drain(..taken);
        message
    }
}
