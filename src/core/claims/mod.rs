//! What each session has to itself: zones, holds, and lanes while it lasts.

pub mod holds;
pub mod tenure;
pub mod zones;
