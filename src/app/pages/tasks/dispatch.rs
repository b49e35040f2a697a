//! The key that starts and stops dispatch.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use color_eyre::Result;
use color_eyre::eyre::{bail, ensure, eyre};

use super::queue::client;
use crate::app::actions::{Action, FormEntry, NextStep};
use crate::app::keys::Key;
use crate::app::scene::Scene;
use crate::features::runs::readiness::Traffic;
use crate::model::run::Run;
use crate::service::dispatch::{self, Orders, control};
use crate::service::project::Project;
use crate::setup::{Machine, new_lane, vetting};
use crate::terminals;

pub static ACTIONS: &[Action] = &[Action::in_view(
    Key::Dispatch,
    "dispatch",
    "Start agents on the queue, or start no more",
    switch,
)];

fn switch(scene: Scene<'_>) -> Result<NextStep> {
    if control::running(&scene.project.store)?.is_none() {
        return Ok(start(scene.owned_site.site().home.to_owned()));
    }
    Ok(NextStep::run(|project, operator| {
        control::stop(&project.store, operator)?;
        Ok("Dispatch has stopped. Its agents work on, and D takes them up again".to_owned())
    }))
}

fn start(home: PathBuf) -> NextStep {
    let usual_way = if terminals::in_use().is_some() { "windows" } else { "headless" };
    let questions = [
        FormEntry::with_default("Agents at once", Orders::USUAL_MAX),
        FormEntry::line("Client, or blank for the first that is installed and wired", ""),
        FormEntry::with_default("How: windows or headless", usual_way),
    ];
    NextStep::ask("Start dispatch", questions, move |project, operator, [max, runtime, way]| {
        // Only the demo has a home of its own, and a real agent would be run in the user's.
        ensure!(
            home == Machine::current()?.site(&project.repo).home,
            "the demo starts no real agent"
        );
        let max: NonZeroUsize =
            max.trim().parse().map_err(|_| eyre!("say how many agents, such as 3"))?;
        let headless = match way.trim().to_lowercase().as_str() {
            "headless" => true,
            "windows" => false,
            _ => bail!("write `windows` or `headless`"),
        };
        let runtime = client(&runtime)?;
        let orders =
            Orders { max: max.get(), runtime, headless, wire: new_lane::wire, vet: vetting::vet };
        ensure!(has_work(project)?, "no task is ready");
        control::start(project, operator, orders)?;
        Ok(format!(
            "Dispatch has started. {}",
            dispatch::caveat(&project.config).unwrap_or_default()
        ))
    })
}

fn has_work(Project { store, repo, .. }: &Project) -> Result<bool> {
    let ready = Traffic::read(store, repo.case(), None)?.first_ready(|_| true)?;
    Ok(ready.is_some() || store.runs_under_way()?.iter().any(Run::is_dispatched))
}
