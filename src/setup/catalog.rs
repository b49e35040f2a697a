//! Which pieces wire a runtime, read from its profile.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use strum::VariantArray;

use super::entry::{ClientEntry, EntryKind};
use super::options::{SetupOptions, SetupPart};
use super::piece::{PieceContent, SetupPiece};
use super::protocol;
use super::site::SetupSite;
use crate::config;
use crate::model::session::Runtime;
use crate::runtimes::pitfalls::cursor;
use crate::runtimes::wiring::{self, Hooks, Location, Mcp, SERVER_NAME};
use crate::runtimes::{self, Profile};
use crate::sentinel::rules::POLICY_TEMPLATE;

#[derive(Clone, Copy, Debug, PartialEq, VariantArray)]
pub enum InstallLevel {
    Project,
    User,
}

impl InstallLevel {
    pub fn root(self, site: SetupSite<'_>) -> &Path {
        if self == Self::Project { &site.repo.main } else { site.home }
    }

    /// Where the runtime has `location` at this level, under the level's `root`.
    pub fn locate(self, profile: &Profile, root: &Path, location: Location) -> Option<PathBuf> {
        match self {
            Self::Project => Some(root.join(location.project?)),
            Self::User => Some(profile.wiring.in_home(root, location.user?)),
        }
    }

    /// The file that runs Signalbox.
    pub fn hook_file(self, profile: &Profile, root: &Path) -> Option<PathBuf> {
        match profile.wiring.hooks {
            Hooks::Listed { file, .. } => self.locate(profile, root, file),
            Hooks::Plugin { folder, files } => {
                let (entry_point, _) = files.first()?;
                Some(self.locate(profile, root, folder)?.join(entry_point))
            }
        }
    }
}

pub fn policy(site: SetupSite<'_>) -> SetupPiece {
    SetupPiece {
        path: site.repo.main.join(config::PATH),
        content: PieceContent::Seed(&POLICY_TEMPLATE),
    }
}

pub fn pieces(
    site: SetupSite<'_>,
    runtimes: &[Runtime],
    options: &SetupOptions,
) -> Vec<SetupPiece> {
    let mut pieces = Vec::new();
    for profile in runtimes.iter().map(|&runtime| runtimes::profile(runtime)) {
        for &scope in InstallLevel::VARIANTS
            .iter()
            .filter(|&&scope| options.user || scope == InstallLevel::Project)
        {
            if options.includes(SetupPart::Hooks) {
                pieces.extend(hooks(profile, scope, scope.root(site)));
            }
            if options.includes(SetupPart::Mcp) {
                pieces.extend(mcp(profile, scope, scope.root(site)));
            }
        }
        if options.includes(SetupPart::Hooks) && profile.runtime == Runtime::Cursor {
            pieces.push(cursor_permissions(&site.repo.main));
        }
        if options.includes(SetupPart::Rules) {
            pieces.extend(protocol::pieces(site, profile));
        }
    }
    pieces
}

pub fn advice(site: SetupSite<'_>, runtimes: &[Runtime], options: &SetupOptions) -> Vec<String> {
    let advise = |&runtime: &Runtime| {
        let profile = runtimes::profile(runtime);
        let Profile { title, wiring, .. } = profile;
        let is_out_of_reach = InstallLevel::Project.hook_file(profile, &site.repo.main).is_none()
            || wiring.mcp.as_ref().is_some_and(|mcp| mcp.file.project.is_none());
        match !options.user && is_out_of_reach {
            true => format!(
                "{title} keeps its settings in the home folder, so it needs `signalbox init --runtime {runtime} --user`. {}",
                wiring.advice
            ),
            false => format!("{title}: {}", wiring.advice),
        }
    };
    let wires_clients = options.includes(SetupPart::Hooks) || options.includes(SetupPart::Mcp);
    runtimes.iter().filter(|_| wires_clients).map(advise).collect()
}

pub fn hooks(profile: &Profile, scope: InstallLevel, root: &Path) -> Vec<SetupPiece> {
    match profile.wiring.hooks {
        Hooks::Listed { file, versioned, events, entry } => {
            let version =
                ClientEntry { keys: vec!["version"], value: json!(1), kind: EntryKind::Required };
            let hook = |&event: &&'static str| ClientEntry {
                keys: vec!["hooks", event],
                value: entry(event),
                kind: EntryKind::Item(wiring::is_our_entry),
            };
            let entries = versioned.then_some(version).into_iter().chain(events.iter().map(hook));
            let content = PieceContent::Entries(entries.collect());
            Vec::from_iter(
                scope.locate(profile, root, file).map(|path| SetupPiece { path, content }),
            )
        }
        Hooks::Plugin { folder, files } => {
            let Some(folder) = scope.locate(profile, root, folder) else { return Vec::new() };
            let launcher = json!(wiring::launcher()).to_string();
            let piece = |(name, text): &(&str, &str)| SetupPiece {
                path: folder.join(name),
                content: PieceContent::Whole(text.replace(r#""{launcher}""#, &launcher)),
            };
            files.iter().map(piece).collect()
        }
    }
}

pub fn mcp(profile: &Profile, scope: InstallLevel, root: &Path) -> Option<SetupPiece> {
    let Mcp { file, table, extra } = profile.wiring.mcp.as_ref()?;
    let [program, launcher @ ..] = wiring::launcher();
    let arguments = Vec::from_iter(launcher.into_iter().chain(["mcp".to_owned()]));
    let mut value = json!({"command": program, "args": arguments});
    if let Ok(Value::Object(mut extra)) = serde_json::from_str(extra) {
        value.as_object_mut()?.append(&mut extra);
    }
    let entry = ClientEntry {
        keys: [table, &[SERVER_NAME][..]].concat(),
        value,
        kind: EntryKind::Table(&["command", "args"]),
    };
    Some(SetupPiece {
        path: scope.locate(profile, root, *file)?,
        content: PieceContent::Entries(vec![entry]),
    })
}

fn cursor_permissions(root: &Path) -> SetupPiece {
    let entry = |list, value, kind| ClientEntry { keys: vec!["permissions", list], value, kind };
    let lists = ["allow", "deny"].map(|list| entry(list, json!([]), EntryKind::Required));
    let ours = cursor::PERMISSIONS
        .map(|allowed| entry("allow", json!(allowed), EntryKind::Item(|_| false)));
    let content = PieceContent::Entries(lists.into_iter().chain(ours).collect());
    SetupPiece { path: root.join(cursor::PERMISSIONS_FILE), content }
}

pub fn cursor_approval(home: &Path, mode: &str) -> SetupPiece {
    let key = cursor::APPROVAL_KEY;
    let entry = ClientEntry {
        keys: Vec::new(),
        value: json!({key: mode}),
        kind: EntryKind::Table(&[cursor::APPROVAL_KEY]),
    };
    SetupPiece { path: cursor::cli_config(home), content: PieceContent::Entries(vec![entry]) }
}
