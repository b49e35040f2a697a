//! Keeps what only an index has: versions that were staged, in files that have changed since.

use color_eyre::Result;

use crate::model::change::{Place, Version, digest};
use crate::model::ids::ConversationId;
use crate::model::name;
use crate::os::files;
use crate::repo::committed;
use crate::store::{Bundle, Store, Tx};

/// They get a snapshot of their own, since a snapshot has one version of each file.
#[derive(Default)]
pub struct StagedVersions {
    versions: Vec<(Place, Version)>,
    bundle: Bundle,
}

impl StagedVersions {
    /// Adds those that are to go, by their paths from the top of `work_tree`.
    pub fn add(
        &mut self,
        store: &Store,
        work_tree: &Place,
        goes: impl Fn(&str) -> bool,
    ) -> Result<()> {
        for staged in committed::staged_apart(&work_tree.on_disk(), goes)? {
            let (path, content) = staged?;
            let path = name::to_path(&work_tree.path).join(name::to_path(&path));
            let place = Place::within(&work_tree.checkout, &path);
            let content = Some(content);
            if digest(&content) != digest(&files::read_at(&place)?) {
                self.versions.push((place, self.bundle.add(store, content.as_ref())?));
            }
        }
        Ok(())
    }

    pub fn keep(&self, tx: &Tx<'_>, by: ConversationId, reason: &str) -> Result<()> {
        if !self.versions.is_empty() {
            tx.keep(&self.bundle)?;
            tx.add_snapshot(by, &format!("as staged {reason}"), &self.versions)?;
        }
        Ok(())
    }
}
