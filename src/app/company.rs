//! The Agents view of every repository at once: each one's own rows, under one set of headings.

use ratatui::text::Line;

use super::pages::{AGENTS, PAGES};
use super::panel::Panel;
use super::scene::Scene;
use super::subject::RowSubject;
use crate::model::quote;
use crate::model::session::{Session, State};
use crate::model::time::Time;
use crate::service::overview::{Enrolled, Unreadable};
use crate::views::ink;
use crate::views::table::{fill, fit};

#[derive(Default)]
pub struct Company {
    pub panels: Vec<Panel>,
    repositories: usize,
    pub waiting: usize,
    pub working: usize,
    /// In the rooms that are not in front.
    pub jobs_running: usize,
}

pub struct Member<'a> {
    pub enrolled: &'a Enrolled,
    pub scene: Result<Scene<'a>, &'a Unreadable>,
}

/// A row, with the time that places it in the queue.
type DatedRow = (Option<Time>, Option<RowSubject>, Vec<Line<'static>>);

impl Company {
    pub fn of<'a>(members: impl Iterator<Item = Member<'a>>) -> Self {
        let mut company = Self::default();
        let mut merged: Vec<(Panel, Vec<DatedRow>)> = Vec::new();
        let mut unreadable = Panel::new("Cannot be read", [fit(""), fit(""), fill("")], "");
        let mut vacant = Panel::new("No agents", [fit(""), fill("")], "");
        for Member { enrolled, scene } in members {
            company.repositories += 1;
            let name = Line::from(ink::accent(&enrolled.name));
            let itself = RowSubject::Repository(enrolled.path.clone());
            let panels = scene
                .map_err(Clone::clone)
                .and_then(|scene| Ok((scene, (PAGES[AGENTS].panels)(scene)?)));
            let (scene, panels) = match panels {
                Ok(found) => found,
                Err(trouble) => {
                    let state = ink::bad(<&str>::from(&trouble)).into();
                    unreadable.push(itself, [name, state, ink::plain(trouble.to_string()).into()]);
                    continue;
                }
            };
            company.waiting += scene.board.queue.len();
            company.working += scene.board.working();
            if scene.board.sessions.iter().all(|session| has_ended(scene, session)) {
                let place = ink::faint(quote::path(&enrolled.path)).into();
                vacant.push(itself.within(&enrolled.path), [name, place]);
            }
            for mut panel in panels {
                let rows = take_rows(&mut panel, scene, enrolled);
                match merged.iter_mut().find(|(known, _)| known.table.title == panel.table.title) {
                    Some((known, known_rows)) => {
                        known.table.is_urgent |= panel.table.is_urgent;
                        known_rows.extend(rows);
                    }
                    None => merged.push((panel, rows)),
                }
            }
        }
        company.panels = merged.into_iter().map(filled).collect();
        company
            .panels
            .extend([unreadable, vacant].into_iter().filter(|it| !it.subjects.is_empty()));
        company
    }

    /// It leads up to the name of the one in front.
    pub fn heading(&self) -> String {
        let noun = if self.repositories == 1 { "repository" } else { "repositories" };
        format!("{} {noun} › ", self.repositories)
    }
}

/// Each with its repository's name in front. Ended sessions would bury the rest, and are left out.
fn take_rows(panel: &mut Panel, scene: Scene<'_>, enrolled: &Enrolled) -> Vec<DatedRow> {
    let is_over = |subject: &Option<RowSubject>| match subject {
        Some(RowSubject::Session(id)) => {
            scene.board.session(*id).is_some_and(|it| has_ended(scene, it))
        }
        _ => false,
    };
    let rows = panel.subjects.drain(..).zip(panel.table.rows.drain(..));
    let dated = |(subject, mut cells): (Option<RowSubject>, Vec<Line<'static>>)| {
        let since = subject.as_ref().and_then(|it| scene.board.item(it)).map(|item| item.since);
        cells.insert(0, ink::accent(&enrolled.name).into());
        (since, subject.map(|subject| subject.within(&enrolled.path)), cells)
    };
    rows.filter(|(subject, _)| !is_over(subject)).map(dated).collect()
}

fn filled((mut panel, mut rows): (Panel, Vec<DatedRow>)) -> Panel {
    rows.sort_by_key(|(since, ..)| (since.is_none(), *since));
    panel.table.columns.insert(0, fit(""));
    rows.into_iter().for_each(|(_, subject, cells)| panel.push(subject, cells));
    panel
}

fn has_ended(scene: Scene<'_>, session: &Session) -> bool {
    session.state(scene.board.now) == State::Ended
}
