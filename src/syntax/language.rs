//! The languages that we parse, and parsing with a time limit.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use crate::model::api::Family;
use crate::model::change::is_text;

/// Error recovery can be very slow on text that is not code.
pub(super) const PATIENCE: Duration = Duration::from_millis(1000);

#[derive(Clone, Copy)]
pub struct Language {
    /// In lower case, with spaces between them.
    extensions: &'static str,
    pub(super) grammar: fn() -> tree_sitter::Language,
    /// The query that finds its symbols.
    pub(super) symbols: &'static str,
    /// The rules by which its tests, imports and calls are read, if they are.
    pub family: Option<Family>,
}

/// The text of these query files. Of two patterns that fit, the earlier counts.
macro_rules! queries {
    ($($name:literal),+) => { concat!($(include_str!(concat!("queries/", $name, ".scm"))),+) };
}

pub(super) const LANGUAGES: [Language; 14] = [
    Language {
        extensions: "rs",
        grammar: || tree_sitter_rust::LANGUAGE.into(),
        symbols: queries!("rust"),
        family: Some(Family::Rust),
    },
    Language {
        extensions: "py pyi",
        grammar: || tree_sitter_python::LANGUAGE.into(),
        symbols: queries!("python"),
        family: Some(Family::Python),
    },
    Language {
        extensions: "js jsx mjs cjs",
        grammar: || tree_sitter_javascript::LANGUAGE.into(),
        symbols: queries!("javascript", "script"),
        family: Some(Family::JavaScript),
    },
    Language {
        extensions: "ts mts cts",
        grammar: || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
        symbols: queries!("typescript", "script"),
        family: Some(Family::JavaScript),
    },
    Language {
        extensions: "tsx",
        grammar: || tree_sitter_typescript::LANGUAGE_TSX.into(),
        symbols: queries!("typescript", "script"),
        family: Some(Family::JavaScript),
    },
    Language {
        extensions: "go",
        grammar: || tree_sitter_go::LANGUAGE.into(),
        symbols: queries!("go"),
        family: Some(Family::Go),
    },
    Language {
        extensions: "java",
        grammar: || tree_sitter_java::LANGUAGE.into(),
        symbols: queries!("java"),
        family: Some(Family::Java),
    },
    Language {
        extensions: "c",
        grammar: || tree_sitter_c::LANGUAGE.into(),
        symbols: queries!("c"),
        family: None,
    },
    Language {
        extensions: "cpp cc cxx c++ h hpp hh hxx",
        grammar: || tree_sitter_cpp::LANGUAGE.into(),
        symbols: queries!("cpp", "c"),
        family: None,
    },
    Language {
        extensions: "cs",
        grammar: || tree_sitter_c_sharp::LANGUAGE.into(),
        symbols: queries!("c_sharp"),
        family: None,
    },
    Language {
        extensions: "rb rake",
        grammar: || tree_sitter_ruby::LANGUAGE.into(),
        symbols: queries!("ruby"),
        family: None,
    },
    Language {
        extensions: "php",
        grammar: || tree_sitter_php::LANGUAGE_PHP.into(),
        symbols: queries!("php"),
        family: None,
    },
    Language {
        extensions: "kt kts",
        grammar: || tree_sitter_kotlin_ng::LANGUAGE.into(),
        symbols: queries!("kotlin"),
        family: None,
    },
    Language {
        extensions: "swift",
        grammar: || tree_sitter_swift::LANGUAGE.into(),
        symbols: queries!("swift"),
        family: None,
    },
];

impl Language {
    pub fn of(path: &str) -> Option<Self> {
        let extension = path.rsplit_once('.')?.1;
        let is_own = |own: &str| own.eq_ignore_ascii_case(extension);
        LANGUAGES.into_iter().find(|language| language.extensions.split(' ').any(is_own))
    }

    /// `None` for a binary or oversize file, or one that takes too long.
    pub fn parse(self, source: &[u8], edited_tree: Option<&Tree>) -> Option<Tree> {
        is_text(source).then(|| parse(&(self.grammar)(), source, edited_tree))?
    }
}

pub fn family_of(path: &str) -> Option<Family> {
    Language::of(path)?.family
}

pub(super) fn parse(
    grammar: &tree_sitter::Language,
    source: &[u8],
    edited_tree: Option<&Tree>,
) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(grammar).ok()?;
    let deadline = Instant::now() + PATIENCE;
    let mut in_time = |_: &ParseState| match Instant::now() < deadline {
        true => ControlFlow::Continue(()),
        false => ControlFlow::Break(()),
    };
    let options = ParseOptions::new().progress_callback(&mut in_time);
    let mut read = |offset: usize, _| source.get(offset..).unwrap_or_default();
    parser.parse_with_options(&mut read, edited_tree, Some(options))
}

pub(super) fn text_of<'a>(node: Node<'_>, source: &'a [u8]) -> &'a str {
    node.utf8_text(source).unwrap_or_default()
}

pub(super) fn named_children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).collect()
}
