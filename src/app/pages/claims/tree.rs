//! The claimed parts of the repository, as a tree coloured by owner.

use std::collections::{BTreeMap, BTreeSet};

use color_eyre::Result;
use color_eyre::eyre::eyre;
use ratatui::text::{Line, Span};

use crate::app::actions::{Action, AppliesTo, FormEntry, NextStep};
use crate::app::keys::Key;
use crate::app::panel::Panel;
use crate::app::scene::Scene;
use crate::app::subject::{RowSubject, gone};
use crate::core::claims::zones::{self, NewZones};
use crate::core::history::blame;
use crate::core::history::work::Work;
use crate::model::change::{Place, describe_diff};
use crate::model::hold::Hold;
use crate::model::ids::{SessionId, ZoneId};
use crate::model::quote;
use crate::model::text::some_of;
use crate::model::time::{brief, parse_duration};
use crate::model::zone::{Mode, Zone};
use crate::os::files;
use crate::repo::git;
use crate::report;
use crate::service::claims;
use crate::service::project::Project;
use crate::views::detail::Detail;
use crate::views::ink;
use crate::views::table::{fill, fit};

const FILES_SHOWN: usize = 100;

pub static ACTIONS: &[Action] = &[
    Action::on_row(Key::Edit, "extend", "Extend the zone", extend),
    Action::on_row(Key::Drop, "release", "Release the zone", release),
    Action::on_row(Key::Drop, "release", "Release the claims of the file's holder", release_hold),
    Action::in_view(Key::New, "new zone", "Claim a zone as the operator", claim),
    Action::by_name("claim", "Claim a zone as the operator", AppliesTo::Anywhere(claim)),
];

#[derive(Default)]
struct PathNode<'a> {
    children: BTreeMap<String, Self>,
    claims: Vec<ZoneOrHold<'a>>,
}

enum ZoneOrHold<'a> {
    Zone(&'a Zone),
    Hold(&'a Hold),
}

impl<'a> PathNode<'a> {
    fn add(&mut self, path: &str, claim: ZoneOrHold<'a>) {
        path.split('/')
            .fold(self, |node, name| node.children.entry(name.to_owned()).or_default())
            .claims
            .push(claim);
    }
}

pub fn panel(scene: Scene<'_>) -> Result<Panel> {
    let zones = zones::in_force(&scene.project.store)?;
    let mut root = PathNode::default();
    for zone in &zones {
        root.add(&zone.pattern.to_string(), ZoneOrHold::Zone(zone));
    }
    for hold in scene.board.slow_facts.holds.iter().filter(|hold| !hold.owner.is_operator()) {
        root.add(
            scene.project.repo.show(&hold.place).trim_start_matches('/'),
            ZoneOrHold::Hold(hold),
        );
    }
    let columns = [fit("Path"), fit("Owner"), fit("Claim"), fill("About")];
    let mut panel = Panel::new(
        "Claims",
        columns,
        "Nothing is claimed. Agents hold what they edit by themselves; n reserves a zone for you.",
    );
    list(scene, &root, None, &mut panel);
    Ok(panel)
}

/// `stem` is the drawing of the branches to the left; `None` at the top.
fn list(scene: Scene<'_>, folder: &PathNode<'_>, stem: Option<&str>, panel: &mut Panel) {
    for (at, (name, mut node)) in folder.children.iter().enumerate() {
        let mut name = name.clone();
        // A run of folders with nothing else in them takes one row.
        while let (true, 1, Some((inner, only))) =
            (node.claims.is_empty(), node.children.len(), node.children.first_key_value())
        {
            (name, node) = (format!("{name}/{inner}"), only);
        }
        let (branch, below) = match stem {
            None => (String::new(), String::new()),
            Some(stem) if at + 1 == folder.children.len() => {
                (format!("{stem}└ "), format!("{stem}  "))
            }
            Some(stem) => (format!("{stem}├ "), format!("{stem}│ ")),
        };
        if node.claims.is_empty() {
            panel.push(
                None,
                [Line::from(vec![
                    ink::faint(&branch),
                    ink::plain(quote::path(format!("{name}/"))),
                ])],
            );
        }
        for (nth, claim) in node.claims.iter().enumerate() {
            let (subject, owner, kind, about) = describe(scene, claim);
            let path = Line::from(vec![
                ink::faint(if nth == 0 { &branch } else { &below }),
                ink::owned(quote::path(&name), owner),
            ]);
            // A file's detail covers all of its holds, and the selection needs each subject only once.
            let is_repeat = panel
                .subjects
                .iter()
                .rev()
                .take(nth)
                .any(|earlier| earlier.as_ref() == Some(&subject));
            panel.push(
                (!is_repeat).then_some(subject),
                [path, scene.party_named(owner), kind.into(), ink::plain(about).into()],
            );
        }
        list(scene, node, Some(&below), panel);
    }
}

fn describe<'a>(
    scene: Scene<'a>,
    claim: &ZoneOrHold<'_>,
) -> (RowSubject, &'a str, Span<'static>, String) {
    let board = scene.board;
    match claim {
        ZoneOrHold::Zone(zone) => {
            let pattern = zone.pattern.to_string();
            let team = board.slow_facts.team.as_ref();
            let is_unshared = team.is_some_and(|team| team.local_only.contains(&pattern));
            let reach = if is_unshared { ", local-only" } else { "" };
            let kind =
                format!("{} zone{reach}, {}", zone.mode, brief(zone.expires.since(board.now)));
            (
                RowSubject::Zone(zone.id),
                board.name(zone.owner),
                ink::plain(kind),
                zone.reason.clone(),
            )
        }
        ZoneOrHold::Hold(hold) => {
            let kind = match board
                .session(hold.owner)
                .is_some_and(|owner| owner.is_live(hold.seq, board.now))
            {
                _ if !hold.certain => ink::faint("hold, uncertain"),
                true => ink::good("live hold"),
                false => ink::faint("hold"),
            };
            let parts = hold.footprint.patterns("").into_iter().map(|part| {
                match part.split_at_checked(1) {
                    Some((":", lines)) => format!("line {lines}"),
                    Some((_, symbol)) => symbol.to_owned(),
                    None => "the whole file".to_owned(),
                }
            });
            (
                RowSubject::HeldFile(hold.place.clone()),
                board.name(hold.owner),
                kind,
                some_of(parts, 6),
            )
        }
    }
}

