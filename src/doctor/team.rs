//! How fresh the view of the team is. Nothing is reported outside one.

use color_eyre::Result;

use super::exam::Exam;
use crate::features::team::status::{self, Contact};
use crate::model::health::Finding;
use crate::model::text::count;
use crate::report;
use crate::service::project::Project;

pub fn freshness(exam: &Exam<'_>) -> Result<Vec<Finding>> {
    if exam.store.is_err() {
        return Ok(Vec::new());
    }
    let project = Project::open(exam.site.repo.clone())?;
    let Some(freshness) = status::freshness(&project.store, &project.repo)? else {
        return Ok(Vec::new());
    };
    let message = report::team::freshness(&freshness);
    let mut findings = vec![match freshness.state {
        Contact::Fresh => Finding::ok("team", message),
        Contact::Stale => Finding::warn("team", message, "Run `signalbox team sync`."),
        Contact::Offline => {
            Finding::warn("team", message, "Work goes on. `signalbox team sync` tries again.")
        }
        Contact::Failing => {
            Finding::fail("team", message, "Mend that, and run `signalbox team sync`.")
        }
    }];
    if let unshared @ 1.. = status::local_only(&project.store, &project.repo)?.len() {
        let message =
            format!("Other machines are not kept out of {}.", count(unshared, "local-only zone"));
        let fix = "Run `signalbox team sync`, and settle any clash that it finds.";
        findings.push(Finding::warn("team.zones", message, fix));
    }
    Ok(findings)
}
