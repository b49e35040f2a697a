//! Requests and collisions.

use rusqlite::params;

use super::dialogs::NEXT_ID;
use super::error::Result;
use super::sql::{Record, Store, Tx, bytes, record};
use crate::model::change::Place;
use crate::model::ids::{CollisionId, RequestId, SessionId};
use crate::model::request::{Collision, Request, RequestKind, RequestState, Subject};
use crate::model::rule::Rule;

const REQUESTS: &str =
    "SELECT r.*, session FROM requests r CROSS JOIN conversations c ON c.id = conversation";
const COLLISIONS: &str = "SELECT x.id, at, seq, rule, refused, checkout, path, claim, zone, action, before,
        after, request, resolution, n.session AS newcomer, h.session AS holder
    FROM collisions x CROSS JOIN conversations n ON n.id = x.newcomer CROSS JOIN conversations h ON h.id = x.holder";

record!(Request, |row| { id, state, session, summary, answer, opened_at; subject: subject(row)? });
record!(Collision, |row| {
    id, at, seq, rule, refused, claim, zone, newcomer, holder, action, before, after, request, resolution;
    place: Place::read(row)?
});

impl Store {
    pub fn request(&self, id: RequestId) -> Result<Option<Request>> {
        self.one(&format!("{REQUESTS} WHERE r.id = ?"), [id])
    }

    /// Oldest first.
    pub fn open_requests(&self) -> Result<Vec<Request>> {
        self.all(&format!("{REQUESTS} WHERE state = 'open' ORDER BY r.id"), [])
    }

    /// The open requests for something that `holder` has claimed.
    pub fn requests_against(&self, holder: SessionId) -> Result<Vec<Request>> {
        let against = format!("SELECT request FROM ({COLLISIONS}) WHERE holder = ?");
        self.all(&format!("{REQUESTS} WHERE state = 'open' AND r.id IN ({against})"), [holder])
    }

    /// The latest request that a session has made about this rule and file.
    pub fn last_request(
        &self,
        session: SessionId,
        rule: Rule,
        place: &Place,
    ) -> Result<Option<Request>> {
        let sql = format!(
            "{REQUESTS} WHERE rule = ? AND path = ? AND checkout = ? AND session = ? ORDER BY r.id DESC"
        );
        self.one(&sql, params![rule, place.path, bytes(&place.checkout), session])
    }

    pub fn collision(&self, id: CollisionId) -> Result<Option<Collision>> {
        self.one(&format!("{COLLISIONS} WHERE x.id = ?"), [id])
    }

    /// Newest first.
    pub fn collisions(&self, most: u32) -> Result<Vec<Collision>> {
        self.all(&format!("{COLLISIONS} ORDER BY x.id DESC LIMIT ?"), [most])
    }

    pub fn collisions_behind(&self, request: RequestId) -> Result<Vec<Collision>> {
        self.all(&format!("{COLLISIONS} WHERE request = ? AND resolution IS NULL"), [request])
    }

    /// Work that was overwritten or vanished, and that nobody has settled. Oldest first.
    pub fn open_losses(&self) -> Result<Vec<Collision>> {
        self.all(&format!("{COLLISIONS} WHERE rule IN ('overwrite', 'vanished') AND resolution IS NULL ORDER BY x.id"), [])
    }

    pub fn collisions_at(&self, place: &Place) -> Result<Vec<Collision>> {
        let sql = format!("{COLLISIONS} WHERE path = ? AND checkout = ? ORDER BY x.id");
        self.all(&sql, params![place.path, bytes(&place.checkout)])
    }
}

impl Tx<'_> {
    pub fn add_request(&self, r: &Request) -> Result<RequestId> {
        let sql =
            &format!("INSERT INTO requests VALUES ({NEXT_ID}, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)");
        let Place { checkout, path } = match &r.subject {
            Subject::Landing(root) => Place::new(root, ""),
            subject => subject.place().cloned().unwrap_or_default(),
        };
        let values = params![
            r.subject.kind(),
            r.state,
            r.session,
            r.subject.rule(),
            bytes(&checkout),
            path,
            r.summary,
            r.answer,
            r.opened_at
        ];
        self.insert(sql, values).map(RequestId)
    }

    pub fn settle_request(&self, id: RequestId, state: RequestState, answer: &str) -> Result<()> {
        self.run(
            "UPDATE requests SET state = ?, answer = ? WHERE id = ?",
            params![state, answer, id],
        )
        .map(drop)
    }

    /// Adds it, or brings up to date the unresolved one between the same parties. Returns its id,
    /// and whether it is new.
    pub fn note_collision(&self, c: &Collision) -> Result<(CollisionId, bool)> {
        let same = |known: &Collision| {
            known.resolution.is_none()
                && !known.is_loss()
                && (known.rule, known.newcomer, known.holder) == (c.rule, c.newcomer, c.holder)
                && (known.refused, known.request) == (c.refused, c.request)
        };
        let known = self.collisions_at(&c.place)?.into_iter().find(same).map(|known| known.id);
        let id = self.insert(
            "REPLACE INTO collisions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)",
            params![
                known,
                c.at,
                c.seq,
                c.rule,
                c.refused,
                bytes(&c.place.checkout),
                c.place.path,
                c.claim,
                c.zone,
                c.newcomer,
                c.holder,
                c.action,
                c.before,
                c.after,
                c.request
            ],
        )?;
        Ok((CollisionId(id), known.is_none()))
    }

    pub fn resolve_collision(&self, id: CollisionId, resolution: &str) -> Result<()> {
        self.run("UPDATE collisions SET resolution = ? WHERE id = ?", params![resolution, id])
            .map(drop)
    }
}

fn subject(row: &rusqlite::Row<'_>) -> rusqlite::Result<Subject> {
    let place = Place::read(row)?;
    Ok(match row.get("kind")? {
        RequestKind::Collision => Subject::Collision(row.get("rule")?, place),
        RequestKind::Refusal => Subject::Refusal(row.get("rule")?, place),
        RequestKind::Review => Subject::Review(place),
        RequestKind::Handoff => Subject::Handoff,
        RequestKind::Stage => Subject::Stage,
        RequestKind::Landing => Subject::Landing(place.checkout),
        RequestKind::Clash => Subject::Clash,
    })
}
