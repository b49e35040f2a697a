//! The table of views. Each has one [`Page`], and none of them knows of this table.

mod agents;
mod claims;
mod doctor;
mod history;
mod lanes;
mod notes;
mod review;
mod tasks;

use color_eyre::Result;
use color_eyre::eyre::OptionExt;

pub use self::agents::team_gauge;
pub use self::review::changes::patch_of;
use super::actions::{Action, AppliesTo, NextStep};
use super::page::Page;
use super::scene::Scene;
use super::subject::RowSubject;
use crate::service::project::Project;
use crate::views::detail::Detail;

/// Those with a tab come first, in the order of their digits.
pub static PAGES: &[&Page] = &[
    &agents::PAGE,
    &review::PAGE,
    &lanes::PAGE,
    &claims::PAGE,
    &tasks::PAGE,
    &history::PAGE,
    &doctor::PAGE,
    &notes::PAGE,
];
pub const TABS: usize = 7;
pub const AGENTS: usize = 0;
pub const REVIEW: usize = 1;
pub const HISTORY: usize = 5;

/// All there is to say about a subject, from whichever view knows its kind.
pub fn detail(project: &Project, subject: &RowSubject) -> Result<Detail> {
    let detail = PAGES.iter().find_map(|page| (page.detail)(project, subject));
    detail.ok_or_eyre("no view describes this row")?
}

/// The keys that bear on this view and selection, each with its first step.
///
/// Of two with the same key, one that can be done now comes first, then the more particular, and
/// then this view's own.
pub fn offered(
    scene: Scene<'_>,
    shown: &Page,
    subject: Option<&RowSubject>,
) -> Vec<(&'static Action, NextStep)> {
    let mut offers = Vec::new();
    for page in PAGES {
        for action in page.actions.iter().copied().flatten() {
            let (rank, step) = match (&action.applies_to, subject) {
                (AppliesTo::Row(begin), Some(subject)) => (0, begin(scene, subject)),
                (AppliesTo::View(begin), _) if page.name == shown.name => {
                    (1, begin(scene).map(Some))
                }
                (AppliesTo::Anywhere(begin), _) => (2, begin(scene).map(Some)),
                _ => continue,
            };
            let step =
                step.unwrap_or_else(|error| Some(NextStep::Unavailable(format!("{error:#}"))));
            offers.extend(step.map(|step| ((rank, page.name != shown.name), action, step)));
        }
    }
    offers.sort_by_key(|(rank, _, step)| (matches!(step, NextStep::Unavailable(_)), *rank));
    offers.into_iter().map(|(_, action, step)| (action, step)).collect()
}
