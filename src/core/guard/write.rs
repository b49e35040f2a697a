//! A write to one file: what is there, what it would leave, and which part that touches.

use super::plan::Writing;
use crate::model::change::{Content, FileKind, Place, bytes_of, is_text};
use crate::model::diff;
use crate::model::edit::{Edit, Prediction};
use crate::model::hold::Footprint;
use crate::sentinel::footprint::{self, ParsedVersion};
use crate::syntax::symbols::Outline;

pub struct FileWrite {
    pub place: Place,
    pub present: Option<Content>,
    pub prediction: Prediction,
    /// The content was made earlier, rather than by changing what is there now.
    pub wholesale: bool,
}

impl FileWrite {
    pub fn new(place: Place, present: Option<Content>, writing: &Writing) -> Self {
        let prediction = match writing {
            Writing::Edit(edit) => {
                edit.predict(present.as_ref().map(|content| content.bytes.as_slice()))
            }
            Writing::Content(Some(content)) => Prediction::Content(content.bytes.clone()),
            Writing::Content(None) => Prediction::Gone,
        };
        let wholesale = matches!(writing, Writing::Edit(Edit::Write(_)));
        Self { place, present, prediction, wholesale }
    }

    /// The file's symbols, and the part of it that this touches.
    pub(super) fn parse(&self) -> (Outline, Footprint) {
        let outline = Outline::of(&self.place.path, bytes_of(&self.present));
        let footprint = footprint_of(self.present.as_ref(), &self.prediction, &outline);
        (outline, footprint)
    }

    pub fn appends(&self) -> bool {
        self.prediction == Prediction::Longer
    }

    /// Whether it does away with a file that was too large to read.
    pub(super) fn replaces_unread(&self) -> bool {
        !self.appends() && self.present.as_ref().is_some_and(|it| it.kind == FileKind::Oversize)
    }

    pub fn proposed(&self) -> Option<&[u8]> {
        match &self.prediction {
            Prediction::Content(bytes) => Some(bytes),
            _ => None,
        }
    }

    /// What it leaves, where that is known and is a file.
    pub fn after(&self) -> Option<Content> {
        let modes = self.present.as_ref().map(|content| (content.kind, content.permissions));
        let (kind, permissions) = modes.unwrap_or_default();
        self.proposed().map(|bytes| Content { bytes: bytes.to_vec(), kind, permissions })
    }
}

pub(super) fn footprint_of(
    present: Option<&Content>,
    prediction: &Prediction,
    outline: &Outline,
) -> Footprint {
    let Some(present) = present.filter(|content| content.is_text()) else {
        return Footprint::whole();
    };
    let lines = diff::split(&present.bytes);
    match prediction {
        Prediction::Content(proposed) if is_text(proposed) && *proposed != present.bytes => {
            footprint::of_edit(
                ParsedVersion { lines: &lines, symbols: &outline.symbols },
                ParsedVersion {
                    lines: &diff::split(proposed),
                    symbols: &outline.revised(&present.bytes, proposed).symbols,
                },
            )
        }
        Prediction::Longer => {
            let mut end = Footprint::default();
            end.add_lines(lines.len()..lines.len());
            end
        }
        _ => Footprint::whole(),
    }
}
