//! A throwaway PostgreSQL on loopback, which goes when the test does.

use std::fs;
use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use crate::support::{Ran, eventually};

pub const PASSWORD: &str = "hunter2";

pub struct Cluster {
    pub port: u16,
    dir: TempDir,
}

impl Cluster {
    pub fn start() -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let cluster = Self { port, dir: TempDir::new().unwrap() };
        std::os::unix::fs::chown(cluster.dir.path(), server_user(), None).unwrap();
        // SCRAM, which the TLS test uses, is most of a connection's time in a debug build.
        cluster.sh(&format!(
            "echo {PASSWORD} > password
             initdb -D data -U team --pwfile password -A password -E UTF8 --no-locale --no-sync"
        ));
        cluster.configure(&format!(
            "listen_addresses = '127.0.0.1'\nport = {port}\nunix_socket_directories = ''\n\
             fsync = off\nshared_buffers = 8MB\n"
        ));
        cluster.resume();
        cluster
    }

    pub fn url(&self) -> String {
        format!("postgresql://team:{PASSWORD}@127.0.0.1:{}/postgres", self.port)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    /// Takes effect at the next start.
    pub fn configure(&self, settings: &str) {
        let file = self.path("data/postgresql.conf");
        fs::write(&file, fs::read_to_string(&file).unwrap() + settings).unwrap();
    }

    /// Ends every process of the server at once, so that it has to recover as after a crash.
    pub fn kill(&self) {
        self.sh("pg_ctl -D data stop -m immediate");
    }

    pub fn resume(&self) {
        // Another test's outgoing connection can have the port for a moment.
        eventually("the server starts", || {
            self.run("pg_ctl -D data -l log start").status == Some(0)
        });
    }

    #[track_caller]
    pub fn sql(&self, sql: &str) -> String {
        let sql = shlex::try_quote(sql).unwrap();
        self.sh(&format!("psql -XAtq -v ON_ERROR_STOP=1 {} -c {sql}", self.url())).trim().to_owned()
    }

    /// Runs a script as the server's user, in its folder.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        self.run(script).ok()
    }

    fn run(&self, script: &str) -> Ran {
        let mut shell = Command::new("sh");
        let path = format!("{}:{}", programs().display(), std::env::var("PATH").unwrap());
        shell.env_clear().env("PATH", path).env("HOME", self.dir.path()).env("LC_ALL", "C");
        if let Some(user) = server_user() {
            shell.uid(user);
        }
        shell
            .current_dir(&self.dir)
            .stdin(Stdio::null())
            .args(["-ec", script])
            .output()
            .unwrap()
            .into()
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.run("pg_ctl -D data stop -m immediate");
    }
}

fn programs() -> PathBuf {
    let configured = said("pg_config", &["--bindir"]).map(PathBuf::from);
    let debian = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let mut folders =
        configured.into_iter().chain(debian.map(|version| version.path().join("bin")));
    folders
        .find(|folder| Path::exists(&folder.join("initdb")))
        .expect("PostgreSQL is not installed")
}

/// PostgreSQL will not run as root.
fn server_user() -> Option<u32> {
    let postgres =
        || said("id", &["-u", "postgres"]).unwrap().parse().expect("there is no user postgres");
    rustix::process::geteuid().is_root().then(postgres)
}

fn said(program: &str, arguments: &[&str]) -> Option<String> {
    let output = Command::new(program).args(arguments).output().ok()?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
