//! `status`, in 80 columns or on one line.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::layout::{ago, section};
use super::team;
use crate::features::attention::item::QueueItem;
use crate::model::quote;
use crate::model::session::State;
use crate::model::text::inline;
use crate::model::time::{Time, brief};
use crate::service::overview::Overview;
use crate::service::status::{Claim, ClaimKind, SessionStatus, Status, Tally};

const WIDTH: usize = 80;
const TITLE_WIDTH: usize = 20;

pub fn status(status: &Status) -> String {
    let present = status.sessions.iter().filter(|session| session.state != State::Ended);
    let replies = status.sessions.iter().flat_map(|it| &it.undelivered);
    let lanes = status.lanes.iter().map(|it| {
        let holder = it.holder.clone().unwrap_or_else(|| "-".to_owned());
        [it.name.clone(), holder, quote::path(&it.path)]
    });
    let unsettled = status.collisions.iter().filter(|it| it.resolution.is_none()).take(10);
    let collisions = unsettled.map(|it| {
        [quote::path(&it.claim), it.parties.join(" met "), it.rule.to_string(), ago(it.at)]
    });
    let sections = [
        status.off_until.map(|until| {
            let left = brief(until.since(Time::now()));
            format!("Guards are off for {left} more; `signalbox on` ends that.")
        }),
        status.team.as_ref().map(team::freshness),
        section("Needs you", status.needs_you.iter().map(item)),
        section("Sessions", present.map(session)).or(Some("No session is here now.".to_owned())),
        section("Replies", replies.map(|it| [it.to_string()])),
        section("Lanes", lanes),
        section("Claims", status.claims.iter().map(claim)),
        section("Collisions", collisions),
    ];
    page(sections)
}

/// `status --all`.
pub fn overview(overview: &Overview) -> String {
    let items = overview.needs_you.iter().map(|it| {
        let [id, age, title, text] = item(&it.entry);
        [it.repository.clone(), id, age, title, text]
    });
    let sessions = overview.sessions.iter().map(|it| {
        let [name, state, age, title] = session(&it.entry);
        [it.repository.clone(), name, state, age, title]
    });
    let repositories = overview.repositories.iter().map(|it| {
        let place = it.error.clone().unwrap_or_else(|| quote::path(&it.enrolled.path));
        [it.enrolled.name.clone(), it.state.to_owned(), place]
    });
    page([
        section("Needs you", items),
        section("Sessions", sessions).or(Some("No session is in any repository now.".to_owned())),
        section("Repositories", repositories),
    ])
}

fn page(sections: impl IntoIterator<Item = Option<String>>) -> String {
    let text = sections.into_iter().flatten().collect::<Vec<_>>().join("\n\n");
    text.lines().map(wrapped).collect::<Vec<_>>().join("\n")
}

/// For a status bar or a shell's prompt, so it has nothing in it that an agent wrote.
pub fn short(Tally { needs_you, working, idle }: &Tally) -> String {
    let needs = if *needs_you == 1 { "needs you" } else { "need you" };
    let counts = [(needs_you, needs), (working, "working"), (idle, "idle")];
    let parts =
        counts.iter().filter(|(count, _)| **count > 0).map(|(n, what)| format!("{n} {what}"));
    parts.reduce(|line, part| format!("{line} · {part}")).unwrap_or_else(|| "no agents".to_owned())
}

fn item(item: &QueueItem) -> [String; 4] {
    let id = item.id.map(|id| id.to_string()).unwrap_or_default();
    let title = inline(item.title.as_deref().unwrap_or_default());
    let title = match split_at_width(&title, TITLE_WIDTH) {
        (_, "") => title,
        _ => format!("{}…", split_at_width(&title, TITLE_WIDTH - 1).0),
    };
    let hint = if item.needs_its_pane() { " (answer in its pane)" } else { "" };
    [id, ago(item.since), title, format!("{}  {}{hint}", item.label, item.text)]
}

fn session(session: &SessionStatus) -> [String; 4] {
    let title = session.title.as_ref().or(session.task.as_ref()).cloned().unwrap_or_default();
    [session.name.clone(), state(session), ago(session.last_seen), title]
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

/// Carries a long line on under an indent. Cutting it would hide the end of what is to be approved.
fn wrapped(line: &str) -> String {
    const INDENT: &str = "        ";
    let mut lines = Vec::new();
    let mut rest = line;
    let mut indent = "";
    while indent.len() + rest.width() > WIDTH {
        let (fitting, _) = split_at_width(rest, WIDTH - indent.len());
        let space = fitting.rfind(' ').filter(|at| !fitting[..*at].trim().is_empty());
        let (head, tail) = rest.split_at(space.unwrap_or(fitting.len()));
        lines.push(format!("{indent}{}", head.trim_end()));
        rest = tail.trim_start();
        indent = INDENT;
    }
    lines.push(format!("{indent}{rest}"));
    lines.join("\n")
}

fn split_at_width(text: &str, width: usize) -> (&str, &str) {
    let mut taken = 0;
    let overflows = |(_, c): &(usize, char)| {
        taken += c.width().unwrap_or(0);
        taken > width
    };
    text.split_at(text.char_indices().find(overflows).map_or(text.len(), |(at, _)| at))
}
