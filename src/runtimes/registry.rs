//! The one list of runtimes.

use strum::VariantArray;

use super::profile::Profile;
use super::{claude, codex, copilot, cursor, gemini, hermes, openclaw};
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
    }
}

pub fn all() -> impl Iterator<Item = &'static Profile> {
    Runtime::VARIANTS.iter().map(|&runtime| profile(runtime))
}
