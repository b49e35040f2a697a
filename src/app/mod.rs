//! The control room: its state, its keys and its background tasks. [`crate::views`] draws it.
//!
//! The drawing thread only reads the store. Whatever writes, spawns git or parses runs on another
//! thread and comes back as a [`RoomMessage`].

pub mod actions;
mod board;
mod gatherer;
mod input;
pub mod keys;
mod lens;
mod message;
mod modal;
mod page;
pub mod pages;
mod panel;
mod reading;
mod reviewer;
mod scene;
mod screen;
mod selection;
mod sheet;
mod slow_facts;
mod state;
mod subject;
mod terminal;

use std::path::Path;
use std::time::Duration;

use color_eyre::Result;
use notify::{RecursiveMode, Watcher};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc;
use tokio::time::{Instant, MissedTickBehavior};

#[cfg(test)]
pub use self::input::NAVIGATION;
use self::message::{RoomMessage, RoomSender};
use self::state::App;
use crate::os::program;
use crate::service::follow;
use crate::service::project::Project;
use crate::setup::SetupSite;
use crate::store::{LOG_FILE, MAP_DIR};

/// Ages move on this often, and it stands in for notify where that stays silent.
const TICK: Duration = Duration::from_secs(1);
/// A flood of events is read in batches this far apart.
const REFRESH_GAP: Duration = Duration::from_millis(30);

/// Runs the control room until the operator leaves. `captions` narrate a demo.
pub fn run(site: SetupSite<'_>, captions: Option<std::sync::mpsc::Receiver<String>>) -> Result<()> {
    let (post, mut inbox) = mpsc::unbounded_channel();
    let mut app = App::new(Project::open(site.repo.clone())?, site.into(), post.clone())?;
    // Without it, as when the system has no watches left, the tick still finds everything.
    let _watcher = watch(&site.repo.state_dir(), post.clone());
    let _follower = follow::in_background(site.repo.clone());
    if let Some(captions) = captions {
        let post = post.clone();
        std::thread::spawn(move || {
            captions.iter().try_for_each(|text| post.send(RoomMessage::Caption(text)).ok())
        });
    }
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        for kind in [
            SignalKind::terminate(),
            SignalKind::hangup(),
            SignalKind::interrupt(),
            SignalKind::quit(),
        ] {
            let mut signal = signal(kind)?;
            let post = post.clone();
            tokio::spawn(async move {
                signal.recv().await.and_then(|()| post.send(RoomMessage::Quit).ok())
            });
        }
        let mut terminal = terminal::Terminal::enter(post)?;
        let mut tick = tokio::time::interval_at(Instant::now() + TICK, TICK);
        tick.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut refreshed = Instant::now();
        while !app.is_leaving {
            if app.needs_drawing && inbox.is_empty() {
                app.hits = terminal.draw(app.screen())?;
                app.needs_drawing = false;
            }
            tokio::select! {
                Some(message) = inbox.recv() => deliver(message, &mut app, &mut terminal)?,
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

fn deliver(message: RoomMessage, app: &mut App, terminal: &mut terminal::Terminal) -> Result<()> {
    match message {
        RoomMessage::Input(event, _receipt) => {
            app.handle(event);
            if let Some((file, line)) = app.to_edit.take() {
                app.after_editing(terminal.lend(|| program::edit(&file, line))?);
            }
        }
        RoomMessage::Review(news) => app.show_review(news),
        RoomMessage::Stirred => app.is_stale = true,
        RoomMessage::SlowFacts(facts) => app.show_slow_facts(facts),
        RoomMessage::Detail(subject, detail) => app.show_detail(subject, detail),
        RoomMessage::Done(outcome, form) => app.finish(outcome, form),
        RoomMessage::Caption(text) => app.show_caption(text),
        RoomMessage::Quit => app.is_leaving = true,
    }
    Ok(())
}

/// Watches the folder rather than the log, which rotation and deletion replace.
fn watch(state_dir: &Path, post: RoomSender) -> notify::Result<impl Watcher + use<>> {
    let is_news = |path: &std::path::PathBuf| {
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
