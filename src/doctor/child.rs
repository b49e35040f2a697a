//! A program that the doctor talks to in JSON lines, and that never outlives its time limit.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{self, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use color_eyre::eyre::{Result, WrapErr, bail};
use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::Value;

const OUTPUT_LIMIT: u64 = 16 << 20;

pub struct Child {
    process: process::Child,
    lines: Receiver<Vec<u8>>,
    started: Instant,
    limit: Duration,
}

impl Child {
    pub fn start(command: &mut Command, limit: Duration) -> Result<Self> {
        // A group of its own, so that what a launcher such as npx starts is ended with it.
        command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process = command.spawn().wrap_err("it cannot be started")?;
        let (sender, lines) = mpsc::channel();
        if let Some(stdout) = process.stdout.take() {
            let output =
                BufReader::new(stdout.take(OUTPUT_LIMIT)).split(b'\n').map_while(Result::ok);
            std::thread::spawn(move || output.into_iter().try_for_each(|line| sender.send(line)));
        }
        Ok(Self { process, lines, started: Instant::now(), limit })
    }

    /// A program that has stopped reading shows as one that does not answer.
    pub fn say(&mut self, message: &Value) {
        if let Some(stdin) = &mut self.process.stdin {
            stdin.write_all(format!("{message}\n").as_bytes()).ok();
        }
    }

    /// Its next line of JSON.
    pub fn hear(&mut self) -> Result<Value> {
        loop {
            let left =
                self.limit.checked_sub(self.started.elapsed()).ok_or(RecvTimeoutError::Timeout);
            match left
                .and_then(|left| self.lines.recv_timeout(left))
                .map(|line| serde_json::from_slice(&line))
            {
                Ok(Ok(message)) => return Ok(message),
                Ok(Err(_)) => {}
                Err(RecvTimeoutError::Timeout) => {
                    bail!("it did not answer within {:?}", self.limit)
                }
                Err(RecvTimeoutError::Disconnected) => bail!("it ended without an answer"),
            }
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        kill_process_group(Pid::from_child(&self.process), Signal::KILL).ok();
        self.process.wait().ok();
    }
}
