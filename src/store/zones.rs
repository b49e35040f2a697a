//! Zones. Expired ones are still here until someone lapses them, so readers check the time.

use std::time::Duration;

use rusqlite::params;

use super::error::Result;
use super::sql::{Json, Store, Tx, json, new_uid, record};
use crate::model::ids::{ConversationId, SessionId, ZoneId};
use crate::model::time::{Time, millis};
use crate::model::zone::{Terms, Zone};

const COLUMNS: &str = "SELECT z.id, session AS owner, pattern, mode, reason, term, expires";
const WITH_OWNERS: &str = "FROM zones z CROSS JOIN conversations c ON c.id = z.owner";

record!(Zone, |row| {
    id, owner, mode, reason, expires;
    pattern: json(row, "pattern")?, term: Duration::from_millis(row.get::<_, i64>("term")?.unsigned_abs())
});

impl Store {
    pub fn zones(&self) -> Result<Vec<Zone>> {
        self.all(&format!("{COLUMNS} {WITH_OWNERS} ORDER BY z.id"), [])
    }

    pub fn zone(&self, id: ZoneId) -> Result<Option<Zone>> {
        self.one(&format!("{COLUMNS} {WITH_OWNERS} WHERE z.id = ?"), [id])
    }

    pub fn newest_zone(&self) -> Result<ZoneId> {
        Ok(self.value("SELECT max(id) FROM zones", [])?.unwrap_or_default())
    }

    /// The zones that were claimed after the one with this id.
    pub fn zones_after(&self, id: ZoneId) -> Result<Vec<Zone>> {
        self.all(&format!("{COLUMNS} {WITH_OWNERS} WHERE z.id > ?"), [id])
    }

    pub fn zones_of(&self, owner: SessionId) -> Result<Vec<Zone>> {
        let sql = format!(
            "{COLUMNS} FROM conversations c CROSS JOIN zones z ON z.owner = c.id WHERE session = ?"
        );
        self.all(&sql, [owner])
    }

    /// A session's zones that have used up a twentieth of their term.
    pub fn zones_due(&self, owner: SessionId, now: Time) -> Result<Vec<Zone>> {
        let sql = format!(
            "{COLUMNS} FROM conversations c CROSS JOIN zones z ON z.owner = c.id
             WHERE session = ? AND expires - term + term / 20 < ?"
        );
        self.all(&sql, params![owner, now])
    }

    /// The zones whose plain start leads to `path`: the only ones that could cover it.
    pub fn zones_above(&self, path: &str) -> Result<Vec<Zone>> {
        let (path, sql) = (path.to_lowercase(), format!("{COLUMNS} {WITH_OWNERS} WHERE base = ?"));
        let ends = path.match_indices('/').map(|(at, _)| at).chain([0, path.len()]);
        let mut zones = Vec::new();
        for end in ends {
            zones.extend(self.all(&sql, [&path[..end]])?);
        }
        Ok(zones)
    }
}

impl Tx<'_> {
    pub fn add_zone(&self, owner: ConversationId, terms: &Terms) -> Result<ZoneId> {
        let Terms { pattern, mode, reason, term } = terms;
        let (base, expires) = (pattern.base.to_lowercase(), Time::now() + *term);
        let sql = "INSERT INTO zones (uid, owner, base, pattern, mode, reason, term, expires)
                   VALUES (?, ?, ?, ?, ?, ?, ?, ?)";
        let values =
            params![new_uid(), owner, base, Json(pattern), mode, reason, millis(*term), expires];
        self.insert(sql, values).map(ZoneId)
    }

    pub fn set_expiry(&self, id: ZoneId, expires: Time) -> Result<()> {
        self.run("UPDATE zones SET expires = ? WHERE id = ?", params![expires, id]).map(drop)
    }

    pub fn give_zone(&self, id: ZoneId, to: SessionId) -> Result<()> {
        self.run("UPDATE zones SET owner = ? WHERE id = ?", params![to, id]).map(drop)
    }

    /// False if another process dropped it first.
    pub fn drop_zone(&self, id: ZoneId) -> Result<bool> {
        Ok(self.run("DELETE FROM zones WHERE id = ?", [id])? > 0)
    }
}
