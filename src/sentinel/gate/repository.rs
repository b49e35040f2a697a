//! Searches the files around a change.

use super::context::Context;
use crate::model::gate::ChangedFile;

/// Where tests and pytest's settings can be.
const SEARCHED: [&str; 6] = ["*test*", "*spec*", "*.rs", "*.toml", "*.ini", "*.cfg"];

/// The repository as the change leaves it. In a hook, the disk does not have the change yet.
pub struct Repository<'a> {
    pub files: &'a [ChangedFile],
    pub context: &'a Context<'a>,
}

impl Repository<'_> {
    /// The `wanted` files that may hold one of `texts`, each with its own text.
    pub fn holding(&self, texts: &[&str], wanted: fn(&str) -> bool) -> Vec<(String, String)> {
        if texts.is_empty() {
            return Vec::new();
        }
        let mut found = (self.context.search)(&SEARCHED, texts);
        found.retain(|(path, _)| wanted(path) && self.files.iter().all(|file| file.path != *path));
        let changed = self.files.iter().filter(|file| wanted(&file.path));
        found.extend(changed.filter_map(|file| {
            let [_, new] = file.texts()?;
            texts.iter().any(|text| new.contains(text)).then(|| (file.path.clone(), new))
        }));
        found
    }
}
