//! Keeps each clone's connection string in the user's own config, away from the repository.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::address::Address;
use super::error::{Result, TeamError};
use crate::model::ids::Digest;
use crate::os::files;

pub fn load(git_dir: &Path) -> Result<Address> {
    let file = file(git_dir)?;
    let text = fs::read_to_string(&file).map_err(|error| match error.kind() {
        ErrorKind::NotFound => problem(&file, "it is missing; run `signalbox team join` again"),
        _ => problem(&file, error),
    })?;
    // The parser's own message would quote the line, which may hold the password.
    toml::from_str(&text)
        .map_err(|_| problem(&file, "it is damaged; run `signalbox team join` again"))
}

pub fn save(git_dir: &Path, address: &Address) -> Result<()> {
    let file = file(git_dir)?;
    let text = toml::to_string(address).map_err(|error| problem(&file, error))?;
    files::replace(&file, text.as_bytes(), 0o600).map_err(|error| problem(&file, error))
}

pub fn forget(git_dir: &Path) -> Result<()> {
    let file = file(git_dir)?;
    files::remove(&file).map_err(|error| problem(&file, error))
}

fn file(git_dir: &Path) -> Result<PathBuf> {
    let chosen = std::env::var_os("XDG_CONFIG_HOME").map(PathBuf::from);
    let config = chosen
        .filter(|dir| dir.is_absolute())
        .or_else(|| Some(std::env::home_dir()?.join(".config")))
        .ok_or_else(|| TeamError::Saved("there is no home folder".to_owned()))?;
    let name = Digest::of(git_dir.as_os_str().as_encoded_bytes()).hex();
    Ok(config.join(format!("signalbox/teams/{name}.toml")))
}

fn problem(file: &Path, why: impl std::fmt::Display) -> TeamError {
    TeamError::Saved(format!("{}: {why}", file.display()))
}
