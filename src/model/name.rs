//! File names of any bytes, as text that turns back into just those bytes.
//!
//! Patterns, messages and the store all want text. So each byte that is not UTF-8 has a stand-in
//! among Unicode's last private characters, and a name that really has one of those is spelled with
//! stand-ins for that character's bytes.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

/// A stand-in is this plus its byte, which is never ASCII.
const STAND_INS: u32 = 0x10_ff00;

pub fn from_bytes(bytes: &[u8]) -> String {
    let stand_in = |byte: &u8| char::from_u32(STAND_INS + u32::from(*byte));
    let mut name = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            match byte_behind(c) {
                Some(_) => name.extend(c.to_string().as_bytes().iter().filter_map(stand_in)),
                None => name.push(c),
            }
        }
        name.extend(chunk.invalid().iter().filter_map(stand_in));
    }
    name
}

pub fn from_path(path: &Path) -> String {
    from_bytes(path.as_os_str().as_encoded_bytes())
}

pub fn to_bytes(name: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(name.len());
    for c in name.chars() {
        match byte_behind(c) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    bytes
}

pub fn to_path(name: &str) -> PathBuf {
    OsString::from_vec(to_bytes(name)).into()
}

fn byte_behind(c: char) -> Option<u8> {
    u8::try_from(u32::from(c).checked_sub(STAND_INS)?).ok().filter(|byte| !byte.is_ascii())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn text_stays_as_it_is_unless_it_looks_like_a_stand_in() {
        assert_eq!(from_bytes("src/café.rs".as_bytes()), "src/café.rs");
        let lookalike = from_bytes(b"caf\xe9");
        assert_eq!(to_bytes(&from_bytes(lookalike.as_bytes())), lookalike.as_bytes());
    }

    proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn any_bytes_come_back(bytes in prop::collection::vec(any::<u8>(), 0..20)) {
            prop_assert_eq!(to_bytes(&from_bytes(&bytes)), bytes);
        }
    }
}
