//! What the gates look at, and what they find.

use std::fmt;

use serde::{Deserialize, Serialize};
use strum::Display;

use super::change::{Content, bytes_of};
use super::ids::{Digest, Seq};
use super::text::{cut, inline};

const SHOWN_LIMIT: usize = 240;
/// A search of the repository for the gate stops at this many files.
pub const SEARCH_LIMIT: usize = 256;

/// Two versions of one path. A renamed file is one that went and one that came.
#[derive(Clone, Debug, PartialEq)]
pub struct ChangedFile {
    pub path: String,
    pub old: Option<Content>,
    pub new: Option<Content>,
}

impl ChangedFile {
    /// The old and the new bytes, empty where there is no file.
    pub fn bytes(&self) -> [&[u8]; 2] {
        [bytes_of(&self.old), bytes_of(&self.new)]
    }

    /// The old and the new text, unless either is not text.
    pub fn texts(&self) -> Option<[String; 2]> {
        let text =
            |side: &Option<Content>| side.as_ref().map_or(Some(String::new()), Content::text);
        Some([text(&self.old)?, text(&self.new)?])
    }
}

/// A path's folder, empty at the top, and its last part.
pub fn folder_and_name(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Check {
    ChangedExpectation,
    ChangedSnapshot,
    RemovedAssertion,
    RemovedRow,
    RemovedTest,
    RewrittenTest,
    LoosenedAssertion,
    DisabledAssertion,
    SkippedTest,
    FocusedTest,
    DroppedTests,
    NotChecked,
    NewDependency,
    UnverifiedImport,
    WhitespaceChurn,
    UnrelatedChange,
    VanishedFile,
    FrozenPath,
    Zone,
    FailingTests,
}

impl Check {
    /// Whether a change to the code under test can make this right.
    pub fn can_follow_code(self) -> bool {
        use Check::*;
        matches!(
            self,
            ChangedExpectation
                | ChangedSnapshot
                | RemovedAssertion
                | RemovedRow
                | RemovedTest
                | RewrittenTest
        )
    }

    /// Whether it says that a committed test now proves something else, or less.
    pub fn weakens_a_test(self) -> bool {
        use Check::*;
        self.can_follow_code()
            || matches!(
                self,
                LoosenedAssertion | DisabledAssertion | SkippedTest | FocusedTest | DroppedTests
            )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum GateLevel {
    Review,
    Fail,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GateFinding {
    pub rule: Check,
    pub level: GateLevel,
    pub path: String,
    /// Counted from one: in the new version, or in the old one for what is gone.
    pub line: usize,
    pub message: String,
    pub old: String,
    pub new: String,
    /// The same for the same change, wherever its lines move and whatever its level.
    pub fingerprint: String,
    /// The file was not checked because it does not parse, as none does halfway through an edit.
    #[serde(skip)]
    pub is_half_written: bool,
    /// The name of the test, if it is about just one.
    #[serde(skip)]
    pub test: Option<String>,
    /// The names of the classes, modules or `describe` blocks around that test.
    #[serde(skip)]
    pub groups: Vec<String>,
}

impl GateFinding {
    /// A finding for review. `message` goes into the fingerprint, so it holds no line number.
    pub fn new(rule: Check, path: &str, line: usize, message: &str, texts: [&str; 2]) -> Self {
        let [old, new] = texts.map(|text| text.split_whitespace().collect::<String>());
        let parts = [&rule.to_string(), path, message, &old, &new];
        Self {
            rule,
            level: GateLevel::Review,
            path: path.to_owned(),
            line,
            message: inline(message),
            old: texts[0].to_owned(),
            new: texts[1].to_owned(),
            fingerprint: Digest::of_parts(parts.map(str::as_bytes)).hex(),
            is_half_written: false,
            test: None,
            groups: Vec::new(),
        }
    }

    pub fn of_test(self, name: &str) -> Self {
        Self { test: Some(name.to_owned()), ..self }
    }

    /// `scope` has a slash before each group's name.
    pub fn within(self, scope: &str) -> Self {
        let groups = scope.split('/').filter(|it| !it.is_empty()).map(str::to_owned).collect();
        Self { groups, ..self }
    }

    /// Whether it weakens a test, or says that a limit kept the gate from telling.
    pub fn may_weaken_a_test(&self) -> bool {
        self.rule.weakens_a_test() || self.rule == Check::NotChecked && !self.is_half_written
    }

    /// Says that `what` in a file could not be checked, and why.
    pub fn not_checked(path: &str, what: &str, reason: impl fmt::Display) -> Self {
        let message = format!("{what} were not checked: {reason}");
        Self::new(Check::NotChecked, path, 1, &message, ["", ""])
    }

    /// `<file>:<line>` and the message. Safe for a terminal.
    pub fn headline(&self) -> String {
        format!("{}:{} {}", inline(&self.path), self.line, self.message)
    }

    /// Old and new, a line for each that there is. Safe for a terminal.
    pub fn evidence(&self) -> String {
        let [old, new] = [&self.old, &self.new]
            .map(|text| text.split_whitespace().collect::<Vec<_>>().join(" "));
        // A long text is shown from shortly before its first difference.
        let shared = old.chars().zip(new.chars()).take_while(|(a, b)| a == b).count();
        let (ellipsis, skipped) =
            if shared > SHOWN_LIMIT / 2 { ("…", shared - SHOWN_LIMIT / 4) } else { ("", 0) };
        let line = |(side, text): &(&str, String)| {
            let rest: String = text.chars().skip(skipped).collect();
            format!("  {side}: {ellipsis}{}", inline(&cut(&rest, SHOWN_LIMIT)))
        };
        let sides = [("old", old), ("new", new)];
        sides.iter().filter(|(_, text)| !text.is_empty()).map(line).collect::<Vec<_>>().join("\n")
    }
}

impl fmt::Display for GateFinding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let label = match self.rule {
            rule if rule.weakens_a_test() => "ASSERTION-CONFLICT",
            Check::NotChecked => "NOT-CHECKED",
            Check::UnverifiedImport => "UNVERIFIED",
            Check::FrozenPath => "FROZEN",
            Check::Zone => "ZONE",
            Check::FailingTests => "TESTS-FAILED",
            _ => "REVIEW",
        };
        f.write_str(format!("{label}: {}\n{}", self.headline(), self.evidence()).trim_end())
    }
}

/// What a session did, or wants to do, to the committed tests in one file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TestChange {
    /// The committed version that it was compared with.
    pub base: Option<Digest>,
    pub findings: Vec<GateFinding>,
    /// Whether it is in the file, rather than having been refused.
    pub landed: bool,
    /// The turn in which it was let through for review.
    #[serde(default)]
    pub turn: Seq,
}

impl TestChange {
    pub fn is_in(&self, path: &str) -> bool {
        self.findings.first().is_some_and(|finding| finding.path == path)
    }

    pub fn includes(&self, finding: &GateFinding) -> bool {
        self.findings.iter().any(|own| own.fingerprint == finding.fingerprint)
    }
}

/// A prompt in the user's own words, which may ask for a change to a test.
pub struct Wish {
    pub seq: Seq,
    pub words: String,
}
