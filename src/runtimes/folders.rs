//! Where a caller is working, when no decoded event says.

use std::path::PathBuf;

use serde_json::Value;

use super::payload;

/// Variables in which runtimes tell their hooks and MCP servers where the project is.
const PROJECT_VARIABLES: [&str; 4] =
    ["CURSOR_PROJECT_DIR", "CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR", "WORKSPACE_FOLDER_PATHS"];

/// Where the caller may be working, the likeliest first, from a payload that may be broken or absent.
pub fn folders(payload: &Value) -> Vec<PathBuf> {
    let roots = payload["workspace_roots"].as_array().into_iter().flatten();
    let named = [&payload["cwd"]]
        .into_iter()
        .chain(roots)
        .filter_map(Value::as_str)
        .map(payload::native_path);
    let variables = PROJECT_VARIABLES.iter().filter_map(std::env::var_os).map(PathBuf::from);
    named
        .chain(std::env::current_dir())
        .chain(variables)
        .filter(|folder| folder.is_absolute())
        .collect()
}
