//! What a key can do. One table of these is behind the keys, the footer, help, the palette and the manual.

use std::path::PathBuf;
use std::sync::Arc;

use color_eyre::Result;

use super::keys::Key;
use super::lens::Strand;
use super::scene::Scene;
use super::subject::RowSubject;
use crate::core::sessions::actor::Actor;
use crate::model::health::Finding;
use crate::service::project::Project;
use crate::service::review::ReviewScope;
use crate::views::detail::Detail;

pub struct Action {
    /// `None` for what is too seldom wanted to deserve one. The palette has every action.
    pub key: Option<Key>,
    /// A word or two, for the footer and the palette.
    pub label: &'static str,
    pub help: &'static str,
    pub applies_to: AppliesTo,
}

impl Action {
    pub const fn on_row(key: Key, label: Text, help: Text, begin: BeginOnRow) -> Self {
        Self { key: Some(key), label, help, applies_to: AppliesTo::Row(begin) }
    }

    pub const fn in_view(key: Key, label: Text, help: Text, begin: Begin) -> Self {
        Self { key: Some(key), label, help, applies_to: AppliesTo::View(begin) }
    }

    pub const fn anywhere(key: Key, label: Text, help: Text, begin: Begin) -> Self {
        Self { key: Some(key), label, help, applies_to: AppliesTo::Anywhere(begin) }
    }

    pub const fn by_name(label: Text, help: Text, applies_to: AppliesTo) -> Self {
        Self { key: None, label, help, applies_to }
    }
}

type Text = &'static str;
type Begin = fn(Scene<'_>) -> Result<NextStep>;
type BeginOnRow = fn(Scene<'_>, &RowSubject) -> Result<Option<NextStep>>;

/// How an action begins. These change nothing, since they are also asked what the footer should show.
pub enum AppliesTo {
    /// It works in every view.
    Anywhere(Begin),
    /// It works in its own view, whatever is selected.
    View(Begin),
    /// It works in any view, on the subjects for which it has a step.
    Row(BeginOnRow),
}

/// Runs on a thread of its own, as the operator, and says what comes next.
pub type Job = Box<dyn FnOnce(&Project, &Actor) -> Result<NextStep> + Send>;
/// As [`Job`], with the text of each of a form's fields. It can be tried again.
pub type Submit = Arc<dyn Fn(&Project, &Actor, &[String]) -> Result<NextStep> + Send + Sync>;

pub enum NextStep {
    /// It cannot be done now, for this reason.
    Unavailable(String),
    Run(Job),
    /// Shows what is about to happen, with the question as its title, and runs the job on `y`.
    Confirm(Detail, Job),
    Ask {
        title: String,
        questions: Vec<FormEntry>,
        submit: Submit,
    },
    /// It is done, and there is this to read.
    Told(Detail),
    /// It is done, and this is the toast.
    Said(String),
    /// Goes to Review, to show this.
    Review(ReviewScope),
    StartRange,
    /// Opens the user's editor on a file, at a line.
    Edit(PathBuf, usize),
    /// Moves to the next row, and takes this step.
    MoveOn(Box<Self>),
    /// Goes to History, to show this.
    Recall(Strand),
    /// It is done, and the screen shows that.
    Done,
    /// The doctor has looked again, and this is the toast.
    Examined(Vec<Finding>, String),
}

pub struct FormEntry {
    pub label: String,
    pub answer: String,
    pub is_tall: bool,
    /// The answer is only a suggestion, which typing replaces.
    pub is_default: bool,
}

impl FormEntry {
    pub fn line(label: &str, answer: impl Into<String>) -> Self {
        Self { label: label.to_owned(), answer: answer.into(), is_tall: false, is_default: false }
    }

    pub fn with_default(label: &str, default: impl Into<String>) -> Self {
        Self { is_default: true, ..Self::line(label, default) }
    }

    pub fn text(label: &str, answer: impl Into<String>) -> Self {
        Self { is_tall: true, ..Self::line(label, answer) }
    }
}

impl NextStep {
    pub fn unavailable(reason: impl Into<String>) -> Self {
        Self::Unavailable(reason.into())
    }

    /// Finds the step off the drawing thread, for one that takes git to prepare.
    pub fn prepare(step: impl FnOnce(&Project) -> Result<Self> + Send + 'static) -> Self {
        Self::Run(Box::new(|project, _| step(project)))
    }

    /// The same step, which does its work only if `check` passes just before.
    pub fn provided(self, check: impl FnOnce(&Project) -> Result<()> + Send + 'static) -> Self {
        let checked = |job: Job| -> Job {
            Box::new(|project, operator| check(project).and_then(|()| job(project, operator)))
        };
        match self {
            Self::Run(job) => Self::Run(checked(job)),
            Self::Confirm(question, job) => Self::Confirm(question, checked(job)),
            other => other,
        }
    }

    /// Does `work`, which returns the toast.
    pub fn run(work: impl FnOnce(&Project, &Actor) -> Result<String> + Send + 'static) -> Self {
        Self::Run(job(work))
    }

    pub fn confirm(
        question: Detail,
        work: impl FnOnce(&Project, &Actor) -> Result<String> + Send + 'static,
    ) -> Self {
        Self::Confirm(question, job(work))
    }

    pub fn ask<const N: usize>(
        title: impl Into<String>,
        questions: [FormEntry; N],
        work: impl Fn(&Project, &Actor, [String; N]) -> Result<String> + Send + Sync + 'static,
    ) -> Self {
        let submit = move |project: &Project, operator: &Actor, answers: &[String]| {
            work(project, operator, std::array::from_fn(|at| answers[at].clone())).map(Self::Said)
        };
        Self::Ask { title: title.into(), questions: questions.into(), submit: Arc::new(submit) }
    }
}

fn job(work: impl FnOnce(&Project, &Actor) -> Result<String> + Send + 'static) -> Job {
    Box::new(|project, operator| work(project, operator).map(NextStep::Said))
}
