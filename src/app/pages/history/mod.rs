//! Events, messages, intents and snapshots, as one timeline.

pub mod events;
pub mod intents;
pub mod messages;
mod snapshots;
mod timeline;

use color_eyre::Result;

use crate::app::actions::{Action, AppliesTo, NextStep};
use crate::app::keys::Key;
use crate::app::lens::Strand;
use crate::app::page::{Follows, Page};
use crate::app::panel::Panel;
use crate::app::scene::Scene;
use crate::app::subject::RowSubject;
use crate::service::log;
use crate::views::Split;

pub static PAGE: Page = Page {
    name: "History",
    help: "Events, messages, intents and snapshots. Moving stops following them, and G starts again",
    panels,
    detail: |project, subject| match subject {
        RowSubject::Event(seq) => Some(events::detail(project, *seq)),
        RowSubject::Message(id) => Some(messages::detail(project, *id)),
        RowSubject::Intent(seq) => Some(intents::detail(project, *seq)),
        RowSubject::Saved(seq) => Some(snapshots::detail(project, *seq)),
        _ => None,
    },
    actions: &[ACTIONS, messages::ACTIONS, snapshots::ACTIONS],
    follows: Follows::Last,
    split: Split::LongList,
    ..Page::PLAIN
};

static ACTIONS: &[Action] = &[
    Action::in_view(
        Key::Switch,
        "switch",
        "Show actions, messages, intents, snapshots or every event",
        |scene| Ok(NextStep::Recall(scene.strand.next())),
    ),
    Action::by_name(
        "messages",
        "Show who wrote to whom",
        AppliesTo::Anywhere(|_| Ok(NextStep::Recall(Strand::Messages))),
    ),
    Action::by_name(
        "intents",
        "Show why each burst of changes was made",
        AppliesTo::Anywhere(|_| Ok(NextStep::Recall(Strand::Intents))),
    ),
    Action::by_name(
        "snapshots",
        "Show the versions that can be put back",
        AppliesTo::Anywhere(|_| Ok(NextStep::Recall(Strand::Snapshots))),
    ),
];

fn panels(scene: Scene<'_>) -> Result<Vec<Panel>> {
    let feed = scene.board.feed.iter();
    let no_events = "Nothing yet. Each prompt, change and verdict shows here as it happens.";
    let (entries, empty) = match scene.strand {
        Strand::Actions => (events::entries(scene, log::actions(feed)), no_events),
        Strand::Events => (events::entries(scene, feed), no_events),
        Strand::Messages => (messages::entries(scene)?, "None. m on an agent's row writes to it."),
        Strand::Intents => (
            intents::entries(scene)?,
            "Nothing yet. Each burst of changes comes here, with its reason.",
        ),
        Strand::Snapshots => (
            snapshots::entries(scene)?,
            "Nothing yet. Each agent's change is kept, and whatever a command puts at stake.",
        ),
    };
    Ok(vec![timeline::panel(format!("History: {}", scene.strand), entries, empty)])
}
