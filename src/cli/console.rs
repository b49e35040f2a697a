//! Printing and asking. Everything but JSON is made printable on its way out.
//!
//! A reader that leaves early, as `head` does, is no error: the command runs to its end, and exits
//! as it would have. Any other failure to write is one.

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use color_eyre::Result;
use color_eyre::eyre::{WrapErr, ensure};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use serde::Serialize;
use serde_json::json;

use crate::model::text::printable;
use crate::sentinel::refusal::Refusal;

/// Whether anything written to stdout has failed to arrive. A static, as stdout is one.
static OUTPUT_LOST: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy)]
pub struct Console {
    pub json: bool,
}

impl Console {
    /// Prints `value` as one line of JSON, or else the `words` for it.
    pub fn report(self, value: &impl Serialize, words: impl FnOnce() -> String) -> Result<()> {
        let text = if self.json { serde_json::to_string(value)? } else { printable(&words()) };
        write(format!("{text}\n").as_bytes())
    }

    /// Reports an action that has nothing more to show.
    pub fn done(self, message: impl Into<String>) -> Result<()> {
        let message = message.into();
        self.report(&json!({ "message": message }), || message.clone())
    }

    /// Says something on the way, where it does not mix with JSON.
    pub fn progress(self, text: &str) -> Result<()> {
        let line = printable(text) + "\n";
        match self.json {
            true => forgive_closed_pipe(io::stderr().write_all(line.as_bytes())),
            false => write(line.as_bytes()),
        }
    }

    /// Flushes stdout, and says whether all that was printed there has arrived.
    pub fn arrived(self) -> bool {
        io::stdout().flush().is_ok() && !OUTPUT_LOST.load(Ordering::Relaxed)
    }

    /// Whether stdout is still being read. It needs no write to tell, so a quiet follower can ask.
    pub fn has_reader(self) -> bool {
        let stdout = io::stdout();
        let mut watched = [PollFd::new(&stdout, PollFlags::OUT)];
        let is_closed = poll(&mut watched, Some(&Timespec::default())).is_ok()
            && watched[0].revents().intersects(PollFlags::ERR | PollFlags::HUP);
        self.arrived() && !is_closed
    }

    /// Lets what is on the screen be read before it is replaced.
    pub fn pause(self, invitation: &str) -> Result<()> {
        self.progress(invitation)?;
        Ok(io::stdin().read_line(&mut String::new()).map(drop)?)
    }

    /// Goes on only if `--yes` was given or the person says so.
    pub fn confirm(self, question: &str, yes: bool) -> Result<()> {
        if yes {
            return Ok(());
        }
        ensure!(io::stdin().is_terminal(), "there is no terminal to ask at; add --yes to go ahead");
        // To wait for the answer to a question that nobody saw would look like a hang.
        write!(io::stderr(), "{} [y/N] ", printable(question))
            .wrap_err("the question cannot be shown; add --yes to go ahead")?;
        let mut answer = String::new();
        io::stdin().read_line(&mut answer)?;
        match answer.trim().to_lowercase().as_str() {
            "y" | "yes" => Ok(()),
            _ => Err(Refusal::Declined.into()),
        }
    }
}

pub fn write(bytes: &[u8]) -> Result<()> {
    finish_writing(io::stdout().write_all(bytes))
}

/// Takes the outcome of a write to stdout, and flushes, so that no failure waits for the exit.
pub fn finish_writing(written: io::Result<()>) -> Result<()> {
    let flushed = written.and_then(|()| io::stdout().flush());
    OUTPUT_LOST.fetch_or(flushed.is_err(), Ordering::Relaxed);
    forgive_closed_pipe(flushed)
}

fn forgive_closed_pipe(written: io::Result<()>) -> Result<()> {
    match written {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.wrap_err("cannot write the output"),
    }
}

/// Unlike `eprintln!`, it does not panic when stderr has gone.
pub fn complain(message: &str) {
    if !message.is_empty() {
        writeln!(io::stderr(), "{message}").ok();
    }
}
