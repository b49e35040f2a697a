//! A checkout's uncommitted files at one moment, to compare with after a command.

use std::path::Path;

use color_eyre::Result;

use crate::model::change::{Content, FileKind, bytes_of};
use crate::os::files;
use crate::repo::status::{self, DirtyFile};
use crate::store::{Baseline, Bundle, Store, Tx};

/// Past this much new content in one survey, files are told apart but not kept.
const KEEP_BYTES: usize = 64 << 20;
const KEEP_FILES: usize = 2000;

pub struct Survey {
    pub dirty: Vec<DirtyFile>,
    pub baseline: Baseline,
    /// The content that the store does not have from the last survey.
    fresh: Bundle,
    is_as_last: bool,
}

impl Survey {
    pub fn take(store: &Store, checkout: &Path) -> Result<Self> {
        let status = status::status(checkout)?;
        let last = store.baseline(Baseline::LAST, checkout)?.unwrap_or_default();
        let mut baseline = Baseline { head: status.head, ..Baseline::default() };
        let mut fresh = Bundle::default();
        let mut bytes_read = 0;
        let mut files_read = 0;
        for file in &status.files {
            let path = checkout.join(&file.path);
            let stamp = files::stamp(&path);
            let version = match last.files.get(&file.path) {
                Some((known, version)) if *known == stamp => *version,
                _ => {
                    let content = match bytes_read < KEEP_BYTES && files_read < KEEP_FILES {
                        true => files::read(&path)?,
                        false => stamp.map(|it| Content {
                            bytes: it.0.to_vec(),
                            kind: FileKind::Oversize,
                            permissions: None,
                        }),
                    };
                    bytes_read += bytes_of(&content).len();
                    files_read += 1;
                    fresh.add(store, content.as_ref())?
                }
            };
            baseline.files.insert(file.path.clone(), (stamp, version));
        }
        Ok(Self { dirty: status.files, is_as_last: baseline == last, baseline, fresh })
    }

    pub fn keep(&self, tx: &Tx<'_>, checkout: &Path) -> Result<()> {
        tx.keep(&self.fresh)?;
        if !self.is_as_last {
            tx.set_baseline(Baseline::LAST, checkout, &self.baseline)?;
        }
        Ok(())
    }
}
