//! The rules for commands that act on many files: whose uncommitted work is at stake.

use std::collections::BTreeSet;

use crate::model::change::Place;
use crate::model::grant::Cover;
use crate::model::ids::Digest;
use crate::model::refs::HistoryRewrite;
use crate::model::text::{shell_word, some_of};
use crate::sentinel::facts::{Exposure, Facts, SiblingWork, Stake, Sweep, Unknown, Upheaval};
use crate::sentinel::objection::{Meeting, Objection, Stance};

/// A list of files that is longer than this is not spelled out: no client would pass it on whole.
const LIST_LIMIT: usize = 6000;
const NONE_OWN: &str =
    "None of the files that it takes in are yours alone. Leave them, or name only your own.";

pub fn discard(facts: &Facts) -> Vec<Objection> {
    let unknowns = facts.unknowns.iter().map(|(why, stakes)| unknown(facts, *why, stakes));
    let stashes = facts.sweeps.iter().filter(|it| it.0 == Sweep::Stash).map(|it| &it.1);
    let siblings = facts.discards.iter().chain(stashes).flat_map(|it| from_siblings(&it.siblings));
    let rewrites = facts.upheavals.iter().filter(|it| matches!(it.0, Upheaval::Rewrite(_)));
    let others = unknowns.chain(siblings).chain(rewrites.flat_map(upheaving));
    let discards = facts.discards.iter().flat_map(|it| discarding(it, facts.is_alone));
    discards.chain(others).chain(beyond_keeping(&facts.unkept)).collect()
}

fn beyond_keeping(unkept: &[Place]) -> Option<Objection> {
    let paths = unkept.iter().map(|place| &place.path);
    let key = Digest::of_parts(paths.clone().map(String::as_bytes));
    let cause = format!(
        "no snapshot can keep {}: it is unreadable, or past 1 GiB of large files.",
        some_of(paths, 4)
    );
    let objection = Objection::new(Stance::RefuseOnce(key), unkept.first()?, cause);
    Some(objection.remedy("If it is meant to go for good, repeat this."))
}

pub fn discard_facts(facts: &Facts) -> Vec<String> {
    facts.discards.iter().map(|it| whose(&it.stakes)).collect()
}

fn discarding(Exposure { stakes, own_paths, .. }: &Exposure, is_alone: bool) -> Vec<Objection> {
    let cause =
        format!("this command discards uncommitted work that is not yours: {}.", whose(stakes));
    let narrower = match words(own_paths) {
        _ if own_paths.is_empty() => "Leave it in place".to_owned(),
        Some(own) => format!("Name only your own files ({own})"),
        None => "Name only your own files, which `signalbox blame` shows".to_owned(),
    };
    let (stance, remedy) = if stakes.iter().any(is_blocking) {
        (Stance::Ask, format!("{narrower}, or work apart with `signalbox lane new NAME`."))
    } else if is_alone && stakes.iter().all(|stake| stake.peer.is_predecessor) {
        // To its user, a new chat is the same agent as the last one.
        (Stance::Excused, String::new())
    } else if stakes.iter().any(can_refuse) {
        let repeat = "If the user wants that work gone, repeat the command: a snapshot is kept.";
        (Stance::RefuseOnce(key_of(stakes)), format!("{narrower}. {repeat}"))
    } else {
        (Stance::Notice, String::new())
    };
    let news = |paths: &str| {
        Some(format!(
            "discarded your uncommitted work in {paths}. `signalbox snapshots` lists a copy to restore."
        ))
    };
    for_each_party(
        stakes,
        |place| Objection::new(stance, place, &cause).remedy(&remedy),
        as_shown,
        news,
    )
}

/// The session cannot be asked which of its subagents is right, so trying again decides it.
fn from_siblings(works: &[SiblingWork]) -> Vec<Objection> {
    let cause = format!(
        "one subagent of this session takes away another's uncommitted work, in {}. \
         `signalbox snapshots` lists a copy once it is gone.",
        some_of(works.iter().map(|it| &it.place.path), 4)
    );
    let remedy =
        "Name only the files that you changed. If that work is meant to go, repeat the command.";
    let key = Digest::of_parts(works.iter().map(|it| it.version.0.as_slice()));
    let object = |author| Objection {
        sibling: Some(author),
        ..Objection::new(Stance::RefuseOnce(key), &works[0].place, &cause).remedy(remedy)
    };
    works.iter().map(|it| it.author).collect::<BTreeSet<_>>().into_iter().map(object).collect()
}

