//! Which pieces wire a runtime, read from its profile.

use std::path::Path;

use serde_json::{Value, json};
use strum::VariantArray;

use super::block::Style;
use super::entry::{ClientEntry, EntryKind};
use super::files::read_config;
use super::options::{SetupOptions, SetupPart};
use super::piece::{PieceContent, SetupPiece};
use super::site::SetupSite;
use crate::config;
use crate::model::session::Runtime;
use crate::runtimes::wiring::{self, Hooks, Location, Mcp, SERVER_NAME};
use crate::runtimes::{self, Profile, cursor, pitfalls};
use crate::sentinel::rules::POLICY_TEMPLATE;

pub const PROTOCOL: &str = include_str!("../../assets/protocol.md");

#[derive(Clone, Copy, Debug, PartialEq, VariantArray)]
pub enum InstallLevel {
    Project,
    User,
}

impl InstallLevel {
    pub fn root(self, site: SetupSite<'_>) -> &Path {
        if self == Self::Project { &site.repo.main } else { site.home }
    }

    pub fn pick(self, location: Location) -> Option<&'static str> {
        if self == Self::Project { location.project } else { location.user }
    }

    /// The file that runs Signalbox, from this scope's root.
    pub fn hook_file(self, profile: &Profile) -> Option<String> {
        match profile.wiring.hooks {
            Hooks::Listed { file, .. } => self.pick(file).map(str::to_owned),
            Hooks::Plugin { folder, files } => {
                let (entry_point, _) = files.first().filter(|_| self == Self::Project)?;
                Some(format!("{folder}/{entry_point}"))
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
            pieces.extend(rules(profile, &site.repo.main));
        }
    }
    pieces
}

pub fn advice(site: SetupSite<'_>, runtimes: &[Runtime], options: &SetupOptions) -> Vec<String> {
    let advise = |&runtime: &Runtime| {
        let profile = runtimes::profile(runtime);
        let Profile { title, wiring, .. } = profile;
        let is_out_of_reach = |scope: InstallLevel| {
            let lacks_mcp = mcp(profile, scope, site.home).is_none();
            scope.hook_file(profile).is_none() || lacks_mcp
        };
        match !options.user && is_out_of_reach(InstallLevel::Project) {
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
                scope.pick(file).map(|file| SetupPiece { path: root.join(file), content }),
            )
        }
        Hooks::Plugin { folder, files } => {
            let launcher = json!(wiring::launcher()).to_string();
            let piece = |(name, text): &(&str, &str)| SetupPiece {
                path: root.join(folder).join(name),
                content: PieceContent::Whole(text.replace(r#""{launcher}""#, &launcher)),
            };
            files.iter().filter(|_| scope == InstallLevel::Project).map(piece).collect()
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
        path: root.join(scope.pick(*file)?),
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
    let key = pitfalls::cursor::APPROVAL_KEY;
    let entry = ClientEntry {
        keys: Vec::new(),
        value: json!({key: mode}),
        kind: EntryKind::Table(&[pitfalls::cursor::APPROVAL_KEY]),
    };
    SetupPiece {
        path: pitfalls::cursor::cli_config(home),
        content: PieceContent::Entries(vec![entry]),
    }
}

fn rules(profile: &Profile, root: &Path) -> Vec<SetupPiece> {
    let own = profile.wiring.rules_file;
    let imported = read_config(&root.join(own)).and_then(|text| wiring::imported_rules(&text));
    let legacy = Some(cursor::LEGACY_RULES_FILE)
        .filter(|file| profile.runtime == Runtime::Cursor && root.join(file).is_file());
    let piece = |file| SetupPiece {
        path: root.join(file),
        content: PieceContent::Block(Style::Markdown, PROTOCOL.to_owned()),
    };
    [imported.unwrap_or(own)].into_iter().chain(legacy).map(piece).collect()
}
