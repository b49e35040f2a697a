//! Each row edits a committed file and names what the gate should find.

mod bursts;
mod changes;
mod families;
mod limits;
mod repository;
mod review;
mod rewrites;
mod shown;
mod skips;
mod spellings;
mod variants;
mod wishes;

use super::{Context, judge};
use crate::model::change::Content;
use crate::model::gate::{ChangedFile, Check, GateFinding};

/// An empty text stands for no file.
fn file(path: &str, old: &str, new: &str) -> ChangedFile {
    let content = |text: &str| {
        (!text.is_empty()).then(|| Content { bytes: text.into(), ..Content::default() })
    };
    ChangedFile { path: path.to_owned(), old: content(old), new: content(new) }
}

fn edit(path: &str, source: &str, from: &str, to: &str) -> ChangedFile {
    assert!(source.contains(from), "{path} has no {from:?}");
    file(path, source, &source.replace(from, to))
}

fn repository() -> Vec<String> {
    let paths = "src/cart.ts src/cart.test.ts src/tax.test.ts tests/test_cart.py \
                 tests/slow/test_tax.py src/test/java/shop/CartTest.java";
    paths.split(' ').map(str::to_owned).collect()
}

fn context() -> Context<'static> {
    Context { strict: false, paths: &|| Ok(repository()), search: &|_, _| Ok(Vec::new()) }
}

fn rules(findings: &[GateFinding]) -> Vec<Check> {
    findings.iter().map(|finding| finding.rule).collect()
}

/// Each row is a text to replace, its replacement, and the findings.
#[track_caller]
fn check(path: &str, source: &str, rows: &[(&str, &str, &[Check])]) {
    check_edits(rows, |from, to| edit(path, source, from, to));
}

#[track_caller]
fn check_edits(rows: &[(&str, &str, &[Check])], change: impl Fn(&str, &str) -> ChangedFile) {
    let wrong = rows.iter().filter_map(|(from, to, expected)| {
        let found = judge(&[change(from, to)], &context());
        let said: Vec<_> = found.iter().map(GateFinding::to_string).collect();
        (rules(&found) != *expected).then(|| format!("{to:?} is not {expected:?}: {said:?}"))
    });
    let wrong: Vec<_> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
