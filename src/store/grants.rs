//! Grants: those in force, and those that wait for the operator's word.

use std::collections::HashSet;

use rusqlite::{Row, params};

use super::error::Result;
use super::sql::{Record, Store, Tx, bytes, path, record};
use crate::model::change::Place;
use crate::model::grant::{Cover, Grant};
use crate::model::ids::{CollisionId, RequestId, SessionId};
use crate::model::time::Time;

record!(Grant, |row| { rule; cover: cover(row)? });

/// What the operator is shown, and may say yes to.
#[derive(Clone, Copy)]
pub enum GrantQuestion {
    Request(RequestId),
    /// A refusal that opened no request.
    Collision(CollisionId),
}

impl GrantQuestion {
    /// Its `request` and `collision` columns.
    fn columns(self) -> (Option<RequestId>, Option<CollisionId>) {
        match self {
            Self::Request(id) => (Some(id), None),
            Self::Collision(id) => (None, Some(id)),
        }
    }
}

impl Store {
    /// What a session may pass now.
    pub fn grants(&self, session: SessionId) -> Result<HashSet<Grant>> {
        let sql = "SELECT g.* FROM grants g CROSS JOIN conversations c ON c.id = conversation
                   WHERE until > ? AND session = ?";
        Ok(self.all(sql, params![Time::now(), session])?.into_iter().collect())
    }

    /// What saying yes would grant.
    pub fn grants_asked(&self, question: GrantQuestion) -> Result<Vec<Grant>> {
        self.all("SELECT * FROM grants WHERE request IS ? AND collision IS ?", question.columns())
    }
}

impl Tx<'_> {
    pub fn grant(&self, session: SessionId, grant: &Grant, until: Time) -> Result<()> {
        self.add_grant(session, grant, until, None)
    }

    /// Writes down what saying yes will grant, in place of whatever was asked under it before.
    pub fn ask_for(
        &self,
        session: SessionId,
        grants: &[Grant],
        question: GrantQuestion,
    ) -> Result<()> {
        self.run("DELETE FROM grants WHERE request IS ? AND collision IS ?", question.columns())?;
        grants.iter().try_for_each(|grant| self.add_grant(session, grant, Time(0), Some(question)))
    }

    pub fn grant_asked(&self, question: GrantQuestion, until: Time) -> Result<()> {
        let (request, collision) = question.columns();
        let sql = "UPDATE grants SET until = ? WHERE request IS ? AND collision IS ?";
        self.run(sql, params![until, request, collision]).map(drop)
    }

    fn add_grant(
        &self,
        session: SessionId,
        grant: &Grant,
        until: Time,
        question: Option<GrantQuestion>,
    ) -> Result<()> {
        let (request, collision) = question.map(GrantQuestion::columns).unwrap_or_default();
        let (kind, id, digest) = match &grant.cover {
            Cover::File { holder, .. } => ("file", holder.map(|it| it.0), None),
            Cover::Part { holder, part, .. } => ("part", Some(holder.0), Some(part)),
            Cover::Work { owner, version, .. } => ("work", Some(owner.0), Some(version)),
            Cover::Zone(zone) => ("zone", Some(zone.0), None),
            Cover::Lane(_) => ("lane", None, None),
            Cover::Attempt(key) => ("attempt", None, Some(key)),
        };
        let Place { checkout, path } = match &grant.cover {
            Cover::Lane(root) => Place::new(root, ""),
            cover => cover.place().cloned().unwrap_or_default(),
        };
        let values = params![
            session,
            grant.rule,
            until,
            request,
            collision,
            kind,
            bytes(&checkout),
            path,
            id,
            digest
        ];
        self.run("INSERT INTO grants VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", values).map(drop)
    }
}

fn cover(row: &Row<'_>) -> rusqlite::Result<Cover> {
    Ok(match row.get_ref("kind")?.as_str()? {
        "file" => Cover::File { place: Place::read(row)?, holder: row.get("id")? },
        "part" => Cover::Part {
            place: Place::read(row)?,
            holder: row.get("id")?,
            part: row.get("digest")?,
        },
        "work" => Cover::Work {
            place: Place::read(row)?,
            owner: row.get("id")?,
            version: row.get("digest")?,
        },
        "zone" => Cover::Zone(row.get("id")?),
        "lane" => Cover::Lane(path(row, "checkout")?),
        _ => Cover::Attempt(row.get("digest")?),
    })
}
