//! The fixes that are safe to make unasked.

use std::collections::BTreeSet;

use color_eyre::eyre::{Result, bail};

use crate::model::health::{Finding, Repair};
use crate::model::text::{count, inline, some_of};
use crate::os::binary;
use crate::setup::{self, FileReport, SetupOutcome, SetupSite};
use crate::store::faults;
use crate::store::salvage::{Salvaged, salvage};

/// Makes the repairs that `findings` offer, and says of each what was done or why it was not.
pub fn fix(site: SetupSite<'_>, findings: &[Finding]) -> Vec<String> {
    let repairs: BTreeSet<_> =
        findings.iter().filter_map(|finding| finding.repair.as_ref()).collect();
    let attempt =
        |repair| make(site, repair).unwrap_or_else(|error| format!("Not fixed: {error:#}."));
    repairs.into_iter().map(|repair| inline(&attempt(repair))).collect()
}

fn make(site: SetupSite<'_>, repair: &Repair) -> Result<String> {
    let state_dir = site.repo.state_dir();
    match repair {
        Repair::SalvageStore => {
            let Salvaged { set_aside, rows } = salvage(site.repo)?;
            let (folder, rows) = (site.name_of(&set_aside), count(rows, "row"));
            Ok(format!("Set the corrupt store aside in {folder}, and salvaged {rows}."))
        }
        Repair::ClearFaults => {
            faults::clear(&state_dir)?;
            Ok("Emptied the list of faults.".to_owned())
        }
        Repair::LinkBinary => {
            binary::link(site.home)?;
            Ok(format!("Linked ~/{} to this program.", binary::LINK))
        }
        Repair::RefreshFiles => written(site, &setup::refresh(site)?),
        Repair::WireLane(root) => written(site, &setup::wire_lane(site.repo, root)?),
    }
}

fn written(site: SetupSite<'_>, files: &[FileReport]) -> Result<String> {
    if let Some((path, reason)) =
        files.iter().find_map(|file| Some((&file.path, file.reason.as_ref()?)))
    {
        bail!("{} was left alone: {reason}", site.name_of(path));
    }
    let changed = files.iter().filter(|file| file.outcome != SetupOutcome::Unchanged);
    match some_of(changed.map(|file| site.name_of(&file.path)), 10) {
        names if names.is_empty() => bail!("the files in question are not Signalbox's to rewrite"),
        names => Ok(format!("Wrote {names}.")),
    }
}
