//! The table of views. Each is a file with one [`Page`], and none of them knows of this table.

mod claims;
mod collisions;
mod doctor;
mod intents;
mod lanes;
mod log;
mod mail;
mod notes;
mod overview;
mod runs;
mod sessions;
mod snapshots;
pub mod team;

use color_eyre::Result;
use color_eyre::eyre::OptionExt;

use super::actions::{AppliesTo, KeyBinding, NextStep};
use super::page::Page;
use super::scene::Scene;
use super::subject::Subject;
use crate::service::project::Project;
use crate::views::detail::Detail;

pub static PAGES: &[&Page] = &[
    &overview::PAGE,
    &sessions::PAGE,
    &lanes::PAGE,
    &claims::PAGE,
    &collisions::PAGE,
    &mail::PAGE,
    &log::PAGE,
    &doctor::PAGE,
    &snapshots::PAGE,
    &runs::PAGE,
    &notes::PAGE,
    &intents::PAGE,
    &team::PAGE,
];

/// All there is to say about a subject, from whichever view knows its kind.
pub fn detail(project: &Project, subject: &Subject) -> Result<Detail> {
    let detail = PAGES.iter().find_map(|page| (page.detail)(project, subject));
    detail.ok_or_eyre("no view describes this row")?
}

/// The keys that bear on this view and selection, each with its first step.
///
/// Those that can be done now come first, and among them the most particular.
pub fn offered(
    scene: Scene<'_>,
    shown: &Page,
    subject: Option<&Subject>,
) -> Vec<(&'static KeyBinding, NextStep)> {
    let mut offers = Vec::new();
    for page in PAGES {
        for action in page.actions {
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
            offers.extend(step.map(|step| (rank, action, step)));
        }
    }
    offers.sort_by_key(|(rank, _, step)| (matches!(step, NextStep::Unavailable(_)), *rank));
    offers.into_iter().map(|(_, action, step)| (action, step)).collect()
}
