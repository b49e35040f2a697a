//! What operations return, in plain words. The command line and the MCP server say the same.

pub mod gate;
pub mod lanes;
mod layout;
pub mod notes;
pub mod review;
pub mod runs;
pub mod status;
pub mod team;

pub use self::layout::{ago, section, table};
pub use self::status::status;
use crate::core::mail::messages::Letter;
use crate::model::event::Event;
use crate::model::mail::{Handoff, HandoffState};
use crate::model::pattern::Pattern;
use crate::model::quote;
use crate::model::text::{count, some_of};
use crate::model::time::brief;
use crate::model::zone::Terms;
use crate::service::check::Checked;

pub fn event(event: &Event) -> String {
    let by = if event.subagent.is_some() { "(subagent) " } else { "" };
    let Event { seq, at, session, kind, summary, .. } = event;
    format!("{:>6}  {}  {session:<15} {kind:<14} {by}{summary}", seq.0, at.clock())
        .trim_end()
        .to_owned()
}

pub fn checked(checked: &Checked) -> String {
    let verdict = if checked.free { "free" } else { "blocked" };
    let reasons = checked.claims.iter().map(|claim| format!("\n  {}", claim.message));
    let rules = checked
        .rules
        .iter()
        .map(|it| [format!("  {}", it.rule), it.answer.to_string(), it.facts.join("; ")]);
    let rules =
        if checked.rules.is_empty() { String::new() } else { format!("\n\n{}", table(rules)) };
    format!("{}: {verdict}{}{rules}", quote::path(&checked.path), reasons.collect::<String>())
}

pub fn claimed(owner: &str, zones: &[Terms]) -> String {
    let line = |it: &Terms| {
        format!(
            "Claimed {} for {owner} ({}, {})",
            quote::path(it.pattern.to_string()),
            it.mode,
            brief(it.term)
        )
    };
    zones.iter().map(line).collect::<Vec<_>>().join("\n")
}

pub fn released(patterns: &[Pattern]) -> String {
    match patterns {
        [] => "There was no zone to release.".to_owned(),
        _ => format!(
            "Released {}: {}",
            count(patterns.len(), "zone"),
            some_of(patterns.iter().map(|it| quote::path(it.to_string())), 10)
        ),
    }
}

pub fn letters(letters: &[Letter]) -> String {
    match letters {
        [] => "No unread mail.".to_owned(),
        _ => letters.iter().map(Letter::to_string).collect::<Vec<_>>().join("\n\n"),
    }
}

pub fn handoff(handoff: &Handoff) -> String {
    let to = &handoff.to;
    let request = handoff.request.unwrap_or_default();
    match handoff.state {
        HandoffState::Delivered => format!("Handed off to {to}"),
        HandoffState::Approved => format!("Approved: the next {to} session takes it over."),
        _ if handoff.is_outgoing() => {
            format!("Offered to {to}. Nothing moves until its operator approves.")
        }
        _ => {
            format!("Offered to {to}. Nothing moves until the operator approves request {request}")
        }
    }
}
