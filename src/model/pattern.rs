//! Path patterns: what one covers, and whether two could share a path.

use std::collections::{HashSet, VecDeque};

use globset::{Glob, GlobBuilder};
use regex_automata::hybrid::dfa::DFA;
use regex_automata::util::{start, syntax};
use regex_automata::{Anchored, nfa::thompson};
use serde::{Deserialize, Serialize};

const LENGTH_LIMIT: usize = 1024;
/// Past this many pairs of states two patterns are taken to overlap, rather than keep anyone waiting.
const SEARCH_LIMIT: usize = 5000;

/// How the volume compares names.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Case {
    #[default]
    Sensitive,
    Folded,
}

/// What is on disk at a path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PathKind {
    File,
    Folder,
    Missing,
}

#[derive(Debug, thiserror::Error)]
pub enum PatternError {
    #[error("a pattern may be at most {LENGTH_LIMIT} bytes long")]
    TooLong,
    #[error(transparent)]
    Glob(#[from] globset::Error),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Pattern {
    /// The leading components that are plain names; all of it for a literal path.
    pub base: String,
    /// The glob that follows `base`.
    pub glob: Option<String>,
    /// Whether what it names can have files inside.
    pub folder: bool,
    pub symbol: Option<String>,
}

impl Pattern {
    /// Reads a pattern that starts at a checkout's root. A path that exists is literal.
    pub fn parse(text: &str, on_disk: impl Fn(&str) -> PathKind) -> Result<Self, PatternError> {
        if text.len() > LENGTH_LIMIT {
            return Err(PatternError::TooLong);
        }
        let (path, symbol) = match text.rsplit_once('#') {
            Some((path, symbol)) if on_disk(text) == PathKind::Missing && is_symbol(symbol) => {
                (path, Some(symbol.replace("::", ".")))
            }
            _ => (text, None),
        };
        let parts: Vec<_> = path.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        let is_literal = |&at: &usize| {
            !parts[at].contains(['*', '?', '[', '{'])
                || is_route_segment(parts[at])
                || on_disk(&parts[..=at].join("/")) != PathKind::Missing
        };
        let (base, rest) = parts.split_at((0..parts.len()).take_while(is_literal).count());
        let escape = |part: &&str| match is_route_segment(part) {
            true => globset::escape(part),
            false => (*part).to_owned(),
        };
        let glob =
            (!rest.is_empty()).then(|| rest.iter().map(escape).collect::<Vec<_>>().join("/"));
        let folder = match on_disk(&parts.join("/")) {
            PathKind::Missing => {
                parts.last().is_none_or(|name| name.rfind('.').is_none_or(|at| at == 0))
            }
            entry => entry == PathKind::Folder,
        };
        let pattern = Self { base: base.join("/"), glob, folder, symbol };
        pattern.globs(Case::Sensitive)?;
        Ok(pattern)
    }

    /// Reads a pattern without looking at any disk, as config and other machines' patterns are.
    pub fn detached(text: &str) -> Result<Self, PatternError> {
        Self::parse(text, |_| PathKind::Missing)
    }

    pub fn covers(&self, path: &str, case: Case) -> bool {
        let fold = |text: &str| match case {
            Case::Sensitive => text.to_owned(),
            Case::Folded => text.to_lowercase(),
        };
        let (base, path) = (fold(&self.base), fold(path));
        let rest = match path.strip_prefix(&base) {
            Some(rest) if base.is_empty() || rest.is_empty() => rest,
            Some(rest) if rest.starts_with('/') => &rest[1..],
            _ => return false,
        };
        let Some(glob) = self.glob.as_deref().filter(|glob| !matches!(*glob, "**" | "*")) else {
            return true;
        };
        // Compiling is the costly part, and the plain text at either end usually settles it.
        let is_special = |c| "*?[]{}\\".contains(c);
        let (glob, mut plain) = (fold(glob), glob.split(is_special).map(fold));
        let (start, end) =
            (plain.next().unwrap_or_default(), plain.next_back().unwrap_or_default());
        rest == glob
            || rest.starts_with(&start)
                && rest.contains(end.trim_start_matches('/'))
                && self.globs(case).is_ok_and(|globs| {
                    globs.iter().any(|glob| glob.compile_matcher().is_match(&path))
                })
    }

