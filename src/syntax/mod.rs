//! Tree-sitter: what source files and shell commands say. No I/O.

pub mod api;
mod blocks;
pub mod imports;
pub mod language;
pub mod packages;
pub mod patch;
mod query;
mod reparse;
pub mod shell;
mod standard;
pub mod suite;
pub mod symbols;
pub mod tokens;
