//! Each session: its subagents, its claims, its own diff and its timeline.

use color_eyre::Result;
use color_eyre::eyre::eyre;
use ratatui::text::Line;

use crate::app::actions::{Action, FormEntry, NextStep};
use crate::app::keys::Key;
use crate::app::pages::claims::tree;
use crate::app::pages::history::events;
use crate::app::panel::Panel;
use crate::app::scene::Scene;
use crate::app::subject::RowSubject;
use crate::core::claims::{holds, zones};
use crate::core::history::undo;
use crate::core::sessions::control;
use crate::features::attention::outbox;
use crate::features::gate::{report, scope};
use crate::model::ids::SessionId;
use crate::model::quote;
use crate::model::session::{Link, Session, State};
use crate::model::text::{count, cut, shell_word, some_of};
use crate::model::time::{Time, brief};
use crate::os::paths;
use crate::service::project::Project;
use crate::service::recovery;
use crate::views::detail::Detail;
use crate::views::ink;
use crate::views::table::{fill, fit, spare};

const TIMELINE_LENGTH: u32 = 100;
/// Leaves room for the name beside it, at 80 columns.
const TITLE_LIMIT: usize = 36;
const FILES_NAMED: usize = 12;
const UNKNOWN: &str = "unknown";

pub static ACTIONS: &[Action] = &[
    Action::on_row(Key::Edit, "rename", "Give the session another title", rename),
    Action::on_row(Key::Pause, "pause", "Pause the session, so that it can only read", pause),
    Action::on_row(Key::Pause, "resume", "Resume the paused session", resume),
    Action::on_row(
        Key::Undo,
        "undo",
        "Take back the session's uncommitted changes, after a preview",
        take_back,
    ),
    Action::on_row(Key::Drop, "release", "Release all of the session's claims", release),
    Action::on_row(Key::Scope, "scope", "Set the files that the session may write", set_scope),
];

/// Those that are here in the order that they came, then those that have ended, latest first.
pub fn panel(scene: Scene<'_>) -> Panel {
    let (ended, present): (Vec<_>, Vec<_>) =
        scene.board.sessions.iter().partition(|it| it.state(scene.board.now) == State::Ended);
    let columns = [fill(""), fit(""), fit(""), fill(""), fit(""), fit(""), spare(""), spare("")];
    let mut panel = Panel::new(
        "Agents",
        columns,
        "None yet. Start an agent in this repository; if it does not show here, see Doctor (7).",
    );
    for session in present.into_iter().chain(ended.into_iter().rev()) {
        panel.push(RowSubject::Session(session.id), row(scene, session));
    }
    panel
}

fn row(scene: Scene<'_>, session: &Session) -> [Line<'static>; 8] {
    let board = scene.board;
    let state = session.state(board.now);
    let age = |at| brief(board.now.since(at));
    let standing = [
        Some(ink::state(state)),
        (state != State::Working).then(|| ink::faint(format!(" {}", age(session.last_seen)))),
        session.paused.then(|| ink::bad(" paused")),
        session.unlinked.then(|| ink::bad(" unlinked")),
    ];
    let size = board.slow_facts.changes.get(&session.id);
    let running = board.running(session).filter(|_| state == State::Working);
    let doing = match (running, size) {
        (Some(call), _) => format!("{} {}", age(call.at), call.summary),
        (None, Some(size)) => {
            some_of(size.paths.iter().map(|path| quote::path(paths::file_name(path.as_ref()))), 1)
        }
        (None, None) => String::new(),
    };
    let held =
        board.slow_facts.lanes.iter().find(|lane| lane.holder.as_ref() == Some(&session.name));
    let rooted = session.root.as_deref().filter(|root| *root != scene.project.repo.main);
    let lane = held.map(|lane| lane.name.clone()).or(rooted.map(paths::file_name));
    let lane = lane.map(|lane| ink::accent(format!("lane {lane} ")));
    let fullness = session.context_percent.map(|percent| format!("{percent}% full"));
    [
        scene.party(session.id),
        ink::faint(session.runtime.map_or("agent", Into::into)).into(),
        standing.into_iter().flatten().collect(),
        lane.into_iter().chain([ink::plain(doing)]).collect(),
        size.map(|size| ink::size(size.added, size.removed)).unwrap_or_default(),
        ink::faint(fullness.unwrap_or_default()).into(),
        ink::sparkline(&board.activity(session)),
        ink::faint(session.model.as_deref().unwrap_or_default()).into(),
    ]
}

pub fn detail(project: &Project, id: SessionId) -> Result<Detail> {
    let session = project.store.session(id)?;
    let known = |value: Option<String>| value.map_or(ink::faint(UNKNOWN), ink::plain);
    let title = session.title.as_ref().map(|title| format!("{} · ", cut(title, TITLE_LIMIT)));
    let mut detail = Detail::new(title.unwrap_or_default() + &session.name);
    last_words(project, &session, &mut detail)?;
    own_diff(project, id, &mut detail)?;
    second_look(project, id, &mut detail)?;
    detail.gap();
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
    detail.heading("Timeline, latest first");
    project
        .store
        .timeline(id, TIMELINE_LENGTH)?
        .iter()
        .rev()
        .for_each(|event| detail.line(events::line(event)));
    Ok(detail)
}

