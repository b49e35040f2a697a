//! The control room: its state, its keys and its background tasks. [`crate::views`] draws it.
//!
//! The drawing thread only reads the store. Whatever writes, spawns git or parses runs on another
//! thread and comes back as a [`RoomMessage`].

pub mod actions;
mod board;
mod company;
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
mod room;
mod rooms;
mod scene;
mod screen;
mod selection;
mod sheet;
mod slow_facts;
mod state;
mod subject;
mod terminal;

use std::time::Duration;

use color_eyre::Result;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc;
use tokio::time::{Instant, MissedTickBehavior};

#[cfg(test)]
pub use self::input::NAVIGATION;
use self::message::RoomMessage;
use self::rooms::Rooms;
use self::state::App;
use crate::os::{files, program};
use crate::setup::{Machine, SetupSite};

/// Ages move on this often, and it stands in for notify where that stays silent.
const TICK: Duration = Duration::from_secs(1);
/// A flood of events is read in batches this far apart.
const REFRESH_GAP: Duration = Duration::from_millis(30);

/// Runs the control room until the operator leaves. `captions` narrate a demo.
pub fn run(site: SetupSite<'_>, captions: Option<std::sync::mpsc::Receiver<String>>) -> Result<()> {
    show(Rooms::of_one(site)?, captions)
}

/// As [`run`], on every repository that was set up on this machine.
pub fn run_on_all(machine: Machine) -> Result<()> {
    files::allow_many_open();
    show(Rooms::of_all(machine)?, None)
}

fn show(mut rooms: Rooms, captions: Option<std::sync::mpsc::Receiver<String>>) -> Result<()> {
    let (post, mut inbox) = mpsc::unbounded_channel();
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
        while !rooms.front().is_leaving {
            if inbox.is_empty() && !rooms.has_mail() {
                rooms.gather();
                let app = rooms.front();
                if app.needs_drawing {
                    app.hits = terminal.draw(app.screen())?;
                    app.needs_drawing = false;
                }
            }
            let is_stale = rooms.apps().any(|app| app.is_stale);
            tokio::select! {
                Some(message) = inbox.recv() => {
                    deliver(message, rooms.front(), &mut terminal)?;
                    rooms.share_presence();
                    rooms.follow_cursor();
                }
                (app, message) = rooms.receive() => deliver(message, app, &mut terminal)?,
                () = tokio::time::sleep_until(refreshed + REFRESH_GAP), if is_stale => {
                    rooms.apps().filter(|app| app.is_stale).for_each(App::refresh);
                    refreshed = Instant::now();
                }
                _ = tick.tick() => rooms.tick(),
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
