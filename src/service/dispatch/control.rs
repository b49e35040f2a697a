//! Knowing whether a dispatcher is at work, and starting or stopping one from elsewhere.

use std::fs::{self, File};
use std::time::Duration;

use color_eyre::Result;
use color_eyre::eyre::{OptionExt, ensure};

use super::orders::Orders;
use crate::core::sessions::actor::Actor;
use crate::features::attention::patience;
use crate::model::event::EventKind;
use crate::model::ids::SessionId;
use crate::model::session::Process;
use crate::os::{process, program};
use crate::sentinel::refusal::Refusal;
use crate::service::project::Project;
use crate::store::{Setting, Store};

const LOG: &str = "dispatch/dispatcher.log";
const PATIENCE: Duration = Duration::from_secs(10);

pub fn running(store: &Store) -> Result<Option<Process>> {
    Ok(store.get(Setting::Dispatcher)?.filter(|process| !process::is_dead(*process)))
}

/// Starts one that outlives this process.
pub fn start(project: &Project, actor: &Actor, orders: Orders) -> Result<()> {
    orders.prepare(project, actor)?;
    ensure!(running(&project.store)?.is_none(), Refusal::Dispatching);
    let mut arguments = vec!["dispatch".to_owned(), format!("--max={}", orders.max)];
    arguments.extend(orders.runtime.map(|runtime| format!("--runtime={runtime}")));
    arguments.extend(orders.headless.then(|| "--headless".to_owned()));
    let arguments = Vec::from_iter(arguments.iter().map(String::as_str));
    let log = project.repo.state_dir().join(LOG);
    log.parent().map_or(Ok(()), fs::create_dir_all)?;
    Ok(program::detach_logged(&arguments, &project.repo.main, File::create(log)?)?)
}

/// Has it start nothing more, as Ctrl-C does, and waits until it has gone.
pub fn stop(store: &Store, actor: &Actor) -> Result<()> {
    actor.require_operator("dispatch")?;
    let Some(dispatcher) = running(store)? else { return Ok(()) };
    process::interrupt(dispatcher);
    let has_gone = patience::until(PATIENCE, || Ok(process::is_dead(dispatcher)))?;
    ensure!(has_gone, "the dispatcher, pid {}, does not answer", dispatcher.pid);
    Ok(())
}

/// Puts this process on record as the dispatcher.
pub(super) fn come_on(project: &Project) -> Result<()> {
    let store = &project.store;
    let own = process::find(std::process::id()).ok_or_eyre("the process table cannot be read")?;
    if store.get::<Process>(Setting::Dispatcher)?.is_some() {
        outwait_git(project)?;
    }
    Ok(store.write(|tx| {
        tx.record(SessionId::OPERATOR, EventKind::Control, "dispatch started")?;
        tx.set(Setting::Dispatcher, &own)
    })?)
}

/// For one that leaves nothing halfway.
pub(super) fn go_off(store: &Store) -> Result<()> {
    Ok(store.write(|tx| {
        tx.record(SessionId::OPERATOR, EventKind::Control, "dispatch ended: no run can go on")?;
        tx.unset(Setting::Dispatcher)
    })?)
}

/// A commit or a merge outlives the dispatcher that began it, and must not be begun again meanwhile.
fn outwait_git(project: &Project) -> Result<()> {
    let working = process::working_in(&project.repo.main).into_iter();
    let gits: Vec<_> =
        working.filter(|it| it.0 == "git").filter_map(|it| process::find(it.1)).collect();
    patience::until(PATIENCE, || Ok(gits.iter().all(|git| process::is_dead(*git)))).map(drop)
}
