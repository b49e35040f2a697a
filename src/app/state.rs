//! The control room's state, and how news and finished jobs change it.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::mpsc::SyncSender;
use std::time::{Duration, Instant};

use color_eyre::Result;
use ratatui::text::Line;

use super::actions::{Action, Job, NextStep};
use super::board::Dashboard;
use super::company::Company;
use super::lens::Strand;
use super::message::{ReviewNews, RoomMessage, RoomSender};
use super::modal::{Form, Modal};
use super::page::{Follows, Page};
use super::pages::{self, PAGES};
use super::panel::Panel;
use super::reading::ReviewState;
use super::reviewer::Reviewer;
use super::scene::Scene;
use super::selection::RowSelection;
use super::slow_facts::SlowFacts;
use super::subject::RowSubject;
use super::{gatherer, terminal};
use crate::core::sessions::actor::Actor;
use crate::core::sessions::presence::Presence;
use crate::model::health::Finding;
use crate::model::ids::{Digest, Seq};
use crate::model::time::Time;
use crate::service::project::Project;
use crate::service::review::ReviewScope;
use crate::setup::OwnedSite;
use crate::views::detail::Detail;
use crate::views::{Hits, Scroll, ink};

const TOAST_LASTS: Duration = Duration::from_secs(4);
/// The store is opened afresh this often, to see a new policy or a salvaged store.
const REOPEN_EVERY: Duration = Duration::from_secs(5);
/// For what changes with no event, such as a count of tokens.
const REFRESH_EVERY: Duration = Duration::from_millis(2500);
/// A detail may spawn git, so events alone bring it up to date no more often than this.
const DETAIL_REST: Duration = Duration::from_millis(250);
const DETAIL_LASTS: Duration = Duration::from_secs(15);
const EXAMINATION_LASTS: Duration = Duration::from_secs(120);

pub struct App {
    pub project: Project,
    pub owned_site: OwnedSite,
    pub board: Dashboard,
    pub page: usize,
    pub panels: Vec<Panel>,
    /// One for each view.
    pub selections: Vec<RowSelection>,
    pub detail: Option<(RowSubject, Detail)>,
    /// The detail has the whole screen, and the keys.
    pub is_zoomed: bool,
    pub scroll: Scroll,
    /// The subject whose detail was in the last frame, and what that proposed.
    pub drawn: Option<(RowSubject, Option<Digest>)>,
    /// When a row last came under the cursor unasked, because the one there went.
    pub slid_at: Option<Instant>,
    /// The row that a key last acted on. Its going is no surprise.
    pub acted_on: Option<RowSubject>,
    pub strand: Strand,
    pub reading: ReviewState,
    /// A file and a line, for the editor to open once the key has been handled.
    pub to_edit: Option<(PathBuf, usize)>,
    pub modal: Option<Modal>,
    /// What was typed into forms that were closed unsent, by their titles.
    pub drafts: HashMap<String, Vec<String>>,
    pub toast: Option<(Line<'static>, Instant)>,
    pub caption: Option<String>,
    /// Why the store could not be read.
    pub store_error: Option<String>,
    /// Why the slow facts could not be gathered.
    pub gathering_error: Option<String>,
    pub jobs_running: usize,
    pub hits: Hits,
    pub presence: Presence,
    /// What the other repositories in the window add, while this one is in front of them.
    pub company: Option<Company>,
    pub is_in_front: bool,
    pub is_stale: bool,
    pub needs_drawing: bool,
    pub is_leaving: bool,
    post: RoomSender,
    gatherer: SyncSender<()>,
    reviewer: Reviewer,
    opened: Instant,
    refreshed: Instant,
    /// The last time that a detail was asked for, and the last event then.
    detail_asked: (Instant, Seq),
    is_loading_detail: bool,
    examination: Option<(Vec<Finding>, Instant)>,
}

impl App {
    pub(super) fn new(
        project: Project,
        owned_site: OwnedSite,
        post: RoomSender,
        is_in_front: bool,
    ) -> Result<Self> {
        let mut board = Dashboard::default();
        board.refresh(&project)?;
        let mut app = Self {
            presence: Presence::enter(&project.repo)?,
            gatherer: gatherer::start(owned_site.clone(), post.clone(), is_in_front),
            reviewer: Reviewer::new(project.repo.clone(), post.clone()),
            reading: ReviewState::of(ReviewScope::Checkout(project.repo.here.clone())),
            to_edit: None,
            project,
            owned_site,
            board,
            page: 0,
            panels: Vec::new(),
            selections: PAGES.iter().map(|_| RowSelection::default()).collect(),
            detail: None,
            is_zoomed: false,
            scroll: Scroll::default(),
            drawn: None,
            slid_at: None,
            acted_on: None,
            strand: Strand::default(),
            modal: None,
            drafts: HashMap::new(),
            toast: None,
            caption: None,
            store_error: None,
            gathering_error: None,
            jobs_running: 0,
            hits: Hits::default(),
            company: None,
            is_in_front,
            is_stale: false,
            needs_drawing: true,
            is_leaving: false,
            post,
            opened: Instant::now(),
            refreshed: Instant::now(),
            detail_asked: (Instant::now(), Seq(0)),
            is_loading_detail: false,
            examination: None,
        };
        app.rebuild();
        Ok(app)
    }

