//! How each client is started, given a prompt and answered from outside.

use super::transcripts::{self, CountRow};
use crate::model::session::Runtime;

pub struct Reach {
    /// Its own dialog stays usable while a permission hook waits, and an idle chat can be woken by one.
    pub hook_can_wait: bool,
    pub count_row: Option<CountRow>,
}

const NONE: Reach = Reach { hook_can_wait: false, count_row: None };

pub fn reach(runtime: Runtime) -> &'static Reach {
    match runtime {
        Runtime::Claude => &Reach { hook_can_wait: true, count_row: Some(transcripts::claude) },
        Runtime::Codex => &Reach { count_row: Some(transcripts::codex), ..NONE },
        _ => &NONE,
    }
}
