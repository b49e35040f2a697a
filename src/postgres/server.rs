//! Everything that is asked of the team's database. After an error, drop the [`Server`].

use std::time::Duration;

use serde_json::Value;
use tokio_postgres::Row;
use tokio_postgres::types::Type;

use super::address::Address;
use super::error::{Result, TeamError};
use super::items::{Arrival, News, Seat, SharedItem};
use super::link::ServerLink;

const MIGRATIONS: &[&str] = &[include_str!("migrations/001_items.sql")];
const FORMAT: i32 = MIGRATIONS.len() as i32;
/// The server ends the turn of a laptop that is shut in the middle of it.
const BEGIN: &str = "BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL statement_timeout = '12s'; SET LOCAL idle_in_transaction_session_timeout = '8s'";

pub struct Server {
    link: ServerLink,
    seat: Seat,
}

impl Server {
    /// Connects as a clone that has joined.
    pub fn connect(address: &Address, seat: Seat) -> Result<Self> {
        let link = ServerLink::open(address)?;
        if format(&link)? < FORMAT {
            migrate(&link)?;
        }
        Ok(Self { link, seat })
    }

    /// Creates or migrates the schema, and seats the clone with this `id`. It keeps a label that
    /// it had before, and otherwise gets the one wished for, numbered if that is taken.
    pub fn join(address: &Address, wish: Seat, id: &str) -> Result<Self> {
        let link = ServerLink::open(address)?;
        migrate(&link)?;
        let Seat { repository, label } = &wish;
        link.query(
            "INSERT INTO signalbox.repositories VALUES ($1) ON CONFLICT DO NOTHING",
            &[(repository, Type::TEXT)],
        )?;
        let mut server = Self { link, seat: wish.clone() };
        server.take_turn()?;
        let rows = server.link.query(
            "INSERT INTO signalbox.clones
             SELECT $1, label, $3
             FROM generate_series(1, 1 + (SELECT count(*) FROM signalbox.clones)) AS n,
                  concat($2, '-' || nullif(n, 1)) AS label
             WHERE label NOT IN (SELECT label FROM signalbox.clones WHERE repository = $1)
             ORDER BY n LIMIT 1
             ON CONFLICT (repository, id) DO UPDATE SET id = excluded.id
             RETURNING label",
            &[(repository, Type::TEXT), (label, Type::TEXT), (&id, Type::TEXT)],
        )?;
        server.seat.label = first(&rows)?.try_get(0)?;
        server.link.run("COMMIT")?;
        Ok(server)
    }

    pub fn seat(&self) -> &Seat {
        &self.seat
    }

    /// Waits until no other clone of the repository is writing, and keeps them out until [`Server::publish`].
    pub fn take_turn(&self) -> Result<()> {
        self.link.run(BEGIN)?;
        let sql = "SELECT 1 FROM signalbox.repositories WHERE repository = $1 FOR UPDATE";
        first(&self.link.query(sql, &[(&self.seat.repository, Type::TEXT)])?).map(drop)
    }

