//! Every run under one of four headings, with a few words on why it is there.

use color_eyre::Result;

use super::order;
use super::ownership::holder;
use super::readiness::{Readiness, Traffic};
use crate::core::requests::queue;
use crate::model::attempt::{Attempt, Phase};
use crate::model::ids::RequestId;
use crate::model::run::{Run, RunState};
use crate::model::text::headline;
use crate::model::time::{Time, brief};
use crate::repo::Repo;
use crate::store::Store;

const PAST_RUNS_SHOWN: u32 = 50;

#[derive(Clone, Copy, PartialEq)]
pub enum Heading {
    NeedsYou,
    Running,
    Waiting,
    Done,
}

pub struct Card {
    pub run: Run,
    pub heading: Heading,
    pub why: String,
    /// The open request to land its lane.
    pub landing: Option<RequestId>,
}

/// In the order of the queue, and then the latest that have ended.
pub fn cards(store: &Store, repo: &Repo, is_dispatching: bool) -> Result<Vec<Card>> {
    let traffic = Traffic::read(store, repo.case(), None)?;
    let mut ended = store.runs_under_way()?;
    ended.retain(|run| run.state != RunState::Active);
    ended.extend(store.past_runs(PAST_RUNS_SHOWN)?.into_iter().filter(|it| !it.is_under_way()));
    let card = |run: Run| {
        let landing = match run.phase() {
            Some(Phase::Asking(id)) if run.state == RunState::Done => if_open(store, Some(*id)),
            _ => None,
        };
        let (heading, why) = match landing {
            Some(id) => (Heading::NeedsYou, format!("asks to land, request {id}")),
            None => place(store, &traffic, &run, is_dispatching)?,
        };
        Ok(Card { run, heading, why, landing })
    };
    order::queue(store)?.into_iter().chain(ended).map(card).collect()
}

fn place(
    store: &Store,
    traffic: &Traffic<'_>,
    run: &Run,
    is_dispatching: bool,
) -> Result<(Heading, String)> {
    if run.state == RunState::Cancelled || run.has_landed() {
        let was_landed = run.has_landed() && run.progress.work.is_some();
        return Ok((
            Heading::Done,
            if was_landed { "landed".to_owned() } else { run.state.to_string() },
        ));
    }
    if let Some(halt) = run.failure() {
        return Ok((Heading::NeedsYou, headline(&halt.why)));
    }
    if let Some(id) = if_open(store, run.progress.request) {
        return Ok((Heading::NeedsYou, format!("{}, request {id}", run.stage().name.0)));
    }
    if let Some(attempt) = &run.progress.attempt {
        return Ok(dispatched(attempt, is_dispatching));
    }
    if run.progress.unlanded {
        return Ok((Heading::NeedsYou, "is done, and its lane has yet to land".to_owned()));
    }
    Ok(match traffic.standing(run)? {
        Readiness::Ready => (Heading::Waiting, "ready".to_owned()),
        Readiness::Waiting(sentence) => {
            // The heading says as much, and the line is short.
            let rest = sentence.trim_start_matches("It waits ").trim_start_matches("It comes ");
            (Heading::Waiting, rest.trim_end_matches('.').to_owned())
        }
        Readiness::NotQueued => {
            (Heading::Running, holder(store, run)?.map(|it| it.name).unwrap_or_default())
        }
    })
}

fn dispatched(attempt: &Attempt, is_dispatching: bool) -> (Heading, String) {
    let Attempt { runtime, phase, setbacks, .. } = attempt;
    let doing = match phase {
        Phase::Paused(halt) | Phase::Failed(halt) => {
            return (Heading::NeedsYou, headline(&halt.why));
        }
        Phase::Working(shift) => {
            format!("{runtime}, {}", brief(Time::now().since(Time(shift.since))))
        }
        _ if !is_dispatching => {
            return (Heading::Waiting, "for dispatch to go on with it".to_owned());
        }
        Phase::Due | Phase::Starting { .. } => format!("starting {runtime}"),
        Phase::Finishing | Phase::Asking(_) => "being checked".to_owned(),
    };
    let again = (*setbacks > 0).then(|| format!(", attempt {}", setbacks + 1));
    (Heading::Running, doing + &again.unwrap_or_default())
}

fn if_open(store: &Store, request: Option<RequestId>) -> Option<RequestId> {
    request.filter(|id| queue::open(store, *id).is_ok())
}
