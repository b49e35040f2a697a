//! The names of the files and symbols that each clone is changing, and the warnings that they give.

use std::collections::{BTreeMap, HashMap};

use color_eyre::Result;
use serde::{Deserialize, Serialize};

use super::kinds::Board;
use super::presence::Presence;
use super::{Team, full_name};
use crate::model::change::Footprint;
use crate::model::session::{OPERATOR_NAME, State};
use crate::model::text::{cut, inline, some_of};
use crate::model::time::{Time, minutes};

/// The work of a clone that has been out of touch for longer warns nobody.
const STALE_AFTER: std::time::Duration = minutes(24 * 60);
/// How many troubles one notice spells out.
const SPELLED_OUT: usize = 5;
const LINE_LIMIT: usize = 300;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Work(pub Vec<Desk>);

/// One checkout's work.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Desk {
    pub checkout: String,
    pub branch: Option<String>,
    pub files: Vec<ChangedFile>,
    /// How many more files there are.
    pub unlisted: usize,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct ChangedFile {
    pub path: String,
    pub symbols: Vec<String>,
    /// The session that last wrote it.
    pub author: Option<String>,
}

/// Work here that meets work on another machine.
#[derive(Clone, Serialize)]
pub struct Trouble {
    /// The file here.
    pub path: String,
    pub checkout: String,
    /// The session that last wrote it.
    pub session: Option<String>,
    /// The other side's session, or else its operator.
    pub with: String,
    pub message: String,
    /// The same for as long as it is the same trouble.
    #[serde(skip)]
    topic: String,
}

impl Board for Work {
    const KIND: &str = "work";

    fn current(team: &Team<'_>) -> Result<Option<Self>> {
        Ok(team.survey.cloned())
    }

    fn reflect(self, team: &Team<'_>, label: &str) -> Result<()> {
        let troubles = match label == team.label() {
            true => troubles(team)?,
            false => team.board::<Self>(team.label())?.against(team, label, &self)?,
        };
        tell(team, troubles)
    }
}

pub(super) fn troubles(team: &Team<'_>) -> Result<Vec<Trouble>> {
    let own = team.board::<Work>(team.label())?;
    let others = if own.0.is_empty() { Vec::new() } else { team.others::<Work>()? };
    let each = others.iter().map(|(label, theirs)| own.against(team, label, theirs));
    Ok(each.collect::<Result<Vec<_>>>()?.concat())
}

impl Work {
    fn against(&self, team: &Team<'_>, label: &str, theirs: &Self) -> Result<Vec<Trouble>> {
        let last_heard = team.local_time(team.board::<Presence>(label)?.at);
        if Time::now().since(last_heard) > STALE_AFTER {
            return Ok(Vec::new());
        }
        let pairs = self.0.iter().flat_map(|own| theirs.0.iter().map(move |other| (own, other)));
        Ok(pairs.flat_map(|(own, other)| own.shared_files(other, label)).collect())
    }
}

impl Desk {
    fn shared_files(&self, other: &Self, label: &str) -> Vec<Trouble> {
        let theirs: HashMap<_, _> = other.files.iter().map(|file| (&file.path, file)).collect();
        let trouble = |own: &ChangedFile| {
            let theirs = theirs.get(&own.path)?;
            let both: Vec<_> =
                theirs.symbols.iter().filter(|it| own.symbols.contains(it)).collect();
            let (what, place) = match (both.is_empty(), theirs.symbols.is_empty()) {
                (false, _) => ("symbol", format!(", and both have changed {}", some_of(both, 3))),
                (true, false) => ("file", format!(", at {}", some_of(&theirs.symbols, 3))),
                (true, true) => ("file", String::new()),
            };
            let with = theirs.party(label);
            Some(self.trouble(
                own,
                format!("{with} is also changing {}{place}", own.path),
                with,
                what,
            ))
        };
        self.files.iter().filter_map(trouble).collect()
    }

    fn trouble(&self, file: &ChangedFile, message: String, with: String, what: &str) -> Trouble {
        Trouble {
            topic: format!("team {with} {what} {}", file.path),
            path: file.path.clone(),
            checkout: self.checkout.clone(),
            session: file.author.clone(),
            message: inline(&cut(&message, LINE_LIMIT)),
            with,
        }
    }
}

impl ChangedFile {
    pub fn patterns(&self) -> Vec<String> {
        Footprint { symbols: self.symbols.clone(), ..Footprint::default() }.patterns(&self.path)
    }

    fn party(&self, label: &str) -> String {
        full_name(self.author.as_deref().unwrap_or(OPERATOR_NAME), label)
    }
}

/// Tells each session that is still here of each of its troubles, once.
fn tell(team: &Team<'_>, troubles: Vec<Trouble>) -> Result<()> {
    let (store, mut news) = (&team.project.store, BTreeMap::<_, Vec<_>>::new());
    for Trouble { session, with, message, topic, .. } in troubles {
        let session = session.map(|name| store.session_named(&name)).transpose()?.flatten();
        if let Some(session) = session.filter(|it| it.state(Time::now()) != State::Ended)
            && store.raise_topic(session.id, &topic)?
        {
            news.entry((session.id, with)).or_default().push(message);
        }
    }
    for ((session, with), messages) in news {
        let lines: Vec<_> = messages.iter().take(SPELLED_OUT).map(|it| format!("- {it}")).collect();
        let notice = format!(
            "NOTICE: work on another machine meets yours.\n{}\n`signalbox team status` lists all of it. \
             Agree who gives way with `signalbox send {with} \"...\"`.",
            lines.join("\n")
        );
        store.notify(session, &notice)?;
    }
    Ok(())
}
