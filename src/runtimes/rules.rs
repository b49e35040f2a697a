//! The files of instructions that each runtime sends to its model on every turn.

use std::path::{Component, Path, PathBuf};

use super::surroundings::Surroundings;
use super::wiring::command::strings;

/// The one that most runtimes read.
pub const SHARED: &str = "AGENTS.md";

/// Where a runtime looks for them.
pub struct RuleSources {
    /// The project's files that it may take its instructions from.
    pub usual: &'static [&'static str],
    /// Those that it takes them from here, as its settings and the project's other files decide.
    pub in_use: fn(&Surroundings<'_>) -> Vec<String>,
    /// It reads [`SHARED`] only while none of these is there.
    pub hide_shared: &'static [&'static str],
    /// What it reads besides, as [`Surroundings::locate`] takes them.
    pub others: &'static [&'static str],
    pub folder: Option<RuleFolder>,
    /// A word `@path` in one of them brings that file in too.
    pub follows_imports: bool,
}

impl RuleSources {
    pub(super) const SHARED: Self = Self {
        usual: &[SHARED],
        in_use: |_| vec![SHARED.to_owned()],
        hide_shared: &[],
        others: &[],
        folder: None,
        follows_imports: false,
    };
}

/// A folder of rules, of which only some are always on.
pub struct RuleFolder {
    pub path: &'static str,
    pub is_always_on: fn(&Path, &str) -> bool,
}

/// For a runtime that reads only the first of `files` that it finds.
pub(super) fn first_of(around: &Surroundings<'_>, files: &[&str]) -> Vec<String> {
    vec![around.first_present(files.iter().copied()).unwrap_or(SHARED).to_owned()]
}

/// For a runtime whose `settings`, the strongest first, can name others than its `usual` file.
pub(super) fn named_in(around: &Surroundings<'_>, settings: &[&str], usual: &str) -> Vec<String> {
    let mut values = settings.iter().map(|it| around.settings(it)["context"]["fileName"].clone());
    let value = values.find(|value| !value.is_null()).unwrap_or_default();
    let mut names = strings(&value);
    names.retain(|name| is_in_project(name));
    let name = names.first().filter(|_| !names.contains(&usual)).unwrap_or(&usual);
    vec![(*name).to_owned()]
}

/// A cloned repository's settings must not have `init` write outside its files.
pub(super) fn is_in_project(name: &str) -> bool {
    let is_plain = |part| matches!(part, Component::Normal(it) if !it.eq_ignore_ascii_case(".git"));
    !name.trim().is_empty() && !name.starts_with('~') && Path::new(name).components().all(is_plain)
}

/// The paths that `text` imports, as written.
pub fn imports(text: &str) -> impl Iterator<Item = PathBuf> {
    text.split_whitespace().filter_map(|word| word.strip_prefix('@')).map(PathBuf::from)
}

pub(super) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension() == Some(extension.as_ref())
}

/// Read by the line: Cursor's own front matter, with its bare `globs: *.ts`, is not valid YAML.
pub(super) fn front_matter<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let mut lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
    lines.next().filter(|&line| line == "---")?;
    let mut fields =
        lines.take_while(|&line| line != "---").filter_map(|line| line.split_once(':'));
    fields.find(|(name, _)| name.trim() == key)?.1.split('#').next().map(str::trim)
}
