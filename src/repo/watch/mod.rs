//! Which paths of a checkout were touched since a mark: the worker's watcher, and how a hook asks it.
//!
//! An answer is complete, or it names the [`WatchObstacle`] and the hook has git look at everything.

mod folders;
mod journal;
mod server;
mod socket;
mod tree;
mod wire;

pub use self::server::WatchServer;
pub use self::socket::{ask, folder};
pub use self::wire::{MOST_PATHS, Mark, WatchObstacle};
