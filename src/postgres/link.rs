//! A blocking connection on which nothing waits for ever.
//!
//! The `postgres` crate would do, but it has no way to give up on a server that has gone silent.

use std::future::poll_fn;
use std::time::Duration;

use tokio::runtime::{Builder, Runtime};
use tokio::sync::mpsc::{self, UnboundedReceiver};
use tokio::time::timeout;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{AsyncMessage, Client, Row};

use super::address::Address;
use super::error::{Result, TeamError};
use super::{password, tls};

const CONNECT_LIMIT: Duration = Duration::from_secs(3);
const ANSWER_LIMIT: Duration = Duration::from_secs(15);

pub(super) struct ServerLink {
    client: Client,
    /// The payloads of notifications. It closes when the connection does.
    heard: UnboundedReceiver<String>,
    driver: Driver,
}

impl ServerLink {
    pub fn open(address: &Address) -> Result<Self> {
        let (mut config, (mode, connector)) = (address.config()?, tls::connector(address)?);
        if let Some(password) = password::find(address) {
            config.password(password);
        }
        let each = config.get_connect_timeout().copied().unwrap_or(CONNECT_LIMIT);
        let name = address.get("application_name").unwrap_or("signalbox");
        config.ssl_mode(mode).connect_timeout(each).application_name(name);
        let hosts = u32::try_from(config.get_hosts().len()).unwrap_or(1);
        let (driver, (tell, heard)) = (Driver::new()?, mpsc::unbounded_channel());
        let client = driver.finish(each.saturating_mul(hosts), async {
            let (client, mut connection) = config.connect(connector).await?;
            tokio::spawn(async move {
                while let Some(Ok(message)) = poll_fn(|cx| connection.poll_message(cx)).await {
                    if let AsyncMessage::Notification(notification) = message {
                        tell.send(notification.payload().to_owned()).ok();
                    }
                }
            });
            Ok(client)
        })?;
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
