//! The throwaway repository that the demo plays in.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use color_eyre::Result;
use color_eyre::eyre::{OptionExt, ensure};
use tempfile::TempDir;

use crate::model::session::Runtime;
use crate::os::paths;
use crate::os::program::Program;
use crate::repo::Repo;
use crate::setup::{self, SetupOptions, SetupSite};

const POLICY: &str = "[sentinel]\nwait_for_operator = \"12s\"\n\n[lanes]\napproval = \"auto\"\n";
const FILES: [(&str, &str); 6] = [
    (".signalbox/config.toml", POLICY),
    ("shop/auth.py", include_str!("../../assets/demo/auth.txt")),
    ("shop/cart.py", include_str!("../../assets/demo/cart.txt")),
    ("shop/billing/invoice.py", include_str!("../../assets/demo/invoice.txt")),
    ("tests/test_cart.py", include_str!("../../assets/demo/test_cart.txt")),
    ("tidy.sh", "git show HEAD:shop/auth.py > shop/auth.py\n"),
];

/// A hook may wait for the operator, so this is well above that wait.
const TIME_LIMIT: Duration = Duration::from_mins(5);
const GIT_CONFIG: &str =
    "[user]\nname = Demo\nemail = demo@example.com\n[init]\ndefaultBranch = main\n";

/// The repository, with a home folder of its own so that nothing of the user's is read or written.
pub struct Sandbox {
    pub(super) repo: Repo,
    pub(super) home: PathBuf,
    pub(super) binary: PathBuf,
    _folder: TempDir,
}

impl Sandbox {
    pub fn create(binary: &Path) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("signalbox-demo-").tempdir()?;
        let base = paths::resolve(folder.path());
        let root = base.join("shop");
        let home = base.join("home");
        for (path, content) in FILES {
            let path = root.join(path);
            fs::create_dir_all(path.parent().ok_or_eyre("a file needs a folder")?)?;
            fs::write(path, content)?;
        }
        fs::create_dir_all(home.join("bin"))?;
        fs::write(home.join(".gitconfig"), GIT_CONFIG)?;
        std::os::unix::fs::symlink(binary, home.join("bin/signalbox"))?;
        let repo = Repo { common_dir: root.join(".git"), main: root.clone(), here: root };
        let sandbox = Self { repo, home, binary: binary.to_owned(), _folder: folder };
        sandbox.run("git init -q")?;
        setup::init(
            sandbox.site(),
            &SetupOptions {
                runtimes: vec![Runtime::Cursor, Runtime::Claude],
                ..SetupOptions::default()
            },
        )?;
        sandbox.run("git add -A && git commit -qm 'Open the shop'")?;
        Ok(sandbox)
    }

    pub fn site(&self) -> SetupSite<'_> {
        SetupSite { repo: &self.repo, home: &self.home, binary: &self.binary }
    }

    pub(super) fn program(&self, name: impl AsRef<std::ffi::OsStr>) -> Program {
        let mut path = self.home.join("bin:").into_os_string();
        path.push(std::env::var_os("PATH").unwrap_or_default());
        Program::new(name, TIME_LIMIT)
            .dir(&self.repo.main)
            .env_clear()
            .env("PATH", path)
            .env("HOME", &self.home)
            .env("GIT_CONFIG_NOSYSTEM", "1")
    }

    pub(super) fn run(&self, line: &str) -> Result<()> {
        let output = self.program("sh").args(["-c", line]).output()?;
        ensure!(
            output.status.success(),
            "`{line}` failed: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        Ok(())
    }
}
