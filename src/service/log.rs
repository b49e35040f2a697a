//! Reads the event log in order, a page at a time.

use color_eyre::Result;

use crate::core::sessions::actor::session_called;
use crate::features::runs::trace;
use crate::model::event::Event;
use crate::model::ids::{RunId, Seq};
use crate::store::Store;

const PAGE: u32 = 1000;

pub struct Reader<'a> {
    store: &'a Store,
    session: Option<String>,
    run: Option<RunId>,
    after: Seq,
}

impl<'a> Reader<'a> {
    /// Starts at the beginning, or `last` events from the end.
    pub fn new(store: &'a Store, session: Option<&str>, last: Option<u32>) -> Result<Self> {
        let session = session.map(|name| session_called(store, name)).transpose()?;
        let end = store.last_seq()?;
        let after = match (last, &session) {
            (None, _) => Seq(0),
            (Some(last), None) => Seq(end.0 - i64::from(last)),
            (Some(last), Some(session)) => {
                store.timeline(session.id, last)?.first().map_or(end, |first| Seq(first.seq.0 - 1))
            }
        };
        Ok(Self { store, session: session.map(|session| session.name), run: None, after })
    }

    /// Reads only a run's trace: all of it, or its `last` events.
    pub fn of_run(store: &'a Store, run: RunId, last: Option<u32>) -> Result<Self> {
        let recent = trace::recent(store, run, last.unwrap_or(0))?;
        let after = match (last, recent.first()) {
            (None, _) => Seq(0),
            (Some(_), Some(first)) => Seq(first.seq.0 - 1),
            (Some(_), None) => store.last_seq()?,
        };
        Ok(Self { store, session: None, run: Some(run), after })
    }

    /// `None` when there is nothing more for now.
    pub fn more(&mut self) -> Result<Option<Vec<Event>>> {
        let mut events = self.store.events_after(self.after, PAGE)?;
        let Some(last) = events.last() else { return Ok(None) };
        self.after = last.seq;
        events.retain(|event| self.session.as_ref().is_none_or(|name| *name == event.session));
        self.run.iter().try_for_each(|run| trace::retain(self.store, *run, &mut events))?;
        Ok(Some(events))
    }
}
