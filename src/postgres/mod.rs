//! The PostgreSQL client, through which the clones of a repository share items.
//!
//! It knows nothing of what an item means. Writers take turns, so each has seen all that came
//! before it, and readers follow by revision.

mod address;
mod error;
mod items;
mod link;
mod password;
pub mod saved;
mod server;
mod tls;

pub use self::address::Address;
pub use self::error::TeamError;
pub use self::items::{Arrival, News, Seat, SharedItem};
pub use self::server::Server;
