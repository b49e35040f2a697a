//! Puts the protocol text where each runtime reads it, without hiding any rules of the user's.

use std::path::Path;

use super::block::Style;
use super::files::{is_installed, read_config};
use super::piece::{PieceContent, SetupPiece};
use super::site::SetupSite;
use crate::runtimes::Profile;
use crate::runtimes::rules::SHARED;

pub const PROTOCOL: &str = include_str!("../../assets/protocol.md");
const IMPORT: &str = "@AGENTS.md";

pub fn pieces(site: SetupSite<'_>, profile: &Profile) -> Vec<SetupPiece> {
    let root = &site.repo.main;
    let in_use = (profile.rules.in_use)(&site.surroundings(profile, root));
    in_use.iter().flat_map(|file| reaching(profile, root, file)).collect()
}

/// The pieces for every file that it may have gone into, whatever the settings were then.
pub fn ever_written(site: SetupSite<'_>, profile: &Profile) -> Vec<SetupPiece> {
    let usual = profile.rules.usual.iter().map(|file| block(&site.repo.main, file, PROTOCOL));
    pieces(site, profile).into_iter().chain(usual).collect()
}

/// Its pieces, if it is in any of the runtime's files: that may be one which is no longer read.
pub fn kept_up(site: SetupSite<'_>, profile: &Profile) -> Vec<SetupPiece> {
    let is_wanted = ever_written(site, profile).iter().any(is_installed);
    if is_wanted { pieces(site, profile) } else { Vec::new() }
}

/// What gets the protocol to a runtime that reads `file`.
fn reaching(profile: &Profile, root: &Path, file: &str) -> Vec<SetupPiece> {
    let text = |file: &str| read_config(&root.join(file)).unwrap_or_default();
    let users_part = |file: &str| Style::Markdown.remove(&text(file)).unwrap_or_default();
    let has_rules =
        |file: &&str| !users_part(file).trim_start_matches('\u{feff}').trim().is_empty();
    if !profile.rules.follows_imports || file == SHARED {
        return vec![block(root, file, PROTOCOL)];
    }
    if imports_shared(&users_part(file)) {
        return vec![block(root, SHARED, PROTOCOL)];
    }
    let hiders = profile.rules.hide_shared;
    let would_hide = hiders.contains(&file) && has_rules(&SHARED) && !hiders.iter().any(has_rules);
    match would_hide || imports_shared(&text(file)) {
        true => vec![block(root, file, IMPORT), block(root, SHARED, PROTOCOL)],
        false => vec![block(root, file, PROTOCOL)],
    }
}

fn imports_shared(rules: &str) -> bool {
    rules.lines().any(|line| matches!(line.trim(), IMPORT | "@./AGENTS.md"))
}

fn block(root: &Path, file: &str, body: &str) -> SetupPiece {
    SetupPiece {
        path: root.join(file),
        content: PieceContent::Block(Style::Markdown, body.to_owned()),
    }
}
