//! Files beside their hunks: one session's, one lane's, or a whole checkout's.

pub mod changes;
mod comments;

use std::collections::BTreeSet;

use color_eyre::Result;
use ratatui::text::Line;

use crate::app::actions::{Action, NextStep};
use crate::app::keys::Key;
use crate::app::page::Page;
use crate::app::panel::Panel;
use crate::app::scene::Scene;
use crate::app::subject::RowSubject;
use crate::features::review::files::ReviewFile;
use crate::features::review::hunks::LineKind;
use crate::features::review::seen;
use crate::model::ids::SessionId;
use crate::model::{quote, request};
use crate::os::paths;
use crate::service::review::ReviewScope;
use crate::views::table::{fill, fit, spare};
use crate::views::{Split, ink};

pub static PAGE: Page = Page {
    name: "Review",
    help: "Files and hunks, by author or for the whole checkout",
    panels: |scene| Ok([files(scene)].into_iter().chain(comments::panel(scene)).collect()),
    detail: |project, subject| match subject {
        RowSubject::Comment(id) => Some(comments::detail(project, *id)),
        _ => None,
    },
    actions: &[comments::ACTIONS, changes::ACTIONS, ACTIONS],
    badge: |board| board.comments.len(),
    split: Split::Beside,
    ..Page::PLAIN
};

static ACTIONS: &[Action] = &[
    Action::on_row(Key::Seen, "seen", "Mark the file as seen until it changes, or unmark it", mark),
    Action::on_row(Key::Edit, "edit", "Open $EDITOR at the line", edit),
    Action::in_view(
        Key::Switch,
        "whose",
        "Show the next session's or lane's work, or everybody's",
        switch,
    ),
    Action::on_row(
        Key::Review,
        "review",
        "Review the work of the session, the lane or the checkout",
        open,
    ),
];

fn files(scene: Scene<'_>) -> Panel {
    let title = match &scene.reading.scope {
        ReviewScope::Session(id) => scene.board.title(*id).to_owned(),
        ReviewScope::Lane(name) => format!("Lane {name}"),
        ReviewScope::Checkout(root) if *root == scene.project.repo.main => "Everybody".to_owned(),
        ReviewScope::Checkout(root) => format!("Everybody in {}", paths::file_name(root)),
    };
    let empty = match &scene.reading.review {
        None => "Reading…".to_owned(),
        Some(Err(error)) => format!("This could not be read: {error}"),
        Some(Ok(_)) => "Nothing to review here. w shows another's work.".to_owned(),
    };
    let mut panel = Panel::new(title, [fit(""), fill(""), spare("")], empty);
    for file in scene.reading.review().iter().flat_map(|review| &review.files) {
        panel.push(RowSubject::Reviewed(file.path.clone()), row(scene, file));
    }
    panel
}

fn row(scene: Scene<'_>, file: &ReviewFile) -> [Line<'static>; 3] {
    let mark = match scene.reading.findings.iter().any(|finding| finding.path == file.path) {
        _ if file.is_seen => ink::good("✓"),
        true => ink::warn("!"),
        false => ink::faint("·"),
    };
    // The name comes first, since it is the end that a narrow list cuts off.
    let (folder, name) = file.path.rsplit_once('/').unwrap_or(("", &file.path));
    let name = if file.is_seen { ink::faint } else { ink::plain }(quote::path(name));
    let folder = (!folder.is_empty()).then(|| ink::faint(format!(" {}/", quote::path(folder))));
    let size = ink::size(file.count(LineKind::Added), file.count(LineKind::Removed));
    [mark.into(), [name].into_iter().chain(folder).collect(), size]
}

fn mark(scene: Scene<'_>, subject: &RowSubject) -> Result<Option<NextStep>> {
    let Some((review, path)) = changes::shown(scene, subject) else { return Ok(None) };
    let Some(at) = review.files.iter().position(|file| file.path == path) else { return Ok(None) };
    let is_seen = !review.files[at].is_seen;
    let step = NextStep::prepare(move |project| {
        seen::set(&project.store, &review.checkout, &review.files[at], is_seen)?;
        Ok(NextStep::Done)
    });
    Ok(Some(if is_seen { NextStep::MoveOn(Box::new(step)) } else { step }))
}

fn edit(scene: Scene<'_>, subject: &RowSubject) -> Result<Option<NextStep>> {
    let Some((review, path)) = changes::shown(scene, subject) else { return Ok(None) };
    let Some((hunk, lines)) = scene.reading.marked(&path) else { return Ok(None) };
    // A removed line is not in the file, so the editor goes to the line that follows it.
    let onward = hunk.lines.iter().skip_while(|line| Some(*line) != lines.first());
    let line = onward.chain(hunk.lines.iter().rev()).find_map(|line| line.new);
    Ok(Some(NextStep::Edit(review.checkout.join(path), line.unwrap_or(1))))
}

fn switch(scene: Scene<'_>) -> Result<NextStep> {
    let candidates = scene.project.store.hold_candidates()?;
    let owners: BTreeSet<_> = candidates.iter().map(|it| it.owner).collect();
    let sessions = owners.into_iter().filter(|id| !id.is_operator()).chain([SessionId::OPERATOR]);
    let everybody = ReviewScope::Checkout(scene.project.repo.here.clone());
    let mut scopes = [everybody.clone()]
        .into_iter()
        .chain(sessions.map(ReviewScope::Session))
        .chain(scene.lanes().map(|lane| ReviewScope::Lane(lane.name)))
        .skip_while(|scope| *scope != scene.reading.scope);
    Ok(NextStep::Review(scopes.nth(1).unwrap_or(everybody)))
}

fn open(scene: Scene<'_>, subject: &RowSubject) -> Result<Option<NextStep>> {
    let scope = match subject {
        RowSubject::Lane(root) => scene.lane_review(root),
        RowSubject::HeldFile(place) => Some(ReviewScope::Checkout(place.checkout.clone())),
        RowSubject::Handoff(id) => {
            scene.project.store.handoff(*id)?.map(|it| ReviewScope::Session(it.sender))
        }
        RowSubject::Request(id) => {
            let request = scene.board.requests.iter().find(|request| request.id == *id);
            request.and_then(|request| match &request.subject {
                request::Subject::Landing(root) => scene.lane_review(root),
                _ => Some(ReviewScope::Session(request.session)),
            })
        }
        _ => scene.board.session_of(subject).map(|session| ReviewScope::Session(session.id)),
    };
    Ok(scope.map(NextStep::Review))
}
