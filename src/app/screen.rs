//! Turns the control room's state into what [`crate::views`] draws.

use ratatui::text::{Line, Span};
use strum::VariantArray;

use super::actions::{Action, AppliesTo, NextStep};
use super::company::Company;
use super::keys::Key;
use super::modal::Modal;
use super::page::{Follows, Page};
use super::pages::{self, PAGES, TABS};
use super::state::App;
use super::subject::RowSubject;
use crate::model::health::Health;
use crate::model::time::brief;
use crate::os::paths;
use crate::views::dialog::Popup;
use crate::views::{Screen, Tab, ink};

impl App {
    pub fn screen(&mut self) -> Screen<'_> {
        let keys = self.keys();
        let gauges = self.gauges();
        let page = self.page();
        let tab = |(at, page): (usize, &&Page)| Tab {
            key: char::from_digit(at as u32 + 1, 10).filter(|_| page.has_tab),
            name: page.name,
            badge: (page.badge)(&self.board),
        };
        let current = self.selections[self.page].current(&self.panels);
        let detail = self.detail.as_ref().filter(|(subject, _)| Some(subject) == self.subject());
        self.drawn = detail.map(|(subject, detail)| (subject.clone(), detail.proposal));
        // A view that has no tab of its own borrows one after the last.
        let tabs = PAGES.iter().enumerate().filter(|(at, page)| page.has_tab || *at == self.page);
        let branch = self.board.slow_facts.branch.as_ref().map(|branch| format!(" · {branch}"));
        let error = self.store_error.as_ref().or(self.gathering_error.as_ref());
        let trouble = error.map(|error| ink::bad(format!("✗ {error}")).into());
        Screen {
            title: Line::from(vec![
                ink::key("Signalbox  "),
                ink::faint(self.company.as_ref().map(Company::heading).unwrap_or_default()),
                ink::strong(paths::file_name(&self.project.repo.main)),
                ink::faint(branch.unwrap_or_default()),
            ]),
            gauges,
            tabs: tabs.map(tab).collect(),
            tab: self.page.min(TABS),
            tables: self.panels.iter().map(|panel| &panel.table).collect(),
            selected: current.map(|(spot, _)| spot),
            detail: detail.map(|(_, detail)| detail),
            listing: match current {
                Some((_, RowSubject::Reviewed(path))) => self.reading.pane(path, self.is_zoomed),
                _ => None,
            },
            split: page.split,
            is_zoomed: self.is_zoomed,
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
        let company = self.company.as_ref();
        let working = company.map_or_else(|| board.working(), |it| it.working);
        let waiting = match company.map_or(board.queue.len(), |it| it.waiting) {
            0 => None,
            1 => Some("1 needs you".to_owned()),
            several => Some(format!("{several} need you")),
        };
        let at_level = |level| {
            board
                .slow_facts
                .health
                .iter()
                .flatten()
                .filter(|finding| finding.level == level)
                .count()
        };
        let doctor = match (at_level(Health::Fail), at_level(Health::Warn)) {
            _ if board.slow_facts.health.is_none() => ink::faint("doctor …"),
            (0, 0) => ink::good("doctor ok"),
            (0, warnings) => ink::warn(format!("doctor {warnings} warn")),
            (failures, _) => ink::bad(format!("doctor {failures} fail")),
        };
        let gauges = [
            self.is_busy().then(|| ink::accent("busy…")),
            board
                .off_until
                .map(|until| ink::bad(format!("GUARDS OFF {}", brief(until.since(board.now))))),
            waiting.map(ink::warn),
            Some(ink::plain(format!("{working} working"))),
            board.slow_facts.team.as_ref().map(|team| pages::team_gauge(&team.freshness)),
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
            Some(Modal::Text(_)) => &[("y", "copy"), ("Esc", "close")],
            Some(Modal::Confirm(..)) => &[("y", "yes"), ("n", "no")],
            Some(Modal::Form(form)) => {
                let keys = [
                    Some(("Enter", "done")),
                    (form.fields.len() > 1).then_some(("Tab", "next field")),
                    form.fields[form.focus].is_tall.then_some(("Ctrl-J", "new line")),
                    Some(("Esc", "close")),
                ];
                &keys.into_iter().flatten().collect::<Vec<_>>()
            }
            Some(Modal::Filter(_)) => &[("Enter", "keep"), ("Esc", "clear")],
            Some(Modal::Palette(_)) => &[("↑ ↓", "choose"), ("Enter", "go"), ("Esc", "cancel")],
            None if self.reviewed_file().is_some() && self.is_zoomed => {
                &[("J K", "hunks"), ("?", "keys"), ("Esc", "files")]
            }
            None if self.is_zoomed => {
                &[("j k", "scroll"), ("y", "copy"), ("?", "keys"), ("Esc", "back")]
            }
            None if self.reviewed_file().is_some() && !self.can_go_back() => {
                &[("J K", "hunks"), ("/", "filter"), ("?", "keys"), ("q", "quit")]
            }
            None if self.can_go_back() => {
                &[("Enter", "detail"), ("/", "filter"), ("?", "keys"), ("Esc", "unfilter")]
            }
            None => {
                &[("Enter", "detail"), ("/", "filter"), (":", "go"), ("?", "keys"), ("q", "quit")]
            }
        };
        let mut keys = Vec::new();
        if self.modal.is_none() {
            let is_paused =
                self.page().follows == Follows::Last && !self.selections[self.page].is_following();
            keys.extend(is_paused.then(|| ("G".to_owned(), "follow".to_owned())));
            let is_on_file = self.reviewed_file().is_some() && !self.is_zoomed;
            keys.extend(is_on_file.then(|| ("Enter".to_owned(), "lines".to_owned())));
            let offers = self.offers();
            let hint = |key: &Key| {
                let (action, step) = offers.iter().find(|(action, _)| action.key == Some(*key))?;
                is_in_footer(action, step).then(|| (key.name(), action.label.to_owned()))
            };
            keys.extend(Key::VARIANTS.iter().filter_map(hint));
        }
        keys.extend(fixed.iter().map(|&(key, does)| (key.to_owned(), does.to_owned())));
        keys
    }
}

/// What works everywhere is left to help, so that the footer has room for the selection's keys.
fn is_in_footer(action: &Action, step: &NextStep) -> bool {
    !matches!(step, NextStep::Unavailable(_))
        && !matches!(action.applies_to, AppliesTo::Anywhere(_))
}

fn dialog(modal: &Modal) -> Popup<'_> {
    match modal {
        Modal::Text(text) | Modal::Confirm(text, _) => Popup::Text(text),
        Modal::Form(form) => Popup::Form {
            title: &form.title,
            fields: &form.fields,
            focus: form.focus,
            error: form.error.as_deref(),
        },
        Modal::Filter(input) => Popup::Prompt { sign: "/", input, choices: Vec::new(), chosen: 0 },
        Modal::Palette(palette) => {
            let choices = palette.matches().into_iter().map(|entry| {
                Line::from(vec![
                    ink::strong(format!("{:<16}", entry.name)),
                    ink::faint(&entry.help),
                ])
            });
            Popup::Prompt {
                sign: ":",
                input: &palette.input,
                choices: choices.collect(),
                chosen: palette.chosen,
            }
        }
    }
}
