//! The control room in a pseudo-terminal, and what a person would see of it.

use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use super::{PATIENCE, World, binary, eventually};

pub struct Screen {
    child: Box<dyn Child + Send + Sync>,
    master: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    seen: Arc<Mutex<(vt100::Parser, Vec<u8>)>>,
}

impl World {
    /// Opens the control room, and waits for its first frame.
    pub fn control_room(&self, columns: u16, rows: u16) -> Screen {
        let screen = self.terminal(&[binary()], columns, rows);
        screen.wait_for("1 Agents");
        screen
    }

    /// Runs any command line in a terminal.
    pub fn terminal(&self, words: &[&str], columns: u16, rows: u16) -> Screen {
        let pty = native_pty_system()
            .openpty(PtySize { rows, cols: columns, ..PtySize::default() })
            .unwrap();
        let mut command = CommandBuilder::from_argv(words.iter().map(Into::into).collect());
        command.env_clear();
        self.environment().into_iter().for_each(|(name, value)| command.env(name, value));
        command.env("TERM", "xterm-256color");
        command.cwd(&self.root);
        let child = pty.slave.spawn_command(command).unwrap();
        let seen =
            Arc::new(Mutex::new((vt100::Parser::new(size(rows), size(columns), 0), Vec::new())));
        let (mut reader, shared) = (pty.master.try_clone_reader().unwrap(), seen.clone());
        std::thread::spawn(move || {
            let (mut buffer, mut shown) = ([0; 65536], 0);
            while let Ok(length @ 1..) = reader.read(&mut buffer) {
                let (parser, output) = &mut *shared.lock().unwrap();
                output.extend(&buffer[..length]);
                let ready = whole_frames(&output[shown..]);
                parser.process(ready);
                shown += ready.len();
            }
        });
        Screen { child, keyboard: pty.master.take_writer().unwrap(), master: pty.master, seen }
    }
}

/// In the form that cannot be taken for Alt with the key after it.
pub const ESC: &str = "\x1b[27u";

impl Screen {
    /// Types `keys` as they are: `\r` is Enter, `\t` Tab and `\x1b` Esc, which has to come last.
    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn look<T>(&self, at: impl FnOnce(&vt100::Screen) -> T) -> T {
        at(self.seen.lock().unwrap().0.screen())
    }

    pub fn text(&self) -> String {
        self.look(|screen| {
            screen
                .rows(0, screen.size().1.get())
                .map(|row| row.trim_end().to_owned() + "\n")
                .collect()
        })
    }

    /// Clicks on the first row that has `text`.
    #[track_caller]
    pub fn select(&mut self, text: &str) -> &mut Self {
        let screen = self.wait_for(text);
        let row = screen.lines().skip(2).position(|line| line.contains(text)).unwrap() + 3;
        self.press(&format!("\x1b[<0;6;{row}M"));
        self.wait_until(text, |screen| Self::cursor_row(screen).contains(text));
        self
    }

    /// The line of `screen` that has the cursor.
    pub fn cursor_row(screen: &str) -> &str {
        screen.lines().find(|line| line.contains('▸')).unwrap_or_default()
    }

    /// Every byte that it has written.
    pub fn output(&self) -> String {
        String::from_utf8_lossy(&self.seen.lock().unwrap().1).into_owned()
    }

    /// Returns the screen on which `text` showed.
    #[track_caller]
    pub fn wait_for(&self, text: &str) -> String {
        self.wait_until(text, |screen| screen.contains(text))
    }

    #[track_caller]
    pub fn wait_until(&self, what: &str, holds: impl Fn(&str) -> bool) -> String {
        let started = Instant::now();
        loop {
            let text = self.text();
            if holds(&text) {
                return text;
            }
            assert!(started.elapsed() < PATIENCE, "never saw `{what}` on:\n{text}");
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
    }

    pub fn resize(&mut self, columns: u16, rows: u16) {
        self.seen.lock().unwrap().0.screen_mut().set_size(size(rows), size(columns));
        self.master.resize(PtySize { rows, cols: columns, ..PtySize::default() }).unwrap();
    }

    pub fn pid(&self) -> u32 {
        self.child.process_id().unwrap()
    }

    pub fn exit_code(&mut self) -> u32 {
        eventually("the process exits", || self.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap().exit_code()
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

fn size(cells: u16) -> NonZeroU16 {
    NonZeroU16::new(cells).unwrap()
}

/// Holds back a synchronised update until it has ended, as a terminal does.
fn whole_frames(output: &[u8]) -> &[u8] {
    let (begin, end) = (b"\x1b[?2026h", b"\x1b[?2026l");
    let last = |mark: &[u8]| output.windows(mark.len()).rposition(|it| it == mark);
    // A read can stop in the middle of the mark.
    let cut = (1..begin.len()).find(|&length| output.ends_with(&begin[..length]));
    let open = last(begin).filter(|&at| Some(at) > last(end));
    &output[..open.unwrap_or(output.len() - cut.unwrap_or(0))]
}
