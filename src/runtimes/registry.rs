//! The one list of runtimes.

use strum::VariantArray;

use super::profile::{ClientProcess, Profile};
use super::reach::{Headless, Reach};
use super::{claude, codex, copilot, cursor, gemini, hermes, openclaw, opencode, pi, qwen};
use crate::model::session::Runtime;

pub fn profile(runtime: Runtime) -> &'static Profile {
    match runtime {
        Runtime::Cursor => &cursor::PROFILE,
        Runtime::Claude => &claude::PROFILE,
        Runtime::Codex => &codex::PROFILE,
        Runtime::Gemini => &gemini::PROFILE,
        Runtime::Copilot => &copilot::PROFILE,
        Runtime::Hermes => &hermes::PROFILE,
        Runtime::Openclaw => &openclaw::PROFILE,
        Runtime::Opencode => &opencode::PROFILE,
        Runtime::Pi => &pi::PROFILE,
        Runtime::Qwen => &qwen::PROFILE,
    }
}

pub fn all() -> impl Iterator<Item = &'static Profile> {
    Runtime::VARIANTS.iter().map(|&runtime| profile(runtime))
}

pub fn reach(runtime: Runtime) -> &'static Reach {
    &profile(runtime).reach
}

pub fn headless(runtime: Runtime) -> Option<&'static Headless> {
    reach(runtime).headless.as_ref()
}

/// The variables by which a client tells its children whose they are.
pub fn identity_variables() -> impl Iterator<Item = &'static str> {
    let of = |profile: &'static Profile| {
        let process = match profile.process {
            ClientProcess::InVariable(name) => Some(name),
            ClientProcess::Ancestor(_) => None,
        };
        profile.id_variables.iter().chain(profile.sign_variables).copied().chain(process)
    };
    all().flat_map(of).chain(["CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "GEMINI_SESSION_ID"])
}
