//! The worker that takes things to where no hook is listening: queued replies and wakes to idle
//! sessions, and new items to `[ui] notify`. It lives only for as long as it has an errand.

use std::fs::File;
use std::time::Duration;

use color_eyre::Result;

use super::project::Project;
use crate::features::attention::{outbox, waking};
use crate::os::{files, program};
use crate::store::faults;

pub const COMMAND: &str = "courier";
const PACE: Duration = Duration::from_millis(400);

/// Call it after anything that may have left an errand. A failure is left for the doctor.
pub fn summon(project: &Project) {
    start_if(project, || Ok(project.config.ui.notify().is_some() || is_needed(project)?));
}

/// For a caller that has seen to `[ui] notify` itself.
pub(super) fn summon_for_prompts(project: &Project) {
    start_if(project, || is_needed(project));
}

fn start_if(project: &Project, is_wanted: impl Fn() -> Result<bool>) {
    let start = || -> Result<()> {
        if is_wanted()? {
            program::detach(&[COMMAND], &project.repo.main, None)?;
        }
        Ok(())
    };
    if let Err(error) = start() {
        faults::report(&project.repo.state_dir(), &format!("cannot start the courier: {error:#}"));
    }
}

/// Carries prompts until none is left. Of two couriers, one does it.
pub(super) fn carry(project: &Project) -> Result<()> {
    let Project { store, repo, config, .. } = project;
    // Asked again without the duty, since whoever found it taken has left its errand to us.
    while repo.state_dir().exists() && has_errands(project)? {
        let Some(_duty) = duty(project)? else { break };
        while repo.state_dir().exists() && has_errands(project)? {
            for session in outbox::addressees(store)? {
                outbox::deliver(store, session)?;
            }
            for session in waking::sleepers(store, config.ui.wakes)? {
                waking::nudge(store, &session, config.ui.wakes)?;
            }
            std::thread::sleep(PACE);
        }
    }
    Ok(())
}

fn is_needed(project: &Project) -> Result<bool> {
    Ok(has_errands(project)? && duty(project)?.is_some())
}

fn has_errands(Project { store, config, .. }: &Project) -> Result<bool> {
    Ok(!outbox::addressees(store)?.is_empty()
        || !waking::sleepers(store, config.ui.wakes)?.is_empty())
}

fn duty(project: &Project) -> Result<Option<File>> {
    let lock = files::lock_file(&project.store.lock_path(COMMAND)?)?;
    Ok(lock.try_lock().is_ok().then_some(lock))
}
