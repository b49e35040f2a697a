//! Printing and asking. Everything but JSON is made printable on its way out.

use std::io::{self, IsTerminal, Write};

use color_eyre::Result;
use color_eyre::eyre::ensure;
use serde::Serialize;
use serde_json::json;

use crate::model::text::printable;
use crate::ops::Refusal;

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
        if self.json {
            complain(&printable(text));
            return Ok(());
        }
        write(format!("{}\n", printable(text)).as_bytes())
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
        write!(io::stderr(), "{} [y/N] ", printable(question))?;
        let mut answer = String::new();
        io::stdin().read_line(&mut answer)?;
        match answer.trim().to_lowercase().as_str() {
            "y" | "yes" => Ok(()),
            _ => Err(Refusal("Nothing was changed.".to_owned()).into()),
        }
    }
}

pub fn write(bytes: &[u8]) -> Result<()> {
    Ok(io::stdout().write_all(bytes)?)
}

/// Unlike `eprintln!`, it does not panic when stderr has gone.
pub fn complain(message: &str) {
    if !message.is_empty() {
        writeln!(io::stderr(), "{message}").ok();
    }
}
