//! What a repository keeps under `.signalbox/` for its agents, and what ships in its place.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use color_eyre::Result;
use color_eyre::eyre::{WrapErr, bail, ensure, eyre};

use crate::config::{self, Config};
use crate::model::memory::{self, Memory};
use crate::model::text::some_of;
use crate::model::workflow::{Definition, Gate, Name, TEST_COMMAND, Workflow};
use crate::os::{files, paths};

const SIZE_LIMIT: u64 = 256 << 10;
/// An orientation reads them all.
const MOST_MEMORIES: usize = 200;
const DEEPEST: usize = 3;
/// The workflow of a task that names none. It is on no shelf, since it needs no slash command.
pub const TASK: &str = "task";

/// One kind of file, each of which is known by its name.
pub struct Shelf {
    noun: &'static str,
    pub folder: &'static str,
    extension: &'static str,
    /// Those that apply where the repository has none of that name.
    pub shipped: &'static [(&'static str, &'static str)],
}

pub const WORKFLOWS: Shelf = Shelf {
    noun: "workflow",
    folder: ".signalbox/workflows",
    extension: "toml",
    shipped: &[
        ("bugfix", include_str!("../../assets/workflows/bugfix.toml")),
        ("e2e", include_str!("../../assets/workflows/e2e.toml")),
        ("feature", include_str!("../../assets/workflows/feature.toml")),
    ],
};

pub const ROLES: Shelf = Shelf {
    noun: "role",
    folder: ".signalbox/roles",
    extension: "md",
    shipped: &[
        ("implementer", include_str!("../../assets/roles/implementer.md")),
        ("planner", include_str!("../../assets/roles/planner.md")),
        ("qa", include_str!("../../assets/roles/qa.md")),
        ("reviewer", include_str!("../../assets/roles/reviewer.md")),
    ],
};

pub const PLAYBOOKS: Shelf =
    Shelf { noun: "playbook", folder: ".signalbox/playbooks", extension: "md", shipped: &[] };

/// One file from a shelf.
pub struct ShelfFile {
    pub path: String,
    pub text: String,
}

impl ShelfFile {
    /// `PATH:LINE` for the first mention of `value` as a TOML string.
    pub fn locate(&self, value: &str) -> String {
        let forms = [format!("\"{value}\""), format!("'{value}'")].map(|it| it.to_lowercase());
        let mentions = |line: &str| {
            !line.trim_start().starts_with('#') && forms.iter().any(|it| line.contains(it))
        };
        let line = self.text.to_lowercase().lines().position(mentions).unwrap_or(0);
        format!("{}:{}", self.path, line + 1)
    }
}

impl Shelf {
    pub fn path(&self, name: &str) -> String {
        format!("{}/{name}.{}", self.folder, self.extension)
    }

    /// The names of the repository's own files.
    pub fn own(&self, root: &Path) -> BTreeSet<String> {
        self.files(root).map(|(name, _)| name).collect()
    }

    pub fn names(&self, root: &Path) -> BTreeSet<String> {
        self.shipped.iter().map(|(name, _)| (*name).to_owned()).chain(self.own(root)).collect()
    }

    pub fn read(&self, root: &Path, name: &str) -> Result<ShelfFile> {
        let Name(name) = Name::try_from(name.to_owned()).map_err(|error| eyre!(error))?;
        if let Some((_, file)) = self.files(root).find(|(own, _)| *own == name) {
            let path = format!("{}/{}", self.folder, paths::file_name(&file));
            return Ok(ShelfFile { text: text_of(root, &path)?.unwrap_or_default(), path });
        }
        let path = self.path(&name);
        match self.shipped.iter().find(|(shipped, _)| *shipped == name) {
            Some((_, text)) => Ok(ShelfFile { path, text: (*text).to_owned() }),
            None => bail!("there is no {} `{name}` ({path})", self.noun),
        }
    }

    fn files(&self, root: &Path) -> impl Iterator<Item = (String, PathBuf)> {
        entries(&root.join(self.folder)).into_iter().filter_map(|path| {
            let name = path.file_stem().filter(|_| has_extension(&path, self.extension))?;
            Some((name.to_string_lossy().to_lowercase(), path))
        })
    }
}

