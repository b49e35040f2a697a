//! The rules for claims that are made by editing: holds, and lines that a whole write would lose.

use crate::model::change::Place;
use crate::model::grant::Cover;
use crate::model::hold::Footprint;
use crate::model::ids::Digest;
use crate::model::text::{shell_word, some_of};
use crate::sentinel::facts::{Facts, OnHold, Peer, StaleLines};
use crate::sentinel::objection::{Meeting, Objection, Stance};

pub fn hold(facts: &Facts) -> Vec<Objection> {
    let object = |write: &OnHold| match &write.holder {
        Some(holder) => on_hold(write, holder, facts.retried.contains(&write.hold.place)),
        None => beside_sibling(write),
    };
    facts.holds.iter().filter_map(object).collect()
}

pub fn hold_facts(facts: &Facts) -> Vec<String> {
    let line = |OnHold { hold, holder, live, .. }: &OnHold| {
        let holder = holder.as_ref().map_or("another subagent", |it| &it.name);
        let turn = if *live { "its current turn" } else { "an earlier turn" };
        let doubt = if hold.certain { "" } else { ", probably" };
        format!("{holder} holds {} from {turn}{doubt}", claim(&hold.footprint, &hold.place))
    };
    facts.holds.iter().map(line).collect()
}

fn claim(footprint: &Footprint, place: &Place) -> String {
    some_of(footprint.patterns(&place.path), 3)
}

fn on_hold(write: &OnHold, holder: &Peer, is_retry: bool) -> Option<Objection> {
    let OnHold { footprint, hold, live, .. } = write;
    let place = &hold.place;
    // Until it lands, another's insertion is not in the content that a wholesale write was made from.
    let fills_same_gap = hold.pending
        && write.wholesale
        && hold.footprint.lines.iter().any(|gap| footprint.lines.contains(gap));
    let shared =
        footprint.meets(&hold.footprint).or_else(|| fills_same_gap.then(|| hold.footprint.clone()));
    let held = claim(shared.as_ref().unwrap_or(&hold.footprint), place);
    let who = holder.described();
    let (stance, cause, news) = match &shared {
        Some(_) if *live && hold.certain && !holder.lenient => (
            Stance::Ask,
            format!("{held} is held by {who}, which is changing it in its current turn."),
            format!("also changed {held}, which you hold. Read it again before you edit it."),
        ),
        Some(_) => {
            let doubt = if hold.certain { "" } else { "probably " };
            (
                Stance::Notice,
                format!("{held} has uncommitted changes, {doubt}by {who}. Keep what they need."),
                format!("also changed {held}. Read it again before you edit it."),
            )
        }
        None if *live => (
            Stance::Notice,
            format!("{who} is also editing {}, at {held}. Leave that part alone.", place.path),
            format!(
                "is also editing {}, at {}. Read it again before you write all of it.",
                place.path,
                claim(footprint, place)
            ),
        ),
        None => return None,
    };
    let met = Meeting {
        collides: *live && shared.is_some(),
        news: live.then_some(news),
        ..Meeting::collision(holder.id, held)
    };
    let objection = Objection::new(stance, place, cause).remedy(holder.patience(place));
    let needs = shared.iter().flat_map(|shared| parts(shared, footprint.whole && !is_retry));
    let needs = needs.map(|part| Cover::Part { place: place.clone(), holder: holder.id, part });
    Some(Objection { needs: needs.collect(), ..objection.meeting(met) })
}

/// What leave has to be given for: each symbol, the lines in none, and replacing or removing the file.
fn parts(shared: &Footprint, takes_file: bool) -> Vec<Digest> {
    // Lines move, so they are not told apart.
    let rest = (shared.whole || !shared.lines.is_empty()).then_some(":lines");
    let symbols = shared.symbols.iter().map(String::as_str);
    let parts = symbols.chain(rest).chain(takes_file.then_some(":file"));
    parts.map(|part| Digest::of(part.as_bytes())).collect()
}

fn beside_sibling(OnHold { footprint, hold, live, .. }: &OnHold) -> Option<Objection> {
    let shared = claim(&footprint.meets(&hold.footprint).filter(|_| *live)?, &hold.place);
    let cause = format!(
        "two subagents of this session are both changing {shared}. Read it again before you edit it."
    );
    Some(Objection {
        sibling: Some(hold.author),
        ..Objection::new(Stance::Notice, &hold.place, cause)
    })
}

pub fn stale_write(facts: &Facts) -> Vec<Objection> {
    facts.stale.iter().map(over_unseen_lines).collect()
}

pub fn stale_write_facts(facts: &Facts) -> Vec<String> {
    facts
        .stale
        .iter()
        .map(|it| format!("{}'s change {} has not been read", it.author.name, it.seq))
        .collect()
}

fn over_unseen_lines(StaleLines { place, author, live, seq, shown }: &StaleLines) -> Objection {
    let path = &place.path;
    let cause = format!(
        "writing all of {path} would undo lines that {} changed and you have not read:",
        author.described()
    );
    let key = Digest(u128::from(seq.0.unsigned_abs()).to_be_bytes());
    let (stance, repeat) = match live {
        true => (Stance::Refuse, ""),
        false => (Stance::RefuseOnce(key), " If you mean to drop them, repeat the write."),
    };
    let met = Meeting::collision(author.id, path).with_news(format!(
        "rewrote {path} without your changes to it. `signalbox snapshots {}` lists your version.",
        shell_word(path)
    ));
    let remedy = format!("Read the file again and make your change on top of them.{repeat}");
    Objection {
        shown: shown.clone(),
        ..Objection::new(stance, place, cause).remedy(remedy).meeting(met)
    }
}
