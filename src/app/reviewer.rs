//! Keeps the Review view supplied, from other threads and only while it is shown.
//!
//! The review, its findings and the selected file's sheet each come by themselves, so that the list
//! of files never waits for a parser.

use std::sync::Arc;
use std::time::{Duration, Instant};

use color_eyre::Result;

use super::board::Dashboard;
use super::message::{ReviewNews, RoomMessage, RoomSender};
use super::reading::ReviewState;
use super::sheet::{Margin, Sheet};
use crate::features::review::comments::Comment;
use crate::model::ids::Seq;
use crate::repo::Repo;
use crate::service::project::Project;
use crate::service::review;
use crate::views::ink;

/// Events alone have it read again no more often than this.
const REST: Duration = Duration::from_millis(500);
/// No event tells of the operator's own edits.
const LASTS: Duration = Duration::from_secs(3);

pub struct Reviewer {
    repo: Repo,
    post: RoomSender,
    /// When the review was last asked for, and the last event then. `None` if it is wanted at once.
    read: Option<(Instant, Seq)>,
    is_reading: bool,
    has_findings: bool,
    is_checking: bool,
    /// What the last sheet was made from. `None` if that is out of date.
    sheet: Option<(String, Vec<Comment>)>,
    is_colouring: bool,
}

impl Reviewer {
    pub fn new(repo: Repo, post: RoomSender) -> Self {
        Self {
            repo,
            post,
            read: None,
            is_reading: false,
            has_findings: false,
            is_checking: false,
            sheet: None,
            is_colouring: false,
        }
    }

    /// Says that the files may have changed.
    pub fn doubt(&mut self) {
        self.read = None;
    }

    /// Asks for whatever is missing or old. `selected` is a file's path.
    pub fn supply(&mut self, reading: &ReviewState, board: &Dashboard, selected: Option<&str>) {
        let is_old = |(at, seq): (Instant, Seq)| {
            at.elapsed() >= if seq == board.seq() { LASTS } else { REST }
        };
        if !self.is_reading && self.read.is_none_or(is_old) {
            self.read = Some((Instant::now(), board.seq()));
            self.is_reading = true;
            let scope = reading.scope.clone();
            self.spawn(move |project| {
                let review = project.and_then(|project| review::open(&project, &scope));
                ReviewNews::Review(scope, review.map_err(|error| format!("{error:#}")))
            });
        }
        let Some(review) = reading.review() else { return };
        let file = review.files.iter().find(|file| Some(file.path.as_str()) == selected);
        if let Some(file) = file.filter(|_| !self.is_colouring) {
            let is_here = |it: &&Comment| it.checkout == review.checkout && it.path == file.path;
            let comments: Vec<_> = board.comments.iter().filter(is_here).cloned().collect();
            let wanted = Some((file.path.clone(), comments.clone()));
            if self.sheet != wanted {
                self.sheet = wanted;
                self.is_colouring = true;
                let authors = review
                    .authors
                    .iter()
                    .map(|(id, name)| (*id, ink::owned(board.title(*id), name)));
                let findings = reading.findings.iter().filter(|it| it.path == file.path).cloned();
                let margin =
                    Margin { authors: authors.collect(), findings: findings.collect(), comments };
                let (checkout, file) = (review.checkout.clone(), file.clone());
                let scope = reading.scope.clone();
                let post = self.post.clone();
                std::thread::spawn(move || {
                    let sheet = Box::new(Sheet::of(&checkout, file, &margin));
                    post.send(RoomMessage::Review(ReviewNews::Sheet(scope, sheet))).ok();
                });
            }
        }
        if !self.has_findings && !self.is_checking && !self.is_colouring {
            self.has_findings = true;
            self.is_checking = true;
            let (scope, review) = (reading.scope.clone(), review.clone());
            self.spawn(move |project| {
                ReviewNews::Findings(
                    scope,
                    project.and_then(|project| review::findings(&project, &review)),
                )
            });
        }
    }

    /// Fails if the gate could not be asked. The review is still worth reading then.
    pub fn receive(&mut self, news: ReviewNews, reading: &mut ReviewState) -> Result<()> {
        match news {
            ReviewNews::Review(scope, review) => {
                self.is_reading = false;
                let review = Some(review.map(Arc::new));
                if scope == reading.scope && review != reading.review {
                    reading.review = review;
                    self.has_findings = false;
                    self.sheet = None;
                }
            }
            ReviewNews::Findings(scope, findings) => {
                self.is_checking = false;
                let findings = findings?;
                if scope == reading.scope && findings != reading.findings {
                    reading.findings = findings;
                    self.sheet = None;
                }
            }
            ReviewNews::Sheet(scope, sheet) => {
                self.is_colouring = false;
                if scope == reading.scope {
                    reading.show(*sheet);
                }
            }
        }
        Ok(())
    }

    fn spawn(&self, work: impl FnOnce(Result<Project>) -> ReviewNews + Send + 'static) {
        let repo = self.repo.clone();
        let post = self.post.clone();
        std::thread::spawn(move || post.send(RoomMessage::Review(work(Project::open(repo)))).ok());
    }
}
