//! What needs the operator, oldest first.

use color_eyre::Result;

use crate::app::actions::{Action, NextStep};
use crate::app::keys::Key;
use crate::app::panel::Panel;
use crate::app::scene::Scene;
use crate::app::subject::RowSubject;
use crate::features::attention::item::QueueKind;
use crate::service::attention;
use crate::views::ink;
use crate::views::table::{fill, fit};

pub static ACTIONS: &[Action] =
    &[Action::on_row(Key::Drop, "dismiss", "Take it off the queue, as seen", dismiss)];

pub fn panel(scene: Scene<'_>) -> Panel {
    let board = scene.board;
    let mut panel = Panel::new(
        "Needs you",
        [fit(""), fit(""), fit(""), fill(""), fit("")],
        "Nothing. Prompts, questions, finished turns and refusals come here.",
    );
    panel.table.is_urgent = !board.queue.is_empty();
    for (subject, item) in &board.queue {
        let label = match item.kind {
            QueueKind::Finished => ink::good,
            QueueKind::Failed | QueueKind::Conflict => ink::bad,
            QueueKind::Permission | QueueKind::Question | QueueKind::Request => ink::warn,
        };
        let finisher = item.session_id.filter(|_| item.kind == QueueKind::Finished);
        let size = finisher.and_then(|id| board.slow_facts.changes.get(&id));
        // What an agent wrote or asks to run stays as it is.
        let is_ours = matches!(item.kind, QueueKind::Request | QueueKind::Conflict);
        let text = if is_ours { board.in_titles(&item.text) } else { item.text.clone() };
        let untaken = || ink::plain(item.title.as_deref().unwrap_or_default()).into();
        let cells = [
            scene.ago(item.since),
            item.session_id.map_or_else(untaken, |id| scene.party(id)),
            label(item.label).into(),
            ink::plain(text).into(),
            size.map(|size| ink::size(size.added, size.removed)).unwrap_or_default(),
        ];
        panel.push(subject.clone(), cells);
    }
    if !board.slow_facts.untrusted.is_empty() {
        let hint = ink::faint("commands that will not run yet. T shows them");
        panel.push(None, ["".into(), "This repository".into(), "names".into(), hint.into()]);
    }
    panel
}

fn dismiss(scene: Scene<'_>, subject: &RowSubject) -> Result<Option<NextStep>> {
    let item = scene.board.item(subject).filter(|item| item.can_be_dismissed()).cloned();
    Ok(item.map(|item| {
        NextStep::run(move |project, operator| {
            attention::dismiss(project, operator, &item).map(|()| "Dismissed".to_owned())
        })
    }))
}
