//! New imports of packages that nothing in the repository provides, as a model may make up.

use std::cell::LazyCell;
use std::collections::HashSet;

use super::context::Context;
use super::repository::Repository;
use super::text::{adds_line_with, find_whole};
use crate::model::api::Family;
use crate::model::gate::{ChangedFile, Check, GateFinding};
use crate::syntax::language::Language;
use crate::syntax::packages::imported;

/// Packages that are installed under a name which does not hold the one that is imported.
const INSTALLED_AS: [(&str, &str); 9] = [
    ("attr", "attrs"),
    ("bs4", "beautifulsoup4"),
    ("common", "guava"),
    ("cv2", "opencv"),
    ("git", "gitpython"),
    ("pil", "pillow"),
    ("pkg-resources", "setuptools"),
    ("skimage", "scikit-image"),
    ("sklearn", "scikit-learn"),
];

/// Where a language's packages, and other names for its own folders, are declared.
fn manifests(family: Family) -> &'static [&'static str] {
    match family {
        Family::Rust => &["*Cargo.toml", "*Cargo.lock"],
        Family::Go => &["*go.mod", "*go.work"],
        Family::Java => &["*pom.xml", "*.gradle*", "*.versions.toml", "*.lockfile", "*ivy.xml"],
        Family::Python => &[
            "*requirements*",
            "*pyproject.toml",
            "*setup.py",
            "*setup.cfg",
            "*Pipfile",
            "*environment.y*ml",
            "*.lock",
        ],
        Family::JavaScript => {
            &["*package.json", "*-lock.*", "*.lock", "*sconfig*.json", "*deno.json*", "*.config.*"]
        }
    }
}

pub fn find(files: &[ChangedFile], context: &Context<'_>) -> Vec<GateFinding> {
    let repository = Repository::new(files, context);
    let own_names = LazyCell::new(|| {
        let paths = repository.paths();
        let parts = paths.iter().flat_map(|path| path.split('/'));
        parts.filter_map(|part| part.split('.').next()).map(str::to_owned).collect::<HashSet<_>>()
    });
    let mut findings = Vec::new();
    for file in files {
        let Some(language) = Language::of(&file.path) else { continue };
        let Some(family) = language.family else { continue };
        let Some([old, new]) = file.texts() else { continue };
        let mut packages = newly_imported(language, &old, &new);
        packages.retain(|(name, _)| {
            !own_names.contains(own_part(family, name)) && !is_in_scope(name, &new)
        });
        if packages.is_empty() {
            continue;
        }
        // Each manifest has one of these, and they are few, so all of them are read.
        let declared = repository.search(manifests(family), &["a", "e", "i", "o", "u", "y"]);
        let declared: Vec<_> = declared.iter().map(|(_, text)| spelled(text)).collect();
        // Maven and Gradle have no list of what the declared packages bring with them.
        let is_in_use = |name: &str| {
            let users = repository.search(&["*.java"], &[&format!("import {name}.")]);
            users.iter().any(|(path, _)| files.iter().all(|file| file.path != *path))
        };
        packages.retain(|(name, _)| {
            let package = spelled(own_part(family, name));
            let is_declared = declared.iter().any(|text| declares(family, text, &package));
            !(is_declared || family == Family::Java && is_in_use(name))
        });
        let finding = |(name, line)| {
            let message = format!("`{name}` is imported, but no manifest or lockfile has it");
            GateFinding::new(Check::UnverifiedImport, &file.path, line, &message, ["", ""])
        };
        match repository.doubt(&file.path, "its imports") {
            Some(doubt) => findings.push(doubt),
            None => findings.extend(packages.into_iter().map(finding)),
        }
    }
    findings
}

/// A Java package seldom has its artifact's name, but they share the maker's, as in `org.junit`.
fn own_part(family: Family, package: &str) -> &str {
    package.rsplit_once('.').filter(|_| family == Family::Java).map_or(package, |parts| parts.1)
}

fn newly_imported<'a>(language: Language, old: &str, new: &'a str) -> Vec<(&'a str, usize)> {
    let signs: &[&str] = match language.family {
        Some(Family::Rust) => &["use ", "extern crate "],
        Some(Family::Go) => &["/"],
        _ => &["import", "from ", "require"],
    };
    if !adds_line_with(signs, old, new) {
        return Vec::new();
    }
    let mut known: HashSet<_> =
        imported(language, old.as_bytes()).into_iter().map(|(name, _)| name.to_owned()).collect();
    let mut packages = imported(language, new.as_bytes());
    packages.retain(|(name, _)| known.insert((*name).to_owned()));
    packages
}

/// Whether Rust code has the name from a module of its own, or from another import.
fn is_in_scope(name: &str, source: &str) -> bool {
    [format!("mod {name}"), format!("as {name};"), format!("::{name};")]
        .iter()
        .any(|sign| source.contains(sign))
}

/// As registries compare names, and without lines of comment.
fn spelled(text: &str) -> String {
    let lines = text.split_inclusive('\n').filter(|it| !it.trim_start().starts_with(['#', '/']));
    lines.collect::<String>().to_lowercase().replace('_', "-")
}

fn declares(family: Family, manifest: &str, package: &str) -> bool {
    let mentions = |name: &str, joiners: &str| {
        find_whole(manifest, name, |c| c.is_alphabetic() || joiners.contains(c)).is_some()
    };
    match family {
        Family::Go => manifest.split_whitespace().any(|module| {
            package
                .strip_prefix(module)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        }),
        // As `dateutil` comes from `python-dateutil`, and `yaml` from `PyYAML`.
        Family::Python | Family::Java => {
            let other = INSTALLED_AS.iter().find(|(name, _)| *name == package);
            mentions(package, "")
                || mentions(&format!("py{package}"), "")
                || other.is_some_and(|(_, name)| mentions(name, ""))
        }
        // An alias such as `@app/*` stands for all that is under it.
        _ => {
            let scope = package.split_once('/').map_or(package, |(scope, _)| scope);
            mentions(package, "-")
                || [format!("\"{scope}/*\""), format!("'{scope}'")]
                    .iter()
                    .any(|it| manifest.contains(it))
        }
    }
}
