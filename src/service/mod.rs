//! Where the core and the features meet: a hook event from start to end, and every operation that is
//! judged, settles a request or ends a session.

mod aftermath;
pub mod attention;
pub mod caller;
mod calls;
pub mod check;
pub mod claims;
pub mod continuity;
pub mod courier;
pub mod dispatch;
pub mod follow;
pub mod gate;
pub mod handoffs;
mod hearing;
pub mod hook;
mod judge;
pub mod landings;
pub mod lanes;
pub mod log;
pub mod mail;
pub mod outlook;
pub mod project;
pub mod recovery;
mod reply;
pub mod requests;
pub mod review;
mod routing;
pub mod runs;
mod sessions;
pub mod status;
mod tool;
pub mod trust;
mod turn_end;
pub mod upkeep;
pub mod waiting;
pub mod watch;
pub mod worker;
