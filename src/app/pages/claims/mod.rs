//! Zones and holds, and the collisions on them.

mod collisions;
pub mod tree;

use color_eyre::Result;

use crate::app::page::Page;
use crate::app::panel::Panel;
use crate::app::scene::Scene;
use crate::app::subject::RowSubject;
use crate::features::team::status::TeamStatus;
use crate::model::request::RequestKind;
use crate::model::session::OPERATOR_NAME;
use crate::views::ink;
use crate::views::table::{fill, fit};

pub static PAGE: Page = Page {
    name: "Claims",
    help: "Zones and holds as a tree, and the collisions on them",
    panels,
    detail: |project, subject| match subject {
        RowSubject::Zone(id) => Some(tree::zone_detail(project, *id)),
        RowSubject::HeldFile(place) => Some(tree::file_detail(project, place)),
        RowSubject::Collision(id) => Some(collisions::detail(project, *id)),
        _ => None,
    },
    actions: &[collisions::ACTIONS, tree::ACTIONS],
    badge: |board| {
        let kinds = board.requests.iter().map(|request| request.subject.kind());
        let overlaps = board.slow_facts.team.as_ref().map_or(0, |team| team.overlaps.len());
        kinds.filter(|kind| *kind == RequestKind::Collision).count() + board.losses.len() + overlaps
    },
    ..Page::PLAIN
};

fn panels(scene: Scene<'_>) -> Result<Vec<Panel>> {
    let mut panels = vec![tree::panel(scene)?, collisions::panel(scene)?];
    let team = scene.board.slow_facts.team.as_ref().filter(|team| !team.overlaps.is_empty());
    panels.extend(team.map(|team| overlaps(scene, team)));
    Ok(panels)
}

fn overlaps(scene: Scene<'_>, team: &TeamStatus) -> Panel {
    let mut panel =
        Panel::new("Work here that meets a teammate's", [fit(""), fit(""), fill("")], "");
    for overlap in &team.overlaps {
        let author = scene.party_named(overlap.session.as_deref().unwrap_or(OPERATOR_NAME));
        panel.push(
            None,
            [ink::faint(&overlap.checkout).into(), author, ink::plain(&overlap.message).into()],
        );
    }
    panel
}
