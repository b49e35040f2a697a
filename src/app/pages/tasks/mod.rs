//! The work that is queued, under way, or changing hands.

mod board;
mod detail;
mod dispatch;
mod handoffs;
mod queue;
mod runs;

use crate::app::page::Page;
use crate::app::subject::RowSubject;
use crate::features::attention::item::QueueSource;
use crate::model::request::RequestKind;
use crate::views::Split;

pub static PAGE: Page = Page {
    name: "Tasks",
    help: "The queue, runs with each gate's evidence, and handoffs",
    panels: |scene| {
        let handoffs = Some(handoffs::panel(scene)?).filter(|panel| !panel.subjects.is_empty());
        Ok(board::panels(scene)?.into_iter().chain(handoffs).collect())
    },
    detail: |project, subject| match subject {
        RowSubject::Run(id) => Some(detail::of(project, *id)),
        RowSubject::Handoff(id) => Some(handoffs::detail(project, *id)),
        _ => None,
    },
    actions: &[queue::ACTIONS, dispatch::ACTIONS, runs::ACTIONS, handoffs::ACTIONS],
    badge: |board| {
        let kinds = board.requests.iter().map(|request| request.subject.kind());
        let asks = kinds.filter(|kind| matches!(kind, RequestKind::Stage | RequestKind::Handoff));
        let halted =
            board.queue.iter().filter(|(_, item)| matches!(item.source, QueueSource::Run(..)));
        asks.count() + halted.count()
    },
    split: Split::LongList,
    ..Page::PLAIN
};
