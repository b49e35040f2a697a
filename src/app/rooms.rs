//! A room for each repository in the window, of which one is in front and has the screen.
//!
//! The room in front follows the cursor. So every key and every other view is that of one
//! repository, and a dialog or a job stays with the room that began it.

use std::future::poll_fn;
use std::mem::swap;
use std::path::Path;
use std::task::Poll;
use std::time::{Duration, Instant};

use color_eyre::Result;
use color_eyre::eyre::ensure;

use super::company::{Company, Member};
use super::message::RoomMessage;
use super::pages::AGENTS;
use super::room::Room;
use super::state::App;
use crate::service::overview::{self, Enrolled, Unreadable};
use crate::service::project::Project;
use crate::setup::{Machine, SetupSite};

/// How often each repository is opened afresh, to see one that has gone or come back.
const ROLL_CALL_EVERY: Duration = Duration::from_secs(5);

pub struct Rooms {
    /// Never empty. A room stays once it is open.
    rooms: Vec<Room>,
    front: usize,
    /// `None` for a window on one repository.
    roll: Option<RollCall>,
}

/// The machine's repositories, each with its room or the reason why it has none.
struct RollCall {
    machine: Machine,
    answers: Vec<(Enrolled, Result<usize, Unreadable>)>,
    at: Instant,
}

impl Rooms {
    pub fn of_one(site: SetupSite<'_>) -> Result<Self> {
        let room = Room::open(Project::open(site.repo.clone())?, site.into(), true)?;
        Ok(Self { rooms: vec![room], front: 0, roll: None })
    }

    pub fn of_all(machine: Machine) -> Result<Self> {
        let mut rooms = Vec::new();
        let mut roll = RollCall { machine, answers: Vec::new(), at: Instant::now() };
        roll.call(&mut rooms);
        ensure!(
            !rooms.is_empty(),
            "no repository can be opened; `signalbox status --all` says why"
        );
        rooms[0].app.is_in_front = true;
        Ok(Self { rooms, front: 0, roll: Some(roll) })
    }

    pub fn front(&mut self) -> &mut App {
        &mut self.rooms[self.front].app
    }

    pub fn apps(&mut self) -> impl Iterator<Item = &mut App> {
        self.rooms.iter_mut().map(|room| &mut room.app)
    }

    pub fn has_mail(&self) -> bool {
        self.rooms.iter().any(|room| !room.inbox.is_empty())
    }

    /// The next message from any room's threads, with the room that it is for.
    pub async fn receive(&mut self) -> (&mut App, RoomMessage) {
        let (at, message) = poll_fn(|context| {
            let polls = self.rooms.iter_mut().map(|room| room.inbox.poll_recv(context));
            let ready = |(at, poll)| match poll {
                Poll::Ready(Some(message)) => Some((at, message)),
                _ => None,
            };
            polls.enumerate().find_map(ready).map_or(Poll::Pending, Poll::Ready)
        })
        .await;
        (&mut self.rooms[at].app, message)
    }

    pub fn tick(&mut self) {
        self.apps().for_each(App::tick);
        if let Some(roll) = self.roll.as_mut().filter(|roll| roll.is_due()) {
            roll.call(&mut self.rooms);
        }
    }

    /// A key shows that the operator is there for every repository, so a refused call may wait in any.
    pub fn share_presence(&mut self) {
        for app in self.apps().filter(|app| !app.is_in_front) {
            app.presence.note_key().ok();
        }
    }

    /// Gives the room in front the others' news. It comes before every frame.
    pub fn gather(&mut self) {
        let has_news = self.rooms.iter().any(|room| room.app.needs_drawing);
        let Some(roll) = self.roll.as_ref().filter(|_| has_news) else { return };
        let members = roll.answers.iter().map(|(enrolled, answer)| Member {
            enrolled,
            scene: answer.as_ref().map(|&at| self.rooms[at].app.scene()),
        });
        let mut company = Company::of(members);
        let mut toast = None;
        for app in self.apps().filter(|app| !app.is_in_front) {
            company.jobs_running += app.jobs_running;
            toast = app.toast.take().or(toast);
            app.needs_drawing = false;
        }
        let front = self.front();
        front.toast = toast.or(front.toast.take());
        front.company = Some(company);
        front.rebuild();
        self.follow_cursor();
    }

    /// Brings forward the room of the selected row, or one whose job has come back with a question.
    pub fn follow_cursor(&mut self) {
        let front = &self.rooms[self.front].app;
        if front.modal.is_some() {
            return;
        }
        let asks = |room: &Room| {
            !room.app.is_in_front && (room.app.modal.is_some() || room.app.page != AGENTS)
        };
        let selected = || room_at(&self.rooms, front.selected_repository()?);
        let Some(next) = self.rooms.iter().position(asks).or_else(selected) else { return };
        let Ok([old, new]) = self.rooms.get_disjoint_mut([self.front, next]) else { return };
        let [old, new] = [&mut old.app, &mut new.app];
        swap(&mut old.is_in_front, &mut new.is_in_front);
        swap(&mut old.company, &mut new.company);
        swap(&mut old.selections[AGENTS], &mut new.selections[AGENTS]);
        swap(&mut old.scroll, &mut new.scroll);
        swap(&mut old.hits, &mut new.hits);
        new.toast = old.toast.take().or(new.toast.take());
        // An approval is of what the last frame showed, and that was another room's.
        new.drawn = None;
        old.go(AGENTS);
        new.rebuild();
        self.front = next;
    }
}

impl RollCall {
    fn is_due(&self) -> bool {
        let known = self.answers.iter().map(|(enrolled, _)| enrolled);
        self.at.elapsed() >= ROLL_CALL_EVERY || known.ne(&overview::enrolled(self.machine.home()))
    }

    fn call(&mut self, rooms: &mut Vec<Room>) {
        let mut answer = |path: &Path| {
            let project = overview::open(path)?;
            if let Some(at) = room_at(rooms, path) {
                let error = rooms[at].app.store_error.clone();
                return error.map_or(Ok(at), |error| Err(Unreadable::Damaged(error)));
            }
            let site = self.machine.site(&project.repo).into();
            rooms.push(Room::open(project, site, false)?);
            Ok(rooms.len() - 1)
        };
        let enrolled = overview::enrolled(self.machine.home()).into_iter();
        self.answers = enrolled.map(|it| (it.clone(), answer(&it.path))).collect();
        self.at = Instant::now();
    }
}

fn room_at(rooms: &[Room], path: &Path) -> Option<usize> {
    rooms.iter().position(|room| room.app.project.repo.here == path)
}
