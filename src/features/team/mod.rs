//! Teams: clones of one repository, on several machines, sharing through PostgreSQL.
//!
//! Other clones' sessions and zones are copied into the local store, so hooks obey them without the
//! network. [`kinds`] lists what is shared, and [`exchange`] carries it.

pub mod clashes;
pub mod exchange;
pub mod handoffs;
mod joined;
pub mod joining;
mod kinds;
pub mod mail;
pub mod membership;
mod notes;
mod presence;
pub mod status;
pub mod survey;
pub mod sync;
pub mod work;
mod zones;
