//! Work that one session offers to another.

use color_eyre::Result;
use ratatui::text::Span;

use crate::app::actions::{Action, FormEntry, NextStep};
use crate::app::keys::Key;
use crate::app::panel::Panel;
use crate::app::scene::Scene;
use crate::app::subject::{RowSubject, gone};
use crate::core::history::undo;
use crate::features::continuity::handoffs::HandoffText;
use crate::model::ids::HandoffId;
use crate::model::mail::{Handoff, HandoffState};
use crate::model::quote;
use crate::model::text::headline;
use crate::report;
use crate::service::handoffs;
use crate::service::project::Project;
use crate::views::detail::Detail;
use crate::views::ink;
use crate::views::table::{fill, fit};

const LISTED: u32 = 200;

pub static ACTIONS: &[Action] =
    &[Action::on_row(Key::Edit, "edit", "Edit the handoff, or send a draft on", edit)];

pub fn panel(scene: Scene<'_>) -> Result<Panel> {
    let mut handoffs = Panel::new(
        "Handoffs",
        [fit("Age"), fit("State"), fit("From"), fit("To"), fill("Summary")],
        "",
    );
    let mut all = scene.project.store.handoffs(LISTED)?;
    all.sort_by_key(|handoff| handoff.state != HandoffState::Offered);
    for it in all {
        let cells = [
            scene.ago(it.at),
            state(&it).into(),
            scene.party(it.sender),
            scene.party_named(&it.to),
            ink::plain(headline(&it.summary)).into(),
        ];
        handoffs.push(RowSubject::Handoff(it.id), cells);
    }
    Ok(handoffs)
}

fn state(handoff: &Handoff) -> Span<'static> {
    match handoff.state {
        HandoffState::Offered if handoff.is_outgoing() => ink::plain("offered"),
        HandoffState::Offered => {
            ink::warn(format!("request {}", handoff.request.unwrap_or_default()))
        }
        HandoffState::Draft | HandoffState::Approved => ink::plain(handoff.state.to_string()),
        HandoffState::Delivered | HandoffState::Rejected => ink::faint(handoff.state.to_string()),
    }
}

pub fn detail(project: &Project, id: HandoffId) -> Result<Detail> {
    let handoff = project.store.handoff(id)?.ok_or_else(|| gone("handoff"))?;
    let to = if handoff.to.is_empty() {
        ink::faint("nobody yet: e sends it on")
    } else {
        ink::owner(&handoff.to)
    };
    let waits = if handoff.state == HandoffState::Approved {
        ", and waits for that runtime's next session"
    } else {
        ""
    };
    let mut detail = Detail::new("Handoff");
    detail.field(
        "From",
        [ink::owner(&project.store.name_of(handoff.sender)?), ink::faint(" to "), to],
    );
    detail.field("State", [state(&handoff), ink::faint(waits)]);
    detail.proposes(&handoff.to);
    for (heading, text) in [
        ("Summary", handoff.summary.clone()),
        ("Next", handoff.next.clone()),
        ("What goes with it", handoff.cargo.lines().join("\n")),
    ] {
        if !text.is_empty() {
            detail.heading(heading);
            detail.text(&text);
            detail.proposes(&text);
        }
    }
    if matches!(handoff.state, HandoffState::Offered | HandoffState::Draft) {
        for reversal in undo::plan(&project.store, &project.repo, handoff.sender)?.reversals {
            detail.heading(quote::path(project.repo.show(&reversal.place)));
            detail.diff(&reversal.own_diff());
        }
    }
    Ok(detail)
}

fn edit(scene: Scene<'_>, subject: &RowSubject) -> Result<Option<NextStep>> {
    let RowSubject::Handoff(id) = *subject else { return Ok(None) };
    let Handoff { state, to, summary, next, .. } =
        scene.project.store.handoff(id)?.ok_or_else(|| gone("handoff"))?;
    let title = match state {
        HandoffState::Draft => "Send this work on",
        HandoffState::Offered | HandoffState::Approved => "Edit the handoff",
        HandoffState::Delivered | HandoffState::Rejected => {
            return Ok(Some(NextStep::Unavailable(format!("it is already {state}"))));
        }
    };
    let questions = [
        FormEntry::line("To: a session, or a runtime for its next session", to),
        FormEntry::text("Summary", summary),
        FormEntry::text("Next", next),
    ];
    Ok(Some(NextStep::ask(title, questions, move |project, operator, [to, summary, next]| {
        let handoff = handoffs::edit(project, operator, id, HandoffText { to, summary, next })?;
        Ok(if handoff.state == HandoffState::Offered {
            "Saved. a approves it.".to_owned()
        } else {
            report::handoff(&handoff)
        })
    })))
}
