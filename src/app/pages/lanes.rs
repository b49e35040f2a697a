//! Every worktree.

use std::path::Path;

use color_eyre::Result;

use super::{Page, Panel, Scene, Subject};
use crate::ops::Project;
use crate::repo::{paths, status};
use crate::views::detail::Detail;
use crate::views::ink;
use crate::views::table::{fill, fit};

pub static PAGE: Page = Page {
    name: "Lanes",
    help: "Every worktree, and what would conflict",
    panels: |scene| Ok(vec![summary(scene)]),
    ..Page::PLAIN
};

/// The overview's panel.
pub fn summary(scene: Scene<'_>) -> Panel {
    let mut panel = Panel::new(
        "Lanes",
        [fit(""), fit(""), fill("")],
        "None. Everybody works in the main checkout.",
    );
    for lane in &scene.board.survey.lanes {
        let holder = lane.holder.as_deref().map_or(ink::faint("free"), ink::owner);
        panel.push(
            Subject::Lane(lane.path.clone()),
            [
                ink::strong(&lane.name),
                holder,
                ink::faint(lane.branch.as_deref().unwrap_or("detached")),
            ]
            .map(Into::into),
        );
    }
    panel
}

pub fn detail(_project: &Project, root: &Path) -> Result<Detail> {
    let mut detail = Detail::new(paths::file_name(root));
    detail.field("Path", [ink::plain(root.display().to_string())]);
    status::status(root)?
        .files
        .iter()
        .for_each(|file| detail.field("Dirty", [ink::plain(&file.path)]));
    Ok(detail)
}
