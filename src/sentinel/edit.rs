//! The rules for writing one file: zones, lanes, holds and stale writes.

use std::time::Duration;

use super::authorship::{Part, is_telling};
use super::{Finding, Meeting, Peer, Stance, quote};
use crate::model::change::{Footprint, Hold, Place};
use crate::model::diff::Hunk;
use crate::model::ids::Seq;
use crate::model::request::Rule;
use crate::model::text::{cut, inline, shell_word, some_of};
use crate::model::time::brief;
use crate::model::zone::{Mode, Zone};

const LINES_SHOWN: usize = 20;

pub struct Write<'a> {
    pub place: &'a Place,
    pub footprint: &'a Footprint,
    /// It replaces the file with content made earlier, rather than changing what is there.
    pub wholesale: bool,
}

fn patience(place: &Place, peer: &Peer) -> String {
    let (path, name) = (shell_word(&cut(&place.path, 90)), &peer.name);
    format!(
        "Do not write it another way. Work elsewhere, wait with `signalbox wait {path}`, \
         or ask with `signalbox send {name} \"...\"`."
    )
}

/// `zone` covers the file and is `peer`'s.
pub fn in_zone(
    write: &Write<'_>,
    zone: &Zone,
    peer: &Peer,
    remaining: Duration,
) -> Option<Finding> {
    let touched = write.footprint.symbols.iter().map(String::as_str);
    if !write.footprint.whole && !zone.pattern.covers_symbol(touched) {
        return None;
    }
    let why =
        if zone.reason.is_empty() { String::new() } else { format!(": {}", quote(&zone.reason)) };
    let (path, pattern) = (&write.place.path, &zone.pattern);
    let cause = format!(
        "{path} is in {}'s zone {pattern} ({}, {} left){why}.",
        peer.name,
        zone.mode,
        brief(remaining)
    );
    let stance =
        if zone.mode == Mode::Block && !peer.lenient { Stance::Ask } else { Stance::Notice };
    let news = Some(format!("wrote {path}, in your zone {pattern}."));
    let met = Meeting {
        peer: peer.id,
        claim: pattern.to_string(),
        zone: Some(zone.id),
        collides: true,
        news,
    };
    Some(Finding {
        met: Some(met),
        ..Finding::new(Rule::Zone, stance, write.place, cause).remedy(patience(write.place, peer))
    })
}

pub fn in_lane(place: &Place, lane: &str, holder: &Peer) -> Finding {
    let cause =
        format!("{} is in the lane {lane}, which {} holds.", place.path, holder.described());
    let stance = if holder.lenient { Stance::Notice } else { Stance::Ask };
    let news = Some(format!("wrote {} in your lane {lane}.", place.path));
    let met = Meeting {
        peer: holder.id,
        claim: format!("lane {lane}"),
        zone: None,
        collides: true,
        news,
    };
    let remedy = format!(
        "Work in your own checkout, make a lane with `signalbox lane new NAME`, or ask with `signalbox send {} \"...\"`.",
        holder.name
    );
    Finding { met: Some(met), ..Finding::new(Rule::Lane, stance, place, cause).remedy(remedy) }
}

/// A lane's holder is writing in the main checkout.
pub fn outside_lane(place: &Place, lane: &std::path::Path) -> Finding {
    let cause = format!(
        "you wrote {} in the main checkout, but you hold the lane at {}. If it was meant for the lane, move it there.",
        place.path,
        lane.display()
    );
    Finding::new(Rule::Lane, Stance::Notice, place, cause)
}

/// `hold` is `peer`'s, in the file being written.
pub fn on_hold(write: &Write<'_>, hold: &Hold, peer: &Peer, live: bool) -> Option<Finding> {
    let path = &write.place.path;
    let claim = |footprint: &Footprint| some_of(footprint.patterns(path), 3);
    // Until it lands, another's insertion is not in the content that a wholesale write was made from.
    let same_gap = || {
        hold.pending
            && write.wholesale
            && hold.footprint.lines.iter().any(|gap| write.footprint.lines.contains(gap))
    };
    let met = write
        .footprint
        .meets(&hold.footprint)
        .or_else(|| same_gap().then(|| hold.footprint.clone()));
    let (who, mine) = (peer.described(), claim(write.footprint));
    let (stance, held, cause, news) = match &met {
        Some(met) if live && hold.certain && !peer.lenient => {
            let cause = format!(
                "{} is held by {who}, which is changing it in its current turn.",
                claim(met)
            );
            (
                Stance::Ask,
                met,
                cause,
                Some(format!(
                    "also changed {}, which you hold. Read it again before you edit it.",
                    claim(met)
                )),
            )
        }
        Some(met) => {
            let doubt = if hold.certain { "" } else { "probably " };
            let cause = format!(
                "{} has uncommitted changes, {doubt}by {who}. Keep what they need.",
                claim(met)
            );
            (
                Stance::Notice,
                met,
                cause,
                live.then(|| {
                    format!("also changed {}. Read it again before you edit it.", claim(met))
                }),
            )
        }
        None if live => {
            let cause = format!(
                "{who} is also editing {path}, at {}. Leave that part alone.",
                claim(&hold.footprint)
            );
            (
                Stance::Notice,
                &hold.footprint,
                cause,
                Some(format!(
                    "is also editing {path}, at {mine}. Read it again before you write all of it."
                )),
            )
        }
        None => return None,
    };
    let meeting = Meeting {
        peer: peer.id,
        claim: claim(held),
        zone: None,
        collides: live && met.is_some(),
        news,
    };
    Some(Finding {
        met: Some(meeting),
        ..Finding::new(Rule::Hold, stance, write.place, cause).remedy(patience(write.place, peer))
    })
}

