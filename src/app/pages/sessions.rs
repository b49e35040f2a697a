//! Each session: its subagents, its claims, its own diff and its timeline.

use color_eyre::Result;
use ratatui::text::Line;

use super::{log, mail};
use crate::app::actions::{AppliesTo, KeyBinding, NextStep};
use crate::app::page::Page;
use crate::app::panel::Panel;
use crate::app::scene::Scene;
use crate::app::subject::Subject;
use crate::core::claims::holds;
use crate::core::history::undo;
use crate::core::sessions::control;
use crate::model::ids::SessionId;
use crate::model::quote;
use crate::model::session::{Link, Session, State};
use crate::model::text::{count, some_of};
use crate::model::time::Time;
use crate::os::paths;
use crate::service::project::Project;
use crate::service::{claims, recovery};
use crate::views::detail::Detail;
use crate::views::ink;
use crate::views::table::{fill, fit, spare};

const TIMELINE_LENGTH: u32 = 100;
const UNKNOWN: &str = "unknown";

pub static PAGE: Page = Page {
    name: "Sessions",
    help: "Each agent's subagents, claims, diff and timeline",
    panels,
    detail: |project, subject| match subject {
        Subject::Session(id) => Some(detail(project, *id)),
        _ => None,
    },
    actions: &[
        KeyBinding {
            key: 'm',
            label: "message",
            help: "Send the session a message",
            applies_to: AppliesTo::Row(message),
        },
        KeyBinding {
            key: 'p',
            label: "pause",
            help: "Pause the session, so that it can only read",
            applies_to: AppliesTo::Row(pause),
        },
        KeyBinding {
            key: 'p',
            label: "resume",
            help: "Resume the paused session",
            applies_to: AppliesTo::Row(resume),
        },
        KeyBinding {
            key: 'u',
            label: "undo",
            help: "Take back the session's uncommitted changes, after a preview",
            applies_to: AppliesTo::Row(take_back),
        },
        KeyBinding {
            key: 'd',
            label: "release",
            help: "Release all of the session's claims",
            applies_to: AppliesTo::Row(release),
        },
    ],
    ..Page::PLAIN
};

fn panels(scene: Scene<'_>) -> Result<Vec<Panel>> {
    let (ended, present): (Vec<_>, Vec<_>) =
        scene.board.sessions.iter().partition(|it| it.state(scene.board.now) == State::Ended);
    Ok(vec![panel(scene, present.into_iter().chain(ended.into_iter().rev()))?])
}

pub fn panel<'a>(scene: Scene<'_>, sessions: impl Iterator<Item = &'a Session>) -> Result<Panel> {
    let columns = [
        fit("Session"),
        fit("State"),
        fit("Age"),
        fit("Lane"),
        fit("Activity"),
        spare("Tool"),
        spare("Model"),
        fill("Task"),
    ];
    let mut panel = Panel::new(
        "Sessions",
        columns,
        "None yet. Start an agent in this repository; if it does not show here, see Doctor (8).",
    );
    for session in sessions {
        let state = session.state(scene.board.now);
        let marks = [(session.paused, " paused"), (session.unlinked, " unlinked")]
            .into_iter()
            .filter(|mark| mark.0);
        let held = scene
            .board
            .slow_facts
            .lanes
            .iter()
            .find(|lane| lane.holder.as_ref() == Some(&session.name))
            .map(|lane| lane.name.clone());
        let rooted = session
            .root
            .as_deref()
            .filter(|root| *root != scene.project.repo.main)
            .map(paths::file_name);
        let cells: [Line<'_>; 8] = [
            scene.party(session.id),
            [ink::state(state)].into_iter().chain(marks.map(|mark| ink::bad(mark.1))).collect(),
            scene.ago(session.last_seen),
            ink::plain(held.or(rooted).unwrap_or_default()).into(),
            ink::sparkline(&scene.board.activity(session)),
            // Padded, so that the columns stand still as tools come and go.
            ink::faint(format!(
                "{:<6.12}",
                session.tool.as_deref().filter(|_| state.is_active()).unwrap_or_default()
            ))
            .into(),
            ink::faint(session.model.as_deref().unwrap_or(UNKNOWN)).into(),
            session.task.as_ref().map_or(ink::faint(UNKNOWN), ink::plain).into(),
        ];
        panel.push(Subject::Session(session.id), cells);
    }
    Ok(panel)
}