/// How its last turn ended, and what the operator has said that it has not yet heard.
fn last_words(project: &Project, session: &Session, detail: &mut Detail) -> Result<()> {
    if let Some(end) = project.store.turn_end(session.id)? {
        if let Some(failure) = end.failure.as_ref().filter(|_| !end.was_interrupted()) {
            detail.line([ink::bad(format!("Its turn failed: {failure}"))]);
        }
        end.reply.iter().for_each(|reply| detail.text(reply));
    }
    for delivery in outbox::undelivered(&project.store, session)? {
        detail.line([ink::warn(delivery.to_string())]);
        detail.is_live = true;
    }
    Ok(())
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

fn selected<'a>(scene: Scene<'a>, subject: &RowSubject) -> Option<&'a Session> {
    let RowSubject::Session(id) = subject else { return None };
    scene.board.session(*id)
}

fn rename(scene: Scene<'_>, subject: &RowSubject) -> Result<Option<NextStep>> {
    Ok(selected(scene, subject).map(|session| {
        let id = session.id;
        let question = FormEntry::with_default("Title", session.title_or_name());
        NextStep::ask(
            format!("Rename {}", session.name),
            [question],
            move |project, operator, [title]| {
                control::rename(&project.store, operator, id, &title)
                    .map(|title| format!("Renamed to {title}"))
            },
        )
    }))
}

fn pause(scene: Scene<'_>, subject: &RowSubject) -> Result<Option<NextStep>> {
    Ok(selected(scene, subject).filter(|it| !it.paused && !it.has_ended()).cloned().map(
        |Session { id, name, .. }| {
            NextStep::run(move |project, operator| {
                control::pause(&project.store, operator, id).map(|()| format!("Paused {name}"))
            })
        },
    ))
}

fn resume(scene: Scene<'_>, subject: &RowSubject) -> Result<Option<NextStep>> {
    Ok(selected(scene, subject).filter(|session| session.paused).cloned().map(
        |Session { id, name, .. }| {
            NextStep::run(move |project, operator| {
                control::resume(&project.store, operator, id).map(|()| format!("Resumed {name}"))
            })
        },
    ))
}

fn release(scene: Scene<'_>, subject: &RowSubject) -> Result<Option<NextStep>> {
    selected(scene, subject).map(|session| tree::release_all(scene, session.id)).transpose()
}

fn take_back(scene: Scene<'_>, subject: &RowSubject) -> Result<Option<NextStep>> {
    Ok(selected(scene, subject)
        .cloned()
        .map(|session| NextStep::prepare(move |project| preview_undo(project, &session))))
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
    if plan.reversals.len() > 1 {
        let paths = plan.reversals.iter().map(|it| quote::path(project.repo.show(&it.place)));
        question.text(&some_of(paths, FILES_NAMED));
    }
    for reversal in &plan.reversals {
        question.heading(quote::path(project.repo.show(&reversal.place)));
        question.diff(&reversal.undoing_diff());
    }
    Ok(NextStep::confirm(question, move |project, operator| {
        recovery::undo(project, operator, &plan)
            .map(|snapshot| format!("Undone. Snapshot {snapshot} takes that back."))
    }))
}

/// Adds the session's scope, and what in its work deserves a second look.
fn second_look(project: &Project, session: SessionId, detail: &mut Detail) -> Result<()> {
    let scope = project.store.scope(session)?.written();
    if !scope.is_empty() {
        detail.heading("Scope");
        detail.text(&Vec::from_iter(scope.iter().map(quote::path)).join("\n"));
    }
    let findings = report::of_session(&project.store, &project.repo, session)?;
    if !findings.is_empty() {
        detail.heading("For a second look");
        findings.iter().for_each(|finding| detail.line([ink::warn(finding.to_string())]));
    }
    Ok(())
}

fn set_scope(scene: Scene<'_>, subject: &RowSubject) -> Result<Option<NextStep>> {
    let RowSubject::Session(id) = *subject else { return Ok(None) };
    let Some(session) = scene.board.session(id).filter(|_| !id.is_operator()).cloned() else {
        return Ok(None);
    };
    let present: Vec<_> =
        scene.project.store.scope(id)?.written().iter().map(|it| shell_word(it)).collect();
    let question =
        FormEntry::line("Paths, folders or globs. Leave it empty for no scope.", present.join(" "));
    Ok(Some(NextStep::ask(
        format!("Scope of {}", session.name),
        [question],
        move |project, operator, [answer]| {
            let words = shlex::split(&answer).ok_or_else(|| eyre!("a quote is not closed"))?;
            let patterns =
                words.iter().map(|text| zones::pattern(&project.repo, &project.repo.main, text));
            scope::set(&project.store, operator, &session, patterns.collect::<Result<_>>()?)?;
            Ok(format!("Set the scope of {}", session.name))
        },
    )))
}
