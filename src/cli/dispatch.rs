//! `dispatch`.

use std::num::NonZeroUsize;

use clap::Args;
use color_eyre::Result;
use tokio::signal::unix::{SignalKind, signal};

use super::choices;
use super::console::Console;
use super::context::enter;
use super::exit::verdict;
use crate::model::session::Runtime;
use crate::model::text::{cut, headline};
use crate::report::table;
use crate::service::dispatch::{Dispatcher, Interrupter, Orders, Summary, TaskOutcome};
use crate::setup::{new_lane, vetting};

#[derive(Args)]
pub struct DispatchArgs {
    /// How many agents may work at once
    #[arg(long, value_name = "N", default_value = Orders::USUAL_MAX)]
    max: NonZeroUsize,
    /// The client for runs that name none; by default the first that is installed and wired
    #[arg(long, value_name = "R", ignore_case = true, value_parser = choices::runtime())]
    runtime: Option<Runtime>,
    /// Open no windows, and keep each agent's output in a file
    #[arg(long)]
    headless: bool,
}

impl DispatchArgs {
    pub fn run(self, console: Console) -> Result<()> {
        let (project, actor) = enter()?;
        let Self { max, runtime, headless } = self;
        let orders =
            Orders { max: max.get(), runtime, headless, wire: new_lane::wire, vet: vetting::vet };
        let dispatcher = Dispatcher::new(&project, &actor, orders)?;
        on_ctrl_c(dispatcher.interrupter())?;
        let summary = dispatcher.run(&mut |line| drop(console.progress(line)))?;
        console.report(&summary, || words(&summary))?;
        verdict(summary.is_success())
    }
}

fn on_ctrl_c(interrupter: Interrupter) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let mut interrupts = runtime.block_on(async { signal(SignalKind::interrupt()) })?;
    std::thread::Builder::new().spawn(move || {
        runtime.block_on(interrupts.recv());
        interrupter.interrupt();
    })?;
    Ok(())
}

fn words(Summary { runs, .. }: &Summary) -> String {
    if runs.is_empty() {
        return "No run waits for an agent. `signalbox task TITLE` queues one.".to_owned();
    }
    let rows = runs.iter().map(|it| {
        [it.id.to_string(), it.outcome.to_string(), cut(&it.title, 40), headline(&it.detail)]
    });
    let landed = runs.iter().filter(|it| it.outcome == TaskOutcome::Landed).count();
    let has_failure = runs.iter().any(|it| it.outcome == TaskOutcome::Failed);
    let retry =
        if has_failure { " `signalbox run take ID` queues a failed run again." } else { "" };
    format!("\n{}\n\n{landed} of {} landed.{retry}", table(rows), runs.len())
}
