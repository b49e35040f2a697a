//! What every view needs to know, read again from the store at each refresh.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use color_eyre::Result;

use super::slow_facts::SlowFacts;
use super::subject::RowSubject;
use crate::core::sessions::control;
use crate::features::attention::item::QueueItem;
use crate::features::review::comments::{self, Comment};
use crate::model::event::{Event, EventKind};
use crate::model::ids::{Seq, SessionId};
use crate::model::request::{Collision, Request};
use crate::model::session::{OPERATOR_NAME, Session, State};
use crate::model::text::cut;
use crate::model::time::{Time, millis};
use crate::service::attention;
use crate::service::project::Project;

/// How many characters of a title stand in a sentence.
const TITLE_IN_TEXT: usize = 24;
/// How many events History goes back.
const FEED_LENGTH: u32 = 2000;
const BAR_SPAN: Duration = Duration::from_secs(15);
const BARS: usize = 8;

#[derive(Default)]
pub struct Dashboard {
    pub now: Time,
    /// Oldest first.
    pub sessions: Vec<Session>,
    /// Teammates' sessions, which can own zones and send mail.
    remote: Vec<Session>,
    /// What needs the operator, oldest first.
    pub queue: Vec<(RowSubject, QueueItem)>,
    pub requests: Vec<Request>,
    /// Overwritten or vanished work that nobody has settled.
    pub losses: Vec<Collision>,
    /// Review comments that have not been sent.
    pub comments: Vec<Comment>,
    pub off_until: Option<Time>,
    /// The latest events, oldest first.
    pub feed: VecDeque<Event>,
    /// The slow facts, as they last came in.
    pub slow_facts: SlowFacts,
    /// By the name of the session.
    last_calls: HashMap<String, Event>,
    named: HashMap<String, SessionId>,
    /// For each session's name, how many events it had in each recent span of time.
    activity: HashMap<String, HashMap<i64, u32>>,
}

impl Dashboard {
    pub fn refresh(&mut self, project: &Project) -> Result<()> {
        let store = &project.store;
        self.now = Time::now();
        self.sessions = store.sessions()?;
        self.named = self.sessions.iter().map(|it| (it.name.clone(), it.id)).collect();
        self.remote = store.remote_sessions()?;
        self.requests = store.open_requests()?;
        self.losses = store.open_losses()?;
        let runs = if self.requests.is_empty() { Vec::new() } else { store.active_runs()? };
        let items = attention::queue(project)?.into_iter();
        self.queue = items.map(|item| (RowSubject::behind(&item, &runs), item)).collect();
        self.comments = comments::unsent(store)?;
        self.off_until = control::off_until(&project.store)?;
        let newest = store.last_seq()?;
        // The store was replaced by one with less history.
        if newest < self.seq() {
            self.feed.clear();
        }
        for event in store
            .events_after(self.seq().max(Seq(newest.0 - i64::from(FEED_LENGTH))), FEED_LENGTH)?
        {
            *self
                .activity
                .entry(event.session.clone())
                .or_default()
                .entry(span_of(event.at))
                .or_default() += 1;
            if event.kind == EventKind::Tool {
                self.last_calls.insert(event.session.clone(), event.clone());
            }
            self.feed.push_back(event);
        }
        self.feed.drain(..self.feed.len().saturating_sub(FEED_LENGTH as usize));
        let oldest = span_of(self.now) - BARS as i64;
        self.activity.values_mut().for_each(|spans| spans.retain(|span, _| *span > oldest));
        Ok(())
    }

    pub fn working(&self) -> usize {
        self.sessions.iter().filter(|session| session.state(self.now) == State::Working).count()
    }

    pub fn seq(&self) -> Seq {
        self.feed.back().map(|event| event.seq).unwrap_or_default()
    }

    /// The subject's item in the queue, if it has one.
    pub fn item(&self, subject: &RowSubject) -> Option<&QueueItem> {
        self.queue.iter().find(|(queued, _)| queued == subject).map(|(_, item)| item)
    }

    /// The session that a row stands for, or whose item it is.
    pub fn session_of(&self, subject: &RowSubject) -> Option<&Session> {
        match subject {
            RowSubject::Session(id) => self.session(*id),
            _ => self.session(self.item(subject)?.session_id?),
        }
    }

    /// The event with which a session began the call that it is still in.
    pub fn running(&self, session: &Session) -> Option<&Event> {
        session.tool.as_ref()?;
        self.last_calls.get(&session.name)
    }

    pub fn session(&self, id: SessionId) -> Option<&Session> {
        self.sessions
            .binary_search_by_key(&id, |session| session.id)
            .ok()
            .map(|at| &self.sessions[at])
    }

    pub fn name(&self, id: SessionId) -> &str {
        let remote = || self.remote.iter().find(|session| session.id == id);
        self.session(id).or_else(remote).map_or(OPERATOR_NAME, |session| &session.name)
    }

    /// What people know a session by.
    pub fn title(&self, id: SessionId) -> &str {
        self.session(id).map_or_else(|| self.name(id), Session::title_or_name)
    }

    /// As [`Self::title`], for a session known by its name.
    pub fn title_of<'a>(&'a self, name: &'a str) -> &'a str {
        self.named.get(name).map_or(name, |id| self.title(*id))
    }

    /// Text with titles in place of sessions' names, but for those in commands.
    pub fn in_titles(&self, text: &str) -> String {
        let retitled = |text: String, session: &Session| match &session.title {
            Some(title) if text.contains(&session.name) => {
                text.replace(&session.name, &format!("“{}”", cut(title, TITLE_IN_TEXT)))
            }
            _ => text,
        };
        let mut parts: Vec<_> = text.split('`').map(str::to_owned).collect();
        for prose in parts.iter_mut().step_by(2) {
            *prose = self.sessions.iter().fold(std::mem::take(prose), retitled);
        }
        parts.join("`")
    }

    /// A session's events in each recent span, oldest first.
    pub fn activity(&self, session: &Session) -> [u32; BARS] {
        let spans = self.activity.get(&session.name);
        let first = span_of(self.now) + 1 - BARS as i64;
        std::array::from_fn(|at| {
            spans.and_then(|spans| spans.get(&(first + at as i64))).copied().unwrap_or(0)
        })
    }
}

fn span_of(time: Time) -> i64 {
    time.0 / millis(BAR_SPAN)
}
