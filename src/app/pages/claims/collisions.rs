//! Where two parties met: both sides, both changes, and the ways out.

use std::collections::BTreeSet;

use color_eyre::Result;
use ratatui::text::Span;

use crate::app::actions::{Action, FormEntry, NextStep};
use crate::app::keys::Key;
use crate::app::pages::history::intents;
use crate::app::pages::notes;
use crate::app::panel::Panel;
use crate::app::scene::Scene;
use crate::app::subject::{RowSubject, gone};
use crate::core::history::preview;
use crate::core::history::undo;
use crate::core::requests::collisions::Resolution;
use crate::core::sessions::actor::Actor;
use crate::model::ids::{CollisionId, SessionId};
use crate::model::quote;
use crate::model::request::Collision;
use crate::service::project::Project;
use crate::service::requests;
use crate::views::detail::Detail;
use crate::views::ink;
use crate::views::table::{fill, fit, spare};

const LISTED: u32 = 300;

pub static ACTIONS: &[Action] = &[
    Action::on_row(
        Key::Allow,
        "let through",
        "Let the refused action through, for 10 minutes",
        |scene, it| settle(scene, it, Resolution::LetThrough),
    ),
    Action::on_row(Key::PutBack, "put back", "Put back the work that was lost", |scene, it| {
        settle(scene, it, Resolution::Restore)
    }),
    Action::on_row(Key::Deny, "keep", "Keep things as they are, and say why", |scene, it| {
        settle(scene, it, Resolution::Keep(String::new()))
    }),
    Action::on_row(Key::HandOver, "hand over", "Give the claim to the newcomer", |scene, it| {
        settle(scene, it, Resolution::Give)
    }),
    Action::on_row(Key::Share, "share", "Let both write there from now on", |scene, it| {
        settle(scene, it, Resolution::Share)
    }),
];

pub fn panel(scene: Scene<'_>) -> Result<Panel> {
    let columns = [
        fit("Age"),
        fit("Outcome"),
        fill("Newcomer"),
        fill("Holder"),
        spare("Rule"),
        fill("Claim"),
    ];
    let mut panel = Panel::new(
        "Collisions",
        columns,
        "None. When an agent meets another's claim, refused or only warned, it shows here.",
    );
    let mut all = scene.project.store.collisions(LISTED)?;
    all.sort_by_key(|it| it.resolution.is_some() || it.request.is_none() && !it.is_loss());
    for (at, it) in all.iter().enumerate() {
        if all[..at].iter().any(|earlier| is_one_call(earlier, it)) {
            continue;
        }
        let holders = holders(it, &all);
        let holders =
            holders.into_iter().flat_map(|id| [", ".into()].into_iter().chain(scene.party(id)));
        let cells = [
            scene.ago(it.at),
            outcome(it).into(),
            scene.party(it.newcomer),
            holders.skip(1).collect(),
            ink::faint(it.rule.to_string()).into(),
            ink::plain(quote::path(&it.claim)).into(),
        ];
        panel.push(RowSubject::Collision(it.id), cells);
    }
    Ok(panel)
}

/// One call can meet several parties. It is one row, and one answer settles it for them all.
fn is_one_call(a: &Collision, b: &Collision) -> bool {
    let is_same = a.request.is_some() && a.request == b.request || a.seq == b.seq;
    is_same && a.newcomer == b.newcomer && !a.is_loss() && !b.is_loss()
}

fn holders(collision: &Collision, all: &[Collision]) -> BTreeSet<SessionId> {
    let others = all.iter().filter(|other| is_one_call(collision, other));
    others.chain([collision]).map(|it| it.holder).collect()
}

fn outcome(collision: &Collision) -> Span<'static> {
    match (&collision.resolution, collision.request) {
        (Some(resolution), _) => ink::faint(resolution),
        _ if collision.is_loss() => ink::bad("lost work"),
        (_, Some(request)) => ink::warn(format!("request {request}")),
        _ if collision.refused => ink::bad("refused"),
        _ => ink::plain("warned"),
    }
}

