//! The judge, its rules, and the reasoning that they rest on. It is given facts, and does no I/O.

pub mod authorship;
pub mod crossing;
pub mod facts;
pub mod footprint;
pub mod gate;
pub mod impact;
pub mod judge;
pub mod objection;
pub mod refusal;
pub mod rewrite;
pub mod rules;
pub mod scripts;
pub mod undo;
