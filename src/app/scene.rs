//! What a view may read while it makes its rows and offers its keys.

use std::path::Path;

use ratatui::text::Line;

use super::board::Dashboard;
use super::lens::Strand;
use super::reading::ReviewState;
use crate::model::ids::SessionId;
use crate::model::lane::Checkout;
use crate::model::time::{Time, brief};
use crate::service::project::Project;
use crate::service::review::ReviewScope;
use crate::setup::OwnedSite;
use crate::views::ink;

#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub project: &'a Project,
    pub board: &'a Dashboard,
    pub owned_site: &'a OwnedSite,
    pub strand: Strand,
    pub reading: &'a ReviewState,
    /// The keys are in the detail rather than in the list.
    pub is_zoomed: bool,
}

impl Scene<'_> {
    pub fn ago(self, at: Time) -> Line<'static> {
        ink::faint(format!("{:>3}", brief(self.board.now.since(at)))).into()
    }

    /// The review of the lane at `root`. It asks the disk, since the slow facts may lag behind a key.
    pub fn lane_review(self, root: &Path) -> Option<ReviewScope> {
        let lane = self.lanes().find(|lane| lane.root == root)?;
        Some(ReviewScope::Lane(lane.name))
    }

    pub fn lanes(self) -> impl Iterator<Item = Checkout> {
        self.project.repo.checkouts().into_iter().filter(|it| !it.is_main && !it.gone)
    }

    pub fn party_named(self, name: &str) -> Line<'static> {
        ink::owned(self.board.title_of(name), name).into()
    }

    pub fn party(self, session: SessionId) -> Line<'static> {
        ink::owned(self.board.title(session), self.board.name(session)).into()
    }
}
