//! The views. Each is one file with a [`Page`]: its rows, the detail of their subjects, and its actions.
//!
//! `panels` runs on the drawing thread at every refresh, so it only reads the store and the board.
//! Facts that need git belong in the board's survey or in [`detail`], which run on other threads.

mod claims;
mod collisions;
mod doctor;
mod intents;
mod lanes;
mod log;
mod mail;
mod notes;
mod overview;
mod runs;
mod sessions;
mod snapshots;
pub mod team;

use std::path::PathBuf;

use color_eyre::Result;
use ratatui::text::Line;

use super::actions::Action;
use super::board::Board;
use super::surveyor::Whereabouts;
use crate::model::change::Place;
use crate::model::health::Finding;
use crate::model::ids::{
    CollisionId, HandoffId, LandingId, NoteId, RequestId, RunId, Seq, SessionId, ZoneId,
};
use crate::model::time::{Time, brief};
use crate::ops::Project;
use crate::views::Split;
use crate::views::detail::Detail;
use crate::views::ink;
use crate::views::table::{Column, Table};

pub static PAGES: &[&Page] = &[
    &overview::PAGE,
    &sessions::PAGE,
    &lanes::PAGE,
    &claims::PAGE,
    &collisions::PAGE,
    &mail::PAGE,
    &log::PAGE,
    &doctor::PAGE,
    &snapshots::PAGE,
    &runs::PAGE,
    &notes::PAGE,
    &intents::PAGE,
    &team::PAGE,
];

pub struct Page {
    pub name: &'static str,
    pub help: &'static str,
    pub panels: fn(Scene<'_>) -> Result<Vec<Panel>>,
    pub actions: &'static [Action],
    /// How many things in it want attention.
    pub badge: fn(&Board) -> usize,
    pub resting: Resting,
    pub split: Split,
}

impl Page {
    /// What most views are like.
    const PLAIN: Self = Self {
        name: "",
        help: "",
        panels: |_| Ok(Vec::new()),
        actions: &[],
        badge: |_| 0,
        resting: Resting::Put,
        split: Split::Both,
    };
}

/// Where the selection is until the operator moves it.
#[derive(Clone, Copy, PartialEq)]
pub enum Resting {
    /// On the row that it first found.
    Put,
    /// On whichever row is first, so that a new request can be settled with one key.
    First,
    Last,
}

#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub project: &'a Project,
    pub board: &'a Board,
    pub whereabouts: &'a Whereabouts,
}

impl Scene<'_> {
    fn ago(self, at: Time) -> Line<'static> {
        ink::faint(format!("{:>3}", brief(self.board.now.since(at)))).into()
    }

    fn party(self, session: SessionId) -> Line<'static> {
        ink::owner(self.board.name(session)).into()
    }
}

/// What a row is about. Actions and details go by this, so they work in whichever view shows it.
#[derive(Clone, Debug, PartialEq)]
pub enum Subject {
    Request(RequestId),
    Collision(CollisionId),
    Handoff(HandoffId),
    Message(i64),
    Session(SessionId),
    Lane(PathBuf),
    /// A forecast conflict or impact, by its key.
    Trouble(String),
    Landing(LandingId),
    Zone(ZoneId),
    HeldFile(Place),
    Event(Seq),
    Saved(Seq),
    Run(RunId),
    Note(NoteId),
    Intent(Seq),
    Finding(Finding),
    /// A session or an operator on another machine, by name.
    Remote(String),
}

pub fn detail(project: &Project, subject: &Subject) -> Result<Detail> {
    match subject {
        Subject::Request(id) => overview::detail(project, *id),
        Subject::Collision(id) => collisions::detail(project, *id),
        Subject::Handoff(id) => mail::handoff_detail(project, *id),
        Subject::Message(id) => mail::message_detail(project, *id),
        Subject::Session(id) => sessions::detail(project, *id),
        Subject::Lane(root) => lanes::detail(project, root),
        Subject::Trouble(key) => lanes::trouble_detail(project, key),
        Subject::Landing(id) => lanes::landing_detail(project, *id),
        Subject::Zone(id) => claims::zone_detail(project, *id),
        Subject::HeldFile(place) => claims::file_detail(project, place),
        Subject::Event(seq) => log::detail(project, *seq),
        Subject::Saved(seq) => snapshots::detail(project, *seq),
        Subject::Intent(seq) => intents::detail(project, *seq),
        Subject::Run(id) => runs::detail(project, *id),
        Subject::Note(id) => notes::detail(project, *id),
        Subject::Remote(name) => team::detail(project, name),
        Subject::Finding(finding) => Ok(doctor::detail(finding)),
    }
}

/// A table, with what each of its rows is about. A row about nothing cannot be selected.
pub struct Panel {
    pub table: Table,
    pub subjects: Vec<Option<Subject>>,
}

impl Panel {
    pub fn new(
        title: impl Into<String>,
        columns: impl IntoIterator<Item = Column>,
        empty: impl Into<String>,
    ) -> Self {
        let table = Table {
            title: title.into(),
            columns: columns.into_iter().collect(),
            empty: empty.into(),
            ..Table::default()
        };
        Self { table, subjects: Vec::new() }
    }

    pub fn push(
        &mut self,
        subject: impl Into<Option<Subject>>,
        cells: impl IntoIterator<Item = Line<'static>>,
    ) {
        self.subjects.push(subject.into());
        self.table.rows.push(cells.into_iter().collect());
    }
}

fn gone(what: &str) -> color_eyre::Report {
    color_eyre::eyre::eyre!("that {what} is no longer on record")
}
