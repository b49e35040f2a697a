//! What one rule has against one action.

use crate::model::change::Place;
use crate::model::grant::Cover;
use crate::model::ids::{ConversationId, Digest, SessionId, ZoneId};

#[derive(Clone, Debug)]
pub struct Objection {
    pub stance: Stance,
    pub place: Place,
    /// Who, what and why.
    pub cause: String,
    /// What to do now. It is never cut, so a command in it can be run as it stands.
    pub remedy: String,
    /// Lines to show below a refusal.
    pub shown: String,
    /// What the operator would have to grant, all of it, for the action to pass.
    pub needs: Vec<Cover>,
    pub met: Option<Meeting>,
    /// Another subagent of the acting session, which is to be told as well.
    pub sibling: Option<ConversationId>,
    /// It is news each time that it happens, and not only once for each peer and file.
    pub recurs: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stance {
    /// Refuse, and ask the operator: the agent has no remedy of its own.
    Ask,
    Refuse,
    /// Refuse the first time that this, told by the key, is tried.
    RefuseOnce(Digest),
    Notice,
    /// Would have been refused, but has leave.
    Excused,
}

impl Stance {
    pub fn refuses(self) -> bool {
        !matches!(self, Self::Notice | Self::Excused)
    }
}

/// The other party's side of an objection.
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

impl Meeting {
    pub fn collision(peer: SessionId, claim: impl Into<String>) -> Self {
        Self { peer, claim: claim.into(), zone: None, collides: true, news: None }
    }

    pub fn with_news(self, news: String) -> Self {
        Self { news: Some(news), ..self }
    }
}

impl Objection {
    /// One that leave for its file would answer.
    pub fn new(stance: Stance, place: &Place, cause: impl Into<String>) -> Self {
        Self {
            stance,
            place: place.clone(),
            cause: cause.into(),
            remedy: String::new(),
            shown: String::new(),
            needs: vec![Cover::file(place)],
            met: None,
            sibling: None,
            recurs: false,
        }
    }

    pub fn remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: remedy.into(), ..self }
    }

    /// On another party's behalf, so that leave for it passes nobody else's claim.
    pub fn meeting(self, met: Meeting) -> Self {
        let needs = vec![Cover::File { place: self.place.clone(), holder: Some(met.peer) }];
        Self { needs, met: Some(met), ..self }
    }
}
