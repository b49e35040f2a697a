//! Reaches one of an address's servers, trying hosts and TLS in libpq's order.

use std::future::poll_fn;
use std::time::Duration;

use tokio::sync::mpsc::{self, UnboundedReceiver};
use tokio::time::timeout;
use tokio_postgres::config::SslMode;
use tokio_postgres::tls::MakeTlsConnect;
use tokio_postgres::{AsyncMessage, Client, Config, NoTls, Socket};

use super::address::Address;
use super::error::{Result, TeamError};
use super::password;
use super::tls::{self, TlsMode};

const CONNECT_LIMIT: Duration = Duration::from_secs(3);

pub(super) struct Connected {
    pub client: Client,
    /// The payloads of notifications. It closes when the connection does.
    pub heard: UnboundedReceiver<String>,
}

pub(super) async fn dial(address: &Address) -> Result<Connected> {
    let mut failure = None;
    for server in address.servers()? {
        match reach(&server).await {
            Ok(connected) => return Ok(connected),
            // A refusal by one server says more than another's silence.
            Err(error) if failure.as_ref().is_none_or(TeamError::is_passing) => {
                failure = Some(error);
            }
            Err(_) => {}
        }
    }
    Err(failure.unwrap_or_else(|| TeamError::Unreachable("it names no host".to_owned())))
}

async fn reach(server: &Address) -> Result<Connected> {
    let mut config = server.config()?;
    let limit = config.get_connect_timeout().copied().unwrap_or(CONNECT_LIMIT);
    config.application_name(server.get("application_name").unwrap_or("signalbox"));
    if let Some(password) = password::find(server) {
        config.password(password);
    }
    let (first, second) = TlsMode::of(server)?.attempts();
    let attempts = async {
        match (attempt(server, config.clone(), first).await, second) {
            (Err(error), Some(second)) if !error.is_passing() => {
                attempt(server, config, second).await.map_err(|later| error.or_clearer(later))
            }
            (outcome, _) => outcome,
        }
    };
    timeout(limit, attempts).await.unwrap_or(Err(TeamError::Silent(limit)))
}

async fn attempt(server: &Address, mut config: Config, mode: SslMode) -> Result<Connected> {
    config.ssl_mode(mode);
    let outcome = match mode {
        SslMode::Disable => connect(&config, NoTls).await,
        _ => connect(&config, tls::connector(server)?).await,
    };
    outcome.map_err(|error| match error {
        TeamError::Login(cause) if cause.contains("password missing") => {
            TeamError::Login(format!("{cause}; {}", password::cure(server)))
        }
        TeamError::Login(cause) if cause.contains("unsupported authentication") => {
            TeamError::Login(format!("{cause}; allow a password or a certificate in pg_hba.conf"))
        }
        error => error,
    })
}

async fn connect<T>(config: &Config, tls: T) -> Result<Connected>
where
    T: MakeTlsConnect<Socket, Stream: Send + 'static>,
{
    let (client, mut connection) = config.connect(tls).await?;
    let (tell, heard) = mpsc::unbounded_channel();
    tokio::spawn(async move {
        while let Some(Ok(message)) = poll_fn(|cx| connection.poll_message(cx)).await {
            if let AsyncMessage::Notification(notification) = message {
                tell.send(notification.payload().to_owned()).ok();
            }
        }
    });
    Ok(Connected { client, heard })
}
