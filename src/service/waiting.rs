//! The hooks that wait, in a client that lets them: for the operator's answer, or for a reason to wake.

use std::time::{Duration, Instant};

use color_eyre::Result;

use super::project::Project;
use super::routing;
use crate::core::sessions::actor::Actor;
use crate::features::attention::dialogs::{self, WaitResult};
use crate::features::attention::waking;
use crate::model::dialog::DialogAnswer;
use crate::model::hook::HookEvent;
use crate::model::session::{Process, State};
use crate::model::shell::ParsedCommand;
use crate::runtimes::waiting::LONGEST_WAIT;

const ANSWER_POLL: Duration = Duration::from_millis(50);
const WAKE_POLL: Duration = Duration::from_millis(200);

/// The operator's answer to the dialog that `waiter` has opened in these projects. `None` leaves
/// the dialog to the client, so that a wait which runs out denies nothing.
pub fn for_answer(projects: &[&Project], waiter: Process) -> Result<Option<DialogAnswer>> {
    let vigil = Vigil::begin();
    while projects.first().is_some_and(|home| vigil.goes_on(home)) {
        for project in projects {
            match dialogs::take_answer(&project.store, waiter)? {
                WaitResult::Open => {}
                WaitResult::Answered(answer) => return Ok(Some(answer)),
                WaitResult::Over => return Ok(None),
            }
        }
        std::thread::sleep(ANSWER_POLL);
    }
    Ok(None)
}

/// The text to wake a session with. `None` at once if it already has a hook that waits for that.
pub fn for_wake(event: &HookEvent) -> Result<Option<String>> {
    let Some(home) = routing::repos(event, &ParsedCommand::default()).into_iter().next() else {
        return Ok(None);
    };
    let project = Project::open(home)?;
    let Project { store, config, .. } = &project;
    let known = store.conversation(Some(event.runtime), &event.conversation)?;
    let Some(conversation) = known.filter(|_| config.ui.wakes > 0) else { return Ok(None) };
    let actor = Actor::speaking_as(store, conversation)?;
    let Some(_post) = waking::take_post(store, actor.id())? else { return Ok(None) };
    let vigil = Vigil::begin();
    while vigil.goes_on(&project) && store.session(actor.id())?.phase != State::Ended {
        if let Some(mail) = waking::take_mail(store, &actor, config.ui.wakes)? {
            return Ok(Some(mail));
        }
        std::thread::sleep(WAKE_POLL);
    }
    Ok(None)
}

/// A wait, which ends with its time, its client or its repository.
struct Vigil {
    began: Instant,
    parent: u32,
}

impl Vigil {
    fn begin() -> Self {
        Self { began: Instant::now(), parent: std::os::unix::process::parent_id() }
    }

    fn goes_on(&self, project: &Project) -> bool {
        self.began.elapsed() < LONGEST_WAIT
            && std::os::unix::process::parent_id() == self.parent
            && project.repo.state_dir().exists()
    }
}
