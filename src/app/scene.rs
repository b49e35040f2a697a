//! What a view may read while it makes its rows and offers its keys.

use ratatui::text::Line;

use super::board::Dashboard;
use super::lens::Strand;
use super::reading::ReviewState;
use crate::model::ids::SessionId;
use crate::model::time::{Time, brief};
use crate::service::project::Project;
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

    pub fn party_named(self, name: &str) -> Line<'static> {
        ink::owned(self.board.title_of(name), name).into()
    }

    pub fn party(self, session: SessionId) -> Line<'static> {
        ink::owned(self.board.title(session), self.board.name(session)).into()
    }
}
