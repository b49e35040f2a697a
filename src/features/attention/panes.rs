//! Makes sure of a session's pane before anything is typed there.

use color_eyre::Result;
use color_eyre::eyre::{OptionExt, bail, ensure};

use crate::model::session::{Pane, Session};
use crate::os::{process, tty};
use crate::terminals::{self, Screen, tmux};

/// The session's pane, if it is one that can be typed into.
pub fn typeable(session: &Session) -> Option<&Pane> {
    session.pane.as_ref().filter(|pane| tmux::has(pane) && session.process.is_some())
}

/// What the pane shows, if keys sent now would go to the session's own client and nowhere else.
pub fn look(session: &Session) -> Result<(&Pane, Screen)> {
    let (pane, client) =
        typeable(session).zip(session.process).ok_or_eyre("it is not in a tmux pane")?;
    let look = tmux::look(pane)?;
    ensure!(tty::in_foreground(client) == Some(look.tty), "its client is not running in its pane");
    match look.diversion {
        Some(diversion) => bail!(diversion),
        None => Ok((pane, look.screen)),
    }
}

pub fn open(session: &Session) -> Result<&Pane> {
    let name = &session.name;
    let is_gone = session.process.map_or_else(|| session.has_ended(), process::is_dead);
    if let Some(runtime) = session.runtime.filter(|_| is_gone) {
        bail!("{name} has ended; `signalbox start {runtime} --resume {name}` brings it back");
    }
    let Some(pane) = &session.pane else {
        bail!("{name} is not known to be in a pane of tmux, Zellij, WezTerm or kitty");
    };
    terminals::focus(pane).map(|()| pane)
}
