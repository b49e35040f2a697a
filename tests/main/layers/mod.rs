//! The shape of the source tree.

mod imports;

use std::path::Path;
use std::sync::LazyLock;

use self::imports::Imports;

/// Lowest first. A module may import from its own row and from those before it.
const LAYERS: &[&[&str]] = &[
    &["model"],
    &["config", "os"],
    &["sentinel", "store", "repo", "syntax", "runtimes", "terminals", "postgres"],
    &["core::sessions"],
    &["core::history"],
    &["core::claims"],
    &["core::mail"],
    &["core::requests"],
    &["core::guard"],
    &["core", "features"],
    &["service"],
    &["setup", "report"],
    &["doctor", "demo"],
    &["views"],
    &["hooks", "mcp", "app"],
    &["cli"],
    &["fuzzing", ""],
];

/// The only features that use others. Any more meet in `service/`.
const ARROWS: &[(&str, &str)] = &[("runs", "gate"), ("runs", "lanes")];

static IMPORTS: LazyLock<Imports> =
    LazyLock::new(|| imports::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src")));

fn arrows() -> impl Iterator<Item = (&'static str, &'static str)> {
    IMPORTS.iter().flat_map(|(from, targets)| targets.iter().map(|to| (from.as_str(), to.as_str())))
}

fn is_in(module: &str, folder: &str) -> bool {
    module.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
}

#[test]
fn imports_point_down() {
    let layer = |module: &str| {
        let found = LAYERS.iter().position(|row| row.iter().any(|folder| is_in(module, folder)));
        found.unwrap_or_else(|| panic!("{module} has no layer"))
    };
    // Naming `core` on the way to one of its folders uses nothing in it.
    let upward = arrows().filter(|(from, to)| *to != "core" && layer(to) > layer(from));
    assert_eq!(upward.collect::<Vec<_>>(), []);
}

#[test]
fn no_files_form_a_cycle() {
    assert_eq!(imports::cycles(&IMPORTS), [].into());
}

#[test]
fn features_use_one_another_only_as_declared() {
    let feature = |module: &'static str| module.strip_prefix("features::")?.split("::").next();
    let between = arrows().filter_map(|(from, to)| feature(from).zip(feature(to)));
    let mut between: Vec<_> = between.filter(|(from, to)| from != to).collect();
    between.sort_unstable();
    between.dedup();
    assert_eq!(between, ARROWS);
}

#[test]
fn a_cycle_is_found_however_its_imports_are_written() {
    for way_back in [
        "use super::a::A;",
        "use crate::{a::{self as first}};",
        "fn f() { crate::a::g() }",
        "fn f() { println!(\"{}\", super::a::A) }",
    ] {
        let src = tempfile::tempdir().unwrap();
        for (name, code) in [("lib", "mod a; mod b;"), ("a", "use crate::b::B;"), ("b", way_back)] {
            std::fs::write(src.path().join(format!("{name}.rs")), code).unwrap();
        }
        let imports = imports::read(src.path());
        assert_eq!(Vec::from_iter(imports::cycles(&imports)), [["a", "b"]], "{way_back}");
    }
}

#[test]
fn no_test_file_is_forgotten() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/main");
    for entry in std::fs::read_dir(folder).unwrap() {
        let name = entry.unwrap().path().file_stem().unwrap().to_str().unwrap().to_owned();
        let is_declared = include_str!("../main.rs").contains(&format!("mod {name};"));
        assert!(
            is_declared || ["main", "screens"].contains(&name.as_str()),
            "main.rs lacks `mod {name};`"
        );
    }
}
