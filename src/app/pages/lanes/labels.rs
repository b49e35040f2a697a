//! The few words on a lane or a landing that its row, its detail and its questions share.

use ratatui::text::Span;

use crate::app::scene::Scene;
use crate::features::lanes::status::LaneStatus;
use crate::model::landing::LandingState;
use crate::model::text::{count, some_of};
use crate::views::ink;

pub fn holder(lane: &LaneStatus) -> Span<'static> {
    lane.holder.as_deref().map_or(ink::faint("free"), ink::owner)
}

pub fn outlook(scene: Scene<'_>, lane: &LaneStatus) -> Span<'static> {
    let slow_facts = &scene.board.slow_facts;
    match slow_facts.forecast.impacts_of(&lane.path).count() {
        _ if slow_facts.forecast_failure.is_some() || lane.gone => ink::warn("no forecast"),
        _ if !lane.conflicts.is_empty() => {
            let others = some_of(lane.conflicts.iter().map(|it| &it.with), 3);
            ink::bad(format!("✗ conflicts with {others}"))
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
