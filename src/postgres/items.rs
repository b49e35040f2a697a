//! What clones send to the server, and what comes back.

use serde_json::Value;

/// A clone's place on the server.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Seat {
    pub repository: String,
    /// Names the clone among those of its repository, like `ada.laptop`.
    pub label: String,
}

/// Something shared. It replaces its clone's earlier item of the same kind and key.
#[derive(Clone, Debug)]
pub struct SharedItem {
    pub kind: String,
    pub key: String,
    /// The one clone that it is for, if it is not for all.
    pub recipient: Option<String>,
    pub body: Value,
}

/// An item as it comes back from the server. A clone's own come back too, as their receipt.
#[derive(Clone, Debug)]
pub struct Arrival {
    pub revision: i64,
    pub from: String,
    pub kind: String,
    pub key: String,
    pub body: Value,
}

/// What has happened since some revision.
#[derive(Debug)]
pub struct News {
    pub revision: i64,
    /// The server's clock, in Unix milliseconds.
    pub now: i64,
    pub arrivals: Vec<Arrival>,
}
