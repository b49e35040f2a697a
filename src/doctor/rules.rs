//! What always-on rules cost on every turn, file by file.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

use color_eyre::Result;

use super::exam::Exam;
use crate::model::health::Finding;
use crate::model::text::CHARACTERS_A_TOKEN;
use crate::os::paths;
use crate::runtimes::{Profile, rules};
use crate::setup::{self, SetupSite};

/// Shorter lines, such as headings, repeat by chance.
const SHORTEST_DUPLICATE: usize = 30;
const FILE_LIMIT: usize = 500;

struct RuleFile {
    name: String,
    text: String,
}

pub fn cost(exam: &Exam<'_>) -> Result<Vec<Finding>> {
    let budget = exam.loaded.config.doctor.rules_budget;
    let (mut findings, mut duplicates) = (Vec::new(), BTreeMap::new());
    for (profile, _) in &exam.wired {
        let mut files = always_on(exam.site, profile);
        files.sort_by_key(|file| std::cmp::Reverse(tokens(&file.text)));
        let total: usize = files.iter().map(|file| tokens(&file.text)).sum();
        let each: Vec<_> =
            files.iter().map(|file| format!("{} {}", file.name, tokens(&file.text))).collect();
        let message = format!(
            "{}'s rules cost about {total} tokens a turn, of a budget of {budget}: {}.",
            profile.title,
            each.join(", ")
        );
        if total > budget {
            let fix = "Shorten the largest, or scope them to paths. `[doctor] rules_budget` sets the budget.";
            findings.push(Finding::warn("rules.budget", message, fix));
        } else if total > 0 {
            findings.push(Finding::ok("rules.budget", message));
        }
        duplicates.append(&mut repeats(&files));
    }
    findings.extend(duplicates.into_iter().map(|((first, second), tokens)| {
        let message = format!(
            "{second} repeats about {tokens} tokens of {first}, and both are sent every turn."
        );
        Finding::warn("rules.duplicates", message, "Keep those lines in one of them.")
    }));
    Ok(findings)
}

fn tokens(text: &str) -> usize {
    text.chars().count().div_ceil(CHARACTERS_A_TOKEN)
}

/// The tokens that each pair of files has in common, apart from those that `init` put there.
fn repeats(files: &[RuleFile]) -> BTreeMap<(String, String), usize> {
    let (mut first_in, mut repeats) = (BTreeMap::new(), BTreeMap::new());
    for file in files {
        let lines = file.text.lines().map(str::trim);
        for line in
            lines.filter(|line| line.len() >= SHORTEST_DUPLICATE && !setup::PROTOCOL.contains(line))
        {
            let is_prose = line.contains(char::is_alphabetic) && !line.starts_with("globs:");
            let first = *first_in.entry(line).or_insert(&file.name);
            if is_prose && *first != file.name {
                *repeats.entry((first.clone(), file.name.clone())).or_default() += tokens(line);
            }
        }
    }
    repeats
}

fn always_on(site: SetupSite<'_>, profile: &Profile) -> Vec<RuleFile> {
    let sources = &profile.rules;
    let root = &site.repo.main;
    let around = site.surroundings(profile, root);
    let locate = |base: &Path, path: &Path| {
        path.strip_prefix("~").map_or(base.join(path), |rest| site.home.join(rest))
    };
    let in_use = (sources.in_use)(&around);
    let named = in_use.iter().map(String::as_str).chain(sources.others.iter().copied());
    let mut queue: VecDeque<_> = named.map(|file| around.locate(file)).collect();
    if let Some(folder) = &sources.folder {
        let is_on = |path: &PathBuf| {
            setup::read_config(path).is_some_and(|text| (folder.is_always_on)(path, &text))
        };
        queue.extend(files_under(&root.join(folder.path)).into_iter().filter(is_on));
    }
    let (mut seen, mut files) = (BTreeSet::new(), Vec::new());
    while let Some(path) = queue.pop_front().filter(|_| files.len() < FILE_LIMIT) {
        let Some(text) = setup::read_config(&path).filter(|_| seen.insert(paths::resolve(&path)))
        else {
            continue;
        };
        if let Some(folder) = path.parent().filter(|_| sources.follows_imports) {
            queue.extend(rules::imports(&text).map(|import| locate(folder, &import)));
        }
        files.push(RuleFile { name: site.name_of(&path), text });
    }
    files
}

/// Links to folders are not followed, since they can form a loop.
fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let expand = |entry: std::fs::DirEntry| match entry.file_type() {
        Ok(kind) if kind.is_dir() => files_under(&entry.path()),
        _ => vec![entry.path()],
    };
    let mut files: Vec<_> = entries.flat_map(expand).collect();
    files.sort();
    files
}
