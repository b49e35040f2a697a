//! Reads the event log in order, a page at a time: every event, or a line for each action.

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use color_eyre::Result;

use super::project::Project;
use crate::core::sessions::actor::session_called;
use crate::features::runs::{ownership, trace};
use crate::model::change::Place;
use crate::model::event::{Event, EventKind};
use crate::model::ids::{RunId, Seq};
use crate::model::time::Time;
use crate::os::paths;

const PAGE: u32 = 1000;
/// A follower gives a call this long to turn out to be a change, before listing it as a call.
const SETTLING: Duration = Duration::from_secs(1);

/// Which events are wanted.
pub struct LogFilter {
    pub session: Option<String>,
    pub run: Option<RunId>,
    /// A file or folder, from the root of any checkout.
    pub path: Option<String>,
    pub wants_every_event: bool,
}

pub struct LogLine {
    pub event: Event,
    /// Where a change was made, if not in the main checkout.
    pub lane: Option<String>,
}

pub struct LogReader<'a> {
    project: &'a Project,
    filter: LogFilter,
    after: Seq,
    is_following: bool,
}

impl<'a> LogReader<'a> {
    /// Starts at the beginning.
    pub fn new(project: &'a Project, mut filter: LogFilter) -> Result<Self> {
        if let Some(name) = &mut filter.session {
            *name = session_called(&project.store, name)?.name;
        }
        filter.run.map(|run| ownership::find(&project.store, run)).transpose()?;
        Ok(Self { project, filter, after: Seq(0), is_following: false })
    }

    /// Moves to `wanted` lines from the end, looking further and further back to find that many.
    pub fn skip_to_last(&mut self, wanted: u32) -> Result<()> {
        let end = self.project.store.last_seq()?;
        let mut span = i64::from(wanted);
        loop {
            self.after = Seq((end.0 - span).max(0));
            let mut found = Vec::new();
            while let Some(lines) = self.more()? {
                found.extend(lines.iter().map(|line| line.event.seq));
            }
            if found.len() >= wanted as usize || span >= end.0 {
                let first = found.get(found.len().saturating_sub(wanted as usize));
                self.after = first.map_or(self.after, |first| Seq(first.0 - 1));
                return Ok(());
            }
            span *= 8;
        }
    }

    /// Says that it will be asked again, so that it can hold back what may yet be folded.
    pub fn follow(&mut self) {
        self.is_following = true;
    }

    /// `None` when there is nothing more for now.
    pub fn more(&mut self) -> Result<Option<Vec<LogLine>>> {
        let store = &self.project.store;
        let mut events = store.events_after(self.after, PAGE)?;
        let Some(mut end) = events.last().map(|event| event.seq) else { return Ok(None) };
        if !self.filter.wants_every_event {
            events = actions(events.iter()).into_iter().cloned().collect();
            let is_unsettled =
                |it: &Event| it.kind == EventKind::Tool && Time::now().since(it.at) < SETTLING;
            match events.iter().position(is_unsettled).filter(|_| self.is_following) {
                Some(0) => return Ok(None),
                Some(at) => {
                    events.truncate(at);
                    end = events[at - 1].seq;
                }
                None => {}
            }
        }
        self.after = end;
        events.retain(|event| self.filter.session.as_ref().is_none_or(|it| *it == event.session));
        self.filter.run.iter().try_for_each(|run| trace::retain(store, *run, &mut events))?;
        let lines = events.into_iter().filter_map(|event| self.line(event).transpose());
        lines.collect::<Result<_>>().map(Some)
    }

    /// `None` for an event that is about other files.
    fn line(&self, event: Event) -> Result<Option<LogLine>> {
        let Project { store, repo, .. } = self.project;
        let places: Vec<Place> = match event.kind {
            EventKind::Change => store.change(event.seq)?.map(|it| it.place).into_iter().collect(),
            EventKind::Snapshot => store
                .snapshot(event.seq)?
                .into_iter()
                .flat_map(|it| it.files)
                .map(|it| it.0)
                .collect(),
            _ => Vec::new(),
        };
        let is_about = |wanted: &String| match places.as_slice() {
            [] => names(&event.summary, wanted),
            places => places.iter().any(|place| Path::new(&place.path).starts_with(wanted)),
        };
        let lane = places.first().filter(|place| place.checkout != repo.main);
        let lane = lane.map(|place| paths::file_name(&place.checkout));
        Ok(self.filter.path.as_ref().is_none_or(is_about).then_some(LogLine { event, lane }))
    }
}

fn names(summary: &str, path: &str) -> bool {
    let mut words = summary.split(|c: char| c.is_whitespace() || "#:,;'\"`".contains(c));
    words.any(|word| Path::new(word).starts_with(path) || Path::new(word).ends_with(path))
}

/// One event for each thing that was done. A call gives way to its change, refusal or failure.
pub fn actions<'a>(events: impl DoubleEndedIterator<Item = &'a Event>) -> Vec<&'a Event> {
    let mut next_of: HashMap<_, &Event> = HashMap::new();
    let mut kept = Vec::new();
    for event in events.rev() {
        let doer = (&event.session, &event.subagent);
        match event.kind {
            EventKind::ToolDone | EventKind::Activity => continue,
            EventKind::Tool if next_of.get(&doer).is_some_and(|next| led_to(event, next)) => {
                continue;
            }
            EventKind::Tool
            | EventKind::Change
            | EventKind::Refused
            | EventKind::ToolFailed
            | EventKind::Prompt => {
                next_of.insert(doer, event);
            }
            _ => {}
        }
        kept.push(event);
    }
    kept.reverse();
    kept
}

fn led_to(call: &Event, next: &Event) -> bool {
    // Each summary is a tool or a verb, and then what it acted on.
    let (_, file) = call.summary.split_once(' ').unwrap_or_default();
    let (_, changed) = next.summary.split_once(' ').unwrap_or_default();
    match next.kind {
        EventKind::Refused | EventKind::ToolFailed => next.summary.starts_with(&call.summary),
        // The end of a path will do for a file in a lane, but not for a command that names one.
        EventKind::Change => {
            file == changed || !file.contains(' ') && Path::new(file).ends_with(changed)
        }
        _ => false,
    }
}
