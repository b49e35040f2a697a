//! What a runtime leaves unsaid, and its earlier events can supply.

use std::borrow::Cow;

use color_eyre::Result;

use super::{Actor, Project, sessions};
use crate::model::hook::{Action, HookEvent};
use crate::model::session::{Session, ShellDir, State};
use crate::model::time::Time;
use crate::runtimes;

/// The event, with the directory that a file tool's relative paths really start from.
pub fn located<'a>(event: &'a HookEvent, actor: &Actor) -> Cow<'a, HookEvent> {
    let names_files =
        event.call().is_some_and(|call| matches!(call.action, Action::Edit(_) | Action::Read(_)));
    match &actor.conversation.shell_dir {
        Some(ShellDir::Known(dir))
            if names_files
                && runtimes::profile(event.runtime).files_follow_shell
                && dir.is_dir() =>
        {
            Cow::Owned(HookEvent { cwd: Some(dir.clone()), ..event.clone() })
        }
        _ => Cow::Borrowed(event),
    }
}

/// Keeps a cleared chat from being locked out by its former self, whose own end can come late.
pub fn replace_former(project: &Project, event: &HookEvent, actor: &Actor) -> Result<()> {
    let session = project.store.session(actor.id())?;
    let mut others = project.store.sessions()?;
    others
        .retain(|it| it.id != session.id && it.process.is_some() && it.process == session.process);
    if !runtimes::profile(event.runtime).shares_process {
        return others.iter().try_for_each(|former| sessions::end(project, former.id));
    }
    // Which one was cleared is a guess, so none is ended. The likeliest only warns, as a launcher does.
    others.retain(|it| it.state(Time::now()) == State::Idle);
    let Some(likeliest) = others.iter().max_by_key(|it| it.last_seen) else { return Ok(()) };
    project.write(|| {
        let session = project.store.session(actor.id())?;
        Ok(project.store.save_session(&Session { launcher: Some(likeliest.id), ..session })?)
    })
}
