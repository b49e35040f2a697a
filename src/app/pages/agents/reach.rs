//! Getting through to an agent: writing to it, going to its pane, and starting one.

use std::sync::Arc;

use color_eyre::Result;
use color_eyre::eyre::{OptionExt, eyre};

use crate::app::actions::{Action, AppliesTo, FormEntry, NextStep};
use crate::app::keys::Key;
use crate::app::pages::history::messages;
use crate::app::scene::Scene;
use crate::app::subject::{RowSubject, gone};
use crate::core::sessions::actor::Actor;
use crate::features::attention::item::{QueueKind, Shown};
use crate::features::attention::launch::Started;
use crate::model::session::{Runtime, Session, State};
use crate::service::attention::{self, NewAgent};
use crate::service::project::Project;
use crate::setup::new_lane;
use crate::views::detail::Detail;

pub static ACTIONS: &[Action] = &[
    Action::on_row(
        Key::Message,
        "reply",
        "Give the agent its next prompt, or answer its question",
        |scene, it| {
            let session = addressee(scene, it).filter(|it| !is_mid_turn(scene, it));
            Ok(session.map(|session| reply(scene, session)))
        },
    ),
    Action::on_row(
        Key::Message,
        "message",
        "Send a working agent a message, in the middle of its turn",
        |scene, it| {
            let session = addressee(scene, it).filter(|it| is_mid_turn(scene, it));
            Ok(session.map(|session| messages::write_to(session.name.clone(), None)))
        },
    ),
    Action::by_name(
        "next prompt",
        "Queue a prompt for when the agent's turn ends",
        AppliesTo::Row(|scene, it| Ok(addressee(scene, it).map(|session| reply(scene, session)))),
    ),
    Action::on_row(Key::Open, "open", "Go to the agent's pane", open),
    Action::in_view(Key::New, "new agent", "Start an agent in a new window", start),
    Action::on_row(Key::Open, "start again", "Resume the ended session in a new window", resume),
];

pub fn stuck_prompt(project: &Project, prompt: i64) -> Result<Detail> {
    let obstacle = project.store.sent_prompt(prompt)?.and_then(|it| it.obstacle);
    let mut detail = Detail::new("Not delivered");
    detail.text(&obstacle.ok_or_else(|| gone("prompt"))?);
    Ok(detail)
}

/// A message has a reply of its own, which also marks it as read.
fn addressee<'a>(scene: Scene<'a>, subject: &RowSubject) -> Option<&'a Session> {
    let is_message = matches!(subject, RowSubject::Message(_));
    scene.board.session_of(subject).filter(|_| !is_message)
}

fn is_mid_turn(scene: Scene<'_>, session: &Session) -> bool {
    session.state(scene.board.now) == State::Working
}

fn reply(scene: Scene<'_>, session: &Session) -> NextStep {
    let id = session.id;
    // The form covers the detail, which has the options.
    let asked = scene.board.queue.iter().find_map(|(subject, item)| match (subject, &item.shown) {
        (RowSubject::Dialog(_), Shown::Text(text))
            if item.session_id == Some(id) && item.kind == QueueKind::Question =>
        {
            Some(format!("{text}A line for each question: numbers, or your own words."))
        }
        _ => None,
    });
    let label = asked.as_deref().unwrap_or("It is read as your own words, as if typed there.");
    let question = FormEntry::text(label, "");
    let title = format!("Reply to {} · {}", session.name, session.title_or_name());
    NextStep::ask(title, [question], move |project, operator, [text]| {
        Ok(attention::reply(project, operator, id, &text)?.to_string())
    })
}

fn open(scene: Scene<'_>, subject: &RowSubject) -> Result<Option<NextStep>> {
    let present = scene.board.session_of(subject).filter(|session| !session.has_ended());
    Ok(present.map(|&Session { id, ref pane, .. }| match pane {
        Some(_) => NextStep::run(move |project, operator| attention::open(project, operator, id)),
        None => NextStep::unavailable(
            "it has not been seen in a pane of tmux, Zellij, WezTerm or kitty",
        ),
    }))
}

fn start(scene: Scene<'_>) -> Result<NextStep> {
    let latest = scene.board.sessions.iter().rfind(|session| session.pane.is_some());
    let usual = latest.and_then(|session| session.runtime).unwrap_or(Runtime::Claude);
    let questions = vec![
        FormEntry::text("Prompt", ""),
        FormEntry::with_default("Runtime", usual.to_string()),
        FormEntry::line("Lane, if it is to work apart. A new name makes one.", ""),
    ];
    let submit = |project: &Project, operator: &Actor, answers: &[String]| {
        let given = |at: usize| answers.get(at).map(String::as_str).filter(|it| !it.is_empty());
        let runtime = given(1).unwrap_or_default();
        let runtime = runtime.parse().map_err(|_| eyre!("there is no runtime `{runtime}`"))?;
        launch(
            project,
            operator,
            &NewAgent { runtime, prompt: given(0), lane: given(2), resume: None },
        )
    };
    Ok(NextStep::Ask { title: "Start an agent".to_owned(), questions, submit: Arc::new(submit) })
}

fn resume(scene: Scene<'_>, subject: &RowSubject) -> Result<Option<NextStep>> {
    let ended = scene.board.session_of(subject).filter(|session| session.has_ended());
    Ok(ended.map(|&Session { id, runtime, .. }| {
        NextStep::Run(Box::new(move |project, operator| {
            let runtime = runtime.ok_or_eyre("its runtime is not known")?;
            launch(
                project,
                operator,
                &NewAgent { runtime, prompt: None, lane: None, resume: Some(id) },
            )
        }))
    }))
}

fn launch(project: &Project, operator: &Actor, agent: &NewAgent<'_>) -> Result<NextStep> {
    let Started { runtime, terminal, command, .. } =
        attention::start(project, operator, agent, new_lane::wire, &mut |_| {})?;
    if let Some(terminal) = terminal {
        return Ok(NextStep::Said(format!("Started {runtime} in a new window of {terminal}")));
    }
    let mut advice = Detail::new("There is no tmux, Zellij, WezTerm or kitty here. Run this:");
    advice.text(&command);
    Ok(NextStep::Told(advice))
}
