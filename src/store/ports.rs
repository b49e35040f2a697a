//! The range of ports that each lane has.

use std::path::Path;

use rusqlite::params;

use super::error::Result;
use super::sql::{Store, Tx, bytes, record};
use crate::model::lane::Ports;

record!(Ports, |row| { first });

impl Store {
    pub fn ports(&self, root: &Path) -> Result<Option<Ports>> {
        self.one("SELECT first FROM ports WHERE root = ?", [bytes(root)])
    }

    /// The variables that tell a program of its checkout's ports, if that has any.
    pub fn port_variables(&self, root: &Path) -> Result<Vec<(&'static str, String)>> {
        Ok(self.ports(root)?.into_iter().flat_map(Ports::variables).collect())
    }
}

impl Tx<'_> {
    /// False if they are another lane's, or if this one has some already.
    pub fn reserve_ports(&self, root: &Path, ports: Ports) -> Result<bool> {
        let sql = "INSERT INTO ports SELECT ?1, ?2
                   WHERE NOT EXISTS (SELECT 1 FROM ports WHERE first = ?1 OR root = ?2)";
        Ok(self.run(sql, params![ports.first, bytes(root)])? > 0)
    }

    pub fn free_ports(&self, root: &Path) -> Result<()> {
        self.run("DELETE FROM ports WHERE root = ?", [bytes(root)]).map(drop)
    }
}