    /// As [`Pattern::covers`], compiled once for many paths.
    pub fn matcher(&self, case: Case) -> impl Fn(&str) -> bool + use<> {
        let globs = self.glob.as_ref().and_then(|_| self.globs(case).ok());
        let compiled =
            globs.map(|globs| globs.iter().map(Glob::compile_matcher).collect::<Vec<_>>());
        let plain = self.clone();
        move |path| match &compiled {
            Some(globs) => globs.iter().any(|glob| glob.is_match(path)),
            None => plain.covers(path, case),
        }
    }

    /// Whether it covers any of `symbols`, or what is inside or around one.
    pub fn covers_symbol<'a>(&self, mut symbols: impl Iterator<Item = &'a str>) -> bool {
        self.symbol.as_deref().is_none_or(|own| symbols.any(|other| symbols_meet(own, other)))
    }

    /// A path that both patterns cover, if there can be one.
    pub fn overlap(&self, other: &Self, case: Case) -> Option<String> {
        if other.symbol.as_deref().is_some_and(|symbol| !self.covers_symbol([symbol].into_iter())) {
            return None;
        }
        let (a, b) = (self.base.to_lowercase(), other.base.to_lowercase());
        if !a.starts_with(&b) && !b.starts_with(&a) {
            return None;
        }
        for (outer, inner) in [(self, other), (other, self)] {
            if inner.glob.is_none() && outer.covers(&inner.base, case) {
                return Some(inner.to_string());
            }
        }
        if self.glob.is_none() && other.glob.is_none() {
            return None;
        }
        common_path(self.automaton(case), other.automaton(case)).unwrap_or(Some(self.to_string()))
    }

    fn globs(&self, case: Case) -> Result<Vec<Glob>, globset::Error> {
        let base = globset::escape(&self.base);
        let parts = [base.as_str(), self.glob.as_deref().unwrap_or_default()];
        let own = parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/");
        let inside = if own.is_empty() { "**".to_owned() } else { format!("{own}/**") };
        let build = |text: String| {
            GlobBuilder::new(&text)
                .literal_separator(true)
                .backslash_escape(self.glob.is_some())
                .case_insensitive(case == Case::Folded)
                .build()
        };
        std::iter::once(own).chain(self.folder.then_some(inside)).map(build).collect()
    }

    fn automaton(&self, case: Case) -> Option<DFA> {
        let globs = self.globs(case).ok()?;
        DFA::builder()
            .configure(DFA::config().minimum_cache_clear_count(Some(0)))
            .syntax(syntax::Config::new().utf8(false).dot_matches_new_line(true))
            .thompson(thompson::Config::new().utf8(false))
            .build_many(&globs.iter().map(Glob::regex).collect::<Vec<_>>())
            .ok()
    }
}

impl std::fmt::Display for Pattern {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (self.base.as_str(), &self.glob) {
            ("", None) => f.write_str(".")?,
            ("", Some(glob)) => f.write_str(glob)?,
            (base, None) => f.write_str(base)?,
            (base, Some(glob)) => write!(f, "{base}/{glob}")?,
        }
        self.symbol.iter().try_for_each(|symbol| write!(f, "#{symbol}"))
    }
}

fn is_symbol(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "_.:$".contains(c))
}

/// `[id]`, `[...slug]` and `[id].tsx` are names that web frameworks use, not character classes.
fn is_route_segment(part: &str) -> bool {
    let name = [".tsx", ".ts", ".jsx", ".js", ".vue", ".astro", ".svelte"]
        .iter()
        .find_map(|extension| part.strip_suffix(extension))
        .unwrap_or(part);
    name.starts_with('[') && name.ends_with(']') && !name.contains(['*', '?', '!', '-'])
}

/// `login` meets `Auth.login`, and so does `Auth`.
fn symbols_meet(a: &str, b: &str) -> bool {
    let within = |part: &str, whole: &str| format!(".{whole}.").contains(&format!(".{part}."));
    within(a, b) || within(b, a)
}

