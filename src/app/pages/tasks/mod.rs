//! The work that is queued, under way, or changing hands.

mod handoffs;
pub mod runs;

use crate::app::page::Page;
use crate::app::subject::RowSubject;
use crate::model::request::RequestKind;

pub static PAGE: Page = Page {
    name: "Tasks",
    help: "Runs with each gate's evidence, and handoffs",
    panels: |scene| Ok(vec![runs::panel(scene)?, handoffs::panel(scene)?]),
    detail: |project, subject| match subject {
        RowSubject::Run(id) => Some(runs::detail(project, *id)),
        RowSubject::Handoff(id) => Some(handoffs::detail(project, *id)),
        _ => None,
    },
    actions: &[runs::ACTIONS, handoffs::ACTIONS],
    badge: |board| {
        let kinds = board.requests.iter().map(|request| request.subject.kind());
        kinds.filter(|kind| matches!(kind, RequestKind::Stage | RequestKind::Handoff)).count()
    },
    ..Page::PLAIN
};
