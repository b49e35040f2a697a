//! The board: what needs you, what is running, what waits and why, and what is done.

use std::cmp::Ordering;

use color_eyre::Result;
use ratatui::text::Line;

use crate::app::panel::Panel;
use crate::app::scene::Scene;
use crate::app::subject::RowSubject;
use crate::features::runs::board::{self, Card, Heading};
use crate::model::run::{Run, RunState};
use crate::service::dispatch::control;
use crate::views::ink;
use crate::views::table::{fill, fit};

pub fn panels(scene: Scene<'_>) -> Result<Vec<Panel>> {
    let project = scene.project;
    let is_dispatching = control::running(&project.store)?.is_some();
    let cards = board::cards(&project.store, &project.repo, is_dispatching)?;
    let running = format!("Running · dispatch is {}", if is_dispatching { "on" } else { "off" });
    // A heading with nothing to say for itself is left out while it is empty.
    let sections = [
        (Heading::NeedsYou, "Needs you", None),
        (Heading::Running, &running, Some("Nothing. D starts agents on the tasks that are ready.")),
        (Heading::Waiting, "Waiting", Some("Nothing. n adds a task.")),
        (Heading::Done, "Done", None),
    ];
    let digits = cards.iter().map(|card| card.run.id.to_string().len()).max().unwrap_or_default();
    let mut panels = Vec::new();
    for (heading, title, empty) in sections {
        let mut panel =
            Panel::new(title, [fit(""), fill(""), fit(""), fill("")], empty.unwrap_or_default());
        panel.table.is_urgent = heading == Heading::NeedsYou;
        for card in cards.iter().filter(|card| card.heading == heading) {
            // The request has the diff to approve, and the keys for that.
            let subject = card.landing.map_or(RowSubject::Run(card.run.id), RowSubject::Request);
            panel.push(subject, row(card, digits));
        }
        if empty.is_some() || !panel.subjects.is_empty() {
            panels.push(panel);
        }
    }
    Ok(panels)
}

fn row(Card { run, heading, why, .. }: &Card, digits: usize) -> [Line<'static>; 4] {
    let why = match heading {
        Heading::NeedsYou => ink::warn(why),
        Heading::Running => ink::accent(why),
        Heading::Waiting => ink::plain(why),
        Heading::Done => ink::faint(why),
    };
    let indent = if run.parent.is_some() { "└ " } else { "" };
    let title = Line::from(vec![ink::faint(indent), ink::plain(&run.title)]);
    [ink::faint(format!("{:>digits$}", run.id.to_string())).into(), title, track(run), why.into()]
}

/// A dot for each stage, if there are several.
fn track(run: &Run) -> Line<'static> {
    let stages = run.definition.workflow.stages.len();
    let passed = if run.state == RunState::Done { stages } else { run.progress.stage };
    let dot = |stage: usize| match stage.cmp(&passed) {
        Ordering::Less => ink::good("●"),
        Ordering::Equal => ink::accent("◐"),
        Ordering::Greater => ink::faint("○"),
    };
    if stages > 1 { (0..stages).map(dot).collect() } else { Line::default() }
}
