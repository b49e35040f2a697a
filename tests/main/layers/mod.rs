//! The shape of the source tree.

use std::path::{Path, PathBuf};

/// Lowest first. A module may import from its own row and from those before it.
const LAYERS: &[&[&str]] = &[
    &["model"],
    &["config", "os"],
    &["sentinel", "store", "repo", "syntax", "runtimes", "postgres"],
    &["ops"],
    &["setup", "report"],
    &["doctor", "demo"],
    &["views"],
    &["hooks", "mcp", "app"],
    &["cli"],
    &["lib", "main", "manual", "fuzzing"],
];

fn sources(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let paths = entries.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] });
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "rs")).collect()
}

#[test]
fn imports_point_down() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let layer = |module: &str| LAYERS.iter().position(|layer| layer.contains(&module));
    for path in sources(&root) {
        let module = path
            .strip_prefix(&root)
            .unwrap()
            .iter()
            .next()
            .unwrap()
            .to_str()
            .unwrap()
            .trim_end_matches(".rs");
        let own = layer(module).unwrap_or_else(|| panic!("{module} has no layer"));
        let source = std::fs::read_to_string(&path).unwrap();
        let code = source.lines().filter(|line| !line.trim_start().starts_with("//"));
        for rest in code.flat_map(|line| line.split("crate::").skip(1)) {
            let imported = rest.split(|c: char| !c.is_alphanumeric()).next().unwrap();
            assert!(
                layer(imported).is_none_or(|other| other <= own),
                "{} imports {imported}",
                path.display()
            );
        }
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
