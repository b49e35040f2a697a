//! Answers a client's permission prompts and questions from outside.

use crate::model::dialog::Dialog;
use crate::model::session::Session;
use crate::os::process;

/// How an answer can get to a dialog.
pub enum Route {
    Hook,
}

pub fn route(dialog: &Dialog, _session: &Session) -> Option<Route> {
    dialog.waiter.filter(|waiter| !process::is_dead(*waiter)).map(|_| Route::Hook)
}
