//! Other machines: who is there, what they have claimed and what they are changing.

use color_eyre::Result;
use ratatui::text::{Line, Span};

use crate::app::actions::{Action, AppliesTo, FormEntry, NextStep};
use crate::app::keys::Key;
use crate::app::panel::Panel;
use crate::app::scene::Scene;
use crate::app::subject::{RowSubject, gone};
use crate::features::team::status::{self, Contact, Freshness, TeamStatus, Teammate};
use crate::model::quote;
use crate::model::session::OPERATOR_NAME;
use crate::model::text::{count, some_of};
use crate::report;
use crate::service::project::Project;
use crate::service::{follow, mail};
use crate::views::detail::Detail;
use crate::views::ink;
use crate::views::table::{fill, fit};

const CHANGES_SHOWN: usize = 200;

pub static ACTIONS: &[Action] = &[
    Action::on_row(
        Key::Message,
        "message",
        "Write to the session, or to the machine's operator",
        write,
    ),
    Action::by_name("sync", "Sync with the team now", AppliesTo::Anywhere(sync)),
];

/// The header's gauge.
pub fn gauge(freshness: &Freshness) -> Span<'static> {
    let words = report::team::contact(freshness);
    match freshness.state {
        Contact::Fresh => ink::good(words),
        Contact::Stale | Contact::Offline => ink::warn(words),
        Contact::Failing => ink::bad(words),
    }
}

fn whose(clone: &Teammate) -> [Line<'static>; 2] {
    [ink::strong(&clone.member).into(), ink::plain(&clone.machine).into()]
}

/// A name without its clone, which the row has already given.
fn short(name: &str) -> Line<'static> {
    ink::owned(name.split('@').next().unwrap_or(name), name).into()
}

pub fn panel(scene: Scene<'_>, status: &TeamStatus) -> Panel {
    let columns = [fit(""), fit(""), fit(""), fit(""), fit(""), fill("")];
    let title = report::team::freshness(&status.freshness);
    let mut panel = Panel::new(title, columns, "No other clone has joined.");
    for clone in &status.clones {
        let operator = format!("{OPERATOR_NAME}@{}", clone.clone);
        let state = if clone.away { ink::faint("away") } else { ink::good("here") };
        let changing =
            some_of(clone.checkouts.iter().flat_map(|it| &it.changing).map(quote::path), 5);
        let cells = [
            short(&operator),
            state.into(),
            scene.ago(clone.last_seen),
            ink::faint(changing).into(),
        ];
        panel.push(RowSubject::Remote(operator), whose(clone).into_iter().chain(cells));
        for session in &clone.sessions {
            let cells = [
                short(&session.name),
                ink::state(session.state).into(),
                scene.ago(session.last_seen),
                ink::plain(session.intent.as_deref().unwrap_or_default()).into(),
            ];
            panel.push(
                RowSubject::Remote(session.name.clone()),
                whose(clone).into_iter().chain(cells),
            );
        }
    }
    panel
}

/// The clone that the session called `name` is on.
pub fn detail(project: &Project, name: &str) -> Result<Detail> {
    let is_home = |clone: &Teammate| name.ends_with(&format!("@{}", clone.clone));
    let clone = status::status(&project.store, &project.repo)?
        .clones
        .into_iter()
        .find(is_home)
        .ok_or_else(|| gone("clone"))?;
    let mut detail = Detail::new(name);
    detail.field(
        "Member",
        [ink::strong(&clone.member), ink::faint(" on "), ink::plain(&clone.machine)],
    );
    if let Some(session) = clone.sessions.iter().find(|session| session.name == name) {
        let facts =
            [("Model", &session.model), ("Branch", &session.branch), ("Intent", &session.intent)];
        for (label, fact) in facts {
            fact.iter().for_each(|fact| detail.field(label, [ink::plain(fact)]));
        }
    }
    for checkout in &clone.checkouts {
        detail
            .heading(format!("Changing in {}", checkout.branch.as_ref().unwrap_or(&checkout.name)));
        detail.text(&some_of(checkout.changing.iter().map(quote::path), CHANGES_SHOWN));
        if checkout.unlisted > 0 {
            detail.line([ink::faint(format!(
                "{} not listed",
                count(checkout.unlisted, "more file")
            ))]);
        }
    }
    Ok(detail)
}

fn write(_: Scene<'_>, subject: &RowSubject) -> Result<Option<NextStep>> {
    let RowSubject::Remote(name) = subject.clone() else { return Ok(None) };
    let title = format!("Write to {name}");
    let questions = [FormEntry::text("Message", "")];
    Ok(Some(NextStep::ask(title, questions, move |project, operator, [text]| {
        let words = mail::send(project, operator, &name, &text)?.to_string();
        report::team::with_outage(project, words, report::team::Meanwhile::Queued)
    })))
}

fn sync(_: Scene<'_>) -> Result<NextStep> {
    Ok(NextStep::run(|project, operator| {
        follow::sync(project, Some(operator)).map(|()| "Synced".to_owned())
    }))
}
