//! `diff`, `commit` and `comment`.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use clap::Args;
use color_eyre::Result;
use color_eyre::eyre::eyre;
use serde_json::json;

use super::console::{self, Console};
use super::context::{enter, here};
use crate::core::sessions::actor::{Actor, session_called};
use crate::features::review::comments::Comment;
use crate::model::session::Session;
use crate::model::text::{count, inline, quoted};
use crate::os::program;
use crate::repo::git::git;
use crate::report::review as words;
use crate::sentinel::refusal::{Refusal, left_out_as_uncertain};
use crate::service::project::Project;
use crate::service::review::{self, Extent};

#[derive(Args)]
pub struct Whose {
    /// A session, or `operator`; the caller by default
    #[arg(value_name = "S")]
    session: Option<String>,
    /// Only these files or folders
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
}

impl Whose {
    /// With no session, the first word is a path too. A file of that name outranks part of a title.
    fn resolve(mut self, project: &Project, actor: &Actor) -> Result<(Session, Extent)> {
        let mut session = actor.session.clone();
        if let Some(word) = self.session {
            let is_file = Path::new(&word).symlink_metadata().is_ok();
            match session_called(&project.store, &word) {
                Ok(named) if !is_file || named.name == word => session = named,
                Err(error) if !is_file && !is_committed(&word)? => return Err(error),
                _ => self.paths.insert(0, word.into()),
            }
        }
        Ok((session, Extent::typed(&project.repo, &here()?, &self.paths)?))
    }
}

/// Whether HEAD has this path, as it has a file that was just deleted.
fn is_committed(path: &str) -> Result<bool> {
    Ok(git(&here()?, &["cat-file", "-e", &format!("HEAD:./{path}")]).output()?.status.success())
}

#[derive(Args)]
pub struct DiffArgs {
    #[command(flatten)]
    whose: Whose,
    /// Only what it did in its last turn
    #[arg(long)]
    last_turn: bool,
    /// Put the commits that it made first
    #[arg(long)]
    committed: bool,
    /// Only count the lines of each file
    #[arg(long)]
    stat: bool,
}

impl DiffArgs {
    pub fn run(self, console: Console) -> Result<()> {
        let (project, actor) = enter()?;
        let (session, extent) = self.whose.resolve(&project, &actor)?;
        let extent = Extent { last_turn: self.last_turn, committed: self.committed, ..extent };
        let patch = review::patch(&project, &session, &extent)?;
        if !patch.uncertain.is_empty() && !console.json {
            console::complain(&format!("Some {}", left_out_as_uncertain(&patch.uncertain)));
        }
        let is_terminal = io::stdout().is_terminal();
        if console.json || self.stat || patch.files.is_empty() && is_terminal {
            let text = (!self.stat).then(|| String::from_utf8_lossy(&patch.bytes));
            let value = json!({
                "session": session.name, "files": patch.files, "commits": patch.commits, "patch": text,
                "uncertain": patch.uncertain,
            });
            return console.report(&value, || match patch.files.is_empty() {
                true => format!("{} has no such changes.", session.name),
                false => words::stat(&patch.files),
            });
        }
        if !is_terminal {
            return console::write(&patch.bytes);
        }
        let text = for_terminal(&patch.bytes);
        let pager = git(&project.repo.here, &["var", "GIT_PAGER"]).text()?;
        program::page(&pager, text.as_bytes()).or_else(|_| console::write(text.as_bytes()))
    }
}

fn for_terminal(patch: &[u8]) -> String {
    let text = words::readable(patch);
    let is_plain = std::env::var_os("NO_COLOR").is_some_and(|it| !it.is_empty());
    if is_plain { text } else { words::coloured(&text) }
}

#[derive(Args)]
pub struct CommitArgs {
    #[command(flatten)]
    whose: Whose,
    /// The commit message; by default, what the session said of its work. Each one more is a paragraph
    #[arg(long, short, value_name = "TEXT", allow_hyphen_values = true)]
    message: Vec<String>,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

impl CommitArgs {
    pub fn run(self, console: Console) -> Result<()> {
        let (project, actor) = enter()?;
        let (session, extent) = self.whose.resolve(&project, &actor)?;
        let selection = review::to_commit(&project, &actor, &session, &extent)?;
        let message = match self.message.is_empty() {
            true => review::suggested_message(&project, &selection)?.ok_or_else(|| {
                eyre!("{} has stated no intent; give a message with -m", session.name)
            })?,
            false => self.message.join("\n\n"),
        };
        if actor.id().is_operator() && !self.yes {
            let patch = review::patch_of(&project, &selection)?;
            match io::stdout().is_terminal() && !console.json {
                true => console::write(for_terminal(&patch.bytes).as_bytes())?,
                false => console.progress(&words::readable(&patch.bytes))?,
            }
            console.progress(&format!("Message:\n{}", quoted(&message)))?;
            let files = count(selection.paths().len(), "file");
            console.confirm(&format!("Commit {}'s changes to {files}?", session.name), false)?;
        }
        let committed = review::commit(&project, &actor, &selection, &message)?;
        console.report(&committed, || words::committed(&committed))
    }
}

#[derive(Args)]
pub struct CommentArgs {
    /// An uncommitted line, by its number in the file as it is now
    #[arg(value_name = "PATH:LINE")]
    line: String,
    /// What to say of it
    #[arg(required = true)]
    text: Vec<String>,
    /// Send it to this session, rather than to the line's author
    #[arg(long, value_name = "S")]
    to: Option<String>,
}

impl CommentArgs {
    pub fn run(self, console: Console) -> Result<()> {
        let (project, actor) = enter()?;
        let (path, number) = (self.line.rsplit_once(':'))
            .and_then(|(path, number)| Some((path, number.parse().ok()?)))
            .ok_or_else(|| eyre!("`{}` is not a line such as cart.py:12", inline(&self.line)))?;
        let place = project.repo.require_place(&here()?.join(path))?;
        let comment = Comment::on_line(&project.store, place, number, &self.text.join(" "))?;
        let instead = self.to.map(|name| session_called(&project.store, &name)).transpose()?;
        let posted = review::send_comments(&project, &actor, &[comment], instead.map(|it| it.id))?;
        let reader = posted.iter().find_map(|it| it.reader.clone()).unwrap_or_default();
        if let Some(sent) = posted.iter().find(|it| it.is_sent) {
            return console.report(&json!({ "to": [reader] }), || sent.outcome.clone());
        }
        let mut others = project.store.sessions()?;
        others.retain(|it| !it.has_ended() && !it.id.is_operator() && it.id != actor.id());
        let others = others.into_iter().map(|it| it.name).collect();
        let is_own = reader == actor.session.name;
        Err(Refusal::NoReader { author: (!is_own).then_some(reader), others }.into())
    }
}
