//! Where the operator lives: what needs them, then every session.

mod dialogs;
mod guards;
mod queue;
mod reach;
mod repositories;
mod requests;
mod sessions;
mod teammates;

use color_eyre::Result;

pub use self::teammates::gauge as team_gauge;
use crate::app::page::{Follows, Page};
use crate::app::panel::Panel;
use crate::app::scene::Scene;
use crate::app::subject::RowSubject;

pub static PAGE: Page = Page {
    name: "Agents",
    help: "What needs you, then every session, teammates' included",
    panels,
    detail: |project, subject| match subject {
        RowSubject::Request(id) => Some(requests::detail(project, *id)),
        RowSubject::Dialog(id) => Some(dialogs::detail(project, *id)),
        RowSubject::Session(id) | RowSubject::Turn(id) => Some(sessions::detail(project, *id)),
        RowSubject::Prompt(id) => Some(reach::stuck_prompt(project, *id)),
        RowSubject::Remote(name) => Some(teammates::detail(project, name)),
        RowSubject::Repository(path) => Some(Ok(repositories::detail(path))),
        _ => None,
    },
    actions: &[
        dialogs::ACTIONS,
        requests::ACTIONS,
        reach::ACTIONS,
        sessions::ACTIONS,
        queue::ACTIONS,
        teammates::ACTIONS,
        repositories::ACTIONS,
        guards::ACTIONS,
    ],
    follows: Follows::First,
    ..Page::PLAIN
};

fn panels(scene: Scene<'_>) -> Result<Vec<Panel>> {
    let mut panels = vec![queue::panel(scene), sessions::panel(scene)];
    panels.extend(scene.board.slow_facts.team.as_ref().map(|team| teammates::panel(scene, team)));
    Ok(panels)
}
