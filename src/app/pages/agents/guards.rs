//! The operator's switches for the whole repository.

use color_eyre::Result;
use color_eyre::eyre::eyre;

use crate::app::actions::{Action, FormEntry, NextStep};
use crate::app::keys::Key;
use crate::app::scene::Scene;
use crate::core::requests::trust;
use crate::core::sessions::control;
use crate::model::time::{brief, parse_duration};
use crate::views::detail::Detail;

pub static ACTIONS: &[Action] = &[
    Action::anywhere(
        Key::Guards,
        "guards",
        "Turn all refusals off for a while, or on again",
        switch_guards,
    ),
    Action::anywhere(
        Key::Trust,
        "trust",
        "Read and allow the commands that this repository names",
        trust,
    ),
];

fn switch_guards(scene: Scene<'_>) -> Result<NextStep> {
    if scene.board.off_until.is_some() {
        return Ok(NextStep::run(|project, operator| {
            control::turn_on(&project.store, operator).map(|()| "Guards are on".to_owned())
        }));
    }
    Ok(NextStep::ask(
        "Refuse nothing, and keep recording",
        [FormEntry::with_default("For how long?", "1h")],
        |project, operator, [term]| {
            let term = parse_duration(&term).map_err(|error| eyre!(error))?;
            control::turn_off(&project.store, operator, term)
                .map(|()| format!("Guards are off for {}", brief(term)))
        },
    ))
}

fn trust(scene: Scene<'_>) -> Result<NextStep> {
    let commands = scene.board.slow_facts.untrusted.clone();
    if commands.is_empty() {
        return Ok(NextStep::Unavailable("no command is waiting to be trusted".to_owned()));
    }
    let mut question = Detail::new("Let Signalbox run these commands, with your rights?");
    for command in &commands {
        question.heading(&command.source);
        question.text(&command.line);
    }
    Ok(NextStep::confirm(question, move |project, operator| {
        trust::grant(&project.store, operator, &commands)
            .map(|()| "Trusted, until their text changes".to_owned())
    }))
}
