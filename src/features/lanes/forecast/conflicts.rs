//! Describes where two commits conflict: the hunks, and the symbols that they fall in.

use color_eyre::eyre::Result;

use crate::model::change::{Content, bytes_of};
use crate::model::diff::{self, Lines};
use crate::model::forecast::{Excerpt, FileConflict};
use crate::model::text::cut;
use crate::repo::merge::{Unmerged, Workshop};
use crate::syntax::symbols::Outline;

/// Files past this many in one pair are named without their hunks.
const FILE_LIMIT: usize = 50;
const HUNK_LIMIT: usize = 20;
const EXCERPT_LIMIT: usize = 4000;

pub fn find(workshop: &Workshop, commits: [&str; 2]) -> Result<Vec<FileConflict>> {
    let merge = workshop.merge(commits)?;
    let names = merge.unmerged.iter().take(FILE_LIMIT).flat_map(|file| {
        let [ours, theirs] = file.sides.clone().map(Option::unwrap_or_default);
        [format!("{}:{}", merge.tree, file.path), ours, theirs]
    });
    let blobs = workshop.blobs(names.collect())?;
    let mut versions = blobs.as_chunks::<3>().0.iter();
    let files = merge.unmerged.into_iter().map(|Unmerged { path, kind, .. }| {
        let mut file = FileConflict { path, kind, symbols: Vec::new(), hunks: Vec::new() };
        if let Some(versions @ [merged, ours, theirs]) = versions.next()
            && versions.iter().all(|version| version.as_ref().is_some_and(Content::is_text))
        {
            describe(&mut file, bytes_of(merged), [ours, theirs].map(bytes_of), commits);
        }
        file
    });
    Ok(files.collect())
}

fn describe(file: &mut FileConflict, merged: &[u8], sources: [&[u8]; 2], labels: [&str; 2]) {
    let (resolved, mut hunks) = resolve(merged, labels);
    hunks.truncate(HUNK_LIMIT);
    let [ours, theirs] = [0, 1].map(|side| {
        // The merged text has the other side's clean changes too, which shift the lines.
        let shifts = diff::hunks(&resolved[side], &diff::split(sources[side]));
        let symbols = Outline::of(&file.path, sources[side]).symbols;
        let excerpts = hunks.iter().map(|hunk| {
            let lines = diff::follow(&hunk[side], &shifts).unwrap_or_else(|| hunk[side].clone());
            let around = symbols.around(lines.start).filter(|_| lines.is_empty());
            for symbol in lines.clone().filter_map(|line| symbols.at(line)).chain(around) {
                if !file.symbols.contains(&symbol.name) {
                    file.symbols.push(symbol.name.clone());
                }
            }
            let text = resolved[side][hunk[side].clone()].concat();
            Excerpt {
                line: lines.start + 1,
                text: cut(&String::from_utf8_lossy(&text), EXCERPT_LIMIT),
            }
        });
        excerpts.collect::<Vec<_>>()
    });
    file.hunks = ours.into_iter().zip(theirs).map(Into::into).collect();
}

/// The merged lines as resolved for each side in turn, and where the conflicts are in those.
fn resolve<'a>(merged: &'a [u8], labels: [&str; 2]) -> ([Vec<&'a [u8]>; 2], Vec<[Lines; 2]>) {
    // Markers carry commit ids, so no line of the file itself can pass for one.
    let marker = |line: &[u8], sign: u8, label: &str| {
        let width = line.iter().take_while(|&&byte| byte == sign).count();
        let rest = line[width..].strip_prefix(b" ")?;
        (width > 0 && rest.starts_with(label.as_bytes())).then_some(width)
    };
    let (mut resolved, mut hunks) = ([Vec::new(), Vec::new()], Vec::new());
    let mut lines = diff::split(merged).into_iter();
    while let Some(line) = lines.next() {
        let Some(width) = marker(line, b'<', labels[0]) else {
            resolved.iter_mut().for_each(|side| side.push(line));
            continue;
        };
        let (starts, divider) = (resolved.each_ref().map(Vec::len), vec![b'='; width]);
        resolved[0].extend(lines.by_ref().take_while(|line| line.trim_ascii_end() != divider));
        resolved[1]
            .extend(lines.by_ref().take_while(|line| marker(line, b'>', labels[1]).is_none()));
        hunks.push([0, 1].map(|side| starts[side]..resolved[side].len()));
    }
    (resolved, hunks)
}
