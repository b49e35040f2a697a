//! A blocking connection on which nothing waits for ever.
//!
//! The `postgres` crate would do, but it has no way to give up on a server that has gone silent.

use std::time::Duration;

use tokio::runtime::{Builder, Runtime};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::timeout;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Row};

use super::address::Address;
use super::dial::{Connected, dial};
use super::error::{Result, TeamError};

const ANSWER_LIMIT: Duration = Duration::from_secs(15);

pub(super) struct ServerLink {
    client: Client,
    /// The payloads of notifications. It closes when the connection does.
    heard: UnboundedReceiver<String>,
    driver: Driver,
}

impl ServerLink {
    pub fn open(address: &Address) -> Result<Self> {
        let driver = Driver::new()?;
        // Each of its servers has a time limit of its own.
        let Connected { client, heard } = driver.finish(Duration::MAX, dial(address))?;
        Ok(Self { client, heard, driver })
    }

    /// Runs statements that take no parameters.
    pub fn run(&self, sql: &str) -> Result<()> {
        self.driver.finish(ANSWER_LIMIT, async { Ok(self.client.batch_execute(sql).await?) })
    }

    /// With the types given, it takes one round trip.
    pub fn query(&self, sql: &str, values: &[(&(dyn ToSql + Sync), Type)]) -> Result<Vec<Row>> {
        self.driver.finish(ANSWER_LIMIT, async { Ok(self.client.query_typed(sql, values).await?) })
    }

    /// The payloads of the notifications that have come, waiting up to `patience` for a first.
    pub fn hear(&mut self, patience: Duration) -> Result<Vec<String>> {
        let mut payloads = Vec::new();
        let listening = async { Ok(self.heard.recv_many(&mut payloads, usize::MAX).await) };
        match self.driver.finish(patience, listening) {
            Ok(0) => Err(TeamError::Unreachable("the connection was closed".to_owned())),
            Ok(_) | Err(TeamError::Silent(_)) => Ok(payloads),
            Err(error) => Err(error),
        }
    }
}

/// A runtime that does not wait, as it goes, for a name lookup that hangs.
struct Driver(Option<Runtime>);

impl Driver {
    fn new() -> Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build();
        runtime.map(Some).map(Self).map_err(|error| TeamError::Unreachable(error.to_string()))
    }

    fn finish<T>(&self, limit: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
        let limited = async { timeout(limit, work).await.ok() };
        let outcome = self.0.as_ref().and_then(|runtime| runtime.block_on(limited));
        outcome.unwrap_or(Err(TeamError::Silent(limit)))
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}
