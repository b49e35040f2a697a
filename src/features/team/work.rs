//! The names of the files and symbols that each clone is changing, and the warnings that they give.

use std::collections::{BTreeMap, HashMap};

use color_eyre::Result;
use serde::{Deserialize, Serialize};

use super::joined::{Board, Team, full_name};
use super::presence::Roster;
use crate::model::forecast::BrokenCall;
use crate::model::hold::Footprint;
use crate::model::session::{OPERATOR_NAME, State};
use crate::model::text::{cut, inline, shell_word, some_of};
use crate::model::time::{Time, minutes};
use crate::sentinel::impact::ApiChange;
use crate::store::Tx;

/// The work of a clone that has been out of touch for longer warns nobody.
const STALE_AFTER: std::time::Duration = minutes(24 * 60);
/// How many troubles one notice spells out.
const SPELLED_OUT: usize = 5;
const LINE_LIMIT: usize = 300;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct WorkBoard(pub Vec<CheckoutWork>);

/// One checkout's work.
#[derive(Clone, Serialize, Deserialize)]
pub struct CheckoutWork {
    pub checkout: String,
    pub branch: Option<String>,
    pub files: Vec<FileWork>,
    /// How many more files there are.
    pub unlisted: usize,
    pub api: ApiChange,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct FileWork {
    pub path: String,
    pub symbols: Vec<String>,
    /// The session that last wrote it.
    pub author: Option<String>,
    /// This version of it is in a commit that a remote has.
    #[serde(default)]
    pub is_pushed: bool,
}

/// Work here that meets work on another machine.
#[derive(Clone, Serialize)]
pub struct TeamTrouble {
    /// The file here.
    pub path: String,
    pub checkout: String,
    /// The session that last wrote it.
    pub session: Option<String>,
    /// The other side's session, or else its operator.
    pub with: String,
    pub message: String,
    /// How to get the other side's work.
    pub fetch: String,
    /// The same for as long as it is the same trouble.
    #[serde(skip)]
    topic: String,
}

struct OtherSide {
    party: String,
    fetch: String,
}

impl Board for WorkBoard {
    const KIND: &str = "work";

    /// It takes git to find out, so it is published only after a survey.
    fn current(_: &Team<'_>) -> Result<Option<Self>> {
        Ok(None)
    }

    fn reflect(self, tx: &Tx<'_>, team: &Team<'_>, label: &str) -> Result<()> {
        if label == team.label() {
            return tell(tx, troubles(team)?);
        }
        if !is_recent(team, label)? {
            return Ok(());
        }
        tell(tx, team.board::<Self>(team.label())?.against(label, &self))
    }
}

/// The clones' work that is recent enough to warn of.
pub fn of_others(team: &Team<'_>) -> Result<Vec<(String, WorkBoard)>> {
    let mut recent = Vec::new();
    for (label, work) in team.others::<WorkBoard>()? {
        recent.extend(is_recent(team, &label)?.then_some((label, work)));
    }
    Ok(recent)
}

fn is_recent(team: &Team<'_>, label: &str) -> Result<bool> {
    let last_heard = team.local_time(team.board::<Roster>(label)?.at);
    Ok(Time::now().since(last_heard) < STALE_AFTER)
}

pub fn troubles(team: &Team<'_>) -> Result<Vec<TeamTrouble>> {
    let own = team.board::<WorkBoard>(team.label())?;
    let others = if own.0.is_empty() { Vec::new() } else { of_others(team)? };
    Ok(others.iter().flat_map(|(label, theirs)| own.against(label, theirs)).collect())
}

impl WorkBoard {
    fn against(&self, label: &str, theirs: &Self) -> Vec<TeamTrouble> {
        let pairs = self.0.iter().flat_map(|own| theirs.0.iter().map(move |other| (own, other)));
        let each = pairs
            .flat_map(|(own, other)| [own.impacts(other, label), own.shared_files(other, label)]);
        each.flatten().collect()
    }
}

impl CheckoutWork {
    /// New calls on either side to functions that the other has changed.
    fn impacts(&self, other: &Self, label: &str) -> Vec<TeamTrouble> {
        let broken_here =
            other.api.breaks(&self.api).into_iter().filter_map(|BrokenCall { callee, called }| {
                let own = self.file(&called.path)?;
                let theirs = other.side(other.file(&callee.defined.path)?, label);
                let with = &theirs.party;
                let message =
                    format!("In the work of {with}, {callee}; new code here calls it at {called}");
                Some(self.trouble(own, message, theirs, &callee.function))
            });
        let broken_there =
            self.api.breaks(&other.api).into_iter().filter_map(|BrokenCall { callee, called }| {
                let own = self.file(&callee.defined.path)?;
                let theirs = other.side(other.file(&called.path)?, label);
                let with = &theirs.party;
                let message = format!("Here {callee}; new code by {with} calls it at {called}");
                Some(self.trouble(own, message, theirs, &callee.function))
            });
        broken_here.chain(broken_there).collect()
    }

