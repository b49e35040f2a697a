//! One row for each terminal, and what is done the same way in all of them.

use std::ffi::OsString;
use std::time::Duration;

use color_eyre::Result;
use color_eyre::eyre::{OptionExt, ensure, eyre};

use super::zellij;
use crate::model::session::Pane;
use crate::model::text::headline;
use crate::os::program::Program;

pub(super) const TMUX: &str = "tmux";
const TIME_LIMIT: Duration = Duration::from_secs(10);

struct Multiplexer {
    name: &'static str,
    program: &'static str,
    pane_variable: &'static str,
    /// Names the server, both to a program in a pane and to the terminal's own command.
    server_variable: &'static str,
    /// Followed by the command to run there. `{}` stands for the window's name.
    new_window: &'static [&'static str],
    focus: Focus,
}

enum Focus {
    /// With these arguments, in which `{}` stands for the pane.
    At(&'static [&'static str]),
    AsZellij,
}

/// A multiplexer runs inside an emulator, so it comes first.
const TERMINALS: [Multiplexer; 4] = [
    Multiplexer {
        name: TMUX,
        program: "tmux",
        pane_variable: "TMUX_PANE",
        server_variable: "TMUX",
        new_window: &["new-window", "-d", "-n", "{}", "--"],
        focus: Focus::At(&["select-window", "-t", "{}", ";", "select-pane", "-t", "{}"]),
    },
    Multiplexer {
        name: "Zellij",
        program: "zellij",
        pane_variable: "ZELLIJ_PANE_ID",
        server_variable: "ZELLIJ_SESSION_NAME",
        new_window: &["run", "--close-on-exit", "--name", "{}", "--"],
        focus: Focus::AsZellij,
    },
    Multiplexer {
        name: "WezTerm",
        program: "wezterm",
        pane_variable: "WEZTERM_PANE",
        server_variable: "WEZTERM_UNIX_SOCKET",
        new_window: &["cli", "spawn", "--"],
        focus: Focus::At(&["cli", "activate-pane", "--pane-id", "{}"]),
    },
    Multiplexer {
        name: "kitty",
        // Not `kitten`, which older versions lack.
        program: "kitty",
        pane_variable: "KITTY_WINDOW_ID",
        server_variable: "KITTY_LISTEN_ON",
        new_window: &["@", "launch", "--type=tab", "--keep-focus", "--"],
        focus: Focus::At(&["@", "focus-window", "--match", "id:{}"]),
    },
];

/// The pane that this process's environment names.
pub fn current_pane() -> Option<Pane> {
    TERMINALS.iter().find_map(|terminal| {
        Some(Pane {
            terminal: terminal.name.to_owned(),
            server: variable(terminal.server_variable)?,
            id: variable(terminal.pane_variable)?,
            front_end: None,
        })
    })
}

/// The variables that say which window a program is in, and so must not be carried to another.
pub fn own_variables() -> impl Iterator<Item = &'static str> {
    let named = TERMINALS.iter().flat_map(|it| [it.pane_variable, it.server_variable]);
    named.chain(["TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "COLUMNS", "LINES"])
}

/// The name of the terminal that this process runs in.
pub fn in_use() -> Option<&'static str> {
    own_server().map(|(terminal, _)| terminal.name)
}

/// Runs `command` in a new window of the terminal [`in_use`].
pub fn open_window(name: &str, command: &[OsString]) -> Result<()> {
    let (terminal, server) = own_server().ok_or_eyre("there is no terminal to open a window in")?;
    // Tmux reads `#` and `;` in a name, and Zellij a leading dash.
    let name = name.replace(|c: char| !c.is_alphanumeric(), "-");
    let options = terminal.new_window.iter().map(|it| it.replace("{}", name.trim_matches('-')));
    run(terminal.name, terminal.command(&server).args(options).args(command)).map(drop)
}

fn own_server() -> Option<(&'static Multiplexer, String)> {
    TERMINALS.iter().find_map(|it| Some((it, variable(it.server_variable)?)))
}

pub fn focus(pane: &Pane) -> Result<()> {
    let tell = |words: &[&str]| {
        let arguments = words.iter().map(|word| word.replace("{}", &pane.id));
        run(&pane.terminal, command_for(pane)?.args(arguments))
    };
    match terminal_of(pane)?.focus {
        Focus::At(words) => tell(words).map(drop)?,
        Focus::AsZellij => zellij::focus(&pane.id, |name| tell(&["action", name]))?,
    }
    if pane.terminal == TMUX && variable("TMUX").is_some() {
        // The pane may be in another of tmux's sessions. This fails if nobody is attached.
        tell(&["switch-client", "-t", "{}"]).ok();
    }
    Ok(())
}

/// The terminal's own command, aimed at the server that has this pane.
pub(super) fn command_for(pane: &Pane) -> Result<Program> {
    Ok(terminal_of(pane)?.command(&pane.server))
}

/// Returns what it printed.
pub(super) fn run(name: &str, program: Program) -> Result<String> {
    let output = program.output().map_err(|error| eyre!("{name} {error}"))?;
    let complaint = headline(&String::from_utf8_lossy(&output.stderr));
    ensure!(output.status.success(), "{name} says: {complaint}");
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

impl Multiplexer {
    fn command(&self, server: &str) -> Program {
        Program::new(self.program, TIME_LIMIT).env(self.server_variable, server)
    }
}

fn terminal_of(pane: &Pane) -> Result<&'static Multiplexer> {
    let terminal = TERMINALS.iter().find(|it| it.name == pane.terminal);
    terminal.ok_or_eyre("its terminal is not one that this version knows")
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
