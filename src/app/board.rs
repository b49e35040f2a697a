//! What every view needs to know, read again from the store at each refresh.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use color_eyre::Result;

use super::slow_facts::SlowFacts;
use crate::core::sessions::control;
use crate::model::event::Event;
use crate::model::ids::{Seq, SessionId};
use crate::model::mail::Mail;
use crate::model::request::{Collision, Request};
use crate::model::session::{OPERATOR_NAME, Session};
use crate::model::time::{Time, millis};
use crate::service::project::Project;

/// How many events the Log view goes back.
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
    pub requests: Vec<Request>,
    /// Overwritten or vanished work that nobody has settled.
    pub losses: Vec<Collision>,
    /// Unread messages for the operator.
    pub letters: Vec<Mail>,
    pub off_until: Option<Time>,
    /// The latest events, oldest first.
    pub feed: VecDeque<Event>,
    /// The slow facts, as they last came in.
    pub slow_facts: SlowFacts,
    /// For each session's name, how many events it had in each recent span of time.
    activity: HashMap<String, HashMap<i64, u32>>,
}

impl Dashboard {
    pub fn refresh(&mut self, project: &Project) -> Result<()> {
        let store = &project.store;
        self.now = Time::now();
        self.sessions = store.sessions()?;
        self.remote = store.remote_sessions()?;
        self.requests = store.open_requests()?;
        self.losses = store.open_losses()?;
        self.letters = store.unread(SessionId::OPERATOR)?;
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
            self.feed.push_back(event);
        }
        self.feed.drain(..self.feed.len().saturating_sub(FEED_LENGTH as usize));
        let oldest = span_of(self.now) - BARS as i64;
        self.activity.values_mut().for_each(|spans| spans.retain(|span, _| *span > oldest));
        Ok(())
    }

    pub fn seq(&self) -> Seq {
        self.feed.back().map(|event| event.seq).unwrap_or_default()
    }

    /// How many things wait on the operator.
    pub fn waiting(&self) -> usize {
        self.requests.len() + self.losses.len() + self.letters.len()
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
