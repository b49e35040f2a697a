//! Scripted agents in a throwaway repository. They call the real hook, and really edit and run things.

mod player;
mod story;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use color_eyre::Result;
use color_eyre::eyre::{OptionExt, ensure};
use tempfile::TempDir;

use crate::model::session::Runtime;
use crate::ops::upkeep;
use crate::os::paths;
use crate::repo::Repo;
use crate::setup::{self, Options, Site};

const GIT_CONFIG: &str =
    "[user]\nname = Demo\nemail = demo@example.com\n[init]\ndefaultBranch = main\n";

/// The repository, with a home folder of its own so that nothing of the user's is read or written.
pub struct Stage {
    repo: Repo,
    home: PathBuf,
    binary: PathBuf,
    _folder: TempDir,
}

impl Stage {
    pub fn set(binary: &Path) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("signalbox-demo-").tempdir()?;
        let (root, home) = (
            paths::resolve(folder.path()).join("shop"),
            paths::resolve(folder.path()).join("home"),
        );
        for (path, content) in story::FILES {
            let path = root.join(path);
            fs::create_dir_all(path.parent().ok_or_eyre("a file needs a folder")?)?;
            fs::write(path, content)?;
        }
        fs::create_dir_all(home.join("bin"))?;
        fs::write(home.join(".gitconfig"), GIT_CONFIG)?;
        std::os::unix::fs::symlink(binary, home.join("bin/signalbox"))?;
        let repo = Repo { common_dir: root.join(".git"), main: root.clone(), here: root };
        let stage = Self { repo, home, binary: binary.to_owned(), _folder: folder };
        stage.run("git init -q")?;
        setup::init(
            stage.site(),
            &Options { runtimes: vec![Runtime::Cursor, Runtime::Claude], ..Options::default() },
        )?;
        stage.run("git add -A && git commit -qm 'Open the shop'")?;
        Ok(stage)
    }

    pub fn site(&self) -> Site<'_> {
        Site { repo: &self.repo, home: &self.home, binary: &self.binary }
    }

    /// Plays the story to its end, or until the audience leaves.
    pub fn play(&self, audience: &Audience<'_>) -> Result<()> {
        story::tell(self, audience)
            .or_else(|error| if error.is::<Left>() { Ok(()) } else { Err(error) })
    }

    /// Plays it with no control room, and so with no use for a worker, which could outlive the folder.
    pub fn play_unwatched(&self, audience: &Audience<'_>) -> Result<()> {
        let _duty = upkeep::duty(&self.repo)?;
        self.play(audience)
    }

    fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut path = self.home.join("bin:").into_os_string();
        path.push(std::env::var_os("PATH").unwrap_or_default());
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("PATH", path)
            .env("HOME", &self.home)
            .env("GIT_CONFIG_NOSYSTEM", "1");
        command.current_dir(&self.repo.main).stdin(Stdio::null());
        command
    }

    fn run(&self, line: &str) -> Result<()> {
        let output = self.command("sh").args(["-c", line]).output()?;
        ensure!(
            output.status.success(),
            "`{line}` failed: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        Ok(())
    }
}

/// Whoever the demo is for.
pub struct Audience<'a> {
    /// Says what is about to happen.
    pub caption: &'a dyn Fn(&str),
    /// Says what an agent did and what came of it.
    pub transcript: &'a dyn Fn(&str),
    /// The unit of every pause. With zero, nothing is waited for.
    pub beat: Duration,
    /// Disconnects when they leave.
    pub presence: Receiver<()>,
}

#[derive(Debug, thiserror::Error)]
#[error("the audience has left")]
struct Left;

impl Audience<'_> {
    fn wait(&self, beats: u32) -> Result<(), Left> {
        match self.presence.recv_timeout(self.beat * beats) {
            Err(RecvTimeoutError::Disconnected) => Err(Left),
            _ => Ok(()),
        }
    }
}