/// Reads a workflow with all that it names. An error starts with the file and line at fault.
pub fn definition(root: &Path, name: &str) -> Result<Definition> {
    let (mut definition, source) = without_children(root, name)?;
    for gate in definition.workflow.gates() {
        let Gate::Children(name) = gate else { continue };
        let (child, _) =
            without_children(root, &name.0).wrap_err_with(|| source.locate(&name.0))?;
        ensure!(
            !child.workflow.gates().any(|gate| matches!(gate, Gate::Children(_))),
            "{}: `{}` has child runs of its own, so it cannot be a child",
            source.locate(&name.0),
            name.0
        );
        definition.children.insert(name.clone(), child);
    }
    Ok(definition)
}

fn without_children(root: &Path, name: &str) -> Result<(Definition, ShelfFile)> {
    let known = WORKFLOWS.names(root);
    let source = WORKFLOWS.read(root, name).or_else(|error| match name {
        _ if known.contains(name) => Err(error),
        TASK => {
            let text = include_str!("../../assets/task.toml").to_owned();
            Ok(ShelfFile { path: WORKFLOWS.path(TASK), text })
        }
        _ => Err(eyre!("{error:#}; the workflows are {}", some_of(&known, 10))),
    })?;
    let workflow: Workflow = toml::from_str(&source.text)
        .map_err(|error| eyre!("{}:{}", source.path, config::locate(&source.text, &error)))?;
    let fetch = |shelf: &Shelf, name: &Name| {
        let found = shelf.read(root, &name.0).wrap_err_with(|| source.locate(&name.0))?;
        Ok((name.clone(), found.text.trim().to_owned()))
    };
    let stages = workflow.stages.iter();
    let personas = stages.clone().flat_map(|stage| &stage.role).map(|it| fetch(&ROLES, it));
    let playbooks = stages.flat_map(|stage| &stage.playbooks).map(|it| fetch(&PLAYBOOKS, it));
    let definition = Definition {
        name: name.to_lowercase(),
        personas: personas.collect::<Result<_>>()?,
        playbooks: playbooks.collect::<Result<_>>()?,
        children: Default::default(),
        workflow,
    };
    Ok((definition, source))
}

/// A gate's command as it would be run; `None` if it needs a test command and none is known.
pub fn command(root: &Path, config: &Config, line: &str) -> Option<String> {
    const USUAL: [(&str, &str); 5] = [
        ("Cargo.toml", "cargo test"),
        ("go.mod", "go test ./..."),
        ("package.json", "npm test"),
        ("pyproject.toml", "pytest"),
        ("pom.xml", "mvn test"),
    ];
    if !line.contains(TEST_COMMAND) {
        return Some(line.to_owned());
    }
    let usual = || USUAL.iter().find(|(file, _)| root.join(file).is_file()).map(|(_, line)| *line);
    Some(line.replace(TEST_COMMAND, config.workflows.test().or_else(usual)?))
}

/// Each memory in a checkout, or why it could not be read.
pub fn memories(root: &Path) -> Vec<Result<Memory>> {
    let mut files = Vec::new();
    let mut folders = vec![root.join(memory::FOLDER)];
    for _ in 0..DEEPEST {
        let found = folders.iter().flat_map(|folder| entries(folder));
        let (inner, others): (Vec<_>, Vec<_>) = found.partition(|path| path.is_dir());
        files.extend(others.into_iter().filter(|path| has_extension(path, "md")));
        folders = inner;
    }
    let read = |(position, file): (usize, &PathBuf)| {
        let path = file.strip_prefix(root)?.to_string_lossy().into_owned();
        ensure!(position < MOST_MEMORIES, "{path} is past the limit of {MOST_MEMORIES} memories");
        Ok(Memory { text: text_of(root, &path)?.unwrap_or_default(), path })
    };
    files.iter().enumerate().map(read).collect()
}

/// A file's text without BOM and carriage returns, or `None` if there is no such file.
fn text_of(root: &Path, path: &str) -> Result<Option<String>> {
    // What is read here goes into a model's context, so a link may not bring in a private file.
    let file = paths::resolve(&root.join(path));
    ensure!(file.starts_with(root), "{path} is a link out of the repository");
    let text = files::read_text(&file, SIZE_LIMIT).map_err(|error| eyre!("{path} {error}"))?;
    // A command or a path with a stand-in for one of its letters is not the one that was meant.
    let is_garbled = text.as_ref().is_some_and(|text| text.contains(char::REPLACEMENT_CHARACTER));
    ensure!(!is_garbled, "{path} cannot be read: it is not saved as UTF-8");
    Ok(text.map(|text| text.replace("\r\n", "\n")))
}

/// What a folder holds, in order, apart from hidden files such as an editor's.
fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut paths: Vec<_> = entries.filter(|it| !paths::file_name(it).starts_with('.')).collect();
    paths.sort();
    paths
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}
