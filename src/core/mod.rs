//! What Signalbox is without its features. Each folder may use those before it:
//! `sessions` < `history` < `claims` < `mail` < `requests` < `guard`.

pub mod claims;
pub mod guard;
pub mod history;
pub mod mail;
pub mod requests;
pub mod sessions;
