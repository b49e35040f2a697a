//! Keys and the mouse.

use crossterm::event::{
    Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::layout::Position;

use super::actions::NextStep;
use super::modal::{self, Modal, Palette, PaletteCommand, PaletteEntry};
use super::page::Follows;
use super::pages::PAGES;
use super::state::App;
use super::terminal;
use crate::model::text::inline;
use crate::views::detail::Detail;
use crate::views::ink;

const PAGE: isize = 10;
const WHEEL: isize = 3;

/// The keys that are the same in every view.
pub const NAVIGATION: [(&str, &str); 12] = [
    ("j k", "Move down and up; so do the arrows, PgDn, PgUp and the mouse"),
    ("g G", "Go to the first or the last row; so do Home and End"),
    ("Enter", "Give the detail the whole screen"),
    ("J K", "Scroll the detail"),
    ("1-9", "Go to a view"),
    ("Tab [ ]", "Go to the next or the previous view"),
    ("/", "Filter the rows by words; a leading ! inverts it"),
    (":", "Find a view or an action by name"),
    ("y", "Copy the detail"),
    ("?", "Show the keys that work here"),
    ("Esc", "Go back, clear the filter, or cancel"),
    ("q", "Go back, or quit at the top. Ctrl-C always quits"),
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
        self.toast = None;
        let is_chord = key.modifiers.contains(KeyModifiers::CONTROL);
        if is_chord && key.code == KeyCode::Char('c') {
            return self.is_leaving = true;
        }
        if let Some(modal) = self.modal.take() {
            return self.modal = self.press_in(modal, key);
        }
        if let Some(by) = motion(key) {
            return self.travel(by);
        }
        match key.code {
            _ if is_chord => {}
            KeyCode::Char('J') => self.scroll.detail = moved(self.scroll.detail, WHEEL),
            KeyCode::Char('K') => self.scroll.detail = moved(self.scroll.detail, -WHEEL),
            KeyCode::Enter => self.zoom(),
            KeyCode::Tab | KeyCode::Right | KeyCode::Char(']') => {
                self.go((self.page + 1) % PAGES.len())
            }
            KeyCode::BackTab | KeyCode::Left | KeyCode::Char('[') => {
                self.go((self.page + PAGES.len() - 1) % PAGES.len())
            }
            KeyCode::Char(digit @ '1'..='9') => {
                self.go((digit as usize - '1' as usize).min(PAGES.len() - 1))
            }
            KeyCode::Char('/') => {
                self.modal = Some(Modal::Filter(Box::new(modal::text_area(
                    &self.selections[self.page].filter,
                ))))
            }
            KeyCode::Char(':') => self.modal = Some(Modal::Palette(Box::new(self.palette()))),
            KeyCode::Char('?') => {
                self.modal = Some(Modal::Help(self.help()));
                self.scroll.dialog = 0;
            }
            KeyCode::Char('y') => self.copy(),
            KeyCode::Char('q') if !self.can_go_back() => self.leave(),
            KeyCode::Esc | KeyCode::Char('q') => self.back(),
            KeyCode::Char(key) => self.act(key),
            _ => {}
        }
    }

    /// Returns the modal that is open afterwards.
    fn press_in(&mut self, modal: Modal, key: KeyEvent) -> Option<Modal> {
        let is_enter = key.code == KeyCode::Enter && key.modifiers.is_empty();
        match modal {
            Modal::Filter(_) if key.code == KeyCode::Esc => self.filter(String::new()),
            _ if key.code == KeyCode::Esc => {}
            Modal::Help(_) | Modal::Confirm(..) if motion(key).is_some() => {
                self.scroll.dialog = moved(self.scroll.dialog, motion(key)?);
                return Some(modal);
            }
            Modal::Confirm(_, job) if matches!(key.code, KeyCode::Char('y' | 'Y')) => {
                self.start(job, None)
            }
            Modal::Confirm(..) if !matches!(key.code, KeyCode::Char('n' | 'N' | 'q')) => {
                return Some(modal);
            }
            Modal::Help(_) | Modal::Confirm(..) => {}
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
                    PaletteCommand::Press(key) => self.act(key),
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
            None if self.hits.detail.contains(at) => {
                self.scroll.detail = moved(self.scroll.detail, turn * WHEEL)
            }
            None => self.travel(turn),
        }
    }

    fn click(&mut self, at: Position) {
        if let Some(&(_, page)) = self.hits.tabs.iter().find(|(area, _)| area.contains(at)) {
            self.go(page);
        } else if let Some(&(_, spot)) = self.hits.rows.iter().find(|(area, _)| area.contains(at)) {
            self.selections[self.page].choose(&self.panels, spot);
            self.load_detail();
        }
    }

    fn travel(&mut self, by: isize) {
        if self.is_zoomed {
            return self.scroll.detail = moved(self.scroll.detail, by);
        }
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
        self.is_zoomed = !self.is_zoomed && self.subject().is_some();
    }

    fn go(&mut self, page: usize) {
        self.page = page;
        self.is_zoomed = false;
        self.scroll.tables.clear();
        if self.page().follows != Follows::Nothing {
            self.selections[page].follow();
        }
        self.rebuild();
    }

    fn back(&mut self) {
        match (self.is_zoomed, self.can_go_back()) {
            (true, _) => self.is_zoomed = false,
            (_, true) => self.filter(String::new()),
            _ => self.go(0),
        }
    }

    fn leave(&mut self) {
        // Leaving ends the process, and with it a landing or an undo that is halfway.
        match self.jobs_running {
            0 => self.is_leaving = true,
            _ => self.take(NextStep::Unavailable(
                "something is still running. Ctrl-C quits anyway".to_owned(),
            )),
        }
    }

    fn filter(&mut self, filter: String) {
        self.selections[self.page].filter = filter;
        self.rebuild();
    }

    fn act(&mut self, key: char) {
        if let Some((_, step)) = self.offers().into_iter().find(|(action, _)| action.key == key) {
            self.take(step);
        }
    }

    fn copy(&mut self) {
        let Some((_, detail)) = &self.detail else { return };
        let text = detail.lines.iter().map(|line| format!("{line}\n")).collect::<String>();
        if terminal::copy(&text).is_ok() {
            self.take(NextStep::Said("Sent the detail to the terminal's clipboard".to_owned()));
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
            .map(|(action, _)| entry(action.label, action.help, PaletteCommand::Press(action.key)));
        let entries = views
            .chain(actions)
            .chain([entry("quit", "Leave the control room", PaletteCommand::Quit)])
            .collect();
        Palette { input: modal::text_area(""), entries, chosen: 0 }
    }

    fn help(&self) -> Detail {
        let mut help = Detail::new(format!("Keys in {}", self.page().name));
        for (action, step) in self.offers() {
            help.line(match step {
                NextStep::Unavailable(reason) => [
                    ink::faint(format!("{:<9}", action.key)),
                    ink::faint(format!("{} (not now: {reason})", action.help)),
                ],
                _ => [ink::key(format!("{:<9}", action.key)), ink::plain(action.help)],
            });
        }
        help.heading("Getting about");
        NAVIGATION
            .iter()
            .for_each(|(keys, does)| help.line([ink::key(format!("{keys:<9}")), ink::plain(does)]));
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

fn moved(scroll: u16, by: isize) -> u16 {
    u16::try_from(usize::from(scroll).saturating_add_signed(by)).unwrap_or(u16::MAX)
}
