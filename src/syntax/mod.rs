//! Tree-sitter: what source files and shell commands say. No I/O.
//!
//! Trees are walked by hand, because compiling a query costs more than a whole hook call.

pub mod api;
mod blocks;
pub mod imports;
pub mod language;
pub mod packages;
mod reparse;
pub mod shell;
mod standard;
pub mod suite;
pub mod symbols;
pub mod tokens;
