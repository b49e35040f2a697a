//! The team, in plain words.

use color_eyre::Result;

use super::layout::{ago, section};
use crate::features::team::status::{Contact, Freshness, TeamStatus, Teammate};
use crate::features::team::sync;
use crate::model::quote;
use crate::model::text::{count, inline, some_of};
use crate::model::time::{Time, brief};
use crate::service::project::Project;

const CHANGES_LISTED: usize = 8;
const OVERLAPS_LISTED: usize = 50;

/// What an outage means for something that was just done.
#[derive(Clone, Copy, strum::Display)]
pub enum Meanwhile {
    #[strum(to_string = "This is local-only until the team is in reach")]
    LocalOnly,
    #[strum(to_string = "What is for other machines is queued until the team is in reach")]
    Queued,
}

/// Adds to `words` that they have not left this machine, if that is so.
pub fn with_outage(project: &Project, words: String, meanwhile: Meanwhile) -> Result<String> {
    Ok(match sync::outage(&project.store)? {
        Some(cause) => format!("{words}\n{meanwhile}: {cause}"),
        None => words,
    })
}

pub fn freshness(it: &Freshness) -> String {
    let age =
        it.synced_at.map_or("never synced".to_owned(), |at| format!("synced {} ago", ago(at)));
    let queued = (it.queued > 0).then(|| format!(", {} queued", count(it.queued, "item")));
    let line = format!("Team: {} as {}, {age}{}", it.state, it.clone, queued.unwrap_or_default());
    match &it.error {
        Some(cause) => format!("{line}: {cause}"),
        None if it.followed => line,
        None => {
            format!("{line}. `signalbox team sync --follow` or the control room keeps it current")
        }
    }
}

/// A few words, for a gauge.
pub fn contact(it: &Freshness) -> String {
    match (it.state, it.synced_at) {
        (Contact::Fresh, _) | (_, None) => format!("team {}", it.state),
        (state, Some(at)) => format!("team {state} {}", ago(at)),
    }
}

pub fn status(status: &TeamStatus) -> String {
    let head =
        format!("{}\nRepository {}", freshness(&status.freshness), status.freshness.repository);
    let alone = status.clones.is_empty().then(|| "No other clone has joined.".to_owned());
    let overlaps = status.overlaps.iter().take(OVERLAPS_LISTED);
    let more = status.overlaps.len().saturating_sub(OVERLAPS_LISTED);
    let more = (more > 0).then(|| [String::new(), format!("and {more} more, which --json lists")]);
    let overlaps = overlaps.map(|it| [it.checkout.clone(), it.message.clone()]).chain(more);
    let rest = [
        alone,
        section("Local-only zones", status.local_only.iter().map(|pattern| [quote::path(pattern)])),
        section("Work here that meets a teammate's", overlaps),
    ];
    let sections = [head].into_iter().chain(status.clones.iter().map(teammate));
    sections.chain(rest.into_iter().flatten()).collect::<Vec<_>>().join("\n\n")
}

fn teammate(it: &Teammate) -> String {
    let seen =
        if it.away { format!("last seen {} ago", ago(it.last_seen)) } else { "here".to_owned() };
    let title = inline(&format!("{} on {} ({}), {seen}", it.member, it.machine, it.clone));
    let sessions = it.sessions.iter().map(|session| {
        [
            session.name.clone(),
            session.state.to_string(),
            session.intent.clone().unwrap_or_default(),
        ]
    });
    let zones = it.zones.iter().map(|zone| {
        let left = brief(zone.expires.since(Time::now()));
        let terms = format!("{}, {left} left  {}", quote::path(&zone.pattern), zone.reason);
        [zone.owner.clone(), format!("{} zone", zone.mode), terms]
    });
    let checkouts = it.checkouts.iter().map(|checkout| {
        let place = checkout.branch.as_ref().unwrap_or(&checkout.name);
        [
            place.clone(),
            "changing".to_owned(),
            some_of(checkout.changing.iter().map(quote::path), CHANGES_LISTED),
        ]
    });
    section(&title, sessions.chain(zones).chain(checkouts)).unwrap_or(title)
}
