//! What waits on the operator's word, and what that word gives.

pub mod collisions;
pub mod queue;
pub mod trust;
