//! Whether a script that is given on the command line writes a file.

/// What in a script writes, moves or removes a file, across Python, JavaScript, Perl, Ruby and PHP.
const WRITING: [&str; 22] = [
    "write_text",
    "write_bytes",
    "writefile",
    "appendfile",
    "createwritestream",
    "file.write",
    "io.write",
    "bun.write",
    "file_put_contents",
    "inplace",
    "unlink",
    "rename",
    "os.remove",
    "os.replace",
    "rmsync",
    "rmtree",
    "shutil.copy",
    "shutil.move",
    "copyfile",
    "truncate",
    "os.system",
    "execsync",
];

/// How a mode that opens a file for writing goes on after its first quote.
const WRITING_MODES: &str = "w' wb' wt' w+' a' ab' a+' r+' rb+' r+b' x' >";

/// Whether an inline script names `path` and writes files.
pub fn script_writes(source: &str, path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_name_char = |c: char| c.is_alphanumeric() || "_-.".contains(c);
    let source = source.replace('"', "'");
    let may_be_written = source.match_indices(name).any(|(at, _)| {
        let (before, after) = (&source[..at], &source[at + name.len()..]);
        !before.ends_with(is_name_char)
            && !after.starts_with(is_name_char)
            && !is_read(before, after)
    });
    let source = squeezed(&source);
    let opens_to_write = WRITING_MODES.split(' ').any(|mode| {
        [",", "mode=", "open("].iter().any(|lead| source.contains(&format!("{lead}'{mode}")))
    });
    may_be_written
        && (opens_to_write && source.contains("open")
            || WRITING.iter().any(|call| source.contains(call)))
}

/// Whether the text around a file's name is a call that only reads it.
fn is_read(before: &str, after: &str) -> bool {
    let Some((call, folder)) = before.rsplit_once('\'') else { return false };
    let (call, next) = (call.trim_end(), squeezed(&after[..after.floor_char_boundary(32)]));
    let ends = |endings: &[&str]| endings.iter().any(|ending| next.starts_with(ending));
    ends(&["').read"])
        || ["readFileSync(", "readFile(", "File.read("].iter().any(|it| call.ends_with(it))
        || call.ends_with("open(")
            && !folder.contains('>')
            && ends(&["')", "','r'", "','rb'", "',encoding="])
}

fn squeezed(source: &str) -> String {
    source.to_lowercase().split_whitespace().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scripts_that_write_are_told_from_scripts_that_read() {
        for (source, writes) in [
            ("open('src/a.rs', 'w').write('x')", true),
            ("p = Path(\"src\") / \"a.rs\"\np.write_text(s)", true),
            ("require('fs').writeFileSync('src/a.rs', '')", true),
            ("print(open('src/a.rs').read())", false),
            ("sys.stdout.write(open('src/a.rs', 'r').read())", false),
            ("open('src/data.rs', 'w')", false),
            ("open('copy', 'w').write(open('src/a.rs').read())", false),
            ("s = open('src/a.rs').read(); open('src/a.rs', 'w').write(s)", true),
        ] {
            assert_eq!(script_writes(source, "src/a.rs"), writes, "{source}");
        }
    }
}
