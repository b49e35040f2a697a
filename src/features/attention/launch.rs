//! Starts an agent in a new window.
//!
//! The terminal is given only the name of a file. Signalbox, run in the new window, reads the
//! command and the environment from it and becomes the agent. So no prompt passes through a shell
//! or a terminal's parser, and the agent has the caller's environment rather than the server's.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use color_eyre::Result;
use color_eyre::eyre::{WrapErr, bail, ensure, eyre};
use rustix::fs::{Access, access};
use serde::{Deserialize, Serialize};

use super::patience;
use crate::core::sessions::life;
use crate::model::prompt::{PromptStage, Voice};
use crate::model::secrets;
use crate::model::session::{Runtime, Session};
use crate::model::text::{headline, shell_word};
use crate::os::{binary, paths, program};
use crate::store::Store;
use crate::{runtimes, terminals};

/// The hidden command that a new window runs.
pub const COMMAND: &str = "launch";
/// Linux takes no argument of more than 128 KiB.
const PROMPT_LIMIT: usize = 100 << 10;
const TAKEN_WITHIN: Duration = Duration::from_secs(20);

pub struct Launch<'a> {
    pub runtime: Runtime,
    pub prompt: Option<&'a str>,
    pub voice: Voice,
    pub resume: Option<&'a Session>,
    pub dir: &'a Path,
}

#[derive(Debug, Serialize)]
pub struct Started {
    pub runtime: Runtime,
    pub dir: PathBuf,
    /// Where its window is. With none, nothing has been started.
    pub terminal: Option<&'static str>,
    /// The shell line that starts it by hand.
    pub command: String,
}

/// What the new window is to run.
#[derive(Serialize, Deserialize)]
struct Order {
    program: PathBuf,
    arguments: Vec<String>,
    dir: PathBuf,
    environment: Vec<(OsString, OsString)>,
}

pub fn start(store: &Store, state_dir: &Path, launch: &Launch<'_>) -> Result<Started> {
    let Launch { runtime, prompt, voice, resume, dir } = *launch;
    let start = check(runtime, prompt)?;
    let chat = resume.map(|it| store.conversation_by_id(it.id.head())).transpose()?;
    let arguments = start.arguments(chat.as_ref().map(|it| it.key.as_str()), prompt);
    let words = arguments.iter().map(|word| format!(" {}", shell_word(word))).collect::<String>();
    let command = format!("cd {} && {}{words}", shell_word(&dir.to_string_lossy()), start.program);
    let expect = |prompt| store.write(|tx| tx.expect_prompt(resume.map(|it| it.id), voice, prompt));
    let expected = prompt.map(expect).transpose()?;
    let terminal = terminals::in_use();
    if terminal.is_some() {
        let program = installed(start.program)?;
        let ports = store.port_variables(dir)?.into_iter().map(|it| (it.0.into(), it.1.into()));
        let environment =
            env::vars_os().filter(|(name, _)| is_carried(name)).chain(ports).collect();
        run_in_window(state_dir, &Order { program, arguments, dir: dir.to_owned(), environment })?;
        if let Some((id, prompt)) = expected.zip(prompt) {
            let silence = format!(
                "{}: no hook has reported it. {} may be asking for trust or a login in its window, or have exited",
                headline(&secrets::mask(prompt)),
                runtimes::profile(runtime).title
            );
            store.write(|tx| tx.set_prompt_stage(id, PromptStage::Sent, Some(&silence)))?;
        }
    }
    Ok(Started { runtime, dir: dir.to_owned(), terminal, command })
}

/// Fails if no such agent could be started, so that nothing need be prepared for it.
pub fn check(runtime: Runtime, prompt: Option<&str>) -> Result<&'static runtimes::Start> {
    let Some(start) = &runtimes::reach(runtime).start else {
        bail!("Signalbox cannot start {}; start it yourself", runtimes::profile(runtime).title);
    };
    if let Some(prompt) = prompt {
        ensure!(!prompt.trim().is_empty(), "the prompt is empty");
        ensure!(prompt.len() <= PROMPT_LIMIT, "the prompt is longer than 100 KiB");
        ensure!(!prompt.contains('\0'), "the prompt has a NUL character");
    }
    if terminals::in_use().is_some() {
        installed(start.program)?;
    }
    Ok(start)
}

pub fn check_resumable(runtime: Runtime, session: &Session) -> Result<()> {
    let name = &session.name;
    ensure!(session.runtime == Some(runtime), "{name} is not a {runtime} session");
    let is_over = session.has_ended() || life::why_gone(session).is_some();
    ensure!(is_over, "{name} has not ended; `signalbox open {name}` goes to it");
    Ok(())
}

/// Runs Signalbox itself in a new window, with the environment that an agent would get.
pub fn signalbox_in_window(state_dir: &Path, arguments: Vec<String>, dir: &Path) -> Result<()> {
    let environment = env::vars_os().filter(|(name, _)| is_carried(name)).collect();
    let program = binary::path()?;
    run_in_window(state_dir, &Order { program, arguments, dir: dir.to_owned(), environment })
}

fn run_in_window(state_dir: &Path, order: &Order) -> Result<()> {
    // It holds the environment, so only its owner can read it, and it goes whatever happens.
    let mut file = tempfile::Builder::new().prefix("launch-").tempfile_in(state_dir)?;
    file.write_all(&serde_json::to_vec(order)?)?;
    let name = format!("{} {}", paths::file_name(&order.program), paths::file_name(&order.dir));
    terminals::open_window(
        name.trim_start_matches("signalbox "),
        &[binary::path()?.into(), COMMAND.into(), file.path().into()],
    )?;
    let is_taken = patience::until(TAKEN_WITHIN, || Ok(!file.path().exists()))?;
    ensure!(is_taken, "the new window did not start the agent");
    Ok(())
}

/// Runs in the new window, and returns only if the agent cannot be started.
pub fn become_agent(file: &Path) -> Result<()> {
    let order = fs::read(file).wrap_err("there is no such agent to start")?;
    let Order { program, arguments, dir, mut environment } = serde_json::from_slice(&order)?;
    fs::remove_file(file)?;
    let own = |name: &str| Some((name.into(), env::var_os(name)?));
    environment.extend(terminals::own_variables().filter_map(own));
    environment.push(("PWD".into(), dir.clone().into()));
    let error = program::replace(&program, &arguments, &dir, environment);
    Err(error).wrap_err_with(|| format!("{} could not be run", program.display()))
}

/// Whether a variable of the caller's goes to the agent: not if it says who or where the caller is.
pub fn is_carried(name: &OsString) -> bool {
    !runtimes::identity_variables().chain(terminals::own_variables()).any(|it| name == it)
}

pub fn installed(program: &str) -> Result<PathBuf> {
    let folders = env::var_os("PATH").unwrap_or_default();
    let mut candidates = env::split_paths(&folders).map(|folder| folder.join(program));
    let found = candidates.find(|path| path.is_file() && access(path, Access::EXEC_OK).is_ok());
    Ok(std::path::absolute(found.ok_or_else(|| eyre!("`{program}` is not on PATH"))?)?)
}
