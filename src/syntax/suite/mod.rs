//! What a file's tests claim, in one form for every language and framework.
//!
//! The tree says where tests are and which lines can run. Assertions are then read from tokens,
//! because that is all that a Rust macro holds, and because tokens do not see formatting.

mod assertions;
mod cfg;
mod changed;
mod claim;
mod collector;
mod conditions;
pub mod files;
mod forms;
mod gap;
mod markers;
mod matchers;
mod outcomes;
mod outline;
mod reach;
mod tables;
mod tokens;
mod unit;

pub use self::changed::ChangedUnits;
pub use self::claim::{Strength, Term, TermList, TestClaim, is_literal, is_name};
pub(super) use self::collector::block;
pub use self::gap::ReadingGap;
pub use self::markers::{Marker, MarkerKind};
pub use self::reach::Consequence;
pub use self::unit::{Assertion, Unit, UnitRole};