    /// Ends the turn by writing `items` as one revision, and wakes the listeners. It also clears
    /// away what was sent to this clone alone, up to the revision that it has `read`.
    pub fn publish(&self, items: &[SharedItem], read: i64) -> Result<()> {
        if !items.is_empty() {
            let field =
                |of: fn(&SharedItem) -> Option<&str>| items.iter().map(of).collect::<Vec<_>>();
            let bodies: Vec<&Value> = items.iter().map(|item| &item.body).collect();
            self.link.query(
                "WITH next AS (
                     UPDATE signalbox.repositories SET revision = revision + 1
                     WHERE repository = $1 RETURNING revision
                 ), cleared AS (
                     DELETE FROM signalbox.items WHERE repository = $1 AND recipient = $2
                     AND revision <= $7 AND written_at < now() - interval '1 day'
                 ), written AS (
                     INSERT INTO signalbox.items
                     SELECT $1, $2, item.*, revision FROM unnest($3, $4, $5, $6) AS item, next
                     ON CONFLICT (repository, label, kind, key) DO UPDATE
                     SET body = excluded.body, revision = excluded.revision, written_at = now()
                 )
                 SELECT pg_notify('signalbox', $1)",
                &[
                    (&self.seat.repository, Type::TEXT),
                    (&self.seat.label, Type::TEXT),
                    (&field(|item| Some(&item.kind)), Type::TEXT_ARRAY),
                    (&field(|item| Some(&item.key)), Type::TEXT_ARRAY),
                    (&field(|item| item.recipient.as_deref()), Type::TEXT_ARRAY),
                    (&bodies, Type::JSON_ARRAY),
                    (&read, Type::INT8),
                ],
            )?;
        }
        self.link.run("COMMIT")
    }

    /// The items past `revision` that are from this clone or for it. A server that has not come so
    /// far was restored from a backup, and sends all that it has.
    pub fn news(&self, revision: i64) -> Result<News> {
        // One statement, so that the revision and the items are of one moment.
        let rows = self.link.query(
            "SELECT version, r.revision AS latest,
                    (extract(epoch FROM statement_timestamp()) * 1000)::bigint AS now,
                    i.revision, i.label, kind, key, body
             FROM signalbox.format, signalbox.repositories r
             JOIN signalbox.clones c ON c.repository = r.repository AND c.label = $2
             LEFT JOIN signalbox.items i ON i.repository = r.repository
                 AND i.revision > CASE WHEN r.revision < $3 THEN 0 ELSE $3 END
                 AND (recipient IS NULL OR $2 IN (recipient, i.label))
             WHERE r.repository = $1
             ORDER BY i.revision, key",
            &[
                (&self.seat.repository, Type::TEXT),
                (&self.seat.label, Type::TEXT),
                (&revision, Type::INT8),
            ],
        )?;
        let head = first(&rows)?;
        known(head.try_get("version")?)?;
        Ok(News {
            revision: head.try_get("latest")?,
            now: head.try_get("now")?,
            arrivals: rows.iter().filter_map(|row| arrival(row).ok()).collect(),
        })
    }

    pub fn listen(&self) -> Result<()> {
        self.link.run("LISTEN signalbox")
    }

    /// Whether a clone of this repository has published, waiting up to `patience` for one to.
    pub fn wait(&mut self, patience: Duration) -> Result<bool> {
        Ok(self.link.hear(patience)?.contains(&self.seat.repository))
    }
}

/// Fails for the row of nulls that stands for no news, and for a body that is past reading.
fn arrival(row: &Row) -> Result<Arrival> {
    Ok(Arrival {
        revision: row.try_get("revision")?,
        from: row.try_get("label")?,
        kind: row.try_get("kind")?,
        key: row.try_get("key")?,
        body: row.try_get("body")?,
    })
}

fn first(rows: &[Row]) -> Result<&Row> {
    rows.first().ok_or(TeamError::Stranger)
}

fn format(link: &ServerLink) -> Result<i32> {
    known(first(&link.query("SELECT version FROM signalbox.format", &[])?)?.try_get(0)?)
}

fn known(found: i32) -> Result<i32> {
    if found > FORMAT { Err(TeamError::Newer { found, known: FORMAT }) } else { Ok(found) }
}

fn migrate(link: &ServerLink) -> Result<()> {
    link.run(&format!("{BEGIN}; SELECT pg_advisory_xact_lock(hashtext('signalbox'))"))?;
    let sql = "SELECT 1 FROM pg_tables WHERE schemaname = 'signalbox' AND tablename = 'format'";
    let found = if link.query(sql, &[])?.is_empty() { 0 } else { format(link)? };
    for (migration, version) in MIGRATIONS.iter().zip(1..).filter(|(_, version)| *version > found) {
        link.run(&format!("{migration} UPDATE signalbox.format SET version = {version}"))?;
    }
    link.run("COMMIT")
}