/// `hold` is another subagent's, in the same session.
pub fn beside_sibling(write: &Write<'_>, hold: &Hold) -> Option<Finding> {
    let shared = some_of(write.footprint.meets(&hold.footprint)?.patterns(&write.place.path), 3);
    let cause = format!(
        "two subagents of this session are both changing {shared}. Read it again before you edit it."
    );
    Some(Finding {
        sibling: Some(hold.author),
        ..Finding::new(Rule::Hold, Stance::Notice, write.place, cause)
    })
}

/// Three versions of a file that is about to be written whole.
pub struct Rewrite<'a> {
    /// What the writer last knew of it.
    pub seen: &'a [&'a [u8]],
    pub present: &'a [&'a [u8]],
    pub proposed: &'a [&'a [u8]],
    /// From `present` to `proposed`.
    pub hunks: &'a [Hunk],
    /// The writer did read it, so `seen` is no guess.
    pub was_read: bool,
}

impl Rewrite<'_> {
    /// Whether it loses `part`, made since `seen`, with no sign of knowing that it is there.
    pub fn loses(&self, part: &Part) -> bool {
        let touches =
            |hunk: &&Hunk| hunk.old.start <= part.lines.end && part.lines.start <= hunk.old.end;
        let (theirs, earlier) =
            (&self.present[part.lines.clone()], &self.seen[part.replaced.clone()]);
        self.hunks.iter().filter(touches).any(|hunk| {
            let written = &self.proposed[hunk.new.clone()];
            let puts_back = earlier.iter().any(|line| is_telling(line))
                && written.windows(earlier.len()).any(|run| run == earlier);
            let drops = part.lines.clone().zip(theirs).any(|(at, line)| {
                hunk.old.contains(&at) && is_telling(line) && !self.proposed.contains(line)
            });
            // A change confined to their lines could only be aimed at them.
            let is_aimed = !written.is_empty()
                && part.lines.start <= hunk.old.start
                && hunk.old.end <= part.lines.end;
            puts_back || drops && (written.is_empty() || self.was_read && !is_aimed)
        })
    }

    /// The parts as a diff from what the writer saw.
    pub fn show(&self, parts: &[&Part]) -> String {
        let line = |mark: &str, text: &[u8]| {
            format!("{mark} {}", cut(&inline(String::from_utf8_lossy(text).trim_end()), 160))
        };
        let lines = parts.iter().flat_map(|part| {
            let removed = self.seen[part.replaced.clone()]
                .iter()
                .filter(|_| part.lines.is_empty())
                .map(move |text| line("removed:", text));
            removed.chain(
                part.lines.clone().map(move |at| line(&format!("{}:", at + 1), self.present[at])),
            )
        });
        lines.take(LINES_SHOWN).collect::<Vec<_>>().join("\n")
    }
}

/// A wholesale write would lose `shown`, which `peer` wrote at `seq`.
pub fn stale_write(place: &Place, peer: &Peer, live: bool, seq: Seq, shown: String) -> Finding {
    let path = &place.path;
    let cause = format!(
        "writing all of {path} would undo lines that {} changed and you have not read:",
        peer.described()
    );
    let (stance, repeat) = match live {
        true => (Stance::Refuse, ""),
        false => (
            Stance::RefuseOnce(format!("lines of change {seq}")),
            " If you mean to drop them, repeat the write.",
        ),
    };
    let news = Some(format!(
        "rewrote {path} without your changes to it. `signalbox snapshots {}` lists your version.",
        shell_word(path)
    ));
    let met = Meeting { peer: peer.id, claim: path.clone(), zone: None, collides: true, news };
    let remedy = format!("Read the file again and make your change on top of them.{repeat}");
    Finding {
        shown,
        met: Some(met),
        ..Finding::new(Rule::StaleWrite, stance, place, cause).remedy(remedy)
    }
}

/// A zone that the session wants overlaps `peer`'s at `example`.
pub fn zone_overlap(
    place: &Place,
    wanted: Mode,
    zone: &Zone,
    peer: &Peer,
    example: &str,
) -> Finding {
    let why =
        if zone.reason.is_empty() { String::new() } else { format!(": {}", quote(&zone.reason)) };
    let cause = format!(
        "{} overlaps {}'s zone {} ({}), for one at {example}{why}.",
        place.path, peer.name, zone.pattern, zone.mode
    );
    let blocks = (wanted == Mode::Block || zone.mode == Mode::Block) && !peer.lenient;
    let met = Meeting {
        peer: peer.id,
        claim: zone.pattern.to_string(),
        zone: Some(zone.id),
        collides: true,
        news: None,
    };
    let remedy =
        format!("Claim something narrower, or ask with `signalbox send {} \"...\"`.", peer.name);
    let stance = if blocks { Stance::Refuse } else { Stance::Notice };
    Finding {
        met: Some(met),
        ..Finding::new(Rule::ZoneOverlap, stance, place, cause).remedy(remedy)
    }
}
