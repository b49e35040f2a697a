//! `send`, `inbox` and `handoff`.

use clap::Args;
use color_eyre::Result;
use serde_json::json;

use super::console::Console;
use super::context::enter;
use crate::features::continuity::handoffs::HandoffText;
use crate::report;
use crate::report::team::{Meanwhile, with_outage};
use crate::service::{handoffs, mail};

#[derive(Args)]
pub struct SendArgs {
    /// A session, a runtime, `operator` or `all`
    to: String,
    /// At most 16 KiB
    #[arg(allow_hyphen_values = true)]
    text: String,
}

impl SendArgs {
    pub fn run(self, console: Console) -> Result<()> {
        let (project, actor) = enter()?;
        let sent = mail::send(&project, &actor, &self.to, &self.text)?;
        let words = with_outage(&project, sent.to_string(), Meanwhile::Queued)?;
        console.report(&sent, || words)
    }
}

pub fn inbox(console: Console) -> Result<()> {
    let (project, actor) = enter()?;
    let (letters, receipt) = mail::inbox(&project, &actor)?;
    let printed = console.report(&json!({ "messages": letters }), || report::letters(&letters));
    if !console.arrived() {
        project.store.write(|tx| receipt.give_back(tx))?;
    }
    printed
}

#[derive(Args)]
pub struct HandoffArgs {
    /// A session, or a runtime for its next session
    #[arg(long)]
    to: String,
    /// What is done, and what was learned
    #[arg(long, value_name = "S", allow_hyphen_values = true)]
    summary: String,
    /// What is left
    #[arg(long, value_name = "N", allow_hyphen_values = true)]
    next: Option<String>,
}

impl HandoffArgs {
    pub fn run(self, console: Console) -> Result<()> {
        let (project, actor) = enter()?;
        let letter =
            HandoffText { to: self.to, summary: self.summary, next: self.next.unwrap_or_default() };
        let handoff = handoffs::offer(&project, &actor, letter)?;
        let facts = json!({"request": handoff.request, "to": handoff.to, "state": handoff.state.to_string()});
        let words = with_outage(&project, report::handoff(&handoff), Meanwhile::Queued)?;
        console.report(&facts, || words)
    }
}
