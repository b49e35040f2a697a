//! The control room: its state, its keys and its background tasks. [`crate::views`] draws it.
//!
//! The drawing thread only reads the store. Whatever writes, spawns git or parses runs on another
//! thread and comes back as a [`Message`].

pub mod actions;
mod board;
mod input;
mod modal;
pub mod pages;
mod screen;
mod selection;
mod state;
mod surveyor;
mod terminal;

use std::path::Path;
use std::time::Duration;

use color_eyre::Result;
use notify::{RecursiveMode, Watcher};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc::{self, UnboundedSender};
use tokio::time::{Instant, MissedTickBehavior};

use self::actions::Step;
#[cfg(test)]
pub use self::input::NAVIGATION;
use self::modal::Form;
use self::pages::Subject;
use self::state::App;
use self::surveyor::Survey;
use crate::ops::{Project, team};
use crate::setup::Site;
use crate::store::{LOG_FILE, MAP_DIR};
use crate::views::detail::Detail;

/// Ages move on this often, and it stands in for notify where that stays silent.
const TICK: Duration = Duration::from_secs(1);
/// A flood of events is read in batches this far apart.
const REFRESH_GAP: Duration = Duration::from_millis(30);

enum Message {
    Input(crossterm::event::Event),
    /// The event log or the session map has changed.
    Stirred,
    Survey(Result<Box<Survey>>),
    Detail(Subject, Detail),
    /// A job has ended. If it came from a form, that comes back with it, so that no typing is lost.
    Done(Result<Step>, Option<Box<Form>>),
    Caption(String),
    Quit,
}

type Post = UnboundedSender<Message>;

/// Runs the control room until the operator leaves. `captions` narrate a demo.
pub fn run(site: Site<'_>, captions: Option<std::sync::mpsc::Receiver<String>>) -> Result<()> {
    let (post, mut inbox) = mpsc::unbounded_channel();
    let mut app = App::new(Project::open(site.repo.clone())?, site.into(), post.clone())?;
    // Without it, as when the system has no watches left, the tick still finds everything.
    let _watcher = watch(&site.repo.state_dir(), post.clone());
    let _follower = team::follow::in_background(site.repo.clone());
    if let Some(captions) = captions {
        let post = post.clone();
        std::thread::spawn(move || {
            captions.iter().try_for_each(|text| post.send(Message::Caption(text)).ok())
        });
    }
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        for kind in [
            SignalKind::terminate(),
            SignalKind::hangup(),
            SignalKind::interrupt(),
            SignalKind::quit(),
        ] {
            let (mut signal, post) = (signal(kind)?, post.clone());
            tokio::spawn(async move {
                signal.recv().await.and_then(|()| post.send(Message::Quit).ok())
            });
        }
        let mut terminal = terminal::Terminal::enter(post)?;
        let mut tick = tokio::time::interval_at(Instant::now() + TICK, TICK);
        tick.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut refreshed = Instant::now();
        while !app.is_leaving {
            if app.needs_drawing && inbox.is_empty() {
                terminal.draw(&mut app)?;
            }
            tokio::select! {
                Some(message) = inbox.recv() => app.receive(message),
                () = tokio::time::sleep_until(refreshed + REFRESH_GAP), if app.is_stale => {
                    app.refresh();
                    refreshed = Instant::now();
                }
                _ = tick.tick() => app.tick(),
            }
        }
        Ok(())
    })
}

/// Watches the folder rather than the log, which rotation and deletion replace.
fn watch(state_dir: &Path, post: Post) -> notify::Result<impl Watcher + use<>> {
    let is_news = |path: &std::path::PathBuf| {
        path.ends_with(LOG_FILE) || path.parent().is_some_and(|folder| folder.ends_with(MAP_DIR))
    };
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
        // Opening a file is an event too, and would have us wake ourselves.
        if event.is_ok_and(|event| !event.kind.is_access() && event.paths.iter().any(is_news)) {
            post.send(Message::Stirred).ok();
        }
    })?;
    watcher.watch(state_dir, RecursiveMode::Recursive)?;
    Ok(watcher)
}