    pub fn page(&self) -> &'static Page {
        PAGES[self.page]
    }

    pub fn scene(&self) -> Scene<'_> {
        Scene {
            project: &self.project,
            board: &self.board,
            owned_site: &self.owned_site,
            strand: self.strand,
            reading: &self.reading,
            is_zoomed: self.is_zoomed,
        }
    }

    pub fn subject(&self) -> Option<&RowSubject> {
        match self.selections[self.page].current(&self.panels)?.1 {
            RowSubject::Within(root, subject) => {
                (*root == self.project.repo.here).then_some(subject)
            }
            subject => Some(subject),
        }
    }

    /// Whose row the cursor is on, in the window on every repository.
    pub fn selected_repository(&self) -> Option<&Path> {
        match self.selections[self.page].current(&self.panels)?.1 {
            RowSubject::Within(root, _) => Some(root),
            _ => None,
        }
    }

    /// In any repository of the window.
    pub fn is_busy(&self) -> bool {
        self.jobs_running > 0 || self.company.as_ref().is_some_and(|it| it.jobs_running > 0)
    }

    pub fn offers(&self) -> Vec<(&'static Action, NextStep)> {
        pages::offered(self.scene(), self.page(), self.subject())
    }

    pub fn go(&mut self, page: usize) {
        self.page = page;
        self.is_zoomed = false;
        self.scroll.tables.clear();
        self.reading.end_range();
        self.reviewer.doubt();
        if self.page().follows != Follows::Nothing {
            self.selections[page].follow();
        }
        self.rebuild();
        self.slid_at = None;
    }

    pub fn can_go_back(&self) -> bool {
        self.is_zoomed || !self.selections[self.page].filter.is_empty()
    }

    pub fn show_slow_facts(&mut self, facts: Result<Box<SlowFacts>>) {
        self.gathering_error = facts.as_ref().err().map(|error| format!("{error:#}"));
        if let Ok(facts) = facts {
            self.board.slow_facts = *facts;
        }
        // What the operator asked the doctor for outranks the routine quick check, for a while.
        self.examination.take_if(|(_, at)| at.elapsed() > EXAMINATION_LASTS);
        if let Some((findings, _)) = &self.examination {
            self.board.slow_facts.health = Some(findings.clone());
        }
        self.is_stale = true;
        self.needs_drawing = true;
    }

    pub fn show_detail(&mut self, subject: RowSubject, detail: Detail) {
        self.detail = Some((subject, detail));
        self.is_loading_detail = false;
        // The selection may have moved on meanwhile.
        self.load_detail();
        self.needs_drawing = true;
    }

    pub fn show_review(&mut self, news: ReviewNews) {
        if let Err(error) = self.reviewer.receive(news, &mut self.reading) {
            self.say(ink::warn(format!("The gate's findings are missing: {error:#}")).into());
        }
        self.rebuild();
    }

    pub fn after_editing(&mut self, outcome: io::Result<ExitStatus>) {
        match outcome {
            Ok(status) if status.success() => {}
            Ok(status) => self.say(ink::bad(format!("✗ $EDITOR failed, with {status}")).into()),
            Err(error) => self.say(ink::bad(format!("✗ $EDITOR could not be run: {error}")).into()),
        }
        self.reviewer.doubt();
        self.rebuild();
    }

    /// The path of the selected row, if that is a file under review.
    pub fn reviewed_file(&self) -> Option<&str> {
        match self.subject() {
            Some(RowSubject::Reviewed(path)) => Some(path),
            _ => None,
        }
    }

    pub fn show_caption(&mut self, text: String) {
        self.caption = Some(text);
        self.needs_drawing = true;
    }

    pub fn tick(&mut self) {
        self.toast.take_if(|(_, until)| Instant::now() >= *until);
        if self.opened.elapsed() >= REOPEN_EVERY
            && let Ok(project) = Project::open(self.project.repo.clone())
        {
            self.project = project;
            self.opened = Instant::now();
        }
        let has_news = self.project.store.last_seq().ok() != Some(self.board.seq());
        if has_news || self.refreshed.elapsed() >= REFRESH_EVERY {
            self.refresh();
        } else {
            self.board.now = Time::now();
            self.rebuild();
        }
    }

    /// Reads the store again.
    pub fn refresh(&mut self) {
        let seq = self.board.seq();
        let known: HashSet<_> = self.board.queue.iter().map(|(_, item)| item.key.clone()).collect();
        self.store_error =
            self.board.refresh(&self.project).err().map(|error| format!("{error:#}"));
        if let Some((_, item)) = self.board.queue.iter().rfind(|it| !known.contains(&it.1.key)) {
            let who = item.title.as_deref().unwrap_or_default();
            let news = format!("{who} {} {}", item.label, item.text);
            terminal::alert(self.project.config.ui.alert, news.trim()).ok();
        }
        if self.board.seq() != seq {
            self.gatherer.try_send(()).ok();
        }
        self.is_stale = false;
        self.refreshed = Instant::now();
        self.rebuild();
    }

    /// Makes the present view's rows from the board.
    pub fn rebuild(&mut self) {
        self.needs_drawing = true;
        if !self.is_in_front {
            return;
        }
        let before = self.subject().cloned();
        let row = self.selections[self.page].current(&self.panels).map(|(_, row)| row.clone());
        let panels = match &self.company {
            Some(company) if self.page == pages::AGENTS => Ok(company.panels.clone()),
            _ => (self.page().panels)(self.scene()),
        };
        self.panels = panels.unwrap_or_else(|error| {
            vec![Panel::new(self.page().name, [], format!("This could not be read: {error:#}"))]
        });
        let follows = self.page().follows;
        let selection = &mut self.selections[self.page];
        self.panels.iter_mut().for_each(|panel| selection.sift(panel));
        selection.settle(&self.panels, follows);
        let is_listed = |it| self.panels.iter().any(|panel| panel.subjects.contains(it));
        if row.is_some() && !is_listed(&row) && before != self.acted_on {
            self.slid_at = Some(Instant::now());
        }
        // What was being read has gone, and the keys must not act on its neighbour unseen.
        self.is_zoomed &= before.is_some() && self.subject() == before.as_ref();
        self.load_detail();
    }

    /// Asks for the selection's detail if what is shown is another's, or out of date.
    pub fn load_detail(&mut self) {
        if self.page == pages::REVIEW {
            let selected = self.reviewed_file().map(str::to_owned);
            self.reviewer.supply(&self.reading, &self.board, selected.as_deref());
            if selected.is_some() {
                return;
            }
        }
        let Some(subject) = self.subject().filter(|_| !self.is_loading_detail).cloned() else {
            return;
        };
        let (asked_at, seq) = self.detail_asked;
        match &self.detail {
            Some((shown, detail)) if *shown == subject => {
                let has_news = seq != self.board.seq() || detail.is_live;
                if asked_at.elapsed() < if has_news { DETAIL_REST } else { DETAIL_LASTS } {
                    return;
                }
            }
            _ => self.scroll.detail = 0,
        }
        self.detail_asked = (Instant::now(), self.board.seq());
        self.is_loading_detail = true;
        let repo = self.project.repo.clone();
        let post = self.post.clone();
        std::thread::spawn(move || {
            let detail = Project::open(repo)
                .and_then(|project| pages::detail(&project, &subject))
                .unwrap_or_else(|error| {
                    let mut detail = Detail::new("This could not be read");
                    detail.text(&format!("{error:#}"));
                    detail
                });
            post.send(RoomMessage::Detail(subject, detail)).ok();
        });
    }

    pub fn take(&mut self, step: NextStep) {
        self.scroll.dialog = 0;
        match step {
            NextStep::Unavailable(reason) => {
                self.say(ink::warn(format!("Not now: {reason}")).into())
            }
            NextStep::Said(text) => {
                let text = self.board.in_titles(&text);
                self.say(Line::from(vec![ink::good("✓ "), ink::plain(text)]));
            }
            NextStep::Run(job) => self.start(job, None),
            NextStep::Confirm(question, job) => self.modal = Some(Modal::Confirm(question, job)),
            NextStep::Ask { title, questions, submit } => {
                self.reading.end_range();
                let draft = self.drafts.remove(&title);
                let form = Form::new(title, questions, submit, draft);
                self.modal = Some(Modal::Form(Box::new(form)));
            }
            NextStep::Done => {}
            NextStep::Told(text) => self.modal = Some(Modal::Text(text)),
            NextStep::Review(scope) => {
                if scope != self.reading.scope {
                    self.reading = ReviewState::of(scope);
                    self.selections[pages::REVIEW] = RowSelection::default();
                }
                self.go(pages::REVIEW);
            }
            NextStep::StartRange => self.reading.start_range(),
            NextStep::Edit(file, line) => self.to_edit = Some((file, line)),
            NextStep::MoveOn(step) => {
                self.selections[self.page].step(&self.panels, 1);
                self.load_detail();
                self.take(*step);
            }
            NextStep::Recall(strand) => {
                self.strand = strand;
                self.go(pages::HISTORY);
            }
            NextStep::Examined(findings, text) => {
                self.say(ink::plain(text).into());
                self.board.slow_facts.health = Some(findings.clone());
                self.examination = Some((findings, Instant::now()));
            }
        }
    }

    pub fn start(&mut self, job: Job, form: Option<Box<Form>>) {
        let repo = self.project.repo.clone();
        let post = self.post.clone();
        self.jobs_running += 1;
        std::thread::spawn(move || {
            let outcome = Project::open(repo)
                .and_then(|project| job(&project, &Actor::operator(&project.store)?));
            post.send(RoomMessage::Done(outcome, form)).ok();
        });
    }

    pub fn finish(&mut self, outcome: Result<NextStep>, form: Option<Box<Form>>) {
        self.jobs_running -= 1;
        let is_free = self.modal.is_none();
        match (outcome, form) {
            // Keys that were meant for the open dialog must not answer another.
            (Ok(NextStep::Confirm(..) | NextStep::Ask { .. }), _) if !is_free => {
                self.take(NextStep::unavailable("another dialog was open. Press the key again"))
            }
            (Ok(step), _) => self.take(step),
            (Err(error), Some(mut form)) if is_free => {
                form.error = Some(format!("{error:#}"));
                self.modal = Some(Modal::Form(form));
            }
            (Err(error), form) => {
                self.drafts.extend(form.and_then(|form| Some((form.title.clone(), form.draft()?))));
                self.say(ink::bad(format!("✗ {error:#}")).into());
            }
        }
        self.detail_asked.1 = Seq(0);
        self.reviewer.doubt();
        self.gatherer.try_send(()).ok();
        self.refresh();
    }

    /// Shows a toast for long enough to read it.
    pub fn say(&mut self, text: Line<'static>) {
        let until = Instant::now() + TOAST_LASTS + Duration::from_millis(30) * text.width() as u32;
        self.toast = Some((text, until));
    }
}
