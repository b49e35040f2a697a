//! A throwaway repository and home folder, with nothing of the real environment but `PATH`.

use std::env;
use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, LazyLock};

use rusqlite::Connection;
use serde_json::Value;
use tempfile::TempDir;

use super::assert_has;

/// The program under test. `SIGNALBOX_BINARY` names another build, such as a package's.
pub fn binary() -> &'static str {
    static OTHER: LazyLock<Option<String>> = LazyLock::new(|| env::var("SIGNALBOX_BINARY").ok());
    OTHER.as_deref().unwrap_or(env!("CARGO_BIN_EXE_signalbox"))
}
const GIT_CONFIG: &str =
    "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n";

pub struct World {
    pub root: PathBuf,
    pub home: PathBuf,
    skew: AtomicI64,
    dir: Arc<TempDir>,
}

impl World {
    /// A repository that Signalbox guards, with these files committed.
    pub fn with(files: &[(&str, &str)]) -> Self {
        Self::unmanaged(&[&[(".signalbox/config.toml", "")], files].concat())
    }

    /// A repository in which `init` has not been run.
    pub fn unmanaged(files: &[(&str, &str)]) -> Self {
        let dir = TempDir::new().unwrap();
        let base = dir.path().canonicalize().unwrap();
        let world = Self {
            root: base.join("repo"),
            home: base.join("home"),
            skew: 0.into(),
            dir: dir.into(),
        };
        fs::create_dir_all(world.home.join("bin")).unwrap();
        std::os::unix::fs::symlink(binary(), world.home.join("bin/signalbox")).unwrap();
        fs::write(world.home.join(".gitconfig"), GIT_CONFIG).unwrap();
        world.started(files)
    }

    /// Another repository on the same machine, in which `init` has not been run.
    pub fn neighbour(&self, name: &str, files: &[(&str, &str)]) -> Self {
        let root = self.home.with_file_name("").join(name);
        Self { root, home: self.home.clone(), skew: 0.into(), dir: self.dir.clone() }.started(files)
    }

    fn started(self, files: &[(&str, &str)]) -> Self {
        fs::create_dir_all(&self.root).unwrap();
        files.iter().for_each(|(path, content)| self.write(path, content));
        self.sh("git init -q --template= && git add -A && git commit -q --allow-empty -m Start");
        self
    }

    pub fn environment(&self) -> [(&'static str, String); 6] {
        let path =
            format!("{}:{}", self.home.join("bin").display(), std::env::var("PATH").unwrap());
        [
            ("PATH", path),
            ("HOME", self.home.display().to_string()),
            ("GIT_CONFIG_NOSYSTEM", "1".to_owned()),
            ("TZ", "UTC".to_owned()),
            ("LANG", "C.UTF-8".to_owned()),
            ("SIGNALBOX_CLOCK_SKEW", self.skew.load(Ordering::SeqCst).to_string()),
        ]
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(self.environment()).current_dir(&self.root).stdin(Stdio::null());
        command
    }

    /// Runs a shell line as the operator, whatever its exit status.
    pub fn run(&self, line: &str) -> Ran {
        self.command("bash").args(["-c", line]).output().unwrap().into()
    }

    /// Runs a shell line that has to succeed, and returns what it printed.
    #[track_caller]
    pub fn sh(&self, line: &str) -> String {
        self.run(line).ok()
    }

    /// Runs `signalbox ARGUMENTS` as the operator. They are split as a shell would.
    pub fn signalbox(&self, arguments: &str) -> Ran {
        self.command(binary()).args(shlex::split(arguments).unwrap()).output().unwrap().into()
    }

    pub fn status(&self) -> Value {
        self.signalbox("status --json").json()
    }

    /// One key of each entry in one of `status`'s lists.
    pub fn listed(&self, list: &str, key: &str) -> Vec<String> {
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        self.status()[list].as_array().unwrap().iter().map(|entry| text(&entry[key])).collect()
    }

    pub fn log(&self) -> Vec<Value> {
        self.signalbox("log --json")
            .ok()
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    /// Feeds a hook its payload. It has to exit 0 and keep stderr empty.
    #[track_caller]
    pub fn feed(&self, hook: &mut Command, payload: &[u8]) -> String {
        let mut child = hook
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        // A payload past the limit is not read to its end.
        child.stdin.take().unwrap().write_all(payload).ok();
        let ran = Ran::from(child.wait_with_output().unwrap());
        assert_eq!(ran.stderr, "");
        ran.ok()
    }

    /// The hook's reply; `Null` if it printed nothing.
    #[track_caller]
    pub fn hook(&self, runtime: &str, payload: &Value) -> Value {
        let reply = self.feed(
            self.command(binary()).arg("--hook").args(runtime.split_whitespace()),
            payload.to_string().as_bytes(),
        );
        if reply.is_empty() { Value::Null } else { serde_json::from_str(&reply).unwrap() }
    }

    /// Moves the clock on for every process started from now.
    pub fn skip_minutes(&self, minutes: i64) {
        self.skew.fetch_add(minutes * 60, Ordering::SeqCst);
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.root.join(path)
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn configure(&self, toml: &str) {
        self.write(".signalbox/config.toml", toml);
        self.sh("git commit -qm 'Set the policy' -- .signalbox");
    }

    pub fn store(&self) -> Connection {
        Connection::open(self.path(".git/signalbox/store.db")).unwrap()
    }

    /// What the hook has put down as its own failures.
    pub fn faults(&self) -> String {
        fs::read_to_string(self.path(".git/signalbox/faults.log")).unwrap_or_default()
    }
}

/// A finished process.
#[derive(Debug)]
pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            status: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.status, Some(0), "{self:#?}");
        self.stdout
    }

    /// What it printed, whatever its exit status.
    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }

    /// It exited 1, saying all of `parts`.
    #[track_caller]
    pub fn refused(self, parts: &[&str]) {
        self.exited(1, parts);
    }

    /// It exited 2, saying all of `parts`.
    #[track_caller]
    pub fn failed(self, parts: &[&str]) {
        self.exited(2, parts);
    }

    #[track_caller]
    fn exited(self, status: i32, parts: &[&str]) {
        assert_eq!(self.status, Some(status), "{self:#?}");
        assert_has(&(self.stdout + &self.stderr), parts);
    }
}
