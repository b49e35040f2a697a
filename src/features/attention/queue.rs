//! The one queue of what needs the operator. It is read off the state of things, so an item goes
//! as soon as its cause does, wherever that was dealt with.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use color_eyre::Result;
use color_eyre::eyre::ensure;

use super::dialogs;
use super::item::{QueueItem, QueueKind, QueueSource, Shown};
use crate::core::sessions::actor::{Actor, lane_holder};
use crate::model::attempt::{Attempt, Phase};
use crate::model::dialog::{Ask, Dialog, Question};
use crate::model::forecast::Conflict;
use crate::model::ids::SessionId;
use crate::model::landing::{Landing, LandingState};
use crate::model::mail::Mail;
use crate::model::prompt::{SentPrompt, Voice};
use crate::model::quote;
use crate::model::request::{Collision, Request, Subject};
use crate::model::rule::Rule;
use crate::model::session::{Session, State};
use crate::model::text::{headline, printable, some_of};
use crate::model::time::Time;
use crate::store::{Setting, Store};

const COLLISIONS_READ: u32 = 100;
const ARRIVES_WITHIN: Duration = Duration::from_secs(20);

/// What the lanes add to the queue.
#[derive(Default)]
pub struct LaneNews {
    /// Oldest first, and only of lanes that are still there.
    pub landings: Vec<Landing>,
    /// Each with when it was first forecast.
    pub conflicts: Vec<(Time, Conflict)>,
}

/// Oldest first.
pub fn items(store: &Store, lanes: &LaneNews) -> Result<Vec<QueueItem>> {
    let dismissed = dismissed(store)?;
    let mut items = gather(store, lanes)?;
    items.retain(|item| !dismissed.contains(&item.key));
    items.sort_by_key(|item| item.since);
    Ok(items)
}

/// Takes an item that is only news off the queue.
pub fn dismiss(store: &Store, lanes: &LaneNews, actor: &Actor, item: &QueueItem) -> Result<()> {
    actor.require_operator("dismiss")?;
    ensure!(item.can_be_dismissed(), "this waits for an answer");
    let standing: BTreeSet<_> = gather(store, lanes)?.into_iter().map(|it| it.key).collect();
    store.write(|tx| {
        if let QueueSource::Message(id) = item.source {
            return Ok(tx.message(id)?.iter().try_for_each(|mail| tx.mark_delivered(mail))?);
        }
        let mut keys = &dismissed(tx)? & &standing;
        keys.insert(item.key.clone());
        Ok(tx.set(Setting::Dismissed, &keys)?)
    })
}

fn dismissed(store: &Store) -> Result<BTreeSet<String>> {
    Ok(store.get(Setting::Dismissed)?.unwrap_or_default())
}

fn gather(store: &Store, lanes: &LaneNews) -> Result<Vec<QueueItem>> {
    let mut items = Vec::new();
    for it in store.dialogs()? {
        items.extend(dialog(store, &it)?);
    }
    for session in store.sessions()? {
        items.extend(turn(store, &session)?);
    }
    for it in store.open_requests()? {
        items.push(request(store, &it)?);
    }
    for it in store.open_losses()? {
        items.push(loss(store, &it)?);
    }
    items.extend(sweeps(store)?);
    items.extend(halted_runs(store)?);
    for it in store.unheard_prompts()? {
        items.extend(stuck_prompt(store, &it)?);
    }
    for it in store.unread(SessionId::OPERATOR)? {
        items.push(message(store, &it)?);
    }
    // A lane's trouble is told once: by its failed run, or else its failed landing, or else its conflicts.
    let failed = store.runs_under_way()?.into_iter().filter(|run| run.failure().is_some());
    let mut told: BTreeSet<_> = failed.filter_map(|run| run.progress.lane).collect();
    for (at, it) in lanes.landings.iter().enumerate() {
        let has_failed = matches!(it.state, LandingState::Refused | LandingState::Stopped);
        let was_tried_again = lanes.landings[at + 1..].iter().any(|later| later.root == it.root);
        if has_failed && !was_tried_again && told.insert(it.root.clone()) {
            items.push(failed_landing(store, it)?);
        }
    }
    for (since, it) in &lanes.conflicts {
        let is_told =
            it.parties.iter().all(|it| it.root.as_ref().is_none_or(|it| told.contains(it)));
        items.extend((!is_told).then(|| conflict(store, *since, it)).transpose()?);
    }
    Ok(items)
}

/// An item with nobody behind it, whose line is the start of what it shows.
fn item(
    kind: QueueKind,
    label: &'static str,
    source: QueueSource,
    since: Time,
    text: &str,
) -> QueueItem {
    QueueItem {
        kind,
        session: None,
        since,
        text: headline(text),
        id: None,
        key: source.key(),
        title: None,
        label,
        shown: Shown::Text(printable(text)),
        source,
        session_id: None,
    }
}

fn from(session: &Session, item: QueueItem) -> QueueItem {
    QueueItem {
        session: Some(session.name.clone()),
        title: Some(session.title_or_name().to_owned()),
        session_id: Some(session.id),
        ..item
    }
}

