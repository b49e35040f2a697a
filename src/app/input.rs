//! Keys and the mouse.

use std::time::Duration;

use color_eyre::eyre::ensure;
use crossterm::event::{
    Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::layout::Position;

use super::actions::{Action, NextStep};
use super::keys::Key;
use super::modal::{self, Modal, Palette, PaletteCommand, PaletteEntry};
use super::page::Follows;
use super::pages::{self, PAGES, TABS};
use super::state::App;
use super::terminal;
use crate::model::text::inline;
use crate::views::detail::Detail;
use crate::views::ink;

const PAGE: isize = 10;
const WHEEL: isize = 3;
/// A key that comes sooner than this after a row has slid under the cursor was meant for the last one.
const REACTION: Duration = Duration::from_secs(1);

/// The keys that are the same in every view.
pub const NAVIGATION: [(&str, &str); 12] = [
    ("j k", "Move down and up; so do the arrows, PgDn, PgUp and the mouse"),
    ("g G", "Go to the first or the last row; so do Home and End"),
    ("Enter", "Go into the detail or the hunks, or come out again"),
    ("J K", "Scroll the detail; in Review, go to the next or the previous hunk"),
    ("1-7", "Go to a view"),
    ("Tab [ ]", "Go to the next or the previous view"),
    ("/", "Filter the rows by words; a leading ! inverts it"),
    (":", "Find a view or an action by name"),
    ("y", "Copy the detail, or the hunk"),
    ("?", "Show the keys that work here"),
    ("Esc", "Close a toast, a dialog or the full detail, or clear the filter. A draft is kept"),
    ("q", "Go back, or quit at the top. Ctrl-C closes a dialog, or else quits"),
];

impl App {
    pub(super) fn handle(&mut self, event: Event) {
        match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => self.press(key),
            Event::Mouse(MouseEvent {
                kind: MouseEventKind::Moved | MouseEventKind::Drag(_) | MouseEventKind::Up(_),
                ..
            }) => return,
            Event::Mouse(mouse) => self.point(mouse),
            Event::Paste(text) => self.paste(&text),
            _ => return self.needs_drawing = true,
        }
        // At worst a refused call does not wait for the operator.
        self.presence.note_key().ok();
        self.needs_drawing = true;
    }

    fn press(&mut self, key: KeyEvent) {
        let had_toast = self.toast.take().is_some();
        let is_chord = key.modifiers.contains(KeyModifiers::CONTROL);
        if is_chord && key.code == KeyCode::Char('c') {
            return match self.modal.take() {
                Some(modal) => self.cancel(modal),
                None => self.is_leaving = true,
            };
        }
        if let Some(modal) = self.modal.take() {
            return self.modal = self.press_in(modal, key);
        }
        if let Some(by) = motion(key) {
            return self.travel(by);
        }
        match key.code {
            _ if is_chord => {}
            KeyCode::Char('J') => self.turn(1),
            KeyCode::Char('K') => self.turn(-1),
            KeyCode::Enter => self.zoom(),
            KeyCode::Tab | KeyCode::Right | KeyCode::Char(']') => {
                self.go((self.page + 1).min(TABS) % TABS)
            }
            KeyCode::BackTab | KeyCode::Left | KeyCode::Char('[') => {
                self.go((self.page + TABS - 1) % TABS)
            }
            KeyCode::Char(digit @ '1'..='7') => self.go(digit as usize - '1' as usize),
            KeyCode::Char('/') => {
                self.modal = Some(Modal::Filter(Box::new(modal::text_area(
                    &self.selections[self.page].filter,
                ))))
            }
            KeyCode::Char(':') => self.modal = Some(Modal::Palette(Box::new(self.palette()))),
            KeyCode::Char('?') => {
                self.modal = Some(Modal::Text(self.help()));
                self.scroll.dialog = 0;
            }
            KeyCode::Char('y') => self.copy_selection(),
            KeyCode::Char('q') if !self.can_go_back() => self.leave(),
            KeyCode::Esc if had_toast => {}
            KeyCode::Esc | KeyCode::Char('q') => self.back(),
            KeyCode::Char(letter) => {
                if let Some(key) = Key::typed(letter) {
                    self.act(|action| action.key == Some(key));
                }
            }
            _ => {}
        }
    }

    /// Returns the modal that is open afterwards.
    fn press_in(&mut self, modal: Modal, key: KeyEvent) -> Option<Modal> {
        let is_enter = key.code == KeyCode::Enter && key.modifiers.is_empty();
        match modal {
            _ if key.code == KeyCode::Esc => self.cancel(modal),
            Modal::Text(_) | Modal::Confirm(..) if motion(key).is_some() => {
                self.scroll.dialog = moved(self.scroll.dialog, motion(key)?);
                return Some(modal);
            }
            Modal::Text(text) if key.code == KeyCode::Char('y') => self.copy(&text.plain_text()),
            Modal::Confirm(_, job) if matches!(key.code, KeyCode::Char('y' | 'Y')) => {
                self.start(job, None)
            }
            Modal::Confirm(..) if !matches!(key.code, KeyCode::Char('n' | 'N' | 'q')) => {
                return Some(modal);
            }
            Modal::Text(_) | Modal::Confirm(..) => {}
            Modal::Form(form) if is_enter => {
                let submit = form.submit.clone();
                let answers = form.answers();
                self.start(
                    Box::new(move |project, operator| submit(project, operator, &answers)),
                    Some(form),
                );
            }
            Modal::Form(mut form) => {
                form.press(key);
                return Some(Modal::Form(form));
            }
            Modal::Filter(_) if is_enter => {}
            Modal::Filter(mut input) => {
                modal::type_in_line(&mut input, key);
                self.filter(input.lines().concat());
                return Some(Modal::Filter(input));
            }
            Modal::Palette(palette) if is_enter => {
                match palette.matches().get(palette.chosen)?.command {
                    PaletteCommand::Go(page) => self.go(page),
                    PaletteCommand::Do(chosen) => self.act(|action| std::ptr::eq(action, chosen)),
                    PaletteCommand::Quit => self.leave(),
                }
            }
            Modal::Palette(mut palette) => {
                palette.press(key);
                return Some(Modal::Palette(palette));
            }
        }
        self.modal.take()
    }

    fn cancel(&mut self, modal: Modal) {
        match modal {
            Modal::Filter(_) => self.filter(String::new()),
            Modal::Form(form) => self.drafts.extend(form.draft().map(|draft| (form.title, draft))),
            Modal::Text(_) | Modal::Confirm(..) | Modal::Palette(_) => {}
        }
    }

    fn paste(&mut self, text: &str) {
        match &mut self.modal {
            Some(Modal::Form(form)) => form.paste(text),
            Some(Modal::Filter(input)) => {
                input.insert_str(inline(text));
                let filter = input.lines().concat();
                self.filter(filter);
            }
            _ => {}
        }
    }

    fn point(&mut self, mouse: MouseEvent) {
        let at = Position::new(mouse.column, mouse.row);
        let turn = match mouse.kind {
            MouseEventKind::ScrollDown => 1,
            MouseEventKind::ScrollUp => -1,
            MouseEventKind::Down(MouseButton::Left) if self.modal.is_none() => {
                return self.click(at);
            }
            _ => return,
        };
        match &self.modal {
            Some(_) => self.scroll.dialog = moved(self.scroll.dialog, turn * WHEEL),
            None if self.hits.detail.contains(at) => self.scroll_detail(turn * WHEEL),
            None => self.travel(turn),
        }
    }

    fn click(&mut self, at: Position) {
        if let Some(&(_, page)) = self.hits.tabs.iter().find(|(area, _)| area.contains(at)) {
            self.go(page);
        } else if let Some(&(_, spot)) = self.hits.rows.iter().find(|(area, _)| area.contains(at)) {
            self.selections[self.page].choose(&self.panels, spot);
            self.is_zoomed = false;
            self.slid_at = None;
            self.load_detail();
        } else if let Some(&(_, entry)) = self.hits.lines.iter().find(|(area, _)| area.contains(at))
        {
            self.reading.go_to_entry(entry);
            self.is_zoomed = true;
        }
    }

    fn turn(&mut self, direction: isize) {
        match self.reviewed_file() {
            Some(_) => self.reading.step_by_hunk(direction),
            None => self.scroll_detail(direction * WHEEL),
        }
    }

    fn scroll_detail(&mut self, by: isize) {
        match self.reviewed_file() {
            Some(_) => self.reading.step(by),
            None => self.scroll.detail = moved(self.scroll.detail, by),
        }
    }

    fn travel(&mut self, by: isize) {
        if self.is_zoomed {
            return self.scroll_detail(by);
        }
        self.slid_at = None;
        let follows = self.page().follows;
        let selection = &mut self.selections[self.page];
        selection.step(&self.panels, by);
        if matches!((follows, by), (Follows::Last, isize::MAX) | (Follows::First, isize::MIN)) {
            selection.follow();
        }
        self.load_detail();
    }

    fn zoom(&mut self) {
        self.travel(0);
        self.reading.end_range();
        self.is_zoomed = !self.is_zoomed && self.subject().is_some();
    }

    fn back(&mut self) {
        match self.is_zoomed {
            true if self.reading.end_range() => {}
            true => self.is_zoomed = false,
            false => self.filter(String::new()),
        }
    }

    fn leave(&mut self) {
        // Leaving ends the process, and with it a landing or an undo that is halfway.
        match self.is_busy() {
            false => self.is_leaving = true,
            true => self.take(NextStep::Unavailable(
                "something is still running. Ctrl-C quits anyway".to_owned(),
            )),
        }
    }

    fn filter(&mut self, filter: String) {
        self.selections[self.page].filter = filter;
        self.rebuild();
    }

    fn act(&mut self, is_meant: impl Fn(&Action) -> bool) {
        let offer = self.offers().into_iter().find(|(action, _)| is_meant(action));
        let Some((action, step)) = offer else { return };
        self.acted_on = self.subject().cloned();
        match action.key.is_some_and(Key::approves) {
            true => self.take(self.as_shown(step)),
            false => self.take(step),
        }
    }

    /// Ties an approval to what the last frame showed.
    fn as_shown(&self, step: NextStep) -> NextStep {
        let shown = self.drawn.clone().filter(|(subject, _)| Some(subject) == self.subject());
        let Some((subject, proposal)) = shown else {
            return NextStep::unavailable("what it would approve is not on screen yet");
        };
        if self.slid_at.is_some_and(|at| at.elapsed() < REACTION) {
            return NextStep::unavailable("the row that you were on has gone, and this is another");
        }
        if self.hits.unread > 0 && self.detail.as_ref().is_some_and(|(_, it)| it.has_command) {
            return NextStep::unavailable(
                "the command goes on below. Enter, then G, shows its end",
            );
        }
        step.provided(move |project| {
            ensure!(
                pages::detail(project, &subject)?.proposal == proposal,
                "It changed after it was shown, so nothing was approved. Look again."
            );
            Ok(())
        })
    }

    fn copy_selection(&mut self) {
        let text = match (self.reviewed_file(), &self.detail) {
            (Some(path), _) => {
                let Some((hunk, _)) = self.reading.marked(path) else { return };
                pages::patch_of(hunk)
            }
            (None, Some((_, detail))) => detail.plain_text(),
            (None, None) => return,
        };
        self.copy(&text);
    }

    fn copy(&mut self, text: &str) {
        if terminal::copy(text).is_ok() {
            self.take(NextStep::Said("Sent it to the terminal's clipboard".to_owned()));
        }
    }

    fn palette(&self) -> Palette {
        let entry = |name: &str, help: &str, command| PaletteEntry {
            name: name.to_lowercase(),
            help: help.to_owned(),
            command,
        };
        let views = PAGES
            .iter()
            .enumerate()
            .map(|(at, page)| entry(page.name, page.help, PaletteCommand::Go(at)));
        let actions = self
            .offers()
            .into_iter()
            .map(|(action, _)| entry(action.label, action.help, PaletteCommand::Do(action)));
        let entries = views
            .chain(actions)
            .chain([entry("quit", "Leave the control room", PaletteCommand::Quit)])
            .collect();
        Palette { input: modal::text_area(""), entries, chosen: 0 }
    }

    fn help(&self) -> Detail {
        let mut help = Detail::new(format!("Keys in {}", self.page().name));
        for (action, step) in self.offers() {
            let Some(key) = action.key.map(Key::name) else { continue };
            match step {
                NextStep::Unavailable(reason) => {
                    help.field(&key, [ink::faint(format!("{} (not now: {reason})", action.help))])
                }
                _ => help.labelled(ink::key(key), [ink::plain(action.help)]),
            }
        }
        help.heading("Getting about");
        NAVIGATION
            .iter()
            .for_each(|(keys, does)| help.labelled(ink::key(keys), [ink::plain(does)]));
        help
    }
}

/// How many rows a key moves by, if it is one that moves.
fn motion(key: KeyEvent) -> Option<isize> {
    Some(match (key.code, key.modifiers.contains(KeyModifiers::CONTROL)) {
        (KeyCode::Down | KeyCode::Char('j'), false) => 1,
        (KeyCode::Up | KeyCode::Char('k'), false) => -1,
        (KeyCode::PageDown, _) | (KeyCode::Char('d' | 'f'), true) => PAGE,
        (KeyCode::PageUp, _) | (KeyCode::Char('u' | 'b'), true) => -PAGE,
        (KeyCode::End | KeyCode::Char('G'), false) => isize::MAX,
        (KeyCode::Home | KeyCode::Char('g'), false) => isize::MIN,
        _ => return None,
    })
}

fn moved(scroll: usize, by: isize) -> usize {
    scroll.saturating_add_signed(by)
}
