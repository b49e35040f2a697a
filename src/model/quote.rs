//! Writes a file's name so that it cannot pass for anything else.

use std::ffi::OsStr;

use super::name;

/// A path for a person to read, as git prints it with `core.quotePath` off.
///
/// One that has a control character, a double quote, a backslash or bytes that are not UTF-8 goes
/// in double quotes, with C's escapes. Any other is left as it is.
pub fn path(path: impl AsRef<OsStr>) -> String {
    let path = path.as_ref();
    let bytes = path.to_str().map_or_else(|| path.as_encoded_bytes().to_vec(), name::to_bytes);
    let mut escaped = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        chunk.valid().chars().for_each(|c| push_escaped(c, &mut escaped));
        push_octal(chunk.invalid(), &mut escaped);
    }
    if escaped.as_bytes() == bytes { escaped } else { format!("\"{escaped}\"") }
}

fn push_escaped(c: char, text: &mut String) {
    let letter = match c {
        '\x07' => 'a',
        '\x08' => 'b',
        '\t' => 't',
        '\n' => 'n',
        '\x0b' => 'v',
        '\x0c' => 'f',
        '\r' => 'r',
        '"' | '\\' => c,
        _ if c.is_control() => return push_octal(c.encode_utf8(&mut [0; 4]).as_bytes(), text),
        _ => return text.push(c),
    };
    text.extend(['\\', letter]);
}

fn push_octal(bytes: &[u8], text: &mut String) {
    text.extend(bytes.iter().map(|byte| format!("\\{byte:03o}")));
}

#[cfg(test)]
mod tests {
    use std::os::unix::ffi::OsStrExt;

    use super::*;

    #[test]
    fn only_names_that_could_mislead_are_quoted() {
        for (name, expected) in [
            ("src/it's a café.rs", "src/it's a café.rs"),
            ("a\nb\tc\r", r#""a\nb\tc\r""#),
            (r#"say "é"\"#, r#""say \"é\"\\""#),
            ("\x1b[2J\x7f\u{85}", r#""\033[2J\177\302\205""#),
        ] {
            assert_eq!(path(name), expected);
        }
        assert_eq!(path(OsStr::from_bytes(b"caf\xe9")), r#""caf\351""#);
    }
}
