//! The intent log, and what the gates add to the details of requests and sessions.

use color_eyre::Result;
use color_eyre::eyre::eyre;

use crate::app::actions::{AppliesTo, KeyBinding, NextStep, Question};
use crate::app::page::Page;
use crate::app::panel::Panel;
use crate::app::scene::Scene;
use crate::app::subject::{Subject, gone};
use crate::core::claims::zones;
use crate::features::gate::{intents, report, requests, scope};
use crate::model::gate::GateFinding;
use crate::model::ids::{Seq, SessionId};
use crate::model::quote;
use crate::model::request::Request;
use crate::model::text::{count, headline, shell_word};
use crate::model::time::Time;
use crate::service;
use crate::service::project::Project;
use crate::views::detail::Detail;
use crate::views::ink;
use crate::views::table::{fill, fit};

pub static PAGE: Page = Page {
    name: "Intents",
    help: "Why each burst of changes was made",
    panels,
    detail: |project, subject| match subject {
        Subject::Intent(seq) => Some(detail(project, *seq)),
        _ => None,
    },
    actions: &[
        KeyBinding {
            key: 'A',
            label: "approve file",
            help: "Approve whatever this session does to the tests in this file",
            applies_to: AppliesTo::Row(approve_file),
        },
        KeyBinding {
            key: 'S',
            label: "scope",
            help: "Set the files that the session may write",
            applies_to: AppliesTo::Row(set_scope),
        },
    ],
    ..Page::PLAIN
};

fn panels(scene: Scene<'_>) -> Result<Vec<Panel>> {
    let columns = [fit("Age"), fit("Session"), fit("Changes"), fit("From"), fill("Why")];
    let mut panel = Panel::new(
        "Intents",
        columns,
        "Nothing yet. Each burst of changes comes here, with its reason.",
    );
    for burst in intents::log(&scene.project.store, scene.project.config.gate.aggregate_window)? {
        let source = if burst.stated { ink::accent("agent") } else { ink::faint("prompt") };
        let cells = [
            scene.ago(burst.ended_at),
            scene.party(burst.session),
            ink::plain(burst.changes.len().to_string()).into(),
            source.into(),
            ink::plain(headline(&burst.text)).into(),
        ];
        panel.push(Subject::Intent(burst.seq), cells);
    }
    Ok(vec![panel])
}

fn detail(project: &Project, seq: Seq) -> Result<Detail> {
    let burst = intents::log(&project.store, project.config.gate.aggregate_window)?
        .into_iter()
        .find(|it| it.seq == seq)
        .ok_or_else(|| gone("intent"))?;
    let mut detail = Detail::new(format!("Intent, with {}", count(burst.changes.len(), "change")));
    detail.field("Session", [ink::owner(&project.store.name_of(burst.session)?)]);
    detail.field(
        "When",
        [ink::plain(format!("{} to {}", burst.started_at.clock(), burst.ended_at.clock()))],
    );
    if let Some(commit) = &burst.commit {
        detail.field("Commit", [ink::plain(commit)]);
    }
    detail.heading(if burst.stated { "In its own words" } else { "Its prompt" });
    detail.text(&burst.text);
    for file in intents::touched(&project.store, &project.repo, &burst)? {
        detail.heading(quote::path(&file.path));
        detail.text(&file.symbols.join(", "));
    }
    Ok(detail)
}

/// Adds what the session said of its work in the turn around `at`, if it said anything.
pub fn stated(project: &Project, session: SessionId, at: Time, detail: &mut Detail) -> Result<()> {
    if let Some(text) = intents::stated_around(&project.store, session, at)? {
        detail.field("  intent", [ink::plain(headline(&text))]);
    }
    Ok(())
}

/// Adds the agent's reason and, for a change to a test, old and new and its change to the code.
pub fn hearing(project: &Project, request: &Request, detail: &mut Detail) -> Result<()> {
    let hearing = requests::hearing(&project.store, request)?;
    for finding in hearing.iter().flat_map(|hearing| &hearing.findings) {
        detail.heading(finding.headline());
        detail.diff(&as_diff(finding));
    }
    match (requests::reason(&project.store, request)?, &hearing) {
        (None, None) => {}
        (reason, _) => {
            detail.heading("The agent's reason");
            detail.text(reason.as_deref().unwrap_or("It has given none."));
        }
    }
    match hearing.as_ref().map(|hearing| &hearing.code[..]) {
        None => {}
        Some([]) => detail.heading("It has no uncommitted change to the code"),
        Some(code) => code.iter().for_each(|(path, diff)| {
            detail.heading(format!("Its change to {}", quote::path(path)));
            detail.diff(diff);
        }),
    }
    Ok(())
}

fn as_diff(finding: &GateFinding) -> String {
    let marked =
        |mark, text: &str| text.lines().map(|line| format!("{mark}{line}\n")).collect::<String>();
    marked('-', &finding.old) + &marked('+', &finding.new)
}

/// Adds the session's scope, and what in its work deserves a second look.
pub fn second_look(project: &Project, session: SessionId, detail: &mut Detail) -> Result<()> {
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

fn approve_file(scene: Scene<'_>, subject: &Subject) -> Result<Option<NextStep>> {
    let Subject::Request(id) = *subject else { return Ok(None) };
    let is_open = scene.board.requests.iter().any(|request| request.id == id);
    Ok(scene.project.store.test_change(id)?.filter(|_| is_open).map(|_| {
        NextStep::run(move |project, operator| {
            let request = service::requests::approve_file(project, operator, id)?;
            Ok(format!(
                "Approved the tests in {} for that session",
                quote::path(request.subject.place().map_or("", |place| &place.path))
            ))
        })
    }))
}

fn set_scope(scene: Scene<'_>, subject: &Subject) -> Result<Option<NextStep>> {
    let Subject::Session(id) = *subject else { return Ok(None) };
    let Some(session) = scene.board.session(id).filter(|_| !id.is_operator()).cloned() else {
        return Ok(None);
    };
    let present: Vec<_> =
        scene.project.store.scope(id)?.written().iter().map(|it| shell_word(it)).collect();
    let question =
        Question::line("Paths, folders or globs. Leave it empty for no scope.", present.join(" "));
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
