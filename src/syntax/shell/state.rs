//! The shell as a command leaves it, and the steps that the command has taken so far.

use std::collections::HashMap;
use std::path::PathBuf;

use super::budget::ReadingBudget;
use super::heredocs::Heredoc;
use super::table;
use super::words::{self, Word};
use crate::model::edit::Edit;
use crate::model::shell::{ShellStep, Target, TreeOp};

/// Starts a word that is a path from where the whole command started, whatever `cd`s come later.
const FROM_START: char = '\u{e000}';

pub struct Shell {
    /// Relative to where the command starts; `None` once we have lost track.
    pub dir: Option<PathBuf>,
    pub previous_dirs: Vec<Option<PathBuf>>,
    pub variables: HashMap<String, Vec<Word>>,
    pub functions: HashMap<String, String>,
    /// The assignment that has switched git's hooks off. It matters only if git then runs, or it is exported.
    pub bypass: Option<String>,
    /// The branches that the command has made at HEAD, to which a switch changes no file.
    pub new_branches: Vec<String>,
    /// `GIT_INDEX_FILE` has been set somewhere in the command.
    pub has_other_index: bool,
    pub effects: Vec<ShellStep>,
    pub may_write: bool,
    pub heredocs: Vec<Heredoc>,
    pub budget: ReadingBudget,
}

impl Shell {
    pub fn new(budget: ReadingBudget) -> Self {
        Self {
            dir: Some(PathBuf::new()),
            previous_dirs: Vec::new(),
            variables: HashMap::new(),
            functions: HashMap::new(),
            bypass: None,
            new_branches: Vec::new(),
            has_other_index: false,
            effects: Vec::new(),
            may_write: false,
            heredocs: Vec::new(),
            budget,
        }
    }

    /// Runs `work` as a child process, whose `cd` and variables end with it.
    pub fn in_subshell<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let sizes = self
            .variables
            .iter()
            .map(|(name, value)| size_of::<String>() + name.len() + words::size(value));
        self.budget.spend(sizes.sum());
        let saved = (self.dir.clone(), self.variables.clone());
        let result = work(self);
        (self.dir, self.variables) = saved;
        result
    }

    /// Runs `work` one level down, unless the command is too deep or too long to follow.
    pub fn descend<T: Default>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        if !self.budget.enter() {
            return T::default();
        }
        let result = work(self);
        self.budget.leave();
        result
    }

    /// What `pwd` prints.
    pub fn here(&self) -> Word {
        let word = |dir: &PathBuf| Word::plain(&format!("{FROM_START}{}", dir.join(".").display()));
        self.dir.as_ref().map_or_else(Word::unknown, word)
    }

    pub fn act_on_checkout(&mut self, op: TreeOp) {
        self.effects.push(ShellStep::Tree { dir: self.dir.clone(), op });
    }

    /// The file that a word names, if both the word and our directory are known.
    pub fn target(&self, word: &Word) -> Option<Target> {
        if !word.known || word.text.is_empty() {
            return None;
        }
        let path = match word.text.strip_prefix(FROM_START) {
            Some(path) => path.into(),
            None if word.text.starts_with(['/', '~']) => word.text.as_str().into(),
            None => self.dir.as_ref()?.join(&word.text),
        };
        Some(Target { path, is_glob: word.is_glob })
    }

    pub fn affect<'a>(
        &mut self,
        words: impl IntoIterator<Item = &'a Word>,
        effect: impl Fn(Target) -> ShellStep,
    ) {
        let effects: Vec<_> =
            words.into_iter().filter_map(|word| self.target(word)).map(effect).collect();
        self.effects.extend(effects);
    }

    pub fn write<'a>(&mut self, words: impl IntoIterator<Item = &'a Word>, edit: &Edit) {
        for word in
            words.into_iter().filter(|word| !word.text.starts_with("/dev/") && word.text != "-")
        {
            self.may_write = true;
            self.affect([word], |target| ShellStep::Write(target, edit.clone()));
        }
    }

    pub fn note_assignment(&mut self, name: &str, value: &str) {
        self.has_other_index |= name == "GIT_INDEX_FILE";
        if name.starts_with("GIT_CONFIG") && value.to_lowercase().contains("core.hookspath") {
            self.bypass = Some("GIT_CONFIG=core.hooksPath".to_owned());
        }
        let is_off = |(switch, off): &&(&str, &str)| *switch == name && value.contains(off);
        if let Some((switch, off)) = table::HOOK_SWITCHES.iter().find(is_off) {
            self.bypass = Some(format!("{switch}={off}"));
        }
    }
}
