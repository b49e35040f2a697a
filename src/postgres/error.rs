//! Why the server could not be used. No message repeats the connection string.

use std::error::Error;
use std::fmt::Display;
use std::path::Path;
use std::time::Duration;

use tokio_postgres::error::SqlState;

pub(super) type Result<T> = std::result::Result<T, TeamError>;

#[derive(Debug, thiserror::Error)]
pub enum TeamError {
    #[error("the connection string cannot be used: {0}")]
    Address(String),
    #[error("the team's server cannot be reached: {0}")]
    Unreachable(String),
    #[error("the team's server did not answer within {} s", .0.as_secs())]
    Silent(Duration),
    #[error("TLS with the team's server failed: {0}")]
    Tls(String),
    #[error("the team's server refused the login: {0}")]
    Login(String),
    #[error(
        "the team's database has format {found}, and this Signalbox knows formats up to {known}. \
         Nothing was changed; upgrade Signalbox"
    )]
    Newer { found: i32, known: i32 },
    #[error("the team's database does not know this clone; run `signalbox team join` again")]
    Stranger,
    #[error("the team's server said: {0}")]
    Refused(String),
    #[error("the saved connection string cannot be used: {0}")]
    Saved(String),
}

impl TeamError {
    /// Whether waiting may mend it.
    pub fn is_passing(&self) -> bool {
        matches!(self, Self::Unreachable(_) | Self::Silent(_))
    }

    /// Of the failures with and without TLS, the one that says more than that the way was wrong.
    pub(super) fn or_clearer(self, later: Self) -> Self {
        let is_wrong_way = |it: &Self| matches!(it, Self::Login(cause) if cause.contains("pg_hba"));
        if is_wrong_way(&self) && !matches!(later, Self::Tls(_)) { later } else { self }
    }
}

pub(super) fn invalid(why: impl ToString) -> TeamError {
    TeamError::Address(why.to_string())
}

pub(super) fn unusable(file: &Path, why: impl Display) -> TeamError {
    invalid(format!("{}: {why}", file.display()))
}

impl From<tokio_postgres::Error> for TeamError {
    fn from(error: tokio_postgres::Error) -> Self {
        if let Some(said) = error.as_db_error() {
            let message = said.message().to_owned();
            return match said.code().code().get(..2) {
                _ if *said.code() == SqlState::UNDEFINED_TABLE => Self::Stranger,
                Some("28") => Self::Login(message),
                // A lost connection, a lack of resources, or a server that is stopping or starting.
                Some("08" | "53" | "57") => Self::Unreachable(message),
                _ => Self::Refused(message),
            };
        }
        // The library tells its kinds of error apart only in words.
        let (kind, cause) = (error.to_string(), cause_of(&error));
        if kind.contains("TLS") {
            Self::Tls(cause.trim_start_matches("other error: ").to_owned())
        } else if kind.contains("authentication") || cause.contains("password") {
            Self::Login(cause)
        } else if kind.starts_with("invalid") {
            Self::Address(cause)
        } else {
            Self::Unreachable(cause)
        }
    }
}

fn cause_of(error: &dyn Error) -> String {
    error.source().map_or_else(|| error.to_string(), cause_of)
}
