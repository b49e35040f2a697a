//! The rules for commands that act on many files: whose uncommitted work is at stake.

use crate::model::change::Place;
use crate::model::grant::Cover;
use crate::model::ids::Digest;
use crate::model::text::{shell_word, some_of};
use crate::sentinel::facts::{Exposure, Facts, Stake, Sweep, Unknown};
use crate::sentinel::objection::{Meeting, Objection, Stance};

/// A list of files that is longer than this is not spelled out: no client would pass it on whole.
const LIST_LIMIT: usize = 6000;

pub fn discard(facts: &Facts) -> Vec<Objection> {
    let unknowns = facts.unknowns.iter().map(|(why, stakes)| unknown(facts, *why, stakes));
    facts.discards.iter().flat_map(discarding).chain(unknowns).collect()
}

pub fn discard_facts(facts: &Facts) -> Vec<String> {
    facts.discards.iter().map(|it| whose(&it.stakes)).collect()
}

fn discarding(Exposure { stakes, own_paths }: &Exposure) -> Vec<Objection> {
    let cause =
        format!("this command discards uncommitted work that is not yours: {}.", whose(stakes));
    let narrower = match words(own_paths) {
        _ if own_paths.is_empty() => "Leave it in place".to_owned(),
        Some(own) => format!("Name only your own files ({own})"),
        None => "Name only your own files, which `signalbox blame` shows".to_owned(),
    };
    let (stance, remedy) = if stakes.iter().any(is_blocking) {
        (Stance::Ask, format!("{narrower}, or work apart with `signalbox lane new NAME`."))
    } else if stakes.iter().any(can_refuse) {
        let repeat = "If the user wants that work gone, repeat the command: a snapshot is kept.";
        (Stance::RefuseOnce(key_of(stakes)), format!("{narrower}. {repeat}"))
    } else {
        (Stance::Notice, String::new())
    };
    let work = |it: &Stake| Cover::Work {
        place: it.place.clone(),
        owner: it.peer.id,
        version: it.version,
    };
    let news = |paths: &str| {
        format!(
            "discarded your uncommitted work in {paths}. `signalbox snapshots` lists a copy to restore."
        )
    };
    for_each_party(
        stakes,
        |place| Objection::new(stance, place, &cause).remedy(&remedy),
        work,
        news,
    )
}

fn unknown(facts: &Facts, why: Unknown, stakes: &[Stake]) -> Objection {
    let place = Place::new(&facts.checkout, "");
    let unchecked = match why {
        Unknown::Checkout => {
            "Signalbox could not tell which checkout this command ran in, so it took a snapshot and did not check it. \
             Other sessions may have uncommitted work there: use `git -C PATH` or a plain `cd PATH`."
        }
        Unknown::Rest if stakes.iter().any(is_blocking) => {
            let cause = format!(
                "this command is too long or too deeply nested to check, and others are at work here: {}.",
                whose(stakes)
            );
            let remedy =
                "Split it up. If it leaves their work alone, repeat it: a snapshot is kept.";
            return Objection::new(Stance::RefuseOnce(key_of(stakes)), &place, cause)
                .remedy(remedy);
        }
        Unknown::Rest => {
            "this command was too long or too deeply nested to check, so Signalbox took a snapshot first."
        }
    };
    Objection::new(Stance::Notice, &place, unchecked)
}

pub fn sweep(facts: &Facts) -> Vec<Objection> {
    facts.sweeps.iter().flat_map(|(kind, exposure)| sweeping(kind, exposure)).collect()
}

pub fn sweep_facts(facts: &Facts) -> Vec<String> {
    facts.sweeps.iter().map(|(_, exposure)| whose(&exposure.stakes)).collect()
}

fn sweeping(kind: &Sweep, exposure: &Exposure) -> Vec<Objection> {
    let (does, did) = match kind {
        Sweep::Stage => ("stages", "staged"),
        Sweep::Commit(_) => ("commits", "committed"),
        Sweep::Stash => ("stashes", "stashed"),
        Sweep::Switch => ("moves the checkout under", "moved the checkout under"),
        Sweep::Move => ("moves", "moved"),
        Sweep::Format(_) => ("reformats", "reformatted"),
    };
    let blocks = |stake: &Stake| is_blocking(stake) && !(kind.may_share() && stake.shared);
    let (blocking, carried): (Vec<_>, Vec<_>) = exposure.stakes.iter().cloned().partition(blocks);
    let (stance, stakes) =
        if blocking.is_empty() { (Stance::Notice, carried) } else { (Stance::Refuse, blocking) };
    let cause =
        format!("this command {does} uncommitted work that is not yours: {}.", whose(&stakes));
    let remedy = narrower_sweep(kind, &exposure.own_paths);
    let file = |it: &Stake| Cover::File { place: it.place.clone(), holder: Some(it.peer.id) };
    let news = |paths: &str| format!("{did} your uncommitted work in {paths}.");
    for_each_party(
        &stakes,
        |place| Objection::new(stance, place, &cause).remedy(&remedy),
        file,
        news,
    )
}