    fn file(&self, path: &str) -> Option<&FileWork> {
        self.files.iter().find(|file| file.path == path)
    }

    fn shared_files(&self, other: &Self, label: &str) -> Vec<TeamTrouble> {
        let theirs: HashMap<_, _> = other.files.iter().map(|file| (&file.path, file)).collect();
        let trouble = |own: &FileWork| {
            let theirs = theirs.get(&own.path)?;
            let both: Vec<_> =
                theirs.symbols.iter().filter(|it| own.symbols.contains(it)).collect();
            let (what, place) = match (both.is_empty(), theirs.symbols.is_empty()) {
                (false, _) => ("symbol", format!(", and both have changed {}", some_of(both, 3))),
                (true, false) => ("file", format!(", at {}", some_of(&theirs.symbols, 3))),
                (true, true) => ("file", String::new()),
            };
            let theirs = other.side(theirs, label);
            let message = format!("{} is also changing {}{place}", theirs.party, own.path);
            Some(self.trouble(own, message, theirs, what))
        };
        self.files.iter().filter_map(trouble).collect()
    }

    fn side(&self, file: &FileWork, label: &str) -> OtherSide {
        // The name comes from another machine, and must stay one word of the command.
        let branch = self.branch.as_deref().filter(|branch| !branch.starts_with('-'));
        let command = branch.map_or("git fetch".to_owned(), |branch| {
            format!("git fetch origin {}", shell_word(&inline(&cut(branch, LINE_LIMIT))))
        });
        let fetch = match file.is_pushed {
            true => format!("That work is pushed: `{command}` gets it."),
            false => format!("That work is not pushed yet. Once it is, `{command}` gets it."),
        };
        OtherSide { party: file.party(label), fetch }
    }

    fn trouble(
        &self,
        file: &FileWork,
        message: String,
        theirs: OtherSide,
        what: &str,
    ) -> TeamTrouble {
        let OtherSide { party: with, fetch } = theirs;
        TeamTrouble {
            topic: format!("team {with} {what} {}", file.path),
            path: file.path.clone(),
            checkout: self.checkout.clone(),
            session: file.author.clone(),
            message: inline(&cut(&message, LINE_LIMIT)),
            with,
            fetch,
        }
    }
}

impl FileWork {
    pub fn patterns(&self) -> Vec<String> {
        Footprint { symbols: self.symbols.clone(), ..Footprint::default() }.patterns(&self.path)
    }

    fn party(&self, label: &str) -> String {
        full_name(self.author.as_deref().unwrap_or(OPERATOR_NAME), label)
    }
}

/// Tells each session that is still here of each of its troubles, once.
fn tell(tx: &Tx<'_>, troubles: Vec<TeamTrouble>) -> Result<()> {
    let mut news = BTreeMap::<_, Vec<_>>::new();
    for TeamTrouble { session, with, message, fetch, topic, .. } in troubles {
        let session = session.map(|name| tx.session_named(&name)).transpose()?.flatten();
        if let Some(session) = session.filter(|it| it.state(Time::now()) != State::Ended)
            && tx.raise_topic(session.id, &topic)?
        {
            news.entry((session.id, with, fetch)).or_default().push(message);
        }
    }
    for ((session, with, fetch), messages) in news {
        let lines: Vec<_> = messages.iter().take(SPELLED_OUT).map(|it| format!("- {it}")).collect();
        let notice = format!(
            "NOTICE: work on another machine meets yours.\n{}\n{fetch}\n`signalbox team status` lists all of it. \
             Agree who gives way with `signalbox send {with} \"...\"`.",
            lines.join("\n")
        );
        tx.notify(session, &notice)?;
    }
    Ok(())
}
