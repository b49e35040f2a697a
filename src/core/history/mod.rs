//! What was written, by whom, and how to have it back.

pub mod aftermath;
pub mod blame;
pub mod calls;
pub mod changes;
pub mod recovery;
pub mod survey;
pub mod undo;
pub mod work;
