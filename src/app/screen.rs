//! Turns the control room's state into what [`crate::views`] draws.

use ratatui::text::{Line, Span};

use super::actions::{AppliesTo, KeyBinding, NextStep};
use super::modal::Modal;
use super::page::{Follows, Page};
use super::pages::PAGES;
use super::state::App;
use crate::model::health::Level;
use crate::model::time::brief;
use crate::os::paths;
use crate::views::dialog::Dialog;
use crate::views::{Screen, Split, Tab, ink};

impl App {
    pub fn screen(&mut self) -> Screen<'_> {
        let keys = self.keys();
        let gauges = self.gauges();
        let page = self.page();
        let tab = |(at, page): (usize, &&Page)| Tab {
            key: char::from_digit(at as u32 + 1, 10),
            name: page.name,
            badge: (page.badge)(&self.board),
        };
        let current = self.selections[self.page].current(&self.panels);
        let error = self.store_error.as_ref().or(self.gathering_error.as_ref());
        let trouble = error.map(|error| ink::bad(format!("✗ {error}")).into());
        Screen {
            title: Line::from(vec![
                ink::key("Signalbox "),
                ink::strong(paths::file_name(&self.project.repo.main)),
            ]),
            gauges,
            tabs: PAGES.iter().enumerate().map(tab).collect(),
            tab: self.page,
            tables: self.panels.iter().map(|panel| &panel.table).collect(),
            selected: current.map(|(spot, _)| spot),
            detail: self
                .detail
                .as_ref()
                .filter(|(subject, _)| Some(subject) == current.map(|it| it.1))
                .map(|(_, detail)| detail),
            split: if self.is_zoomed { Split::DetailOnly } else { page.split },
            scroll: &mut self.scroll,
            keys,
            toast: self.toast.as_ref().map(|(text, _)| text.clone()).or(trouble),
            caption: self.caption.as_deref(),
            dialog: self.modal.as_ref().map(dialog),
            colour: std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()),
        }
    }

    fn gauges(&self) -> Line<'static> {
        let board = &self.board;
        let active =
            board.sessions.iter().filter(|session| session.state(board.now).is_active()).count();
        let at_level = |level| {
            board
                .slow_facts
                .health
                .iter()
                .flatten()
                .filter(|finding| finding.level == level)
                .count()
        };
        let doctor = match (at_level(Level::Fail), at_level(Level::Warn)) {
            _ if board.slow_facts.health.is_none() => ink::faint("doctor …"),
            (0, 0) => ink::good("doctor ok"),
            (0, warnings) => ink::warn(format!("doctor {warnings} warn")),
            (failures, _) => ink::bad(format!("doctor {failures} fail")),
        };
        let gauges = [
            (self.jobs_running > 0).then(|| ink::accent("working…")),
            board
                .off_until
                .map(|until| ink::bad(format!("GUARDS OFF {}", brief(until.since(board.now))))),
            (board.waiting() > 0).then(|| ink::warn(format!("{} waiting", board.waiting()))),
            Some(ink::plain(format!("{active} active"))),
            board.slow_facts.team.as_ref().map(|team| super::pages::team::gauge(&team.freshness)),
            Some(doctor),
        ];
        gauges
            .into_iter()
            .flatten()
            .flat_map(|gauge| [ink::faint(" · "), gauge])
            .skip(1)
            .collect::<Vec<Span<'_>>>()
            .into()
    }

    fn keys(&self) -> Vec<(String, String)> {
        let fixed: &[(&str, &str)] = match &self.modal {
            Some(Modal::Help(_)) => &[("j k", "scroll"), ("Esc", "close")],
            Some(Modal::Confirm(..)) => {
                &[("y", "yes"), ("n", "no"), ("j k", "scroll"), ("Esc", "cancel")]
            }
            Some(Modal::Form(_)) => &[
                ("Tab", "next field"),
                ("Ctrl-J", "new line"),
                ("Enter", "done"),
                ("Esc", "cancel"),
            ],
            Some(Modal::Filter(_)) => &[("Enter", "keep"), ("Esc", "clear")],
            Some(Modal::Palette(_)) => &[("↑ ↓", "choose"), ("Enter", "go"), ("Esc", "cancel")],
            None if self.is_zoomed => {
                &[("j k", "scroll"), ("y", "copy"), ("?", "help"), ("Esc", "back")]
            }
            None if self.can_go_back() => {
                &[("Enter", "detail"), ("/", "filter"), ("?", "help"), ("Esc", "unfilter")]
            }
            None => {
                &[("Enter", "detail"), ("/", "filter"), (":", "go"), ("?", "help"), ("q", "quit")]
            }
        };
        let mut keys = Vec::new();
        if self.modal.is_none() {
            let is_paused =
                self.page().follows == Follows::Last && !self.selections[self.page].is_following();
            keys.extend(is_paused.then(|| ("G".to_owned(), "follow".to_owned())));
            let offers =
                self.offers().into_iter().filter(|(action, step)| is_in_footer(action, step));
            keys.extend(
                offers.map(|(action, _)| (action.key.to_string(), action.label.to_owned())),
            );
        }
        keys.extend(fixed.iter().map(|&(key, does)| (key.to_owned(), does.to_owned())));
        keys
    }
}

/// What works everywhere is left to help, so that the footer has room for the selection's keys.
fn is_in_footer(action: &KeyBinding, step: &NextStep) -> bool {
    !matches!(step, NextStep::Unavailable(_))
        && !matches!(action.applies_to, AppliesTo::Anywhere(_))
}

fn dialog(modal: &Modal) -> Dialog<'_> {
    match modal {
        Modal::Help(text) | Modal::Confirm(text, _) => Dialog::Text(text),
        Modal::Form(form) => Dialog::Form {
            title: &form.title,
            fields: &form.fields,
            focus: form.focus,
            error: form.error.as_deref(),
        },
        Modal::Filter(input) => Dialog::Prompt { sign: "/", input, choices: Vec::new(), chosen: 0 },
        Modal::Palette(palette) => {
            let choices = palette.matches().into_iter().map(|entry| {
                Line::from(vec![
                    ink::strong(format!("{:<16}", entry.name)),
                    ink::faint(&entry.help),
                ])
            });
            Dialog::Prompt {
                sign: ":",
                input: &palette.input,
                choices: choices.collect(),
                chosen: palette.chosen,
            }
        }
    }
}
