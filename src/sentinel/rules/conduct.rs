//! The rules that need no other party: keeping to a pause, and leaving Signalbox switched on.

use crate::model::change::Place;
use crate::sentinel::facts::{Disarming, Facts};
use crate::sentinel::objection::{Objection, Stance};

pub const PROTECTED: &str = "SIGNALBOX PROTECTED";
pub const ASK_OPERATOR: &str = "Say what you need with `signalbox send operator \"...\"`.";
const OPERATOR_COMMANDS: &[&str] = &[
    "approve",
    "scope",
    "reject",
    "pause",
    "resume",
    "off",
    "on",
    "trust",
    "uninstall",
    "reply",
    "open",
    "rename",
    "start",
    "launch",
    "dispatch",
    "dispatched",
];

pub fn pause(facts: &Facts) -> Vec<Objection> {
    let cause = "the operator has paused this session, so it may read but not write or run commands that could.";
    let objection = || {
        Objection::new(Stance::Refuse, &Place::new(&facts.checkout, ""), cause)
            .remedy("Stop and say where you are. You will be told when you may go on.")
    };
    Vec::from_iter((facts.is_paused && facts.may_write).then(objection))
}

pub fn pause_facts(facts: &Facts) -> Vec<String> {
    Vec::from_iter(facts.is_paused.then(|| "the session is paused".to_owned()))
}

pub fn disarm(facts: &Facts) -> Vec<Objection> {
    let here = Place::new(&facts.checkout, "");
    let object = |disarming: &Disarming| match disarming {
        Disarming::File(place) => {
            let cause = format!(
                "this would change Signalbox's own hooks, policy or store, in {}, and that is for the operator.",
                place.path
            );
            let remedy = "Leave Signalbox's entries as they are; other settings may be changed with your edit tool.";
            Some(Objection::new(Stance::Ask, place, cause).remedy(remedy))
        }
        Disarming::GitHooks(how) => {
            let cause = format!("`{how}` switches off this repository's git hooks.");
            let remedy = "Run the command without that, and fix what the hooks report.";
            let hooks = Place::new(&facts.checkout, how);
            Some(Objection::new(Stance::Ask, &hooks, cause).remedy(remedy))
        }
        Disarming::Command(arguments) => {
            let cause = operator_only(operator_command(arguments)?);
            Some(Objection::new(Stance::Refuse, &here, cause).remedy(ASK_OPERATOR))
        }
    };
    facts.disarmings.iter().filter_map(object).collect()
}

pub fn disarm_facts(facts: &Facts) -> Vec<String> {
    let line = |disarming: &Disarming| match disarming {
        Disarming::File(place) => format!("{} keeps Signalbox running", place.path),
        Disarming::GitHooks(how) => format!("`{how}` skips git's hooks"),
        Disarming::Command(arguments) => format!("it runs signalbox {}", arguments.join(" ")),
    };
    facts.disarmings.iter().map(line).collect()
}

pub fn operator_only(command: &str) -> String {
    format!("`signalbox {command}` is for the operator only.")
}

/// The part of a Signalbox command line that only the operator may run, if it has one.
fn operator_command(arguments: &[String]) -> Option<&str> {
    let has =
        |option: &str| arguments.iter().any(|argument| argument.split('=').next() == Some(option));
    let mut words =
        arguments.iter().map(String::as_str).filter(|argument| !argument.starts_with('-'));
    Some(match (words.next().unwrap_or_default(), words.next()) {
        _ if has("--help") || has("-h") => return None,
        (verb, _) if OPERATOR_COMMANDS.contains(&verb) => verb,
        ("release", _) if has("--session") => "release --session",
        ("run", Some("approve")) => "run approve",
        ("run", Some("start")) if has("--approve") => "run start --approve",
        ("run", Some("advance")) if has("--force") => "run advance --force",
        ("lane", Some("remove")) if has("--force") => "lane remove --force",
        ("team", Some("join")) => "team join",
        ("team", Some("leave")) => "team leave",
        _ => return None,
    })
}
