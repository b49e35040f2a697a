//! What can have the keyboard in place of the view: help, a question, a form or a prompt.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use nucleo_matcher::Matcher;
use nucleo_matcher::pattern::{CaseMatching, Normalization, Pattern};
use ratatui::style::Style;
use tui_textarea::{CursorMove, TextArea, WrapMode};

use super::actions::{Action, FormEntry, Job, Submit};
use crate::model::text::{inline, printable};
use crate::views::detail::Detail;
use crate::views::dialog::Field;
use crate::views::ink;

pub enum Modal {
    /// Something to read, such as help.
    Text(Detail),
    Confirm(Detail, Job),
    Form(Box<Form>),
    Filter(Box<TextArea<'static>>),
    Palette(Box<Palette>),
}

pub fn text_area(text: &str) -> TextArea<'static> {
    let mut input = TextArea::from(printable(text).lines());
    input.set_cursor_line_style(Style::new());
    input.move_cursor(CursorMove::Bottom);
    input.move_cursor(CursorMove::End);
    input
}

/// Types into one line, where no key may begin another.
pub fn type_in_line(input: &mut TextArea<'_>, key: KeyEvent) {
    // The text area has Readline's other keys, but takes this one for undo.
    if key.code == KeyCode::Char('u') && key.modifiers == KeyModifiers::CONTROL {
        if input.is_selecting() || input.cursor().1 > 0 {
            input.delete_line_by_head();
        }
    } else if !breaks_line(key) {
        input.input(key);
    }
}

fn breaks_line(key: KeyEvent) -> bool {
    key.code == KeyCode::Enter
        || key.modifiers.contains(KeyModifiers::CONTROL)
            && matches!(key.code, KeyCode::Char('j' | 'm'))
}

pub struct Form {
    pub title: String,
    pub fields: Vec<Field>,
    pub focus: usize,
    pub error: Option<String>,
    pub submit: Submit,
    /// What the fields held before any typing.
    offered: Vec<String>,
}

impl Form {
    /// `draft` is what was in it when it was last closed unsent.
    pub fn new(
        title: String,
        mut questions: Vec<FormEntry>,
        submit: Submit,
        draft: Option<Vec<String>>,
    ) -> Self {
        let offered = questions.iter().map(|it| it.answer.trim().to_owned()).collect();
        for (question, answer) in questions.iter_mut().zip(draft.into_iter().flatten()) {
            question.is_default &= question.answer == answer;
            question.answer = answer;
        }
        let field = |FormEntry { label, answer, is_tall, is_default }| {
            let mut input = text_area(&answer);
            input.set_wrap_mode(if is_tall { WrapMode::WordOrGlyph } else { WrapMode::None });
            input.set_selection_style(Style::new().underlined());
            if is_default {
                input.select_all();
            }
            Field { label, input, is_tall }
        };
        let mut form = Self {
            title,
            fields: questions.into_iter().map(field).collect(),
            focus: 0,
            error: None,
            submit,
            offered,
        };
        form.move_focus(0);
        form
    }

    pub fn answers(&self) -> Vec<String> {
        self.fields.iter().map(|field| field.input.lines().join("\n").trim().to_owned()).collect()
    }

    /// The answers, if anything has been typed.
    pub fn draft(&self) -> Option<Vec<String>> {
        let typed = self.fields.iter().map(|field| field.input.lines().join("\n")).collect();
        (self.answers() != self.offered).then_some(typed)
    }

    pub fn press(&mut self, key: KeyEvent) {
        let field = &mut self.fields[self.focus];
        match key.code {
            KeyCode::Tab => self.move_focus(1),
            KeyCode::BackTab => self.move_focus(self.fields.len() - 1),
            _ if field.is_tall && breaks_line(key) => field.input.insert_newline(),
            _ => type_in_line(&mut field.input, key),
        }
    }

    pub fn paste(&mut self, text: &str) {
        let field = &mut self.fields[self.focus];
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        field.input.insert_str(if field.is_tall { printable(&text) } else { inline(&text) });
    }

    fn move_focus(&mut self, by: usize) {
        self.focus = (self.focus + by) % self.fields.len();
        for (at, field) in self.fields.iter_mut().enumerate() {
            field.input.set_cursor_style(if at == self.focus {
                ink::SELECTED
            } else {
                Style::new()
            });
        }
    }
}

/// Finds a view or an action by name.
pub struct Palette {
    pub input: TextArea<'static>,
    pub entries: Vec<PaletteEntry>,
    pub chosen: usize,
}

#[derive(Clone)]
pub struct PaletteEntry {
    pub name: String,
    pub help: String,
    pub command: PaletteCommand,
}

#[derive(Clone, Copy)]
pub enum PaletteCommand {
    Go(usize),
    Do(&'static Action),
    Quit,
}

impl AsRef<str> for PaletteEntry {
    fn as_ref(&self) -> &str {
        &self.name
    }
}

impl Palette {
    /// The best first.
    pub fn matches(&self) -> Vec<&PaletteEntry> {
        let pattern = Pattern::parse(
            &self.input.lines().concat(),
            CaseMatching::Ignore,
            Normalization::Smart,
        );
        pattern
            .match_list(&self.entries, &mut Matcher::default())
            .into_iter()
            .map(|(entry, _)| entry)
            .collect()
    }

    pub fn press(&mut self, key: KeyEvent) {
        self.chosen = match key.code {
            KeyCode::Down | KeyCode::Tab => {
                (self.chosen + 1).min(self.matches().len().saturating_sub(1))
            }
            KeyCode::Up | KeyCode::BackTab => self.chosen.saturating_sub(1),
            _ => {
                type_in_line(&mut self.input, key);
                0
            }
        };
    }
}
