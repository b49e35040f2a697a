//! The PostgreSQL client, through which the clones of a repository share items.
//!
//! It knows nothing of what an item means. Writers take turns, so each has seen all that came
//! before it, and readers follow by revision.

mod address;
mod authorities;
mod certificate;
mod dial;
mod error;
mod items;
mod keywords;
mod link;
mod notation;
mod password;
pub mod saved;
mod server;
mod service_file;
mod tls;
mod verifier;

pub use self::address::Address;
pub use self::error::TeamError;
pub use self::items::{Arrival, News, Seat, SharedItem};
pub use self::server::Server;
