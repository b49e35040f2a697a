//! What one refresh leaves for the next. It sits beside the objects that it names.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use color_eyre::eyre::Result;
use serde::{Deserialize, Serialize};

use crate::model::forecast::FileConflict;
use crate::model::ids::Digest;
use crate::os::files;
use crate::repo::merge::WorkInProgress;
use crate::sentinel::impact::ApiChange;

/// Another version may judge the same commits differently.
const FILE: &str = concat!("cache-", env!("CARGO_PKG_VERSION"), ".json");
/// After this many snapshots everything is thrown away, which is how old objects go.
const SNAPSHOT_LIMIT: usize = 500;

#[derive(Default, Serialize, Deserialize)]
pub struct Cache {
    pub snapshots_made: usize,
    pub captures: Vec<(PathBuf, Capture)>,
    /// The fork point, and the commits ahead and behind.
    pub ancestry: Memo<(Option<String>, [usize; 2])>,
    /// Whether the base has a lane's commits in another form.
    pub absorbed: Memo<bool>,
    pub conflicts: Memo<Vec<FileConflict>>,
    pub work: Memo<Delta>,
    pub apis: Memo<ApiChange>,
}

impl Cache {
    pub fn load(dir: &Path) -> Option<Self> {
        let cache: Self = serde_json::from_slice(&fs::read(dir.join(FILE)).ok()?).ok()?;
        (cache.snapshots_made < SNAPSHOT_LIMIT).then_some(cache)
    }

    pub fn fresh(dir: &Path) -> io::Result<Self> {
        if dir.exists() {
            fs::remove_dir_all(dir)?;
        }
        Ok(Self::default())
    }

    pub fn save(mut self, dir: &Path) -> io::Result<()> {
        self.ancestry.forget_unused();
        self.absorbed.forget_unused();
        self.conflicts.forget_unused();
        self.work.forget_unused();
        self.apis.forget_unused();
        files::replace(&dir.join(FILE), &serde_json::to_vec(&self)?, 0o600)
    }
}

/// A checkout's content as a commit, with what tells that it is still so.
#[derive(Clone, Serialize, Deserialize)]
pub struct Capture {
    pub head: String,
    pub snapshot: WorkInProgress,
    /// Of HEAD and the files that went into the snapshot.
    pub stamp: Digest,
    pub head_stamps: [Option<Digest>; 3],
}

/// What was done between two commits.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Delta {
    pub paths: BTreeSet<String>,
    /// How many source files were past the limit.
    pub unread: usize,
    /// Keys into the cache, which has each file's change so that one edit means one file parsed.
    pub sources: Vec<String>,
}

/// Results that follow from object ids alone, and so never go stale.
#[derive(Default, Serialize, Deserialize)]
pub struct Memo<T> {
    known: HashMap<String, T>,
    #[serde(skip)]
    used: HashSet<String>,
}

impl<T: Clone> Memo<T> {
    pub fn get_or(&mut self, ids: &[&str], compute: impl FnOnce() -> Result<T>) -> Result<T> {
        let key = ids.join(" ");
        if let Some(known) = self.get(&key) {
            return Ok(known.clone());
        }
        let value = compute()?;
        self.insert(key, value.clone());
        Ok(value)
    }

    pub fn get(&mut self, key: &str) -> Option<&T> {
        self.used.insert(key.to_owned());
        self.known.get(key)
    }

    pub fn insert(&mut self, key: String, value: T) {
        self.used.insert(key.clone());
        self.known.insert(key, value);
    }

    fn forget_unused(&mut self) {
        self.known.retain(|key, _| self.used.contains(key));
    }
}
