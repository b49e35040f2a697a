//! What the operator has chosen to see, in the views that offer a choice.

use strum::{Display, VariantArray};

/// The part of the record that History shows.
#[derive(Clone, Copy, Default, PartialEq, Display, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Strand {
    #[default]
    Actions,
    Messages,
    Intents,
    Snapshots,
    #[strum(to_string = "every event")]
    Events,
}

impl Strand {
    pub fn next(self) -> Self {
        Self::VARIANTS[(self as usize + 1) % Self::VARIANTS.len()]
    }
}
