//! The forecast in plain words.

use crate::model::forecast::Conflict;
use crate::model::quote;
use crate::model::text::{cut, inline, quoted, some_of};
use crate::service::outlook::{BlockedLane, Outlook, Pending};

/// The text is read by a model, so each list is kept short. JSON has everything.
const LISTED: usize = 30;
const HUNKS_SHOWN: usize = 2;
const EXCERPT_LIMIT: usize = 300;

pub fn outlook(outlook: &Outlook) -> String {
    let change = |it: &Pending| inline(&format!("{}: {}", it.checkout, it.function));
    // The sections after these tell of nothing that is wrong yet.
    const TROUBLES: usize = 4;
    let sections: [(_, Vec<_>); 6] = [
        ("Conflicts", outlook.conflicts.iter().map(with_hunks).collect()),
        ("Impacts", outlook.impacts.iter().map(|it| inline(&it.to_string())).collect()),
        ("Cannot land yet", outlook.in_the_way.iter().map(blocked).collect()),
        ("With other machines", outlook.team.iter().map(|it| it.message.clone()).collect()),
        ("Functions that unlanded work changes", outlook.changes.iter().map(change).collect()),
        ("Not forecast", outlook.caveats.iter().map(|it| inline(it)).collect()),
    ];
    let mut lines = Vec::new();
    if sections[..TROUBLES].iter().all(|(_, items)| items.is_empty()) {
        lines.push("No conflicts or impacts between checkouts.".to_owned());
    }
    for (title, items) in sections.iter().filter(|(_, items)| !items.is_empty()) {
        lines.push(format!("{title}:"));
        lines.extend(items.iter().take(LISTED).map(|item| format!("- {item}")));
        if items.len() > LISTED {
            lines.push(format!("- and {} more", items.len() - LISTED));
        }
    }
    lines.join("\n")
}

fn blocked(BlockedLane { lane, paths }: &BlockedLane) -> String {
    let files = some_of(paths.iter().map(quote::path), 5);
    inline(&format!("The lane {lane} changes the uncommitted {files} in the main checkout"))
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