fn dialog(store: &Store, dialog: &Dialog) -> Result<Option<QueueItem>> {
    let session = store.session(dialog.session)?;
    if session.phase == State::Ended {
        return Ok(None);
    }
    let asks = |kind, label, text: &str| {
        item(kind, label, QueueSource::Dialog(dialog.id), dialog.at, text)
    };
    let item = match &dialog.ask {
        Ask::Command(command) => QueueItem {
            shown: Shown::Command(printable(command)),
            ..asks(QueueKind::Permission, "asks to run", &dialog.ask.in_a_line())
        },
        Ask::Edit { paths, diff } => {
            let root = session.root.clone().unwrap_or_default();
            let short = |path: &PathBuf| quote::path(path.strip_prefix(&root).unwrap_or(path));
            let paths = some_of(paths.iter().map(short), 3);
            let diff = format!("\n{diff}").replace(&format!("\n--- {}/", root.display()), "\n--- ");
            QueueItem {
                shown: Shown::Diff(printable(diff.trim_start())),
                ..asks(QueueKind::Permission, "asks to edit", &paths)
            }
        }
        Ask::Plan(plan) => asks(QueueKind::Permission, "has a plan", plan),
        Ask::Questions(questions) => {
            asks(QueueKind::Question, "asks", &questions.iter().map(numbered).collect::<String>())
        }
        Ask::Tool { name, input } => QueueItem {
            shown: Shown::Text(printable(&format!("{name}\n{input}"))),
            ..asks(QueueKind::Permission, "asks to use", &dialog.ask.in_a_line())
        },
    };
    let id = dialogs::route(dialog, &session).map(|_| dialog.id);
    Ok(Some(from(&session, QueueItem { id, ..item })))
}

fn numbered(question: &Question) -> String {
    let option = |(at, label): (usize, &String)| {
        let meaning = question.descriptions.get(at).filter(|it| !it.is_empty() && *it != label);
        format!(
            "  {}. {label}{}\n",
            at + 1,
            meaning.map(|it| format!(": {it}")).unwrap_or_default()
        )
    };
    let options: String = question.options.iter().enumerate().map(option).collect();
    let hint = if question.takes_several { "  Any number of them, such as 1, 2\n" } else { "" };
    format!("{}\n{options}{hint}", question.text)
}

/// A session that another started reports to that one.
fn turn(store: &Store, session: &Session) -> Result<Option<QueueItem>> {
    let is_another_s = session.launcher.is_some() || session.unlinked;
    if session.state(Time::now()) != State::Idle || is_another_s {
        return Ok(None);
    }
    let Some(end) = store.turn_end(session.id)?.filter(|end| end.seq >= session.turn) else {
        return Ok(None);
    };
    let source = QueueSource::Turn(end.seq);
    let reply = end.reply.as_deref().unwrap_or_default();
    let item = match &end.failure {
        _ if end.was_interrupted() => {
            item(QueueKind::Finished, "interrupted", source, end.at, reply)
        }
        Some(failure) => {
            let text = format!("{failure}: {reply}");
            item(QueueKind::Failed, "failed", source, end.at, text.trim_end_matches([':', ' ']))
        }
        None => {
            // A reply may open with a heading such as "Summary", which says nothing.
            let gist = reply.lines().find(|line| !line.trim().is_empty() && !line.starts_with('#'));
            let item = item(QueueKind::Finished, "finished", source, end.at, reply);
            QueueItem { text: headline(gist.unwrap_or(reply)), ..item }
        }
    };
    Ok(Some(from(session, item)))
}

fn request(store: &Store, request: &Request) -> Result<QueueItem> {
    let Request { id, opened_at, summary, .. } = request;
    let asks =
        |label, source, text: &str| item(QueueKind::Request, label, source, *opened_at, text);
    let plain = |label| asks(label, QueueSource::Request(*id), summary);
    let item = match request.subject {
        Subject::Collision(..) => match store.collisions_behind(*id)?.as_slice() {
            [] => plain("was refused"),
            all @ [first, ..] => {
                let text = format!("{}\n{summary}", wanted(store, all)?);
                asks("wants", QueueSource::Collision(*id, first.id), &text)
            }
        },
        Subject::Handoff => match store.handoff_behind(*id)? {
            Some(handoff) => asks("hands off", QueueSource::Handoff(*id, handoff.id), summary),
            None => plain("hands off"),
        },
        Subject::Refusal(..) => plain("was refused"),
        Subject::Review(_) => plain("changed a test"),
        Subject::Landing(_) => plain("asks to land"),
        _ => plain("asks"),
    };
    Ok(from(&store.session(request.session)?, QueueItem { id: Some(*id), ..item }))
}

fn wanted(store: &Store, collisions: &[Collision]) -> Result<String> {
    let claims: BTreeSet<_> = collisions.iter().map(|it| quote::path(&it.claim)).collect();
    let action = collisions.first().map_or("", |it| &it.action);
    Ok(format!("{} from {}: {action}", some_of(claims, 2), holders(store, collisions)?))
}

