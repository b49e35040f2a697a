//! The terminal multiplexers that agents run in. Each can open a window and go to a pane; only
//! tmux tells enough about a pane for typing into it to be safe.

mod screen;
mod table;
pub mod tmux;
mod zellij;

pub use self::screen::PaneText;
pub use self::table::{current_pane, focus, in_use, open_window, own_variables};
