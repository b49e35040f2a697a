//! One repository's state, with the watchers that keep it current.

use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;

use color_eyre::Result;
use notify::{RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::mpsc::{self, UnboundedReceiver};

use super::message::{RoomMessage, RoomSender};
use super::state::App;
use crate::service::follow;
use crate::service::project::Project;
use crate::setup::OwnedSite;
use crate::store::{LOG_FILE, MAP_DIR};

pub struct Room {
    pub app: App,
    pub inbox: UnboundedReceiver<RoomMessage>,
    /// Without it, as when the system has no watches left, the tick still finds everything.
    _watcher: Option<RecommendedWatcher>,
    _follower: Sender<()>,
}

impl Room {
    pub fn open(project: Project, site: OwnedSite, is_in_front: bool) -> Result<Self> {
        let (post, inbox) = mpsc::unbounded_channel();
        Ok(Self {
            _watcher: watch(&project.repo.state_dir(), post.clone()).ok(),
            _follower: follow::in_background(project.repo.clone()),
            app: App::new(project, site, post, is_in_front)?,
            inbox,
        })
    }
}

/// Watches the folder rather than the log, which rotation and deletion replace.
fn watch(state_dir: &Path, post: RoomSender) -> notify::Result<RecommendedWatcher> {
    let is_news = |path: &PathBuf| {
        path.ends_with(LOG_FILE) || path.parent().is_some_and(|folder| folder.ends_with(MAP_DIR))
    };
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
        // Opening a file is an event too, and would have us wake ourselves.
        if event.is_ok_and(|event| !event.kind.is_access() && event.paths.iter().any(is_news)) {
            post.send(RoomMessage::Stirred).ok();
        }
    })?;
    watcher.watch(state_dir, RecursiveMode::Recursive)?;
    Ok(watcher)
}
