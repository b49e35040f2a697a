//! The user's editor, on the user's terminal.

use std::env;
use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::{Command, ExitStatus};

/// These take `FILE:LINE`, after the flag if they have one. The rest take `+LINE FILE`, as vi does.
const BY_SUFFIX: [(&str, Option<&str>); 6] = [
    ("code", Some("--goto")),
    ("codium", Some("--goto")),
    ("cursor", Some("--goto")),
    ("hx", None),
    ("subl", None),
    ("zed", None),
];

/// Opens a file, named by its absolute path, and waits. A person is at it, so there is no limit.
pub fn edit(file: &Path, line: usize) -> io::Result<ExitStatus> {
    let mut named = ["VISUAL", "EDITOR"].into_iter().filter_map(|name| env::var(name).ok());
    let editor = named.find(|it| !it.trim().is_empty()).unwrap_or_else(|| "vi".to_owned());
    let program = Path::new(editor.split_whitespace().next().unwrap_or_default());
    let arguments: Vec<OsString> = match BY_SUFFIX.iter().find(|it| program.ends_with(it.0)) {
        Some((_, flag)) => {
            let mut place = file.as_os_str().to_owned();
            place.push(format!(":{line}"));
            flag.map(OsString::from).into_iter().chain([place]).collect()
        }
        None => vec![format!("+{line}").into(), file.into()],
    };
    // As git does it, since the variable may hold flags too.
    Command::new("/bin/sh").args(["-c", &format!("{editor} \"$@\""), "sh"]).args(arguments).status()
}
