//! What outlasts a chat: notes, memories, handoffs, and the orientation that brings them up.

pub mod handoffs;
pub mod notes;
pub mod orientation;
pub mod parting;
