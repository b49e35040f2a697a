//! Throwaway repositories for tests, sealed from the user's own git setup.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use super::git::git;
use super::git::seal::PREFIX;
use super::repository::Repo;
use super::worktree;
use crate::model::lane::Checkout;
use crate::os::paths;

pub struct Fixture {
    pub repo: Repo,
    pub main: Folder,
    home: TempDir,
}

impl Fixture {
    /// A repository on `main`, with one commit of `files` unless there are none.
    pub fn new(files: &[(&str, &str)]) -> Self {
        let home = tempfile::Builder::new().prefix(PREFIX).tempdir().unwrap();
        let outside = Folder(paths::resolve(home.path()));
        let config = "[user]\nname = Test\nemail = test@example.com\n[maintenance]\nauto = false";
        outside.write(".gitconfig", config).git("init -q --template= -b main app");
        let main = Folder(outside.0.join("app"));
        for (path, text) in files {
            main.write(path, text);
        }
        if !files.is_empty() {
            main.commit();
        }
        Self { repo: Repo::discover(&main.0).unwrap(), main, home }
    }

    /// The folder that holds the repository.
    pub fn outside(&self) -> Folder {
        Folder(paths::resolve(self.home.path()))
    }

    pub fn lane(&self, name: &str) -> Folder {
        Folder(worktree::create(&self.repo, name, "main").unwrap().root)
    }

    /// Puts a git first on the path that answers `merge-tree` as 2.34 does.
    pub fn use_old_git(&self) {
        let script = "#!/bin/sh\ncase \"$*\" in\n*merge-tree*) exit 129;;\n\
                      *version) echo git version 2.34.1;;\n*) PATH=${PATH#*:} exec git \"$@\";;\nesac";
        let bin = self.outside().write("bin/script", script).0.join("bin");
        // Copied by another process: a file that we have open for writing cannot be run.
        let install = Command::new("install").args(["script", "git"]).current_dir(bin).status();
        assert!(install.unwrap().success());
    }
}

pub struct Folder(pub PathBuf);

impl Folder {
    /// Runs git with the words of `line`, which must succeed.
    pub fn git(&self, line: &str) -> String {
        git(&self.0, &line.split(' ').collect::<Vec<_>>()).text().unwrap()
    }

    pub fn try_git(&self, line: &str) -> bool {
        git(&self.0, &line.split(' ').collect::<Vec<_>>()).output().unwrap().status.success()
    }

    pub fn write(&self, path: &str, text: &str) -> &Self {
        let path = self.0.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.0.join(path)).unwrap()
    }

    /// Commits everything.
    pub fn commit(&self) -> &Self {
        self.git("add -A");
        self.git("commit -q --allow-empty -m work");
        self
    }

    pub fn head(&self) -> String {
        self.git("rev-parse HEAD")
    }

    pub fn checkout(&self) -> Checkout {
        let checkouts = Repo::discover(&self.0).unwrap().checkouts();
        checkouts.into_iter().find(|checkout| checkout.root == self.0).unwrap()
    }
}