fn detail(project: &Project, id: SessionId) -> Result<Detail> {
    let session = project.store.session(id)?;
    let known = |value: Option<String>| value.map_or(ink::faint(UNKNOWN), ink::plain);
    let mut detail = Detail::new(&session.name);
    detail.field("Task", [known(session.task.clone())]);
    let tool = session.tool.as_ref().map(|tool| ink::faint(format!(" in {tool}")));
    detail.field(
        "State",
        [ink::state(session.state(Time::now()))]
            .into_iter()
            .chain(tool)
            .chain(session.paused.then(|| ink::bad(" paused"))),
    );
    detail.field(
        "Model",
        [known(session.model.clone()), ink::faint("  surface "), known(session.surface.clone())],
    );
    let context = session.context_percent.map(|percent| format!("{percent}%"));
    detail.field(
        "Tokens",
        [
            known(session.tokens.map(|tokens| tokens.to_string())),
            ink::faint("  context "),
            known(context),
        ],
    );
    if session.unlinked {
        detail.field(
            "Identity",
            [ink::warn("probably a subagent, but it is not known of which session")],
        );
    }
    for conversation in project.store.conversations(id)?.iter().filter(|it| it.link != Link::Head) {
        let label = if conversation.link.is_subagent() { "Subagent" } else { "Remount" };
        let doubt = if conversation.link == Link::Subagent { "" } else { " (by timing alone)" };
        detail.field(
            label,
            [
                ink::plain(
                    conversation.role.as_ref().map(|role| format!("{role} ")).unwrap_or_default(),
                ),
                ink::faint(&conversation.key),
                ink::warn(doubt),
            ],
        );
    }
    claims(project, id, &mut detail)?;
    super::intents::second_look(project, id, &mut detail)?;
    own_diff(project, id, &mut detail)?;
    detail.heading("Timeline, latest first");
    project
        .store
        .timeline(id, TIMELINE_LENGTH)?
        .iter()
        .rev()
        .for_each(|event| detail.line(log::line(event)));
    Ok(detail)
}

fn claims(project: &Project, id: SessionId, detail: &mut Detail) -> Result<()> {
    for lane in project.store.lanes_held_by(id)? {
        detail.field("Lane", [ink::plain(quote::path(lane))]);
    }
    for zone in project.store.zones_of(id)? {
        detail.field(
            "Zone",
            [
                ink::plain(quote::path(zone.pattern.to_string())),
                ink::faint(format!("  {} {}", zone.mode, zone.reason)),
            ],
        );
    }
    for work in holds::held_work(&project.store, &project.config.sentinel, |hold| hold.owner == id)?
    {
        for hold in holds::parsed(&project.store, &work)?.iter().filter(|hold| hold.owner == id) {
            detail.field(
                "Holds",
                [ink::plain(some_of(hold.footprint.patterns(&quote::path(&hold.place.path)), 6))],
            );
        }
    }
    Ok(())
}

fn own_diff(project: &Project, id: SessionId, detail: &mut Detail) -> Result<()> {
    let plan = undo::plan(&project.store, &project.repo, id)?;
    for reversal in &plan.reversals {
        detail
            .heading(format!("Its changes to {}", quote::path(project.repo.show(&reversal.place))));
        detail.diff(&reversal.own_diff());
    }
    for (what, places) in [
        ("Changed again by others since", &plan.entangled),
        ("Only probably its own", &plan.uncertain),
    ] {
        if !places.is_empty() {
            detail.heading(what);
            detail.text(&Vec::from_iter(places.iter().map(quote::path)).join("\n"));
        }
    }
    Ok(())
}

fn selected<'a>(scene: Scene<'a>, subject: &Subject) -> Option<&'a Session> {
    let Subject::Session(id) = subject else { return None };
    scene.board.session(*id)
}

fn message(scene: Scene<'_>, subject: &Subject) -> Result<Option<NextStep>> {
    Ok(selected(scene, subject).map(|session| mail::write_to(session.name.clone(), None)))
}

fn pause(scene: Scene<'_>, subject: &Subject) -> Result<Option<NextStep>> {
    Ok(selected(scene, subject).filter(|session| !session.paused).cloned().map(
        |Session { id, name, .. }| {
            NextStep::run(move |project, operator| {
                control::pause(&project.store, operator, id).map(|()| format!("Paused {name}"))
            })
        },
    ))
}

fn resume(scene: Scene<'_>, subject: &Subject) -> Result<Option<NextStep>> {
    Ok(selected(scene, subject).filter(|session| session.paused).cloned().map(
        |Session { id, name, .. }| {
            NextStep::run(move |project, operator| {
                control::resume(&project.store, operator, id).map(|()| format!("Resumed {name}"))
            })
        },
    ))
}

fn release(scene: Scene<'_>, subject: &Subject) -> Result<Option<NextStep>> {
    Ok(selected(scene, subject).cloned().map(|Session { id, name, .. }| {
        let mut question = Detail::new(format!("Release all claims of {name}?"));
        question.text("Its zones, holds and lanes go, and others may then write there. Its changes stay as they are.");
        NextStep::confirm(question, move |project, operator| claims::release_session(project, operator, id).map(|_| format!("{name} holds nothing now")))
    }))
}

fn take_back(scene: Scene<'_>, subject: &Subject) -> Result<Option<NextStep>> {
    Ok(selected(scene, subject)
        .cloned()
        .map(|session| NextStep::Run(Box::new(move |project, _| preview_undo(project, &session)))))
}

fn preview_undo(project: &Project, session: &Session) -> Result<NextStep> {
    let plan = undo::plan(&project.store, &project.repo, session.id)?;
    plan.check()?;
    if plan.reversals.is_empty() {
        return Ok(NextStep::Unavailable(format!("{} has no uncommitted changes", session.name)));
    }
    let mut question = Detail::new(format!(
        "Undo {}'s changes to {}?",
        session.name,
        count(plan.reversals.len(), "file")
    ));
    for reversal in &plan.reversals {
        question.heading(quote::path(project.repo.show(&reversal.place)));
        question.diff(&reversal.undoing_diff());
    }
    Ok(NextStep::confirm(question, move |project, operator| {
        recovery::undo(project, operator, &plan)
            .map(|snapshot| format!("Undone. Snapshot {snapshot} takes that back."))
    }))
}