/// Walks both automata at once for the shortest valid path that both accept.
/// The outer `None` means that the search gave up.
fn common_path(a: Option<DFA>, b: Option<DFA>) -> Option<Option<String>> {
    let (a, b) = (a?, b?);
    let (mut a_cache, mut b_cache) = (a.create_cache(), b.create_cache());
    let anchored = start::Config::new().anchored(Anchored::Yes);
    let first = (
        a.start_state(&mut a_cache, &anchored).ok()?,
        b.start_state(&mut b_cache, &anchored).ok()?,
    );
    // Letters first, so that the example reads like a path.
    let alphabet = || (b'a'..=b'z').chain(b' '..b'a').chain(b'{'..=u8::MAX);
    let mut seen = HashSet::new();
    let mut queue = VecDeque::from([(first, Vec::new())]);
    while let Some(((in_a, in_b), path)) = queue.pop_front() {
        let name = path.rsplit(|&byte| byte == b'/').next().unwrap_or_default();
        let is_name = !matches!(name, b"" | b"." | b"..");
        if is_name
            && a.next_eoi_state(&mut a_cache, in_a).ok()?.is_match()
            && b.next_eoi_state(&mut b_cache, in_b).ok()?.is_match()
        {
            return Some(Some(String::from_utf8_lossy(&path).into_owned()));
        }
        if seen.len() > SEARCH_LIMIT {
            return None;
        }
        for byte in alphabet().filter(|&byte| byte != b'/' || is_name) {
            let next = (
                a.next_state(&mut a_cache, in_a, byte).ok()?,
                b.next_state(&mut b_cache, in_b, byte).ok()?,
            );
            let only_dots = byte == b'/' || byte == b'.' && !is_name;
            if !next.0.is_dead() && !next.1.is_dead() && seen.insert((next, only_dots)) {
                queue.push_back((next, [path.as_slice(), &[byte]].concat()));
            }
        }
    }
    Some(None)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn pattern(text: &str) -> Pattern {
        Pattern::detached(text).unwrap()
    }

    #[test]
    fn covering() {
        for (text, path, expected) in [
            ("src", "src/a/b.rs", true),
            ("src", "src2/a.rs", false),
            ("src/*.rs", "src/a/b.rs", false),
            ("**/*.rs", "a.rs", true),
            ("**/mod.rs", "mod.rs", true),
            ("src/a*", "src/auth/mod.rs", true),
            ("src/{a,b}.rs", "src/b.rs", true),
            ("src/[ab].rs", "src/a.rs", true),
            (".", "a", true),
            ("app/[id]/page.tsx", "app/[id]/page.tsx", true),
            ("app/[id]/page.tsx", "app/i/page.tsx", false),
            ("app/*/[id]/*.tsx", "app/x/[id]/page.tsx", true),
            ("SRC", "src/a.rs", false),
        ] {
            assert_eq!(pattern(text).covers(path, Case::Sensitive), expected, "{text} {path}");
        }
        assert!(pattern("SRC/*.RS").covers("src/a.rs", Case::Folded));
    }

    #[test]
    fn overlapping() {
        for (a, b, expected) in [
            ("src/a*", "src/*b", Some("src/ab")),
            ("src", "src2", None),
            ("src", "src/a.rs", Some("src/a.rs")),
            ("**/*.rs", "**/*.py", None),
            ("src/a.py", "**/*.rs", None),
            ("docs", "**/*.md", Some("docs/.md")),
            ("a.py#login", "a.py#logout", None),
            ("a.py#Auth", "a.py#Auth.login", Some("a.py#Auth.login")),
            ("a.py#login", "a.py", Some("a.py")),
        ] {
            assert_eq!(
                pattern(a).overlap(&pattern(b), Case::Sensitive).as_deref(),
                expected,
                "{a} {b}"
            );
        }
    }

    const GLOB: &str = r"(a|b|\*|\?|\{a,b\}){1,2}(\.x)?(/(a|b|\*|\*\*|a\*|\*b)(\.x)?){0,2}";

    proptest! {
        #![proptest_config(crate::seeded(200))]

        #[test]
        fn overlap_agrees_with_covering(a in GLOB, b in GLOB, path in r"[ab]{1,2}(/[ab]{1,2}){0,2}(\.x)?") {
            let (Ok(a), Ok(b)) = (Pattern::detached(&a), Pattern::detached(&b)) else { return Ok(()) };
            let both = |path: &str| a.covers(path, Case::Sensitive) && b.covers(path, Case::Sensitive);
            match a.overlap(&b, Case::Sensitive) {
                Some(example) => prop_assert!(both(&example), "{example}"),
                None => prop_assert!(!both(&path)),
            }
        }

        #[test]
        fn no_text_panics(text in r"[a/*?\[\]{},!#\\.é-]{0,12}") {
            if let Ok(pattern) = Pattern::detached(&text) {
                let again = Pattern::detached("**").unwrap().overlap(&pattern, Case::Folded);
                prop_assert_eq!(again.is_some(), pattern.overlap(&Pattern::detached("**").unwrap(), Case::Folded).is_some());
            }
        }
    }
}
