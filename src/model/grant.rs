//! Leave for one session to pass one rule.

use std::path::PathBuf;
use std::time::Duration;

use super::change::Place;
use super::ids::{Digest, SessionId, ZoneId};
use super::rule::Rule;
use super::time::minutes;

pub const APPROVAL_LASTS: Duration = minutes(10);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Grant {
    pub rule: Rule,
    pub cover: Cover,
}

/// How far a grant reaches.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Cover {
    /// One file, against the claims of `holder` or, with none named, of anybody.
    File {
        place: Place,
        holder: Option<SessionId>,
    },
    /// One part of what `holder` holds in a file, such as a symbol, told by its digest.
    Part {
        place: Place,
        holder: SessionId,
        part: Digest,
    },
    /// A party's uncommitted work in a file, for as long as the file stays as it was shown.
    Work {
        place: Place,
        owner: SessionId,
        version: Digest,
    },
    Zone(ZoneId),
    Lane(PathBuf),
    /// The very attempt that was refused once.
    Attempt(Digest),
}

impl Cover {
    pub fn file(place: &Place) -> Self {
        Self::File { place: place.clone(), holder: None }
    }

    /// The file that it is about, if it is about one.
    pub fn place(&self) -> Option<&Place> {
        match self {
            Self::File { place, .. } | Self::Part { place, .. } | Self::Work { place, .. } => {
                Some(place)
            }
            Self::Zone(_) | Self::Lane(_) | Self::Attempt(_) => None,
        }
    }

    /// Itself, and each cover that takes it in.
    pub fn and_wider(&self) -> Vec<Self> {
        let wider =
            self.place().map(|place| [Self::file(place), Self::Lane(place.checkout.clone())]);
        let whole = match self.clone() {
            Self::Part { place, holder, .. } => Some(Self::File { place, holder: Some(holder) }),
            _ => None,
        };
        [self.clone()].into_iter().chain(whole).chain(wider.into_iter().flatten()).collect()
    }

    /// Whether both are about the same party's work in one file, and that has changed in between.
    pub fn is_outdated_by(&self, newer: &Self) -> bool {
        match (self, newer) {
            (Self::Work { place, owner, .. }, Self::Work { place: at, owner: of, .. }) => {
                (place, owner) == (at, of) && self != newer
            }
            _ => false,
        }
    }
}
