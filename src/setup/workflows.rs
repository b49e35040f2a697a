//! What `init --workflows` writes: the sources under `.signalbox/`, and each runtime's form of them.

use std::path::Path;

use super::piece::{PieceContent, SetupPiece};
use crate::model::session::Runtime;
use crate::model::text::inline;
use crate::model::workflow::PREFIX;
use crate::repo::library::{self, ROLES, Shelf, WORKFLOWS};
use crate::runtimes;
use crate::runtimes::prompts::{self, Instructions};

const SKILL: &str = include_str!("../../assets/skill.md");
const WORKFLOW_COMMAND: &str = include_str!("../../assets/commands/workflow.md");
const COMMANDS: [(&str, &str); 4] = [
    ("init", include_str!("../../assets/commands/init.md")),
    ("learn", include_str!("../../assets/commands/learn.md")),
    ("handoff", include_str!("../../assets/commands/handoff.md")),
    ("doctor", include_str!("../../assets/commands/doctor.md")),
];

/// The shipped workflows and roles, which are the user's to edit from then on.
pub fn sources(root: &Path) -> Vec<SetupPiece> {
    let seeds = |shelf: &'static Shelf| {
        let seed = move |&(name, text)| SetupPiece {
            path: root.join(shelf.path(name)),
            content: PieceContent::Seed(text),
        };
        shelf.shipped.iter().map(seed)
    };
    seeds(&WORKFLOWS).chain(seeds(&ROLES)).collect()
}

/// The skill, personas and commands. A source that cannot be read is left to the doctor to report.
pub fn generated(root: &Path, runtimes: &[Runtime]) -> Vec<SetupPiece> {
    let skill = prompt("signalbox".to_owned(), SKILL);
    let persona = |name: String| {
        let source = ROLES.read(root, &name).ok()?;
        Some(prompt(format!("{PREFIX}{name}"), &source.text))
    };
    let personas: Vec<_> = ROLES.names(root).into_iter().filter_map(persona).collect();
    let commands = commands(root);
    let mut files = Vec::from_iter((!runtimes.is_empty()).then(|| prompts::skill(&skill)));
    for formats in runtimes.iter().map(|&runtime| &runtimes::profile(runtime).prompts) {
        files.extend(formats.link_to_skill(&skill));
        files.extend(formats.persona.into_iter().flat_map(|persona| personas.iter().map(persona)));
        files.extend(commands.iter().map(formats.command));
    }
    let piece = |(path, text)| SetupPiece {
        path: root.join::<String>(path),
        content: PieceContent::Whole(text),
    };
    files.into_iter().map(piece).collect()
}

fn commands(root: &Path) -> Vec<Instructions> {
    let starter = |name: String| {
        let description = match library::definition(root, &name).ok()?.workflow.description.trim() {
            "" => format!("Start a {name} run"),
            own => inline(own),
        };
        let text =
            WORKFLOW_COMMAND.replace("{workflow}", &name).replace("{description}", &description);
        Some(prompt(format!("{PREFIX}{name}"), &text))
    };
    let fixed = COMMANDS.map(|(name, text)| prompt(format!("{PREFIX}{name}"), text));
    WORKFLOWS.names(root).into_iter().filter_map(starter).chain(fixed).collect()
}

/// A source's first line describes it, and the rest is its body.
fn prompt(name: String, source: &str) -> Instructions {
    let source = source.trim();
    let (description, body) = source.split_once('\n').unwrap_or((source, source));
    let description = description.trim_start_matches(['#', ' ']).to_owned();
    Instructions { name, description, body: body.trim().to_owned() }
}