/// Nobody is told here of one that goes ahead: the comparison afterwards says what really happened.
fn upheaving((upheaval, stakes): &(Upheaval, Vec<Stake>)) -> Vec<Objection> {
    let stakes: Vec<_> = stakes.iter().filter(|stake| can_refuse(stake)).cloned().collect();
    let apart = "Work on a branch of your own with `signalbox lane new NAME`.";
    let (does, remedy) = match upheaval {
        Upheaval::Rewrite(HistoryRewrite::Amend) => ("amends", "Make a new commit instead."),
        Upheaval::Rewrite(HistoryRewrite::Reset) => ("takes a branch off", apart),
        Upheaval::Rewrite(HistoryRewrite::Rebase | HistoryRewrite::Replay) => ("rebases", apart),
        Upheaval::Rewrite(HistoryRewrite::Delete) => {
            ("deletes the only branch with", "Leave the branch.")
        }
        Upheaval::Switch => ("moves the checkout off", apart),
        Upheaval::Intrusion => ("acts in the middle of", "Wait until it is finished."),
    };
    let cause = format!("this command {does} {}, and that session is at work.", whose(&stakes));
    let objection = |place: &Place| Objection::new(Stance::Ask, place, &cause).remedy(remedy);
    for_each_party(&stakes, objection, as_shown, |_| None)
}

/// Leave for a stake, for as long as it stays as it is.
fn as_shown(stake: &Stake) -> Cover {
    Cover::Work { place: stake.place.clone(), owner: stake.peer.id, version: stake.version }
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
    let moves = facts.upheavals.iter().filter(|it| !matches!(it.0, Upheaval::Rewrite(_)));
    let others = moves.flat_map(upheaving).chain(facts.gitlinks.iter().map(gitlink));
    facts
        .sweeps
        .iter()
        .flat_map(|(kind, exposure)| sweeping(kind, exposure))
        .chain(others)
        .collect()
}

fn gitlink(place: &Place) -> Objection {
    let cause = format!(
        "{} is another checkout, and git stages only a pointer to it. Take that out with `git rm --cached -f -- {}`.",
        place.path,
        shell_word(&place.path)
    );
    Objection { recurs: true, ..Objection::new(Stance::Notice, place, cause) }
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
    // Staging a file that both have changed loses nothing, and the commit is judged in its turn.
    let blocks = |stake: &Stake| is_blocking(stake) && !(*kind == Sweep::Stage && stake.shared);
    let (blocking, carried): (Vec<_>, Vec<_>) = exposure.stakes.iter().cloned().partition(blocks);
    let (stance, stakes) =
        if blocking.is_empty() { (Stance::Notice, carried) } else { (Stance::Refuse, blocking) };
    let cause =
        format!("this command {does} uncommitted work that is not yours: {}.", whose(&stakes));
    let remedy = match kind {
        Sweep::Commit(message) => own_commit(message.as_deref(), exposure),
        _ => narrower_sweep(kind, &exposure.own_paths),
    };
    let recurs = matches!(kind, Sweep::Commit(_));
    let file = |it: &Stake| Cover::File { place: it.place.clone(), holder: Some(it.peer.id) };
    let news = |paths: &str| Some(format!("{did} your uncommitted work in {paths}."));
    for_each_party(
        &stakes,
        |place| Objection { recurs, ..Objection::new(stance, place, &cause).remedy(&remedy) },
        file,
        news,
    )
}

fn own_commit(message: Option<&str>, Exposure { stakes, own_paths, .. }: &Exposure) -> String {
    let shares_a_file = stakes.iter().any(|stake| stake.shared);
    if own_paths.is_empty() && !shares_a_file {
        return NONE_OWN.to_owned();
    }
    let fits =
        |word: &String| word.len() <= 72 && !word.contains(|c: char| c.is_control() || c == '`');
    let message = message.map(shell_word).filter(fits).unwrap_or_else(|| "MESSAGE".to_owned());
    // Git commits whole files, so it would leave out the session's part of a shared one.
    let by_name = words(own_paths).filter(|_| !shares_a_file);
    let by_name = by_name.map(|own| format!(", or `git commit -m {message} -- {own}`"));
    format!(
        "Commit only your own lines: `signalbox commit -m {message}`{}",
        by_name.unwrap_or_default()
    )
}

fn narrower_sweep(kind: &Sweep, own_paths: &[String]) -> String {
    let command = match kind {
        Sweep::Switch => {
            return "Work on the other branch in a checkout of your own: `signalbox lane new NAME`.".to_owned();
        }
        _ if own_paths.is_empty() => return NONE_OWN.to_owned(),
        Sweep::Move | Sweep::Commit(_) => None,
        Sweep::Stage => Some("git add --".to_owned()),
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
    news: impl Fn(&str) -> Option<String>,
) -> Vec<Objection> {
    let parties = by_party(stakes);
    let needs: Vec<_> = stakes.iter().filter(|stake| can_refuse(stake)).map(cover).collect();
    let for_party = |theirs: &Vec<&Stake>| {
        let objection = objection(&parties[0][0].place);
        let claim = paths_in(theirs);
        let met = Meeting {
            collides: objection.stance.refuses(),
            news: news(&claim),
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
