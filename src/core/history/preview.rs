//! Shows what a change to a file would be. What git ignores may hold secrets, and is never shown.

use std::path::Path;

use color_eyre::Result;

use crate::model::change::{Content, Place, describe_diff};
use crate::os::files;
use crate::repo::{Repo, git};

pub(super) const WITHHELD: &str = "(git ignores this file, so its content is not shown)\n";

pub fn diff(
    repo: &Repo,
    place: &Place,
    old: &Option<Content>,
    new: &Option<Content>,
) -> Result<String> {
    // A lane that has been removed took its rules along, and the main checkout's are the nearest.
    let checkout = if place.checkout.exists() { &place.checkout } else { &repo.main };
    Ok(match ignored(checkout, &[&place.path])?.is_empty() {
        true => describe_diff(old, new),
        false => WITHHELD.to_owned(),
    })
}

pub(super) fn ignored(checkout: &Path, paths: &[&str]) -> Result<Vec<String>> {
    // Git gives up on the whole list at the first path that is behind a link.
    let is_reachable = |path: &&str| !files::is_behind_link(&Place::new(checkout, *path));
    Ok(git::ignored(checkout, paths.iter().copied().filter(is_reachable))?)
}
