//! The packages that a manifest depends on, and the features that it turns on.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::model::gate::folder_and_name;

/// `None` for a file that is not a manifest or does not parse.
pub fn dependencies(path: &str, text: &str) -> Option<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    let lines = text.lines().map(str::trim);
    match folder_and_name(path).1 {
        "package.json" if text.is_empty() => {}
        "package.json" => collect(&serde_json::from_str(text).ok()?, &mut names),
        "Cargo.toml" | "pyproject.toml" | "Pipfile" => {
            collect(&toml::from_str(text).ok()?, &mut names)
        }
        "go.mod" => {
            names.extend(lines.filter(|line| !line.ends_with("// indirect")).filter_map(|line| {
                match line.trim_start_matches("require ").split_whitespace().collect::<Vec<_>>()[..]
                {
                    [name, version, ..] if name.contains('.') && version.starts_with('v') => {
                        Some(name.to_owned())
                    }
                    _ => None,
                }
            }))
        }
        "pom.xml" => names.extend(text.split("<dependency>").skip(1).filter_map(|dependency| {
            Some(dependency.split_once("<artifactId>")?.1.split_once('<')?.0.trim().to_owned())
        })),
        "build.gradle" | "build.gradle.kts" => {
            names.extend(lines.filter(|line| !line.starts_with("//")).filter_map(|line| {
                let (group, rest) = line.split(['"', '\'']).nth(1)?.split_once(':')?;
                let is_coordinate =
                    !group.is_empty() && !group.contains(' ') && !rest.starts_with('/');
                is_coordinate
                    .then(|| format!("{group}:{}", rest.split(':').next().unwrap_or_default()))
            }))
        }
        name if name.starts_with("requirements") && name.ends_with(".txt") => {
            names.extend(lines.filter_map(requirement))
        }
        _ => return None,
    }
    Some(names)
}

/// The features that a `Cargo.toml` has on by default.
pub fn default_features(text: &str) -> Option<BTreeSet<String>> {
    let manifest: Value = toml::from_str(text).ok()?;
    let (mut on, mut pending) = (BTreeSet::new(), vec!["default"]);
    while let Some(feature) = pending.pop() {
        let brings = manifest["features"][feature].as_array().filter(|_| !on.contains(feature));
        pending.extend(brings.into_iter().flatten().filter_map(Value::as_str));
        on.insert(feature.to_owned());
    }
    Some(on)
}

fn collect(manifest: &Value, names: &mut BTreeSet<String>) {
    let listed = |list: &Value| -> Vec<_> {
        list.as_array()
            .into_iter()
            .flatten()
            .filter_map(|line| requirement(line.as_str()?))
            .collect()
    };
    for (key, value) in manifest.as_object().into_iter().flatten() {
        let entries = value.as_object().into_iter().flatten();
        if matches!(key.as_str(), "optional-dependencies" | "dependency-groups") {
            names.extend(entries.flat_map(|(_, list)| listed(list)));
        } else if key.to_lowercase().ends_with("dependencies")
            || key.ends_with("packages") && manifest.get("source").is_some()
        {
            let is_outside = |spec: &Value| spec.get("path").or(spec.get("workspace")).is_none();
            names
                .extend(entries.filter(|(_, spec)| is_outside(spec)).map(|(name, _)| name.clone()));
            names.extend(listed(value));
        } else {
            collect(value, names);
        }
    }
}

/// The package in a Python requirement such as `Foo_Bar[x]>=1`, spelled as the index does.
fn requirement(line: &str) -> Option<String> {
    let name = line.split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c)).next()?;
    name.starts_with(char::is_alphanumeric).then(|| name.to_lowercase().replace(['_', '.'], "-"))
}
