//! Opening the control room.

use std::io::{self, IsTerminal};

use color_eyre::Result;
use color_eyre::eyre::ensure;

use super::{Console, arguments, here, setup};
use crate::app;
use crate::ops::{repo_around, rights};
use crate::setup::Machine;

pub fn open(console: Console) -> Result<()> {
    let (repo, machine) = (repo_around(&here()?)?, Machine::current()?);
    let next = if repo.is_managed() {
        "`signalbox status` prints the same as text"
    } else {
        "run `signalbox init` to set this repository up"
    };
    ensure!(has_terminal(), "the control room needs a terminal; {next}");
    // Its keys have the operator's rights.
    rights::require_operator(&repo, &arguments(), "(the control room)")?;
    if !repo.is_managed() {
        console.progress(
            "Signalbox is not set up in this repository. `signalbox init` would write:",
        )?;
        setup::Wiring::default().init(console)?;
        console.pause("Press Enter to open the control room.")?;
    }
    app::run(machine.site(&repo), None)
}

pub fn has_terminal() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal()
}
