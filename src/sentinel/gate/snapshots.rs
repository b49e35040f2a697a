//! Snapshot files: Jest's and Vitest's, insta's, syrupy's, and golden and approved files.

use std::collections::{HashMap, HashSet};

use crate::model::gate::{ChangedFile, Check, GateFinding, folder_and_name};
use crate::syntax::suite::TestClaim;

pub fn is_snapshot(path: &str) -> bool {
    let (folder, name) = folder_and_name(path);
    let is_pending = name.ends_with(".new") || name.contains(".received.");
    !is_pending
        && ([".snap", ".ambr", ".golden"].iter().any(|ending| name.ends_with(ending))
            || name.contains(".approved.")
            || folder.split('/').any(|folder| folder == "__snapshots__"))
}

struct SnapshotEntry {
    /// Empty in a file that is one snapshot.
    name: String,
    line: usize,
    value: String,
}

impl SnapshotEntry {
    /// Vitest puts ` > ` between the titles that Jest joins with a space.
    fn key(&self) -> String {
        self.name.replace(" > ", " ")
    }

    fn is_kept_as(&self, new: &Self) -> bool {
        self.value == new.value || is_jest(&self.value) && is_reprint(&self.value, &new.value)
    }
}

fn is_jest(value: &str) -> bool {
    value.starts_with('`')
}

/// As Jest has printed values since version 29.
fn reprinted(value: &str) -> String {
    value.replace("Object {", "{").replace("Array [", "[").replace(r#"\\""#, "\"")
}

/// Whether only the printer changed. Vitest adds an error's class to the message that Jest keeps.
fn is_reprint(old: &str, new: &str) -> bool {
    let [old, new] = [old, new].map(|value| reprinted(value.trim_matches(['`', ';'])));
    let message = || Some(new.strip_prefix('[')?.strip_suffix(']')?.split_once("Error: ")?.1);
    old == new || message().is_some_and(|message| old == format!("\"{message}\""))
}

/// Whether an inline snapshot holds the text of an earlier one, or of an exact comparison.
pub fn pins_the_same(old: &TestClaim, new: &TestClaim) -> bool {
    let text = |claim: &TestClaim| {
        let mut texts = claim.expected.iter().filter_map(|term| term.strip_prefix('"'));
        texts.next().filter(|_| texts.next().is_none()).map(str::to_owned)
    };
    new.matcher == "snapshot"
        && text(old).zip(text(new)).is_some_and(|(from, to)| match &*old.matcher {
            "snapshot" => is_reprint(&from, &to),
            matcher => matcher == "==" && from.lines().map(str::trim).collect::<String>() == to,
        })
}

pub fn compare(files: &[ChangedFile]) -> Vec<GateFinding> {
    let snapshots = files.iter().filter(|file| is_snapshot(&file.path));
    let read: Vec<_> = snapshots.map(|file| (file, versions(file))).collect();
    let mut findings = Vec::new();
    // A snapshot that turns up under a new name has moved with its test.
    let mut arrived = HashSet::new();
    for (_, [old, new]) in &read {
        let known: HashSet<_> = old.iter().map(SnapshotEntry::key).collect();
        let added = new.iter().filter(|entry| !known.contains(&entry.key()));
        arrived.extend(added.map(|entry| reprinted(&entry.value)));
    }
    for (file, [old, new]) in &read {
        let by_name: HashMap<_, _> = new.iter().map(|entry| (entry.key(), entry)).collect();
        for old in old {
            let name = if old.name.is_empty() { String::new() } else { format!(" `{}`", old.name) };
            let (line, what, value) = match by_name.get(&old.key()) {
                Some(new) if !old.is_kept_as(new) => (new.line, "changed", new.value.as_str()),
                None if !arrived.contains(&reprinted(&old.value)) => (old.line, "was removed", ""),
                _ => continue,
            };
            let message = format!("the snapshot{name} {what}");
            let (rule, texts) = (Check::ChangedSnapshot, [&old.value, value]);
            findings.push(GateFinding::new(rule, &file.path, line, &message, texts));
        }
    }
    findings
}

fn versions(file: &ChangedFile) -> [Vec<SnapshotEntry>; 2] {
    let texts = file.texts();
    [(0, &file.old), (1, &file.new)].map(|(side, content)| match (content, &texts) {
        (None, _) => Vec::new(),
        (Some(_), Some(texts)) => entries(&texts[side]),
        (Some(binary), None) => {
            vec![SnapshotEntry { name: String::new(), line: 1, value: binary.id().digest.hex() }]
        }
    })
}

fn entries(text: &str) -> Vec<SnapshotEntry> {
    let mut entries: Vec<SnapshotEntry> = Vec::new();
    for (text, line) in text.lines().zip(1..) {
        let jest = text.strip_prefix("exports[`").and_then(|rest| rest.split_once("`] = "));
        if let Some((name, value)) = jest.or_else(|| Some((text.strip_prefix("# name: ")?, ""))) {
            entries.push(SnapshotEntry { name: name.to_owned(), line, value: value.to_owned() });
        } else if let Some(entry) = entries.last_mut().filter(|_| !text.is_empty()) {
            entry.value.extend(["\n", text]);
        }
    }
    if entries.is_empty() {
        // insta's header says where the assertion is, which is no part of what it expects.
        let body = text.strip_prefix("---\n").and_then(|rest| Some(rest.split_once("\n---\n")?.1));
        let value = body.unwrap_or(text).trim_end().to_owned();
        entries.push(SnapshotEntry { name: String::new(), line: 1, value });
    }
    entries
}
