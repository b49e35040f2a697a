//! What an agent wants to know before it plans: what clashes already, and what is about to change.

use std::fmt;

use color_eyre::Result;
use serde::Serialize;

use super::watch;
use crate::model::forecast::{ChangedFunction, Conflict, Impact};
use crate::model::text::{cut, inline, quoted};
use crate::ops::Project;

/// The text is read by a model, so each list is kept short. JSON has everything.
const LISTED: usize = 30;
const HUNKS_SHOWN: usize = 2;
const EXCERPT_LIMIT: usize = 300;

#[derive(Serialize)]
pub struct Outlook {
    pub conflicts: Vec<Conflict>,
    pub impacts: Vec<Impact>,
    /// Existing functions that unlanded work removes, renames or gives other parameters.
    pub changes: Vec<Pending>,
    /// The checkouts that are left out, wholly or in part, each with the reason.
    pub caveats: Vec<String>,
    pub landing_order: Vec<String>,
}

#[derive(Serialize)]
pub struct Pending {
    pub checkout: String,
    #[serde(flatten)]
    pub function: ChangedFunction,
}

pub fn outlook(project: &Project) -> Result<Outlook> {
    let forecast = watch::survey(project)?;
    let (mut changes, mut caveats) = (Vec::new(), Vec::new());
    for own in forecast.checkouts {
        caveats.extend(own.caveat.map(|caveat| format!("{}: {caveat}", own.name)));
        let pending = |function| Pending { checkout: own.name.clone(), function };
        changes.extend(own.functions.into_iter().map(pending));
    }
    let (conflicts, impacts) = (forecast.conflicts, forecast.impacts);
    Ok(Outlook { conflicts, impacts, changes, caveats, landing_order: forecast.landing_order })
}

impl fmt::Display for Outlook {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let change = |it: &Pending| inline(&format!("{}: {}", it.checkout, it.function));
        let sections: [(_, Vec<_>); 4] = [
            ("Conflicts", self.conflicts.iter().map(with_hunks).collect()),
            ("Impacts", self.impacts.iter().map(|it| inline(&it.to_string())).collect()),
            ("Functions that unlanded work changes", self.changes.iter().map(change).collect()),
            ("Not forecast", self.caveats.iter().map(|it| inline(it)).collect()),
        ];
        let mut lines = Vec::new();
        if self.conflicts.is_empty() && self.impacts.is_empty() {
            lines.push("No conflicts or impacts between checkouts.".to_owned());
        }
        for (title, items) in sections.iter().filter(|(_, items)| !items.is_empty()) {
            lines.push(format!("{title}:"));
            lines.extend(items.iter().take(LISTED).map(|item| format!("- {item}")));
            if items.len() > LISTED {
                lines.push(format!("- and {} more", items.len() - LISTED));
            }
        }
        f.write_str(&lines.join("\n"))
    }
}

fn with_hunks(conflict: &Conflict) -> String {
    let mut lines = vec![inline(&conflict.to_string())];
    for hunk in conflict.file.hunks.iter().take(HUNKS_SHOWN) {
        for (party, excerpt) in conflict.parties.iter().zip(hunk) {
            lines.push(inline(&format!("{party}, line {}:", excerpt.line)));
            lines.extend(quoted(&cut(&excerpt.text, EXCERPT_LIMIT)).lines().map(str::to_owned));
        }
    }
    lines.join("\n  ")
}
