//! Why some of a file's tests could not be compared.

use crate::model::change::PARSE_LIMIT;
use crate::syntax::language::PATIENCE;

/// Tests are looked for inside this many groups at most, as each group's text is read again.
pub const GROUP_LIMIT: usize = 200;
/// Anything nested deeper within one test is one token, so that no file can overflow the stack.
pub const DEPTH_LIMIT: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum ReadingGap {
    #[error("it does not parse")]
    Unparsable,
    #[error("it is larger than the limit of {} MiB", PARSE_LIMIT >> 20)]
    TooLarge,
    #[error("parsing it took longer than the limit of {PATIENCE:?}")]
    TooSlow,
    #[error("its groups are nested deeper than the limit of {GROUP_LIMIT}")]
    TooManyGroups,
    #[error("its syntax is nested deeper than the limit of {DEPTH_LIMIT}")]
    TooDeep,
}

impl ReadingGap {
    /// Why a file with these versions is not text that can be parsed.
    pub fn of_bytes(versions: [&[u8]; 2]) -> Self {
        if versions.iter().any(|bytes| bytes.len() > PARSE_LIMIT) {
            Self::TooLarge
        } else {
            Self::Unparsable
        }
    }
}
