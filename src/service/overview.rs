//! Every repository that was set up on this machine. Each keeps its own store, and one that cannot
//! be read costs only itself.

use std::path::{Path, PathBuf};

use color_eyre::{Report, Result};
use serde::Serialize;

use super::project::Project;
use super::status::{self, SessionStatus, Tally};
use crate::core::sessions::actor::Actor;
use crate::features::attention::item::QueueItem;
use crate::model::quote;
use crate::model::session::State;
use crate::repo::{Repo, roll};
use crate::store::StoreError;

#[derive(Clone, PartialEq, Serialize)]
pub struct Enrolled {
    /// As much of the end of its path as tells it from the others.
    pub name: String,
    pub path: PathBuf,
}

/// Why a repository cannot be shown.
#[derive(Clone, Debug, thiserror::Error, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Unreadable {
    #[error("there is no repository with Signalbox at {}", quote::path(.0))]
    Missing(PathBuf),
    #[error("{0}")]
    Damaged(String),
    #[error("{0}")]
    Newer(String),
}

/// What `status --all` prints.
#[derive(Default, Serialize)]
pub struct Overview {
    /// Oldest first.
    pub needs_you: Vec<Located<QueueItem>>,
    /// Those that have not ended.
    pub sessions: Vec<Located<SessionStatus>>,
    pub repositories: Vec<RepositoryStatus>,
}

#[derive(Serialize)]
pub struct Located<T> {
    /// Its name among `repositories`.
    pub repository: String,
    #[serde(flatten)]
    pub entry: T,
}

#[derive(Serialize)]
pub struct RepositoryStatus {
    #[serde(flatten)]
    pub enrolled: Enrolled,
    pub state: &'static str,
    pub error: Option<String>,
}

pub fn enrolled(home: &Path) -> Vec<Enrolled> {
    let paths = roll::listed(home);
    let enrolled = |path: &PathBuf| {
        let mut endings = path.ancestors().skip(1).filter_map(|top| path.strip_prefix(top).ok());
        let is_own = |end: &&Path| paths.iter().filter(|other| other.ends_with(end)).count() == 1;
        Enrolled { name: quote::path(endings.find(is_own).unwrap_or(path)), path: path.clone() }
    };
    paths.iter().map(enrolled).collect()
}

pub fn open(path: &Path) -> Result<Project, Unreadable> {
    let repo = Repo::discover(path).filter(|repo| repo.here == path && repo.is_managed());
    Ok(Project::open(repo.ok_or_else(|| Unreadable::Missing(path.to_owned()))?)?)
}

/// `viewer` says who is looking, which each store knows for itself.
pub fn overview(home: &Path, viewer: impl Fn(&Project) -> Option<Actor>) -> Overview {
    let mut overview = Overview::default();
    for enrolled in enrolled(home) {
        let add = |project: Project| {
            overview.add(&enrolled.name, &project, viewer(&project).as_ref())?;
            Ok(project.config_error)
        };
        let (state, error) = match open(&enrolled.path).and_then(add) {
            Ok(None) => ("ok", None),
            Ok(flaw) => ("misconfigured", flaw),
            Err(trouble) => ((&trouble).into(), Some(trouble.to_string())),
        };
        overview.repositories.push(RepositoryStatus { enrolled, state, error });
    }
    overview.needs_you.sort_by_key(|item| item.entry.since);
    overview
}

impl Overview {
    fn add(&mut self, name: &str, project: &Project, viewer: Option<&Actor>) -> Result<()> {
        let items = status::fresh_queue(project, viewer)?;
        let mut sessions = status::sessions(&project.store)?;
        sessions.retain(|session| session.state != State::Ended);
        self.needs_you.extend(items.into_iter().map(|item| Located::new(name, item)));
        self.sessions.extend(sessions.into_iter().map(|session| Located::new(name, session)));
        Ok(())
    }

    pub fn tally(&self) -> Tally {
        Tally::of(self.needs_you.len(), self.sessions.iter().map(|session| session.entry.state))
    }
}

impl<T> Located<T> {
    fn new(repository: &str, entry: T) -> Self {
        Self { repository: repository.to_owned(), entry }
    }
}

impl From<Report> for Unreadable {
    fn from(error: Report) -> Self {
        match error.downcast_ref() {
            Some(StoreError::Newer { .. }) => Self::Newer(error.to_string()),
            _ => Self::Damaged(format!("{error:#}")),
        }
    }
}
