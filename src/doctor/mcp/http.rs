//! MCP over HTTP: a POST for each message, answered by JSON or by a stream of events.

use std::io::{self, BufRead, BufReader};
use std::time::{Duration, Instant};

use color_eyre::eyre::{OptionExt, Report, Result, bail, eyre};
use serde_json::Value;
use ureq::http::{Method, Request, Response, StatusCode, Uri};
use ureq::tls::{Certificate, TlsConfig};
use ureq::{Agent, Body, BodyReader};

use super::handshake::McpChannel;
use crate::os::crypto;

const EVENTS: &str = "text/event-stream";
const SESSION: &str = "mcp-session-id";
const SIZE_LIMIT: u64 = 16 << 20;

/// The server is there, and shows its tools only to a client that has signed in.
#[derive(Debug, thiserror::Error)]
#[error("it answered {0}")]
pub struct WantsLogin(StatusCode);

pub struct HttpChannel {
    agent: Agent,
    url: Uri,
    limit: Duration,
    opened: Instant,
    revision: Option<String>,
    session: Option<String>,
    /// What the last POST was answered with, unless that is a stream.
    answer: Option<Value>,
    events: Option<BufReader<BodyReader<'static>>>,
}

impl HttpChannel {
    pub fn new(url: &str, limit: Duration) -> Result<Self> {
        let url: Uri = url.trim().parse().map_err(|error| eyre!("its URL is wrong: {error}"))?;
        let roots = rustls_native_certs::load_native_certs().certs;
        let tls = TlsConfig::builder()
            .root_certs(roots.iter().map(|root| Certificate::from_der(root).to_owned()).into())
            .unversioned_rustls_crypto_provider(crypto::provider());
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .http_status_as_error(false)
            .max_redirects(0);
        Ok(Self {
            agent: config.build().new_agent(),
            url,
            limit,
            opened: Instant::now(),
            revision: None,
            session: None,
            answer: None,
            events: None,
        })
    }

    fn send(&self, method: Method, message: Option<&Value>) -> Result<Response<Body>> {
        let headers = [
            ("content-type", message.and(Some("application/json"))),
            ("accept", Some("application/json, text/event-stream")),
            ("mcp-method", message.and_then(|message| message["method"].as_str())),
            ("mcp-protocol-version", self.revision.as_deref()),
            (SESSION, self.session.as_deref()),
        ];
        let mut request = Request::builder().method(method).uri(&self.url);
        for (name, value) in headers.into_iter().filter_map(|(name, it)| Some((name, it?))) {
            request = request.header(name, value);
        }
        let left = Some(self.limit.saturating_sub(self.opened.elapsed()));
        let sent = match message {
            Some(message) => {
                let request = self.agent.configure_request(request.body(message.to_string())?);
                self.agent.run(request.timeout_global(left).build())
            }
            None => {
                let request = self.agent.configure_request(request.body(())?);
                self.agent.run(request.timeout_global(left).build())
            }
        };
        sent.map_err(|error| self.explain(error))
    }

    /// Only the server that the operator has trusted is spoken to.
    fn move_to(&mut self, place: &str) -> Result<()> {
        let place: Uri = place.parse().map_err(|_| eyre!("it pointed to something unreadable"))?;
        let mut parts = self.url.clone().into_parts();
        if place.scheme().is_some()
            && (place.scheme() != self.url.scheme() || place.authority() != self.url.authority())
        {
            bail!("it pointed to another server, {place}");
        }
        parts.path_and_query = place.path_and_query().cloned();
        self.url = Uri::from_parts(parts)?;
        Ok(())
    }

    /// The transport of 2024 has every answer in one stream, whose first event says where to post.
    fn open_standing_stream(&mut self) -> Result<bool> {
        let response = self.send(Method::GET, None)?;
        if !is_stream(&response) {
            return Ok(false);
        }
        self.events = Some(reader(response));
        let endpoint = self.next_event()?;
        self.move_to(endpoint.trim()).map(|()| true)
    }

    /// Its data, with a line feed after each line.
    fn next_event(&mut self) -> Result<String> {
        let mut data = String::new();
        while let Some(line) = self.events.as_mut().and_then(|events| events.lines().next()) {
            let line = line.map_err(|error| self.explain(error.into()))?;
            match line.strip_prefix("data:") {
                Some(more) => data.extend([more, "\n"]),
                None if line.is_empty() && !data.is_empty() => return Ok(data),
                None => {}
            }
        }
        bail!("it ended without an answer")
    }

    fn explain(&self, error: ureq::Error) -> Report {
        match error {
            ureq::Error::Timeout(_) => eyre!("it did not answer within {:?}", self.limit),
            ureq::Error::BodyExceedsLimit(_) => eyre!("it sent more than {} MiB", SIZE_LIMIT >> 20),
            ureq::Error::Io(error) => eyre!("it cannot be reached: {error}"),
            other => eyre!("it cannot be reached: {other}"),
        }
    }
}

impl McpChannel for HttpChannel {
    fn say(&mut self, message: &Value) -> Result<()> {
        let mut response = self.send(Method::POST, Some(message))?;
        let is_misplaced = matches!(response.status().as_u16(), 400 | 404 | 405);
        if response.status().is_redirection() {
            self.move_to(header(&response, "location").ok_or_eyre("it pointed nowhere")?)?;
            response = self.send(Method::POST, Some(message))?;
        } else if is_misplaced
            && message["method"] == "initialize"
            && self.open_standing_stream()?
        {
            response = self.send(Method::POST, Some(message))?;
        }
        let status = response.status();
        if matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) {
            bail!(WantsLogin(status));
        }
        self.session = header(&response, SESSION).map(str::to_owned).or(self.session.take());
        if is_stream(&response) {
            self.events = Some(reader(response));
            return Ok(());
        }
        let body = io::read_to_string(reader(response));
        let body = body.map_err(|error| self.explain(error.into()))?;
        self.answer = serde_json::from_str(&body).ok().filter(|it: &Value| it["jsonrpc"] == "2.0");
        match self.answer {
            None if !status.is_success() => bail!("it answered {status}"),
            _ => Ok(()),
        }
    }

    fn hear(&mut self) -> Result<Value> {
        // An event that is not JSON only keeps the stream open.
        let event = |it: &mut Self| Ok(serde_json::from_str(&it.next_event()?).unwrap_or_default());
        self.answer.take().map_or_else(|| event(self), Ok)
    }

    fn speak(&mut self, revision: &str) {
        self.revision = Some(revision.to_owned());
    }
}

impl Drop for HttpChannel {
    fn drop(&mut self) {
        if self.session.is_some() {
            // A server that is not told lets the session expire.
            self.send(Method::DELETE, None).ok();
        }
    }
}

fn header<'a>(response: &'a Response<Body>, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

fn is_stream(response: &Response<Body>) -> bool {
    response.status().is_success() && response.body().mime_type() == Some(EVENTS)
}

fn reader(response: Response<Body>) -> BufReader<BodyReader<'static>> {
    BufReader::new(response.into_body().into_with_config().limit(SIZE_LIMIT).reader())
}
