//! A lane, a conflict down to its hunks, and a landing with its output.

use std::path::Path;

use color_eyre::Result;

use super::labels;
use crate::app::subject::gone;
use crate::core::history::blame;
use crate::core::history::work::Work;
use crate::features::lanes::{queue, status, watch};
use crate::model::change::Place;
use crate::model::forecast::{Conflict, Forecast, Impact, Standing};
use crate::model::ids::LandingId;
use crate::model::quote;
use crate::model::text::some_of;
use crate::os::files;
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
    let mut detail = Detail::live(format!("Lane {}", lane.name));
    detail.field("Path", [ink::plain(quote::path(root))]);
    detail.field("Branch", [ink::plain(lane.branch.as_deref().unwrap_or("detached"))]);
    detail.field("Holder", [lane.holder.as_deref().map_or(ink::faint("free"), ink::owner)]);
    detail.field("Work", [ink::plain(lane.progress())]);
    let own = forecast.checkouts.iter().find(|own| own.root == root);
    if let Some(own) = own.filter(|own| !own.dirty.is_empty()) {
        detail.field("Dirty", [ink::plain(some_of(own.dirty.iter().map(quote::path), 10))]);
    }
    let is_ours = |it: &&Conflict| it.parties.iter().any(|party| party.is_at(root));
    for conflict in forecast.conflicts.iter().filter(is_ours).take(CONFLICTS_SHOWN) {
        detail.heading(conflict.to_string());
        whose_work(project, &forecast, conflict, &mut detail)?;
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
    let mut detail = Detail::live("");
    if let Some(conflict) = forecast.conflicts.iter().find(|it| it.key() == key) {
        detail.title = format!("Conflict in {}", quote::path(&conflict.file.path));
        detail.line([ink::plain(conflict.to_string())]);
        whose_work(project, &forecast, conflict, &mut detail)?;
        hunks(&mut detail, conflict);
    } else {
        let impact = forecast.impacts.iter().find(|it| it.key() == key);
        let impact = impact.ok_or_else(|| gone("conflict"))?;
        detail.title = format!("Impact on {}", impact.call.callee.function);
        sites(&mut detail, impact);
    }
    Ok(detail)
}

/// Names the authors of any side that is uncommitted, and says what ends the conflict.
fn whose_work(
    project: &Project,
    forecast: &Forecast,
    conflict: &Conflict,
    detail: &mut Detail,
) -> Result<()> {
    let path = &conflict.file.path;
    let mut remedy =
        "Land one side, then have the other's agent merge the base branch and resolve it.";
    for party in &conflict.parties {
        let is_dirty = |it: &&Standing| party.is_at(&it.root) && it.dirty.contains(path);
        let Some(checkout) = forecast.checkouts.iter().find(is_dirty) else { continue };
        let place = Place::new(&checkout.root, path);
        let work = Work::of(&project.store, &place, files::read(&place.on_disk())?)?;
        let authors = some_of(blame::blame_of(&project.store, &work)?.authors, 3);
        let whose = format!("In {party}, {} has uncommitted work by {authors}", quote::path(path));
        detail.line([ink::warn(whose)]);
        if checkout.root == project.repo.main {
            remedy = "Commit that work or take it back in Review (2). If it is committed, have the lane's agent merge the base branch and resolve it.";
        }
    }
    if conflict.parties[1].root.is_none() {
        remedy = "Have its agent merge the base branch and resolve it.";
    }
    detail.text(remedy);
    Ok(())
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
    let mut detail = Detail::new(format!("Landing of {}", landing.lane));
    detail.is_live = is_live;
    detail.field("State", [labels::state(landing.state)]);
    detail.field("Asked by", [ink::owner(&project.store.name_of(landing.asker)?)]);
    detail.text(&landing.outcome);
    detail.heading("Output");
    let most = if is_live { LIVE_LINES } else { FINAL_LINES };
    detail.text(&queue::output(&project.repo, id, most)?.join("\n"));
    Ok(detail)
}
