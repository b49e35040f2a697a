//! A lane, a conflict down to its hunks, and a landing with its output.

use std::path::Path;

use color_eyre::Result;

use super::labels;
use crate::app::subject::gone;
use crate::features::lanes::{queue, status, watch};
use crate::model::forecast::{Conflict, Impact};
use crate::model::ids::LandingId;
use crate::model::quote;
use crate::model::text::some_of;
use crate::service::project::Project;
use crate::views::detail::Detail;
use crate::views::ink;

const CONFLICTS_SHOWN: usize = 20;
/// While a check runs, only its latest lines are shown, so that they are in view.
const LIVE_LINES: usize = 12;
const FINAL_LINES: usize = 500;

pub fn lane(project: &Project, root: &Path) -> Result<Detail> {
    let lane =
        status::statuses(&project.store, &project.repo)?.into_iter().find(|lane| lane.path == root);
    let lane = lane.ok_or_else(|| gone("lane"))?;
    let (forecast, _) = watch::latest(&project.store, &project.repo)?;
    let mut detail = Detail { is_live: true, ..Detail::new(format!("Lane {}", lane.name)) };
    detail.field("Path", [ink::plain(quote::path(root))]);
    detail.field("Branch", [ink::plain(lane.branch.as_deref().unwrap_or("detached"))]);
    detail.field("Holder", [labels::holder(&lane)]);
    detail.field("Work", [ink::plain(lane.progress())]);
    let own = forecast.checkouts.iter().find(|own| own.root == root);
    if let Some(own) = own.filter(|own| !own.dirty.is_empty()) {
        detail.field("Dirty", [ink::plain(some_of(own.dirty.iter().map(quote::path), 10))]);
    }
    let is_ours = |it: &&Conflict| it.parties.iter().any(|party| party.is_at(root));
    for conflict in forecast.conflicts.iter().filter(is_ours).take(CONFLICTS_SHOWN) {
        detail.heading(conflict.to_string());
        hunks(&mut detail, conflict);
    }
    for impact in forecast.impacts_of(root).take(CONFLICTS_SHOWN) {
        detail.heading(format!("Impact on {}", impact.call.callee.function));
        sites(&mut detail, impact);
    }
    if let Some(own) = own.filter(|own| !own.functions.is_empty()) {
        detail.heading("Functions that it changes");
        own.functions.iter().for_each(|function| detail.line([ink::plain(function.to_string())]));
    }
    Ok(detail)
}

pub fn trouble(project: &Project, key: &str) -> Result<Detail> {
    let (forecast, _) = watch::latest(&project.store, &project.repo)?;
    let mut detail = Detail { is_live: true, ..Detail::default() };
    if let Some(conflict) = forecast.conflicts.iter().find(|it| it.key() == key) {
        detail.title = format!("Conflict in {}", quote::path(&conflict.file.path));
        detail.line([ink::plain(conflict.to_string())]);
        hunks(&mut detail, conflict);
    } else {
        let impact = forecast.impacts.iter().find(|it| it.key() == key);
        let impact = impact.ok_or_else(|| gone("conflict"))?;
        detail.title = format!("Impact on {}", impact.call.callee.function);
        sites(&mut detail, impact);
    }
    Ok(detail)
}

fn hunks(detail: &mut Detail, conflict: &Conflict) {
    for hunk in &conflict.file.hunks {
        detail.line([]);
        for (party, excerpt) in conflict.parties.iter().zip(hunk) {
            detail.line([ink::accent(format!("{party}, line {}", excerpt.line))]);
            match excerpt.text.is_empty() {
                true => detail.line([ink::faint("(deleted)")]),
                false => detail.text(&excerpt.text),
            }
        }
    }
}

fn sites(detail: &mut Detail, Impact { changer, caller, call }: &Impact) {
    detail.field("Changed", [ink::plain(format!("in {changer}: {}", call.callee))]);
    detail.field("Called", [ink::plain(format!("in {caller}: {}", call.called))]);
}

pub fn landing(project: &Project, id: LandingId) -> Result<Detail> {
    let landing = queue::list(&project.store, &project.repo)?.into_iter().find(|it| it.id == id);
    let landing = landing.ok_or_else(|| gone("landing"))?;
    let is_live = landing.state.is_under_way();
    let mut detail = Detail { is_live, ..Detail::new(format!("Landing of {}", landing.lane)) };
    detail.field("State", [labels::state(landing.state)]);
    detail.field("Asked by", [ink::owner(&project.store.name_of(landing.asker)?)]);
    detail.text(&landing.outcome);
    detail.heading("Output");
    let most = if is_live { LIVE_LINES } else { FINAL_LINES };
    detail.text(&queue::output(&project.repo, id, most)?.join("\n"));
    Ok(detail)
}
