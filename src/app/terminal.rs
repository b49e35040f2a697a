//! Takes the terminal, reads it, and gives it back whatever happens.

use std::io::{self, Stdout, Write};
use std::time::Duration;

use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{
    self, DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture,
};
use crossterm::terminal::{self, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{SynchronizedUpdate, cursor, execute};
use ratatui::backend::CrosstermBackend;
use rustix::termios;

use super::message::{RoomMessage, RoomSender};
use crate::config::Alert;
use crate::model::text::inline;
use crate::views::{self, Hits, Screen};

const PULSE: Duration = Duration::from_millis(500);

/// Never dropped, since ratatui's own drop panics when the terminal has gone.
pub struct Terminal(std::mem::ManuallyDrop<ratatui::Terminal<CrosstermBackend<Stdout>>>);

impl Terminal {
    pub fn enter(post: RoomSender) -> io::Result<Self> {
        let (report, _) = color_eyre::config::HookBuilder::default().into_hooks();
        // On any thread: a control room with a dead task would show a stale board as if it were live.
        std::panic::set_hook(Box::new(move |panic| {
            restore();
            writeln!(io::stderr(), "{}", report.panic_report(panic)).ok();
            std::process::exit(2);
        }));
        let terminal = Self(std::mem::ManuallyDrop::new(ratatui::Terminal::new(
            CrosstermBackend::new(io::stdout()),
        )?));
        take()?;
        let keys = post.clone();
        std::thread::spawn(move || {
            while let Ok(event) = event::read() {
                let (receipt, handled) = std::sync::mpsc::channel();
                keys.send(RoomMessage::Input(event, receipt)).ok();
                // A burst is passed on whole, to be drawn once.
                if !event::poll(Duration::ZERO).unwrap_or(false) {
                    handled.recv().ok();
                }
            }
            keys.send(RoomMessage::Quit).ok();
        });
        // A dead terminal need send no signal, and crossterm spins on it rather than fail.
        std::thread::spawn(move || {
            while termios::tcgetattr(io::stdin()).is_ok() {
                std::thread::sleep(PULSE);
            }
            post.send(RoomMessage::Quit).ok();
        });
        Ok(terminal)
    }

    /// Gives the terminal to another program for as long as `borrower` runs.
    pub fn lend<T>(&mut self, borrower: impl FnOnce() -> T) -> io::Result<T> {
        restore();
        let outcome = borrower();
        take()?;
        // The screen is blank now, so the next frame has to be compared with a blank one.
        self.0.swap_buffers();
        Ok(outcome)
    }

    /// Returns where things landed, for the mouse.
    pub fn draw(&mut self, screen: Screen<'_>) -> io::Result<Hits> {
        let mut hits = Hits::default();
        // So that the terminal never shows half of a frame.
        io::stdout()
            .sync_update(|_| self.0.draw(|frame| hits = views::draw(frame, screen)).map(drop))??;
        Ok(hits)
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        restore();
    }
}

fn take() -> io::Result<()> {
    terminal::enable_raw_mode()?;
    execute!(
        io::stdout(),
        EnterAlternateScreen,
        terminal::Clear(terminal::ClearType::All),
        EnableMouseCapture,
        EnableBracketedPaste
    )
}

/// Each step is tried, and none can be helped if it fails.
fn restore() {
    terminal::disable_raw_mode().ok();
    execute!(
        io::stdout(),
        terminal::EndSynchronizedUpdate,
        DisableBracketedPaste,
        DisableMouseCapture,
        LeaveAlternateScreen,
        cursor::Show
    )
    .ok();
}

pub fn alert(kind: Alert, text: &str) -> io::Result<()> {
    let text = inline(text).replace(';', ",");
    match kind {
        Alert::Off => Ok(()),
        Alert::Bell => write!(io::stdout(), "\x07"),
        // Terminals know one or the other of these, and ignore the rest.
        Alert::Desktop => write!(
            io::stdout(),
            "\x1b]9;Signalbox: {text}\x1b\\\x1b]777;notify;Signalbox;{text}\x1b\\"
        ),
    }
}

pub fn copy(text: &str) -> io::Result<()> {
    execute!(io::stdout(), CopyToClipboard::to_clipboard_from(text))
}
