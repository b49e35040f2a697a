//! Scripted agents in a throwaway repository. They call the real hook, and really edit and run things.

mod audience;
mod player;
mod queue;
mod sandbox;
mod story;

use color_eyre::Result;

pub use self::audience::Audience;
use self::audience::AudienceLeft;
pub use self::sandbox::Sandbox;
use crate::service::upkeep;

/// Plays the story to its end, or until the audience leaves.
pub fn play(sandbox: &Sandbox, audience: &Audience<'_>) -> Result<()> {
    match story::tell(sandbox, audience) {
        Err(error) if error.is::<AudienceLeft>() => Ok(()),
        outcome => outcome,
    }
}

/// Plays it with no control room, and so with no use for a worker, which could outlive the folder.
pub fn play_unwatched(sandbox: &Sandbox, audience: &Audience<'_>) -> Result<()> {
    let _duty = upkeep::duty(&sandbox.repo)?;
    play(sandbox, audience)
}
