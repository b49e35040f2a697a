//! How the rules speak of other parties.

use crate::model::change::Place;
use crate::model::text::{cut, inline, shell_word};
use crate::sentinel::facts::Peer;

impl Peer {
    /// Its name, with its task in its own words.
    pub(super) fn described(&self) -> String {
        match &self.task {
            _ if self.id.is_operator() => "the operator".to_owned(),
            Some(task) => format!("{} (working on {})", self.name, in_quotes(task)),
            None => self.name.clone(),
        }
    }

    /// The remedy for a claim of this party's on `place`.
    pub(super) fn patience(&self, place: &Place) -> String {
        format!(
            "Do not write it another way. Work elsewhere, wait with `signalbox wait {}`, \
             or ask with `signalbox send {} \"...\"`.",
            shell_word(&place.path),
            self.name
        )
    }
}

pub(super) fn in_quotes(text: &str) -> String {
    format!("\"{}\"", cut(&inline(text), 70).replace('"', "'"))
}
