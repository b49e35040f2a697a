//! Keeps a watch on each checkout that is asked about, and answers one question at a time.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::socket;
use super::tree::WatchedTree;
use super::wire::{Mark, TouchedPaths, WatchObstacle};
use crate::model::name;

/// How often it looks whether its socket and its checkouts are still there.
const PACE: Timespec = Timespec { tv_sec: 1, tv_nsec: 0 };
/// How long a checkout that could not be watched is left alone.
const REST: Duration = Duration::from_mins(1);

pub struct WatchServer {
    folder: PathBuf,
    checkouts: Mutex<HashMap<PathBuf, CheckoutWatch>>,
}

enum CheckoutWatch {
    On(Box<WatchedTree>),
    Off { why: WatchObstacle, since: Instant },
}

impl WatchServer {
    pub fn new(state_dir: &Path) -> Self {
        Self { folder: socket::folder(state_dir), checkouts: Mutex::default() }
    }

    /// Returns only if it fails.
    pub fn serve(&self) -> io::Result<()> {
        loop {
            let listener = socket::listen(&self.folder)?;
            while socket::is_there(&self.folder) {
                let waiting = &mut [PollFd::new(&listener, PollFlags::IN)];
                if rustix::io::retry_on_intr(|| poll(waiting, Some(&PACE)))? == 0 {
                    self.checkouts().retain(|root, _| root.exists());
                    continue;
                }
                let mut asked_about = PathBuf::new();
                let answered = socket::answer(&listener.accept()?.0, |question| {
                    asked_about = name::to_path(&question.checkout);
                    self.touched(&asked_about, question.since)
                });
                // A hook that has gone needs no answer.
                answered.ok();
                if let Some(CheckoutWatch::On(tree)) = self.checkouts().get_mut(&asked_about) {
                    tree.follow_index();
                }
            }
        }
    }

    /// Starts on a checkout ahead of the first question about it.
    pub fn prepare(&self, checkout: &Path) {
        if !self.checkouts().contains_key(checkout) && checkout.exists() {
            self.touched(checkout, None).ok();
        }
    }

    fn touched(&self, checkout: &Path, since: Option<Mark>) -> Result<TouchedPaths, WatchObstacle> {
        let mut checkouts = self.checkouts();
        let begin = |why| WatchedTree::begin(checkout, &self.folder, why).map(Box::new);
        let tree = match checkouts.remove(checkout) {
            Some(CheckoutWatch::On(mut tree)) => tree.catch_up().and_then(|gap| match gap {
                None => Ok(tree),
                Some(why) => {
                    // First, since the system may not have watches enough for both.
                    drop(tree);
                    begin(why)
                }
            }),
            Some(CheckoutWatch::Off { why, since }) if since.elapsed() < REST => {
                checkouts.insert(checkout.into(), CheckoutWatch::Off { why: why.clone(), since });
                return Err(why);
            }
            _ => begin(WatchObstacle::JustBegun),
        };
        let answer = tree.as_ref().map(|tree| tree.touched_since(since)).map_err(Clone::clone);
        let off = |why| CheckoutWatch::Off { why, since: Instant::now() };
        checkouts.insert(checkout.into(), tree.map_or_else(off, CheckoutWatch::On));
        answer
    }

    fn checkouts(&self) -> MutexGuard<'_, HashMap<PathBuf, CheckoutWatch>> {
        self.checkouts.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
