//! Opening the control room, on this repository or on the demo's.

use std::io::{self, IsTerminal};
use std::sync::mpsc;
use std::time::Duration;

use clap::Args;
use color_eyre::Result;
use color_eyre::eyre::ensure;

use super::console::Console;
use super::context::{arguments, here, whole_machine};
use super::setup;
use crate::app;
use crate::demo::{self, Audience, Sandbox};
use crate::repo::{Repo, roll};
use crate::service::caller;
use crate::service::project::project_around;
use crate::setup::Machine;

/// Its keys have the operator's rights, so it is refused by this name.
const ROOM: &str = "(the control room)";
const BEAT: Duration = Duration::from_millis(500);

pub fn open(all: bool, console: Console) -> Result<()> {
    whole_machine(all)?.map_or_else(|| open_here(console), open_on_all)
}

fn open_on_all(machine: Machine) -> Result<()> {
    let next = "`signalbox status --all` prints the same as text";
    ensure!(has_terminal(), "the control room needs a terminal; {next}");
    for repo in roll::listed(machine.home()).iter().filter_map(|root| Repo::discover(root)) {
        caller::require_operator(&repo, &arguments(), ROOM)?;
    }
    app::run_on_all(machine)
}

fn open_here(console: Console) -> Result<()> {
    let repo = project_around(&here()?)?;
    let machine = Machine::current()?;
    let next = if repo.is_managed() {
        "`signalbox status` prints the same as text"
    } else {
        "run `signalbox init` to set this repository up"
    };
    ensure!(has_terminal(), "the control room needs a terminal; {next}");
    caller::require_operator(&repo, &arguments(), ROOM)?;
    if !repo.is_managed() {
        console.progress(
            "Signalbox is not set up in this repository. `signalbox init` would write:",
        )?;
        setup::SetupArgs::default().init(console)?;
        console.pause("Press Enter to open the control room.")?;
    }
    app::run(machine.site(&repo), None)
}

fn has_terminal() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal()
}

#[derive(Args)]
pub struct DemoArgs {
    /// How many times faster to play it
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1000))]
    speed: u32,
}

impl DemoArgs {
    pub fn run(self, console: Console) -> Result<()> {
        let sandbox = Sandbox::create(Machine::current()?.binary())?;
        let (stays, presence) = mpsc::channel();
        if !has_terminal() {
            let caption =
                &|text: &str| console.progress(&format!("\n# {text}")).unwrap_or_default();
            let transcript = &|text: &str| console.progress(text).unwrap_or_default();
            return demo::play_unwatched(
                &sandbox,
                &Audience { caption, transcript, beat: Duration::ZERO, presence },
            );
        }
        let (captions, shown) = mpsc::channel();
        std::thread::scope(|scope| {
            let sandbox = &sandbox;
            let beat = BEAT / self.speed;
            scope.spawn(move || {
                let caption = &|text: &str| captions.send(text.to_owned()).unwrap_or_default();
                if let Err(error) =
                    demo::play(sandbox, &Audience { caption, transcript: &|_| {}, beat, presence })
                {
                    caption(&format!("The script has stopped: {error:#}"));
                }
            });
            let outcome = app::run(sandbox.site(), Some(shown));
            drop(stays);
            outcome
        })
    }
}
