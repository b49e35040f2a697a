//! Turns a line from the client into a message, or into the error that answers it.

use std::fmt;
use std::io::{self, BufRead, Read};

use rmcp::ErrorData;
use rmcp::model::{ClientJsonRpcMessage, JsonRpcMessage, RequestId};
use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::Value;

use crate::model::json;

const LINE_LIMIT: usize = 4 << 20;

pub enum Incoming {
    Message(Box<ClientJsonRpcMessage>),
    /// It carries the request's id where that can be made out, so that the call does not hang.
    Bad(ErrorData, Option<RequestId>),
    /// Nothing to act on, and nothing that JSON-RPC lets a server answer.
    Ignored,
}

/// Reads the next line. `None` at the end of the input.
pub fn read(input: &mut impl BufRead) -> io::Result<Option<Incoming>> {
    let mut line = Vec::new();
    if input.by_ref().take(LINE_LIMIT as u64 + 1).read_until(b'\n', &mut line)? == 0 {
        return Ok(None);
    }
    if line.len() > LINE_LIMIT && !line.ends_with(b"\n") {
        input.skip_until(b'\n')?;
        let reason = format!("the line is over the limit of {} MiB", LINE_LIMIT >> 20);
        return Ok(Some(Incoming::Bad(ErrorData::invalid_request(reason, None), id_in(&line))));
    }
    Ok(Some(decode(line.trim_ascii())))
}

fn decode(line: &[u8]) -> Incoming {
    if line.is_empty() {
        return Incoming::Ignored;
    }
    match json::parse(line) {
        Ok(value) => classify(&value),
        Err(error) => {
            let reason = format!("the line is not whole JSON: {error}");
            Incoming::Bad(ErrorData::parse_error(reason, None), id_in(line))
        }
    }
}

fn classify(value: &Value) -> Incoming {
    let has = |key| value.get(key).is_some();
    let is_notification = value["method"].is_string() && !has("id");
    // This server asks nothing, so no response is awaited.
    let is_response = !has("method") && (has("result") || has("error"));
    match ClientJsonRpcMessage::deserialize(value) {
        Ok(message @ JsonRpcMessage::Request(_)) => Incoming::Message(Box::new(message)),
        Ok(message @ JsonRpcMessage::Notification(_)) if is_notification => {
            Incoming::Message(Box::new(message))
        }
        _ if is_notification || is_response => Incoming::Ignored,
        _ => Incoming::Bad(
            ErrorData::invalid_request("the line is not a JSON-RPC 2.0 request", None),
            RequestId::deserialize(&value["id"]).ok(),
        ),
    }
}

/// The id of a request that cannot be read to its end, if it comes before the damage.
fn id_in(line: &[u8]) -> Option<RequestId> {
    let mut id = None;
    serde_json::Deserializer::from_slice(line).deserialize_map(IdFinder(&mut id)).ok();
    id
}

/// Writes the id out as it goes, since the parse as a whole is going to fail.
struct IdFinder<'a>(&'a mut Option<RequestId>);

impl<'de> Visitor<'de> for IdFinder<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a request")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while let Some(key) = fields.next_key::<String>()? {
            if key == "id" {
                let id = fields.next_value()?;
                // A number at the very end may have lost digits, and so be another call's id.
                fields.next_key::<IgnoredAny>()?;
                *self.0 = Some(id);
                break;
            }
            fields.next_value::<IgnoredAny>()?;
        }
        Ok(())
    }
}
