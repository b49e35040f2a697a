//! The few words on a lane or a landing that its row, its detail and its questions share.

use ratatui::text::Span;

use crate::app::scene::Scene;
use crate::features::lanes::status::LaneStatus;
use crate::model::forecast::Party;
use crate::model::landing::LandingState;
use crate::model::quote;
use crate::model::text::{count, some_of};
use crate::views::ink;

pub fn holder(scene: Scene<'_>, lane: &LaneStatus) -> Span<'static> {
    let titled = |name| ink::owned(scene.board.title_of(name), name);
    lane.holder.as_deref().map_or(ink::faint("free"), titled)
}

/// A lane by its name. The main checkout and the base branch are often both `main`.
pub fn party(party: &Party) -> String {
    match (&party.root, party.name.as_str()) {
        (None, _) | (_, "main") => party.to_string(),
        (_, lane) => lane.to_owned(),
    }
}

pub fn outlook(scene: Scene<'_>, lane: &LaneStatus) -> Span<'static> {
    let slow_facts = &scene.board.slow_facts;
    match slow_facts.forecast.impacts_of(&lane.path).count() {
        _ if slow_facts.forecast_failure.is_some() || lane.gone => ink::warn("no forecast"),
        _ if !lane.conflicts.is_empty() => {
            let conflicts = slow_facts.forecast.conflicts_of(&lane.path);
            let clashes = conflicts
                .map(|(other, file)| format!("{} in {}", party(other), quote::path(&file.path)));
            ink::bad(format!("✗ conflicts with {}", some_of(clashes, 2)))
        }
        impacts @ 1.. => ink::warn(format!("! {}", count(impacts, "impact"))),
        0 => lane.caveat.as_ref().map_or(ink::good("merges cleanly"), ink::warn),
    }
}

pub fn state(state: LandingState) -> Span<'static> {
    let ink = match state {
        LandingState::Requested | LandingState::Queued => ink::plain,
        LandingState::Checking => ink::accent,
        LandingState::Landed => ink::good,
        LandingState::Refused | LandingState::Stopped => ink::bad,
    };
    ink(state.to_string())
}
