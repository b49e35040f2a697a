//! What a key can do. One table of these is behind the keys, the footer, help, the palette and the manual.

use std::sync::Arc;

use color_eyre::Result;

use super::scene::Scene;
use super::subject::Subject;
use crate::core::sessions::actor::Actor;
use crate::model::health::Finding;
use crate::service::project::Project;
use crate::views::detail::Detail;

pub struct KeyBinding {
    pub key: char,
    /// A word or two, for the footer.
    pub label: &'static str,
    pub help: &'static str,
    pub applies_to: AppliesTo,
}

/// How an action begins. These change nothing, since they are also asked what the footer should show.
pub enum AppliesTo {
    /// It works in every view.
    Anywhere(fn(Scene<'_>) -> Result<NextStep>),
    /// It works in its own view, whatever is selected.
    View(fn(Scene<'_>) -> Result<NextStep>),
    /// It works in any view, on the subjects for which it has a step.
    Row(fn(Scene<'_>, &Subject) -> Result<Option<NextStep>>),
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
        questions: Vec<Question>,
        submit: Submit,
    },
    /// It is done, and this is the toast.
    Said(String),
    /// The doctor has looked again, and this is the toast.
    Examined(Vec<Finding>, String),
}

pub struct Question {
    pub label: &'static str,
    pub answer: String,
    pub is_tall: bool,
}

impl Question {
    pub fn line(label: &'static str, answer: impl Into<String>) -> Self {
        Self { label, answer: answer.into(), is_tall: false }
    }

    pub fn text(label: &'static str, answer: impl Into<String>) -> Self {
        Self { is_tall: true, ..Self::line(label, answer) }
    }
}

impl NextStep {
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
        questions: [Question; N],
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