/// Names everybody whose work one refused call would have touched.
fn holders(store: &Store, collisions: &[Collision]) -> Result<String> {
    let holders: BTreeSet<_> = collisions.iter().map(|it| it.holder).collect();
    let names = holders.into_iter().map(|id| store.name_of(id)).collect::<Result<Vec<_>, _>>()?;
    Ok(some_of(names, 6))
}

/// These open no request, since the agent is told of a narrower command. Each stays in the queue
/// until its session's next turn.
fn sweeps(store: &Store) -> Result<Vec<QueueItem>> {
    let mut collisions = store.collisions(COLLISIONS_READ)?;
    collisions.retain(|it| it.rule == Rule::SWEEP && it.refused && it.resolution.is_none());
    collisions.sort_by_key(|it| (it.seq, it.id));
    let mut items = Vec::new();
    for of_one_call in collisions.chunk_by(|a, b| a.seq == b.seq) {
        let [first, ..] = of_one_call else { continue };
        let session = store.session(first.newcomer)?;
        if first.seq >= session.turn && !session.has_ended() {
            let text = format!(
                "{}: it takes in the work of {}",
                first.action,
                holders(store, of_one_call)?
            );
            let source = QueueSource::Sweep(first.id);
            items.push(from(
                &session,
                item(QueueKind::Conflict, "was refused", source, first.at, &text),
            ));
        }
    }
    Ok(items)
}

/// One item tells of all the runs that wait for one client.
fn halted_runs(store: &Store) -> Result<Vec<QueueItem>> {
    let (mut items, mut paused) = (Vec::new(), BTreeSet::new());
    for run in store.runs_under_way()? {
        let (label, halt, text) = match (run.failure(), &run.progress.attempt) {
            (Some(halt), _) => ("failed", halt, run.mark() + &halt.why),
            (_, Some(Attempt { phase: Phase::Paused(halt), runtime, .. }))
                if paused.insert(*runtime) =>
            {
                ("paused", halt, halt.why.clone())
            }
            _ => continue,
        };
        let item = item(
            QueueKind::Failed,
            label,
            QueueSource::Run(run.id, Time(halt.at)),
            Time(halt.at),
            &text,
        );
        items.push(QueueItem { title: Some(run.title.clone()), ..item });
    }
    Ok(items)
}

/// The operator's words, where they have neither started an agent nor reached an idle one. Dispatch
/// watches the agents that it starts itself.
fn stuck_prompt(store: &Store, prompt: &SentPrompt) -> Result<Option<QueueItem>> {
    let since = prompt.at + ARRIVES_WITHIN;
    let is_late = prompt.voice == Voice::Operator && since <= Time::now();
    let Some(obstacle) = prompt.obstacle.as_ref().filter(|_| is_late) else { return Ok(None) };
    let stuck =
        |label| item(QueueKind::Failed, label, QueueSource::Prompt(prompt.id), since, obstacle);
    let Some(session) = prompt.session else { return Ok(Some(stuck("not started"))) };
    let session = store.session(session)?;
    let is_at_rest = matches!(session.state(Time::now()), State::Idle | State::Ended);
    Ok(is_at_rest.then(|| from(&session, stuck("not delivered"))))
}

fn loss(store: &Store, loss: &Collision) -> Result<QueueItem> {
    let text = format!("{}: {}", quote::path(&loss.claim), loss.action);
    let item = item(QueueKind::Conflict, "lost work", QueueSource::Loss(loss.id), loss.at, &text);
    Ok(from(&store.session(loss.holder)?, item))
}

fn message(store: &Store, mail: &Mail) -> Result<QueueItem> {
    let item =
        item(QueueKind::Question, "says", QueueSource::Message(mail.id), mail.at, &mail.text);
    Ok(match mail.sender {
        Some(sender) => from(&store.session(sender)?, item),
        None => item,
    })
}

fn failed_landing(store: &Store, landing: &Landing) -> Result<QueueItem> {
    let source = QueueSource::Landing(landing.id);
    let item = item(QueueKind::Failed, "failed", source, landing.at, &landing.outcome);
    let holder = lane_holder(store, &landing.root)?;
    Ok(from(&holder.map_or_else(|| store.session(landing.asker), Ok)?, item))
}

fn conflict(store: &Store, since: Time, conflict: &Conflict) -> Result<QueueItem> {
    let Conflict { parties: [a, b], file } = conflict;
    let source = QueueSource::Forecast(Box::new(conflict.clone()));
    let text = format!("{}, between {a} and {b}\n{file}", quote::path(&file.path));
    let item = item(QueueKind::Conflict, "conflicts in", source, since, &text);
    let roots = conflict.parties.iter().filter_map(|party| party.root.as_deref());
    let holder = roots.map(|root| lane_holder(store, root)).find_map(Result::transpose);
    Ok(match holder.transpose()? {
        Some(holder) => from(&holder, item),
        None => item,
    })
}
