//! Loads the policy from its file, and says what in it was set aside.

use std::path::Path;

use super::entries::{self, Mistake};
use super::policy::Config;
use super::syntax;
use crate::model::text::{cut, inline};
use crate::os::files;

pub const PATH: &str = ".signalbox/config.toml";
/// Every key, commented out, with its default. The list of rules adds those of `[rules]`.
pub const TEMPLATE: &str = include_str!("../../assets/config.toml");
const SIZE_LIMIT: u64 = 1 << 20;
/// With more mistakes than this, it is some other kind of file.
const MOST_NAMED: usize = 50;
const MISTAKE_LENGTH: usize = 200;

/// A config with whatever was wrong in its file.
#[derive(Debug, Default)]
pub struct Loaded {
    pub config: Config,
    /// All that was set aside for its default, each with its line, its key and the cause.
    pub error: Option<String>,
    pub unknown_keys: Vec<String>,
}

impl Loaded {
    /// Whether all of the file was understood. A misspelt key may have been meant as any other.
    pub fn is_understood(&self) -> bool {
        self.error.is_none() && self.unknown_keys.is_empty()
    }
}

/// Never fails: a broken file must not switch the guards off.
pub fn load(main_checkout: &Path) -> Loaded {
    let path = main_checkout.join(PATH);
    match files::read_text(&path, SIZE_LIMIT) {
        Ok(text) => parse(&path, &text.unwrap_or_default()),
        Err(error) => {
            Loaded { error: Some(format!("{} {error}", path.display())), ..Loaded::default() }
        }
    }
}

fn parse(path: &Path, text: &str) -> Loaded {
    let mut mistakes = Vec::new();
    let entries = syntax::read(text, &mut mistakes);
    let (config, unknown_keys) = entries::assemble(&entries, &mut mistakes);
    let error = (!mistakes.is_empty()).then(|| describe(path, text, mistakes));
    Loaded { config, error, unknown_keys }
}

fn describe(path: &Path, text: &str, mut mistakes: Vec<Mistake>) -> String {
    mistakes.sort_by_key(|mistake| mistake.offset);
    let breaks: Vec<_> = text.match_indices('\n').map(|(offset, _)| offset).collect();
    let line = |mistake: &Mistake| breaks.partition_point(|&at| at < mistake.offset) + 1;
    // One slip can draw several complaints from the parser.
    mistakes.dedup_by(|later, first| line(later) == line(first) && later.key == first.key);
    let name = |mistake: &Mistake| {
        let what = match mistake.key.as_str() {
            "" => mistake.cause.clone(),
            key => format!("`{key}`: {}", mistake.cause),
        };
        format!("{}:{}: {}", path.display(), line(mistake), inline(&cut(&what, MISTAKE_LENGTH)))
    };
    let mut named: Vec<_> = mistakes.iter().take(MOST_NAMED).map(name).collect();
    if mistakes.len() > MOST_NAMED {
        named.push(format!("and {} more", mistakes.len() - MOST_NAMED));
    }
    named.join("; ")
}

/// `LINE: `KEY`: cause`, to follow a file's name and a colon.
pub fn locate(text: &str, error: &toml::de::Error) -> String {
    let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
    let line = before.matches('\n').count();
    let key = text.lines().nth(line).and_then(|line| line.split('=').next()).unwrap_or_default();
    match key.trim() {
        "" => format!("{}: {}", line + 1, error.message()),
        key => format!("{}: `{key}`: {}", line + 1, error.message()),
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use proptest::prelude::*;

    use super::*;

    fn parsed(text: &str) -> Loaded {
        parse(Path::new("f"), text)
    }

    #[test]
    fn the_template_states_the_real_defaults() {
        let lines = TEMPLATE.lines().map(|line| line.strip_prefix("# ").unwrap_or(line));
        let loaded = parsed(&lines.collect::<Vec<_>>().join("\n"));
        assert_eq!(loaded.config, Config::default());
        assert_eq!((loaded.error, loaded.unknown_keys), (None, vec![]));
    }

    #[test]
    fn a_file_from_windows_reads_like_the_clean_one() {
        let loaded = parsed("\u{feff}[sentinel]\r\nwait_for_operator = 5 # short\r\n");
        assert_eq!(loaded.config.sentinel.wait_for_operator, Duration::from_secs(5));
    }

    #[test]
    fn an_error_names_line_and_key() {
        let error = parsed("[rules]\n\nhold = \"maybe\"\n").error.unwrap();
        assert!(error.starts_with("f:3: `hold`: unknown variant `maybe`"), "{error}");
    }

    #[test]
    fn letter_case_is_free_but_kept_in_names_paths_and_commands() {
        let written = parsed(
            "[Gate]\nSTRICT = True\nScope = 'Prompt'\nfrozen = ['A']\n[Doctor.MCP_servers]\nB = 'C'",
        );
        let meant = parsed(
            "[gate]\nstrict = true\nscope = 'prompt'\nfrozen = ['A']\n[doctor.mcp_servers]\nB = 'C'",
        );
        assert_eq!((written.config, written.error), (meant.config, None));
    }

    #[test]
    fn a_mistake_costs_only_what_it_touches() {
        let around = |middle: &str| {
            let after = "read_budget = 3\n[lanes]\ncheck = '''\nA=1\n[ -f x ]\n'''\n";
            parsed(&format!("[rules]\nhold = 'warn'\n{middle}\n{after}"))
        };
        for (written, kept, named) in [
            ("[gate]\nstrict = 'maybe'", "[gate]", "f:4: `strict`"),
            ("zone = off\n[gate]", "[gate]", "f:3: `zone`"),
            ("HOLD = 'off'\n[gate]", "[gate]", "f:3: `hold`: it is set twice"),
            ("hold = 'off'\n[gate]", "[gate]", "f:3: `hold`: it is set twice"),
            (
                "[gate]\nfrozen = ['a',\n7,\n'', 'b']",
                "[gate]\nfrozen = ['a', 'b']",
                "f:6: `frozen`",
            ),
            ("[gate]\nfrozen = ['a', x, 'b']", "[gate]\nfrozen = ['a', 'b']", "f:4: `frozen`"),
            ("[gate]\nfrozen = ['a', 'b'", "[gate]\nfrozen = ['a', 'b']", "f:4: `frozen`"),
            ("[gate]\nfrozen = ['a', '\u{fffd}']", "[gate]\nfrozen = ['a']", "UTF-8"),
            ("[gate]\ntest_command = \"make", "[gate]", "f:4: `test_command`"),
            ("[gate]\ntest_command = \"\"\"make", "[gate]", "f:4: `test_command`"),
            ("[gate]\nstrict = true\n<<<<<<< HEAD", "[gate]\nstrict = true", "f:5:"),
            ("[gate", "[gate]", "f:3:"),
            ("gate]", "[gate]", "f:3:"),
        ] {
            let loaded = around(written);
            assert_eq!(loaded.config, around(kept).config, "{written}");
            let error = loaded.error.unwrap_or_default();
            assert!(error.contains(named) && !error.contains("check"), "{written}: {error}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(500))]
        #[test]
        fn no_damage_reaches_an_earlier_section(junk in "[a\u{e9}1=.,'\"#{}\\[\\] \n]{0,30}") {
            let loaded = parsed(&format!("[gate]\nread_budget = 3\n[ui]\n{junk}"));
            prop_assert_eq!(loaded.config.gate.read_budget, 3);
        }
    }
}
