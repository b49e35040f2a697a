//! Gathers what a `git commit` would take, for the gates. Some runtimes turn git's own hooks off.

use std::path::Path;

use color_eyre::Result;

use super::Attempt;
use super::plan::Plan;
use super::tree::matcher;
use crate::model::change::Place;
use crate::model::shell::{ShellStep, TreeOp};
use crate::ops::intents;
use crate::repo::changeset::{self, Comparison};
use crate::sentinel::gate::intent::describes_change;
use crate::sentinel::gate::objections;

impl Plan {
    /// Does nothing unless `op` is a commit. `earlier` is what the same command does before it.
    pub(super) fn commit(
        &mut self,
        attempt: Attempt<'_>,
        base: Option<&Path>,
        checkout: &Path,
        op: &TreeOp,
        earlier: &[ShellStep],
    ) -> Result<()> {
        let TreeOp::Commit { scope, with_index, message } = op else { return Ok(()) };
        let Attempt { project, actor, .. } = attempt;
        let states_intent = |effect: &ShellStep| matches!(effect, ShellStep::Signalbox(words) if words.len() > 1 && words[0] == "intent");
        if message.as_ref().is_some_and(|message| !describes_change(message))
            && !earlier.iter().any(states_intent)
            && intents::stated(project, actor.id())?.is_empty()
        {
            self.findings.push(objections::unexplained_commit(&Place::new(checkout, "")));
        }

        let within = |scope| matcher(&project.repo, base, checkout, scope);
        let (mut from_disk, mut from_index) = (Vec::new(), Vec::new());
        let steps: Vec<_> = earlier
            .iter()
            .filter_map(|effect| match effect {
                ShellStep::Tree { op: TreeOp::Stage(scope), .. } => Some((within(scope), true)),
                ShellStep::Tree { op: TreeOp::Unstage(scope) | TreeOp::Discard(scope), .. } => {
                    Some((within(scope), false))
                }
                _ => None,
            })
            .collect();
        let named = within(scope);
        for file in &self.survey(attempt, checkout)?.dirty {
            match steps.iter().rfind(|(takes, _)| takes(file)).map(|(_, stages)| *stages) {
                Some(false) => {}
                _ if named(file) => from_disk.push(file.path.as_str()),
                Some(true) if *with_index => from_disk.push(file.path.as_str()),
                None if *with_index && file.staged => from_index.push(file.path.as_str()),
                _ => {}
            }
        }
        let mut files = changeset::on_disk(checkout, &from_disk)?;
        if !from_index.is_empty() {
            let staged = Comparison::Staged { index: None }.files(checkout)?;
            files
                .extend(staged.into_iter().filter(|file| from_index.contains(&file.path.as_str())));
        }
        self.findings.extend(self.docket.before_commit(project, actor, checkout, &files)?);
        Ok(())
    }
}
