//! Finds a session's pane, and makes sure of it before anything is typed there.

use color_eyre::Result;
use color_eyre::eyre::{OptionExt, bail, ensure};

use crate::model::session::{Pane, Process, Session};
use crate::os::{process, tty};
use crate::runtimes::{self, ClientProcess};
use crate::store::Store;
use crate::terminals::{self, PaneText, tmux};

/// How much of a prompt has to be on a screen. Any more could be wrapped, or masked in our copy.
const TELLING_LENGTH: usize = 40;

/// The session's pane, if it is one that can be looked at and sent keys.
pub fn watchable(session: &Session) -> Option<&Pane> {
    session.pane.as_ref().filter(|pane| tmux::has(pane) && session.process.is_some())
}

/// The process that its user sees. A server outlives that, and would run a prompt with nobody watching.
pub fn client(session: &Session) -> Option<Process> {
    session.pane.as_ref().and_then(|pane| pane.front_end).or(session.process)
}

/// Whether a prompt may be typed there. A front end can have gone on to another chat.
pub fn takes_prompts(session: &Session) -> bool {
    watchable(session).is_some_and(|pane| pane.front_end.is_none())
}

/// What the pane shows, if keys sent now would go to the session's own client and nowhere else.
pub fn look(session: &Session) -> Result<(&Pane, PaneText)> {
    let pane = watchable(session).ok_or_eyre("it is not in a tmux pane")?;
    let look = tmux::look(pane)?;
    let device = client(session).and_then(tty::in_foreground);
    ensure!(device == Some(look.tty), "its client is not running in its pane");
    match look.diversion {
        Some(diversion) => bail!(diversion),
        None => Ok((pane, look.screen)),
    }
}

/// Finds the pane of a chat whose hooks run in a server that several terminals share, as Codex's
/// do: the only one in which that client runs and shows the chat's last prompt.
pub fn locate(store: &Store, session: &Session) -> Result<()> {
    let profile = session.runtime.map(runtimes::profile).filter(|it| it.shares_process);
    let Some(ClientProcess::Ancestor(program)) = profile.map(|it| &it.process) else {
        return Ok(());
    };
    let (None, Some(task), Some(first)) = (&session.pane, &session.task, terminals::current_pane())
    else {
        return Ok(());
    };
    let prompt: String = task.chars().take(TELLING_LENGTH).collect();
    let showing_it = |pane: Pane| {
        let look = tmux::look(&pane).ok().filter(|it| it.screen.shows_prompt(&prompt))?;
        Some(Pane { front_end: Some(tty::foreground_running(&look.tty, program)?), ..pane })
    };
    // The server's first terminal may have closed since.
    let panes = tmux::panes_beside(&first).unwrap_or_default();
    if let [only] = &panes.into_iter().filter_map(showing_it).collect::<Vec<_>>()[..] {
        store.write(|tx| tx.set_pane(session.id, Some(only)))?;
    }
    Ok(())
}

pub fn open(session: &Session) -> Result<&Pane> {
    let name = &session.name;
    let is_gone = client(session).map_or_else(|| session.has_ended(), process::is_dead);
    if let Some(runtime) = session.runtime.filter(|_| is_gone) {
        bail!("{name} has ended; `signalbox start {runtime} --resume {name}` brings it back");
    }
    let Some(pane) = &session.pane else {
        bail!("{name} is not known to be in a pane of tmux, Zellij, WezTerm or kitty");
    };
    terminals::focus(pane).map(|()| pane)
}
