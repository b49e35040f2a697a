//! The rules for claims that are made on purpose: zones and lanes.

use super::parties::in_quotes;
use crate::model::change::Place;
use crate::model::time::brief;
use crate::model::zone::{Mode, Zone};
use crate::sentinel::facts::{Facts, InLane, InZone, Overlap, Stray};
use crate::sentinel::objection::{Meeting, Objection, Stance};

pub fn zone(facts: &Facts) -> Vec<Objection> {
    facts.zones.iter().filter_map(in_zone).collect()
}

pub fn zone_facts(facts: &Facts) -> Vec<String> {
    facts
        .zones
        .iter()
        .map(|it| format!("{}'s zone {} ({})", it.owner.name, it.zone.pattern, it.zone.mode))
        .collect()
}

fn in_zone(InZone { place, footprint, zone, owner, remaining }: &InZone) -> Option<Objection> {
    let touched = footprint.symbols.iter().map(String::as_str);
    if !footprint.whole && !zone.pattern.covers_symbol(touched) {
        return None;
    }
    let Zone { pattern, mode, .. } = zone;
    let path = &place.path;
    let cause = format!(
        "{path} is in {}'s zone {pattern} ({mode}, {} left){}.",
        owner.name,
        brief(*remaining),
        reason_for(zone)
    );
    let stance = if *mode == Mode::Block && !owner.lenient { Stance::Ask } else { Stance::Notice };
    let met = meeting_on(zone).with_news(format!("wrote {path}, in your zone {pattern}."));
    Some(Objection::new(stance, place, cause).remedy(owner.patience(place)).meeting(met))
}

pub fn overlap(facts: &Facts) -> Vec<Objection> {
    let object = |Overlap { wanted, zone, owner, example }: &Overlap| {
        let cause = format!(
            "{} overlaps {}'s zone {} ({}), for one at {example}{}.",
            wanted.pattern,
            owner.name,
            zone.pattern,
            zone.mode,
            reason_for(zone)
        );
        let blocks = [wanted.mode, zone.mode].contains(&Mode::Block) && !owner.lenient;
        let stance = if blocks { Stance::Refuse } else { Stance::Notice };
        let remedy = format!(
            "Claim something narrower, or ask with `signalbox send {} \"...\"`.",
            owner.name
        );
        let place = Place::new(&facts.checkout, wanted.pattern.to_string());
        Objection::new(stance, &place, cause).remedy(remedy).meeting(meeting_on(zone))
    };
    facts.overlaps.iter().map(object).collect()
}

pub fn overlap_facts(facts: &Facts) -> Vec<String> {
    let line = |it: &Overlap| {
        format!("{} meets {}'s zone {}", it.wanted.pattern, it.owner.name, it.zone.pattern)
    };
    facts.overlaps.iter().map(line).collect()
}

fn meeting_on(zone: &Zone) -> Meeting {
    Meeting { zone: Some(zone.id), ..Meeting::collision(zone.owner, zone.pattern.to_string()) }
}

fn reason_for(zone: &Zone) -> String {
    if zone.reason.is_empty() { String::new() } else { format!(": {}", in_quotes(&zone.reason)) }
}

pub fn lane(facts: &Facts) -> Vec<Objection> {
    facts.lanes.iter().map(in_lane).chain(facts.strays.iter().map(stray)).collect()
}

pub fn lane_facts(facts: &Facts) -> Vec<String> {
    let held =
        facts.lanes.iter().map(|it| format!("{} holds the lane {}", it.holder.name, it.lane));
    held.chain(facts.strays.iter().map(|it| format!("you hold the lane at {}", it.lane.display())))
        .collect()
}

fn in_lane(InLane { place, lane, holder, takes_lane }: &InLane) -> Objection {
    let name = &holder.name;
    if *takes_lane {
        let remedy = format!(
            "Ask with `signalbox send {name} \"...\"`, or make your own with `signalbox lane new NAME`."
        );
        let objection =
            Objection::new(Stance::Refuse, place, format!("{name} holds the lane {lane}."));
        // Leave to work in a lane is no leave to take it.
        return Objection { needs: Vec::new(), ..objection.remedy(remedy) };
    }
    let cause =
        format!("{} is in the lane {lane}, which {} holds.", place.path, holder.described());
    let stance = if holder.lenient { Stance::Notice } else { Stance::Ask };
    let met = Meeting::collision(holder.id, format!("lane {lane}"))
        .with_news(format!("wrote {} in your lane {lane}.", place.path));
    let remedy = format!(
        "Work in your own checkout, make a lane with `signalbox lane new NAME`, or ask with `signalbox send {name} \"...\"`."
    );
    Objection::new(stance, place, cause).remedy(remedy).meeting(met)
}

fn stray(Stray { place, lane }: &Stray) -> Objection {
    let cause = format!(
        "you wrote {} in the main checkout, but you hold the lane at {}. If it was meant for the lane, move it there.",
        place.path,
        lane.display()
    );
    Objection::new(Stance::Notice, place, cause)
}
