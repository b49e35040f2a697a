//! Whether a Rust `cfg` holds in a plain `cargo test`.

use super::tokens::{Token, at, group, split};
use crate::model::text::is_among;

const EVERYWHERE: &str =
    "test debug_assertions panic=unwind target_pointer_width=64 target_endian=little";
const PLATFORMS: [&str; 3] = [
    "unix target_family=unix target_os=linux target_arch=x86_64 target_env=gnu",
    "unix target_family=unix target_os=macos target_arch=aarch64 target_vendor=apple",
    "windows target_family=windows target_os=windows target_arch=x86_64 target_env=msvc",
];

/// The features with which `predicate` is `truth` on Linux, macOS and Windows alike, if it then is.
pub fn features_for(predicate: &[Token<'_>], truth: bool) -> Option<Vec<String>> {
    let named = predicate.windows(3).filter(|it| it[0].text == "feature");
    let features = named.map(|it| it[2].text.replace('"', ""));
    PLATFORMS.iter().all(|platform| holds(predicate, platform) == truth).then(|| features.collect())
}

fn holds(predicate: &[Token<'_>], platform: &str) -> bool {
    let parts = group(predicate, 1).map(|(inside, _)| split(inside, &[","])).unwrap_or_default();
    let mut parts = parts.into_iter().map(|part| holds(part, platform));
    match at(predicate, 0) {
        "all" => parts.all(|it| it),
        "any" => parts.any(|it| it),
        "not" => !parts.all(|it| it),
        "feature" => true,
        _ => {
            let fact: String = predicate.iter().map(|it| it.text.trim_matches('"')).collect();
            is_among(EVERYWHERE, &fact) || is_among(platform, &fact)
        }
    }
}
