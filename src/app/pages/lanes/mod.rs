//! Every worktree: a matrix of what would conflict, the conflicts themselves, and the landing queue.

mod actions;
mod details;
mod labels;
pub mod landings;

use std::path::Path;

use color_eyre::Result;
use ratatui::text::{Line, Span};

use self::labels::{holder, outlook, state};
use crate::app::page::Page;
use crate::app::panel::Panel;
use crate::app::scene::Scene;
use crate::app::subject::RowSubject;
use crate::features::lanes::queue;
use crate::model::forecast::{Forecast, Party};
use crate::model::text::{cut, some_of};
use crate::views::ink;
use crate::views::table::{fill, fit, spare};

/// With more lanes than this, the matrix's columns have numbers for titles.
const NAMED_COLUMNS: usize = 4;
const TITLE_LIMIT: usize = 8;
const TROUBLES_LISTED: usize = 300;

pub static PAGE: Page = Page {
    name: "Lanes",
    help: "Every worktree, what would conflict, and the landing queue",
    panels: |scene| Ok(vec![matrix(scene), troubles(scene), landing_queue(scene)?]),
    detail: |project, subject| match subject {
        RowSubject::Lane(root) => Some(details::lane(project, root)),
        RowSubject::Trouble(key) => Some(details::trouble(project, key)),
        RowSubject::Landing(id) => Some(details::landing(project, *id)),
        _ => None,
    },
    actions: &[actions::ALL],
    badge: |board| {
        board.slow_facts.forecast.conflicts.len() + board.slow_facts.forecast.impacts.len()
    },
    ..Page::PLAIN
};

fn matrix(scene: Scene<'_>) -> Panel {
    let lanes = &scene.board.slow_facts.lanes;
    let forecast = &scene.board.slow_facts.forecast;
    let is_numbered = lanes.len() > NAMED_COLUMNS;
    let mut others = vec![("base".to_owned(), None)];
    let main = &scene.project.repo.main;
    if lanes.iter().all(|lane| lane.path != *main) {
        others.push(("checkout".to_owned(), Some(main.as_path())));
    }
    others.extend(lanes.iter().zip(1..).map(|(lane, number): (_, usize)| {
        let title = if is_numbered { number.to_string() } else { cut(&lane.name, TITLE_LIMIT) };
        (title, Some(lane.path.as_path()))
    }));
    let columns = [fit(""), fit("Lane")].into_iter().chain(others.iter().map(|it| fit(&it.0)));
    let mut panel = Panel::new(
        "Lanes   ✗ conflict  ! impact  · clean",
        columns.chain([spare("Holder"), fill("Work"), spare("Forecast")]),
        "None. n makes a lane: a worktree where one agent works apart.",
    );
    for (lane, number) in lanes.iter().zip(1_usize..) {
        let number = ink::faint(if is_numbered { number.to_string() } else { String::new() });
        let marks = others.iter().map(|(_, other)| mark(forecast, &lane.path, *other));
        let cells = [number, ink::strong(&lane.name)].into_iter().chain(marks);
        let cells =
            cells.chain([holder(scene, lane), ink::faint(lane.progress()), outlook(scene, lane)]);
        panel.push(RowSubject::Lane(lane.path.clone()), cells.map(Line::from));
    }
    panel
}

/// How a lane stands to another checkout, or with `None` to the base branch.
fn mark(forecast: &Forecast, lane: &Path, other: Option<&Path>) -> Span<'static> {
    let is_other = |party: &Party| party.root.as_deref() == other;
    let is_forecast =
        |root: &Path| forecast.checkouts.iter().any(|own| own.root == root && own.caveat.is_none());
    if other == Some(lane) {
        ink::faint("╲")
    } else if forecast.conflicts_of(lane).any(|(party, _)| is_other(party)) {
        ink::bad("✗")
    } else if forecast.impacts_of(lane).any(|it| is_other(&it.changer) || is_other(&it.caller)) {
        ink::warn("!")
    } else if is_forecast(lane) && other.is_none_or(is_forecast) {
        ink::faint("·")
    } else {
        ink::faint("?")
    }
}

fn troubles(scene: Scene<'_>) -> Panel {
    let slow_facts = &scene.board.slow_facts;
    let empty = match &slow_facts.forecast_failure {
        Some(failure) => format!("There is no forecast: {failure}"),
        None => "None. The checkouts would merge cleanly as they are now.".to_owned(),
    };
    let mut panel = Panel::new("Conflicts and impacts", [fit(""), fill(""), fill("")], empty);
    let pair = |a: &Party, b: &Party| {
        ink::strong(format!("{} and {}", labels::party(a), labels::party(b)))
    };
    for it in slow_facts.forecast.conflicts.iter().take(TROUBLES_LISTED) {
        let [a, b] = &it.parties;
        let cells = [ink::bad("✗"), pair(a, b), ink::plain(it.file.to_string())];
        panel.push(RowSubject::Trouble(it.key()), cells.map(Into::into));
    }
    for it in slow_facts.forecast.impacts.iter().take(TROUBLES_LISTED) {
        let callee = ink::plain(it.call.callee.to_string());
        let cells = [ink::warn("!"), pair(&it.changer, &it.caller), callee];
        panel.push(RowSubject::Trouble(it.key()), cells.map(Into::into));
    }
    panel.table.is_urgent = !panel.subjects.is_empty();
    panel
}

/// Those under way in their order, then those that have ended, newest first.
fn landing_queue(scene: Scene<'_>) -> Result<Panel> {
    let title = match scene.board.slow_facts.forecast.landing_order.as_slice() {
        [] => "Landings".to_owned(),
        order => format!("Landings   suggested order: {}", some_of(order, 6)),
    };
    let columns = [fit(""), fit(""), fit(""), fill("")];
    let mut panel = Panel::new(title, columns, "None. l lands the selected lane.");
    let (waiting, ended): (Vec<_>, Vec<_>) =
        queue::list(&scene.project.store, &scene.project.repo)?
            .into_iter()
            .partition(|it| it.state.is_under_way());
    for it in waiting.into_iter().chain(ended.into_iter().rev()) {
        let words = [state(it.state), ink::strong(&it.lane), ink::faint(&it.outcome)];
        let cells = [scene.ago(it.at)].into_iter().chain(words.map(Into::into));
        panel.push(RowSubject::Landing(it.id), cells);
    }
    Ok(panel)
}
