//! Hands a running client one prompt: through its pane, or through a command of its own.

use std::fs::File;
use std::time::Duration;

use color_eyre::Result;
use color_eyre::eyre::{bail, ensure, eyre};

use super::{panes, patience};
use crate::model::ids::SessionId;
use crate::model::session::{Session, State};
use crate::model::text::headline;
use crate::model::time::Time;
use crate::os::program::Program;
use crate::os::{files, process};
use crate::runtimes;
use crate::store::Store;
use crate::terminals::tmux;

const SHOWN_WITHIN: Duration = Duration::from_secs(2);
/// Clients take an Enter that comes hard on a paste for a part of it.
const PAUSE_BEFORE_ENTER: Duration = Duration::from_millis(150);
const COMMAND_LIMIT: Duration = Duration::from_secs(30);

/// The right to send to a session, which one process has for as long as it keeps the file.
pub fn take_turn(store: &Store, session: SessionId) -> Result<File> {
    let lock = files::lock_file(&store.lock_path(&format!("send-{session}"))?)?;
    lock.lock()?;
    Ok(lock)
}

/// Whether there is any way to hand it a prompt.
pub fn has_route(session: &Session) -> bool {
    let has_command = session.runtime.is_some_and(|it| runtimes::reach(it).enqueue.is_some());
    (has_command || panes::takes_prompts(session))
        && panes::client(session).is_some_and(|it| !process::is_dead(it))
}

/// Fails with the reason why it cannot take a prompt at this moment.
pub fn require_ready(store: &Store, session: &Session) -> Result<()> {
    require_idle(store, session.id)?;
    if panes::takes_prompts(session) {
        let (_, screen) = panes::look(session)?;
        ensure!(screen.has_empty_prompt(), "its pane shows a draft or a dialog");
        ensure!(!screen.is_busy() || session.phase == State::Idle, "it is still working");
    }
    Ok(())
}

fn require_idle(store: &Store, id: SessionId) -> Result<()> {
    ensure!(store.dialogs()?.iter().all(|it| it.session != id), "it waits at a dialog");
    match store.session(id)?.state(Time::now()) {
        // No hook tells of an interrupt, so a turn that has long been silent may be over.
        State::Idle | State::Quiet => Ok(()),
        State::Ended => bail!("it has ended"),
        _ => bail!("it is still working"),
    }
}

/// Call it only after [`require_ready`], with the turn.
pub fn send(store: &Store, session: &Session, text: &str) -> Result<()> {
    match panes::takes_prompts(session) {
        true => type_in(store, session, text),
        false => enqueue(store, session, text),
    }
}

fn type_in(store: &Store, session: &Session, text: &str) -> Result<()> {
    let (pane, before) = panes::look(session)?;
    // After a final backslash or `@name`, Enter would break the line or pick a file.
    tmux::paste(pane, &format!("{text} "))?;
    patience::until(SHOWN_WITHIN, || Ok(tmux::look(pane)?.screen != before))?;
    std::thread::sleep(PAUSE_BEFORE_ENTER);
    // Enter is what does harm in a shell or a dialog, so all is checked once more.
    panes::look(session)?;
    require_idle(store, session.id)?;
    tmux::press(pane, "Enter")
}

fn enqueue(store: &Store, session: &Session, text: &str) -> Result<()> {
    let reach = session.runtime.map(runtimes::reach);
    let Some((start, arguments)) = reach.and_then(|it| it.start.as_ref().zip(it.enqueue)) else {
        bail!("it is not in a tmux pane");
    };
    let name = start.program;
    let chat = store.conversation_by_id(session.id.head())?.key;
    let command = Program::new(name, COMMAND_LIMIT).args(arguments(&chat, text));
    let output = command.output().map_err(|error| eyre!("{name} {error}"))?;
    let complaint = headline(&String::from_utf8_lossy(&output.stderr));
    ensure!(output.status.success(), "{name} says: {complaint}");
    Ok(())
}
