//! Hook files for worktrees that git did not give them to.
//!
//! Each is hidden by a `.gitignore` beside it that also ignores itself. Git's `info/exclude` would
//! not do: all checkouts share it, so it would hide the main checkout's copy from `git add`.

use std::path::Path;

use super::block::Style;
use super::catalog::{self, InstallLevel};
use super::files::{is_installed, read_config};
use super::options::SetupPart;
use super::piece::{PieceContent, SetupPiece};
use super::site::SetupSite;
use crate::model::session::Runtime;
use crate::os::paths;
use crate::repo::Repo;
use crate::runtimes::{self, Profile};

const IGNORE_FILE: &str = ".gitignore";

/// A lane gets the MCP server if the main checkout has it, or is among the `parts` being wired.
pub fn pieces_for_all(
    site: SetupSite<'_>,
    runtimes: &[Runtime],
    parts: &[SetupPart],
) -> Vec<SetupPiece> {
    let mut all = Vec::new();
    for lane in
        site.repo.checkouts().iter().filter(|lane| lane.root != site.repo.main && !lane.gone)
    {
        for &runtime in runtimes {
            all.extend(pieces(site.repo, &lane.root, runtimes::profile(runtime), parts));
        }
    }
    all
}

/// Nothing where the files are the branch's own, or where they could not be hidden.
pub fn pieces(repo: &Repo, lane: &Path, profile: &Profile, parts: &[SetupPart]) -> Vec<SetupPiece> {
    let file = InstallLevel::Project.hook_file(profile, lane);
    let Some(file) = file.filter(|_| profile.wiring.is_per_checkout) else { return Vec::new() };
    let ignore_file = file.with_file_name(IGNORE_FILE);
    let ignored = read_config(&ignore_file);
    if ignored.as_deref().is_some_and(|text| !matches!(Style::IgnoreList.find(text), Ok(Some(_)))) {
        return Vec::new();
    }
    let pattern = |piece: &SetupPiece| format!("/{}", paths::file_name(&piece.path));
    let is_ours = |piece: &SetupPiece| {
        let is_listed =
            ignored.iter().flat_map(|text| text.lines()).any(|line| line == pattern(piece));
        piece.path.parent() == ignore_file.parent() && (is_listed || !piece.path.exists())
    };
    let mcp = |root| catalog::mcp(profile, InstallLevel::Project, root);
    let mut pieces = catalog::hooks(profile, InstallLevel::Project, lane);
    let is_wired = |main: SetupPiece| is_installed(&main) || parts.contains(&SetupPart::Mcp);
    pieces.extend(mcp(lane).filter(|_| mcp(&repo.main).is_some_and(is_wired)));
    pieces.retain(is_ours);
    if !pieces.is_empty() {
        let mut patterns: Vec<_> = pieces.iter().map(pattern).collect();
        patterns.dedup();
        let body = format!("/{IGNORE_FILE}\n{}", patterns.join("\n"));
        pieces.insert(
            0,
            SetupPiece { path: ignore_file, content: PieceContent::Block(Style::IgnoreList, body) },
        );
    }
    pieces
}
