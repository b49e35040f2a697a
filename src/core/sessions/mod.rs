//! Who is acting, and what state each session is in.

pub mod actor;
pub mod caller;
pub mod control;
pub mod duplicates;
pub mod identity;
pub mod life;
pub mod presence;
pub mod speaker;
