//! The one truth: a SQLite file, with the event log and session map that mirror it.
//!
//! A [`Store`] reads. Only a [`Tx`] writes, and only [`Store::write`] gives one.

mod baselines;
mod blobs;
mod budget;
mod cache;
pub mod calls;
mod changes;
mod dialogs;
mod error;
mod events;
pub mod faults;
mod gate;
mod grants;
mod holds;
mod intents;
mod journal;
mod landings;
mod mail;
mod makers;
pub mod notes;
mod open;
mod patience;
mod ports;
mod prompts;
mod prune;
mod references;
mod relocate;
mod requests;
mod runs;
pub mod salvage;
mod sessions;
mod settings;
mod sightings;
pub mod snapshots;
mod sql;
pub mod team;
mod team_notes;
mod top;
mod turns;
mod zones;

pub use self::baselines::Baseline;
pub use self::blobs::Bundle;
pub use self::cache::CacheKey;
pub use self::error::{StoreError, unless_read_only};
pub use self::grants::GrantQuestion;
pub use self::journal::LOG_FILE;
pub use self::makers::Maker;
pub use self::open::FILE;
pub use self::sessions::MAP_DIR;
pub use self::settings::Setting;
pub use self::sql::{Store, Tx};
