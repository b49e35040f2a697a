//! An action's way to the judge and back: plan its effects, gather the facts, record the verdict.

mod commit;
mod commits;
mod disarm;
pub mod gather;
pub mod moved_refs;
pub mod plan;
pub mod planner;
pub mod reserve;
mod rivals;
mod selection;
pub mod shell;
mod stakes;
mod tree;
pub mod trespass;
pub mod verdict;
pub mod write;
