//! What was written, by whom, and how to have it back.

pub mod aftermath;
pub mod background;
pub mod blame;
pub mod calls;
pub mod changes;
pub mod destruction;
pub mod inventory;
pub mod known_refs;
pub mod known_status;
pub mod preview;
pub mod recovery;
mod replay;
pub mod revision;
pub mod staged;
pub mod survey;
mod timeline;
mod timing;
pub mod undo;
mod unwind;
pub mod waits;
pub mod work;
