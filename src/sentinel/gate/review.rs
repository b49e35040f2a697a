//! Checks that never fail a change, and the tests that it affects.

use std::collections::{BTreeSet, HashSet};

use super::files::is_code;
use super::manifests;
use super::text::{adds_line_with, find_whole, line_at, words};
use crate::model::api::Family;
use crate::model::diff::{self, Hunk};
use crate::model::gate::{ChangedFile, Check, GateFinding, folder_and_name};
use crate::model::parallel;
use crate::model::text::count;
use crate::syntax::imports::local_imports;
use crate::syntax::language::family_of;
use crate::syntax::suite::files::{is_collected, may_hold_tests};

/// Fewer respaced lines than this are not worth anyone's attention.
const CHURN_FLOOR: usize = 3;
/// Respacing this near a real change is taken to be part of it.
const CHURN_MARGIN: usize = 2;
/// This many files to diff are worth a thread.
const CHURN_SHARE: usize = 8;

/// New dependencies, imports that lead nowhere, and white space changed for no reason.
///
/// `exists` says whether a path is a file or folder after the change.
pub fn review(files: &[ChangedFile], exists: &dyn Fn(&str) -> bool) -> Vec<GateFinding> {
    let mut findings = Vec::new();
    for file in files.iter().filter(|file| file.new.is_some()) {
        let Some([old, new]) = file.texts() else { continue };
        findings.extend(new_dependencies(&file.path, &old, &new).into_iter().flatten());
        findings.extend(unverified_imports(&file.path, &old, &new, exists));
    }
    let churned = parallel::map(files.iter().collect(), CHURN_SHARE, |file| {
        let [old, new] = file.new.as_ref().and(file.texts())?;
        churn(&file.path, &old, &new)
    });
    findings.extend(churned.into_iter().flatten());
    findings
}

fn new_dependencies(path: &str, old: &str, new: &str) -> Option<Vec<GateFinding>> {
    let (before, after) =
        (manifests::dependencies(path, old)?, manifests::dependencies(path, new)?);
    let finding = |name: &String| {
        let is_part = |c: char| c.is_alphanumeric() || "-_/".contains(c);
        let line = line_at(new, find_whole(new, name, is_part).unwrap_or(0));
        let message = format!("`{name}` is a new dependency");
        GateFinding::new(Check::NewDependency, path, line, &message, ["", ""])
    };
    Some(after.difference(&before).map(finding).collect())
}

fn unverified_imports(
    path: &str,
    old: &str,
    new: &str,
    exists: &dyn Fn(&str) -> bool,
) -> Vec<GateFinding> {
    if !adds_line_with(&["'.", "\".", "from .", "mod "], old, new) {
        return Vec::new();
    }
    let mut missing = local_imports(path, new.as_bytes());
    missing.retain(|import| !import.candidates.iter().any(|candidate| exists(candidate)));
    if !missing.is_empty() {
        // One that was there already is most likely of a file that the build makes.
        let known: HashSet<_> =
            local_imports(path, old.as_bytes()).into_iter().map(|import| import.name).collect();
        missing.retain(|import| !known.contains(&import.name));
    }
    let findings = missing.iter().map(|import| {
        let message = format!("`{}` is imported, but there is no such file", import.name);
        GateFinding::new(Check::UnverifiedImport, path, import.line, &message, ["", ""])
    });
    findings.collect()
}

fn churn(path: &str, old: &str, new: &str) -> Option<GateFinding> {
    let (old, new) = (diff::split(old.as_bytes()), diff::split(new.as_bytes()));
    fn ink(lines: &[&[u8]]) -> impl Iterator<Item = u8> {
        lines.iter().copied().flatten().copied().filter(|byte| !byte.is_ascii_whitespace())
    }
    let (mut respaced, real): (Vec<_>, Vec<_>) = diff::hunks(&old, &new)
        .into_iter()
        .partition(|hunk| ink(&old[hunk.old.clone()]).eq(ink(&new[hunk.new.clone()])));
    respaced.retain(|Hunk { new: lines, .. }| {
        let next = real.partition_point(|hunk| hunk.new.end + CHURN_MARGIN < lines.start);
        real.get(next).is_none_or(|hunk| hunk.new.start > lines.end + CHURN_MARGIN)
    });
    let lines: usize = respaced.iter().map(|hunk| hunk.old.len().max(hunk.new.len())).sum();
    let message =
        format!("only white space changed in {}, away from any real change", count(lines, "line"));
    let line = respaced.first()?.new.start + 1;
    (lines >= CHURN_FLOOR)
        .then(|| GateFinding::new(Check::WhitespaceChurn, path, line, &message, ["", ""]))
}

