//! What a view may read while it makes its rows and offers its keys.

use ratatui::text::Line;

use super::board::Dashboard;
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
}

impl Scene<'_> {
    pub fn ago(self, at: Time) -> Line<'static> {
        ink::faint(format!("{:>3}", brief(self.board.now.since(at)))).into()
    }

    pub fn party(self, session: SessionId) -> Line<'static> {
        ink::owner(self.board.name(session)).into()
    }
}
