//! Plain types and pure functions that every other layer shares. No I/O but the clock.

pub mod api;
pub mod change;
pub mod diff;
pub mod edit;
pub mod effect;
pub mod event;
pub mod forecast;
pub mod gate;
pub mod health;
pub mod hook;
pub mod ids;
pub mod intent;
pub mod landing;
pub mod lane;
pub mod mail;
pub mod pattern;
pub mod request;
pub mod session;
pub mod symbol;
pub mod text;
pub mod time;
pub mod zone;
