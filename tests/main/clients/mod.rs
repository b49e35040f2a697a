//! The real clients, with a script in place of their model, after nothing but `signalbox init`.
//!
//! These are ignored unless asked for: see `tests/clients/README.md`.

mod dispatch;
mod fleet;
mod habits;
mod panes;
mod rig;
mod solo;
mod stage;
mod terminal;
mod workflow;

use self::stage::Stage;
