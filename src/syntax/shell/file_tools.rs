//! The programs that choose for themselves which files to change: find, cp, patch and formatters.

use super::arguments::Arguments;
use super::state::Shell;
use super::table::{self, Formatter};
use super::words::{Piped, Word};
use crate::model::edit::Edit;
use crate::model::shell::{Pathspec, ShellStep, TreeOp};
use crate::model::text::is_among;
use crate::syntax::patch;

/// What a `find` command finds, and what it does with that.
pub struct Find<'a> {
    pub found: Vec<Word>,
    pub action: FindAction<'a>,
}

pub enum FindAction<'a> {
    Print,
    Delete,
    /// A command with `{}` for each file.
    Run(&'a [Word]),
}

impl<'a> Find<'a> {
    pub fn parse(args: &'a [Word]) -> Self {
        let (starts, rest) = args.split_at(
            args.iter().take_while(|word| !word.text.starts_with(['-', '(', '!'])).count(),
        );
        let is_action = |word: &Word| is_among("-delete -exec -execdir -ok", &word.text);
        let (tests, action) =
            rest.split_at(rest.iter().take_while(|word| !is_action(word)).count());
        let tests: Vec<_> = tests.iter().map(|word| word.text.as_str()).collect();
        let pattern = found_by(&tests);
        let here = [Word::plain(".")];
        let glob = |start: &Word| match &pattern {
            Some(pattern) => Word {
                text: format!("{}/{pattern}", start.text),
                known: start.known,
                is_glob: true,
            },
            None => Word::unknown(),
        };
        let found = if starts.is_empty() { &here } else { starts }.iter().map(glob).collect();
        let action = match action.split_first() {
            Some((action, _)) if action.text == "-delete" => FindAction::Delete,
            Some((_, command)) => {
                let length = command.iter().take_while(|word| !is_among("; +", &word.text)).count();
                FindAction::Run(&command[..length])
            }
            None => FindAction::Print,
        };
        Self { found, action }
    }
}

impl Shell {
    /// Returns the sources.
    pub(super) fn copy(&mut self, name: &str, args: &[Word]) -> Vec<Word> {
        self.may_write = true;
        let (valued, writes_nothing) = match name {
            "rsync" => ("-e -f --exclude --include --filter", "-n --dry-run"),
            "ln" => ("-t -S --target-directory", ""),
            _ => ("-t -m -S --target-directory", "-n --no-clobber"),
        };
        let mut arguments = Arguments::parse(args, valued);
        let folder = arguments.values("-t --target-directory").next().cloned();
        let to = folder.or_else(|| arguments.operands.pop()).and_then(|word| self.target(&word));
        if arguments.operands.is_empty() || arguments.has(writes_nothing) {
            return Vec::new();
        }
        // To rsync, `a/` is what `a/.` is to cp: the things in the folder.
        let source = |word: &Word| match name == "rsync" && word.text.ends_with('/') {
            true => self.target(&word.with_text(format!("{}.", word.text))),
            false => self.target(word),
        };
        let from = arguments.operands.iter().filter_map(source).collect();
        self.effects.extend(to.map(|to| ShellStep::Copy { from, to }));
        arguments.operands
    }

    pub(super) fn move_files(&mut self, args: &[Word]) {
        let sources = self.copy("mv", args);
        self.affect(&sources, ShellStep::MoveAway);
    }

    pub(super) fn apply_patch(&mut self, patch: Piped) {
        self.may_write = true;
        match patch {
            Piped::Text(text) => self
                .write(&patched_files(&text).map(Word::plain).collect::<Vec<_>>(), &Edit::Unknown),
            Piped::File(file) => {
                let effect = self.dir.clone().zip(self.target(&file));
                self.effects.extend(
                    effect.map(|(dir, file)| ShellStep::ApplyPatch { dir, file: file.path }),
                );
            }
            Piped::Unknown | Piped::Words(_) => {}
        }
    }

    /// `apply_patch`, which takes the `*** Begin Patch` format as its argument or its input.
    pub(super) fn apply_agents_patch(&mut self, args: &[Word], input: Piped) {
        self.may_write = true;
        let text = match (args.first(), &input) {
            (Some(word), _) => &word.text,
            (None, Piped::Text(text)) => text,
            _ => return,
        };
        for file in patch::parse(text) {
            self.write([&Word::plain(&file.path.to_string_lossy())], &file.edit);
        }
    }

    pub(super) fn format(&mut self, formatter: Formatter, args: &[Word]) {
        // `cargo fmt -- --check` passes options on through `--`.
        let args: Vec<_> = args.iter().filter(|word| word.text != "--").cloned().collect();
        let arguments = Arguments::parse(&args, formatter.valued);
        if arguments.has(formatter.checks_with) {
            return;
        }
        self.may_write = true;
        if !formatter.writes_with.is_empty() && !arguments.has(formatter.writes_with) {
            return;
        }
        // Formatters expand globs themselves, quoted or not, and Go writes "everything below" as `...`.
        let as_path = |word: &Word| Word {
            is_glob: word.text.contains('*'),
            ..word.with_text(word.text.trim_end_matches("..."))
        };
        let mut paths: Vec<_> =
            arguments.operands.iter().filter(|_| formatter.takes_paths).map(as_path).collect();
        if paths.is_empty() && formatter.defaults_to_here {
            let package = arguments.values("-p --package").next();
            paths.push(package.map_or(Word::plain("."), |name| Word {
                is_glob: true,
                ..name.with_text(format!("**/{}", name.text))
            }));
        }
        let paths: Vec<_> = paths.iter().filter_map(|word| self.target(word)).collect();
        if !paths.is_empty() {
            let scope = Pathspec { tracked: true, untracked: true, paths, except: Vec::new() };
            let op = TreeOp::Format {
                scope,
                extensions: formatter.extensions,
                per_file: formatter.per_file.to_owned(),
            };
            self.act_on_checkout(op);
        }
    }
}

/// The glob for what `find` finds with these tests, if one says it.
fn found_by(mut tests: &[&str]) -> Option<String> {
    let (mut depth, mut name) = ("**/", None);
    let is_build_output =
        |path: &str| path.split(['/', '*']).any(|it| is_among(table::BUILD_OUTPUT, it));
    loop {
        tests = match tests {
            [] => return Some(format!("{depth}{}", name.unwrap_or("*"))),
            ["-print" | "-print0", rest @ ..] | ["-type", "f", rest @ ..] => rest,
            ["-not" | "!", "-path", path, rest @ ..] if is_build_output(path) => rest,
            ["-maxdepth", "1", rest @ ..] => {
                depth = "";
                rest
            }
            ["-name" | "-iname", glob, rest @ ..] if name.is_none() => {
                name = Some(*glob);
                rest
            }
            _ => return None,
        };
    }
}

/// The files that a unified diff changes.
pub fn patched_files(patch: &str) -> impl Iterator<Item = &str> {
    let headers = patch.lines().zip(patch.lines().skip(1));
    let pairs = headers
        .filter_map(|(old, new)| Some([old.strip_prefix("--- ")?, new.strip_prefix("+++ ")?]));
    let names = pairs
        .flatten()
        .filter_map(|name| name.split('\t').next())
        .filter(|name| *name != "/dev/null");
    names.map(|name| name.strip_prefix("a/").or(name.strip_prefix("b/")).unwrap_or(name))
}
