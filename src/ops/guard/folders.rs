//! Removing or moving a whole folder.

use std::path::Path;

use color_eyre::Result;

use super::plan::Plan;
use super::write::{self, peer};
use super::{Attempt, disarm};
use crate::model::change::{Footprint, Place};
use crate::model::time::Time;
use crate::ops::zones;
use crate::repo::git;
use crate::repo::status::DirtyFile;
use crate::sentinel::edit::{self, Write};
use crate::sentinel::tree::Sweep;

impl Plan {
    /// Removing a folder discards the work in it, and writes in every zone that reaches into it.
    pub(super) fn remove_folder(&mut self, attempt: Attempt<'_>, folder: &Path) -> Result<()> {
        self.take_folder(attempt, folder, None)
    }

    /// A folder that is moved takes the work in it along.
    pub(super) fn move_folder(&mut self, attempt: Attempt<'_>, folder: &Path) -> Result<()> {
        self.take_folder(attempt, folder, Some(Sweep::Move))
    }

    fn take_folder(
        &mut self,
        attempt: Attempt<'_>,
        folder: &Path,
        sweep: Option<Sweep>,
    ) -> Result<()> {
        let Attempt { project, actor, .. } = attempt;
        self.findings.extend(disarm::by_removal(project, folder)?);
        let inside = project
            .repo
            .checkouts()
            .into_iter()
            .filter(|it| !it.gone && it.root.starts_with(folder));
        let mut places: Vec<_> =
            inside.map(|it| Place::new(it.root, "")).chain(project.repo.place(folder)).collect();
        places.sort();
        places.dedup();
        for place in places {
            self.findings.extend(
                write::in_lanes(project, actor, &place)?.into_iter().filter(|it| it.met.is_some()),
            );
            let is_inside = |file: &DirtyFile| Path::new(&file.path).starts_with(&place.path);
            match sweep.clone() {
                Some(sweep) => self.sweep(attempt, &place.checkout, sweep, is_inside)?,
                None => self.discard(attempt, &place.checkout, is_inside)?,
            }
            let mut theirs = zones::in_force(project)?;
            // A lane that goes takes no file from the branch that zones guard.
            theirs.retain(|zone| {
                zone.owner != actor.id()
                    && (!place.path.is_empty() || place.checkout == project.repo.main)
            });
            let files = if theirs.is_empty() {
                Vec::new()
            } else {
                git::list_files(&place.checkout, &place.path)?
            };
            for zone in theirs {
                let covers = zone.pattern.matcher(project.repo.case());
                let Some(file) = files.iter().find(|file| covers(file)) else { continue };
                let write = Write {
                    place: &Place::new(&place.checkout, file),
                    footprint: &Footprint::whole(),
                    wholesale: false,
                };
                self.findings.extend(edit::in_zone(
                    &write,
                    &zone,
                    &peer(project, actor, zone.owner)?,
                    zone.expires.since(Time::now()),
                ));
            }
        }
        Ok(())
    }
}
