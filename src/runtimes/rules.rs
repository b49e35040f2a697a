//! The files of instructions that each runtime sends to its model on every turn.

use std::path::{Path, PathBuf};

use crate::model::session::Runtime;

/// Where a runtime looks for them.
pub struct Sources {
    /// From the project's root, or from the home folder after `~/`.
    pub files: &'static [&'static str],
    pub folder: Option<RuleFolder>,
    /// A word `@path` in one of them brings that file in too.
    pub follows_imports: bool,
}

/// A folder of rules, of which only some are always on.
pub struct RuleFolder {
    pub path: &'static str,
    pub is_always_on: fn(&Path, &str) -> bool,
}

pub fn sources(runtime: Runtime) -> Sources {
    let files: &[&str] = match runtime {
        Runtime::Cursor => &["AGENTS.md", super::cursor::LEGACY_RULES_FILE],
        Runtime::Claude => {
            &["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", "~/.claude/CLAUDE.md"]
        }
        Runtime::Codex => &["AGENTS.md", "~/.codex/AGENTS.md"],
        Runtime::Gemini => &["GEMINI.md", "~/.gemini/GEMINI.md"],
        Runtime::Copilot => &["AGENTS.md", ".github/copilot-instructions.md"],
        Runtime::Hermes | Runtime::Openclaw => &["AGENTS.md"],
    };
    let folder = match runtime {
        Runtime::Cursor => Some(RuleFolder {
            path: ".cursor/rules",
            is_always_on: |path, text| {
                has_extension(path, "mdc") && front_matter(text, "alwaysApply") == Some("true")
            },
        }),
        Runtime::Claude => Some(RuleFolder {
            path: ".claude/rules",
            is_always_on: |path, text| {
                has_extension(path, "md") && front_matter(text, "paths").is_none()
            },
        }),
        _ => None,
    };
    Sources { files, folder, follows_imports: matches!(runtime, Runtime::Claude | Runtime::Gemini) }
}

/// The paths that `text` imports, as written.
pub fn imports(text: &str) -> impl Iterator<Item = PathBuf> {
    text.split_whitespace().filter_map(|word| word.strip_prefix('@')).map(PathBuf::from)
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension() == Some(extension.as_ref())
}

/// Read by the line: Cursor's own front matter, with its bare `globs: *.ts`, is not valid YAML.
fn front_matter<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let mut lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
    lines.next().filter(|&line| line == "---")?;
    let mut fields =
        lines.take_while(|&line| line != "---").filter_map(|line| line.split_once(':'));
    fields.find(|(name, _)| name.trim() == key)?.1.split('#').next().map(str::trim)
}
