//! A landing before and after: what it would bring in, and how it ended.

use std::path::Path;

use color_eyre::Result;
use color_eyre::eyre::ensure;

use crate::model::ids::RequestId;
use crate::model::landing::LandingState;
use crate::service::landings;
use crate::service::project::Project;
use crate::views::detail::Detail;

/// Adds the commits and the diff of the landing that a request asks for, if it asks for one.
pub fn requested(project: &Project, request: RequestId, detail: &mut Detail) -> Result<()> {
    let asked = project.store.landings()?.into_iter().find(|it| it.request == Some(request));
    asked.map_or(Ok(()), |landing| preview(project, &landing.tip, detail))
}

pub fn preview(project: &Project, tip: &str, detail: &mut Detail) -> Result<()> {
    let cargo = landings::cargo(project, tip)?;
    detail.proposes(tip);
    detail.heading("Commits");
    detail.text(if cargo.commits.is_empty() { "None." } else { &cargo.commits });
    detail.gap();
    detail.diff(&cargo.patch);
    Ok(())
}

/// Waits for the lane's landing, and fails with the reason if that does.
pub fn outcome(project: &Project, lane: &Path) -> Result<String> {
    let landing = landings::wait_for(project, lane)?;
    ensure!(landing.state == LandingState::Landed, landing.outcome);
    Ok(landing.outcome)
}