/// The files that went, and did not turn up under another folder or name.
pub fn vanished(files: &[ChangedFile]) -> Vec<GateFinding> {
    let arrived: Vec<_> = files.iter().filter(|file| file.old.is_none()).collect();
    let names: HashSet<_> = arrived.iter().map(|file| folder_and_name(&file.path).1).collect();
    let contents: HashSet<_> = arrived.iter().map(|file| file.bytes()[1]).collect();
    let has_moved = |file: &ChangedFile| {
        names.contains(folder_and_name(&file.path).1) || contents.contains(file.bytes()[0])
    };
    let message = "the file is gone, and nothing on record says why";
    let gone = files.iter().filter(|file| file.new.is_none() && !has_moved(file));
    gone.map(|file| GateFinding::new(Check::VanishedFile, &file.path, 1, message, ["", ""]))
        .collect()
}

/// The test files that changed, are named after changed code, share its Go package or import it.
///
/// `paths` are the repository's files, and `read` gives the content of one.
pub fn affected_tests(
    files: &[ChangedFile],
    paths: &[String],
    read: &dyn Fn(&str) -> Option<Vec<u8>>,
) -> Vec<String> {
    let is_runnable = |file: &&ChangedFile| {
        file.new.is_some()
            && may_hold_tests(&file.path, file.bytes()[1])
            && (is_collected(&file.path) || is_code(&file.path))
    };
    let mut affected: BTreeSet<_> =
        files.iter().filter(is_runnable).map(|file| &file.path).collect();
    let sources: Vec<_> = files
        .iter()
        .map(|file| file.path.as_str())
        .filter(|path| family_of(path).is_some() && !is_collected(path))
        .collect();
    for test in paths.iter().filter(|path| is_collected(path) && !sources.is_empty()) {
        let content = std::cell::LazyCell::new(|| read(test).unwrap_or_default());
        let imports = std::cell::LazyCell::new(|| local_imports(test, &content));
        let covers = |source: &&str| match (family_of(source), family_of(test)) {
            (Some(Family::Go), Some(Family::Go)) => {
                folder_and_name(source).0 == folder_and_name(test).0
            }
            (Some(Family::Python), Some(Family::Python)) if source.ends_with("conftest.py") => {
                test.starts_with(folder_and_name(source).0)
            }
            (Some(a @ (Family::Python | Family::Java | Family::Rust)), Some(b)) if a == b => {
                let text = String::from_utf8_lossy(&content);
                let mut naming = text.lines().filter(|line| {
                    a == Family::Java || line.contains("import ") || line.contains("use ")
                });
                subject(test) == subject(source)
                    || naming.any(|line| words(line).any(|word| word == subject(source)))
            }
            (Some(Family::JavaScript), Some(Family::JavaScript)) => {
                let mut imported = imports.iter().flat_map(|import| &import.candidates);
                subject(test) == subject(source) || imported.any(|path| path == source)
            }
            _ => false,
        };
        if sources.iter().any(covers) {
            affected.insert(test);
        }
    }
    affected.into_iter().cloned().collect()
}

/// What a file is about: `cart` for `cart.ts`, `cart/mod.rs` and `test_cart.py`.
fn subject(path: &str) -> &str {
    let (folder, name) = folder_and_name(path);
    match name.split('.').next().unwrap_or_default() {
        "mod" | "index" | "__init__" => folder_and_name(folder).1,
        stem => ["_test", "Tests", "Test"]
            .iter()
            .fold(stem.trim_start_matches("test_"), |stem, ending| stem.trim_end_matches(ending)),
    }
}