pub fn detail(project: &Project, id: CollisionId) -> Result<Detail> {
    let it = project.store.collision(id)?.ok_or_else(|| gone("collision"))?;
    let mut detail = Detail::new(format!("Collision at {}", quote::path(&it.claim)));
    if it.after.is_some() || it.is_loss() {
        let fate = if it.refused { "The refused change" } else { "The change that was made" };
        let before = project.store.content(it.before)?;
        let diff =
            preview::diff(&project.repo, &it.place, &before, &project.store.content(it.after)?)?;
        detail.heading(format!("{fate} to {}", quote::path(&it.place.path)));
        detail.diff(&diff);
        detail.proposes(&diff);
    } else {
        detail.heading(if it.refused { "The refused call" } else { "The call" });
        detail.text(&it.action);
    }
    detail.proposes(&it.action);
    if !it.holder.is_operator() {
        let plan = undo::plan(&project.store, &project.repo, it.holder)?;
        for held in plan.reversals.iter().filter(|held| held.place == it.place) {
            detail.heading(format!("The held change to {}", quote::path(&it.place.path)));
            detail.diff(&held.own_diff());
        }
    }
    detail.gap();
    let cause = ink::faint(format!("  {} rule, at {}", it.rule, it.at.clock()));
    detail.field("Outcome", [outcome(&it), cause]);
    party(project, "Newcomer", it.newcomer, &mut detail)?;
    intents::stated(project, it.newcomer, it.at, &mut detail)?;
    detail.field("  did", [ink::plain(&it.action)]);
    for holder in holders(&it, &project.store.collisions(LISTED)?) {
        party(project, "Holder", holder, &mut detail)?;
        intents::stated(project, holder, it.at, &mut detail)?;
    }
    if let Some(zone) = it
        .zone
        .map(|id| project.store.zone(id))
        .transpose()?
        .flatten()
        .filter(|zone| !zone.reason.is_empty())
    {
        detail.field("  reason", [ink::plain(zone.reason)]);
    }
    notes::add_those_on(project, &it.place.path, &mut detail)?;
    Ok(detail)
}

fn party(project: &Project, side: &str, id: SessionId, detail: &mut Detail) -> Result<()> {
    let session = project.store.session(id)?;
    detail.field(
        side,
        [
            ink::owner(&session.name),
            ink::plain(session.task.map(|task| format!("  {task}")).unwrap_or_default()),
        ],
    );
    Ok(())
}

fn settle(
    scene: Scene<'_>,
    subject: &RowSubject,
    resolution: Resolution,
) -> Result<Option<NextStep>> {
    let RowSubject::Collision(id) = *subject else { return Ok(None) };
    let it = scene.project.store.collision(id)?.ok_or_else(|| gone("collision"))?;
    if let Some(obstacle) = resolution.obstacle(&it) {
        return Ok(Some(NextStep::Unavailable(obstacle.to_owned())));
    }
    let newcomer = scene.board.title(it.newcomer);
    let claim = quote::path(&it.claim);
    let done = match resolution {
        Resolution::LetThrough => format!("Let {newcomer} through. Both are told."),
        Resolution::Give => format!("Gave {claim} to {newcomer}. Both are told."),
        Resolution::Share => format!("They share {claim} now. Both are told."),
        Resolution::Restore => {
            format!("Restored {}, after a snapshot. Both are told.", quote::path(&it.place.path))
        }
        Resolution::Keep(_) => {
            return Ok(Some(NextStep::ask(
                format!("Keep {claim} as it is"),
                [FormEntry::text("Why? The agent is told.", "")],
                move |project, operator, [reason]| {
                    resolve_call(project, operator, id, &Resolution::Keep(reason))
                        .map(|()| "Kept. Both are told.".to_owned())
                },
            )));
        }
    };
    Ok(Some(NextStep::run(move |project, operator| {
        resolve_call(project, operator, id, &resolution).map(|()| done)
    })))
}

/// Settles the collision, and whichever others of its call that leaves unsettled.
fn resolve_call(
    project: &Project,
    operator: &Actor,
    id: CollisionId,
    resolution: &Resolution,
) -> Result<()> {
    let find = |id| project.store.collision(id)?.ok_or_else(|| gone("collision"));
    let first = find(id)?;
    requests::resolve(project, operator, id, resolution)?;
    for other in project.store.collisions(LISTED)?.iter().filter(|it| is_one_call(&first, it)) {
        if resolution.obstacle(&find(other.id)?).is_none() {
            requests::resolve(project, operator, other.id, resolution)?;
        }
    }
    Ok(())
}
