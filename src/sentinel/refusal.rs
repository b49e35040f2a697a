//! The wording of every refusal: who, what, why, and what to do now.

use super::judge::Ruling;
use super::rules::conduct;
use crate::model::ids::{NoteId, RunId};
use crate::model::quote;
use crate::model::request::{Request, RequestState};
use crate::model::session::Runtime;
use crate::model::text::{cut, headline, inline, quoted, some_of};

/// A cause gives way until the refusal fits in this, not counting the lines that it shows.
const REFUSAL_LIMIT: usize = 599;
/// However long a whole remedy is, this much of the cause is said.
const LEAST_CAUSE: usize = 200;

/// The answer is no. Doors tell this from an error: it is exit status 1 rather than 2.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    /// As [`words`] put it.
    #[error("{0}")]
    Judged(String),
    /// The command has printed its own findings, or why it could not.
    #[error("{0}")]
    Reported(String),
    #[error("Nothing was changed.")]
    Declined,
    #[error(
        "BUSY: other sessions kept changing the same files while this was judged, so nothing was done. Try it again."
    )]
    Busy,
    #[error("{}: {} {}", conduct::PROTECTED, conduct::operator_only(.0), conduct::ASK_OPERATOR)]
    OperatorOnly(String),
    #[error("`{}` is not trusted yet. The operator can read and allow it with `signalbox trust`.", headline(.0))]
    Untrusted(String),
    #[error("Nothing was answered: {}. Answer it in its own pane: `signalbox open {session}`", inline(.why))]
    OutOfReach { session: String, why: String },
    #[error(
        "{0} asks a question, which needs words. Answer it with `signalbox reply {0} \"...\"`."
    )]
    NeedsWords(String),
    #[error(
        "Nothing was sent: a client takes a prompt that starts with `{0}` for a command. Put a word before it."
    )]
    NotAPrompt(char),
    #[error(
        "{holder} is working in the lane {lane}. Name another lane, or free this one with `signalbox lane take {lane}`."
    )]
    LaneHeld { lane: String, holder: String },
    #[error("Note {0} is the operator's. Add your own with `signalbox note add`.")]
    OperatorsNote(NoteId),
    #[error(
        "Nothing was undone: others have since changed the same lines, at {}. \
         `signalbox blame` shows who; undo the later session first.", some_of(.0.iter().map(quote::path), 8)
    )]
    Entangled(Vec<String>),
    #[error("Nothing was done: {} has changed since it was shown. Look at it again.", quote::path(.0))]
    ChangedSinceShown(String),
    #[error(
        "Nothing was taken back: {author} has built on those lines of {}. Take its hunks back first.",
        quote::path(.path)
    )]
    BuiltOn { path: String, author: String },
    #[error("Nothing was committed: {0}")]
    NotCommitted(NotCommitted),
    /// `author` has ended, or is `None` for the sender. `others` could read the comment.
    #[error(
        "Nothing was sent: {}. {}",
        .author.as_ref().map_or("you are that reader yourself".to_owned(), |it| format!("{it} has ended")),
        match .others.is_empty() {
            true => "No other session is here to take it.".to_owned(),
            false => format!("Add `--to S` to send it to another: {}", some_of(.others, 5)),
        }
    )]
    NoReader { author: Option<String>, others: Vec<String> },
    #[error("The lane {0} is in the landing queue.")]
    LaneQueued(String),
    #[error("the lane {0} has been removed")]
    LaneRemoved(String),
    #[error("The lane {lane} did not land: {}.", inline(.why).trim_end_matches('.'))]
    NotLanded { lane: String, why: String },
    #[error(
        "The lane {lane} stays: {}. Land its work first, or the operator can run \
         `signalbox lane remove {lane} --force`.", .obstacles.join("; ")
    )]
    LaneStays { lane: String, obstacles: Vec<String> },
    #[error(
        "The lane {lane} stays: the repository in {} has commits that exist nowhere else, and no snapshot can \
         keep those. Push them, or move that repository out of the lane.", some_of(.repositories.iter().map(quote::path), 5)
    )]
    LaneHoldsCommits { lane: String, repositories: Vec<String> },
    #[error(
        "Run {0} was given to you, so only the operator may cancel it. Say why with `signalbox send operator \"...\"`."
    )]
    RunAssigned(RunId),
    #[error("Run {run} is {owner}'s. Ask it to hand off, with `signalbox send {owner} \"...\"`.")]
    RunOwned { run: RunId, owner: String },
    #[error("Run {0} is not yours yet. Take it with `signalbox run take {0}`")]
    RunNotTaken(RunId),
    #[error("You have run {0} going. Finish it or hand it off first: `signalbox run show {0}`")]
    RunGoing(RunId),
    #[error(
        "Run {run} is for {runtime} now, so leave it. `signalbox run next` takes one that is for you."
    )]
    RunForOther { run: RunId, runtime: Runtime },
    #[error("No run is ready. `signalbox run list` says what is queued, and what that waits for.")]
    NoRunReady,
    #[error("Another `signalbox dispatch` is at work here, and takes up new tasks by itself.")]
    Dispatching,
    #[error("No tests can be run, so nothing would land. {0}")]
    Untestable(String),
    #[error("The lane {lane} was not pushed: {why}.")]
    NotPushed { lane: String, why: String },
}