pub fn zone_detail(project: &Project, id: ZoneId) -> Result<Detail> {
    let zone = find(project, id)?;
    let mut detail = Detail::new(format!("Zone {}", pattern_of(&zone)));
    detail.field("Owner", [ink::owner(&project.store.name_of(zone.owner)?)]);
    detail.field(
        "Mode",
        [ink::plain(if zone.mode == Mode::Block {
            "block: others' writes are refused"
        } else {
            "warn: others are told"
        })],
    );
    detail.field(
        "Reason",
        [if zone.reason.is_empty() { ink::faint("none given") } else { ink::plain(&zone.reason) }],
    );
    let renews =
        if zone.owner.is_operator() { "" } else { ", renewed while its session is active" };
    detail.field("Until", [ink::plain(zone.expires.clock()), ink::faint(renews)]);
    let covers = zone.pattern.matcher(project.repo.case());
    let files = git::list_files(&project.repo.main, &zone.pattern.base)?;
    detail.heading("Files in it");
    detail.text(&match some_of(
        files.iter().filter(|file| covers(file)).map(quote::path),
        FILES_SHOWN,
    ) {
        none if none.is_empty() => "None yet.".to_owned(),
        some => some,
    });
    Ok(detail)
}

pub fn file_detail(project: &Project, place: &Place) -> Result<Detail> {
    let work = Work::of(&project.store, place, files::read(&place.on_disk())?)?;
    let mut detail = Detail::new(format!("Who changed {}", quote::path(project.repo.show(place))));
    detail.diff(&describe_diff(&work.head, &work.present));
    detail.heading("Its lines, by author");
    for hunk in blame::blame_of(&project.store, &work)?.hunks {
        let notes = [(hunk.removal, "  removed lines"), (!hunk.certain, "  uncertain")]
            .into_iter()
            .filter(|note| note.0);
        detail.field(
            &hunk.lines,
            [ink::owner(&hunk.author)].into_iter().chain(notes.map(|note| ink::faint(note.1))),
        );
    }
    Ok(detail)
}

