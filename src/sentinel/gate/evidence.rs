//! What a change did to the code under test, which may explain what it did to a test.

use std::sync::OnceLock;

use foldhash::HashMap;

use super::text::words;
use crate::model::gate::ChangedFile;

/// What happened to the code under test.
pub struct CodeEvidence<'a> {
    code: &'a [&'a ChangedFile],
    /// How often each word is used in the old code and in the new.
    uses: OnceLock<HashMap<String, [usize; 2]>>,
}

impl<'a> CodeEvidence<'a> {
    pub fn new(code: &'a [&'a ChangedFile]) -> Self {
        Self { code, uses: OnceLock::new() }
    }

    pub fn shows_rename(&self, from: &str, to: &str) -> bool {
        matches!([self.uses(from), self.uses(to)], [[(1..), 0], [0, (1..)]])
    }

    fn uses(&self, word: &str) -> [usize; 2] {
        let uses = self.uses.get_or_init(|| {
            let mut uses: HashMap<String, [usize; 2]> = HashMap::default();
            for texts in self.code.iter().filter_map(|file| file.texts()) {
                for (side, text) in texts.iter().enumerate() {
                    words(text)
                        .for_each(|word| uses.entry(word.to_owned()).or_default()[side] += 1);
                }
            }
            uses
        });
        uses.get(word).copied().unwrap_or_default()
    }
}
