//! A checkout's uncommitted files at one moment, to compare with after a command.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::SystemTime;

use color_eyre::Result;

use super::inventory;
use super::known_status::{KnownStatus, Rigour};
use crate::model::change::{Content, FileKind, Place, Version};
use crate::model::ids::Digest;
use crate::os::files;
use crate::repo::status::DirtyFile;
use crate::repo::watch::WatchObstacle;
use crate::store::{Baseline, Bundle, CacheKey, Store, Tx};

/// Past this much new content in one survey, files are told apart but not kept.
const KEEP_BYTES: u64 = 256 << 20;
/// A file no larger than this is kept whatever else there is.
const SMALL: u64 = 64 << 10;
/// Of the ignored files, and of those that git was told to overlook. Each costs every survey a look.
const MOST_HIDDEN: usize = 100;
/// How the names end of ignored files that programs write as they run, which are nobody's work.
const RUNNING_STATE: &str =
    ".log .pid .lock .tmp .swp .out .db .sqlite .sqlite3 -journal -wal -shm cache coverage history";

pub struct Survey {
    pub baseline: Baseline,
    known: KnownStatus,
    /// The content that the store does not have from the last survey.
    fresh: Bundle,
    /// What the store has, which need not be written again.
    last: Baseline,
    last_known: KnownStatus,
}

impl Survey {
    pub fn take(store: &Store, checkout: &Path, rigour: Rigour) -> Result<Self> {
        let last_known = KnownStatus::last(store, checkout)?;
        let mut survey = Self {
            baseline: Baseline::default(),
            known: last_known.clone(),
            fresh: Bundle::default(),
            last: store.baseline(Baseline::LAST, checkout)?.unwrap_or_default(),
            last_known,
        };
        survey.known.refresh(store, checkout, rigour)?;
        survey.read_files(store, checkout)?;
        Ok(survey)
    }

    /// After a command. If any file differs from `before`, it lists none that is as committed.
    pub fn after(store: &Store, checkout: &Path, before: &Baseline) -> Result<Self> {
        let mut survey = Self::take(store, checkout, Rigour::Glance)?;
        if !survey.known.unasked.is_empty() && survey.baseline.files != before.files {
            survey.known.settle(checkout)?;
            survey.read_files(store, checkout)?;
        }
        Ok(survey)
    }

    /// Of a survey that is [`Rigour::Exact`].
    pub fn dirty(&self) -> &[DirtyFile] {
        &self.known.status.files
    }

    /// The files and whole folders that git ignores, likewise.
    pub fn ignored(&self) -> &[String] {
        &self.known.status.ignored
    }

    /// Looks at these files too, so that what a command does to them shows though git is silent.
    pub fn take_in(&mut self, store: &Store, checkout: &Path, files: &[Place]) -> Result<()> {
        let paths = files.iter().map(|it| &it.path);
        let unseen = paths.filter(|path| self.baseline.seen(path).is_none()).collect();
        let earlier = [&self.baseline, &self.last];
        let versions = versions(store, &mut self.fresh, checkout, unseen, earlier)?;
        self.baseline.inexact.extend(versions);
        Ok(())
    }

    pub fn missed_the_worker(&self) -> bool {
        self.known.obstacle == Some(WatchObstacle::NoWorker)
    }

    pub fn keep(&self, tx: &Tx<'_>, checkout: &Path) -> Result<()> {
        tx.keep(&self.fresh)?;
        if self.baseline.files != self.last.files || self.baseline.quiet().ne(self.last.quiet()) {
            tx.set_baseline(Baseline::LAST, checkout, &self.baseline)?;
        }
        if self.known != self.last_known {
            tx.cache(CacheKey::Status(checkout), &self.known)?;
        }
        Ok(())
    }

    fn read_files(&mut self, store: &Store, checkout: &Path) -> Result<()> {
        let KnownStatus { status, unasked, lacks_ignored, .. } = &self.known;
        let dirty: BTreeSet<_> = status.files.iter().map(|it| &it.path).chain(unasked).collect();
        let overlooked = self.known.overlooked().iter().take(MOST_HIDDEN);
        let settings = status.ignored.iter().filter(|path| may_be_work(checkout, path));
        let hidden = overlooked.chain(settings.take(MOST_HIDDEN)).collect();
        let inexact = self.known.inexact().iter().filter(|path| !dirty.contains(path)).collect();
        let earlier = [&self.baseline, &self.last];
        self.baseline = Baseline {
            head: status.head.clone(),
            files: versions(store, &mut self.fresh, checkout, dirty, earlier)?,
            hidden: versions(store, &mut self.fresh, checkout, hidden, earlier)?,
            inexact: versions(store, &mut self.fresh, checkout, inexact, earlier)?,
            unlisted: status.ignored.iter().chain(&status.repositories).cloned().collect(),
            partial_at: lacks_ignored.then(SystemTime::now),
        };
        Ok(())
    }
}

/// Whether an ignored entry is a small file such as `.env`.
fn may_be_work(checkout: &Path, path: &str) -> bool {
    let is_small = |file: std::fs::Metadata| file.is_file() && file.len() <= SMALL;
    !RUNNING_STATE.split(' ').any(|end| path.ends_with(end))
        && !inventory::is_build_output(path)
        && Place::new(checkout, path).on_disk().symlink_metadata().is_ok_and(is_small)
}

/// Each file's stamp and content. Only what no `earlier` survey has is read, into `fresh`.
fn versions(
    store: &Store,
    fresh: &mut Bundle,
    checkout: &Path,
    paths: BTreeSet<&String>,
    earlier: [&Baseline; 2],
) -> Result<BTreeMap<String, (Option<Digest>, Version)>> {
    let mut versions = BTreeMap::new();
    let mut unread = Vec::new();
    for path in paths {
        let place = Place::new(checkout, path);
        let stamp = files::stamp(&place.on_disk());
        match earlier.iter().filter_map(|it| it.seen(path)).find(|known| known.0 == stamp) {
            Some(known) => drop(versions.insert(place.path, *known)),
            None => {
                let size = place.on_disk().symlink_metadata().map_or(0, |it| it.len());
                unread.push((size, place, stamp));
            }
        }
    }
    // The smallest go first, so that a few large files cannot crowd out the many that people write.
    unread.sort_by_key(|(size, ..)| *size);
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
        versions.insert(place.path, (stamp, fresh.add(store, content.as_ref())?));
    }
    Ok(versions)
}
