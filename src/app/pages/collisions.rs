//! Where two parties met: both sides, both changes, and the ways out.

use color_eyre::Result;
use ratatui::text::Span;

use crate::app::actions::{AppliesTo, KeyBinding, NextStep, Question};
use crate::app::page::Page;
use crate::app::panel::Panel;
use crate::app::scene::Scene;
use crate::app::subject::{Subject, gone};
use crate::core::history::undo;
use crate::core::requests::collisions::Resolution;
use crate::model::change::describe_diff;
use crate::model::ids::{CollisionId, SessionId};
use crate::model::quote;
use crate::model::request::{Collision, RequestKind};
use crate::service::project::Project;
use crate::service::requests;
use crate::views::detail::Detail;
use crate::views::ink;
use crate::views::table::{fill, fit, spare};

const LISTED: u32 = 300;

pub static PAGE: Page = Page {
    name: "Collisions",
    help: "Where two parties met, with both changes",
    panels,
    detail: |project, subject| match subject {
        Subject::Collision(id) => Some(detail(project, *id)),
        _ => None,
    },
    actions: &[
        KeyBinding {
            key: 'a',
            label: "let through",
            help: "Let the refused action through, for 10 minutes",
            applies_to: AppliesTo::Row(|scene, it| settle(scene, it, Resolution::LetThrough)),
        },
        KeyBinding {
            key: 'r',
            label: "restore",
            help: "Put back the work that was lost",
            applies_to: AppliesTo::Row(|scene, it| settle(scene, it, Resolution::Restore)),
        },
        KeyBinding {
            key: 'x',
            label: "keep",
            help: "Keep things as they are, and say why",
            applies_to: AppliesTo::Row(|scene, it| {
                settle(scene, it, Resolution::Keep(String::new()))
            }),
        },
        KeyBinding {
            key: 'v',
            label: "give",
            help: "Give the claim to the newcomer",
            applies_to: AppliesTo::Row(|scene, it| settle(scene, it, Resolution::Give)),
        },
        KeyBinding {
            key: 's',
            label: "share",
            help: "Let both write there from now on",
            applies_to: AppliesTo::Row(|scene, it| settle(scene, it, Resolution::Share)),
        },
    ],
    badge: |board| {
        board.requests.iter().filter(|it| it.subject.kind() == RequestKind::Collision).count()
            + board.losses.len()
    },
    ..Page::PLAIN
};

fn panels(scene: Scene<'_>) -> Result<Vec<Panel>> {
    let columns =
        [fit("Age"), fit("Outcome"), fit("Newcomer"), fit("Holder"), spare("Rule"), fill("Claim")];
    let mut panel = Panel::new(
        "Collisions",
        columns,
        "None. When an agent meets another's claim, refused or only warned, it shows here.",
    );
    let mut all = scene.project.store.collisions(LISTED)?;
    all.sort_by_key(|it| it.resolution.is_some() || it.request.is_none() && !it.is_loss());
    for it in all {
        let cells = [
            scene.ago(it.at),
            outcome(&it).into(),
            scene.party(it.newcomer),
            scene.party(it.holder),
            ink::faint(it.rule.to_string()).into(),
            ink::plain(quote::path(&it.claim)).into(),
        ];
        panel.push(Subject::Collision(it.id), cells);
    }
    Ok(vec![panel])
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

fn detail(project: &Project, id: CollisionId) -> Result<Detail> {
    let it = project.store.collision(id)?.ok_or_else(|| gone("collision"))?;
    let mut detail = Detail::new(format!("Collision at {}", quote::path(&it.claim)));
    detail.field(
        "Outcome",
        [outcome(&it), ink::faint(format!("  {} rule, at {}", it.rule, it.at.clock()))],
    );
    party(project, "Newcomer", it.newcomer, &mut detail)?;
    super::intents::stated(project, it.newcomer, it.at, &mut detail)?;
    detail.field("  did", [ink::plain(&it.action)]);
    party(project, "Holder", it.holder, &mut detail)?;
    super::intents::stated(project, it.holder, it.at, &mut detail)?;
    if let Some(zone) = it
        .zone
        .map(|id| project.store.zone(id))
        .transpose()?
        .flatten()
        .filter(|zone| !zone.reason.is_empty())
    {
        detail.field("  reason", [ink::plain(zone.reason)]);
    }
    super::notes::add_those_on(project, &it.place.path, &mut detail)?;
    if it.after.is_some() || it.is_loss() {
        let fate = if it.refused { "The refused change" } else { "The change that was made" };
        detail.heading(format!("{fate} to {}", quote::path(&it.place.path)));
        detail.diff(&describe_diff(
            &project.store.content(it.before)?,
            &project.store.content(it.after)?,
        ));
    }
    if !it.holder.is_operator() {
        for held in undo::plan(&project.store, &project.repo, it.holder)?
            .reversals
            .iter()
            .filter(|held| held.place == it.place)
        {
            detail.heading(format!("The held change to {}", quote::path(&it.place.path)));
            detail.diff(&held.own_diff());
        }
    }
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

fn settle(scene: Scene<'_>, subject: &Subject, resolution: Resolution) -> Result<Option<NextStep>> {
    let Subject::Collision(id) = *subject else { return Ok(None) };
    let it = scene.project.store.collision(id)?.ok_or_else(|| gone("collision"))?;
    if let Some(obstacle) = resolution.obstacle(&it) {
        return Ok(Some(NextStep::Unavailable(obstacle.to_owned())));
    }
    let newcomer = scene.board.name(it.newcomer);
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
                [Question::text("Why? The agent is told.", "")],
                move |project, operator, [reason]| {
                    requests::resolve(project, operator, id, &Resolution::Keep(reason))
                        .map(|()| "Kept. Both are told.".to_owned())
                },
            )));
        }
    };
    Ok(Some(NextStep::run(move |project, operator| {
        requests::resolve(project, operator, id, &resolution).map(|()| done)
    })))
}
