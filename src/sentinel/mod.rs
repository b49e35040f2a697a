//! The rules that turn an action and the claims into a verdict. `ops` gathers the facts; no I/O here.

pub mod authorship;
pub mod conduct;
pub mod crossing;
pub mod edit;
pub mod footprint;
pub mod gate;
pub mod impact;
pub mod stage;
pub mod tree;
pub mod undo;

use crate::config::{Level, Rules};
use crate::model::change::Place;
use crate::model::ids::{ConversationId, RequestId, SessionId, ZoneId};
use crate::model::request::Rule;
use crate::model::text::{cut, inline};

/// Without the lines that it shows.
const REFUSAL_LIMIT: usize = 599;

/// Another party, as the acting session stands to it.
#[derive(Clone, Debug, PartialEq)]
pub struct Peer {
    pub id: SessionId,
    pub name: String,
    pub task: Option<String>,
    /// Its claims only warn: it launched the acting session, or either may be the other's subagent.
    pub lenient: bool,
}

impl Peer {
    /// Its name, with its task in its own words.
    fn described(&self) -> String {
        match &self.task {
            _ if self.id.is_operator() => "the operator".to_owned(),
            Some(task) => format!("{} (working on {})", self.name, quote(task)),
            None => self.name.clone(),
        }
    }
}

fn quote(text: &str) -> String {
    format!("\"{}\"", cut(&inline(text), 70).replace('"', "'"))
}

#[derive(Clone, Debug, PartialEq)]
pub enum Stance {
    /// Refuse, and ask the operator: the agent has no remedy of its own.
    Ask,
    Refuse,
    /// Refuse the first time that this, told by the key, is tried.
    RefuseOnce(String),
    Notice,
    /// Would have been refused, but has leave.
    Excused,
}

impl Stance {
    pub fn refuses(&self) -> bool {
        !matches!(self, Self::Notice | Self::Excused)
    }
}

/// One rule's objection to one action.
#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: Rule,
    pub stance: Stance,
    pub place: Place,
    /// Who, what and why.
    pub cause: String,
    /// What to do now.
    pub remedy: String,
    /// Lines to show below a refusal.
    pub shown: String,
    pub met: Option<Meeting>,
    /// Another subagent of the acting session, which is to be told as well.
    pub sibling: Option<ConversationId>,
    /// A refused write, tried again from an inline script.
    pub is_retry: bool,
}

/// The other party's side of a finding.
#[derive(Clone, Debug)]
pub struct Meeting {
    pub peer: SessionId,
    pub claim: String,
    pub zone: Option<ZoneId>,
    /// Whether it counts as a collision even when the action is allowed.
    pub collides: bool,
    /// What the peer is told if the action goes ahead, after the acting session's name.
    pub news: Option<String>,
}

impl Finding {
    fn new(rule: Rule, stance: Stance, place: &Place, cause: String) -> Self {
        Self {
            rule,
            stance,
            place: place.clone(),
            cause,
            remedy: String::new(),
            shown: String::new(),
            met: None,
            sibling: None,
            is_retry: false,
        }
    }

    fn remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: remedy.into(), ..self }
    }

    /// The subjects under which leave for this can have been granted.
    fn subjects(&self) -> impl Iterator<Item = String> {
        let zone = self.met.as_ref().and_then(|met| met.zone).map(zone_subject);
        let lane = (self.rule == Rule::Lane).then(|| self.place.checkout.display().to_string());
        [file_subject(&self.place)].into_iter().chain(zone).chain(lane)
    }

    pub fn refusal(&self, request: Option<RequestId>) -> String {
        let heading = match self.rule {
            Rule::Zone | Rule::Lane | Rule::ZoneOverlap => "ZONE BLOCKED",
            Rule::Hold | Rule::Overwrite | Rule::Vanished => "SENTINEL COLLISION",
            Rule::StaleWrite => "SENTINEL COLLISION (stale write)",
            Rule::Discard => "SENTINEL COLLISION (discard)",
            Rule::Sweep => "SENTINEL COLLISION (sweep)",
            Rule::Test => "ASSERTION-CONFLICT",
            Rule::Frozen => "FROZEN",
            Rule::Scope => "SCOPE-EXPAND",
            Rule::Intent => "INTENT-REQUIRED",
            Rule::Stage => "STAGE BLOCKED",
            Rule::Pause => "PAUSED",
            Rule::Disarm => "SIGNALBOX PROTECTED",
        };
        let asked = request
            .map(|id| format!(" The operator can allow it: request {id}"))
            .unwrap_or_default();
        // The remedy is what the agent acts on, so it is the cause that gives way.
        let remedy = cut(&self.remedy, 330);
        let room = REFUSAL_LIMIT - heading.len() - remedy.chars().count() - asked.len() - 3;
        let (cause, gap) =
            (cut(&inline(&self.cause), room), if self.shown.is_empty() { " " } else { "\n" });
        let shown = if self.shown.is_empty() { String::new() } else { format!("\n{}", self.shown) };
        format!("{heading}: {cause}{shown}{gap}{remedy}{asked}")
    }

    pub fn notice(&self) -> String {
        let heading = if matches!(self.rule, Rule::Zone | Rule::Lane | Rule::ZoneOverlap) {
            "ZONE WARNING"
        } else {
            "NOTICE"
        };
        format!("{heading}: {}", cut(&inline(&self.cause), REFUSAL_LIMIT))
    }
}

pub fn file_subject(place: &Place) -> String {
    place.on_disk().display().to_string()
}

pub fn zone_subject(zone: ZoneId) -> String {
    format!("zone {zone}")
}

/// What can soften a finding.
pub struct Leeway<'a> {
    pub rules: &'a Rules,
    /// The operator has run `off`.
    pub off: bool,
    pub grants: &'a [(Rule, String)],
    /// This is a duplicate of a refused call, and not the agent trying again.
    pub duplicate: bool,
}

/// Applies policy and grants. If anything still refuses, the weightiest refusal comes first.
pub fn weigh(mut findings: Vec<Finding>, leeway: &Leeway<'_>) -> Vec<Finding> {
    findings.retain(|finding| leeway.rules.level(finding.rule.setting()) != Level::Off);
    for finding in findings.iter_mut().filter(|finding| finding.stance.refuses()) {
        let granted = |subject: &String| {
            leeway.grants.iter().any(|grant| (grant.0, &grant.1) == (finding.rule, subject))
        };
        let is_repeat =
            matches!(&finding.stance, Stance::RefuseOnce(key) if granted(key) && !leeway.duplicate);
        if is_repeat || finding.subjects().any(|subject| granted(&subject)) {
            finding.stance = Stance::Excused;
        } else if leeway.off || leeway.rules.level(finding.rule.setting()) == Level::Warn {
            finding.stance = Stance::Notice;
        }
    }
    findings.sort_by_key(|finding| {
        (!finding.stance.refuses(), matches!(finding.stance, Stance::RefuseOnce(_)), finding.rule)
    });
    findings
}
