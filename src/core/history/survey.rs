//! A checkout's uncommitted files at one moment, to compare with after a command.

use std::path::Path;

use color_eyre::Result;

use crate::model::change::{Content, FileKind, Place};
use crate::os::files;
use crate::repo::status::{self, DirtyFile};
use crate::store::{Baseline, Bundle, Store, Tx};

/// Past this much new content in one survey, files are told apart but not kept.
const KEEP_BYTES: u64 = 256 << 20;
/// A file no larger than this is kept whatever else there is.
const SMALL: u64 = 64 << 10;

pub struct Survey {
    pub dirty: Vec<DirtyFile>,
    /// The files and whole folders that git ignores.
    pub ignored: Vec<String>,
    pub baseline: Baseline,
    /// The content that the store does not have from the last survey.
    fresh: Bundle,
    is_as_last: bool,
}

impl Survey {
    pub fn take(store: &Store, checkout: &Path) -> Result<Self> {
        let status = status::with_unlisted(checkout)?;
        let last = store.baseline(Baseline::LAST, checkout)?.unwrap_or_default();
        let unlisted = status.ignored.iter().chain(&status.repositories).cloned().collect();
        let mut baseline = Baseline { head: status.head, unlisted, ..Baseline::default() };
        let mut unread = Vec::new();
        for file in &status.files {
            let place = Place::new(checkout, &file.path);
            let stamp = files::stamp(&place.on_disk());
            match last.files.get(&file.path) {
                Some(known) if known.0 == stamp => drop(baseline.files.insert(place.path, *known)),
                _ => {
                    let size = place.on_disk().symlink_metadata().map_or(0, |it| it.len());
                    unread.push((size, place, stamp));
                }
            }
        }
        // The smallest go first, so that a few large files cannot crowd out the many that people write.
        unread.sort_by_key(|(size, ..)| *size);
        let mut fresh = Bundle::default();
        let mut bytes_read = 0;
        for (size, place, stamp) in unread {
            bytes_read += size;
            let content = match size <= SMALL || bytes_read <= KEEP_BYTES {
                true => files::read_at(&place)?,
                false => stamp.map(|it| Content {
                    bytes: it.0.to_vec(),
                    kind: FileKind::Oversize,
                    permissions: None,
                }),
            };
            baseline.files.insert(place.path, (stamp, fresh.add(store, content.as_ref())?));
        }
        Ok(Self {
            dirty: status.files,
            ignored: status.ignored,
            is_as_last: baseline == last,
            baseline,
            fresh,
        })
    }

    pub fn keep(&self, tx: &Tx<'_>, checkout: &Path) -> Result<()> {
        tx.keep(&self.fresh)?;
        if !self.is_as_last {
            tx.set_baseline(Baseline::LAST, checkout, &self.baseline)?;
        }
        Ok(())
    }
}
