//! What a client asks its user, and the answer that the operator can give from outside.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::edit::{Edit, FileEdit};
use super::ids::{ConversationId, Digest, RequestId, SessionId};
use super::quote;
use super::session::Process;
use super::text::some_of;
use super::time::Time;

/// A permission prompt or a question that is up in a client.
#[derive(Clone, Debug)]
pub struct Dialog {
    pub id: RequestId,
    pub at: Time,
    pub session: SessionId,
    pub conversation: ConversationId,
    /// The input of the call that it is about, where the client says.
    pub input: Option<Digest>,
    pub ask: Ask,
    /// The hook that waits to take an answer to the client.
    pub waiter: Option<Process>,
    /// Given, and not yet taken by the waiter.
    pub answer: Option<DialogAnswer>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Ask {
    Command(String),
    Edit { paths: Vec<PathBuf>, diff: String },
    Plan(String),
    Questions(Vec<Question>),
    Tool { name: String, input: String },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Question {
    pub text: String,
    pub options: Vec<String>,
    /// What each option means.
    #[serde(default)]
    pub descriptions: Vec<String>,
    #[serde(default)]
    pub takes_several: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum DialogAnswer {
    Allow,
    Deny {
        reason: String,
    },
    /// One for each question, in order.
    Choose(Vec<String>),
}

impl Ask {
    /// What it is about, with no line break, so that a first line cannot pass for all of it.
    pub fn in_a_line(&self) -> String {
        let text = match self {
            Self::Command(text) | Self::Plan(text) => text.clone(),
            Self::Edit { paths, .. } => some_of(paths.iter().map(quote::path), 3),
            Self::Questions(questions) => some_of(questions.iter().map(|it| &it.text), 3),
            Self::Tool { name, input } => {
                Vec::from_iter([name.as_str()].into_iter().chain(input.split_whitespace()))
                    .join(" ")
            }
        };
        text.trim().replace('\n', " ↵ ")
    }

    /// `None` if what any of the edits would do is not known.
    pub fn of_edits(edits: &[FileEdit]) -> Option<Self> {
        let diff_of = |file: &FileEdit| {
            Some(format!("--- {}\n{}", file.path.display(), changed_lines(&file.edit)?))
        };
        let diff = edits.iter().map(diff_of).collect::<Option<String>>()?;
        let paths = edits.iter().map(|file| file.path.clone()).collect();
        (!edits.is_empty()).then_some(Self::Edit { paths, diff })
    }
}

fn changed_lines(edit: &Edit) -> Option<String> {
    let hunk = |heading: &str, old: &str, new: &str| {
        let removed = old.lines().map(|line| format!("-{line}\n"));
        let added = new.lines().map(|line| format!("+{line}\n"));
        format!("@@{heading}\n{}", removed.chain(added).collect::<String>())
    };
    Some(match edit {
        Edit::Write(content) => hunk(" the whole file", "", content),
        Edit::Replace(replacements) => replacements
            .iter()
            .map(|it| hunk(if it.everywhere { " everywhere" } else { "" }, &it.old, &it.new))
            .collect(),
        Edit::Patch(hunks) => {
            hunks.iter().map(|it| hunk("", &it.old.join("\n"), &it.new.join("\n"))).collect()
        }
        Edit::Delete => hunk(" deleted", "", ""),
        Edit::Append | Edit::Unknown => return None,
    })
}
