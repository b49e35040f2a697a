//! What a view is made of: its rows, the detail of their subjects, and its keys.

use color_eyre::Result;

use super::actions::Action;
use super::board::Dashboard;
use super::panel::Panel;
use super::scene::Scene;
use super::subject::RowSubject;
use crate::service::project::Project;
use crate::views::Split;
use crate::views::detail::Detail;

pub struct Page {
    pub name: &'static str,
    pub help: &'static str,
    /// Runs on the drawing thread at every refresh, so it only reads the store and the board.
    pub panels: fn(Scene<'_>) -> Result<Vec<Panel>>,
    /// Describes the kinds of subject that this view brings in, wherever they are shown; `None` for
    /// the others. It runs on another thread, and so may ask git.
    pub detail: fn(&Project, &RowSubject) -> Option<Result<Detail>>,
    pub actions: &'static [&'static [Action]],
    /// How many things in it want attention.
    pub badge: fn(&Dashboard) -> usize,
    /// Whether it has a tab and a digit. The others are reached through the palette.
    pub has_tab: bool,
    pub follows: Follows,
    pub split: Split,
}

impl Page {
    /// What most views are like.
    pub const PLAIN: Self = Self {
        name: "",
        help: "",
        panels: |_| Ok(Vec::new()),
        detail: |_, _| None,
        actions: &[],
        badge: |_| 0,
        has_tab: true,
        follows: Follows::Nothing,
        split: Split::Even,
    };
}

/// Which row the selection keeps to, until the operator moves it.
#[derive(Clone, Copy, PartialEq)]
pub enum Follows {
    /// It stays on the row that it first found.
    Nothing,
    /// Whichever row is first, so that a new request can be settled with one key.
    First,
    Last,
}
