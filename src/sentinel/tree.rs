//! The rules for commands that act on many files: whose uncommitted work is at stake.

use std::path::Path;

use super::{Finding, Meeting, Peer, Stance};
use crate::model::change::Place;
use crate::model::ids::Digest;
use crate::model::request::Rule;
use crate::model::text::{shell_word, some_of};

/// One other party's uncommitted work in one file, or one entry of theirs on the stash.
#[derive(Clone, Debug)]
pub struct Stake {
    pub path: String,
    pub peer: Peer,
    pub live: bool,
    pub certain: bool,
    /// The acting session has changed the file too.
    pub shared: bool,
    /// Tells this work from later work in the same file.
    pub version: Digest,
}

impl Stake {
    fn can_refuse(&self) -> bool {
        self.certain && !self.peer.lenient
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Sweep {
    Stage,
    /// With its message, if that is known.
    Commit(Option<String>),
    Stash,
    Switch,
    Move,
    /// With the command that formats named files.
    Format(String),
}

impl Sweep {
    /// A file that both have changed can only go in whole, so somebody has to be able to commit it.
    pub fn may_share(&self) -> bool {
        matches!(self, Self::Stage | Self::Commit(_))
    }
}

/// `own_paths`, here and in [`sweep`], are the files that the command would be allowed on.
pub fn discard(checkout: &Path, stakes: &[Stake], own_paths: &[String]) -> Vec<Finding> {
    let cause =
        format!("this command discards uncommitted work that is not yours: {}.", whose(stakes));
    let narrower = match own_paths {
        [] => "Leave it in place".to_owned(),
        own => format!("Name only your own files ({})", words(own)),
    };
    let (stance, remedy) = if stakes.iter().any(|stake| stake.live && stake.can_refuse()) {
        (Stance::Ask, format!("{narrower}, or work apart with `signalbox lane new NAME`."))
    } else if stakes.iter().any(Stake::can_refuse) {
        let key = Digest::of_parts(
            stakes.iter().flat_map(|stake| [stake.path.as_bytes(), &stake.version.0]),
        );
        (
            Stance::RefuseOnce(key.hex()),
            format!(
                "{narrower}. If the user wants that work gone, repeat the command: a snapshot is kept."
            ),
        )
    } else {
        (Stance::Notice, String::new())
    };
    let news = |paths: &str| {
        format!(
            "discarded your uncommitted work in {paths}. `signalbox snapshots` lists a copy to restore."
        )
    };
    findings(Rule::Discard, &stance, checkout, stakes, (&cause, &remedy), news)
}

pub fn sweep(
    kind: &Sweep,
    checkout: &Path,
    stakes: &[Stake],
    own_paths: &[String],
) -> Vec<Finding> {
    let (does, did) = match kind {
        Sweep::Stage => ("stages", "staged"),
        Sweep::Commit(_) => ("commits", "committed"),
        Sweep::Stash => ("stashes", "stashed"),
        Sweep::Switch => ("moves the checkout under", "moved the checkout under"),
        Sweep::Move => ("moves", "moved"),
        Sweep::Format(_) => ("reformats", "reformatted"),
    };
    let (blocking, carried): (Vec<_>, Vec<_>) = stakes
        .iter()
        .cloned()
        .partition(|stake| stake.live && stake.can_refuse() && !(kind.may_share() && stake.shared));
    let (stance, stakes) =
        if blocking.is_empty() { (Stance::Notice, carried) } else { (Stance::Refuse, blocking) };
    let remedy = match kind {
        Sweep::Switch => {
            "Work on the other branch in a checkout of your own: `signalbox lane new NAME`."
                .to_owned()
        }
        _ if own_paths.is_empty() => {
            "None of the files that it takes in are yours alone. Leave them, or name only your own."
                .to_owned()
        }
        Sweep::Move => format!("Move only your own files ({}).", words(own_paths)),
        Sweep::Stage => format!("Limit it to your own files: `git add -- {}`", words(own_paths)),
        Sweep::Commit(message) => {
            let fits = |word: &String| {
                word.len() <= 72 && !word.contains(|c: char| c.is_control() || c == '`')
            };
            let message = message.as_deref().map(shell_word).filter(fits);
            format!(
                "Limit it to your own files: `git commit -m {} -- {}`",
                message.as_deref().unwrap_or("MESSAGE"),
                words(own_paths)
            )
        }
        Sweep::Stash => {
            format!("Limit it to your own files: `git stash push -u -- {}`", words(own_paths))
        }
        Sweep::Format(command) => {
            format!("Limit it to your own files: `{command} {}`", words(own_paths))
        }
    };
    let cause =
        format!("this command {does} uncommitted work that is not yours: {}.", whose(&stakes));
    findings(Rule::Sweep, &stance, checkout, &stakes, (&cause, &remedy), |paths| {
        format!("{did} your uncommitted work in {paths}.")
    })
}

/// We could not tell which checkout a discard or a sweep runs in.
pub fn in_the_dark(checkout: &Path) -> Finding {
    let cause = "Signalbox could not tell which checkout this command ran in, so it took a snapshot and did not check it. \
                 Other sessions may have uncommitted work there: use `git -C PATH` or a plain `cd PATH`.";
    Finding::new(Rule::Discard, Stance::Notice, &Place::new(checkout, ""), cause.to_owned())
}

/// A finding for each party, all filed under one file so that one approval covers the command.
fn findings(
    rule: Rule,
    stance: &Stance,
    checkout: &Path,
    stakes: &[Stake],
    (cause, remedy): (&str, &str),
    news: impl Fn(&str) -> String,
) -> Vec<Finding> {
    let parties = by_party(stakes);
    let Some((_, first_paths)) = parties.first() else { return Vec::new() };
    let place = Place::new(checkout, first_paths[0]);
    let finding = |(peer, paths): &(&Peer, Vec<&str>)| {
        let claim = some_of(paths, 4);
        let met = Meeting {
            peer: peer.id,
            news: Some(news(&claim)),
            claim,
            zone: None,
            collides: stance.refuses(),
        };
        Finding {
            met: Some(met),
            ..Finding::new(rule, stance.clone(), &place, cause.to_owned()).remedy(remedy)
        }
    };
    parties.iter().map(finding).collect()
}

/// Each party with its paths: those with live work first, and the operator last.
fn by_party(stakes: &[Stake]) -> Vec<(&Peer, Vec<&str>)> {
    let mut ordered: Vec<_> = stakes.iter().collect();
    ordered.sort_by_key(|stake| (!stake.live, stake.peer.id.is_operator()));
    let mut parties: Vec<(&Peer, Vec<&str>)> = Vec::new();
    for stake in ordered {
        match parties.iter_mut().find(|(peer, _)| peer.id == stake.peer.id) {
            Some((_, paths)) => paths.push(&stake.path),
            None => parties.push((&stake.peer, vec![&stake.path])),
        }
    }
    parties
}

fn whose(stakes: &[Stake]) -> String {
    let each = by_party(stakes).into_iter().map(|(peer, paths)| {
        let owner = if peer.id.is_operator() { "the operator" } else { &peer.name };
        format!("{owner}'s {}", some_of(paths, 4))
    });
    each.collect::<Vec<_>>().join("; ")
}

/// As many whole paths as fit in a remedy, so that the command stays one that can be run.
fn words(paths: &[String]) -> String {
    let mut length = 0;
    let fitting = paths.iter().map(|path| shell_word(path)).take_while(|word| {
        length += word.len() + 1;
        length <= 200
    });
    fitting.collect::<Vec<_>>().join(" ")
}