fn pattern_of(zone: &Zone) -> String {
    quote::path(zone.pattern.to_string())
}

fn find(project: &Project, id: ZoneId) -> Result<Zone> {
    project.store.zone(id)?.ok_or_else(|| gone("zone"))
}

fn claim(_: Scene<'_>) -> Result<NextStep> {
    let questions = [
        FormEntry::line("A path, folder, glob or file#symbol", ""),
        FormEntry::line("Reason", ""),
        FormEntry::with_default("Mode: block or warn", "block"),
        FormEntry::with_default("For how long?", "1h"),
    ];
    Ok(NextStep::ask(
        "Claim a zone",
        questions,
        |project, operator, [pattern, reason, mode, term]| {
            let mode = mode.parse().map_err(|_| eyre!("the mode is `block` or `warn`"))?;
            let term = parse_duration(&term).map_err(|error| eyre!(error))?;
            let wish = NewZones {
                patterns: &[pattern],
                from: &project.repo.main,
                mode,
                reason: &reason,
                term,
            };
            Ok(report::claimed("you", &claims::claim(project, operator, &wish)?))
        },
    ))
}

fn extend(scene: Scene<'_>, subject: &RowSubject) -> Result<Option<NextStep>> {
    let RowSubject::Zone(id) = *subject else { return Ok(None) };
    let title = format!("Extend {}", pattern_of(&find(scene.project, id)?));
    Ok(Some(NextStep::ask(
        title,
        [FormEntry::with_default("By how long?", "1h")],
        move |project, operator, [term]| {
            let term = parse_duration(&term).map_err(|error| eyre!(error))?;
            zones::extend(&project.store, operator, id, term)
                .map(|()| format!("Extended by {}", brief(term)))
        },
    )))
}

fn release(scene: Scene<'_>, subject: &RowSubject) -> Result<Option<NextStep>> {
    let RowSubject::Zone(id) = *subject else { return Ok(None) };
    let zone = find(scene.project, id)?;
    let mut question = Detail::new(format!("Release {}?", pattern_of(&zone)));
    question.text(&format!(
        "It is {}'s zone. Anybody may then write there.",
        scene.board.name(zone.owner)
    ));
    Ok(Some(NextStep::confirm(question, move |project, operator| {
        claims::take_away(project, operator, std::slice::from_ref(&zone))
            .map(|()| format!("Released {}", pattern_of(&zone)))
    })))
}

/// A hold follows from uncommitted lines, and so cannot go by itself.
fn release_hold(scene: Scene<'_>, subject: &RowSubject) -> Result<Option<NextStep>> {
    let RowSubject::HeldFile(place) = subject else { return Ok(None) };
    let holds = scene.board.slow_facts.holds.iter().filter(|hold| hold.place == *place);
    let owners = BTreeSet::from_iter(holds.map(|hold| hold.owner).filter(|it| !it.is_operator()));
    Ok(Some(match Vec::from_iter(owners)[..] {
        [owner] => release_all(scene, owner)?,
        _ => NextStep::unavailable(
            "several agents hold parts of it. In Agents (1), d releases all that one of them has",
        ),
    }))
}

/// Asks to release all that a session has claimed, and lists that.
pub fn release_all(scene: Scene<'_>, owner: SessionId) -> Result<NextStep> {
    let Project { store, repo, .. } = scene.project;
    let title = scene.board.title(owner).to_owned();
    let mut question = Detail::new(format!("Release all claims of {title}?"));
    question
        .text("They go together, and others may then write there. Its changes stay as they are.");
    question.gap();
    for zone in store.zones_of(owner)? {
        question.field("Zone", [ink::plain(pattern_of(&zone))]);
    }
    for hold in scene.board.slow_facts.holds.iter().filter(|hold| hold.owner == owner) {
        question.field("Hold", [ink::plain(quote::path(repo.show(&hold.place)))]);
    }
    for lane in store.lanes_held_by(owner)? {
        question.field("Lane", [ink::plain(quote::path(lane))]);
    }
    Ok(NextStep::confirm(question, move |project, operator| {
        claims::release_session(project, operator, owner)
            .map(|_| format!("{title} holds nothing now"))
    }))
}
