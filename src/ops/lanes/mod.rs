//! Lanes: linked worktrees, and who holds them.

use std::path::PathBuf;

use color_eyre::Result;
use serde::Serialize;

use super::{Project, sessions};

#[derive(Clone, Serialize)]
pub struct LaneStatus {
    pub name: String,
    pub path: PathBuf,
    pub branch: Option<String>,
    pub holder: Option<String>,
    pub gone: bool,
}

pub fn statuses(project: &Project) -> Result<Vec<LaneStatus>> {
    let lanes = project.repo.checkouts().into_iter().filter(|checkout| !checkout.is_main);
    let status = |lane: crate::model::lane::Checkout| {
        let holder = sessions::lane_holder(project, &lane.root)?.map(|holder| holder.name);
        Ok(LaneStatus {
            name: lane.name,
            path: lane.root,
            branch: lane.branch,
            holder,
            gone: lane.gone,
        })
    };
    lanes.map(status).collect()
}