fn narrower_sweep(kind: &Sweep, own_paths: &[String]) -> String {
    let command = match kind {
        Sweep::Switch => {
            return "Work on the other branch in a checkout of your own: `signalbox lane new NAME`.".to_owned();
        }
        _ if own_paths.is_empty() => {
            return "None of the files that it takes in are yours alone. Leave them, or name only your own.".to_owned();
        }
        Sweep::Move => None,
        Sweep::Stage => Some("git add --".to_owned()),
        Sweep::Commit(message) => {
            let fits = |word: &String| {
                word.len() <= 72 && !word.contains(|c: char| c.is_control() || c == '`')
            };
            let message = message.as_deref().map(shell_word).filter(fits);
            Some(format!("git commit -m {} --", message.as_deref().unwrap_or("MESSAGE")))
        }
        Sweep::Stash => Some("git stash push -u --".to_owned()),
        Sweep::Format(command) => Some(command.clone()),
    };
    match (command, words(own_paths)) {
        (Some(command), Some(own)) => format!("Limit it to your own files: `{command} {own}`"),
        (None, Some(own)) => format!("Move only your own files ({own})."),
        (_, None) => "Limit it to your own files, which `signalbox blame` shows.".to_owned(),
    }
}

fn can_refuse(stake: &Stake) -> bool {
    stake.certain && !stake.peer.lenient
}

fn is_blocking(stake: &Stake) -> bool {
    stake.live && can_refuse(stake)
}

/// The same for as long as the same work is at stake.
fn key_of(stakes: &[Stake]) -> Digest {
    Digest::of_parts(
        stakes.iter().flat_map(|stake| [stake.place.path.as_bytes(), &stake.version.0]),
    )
}

/// An objection for each party. All are filed under one file, so that they make one request, and
/// each needs leave for every stake.
fn for_each_party(
    stakes: &[Stake],
    objection: impl Fn(&Place) -> Objection,
    cover: impl Fn(&Stake) -> Cover,
    news: impl Fn(&str) -> String,
) -> Vec<Objection> {
    let parties = by_party(stakes);
    let needs: Vec<_> = stakes.iter().filter(|stake| can_refuse(stake)).map(cover).collect();
    let for_party = |theirs: &Vec<&Stake>| {
        let objection = objection(&parties[0][0].place);
        let claim = paths_in(theirs);
        let met = Meeting {
            collides: objection.stance.refuses(),
            news: Some(news(&claim)),
            ..Meeting::collision(theirs[0].peer.id, claim)
        };
        Objection { needs: needs.clone(), met: Some(met), ..objection }
    };
    parties.iter().map(for_party).collect()
}

/// Each party's stakes: those with live work first, and the operator's last.
fn by_party(stakes: &[Stake]) -> Vec<Vec<&Stake>> {
    let mut ordered: Vec<_> = stakes.iter().collect();
    ordered.sort_by_key(|stake| (!stake.live, stake.peer.id.is_operator()));
    let mut parties: Vec<Vec<&Stake>> = Vec::new();
    for stake in ordered {
        match parties.iter_mut().find(|theirs| theirs[0].peer.id == stake.peer.id) {
            Some(theirs) => theirs.push(stake),
            None => parties.push(vec![stake]),
        }
    }
    parties
}

fn paths_in(stakes: &[&Stake]) -> String {
    some_of(stakes.iter().map(|stake| &stake.place.path), 4)
}

fn whose(stakes: &[Stake]) -> String {
    let each = by_party(stakes).into_iter().map(|theirs| {
        let peer = &theirs[0].peer;
        let owner = if peer.id.is_operator() { "the operator" } else { &peer.name };
        format!("{owner}'s {}", paths_in(&theirs))
    });
    each.collect::<Vec<_>>().join("; ")
}

/// All of the paths as shell words, or none: a command with only some would do part of the job.
fn words(paths: &[String]) -> Option<String> {
    let words = paths.iter().map(|path| shell_word(path)).collect::<Vec<_>>().join(" ");
    (words.len() <= LIST_LIMIT && !words.contains(char::is_control)).then_some(words)
}
