//! Looks at a tmux pane, and types into it.

use color_eyre::Result;
use color_eyre::eyre::{bail, ensure};

use super::screen::PaneText;
use super::table::{TMUX, command_for, run};
use crate::model::session::Pane;

const FACTS: &str = "#{pane_tty},#{pane_in_mode},#{pane_synchronized},#{pane_input_off},\
    #{cursor_flag},#{cursor_x},#{cursor_y}";

/// A pane at one moment.
pub struct Look {
    /// The device that its programs read, such as `/dev/pts/3`.
    pub tty: String,
    /// Why keys would not reach its program alone, if they would not.
    pub diversion: Option<&'static str>,
    pub screen: PaneText,
}

pub fn has(pane: &Pane) -> bool {
    pane.terminal == TMUX
}

/// Every pane of the server that has this one.
pub fn panes_beside(pane: &Pane) -> Result<Vec<Pane>> {
    ensure!(has(pane), "it is not a tmux pane");
    let ids = run(TMUX, command_for(pane)?.args(["list-panes", "-a", "-F", "#{pane_id}"]))?;
    Ok(ids.lines().map(|id| Pane { id: id.to_owned(), ..pane.clone() }).collect())
}

pub fn look(pane: &Pane) -> Result<Look> {
    ensure!(has(pane), "Signalbox types only into tmux");
    // Without `-u`, it leaves out all but ASCII where the locale is not UTF-8.
    let capture = ["-u", "capture-pane", "-p", "-e", "-t", &pane.id];
    let describe = [";", "display-message", "-p", "-t", &pane.id, FACTS];
    let printed = run(TMUX, command_for(pane)?.args(capture).args(describe))?;
    let (text, facts) = printed.trim_end().rsplit_once('\n').unwrap_or_default();
    let [tty, in_mode, synchronized, input_off, has_cursor, x, y] =
        facts.split(',').collect::<Vec<_>>()[..]
    else {
        bail!("tmux did not describe the pane");
    };
    let diversions = [
        (in_mode, "its pane is in copy mode"),
        (synchronized, "its window has synchronize-panes on"),
        (input_off, "its pane takes no input"),
    ];
    Ok(Look {
        tty: tty.to_owned(),
        diversion: diversions.iter().find(|(flag, _)| *flag != "0").map(|(_, why)| *why),
        screen: PaneText::new(text, (x.parse()?, y.parse()?), has_cursor == "1"),
    })
}

/// Pastes several lines as one piece, through a buffer that no other send shares.
pub fn paste(pane: &Pane, text: &str) -> Result<()> {
    let buffer = format!("signalbox-{}", uuid::Uuid::new_v4());
    let load = ["load-buffer", "-b", &buffer, "-"];
    let paste = [";", "paste-buffer", "-p", "-r", "-d", "-b", &buffer, "-t", &pane.id];
    run(TMUX, command_for(pane)?.args(load).args(paste).input(text)).map(drop)
}

/// `key` is as tmux names it.
pub fn press(pane: &Pane, key: &'static str) -> Result<()> {
    run(TMUX, command_for(pane)?.args(["send-keys", "-t", &pane.id, key])).map(drop)
}