/// Why `signalbox commit` left everything as it was.
#[derive(Debug, thiserror::Error)]
pub enum NotCommitted {
    #[error("{0} has no uncommitted changes there. `signalbox blame` shows who has.")]
    NoWork(String),
    #[error("{}", left_out_as_uncertain(.0))]
    Uncertain(Vec<String>),
    #[error("git finds no difference between those changes and HEAD.")]
    NoChange,
    #[error(
        "a {0} is in progress in this checkout. Whoever began it has to finish or abort it first."
    )]
    Paused(&'static str),
    #[error(
        "the changes to {} rest on uncommitted lines by {author}, which have to be committed first. \
         Ask with `signalbox send {author} \"...\"`, or commit the other files by name.",
        quote::path(.path)
    )]
    RestsOn { path: String, author: String },
    #[error(
        "{} was moved with uncommitted lines by {author} in it, which cannot be left out. \
         Commit the other files by name. The operator can commit the move with git.",
        quote::path(.path)
    )]
    Moved { path: String, author: String },
    #[error("git or one of its hooks failed. Mend that in the work tree, and commit again.\n{}", quoted(.0))]
    Rejected(String),
    #[error(
        "a git hook changed {}, beyond formatting what was to be committed. \
         If that change is wanted, make it in the work tree and commit again.",
        quote::path(.0)
    )]
    HookStrayed(String),
    #[error(
        "a git hook brought uncommitted lines by {author} into {}. Those have to be committed first.",
        quote::path(.path)
    )]
    HookTook { path: String, author: String },
    #[error("HEAD moved while the hooks ran. Commit again.")]
    HeadMoved,
}

pub fn left_out_as_uncertain(paths: &[String]) -> String {
    format!(
        "changes to {} are left out, as it is uncertain whose they are. \
         Look at them with `git diff`; `git commit` takes them by name.",
        some_of(paths.iter().map(quote::path), 8)
    )
}

/// A ruling as its refusal, with what has become of its request if it has one.
pub fn words(ruling: &Ruling, request: Option<&Request>) -> String {
    let heading = ruling.entry.heading;
    let remedy = &ruling.remedy;
    let (asked, answered) = match request {
        Some(Request { id, state: RequestState::Open, .. }) => {
            (format!(" The operator can allow it: request {id}"), String::new())
        }
        Some(Request { id, answer, .. }) => (
            String::new(),
            format!("\nThe operator has said no to this (request {id}).\n{}", quoted(answer)),
        ),
        None => Default::default(),
    };
    let taken = heading.len() + remedy.chars().count() + asked.len() + 3;
    let cause = cut(&inline(&ruling.cause), REFUSAL_LIMIT.saturating_sub(taken).max(LEAST_CAUSE));
    let shown =
        if ruling.shown.is_empty() { " ".to_owned() } else { format!("\n{}\n", ruling.shown) };
    format!("{heading}: {cause}{shown}{remedy}{asked}{answered}").trim_end().to_owned()
}

/// A ruling that lets the action through.
pub fn notice(ruling: &Ruling) -> String {
    format!("{}: {}", ruling.entry.notice_heading, cut(&inline(&ruling.cause), REFUSAL_LIMIT))
}
