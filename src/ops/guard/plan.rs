//! Everything that is known about a call before its transaction begins.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use color_eyre::Result;

use super::write::{self, Intent, Rivals};
use super::{Attempt, disarm};
use crate::model::change::{Content, Place};
use crate::model::edit::Edit;
use crate::model::hook::Action;
use crate::model::session::ShellDir;
use crate::ops::compare::Survey;
use crate::ops::gate::checkpoints::Docket;
use crate::ops::runs;
use crate::os::{files, paths};
use crate::sentinel::{Finding, conduct};
use crate::store::calls::Purpose;

#[derive(Default)]
pub(super) struct Plan {
    pub findings: Vec<Finding>,
    pub intents: Vec<Intent>,
    pub docket: Docket,
    pub reads: Vec<Place>,
    /// What to snapshot if the call goes ahead.
    pub at_stake: BTreeMap<Place, Option<Content>>,
    /// The checkouts to compare afterwards, as they are now.
    pub surveys: BTreeMap<PathBuf, Survey>,
    pub purpose: Purpose,
    pub shell_dir: Option<ShellDir>,
    /// Who else was in each file when it was judged.
    rivals: Vec<(Place, Rivals)>,
}

impl Plan {
    pub fn gather(attempt: Attempt<'_>) -> Result<Self> {
        let Attempt { project, actor, event, call, reading } = attempt;
        let start = event.start_dir().unwrap_or(&project.repo.here);
        let mut plan = Self::default();
        match &call.action {
            Action::Edit(edits) => {
                edits
                    .iter()
                    .try_for_each(|it| plan.write(attempt, &start.join(&it.path), &it.edit))?;
            }
            Action::Shell(_) => plan.shell(attempt)?,
            Action::Read(path) => plan.reads.extend(project.repo.place(&start.join(path))),
            Action::Mcp(tool) => plan.purpose.announces.push(vec!["mcp".to_owned(), tool.clone()]),
            Action::Task(role) => plan.purpose.task = Some(role.clone()),
            Action::Opaque => plan.watch(attempt, start)?,
            Action::Other => {}
        }
        if actor.session.paused
            && (reading.may_write || matches!(call.action, Action::Edit(_) | Action::Opaque))
        {
            plan.findings.push(conduct::paused(&Place::new(&project.repo.here, "")));
        }
        plan.findings.extend(plan.docket.before_writes(project, actor, &plan.intents)?);
        plan.purpose.watches = plan.surveys.keys().cloned().collect();
        Ok(plan)
    }

    /// Whether the files still have the rivals that they were judged against.
    pub fn is_current(&self, attempt: Attempt<'_>) -> Result<bool> {
        for (place, rivals) in &self.rivals {
            if Rivals::at(attempt.project, attempt.actor, place)? != *rivals {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub fn write(&mut self, attempt: Attempt<'_>, path: &Path, edit: &Edit) -> Result<()> {
        let Attempt { project, actor, .. } = attempt;
        let resolved =
            if *edit == Edit::Delete { paths::resolve_parent(path) } else { paths::resolve(path) };
        self.findings.extend(disarm::by_edit(project, path, &resolved, edit)?);
        let Some(place) = project.repo.place_of_resolved(&resolved) else { return Ok(()) };
        let rivals = Rivals::settled_at(project, actor, &place)?;
        // What cannot be looked at, such as a name that is too long, cannot be written either.
        let Ok(present) = files::read(&resolved) else { return Ok(()) };
        if present.is_none() && resolved.is_dir() {
            return self.remove_folder(attempt, &resolved);
        }
        let mut intent = Intent::new(place, present, edit);
        self.findings.extend(write::findings(project, actor, &intent, &rivals)?);
        self.findings.extend(runs::watch::before_write(project, actor, &intent.place)?);
        self.rivals.push((intent.place.clone(), rivals));
        // A command that writes one file twice leaves what neither write predicts.
        if let Some(at) = self.intents.iter().position(|earlier| earlier.place == intent.place) {
            let edit = if self.intents.remove(at).appends() && intent.appends() {
                Edit::Append
            } else {
                Edit::Unknown
            };
            intent = Intent::new(intent.place, intent.present, &edit);
        }
        self.intents.push(intent);
        Ok(())
    }

    /// Has the checkout around `path` compared before and after the call.
    pub fn watch(&mut self, attempt: Attempt<'_>, path: &Path) -> Result<()> {
        let Some(place) = attempt.project.repo.place(path) else { return Ok(()) };
        self.survey(attempt, &place.checkout).map(drop)
    }

    pub fn survey(&mut self, attempt: Attempt<'_>, checkout: &Path) -> Result<&Survey> {
        if !self.surveys.contains_key(checkout) {
            self.surveys.insert(checkout.to_owned(), Survey::take(attempt.project, checkout)?);
        }
        Ok(&self.surveys[checkout])
    }
}
