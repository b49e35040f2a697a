//! What operations return, in plain words. The command line and the MCP server say the same.

pub mod gate;
pub mod lanes;
mod layout;
pub mod notes;
pub mod runs;
pub mod team;

pub use self::layout::{ago, section, table};
use crate::core::mail::messages::Letter;
use crate::model::event::Event;
use crate::model::mail::{Handoff, HandoffState};
use crate::model::pattern::Pattern;
use crate::model::quote;
use crate::model::session::State;
use crate::model::text::{count, cut, some_of};
use crate::model::time::{Time, brief};
use crate::model::zone::Terms;
use crate::service::check::Checked;
use crate::service::status::{Claim, ClaimKind, SessionStatus, Status};

pub fn status(status: &Status) -> String {
    let present = status.sessions.iter().filter(|session| session.state != State::Ended);
    let sessions = present.map(|it| {
        [it.name.clone(), state(it), ago(it.last_seen), it.task.clone().unwrap_or_default()]
    });
    let requests = status.requests.iter().map(|it| {
        [it.id.to_string(), it.session.clone(), ago(it.opened_at), cut(&it.summary, 140)]
    });
    let lanes = status.lanes.iter().map(|it| {
        [
            it.name.clone(),
            it.holder.clone().unwrap_or_else(|| "-".to_owned()),
            quote::path(&it.path),
        ]
    });
    let unsettled = status.collisions.iter().filter(|it| it.resolution.is_none()).take(10);
    let collisions = unsettled.map(|it| {
        [quote::path(&it.claim), it.parties.join(" met "), it.rule.to_string(), ago(it.at)]
    });
    let sections = [
        status.off_until.map(|until| {
            format!(
                "Guards are off for {} more; `signalbox on` ends that.",
                brief(until.since(Time::now()))
            )
        }),
        status.team.as_ref().map(team::freshness),
        section("Waiting for the operator", requests),
        section("Sessions", sessions).or(Some("No session is here now.".to_owned())),
        section("Lanes", lanes),
        section("Claims", status.claims.iter().map(claim)),
        section("Collisions", collisions),
    ];
    sections.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
}

fn state(session: &SessionStatus) -> String {
    let marks = [(session.paused, ", paused"), (session.unlinked, ", unlinked")];
    marks.iter().filter(|mark| mark.0).fold(session.state.to_string(), |text, mark| text + mark.1)
}

fn claim(claim: &Claim) -> [String; 3] {
    let terms = match &claim.kind {
        ClaimKind::Zone { mode, reason, expires, local_only } => {
            let reach = if *local_only { ", local-only" } else { "" };
            format!("{mode} zone{reach}, {} left  {reason}", brief(expires.since(Time::now())))
        }
        ClaimKind::Hold { certain: false, .. } => "hold, uncertain".to_owned(),
        ClaimKind::Hold { live: true, .. } => "hold, live".to_owned(),
        ClaimKind::Hold { .. } => "hold".to_owned(),
    };
    [quote::path(&claim.pattern), claim.owner.clone(), terms]
}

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
