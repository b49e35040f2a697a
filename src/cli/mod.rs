//! The command line: words in, an operation, words out.

mod claims;
mod console;
mod control;
mod gate;
mod lane;
mod look;
mod mail;
mod notes;
mod recovery;
mod room;
mod runs;
mod setup;
mod team;

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use color_eyre::Result;

use self::console::Console;
use crate::model::text::printable;
use crate::ops::{Actor, Project, Refusal, caller, upkeep};

const REFUSED: u8 = 1;
const FAILED: u8 = 2;

/// The control room for coding agents that share a git repository.
///
/// With no command, it opens the control room. Exit status: 0 for success, 1 for a refusal or a
/// failing finding, 2 for an error. A command run from an agent's shell acts as that agent's session.
#[derive(Parser)]
#[command(name = "signalbox", version, max_term_width = 100)]
#[command(
    override_usage = "signalbox [OPTIONS] [COMMAND]\n       signalbox --hook [RUNTIME [EVENT]]"
)]
pub struct Cli {
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Wire the runtimes in use, and the pre-commit hook
    Init(setup::Wiring),
    /// Take out what `init` put in, and keep the store (operator only)
    Uninstall(setup::Wiring),
    /// Check that Signalbox is really guarding, and say how to mend what is not
    Doctor(setup::Doctor),
    /// Watch scripted agents in a throwaway repository. With no terminal, print what they do
    Demo(room::Demo),
    /// Show sessions, lanes, claims, collisions and open requests
    Status,
    /// Print the event log
    Log(look::Log),
    /// Say which session this shell belongs to
    Whoami,
    /// Reserve paths as a zone, in every checkout
    Claim(claims::Claim),
    /// Let go of zones
    Release(claims::Release),
    /// Say whether files are free to write
    Check(claims::Check),
    /// Wait until a file is free to write
    Wait(claims::Wait),
    /// Send a message
    Send(mail::Send),
    /// Read unread messages and notices
    Inbox,
    /// Offer this session's work, with its claims, to another
    Handoff(mail::Handoff),
    /// Print what a new session is told: who is where, its run, memories and notes
    Brief(notes::Brief),
    /// Keep and find short facts
    #[command(subcommand)]
    Note(notes::Note),
    /// Take work through a workflow's gates
    #[command(subcommand)]
    Run(runs::Run),
    /// Approve a request (operator only)
    Approve(control::Approve),
    /// Reject a request (operator only)
    Reject(control::Reject),
    /// Stop a session from writing (operator only)
    Pause(control::OneSession),
    /// Let a paused session write again (operator only)
    Resume(control::OneSession),
    /// Refuse nothing for a while, and keep recording (operator only)
    Off(control::Off),
    /// End `off` (operator only)
    On,
    /// Read and allow the commands that this repository's files name (operator only)
    Trust(control::Trust),
    /// Show who made each uncommitted hunk
    Blame(recovery::Blame),
    /// Take back one session's uncommitted changes, and leave everyone else's
    Undo(recovery::Undo),
    /// List the versions that can be restored
    Snapshots(recovery::Snapshots),
    /// Put back a snapshot, or a file as it was before a change
    Restore(recovery::Restore),
    /// Check a change for weakened tests, frozen paths and whatever needs a second look
    Gate(gate::Gate),
    /// Say why this session is changing what it is, or print the intent log
    Intent(gate::Intent),
    /// Show or set the files that a session may write (operator only)
    Scope(gate::Scope),
    /// Make, list, land and remove lanes: worktrees that one session holds
    #[command(subcommand)]
    Lane(lane::Lane),
    /// Show conflicts between checkouts, and the functions that unlanded work changes
    Impacts,
    /// Share zones, messages and handoffs with clones on other machines
    #[command(subcommand)]
    Team(team::Team),
    /// Serve MCP on stdio
    Mcp,
    /// Print a shell's completion script
    Completions {
        /// The shell to complete in
        shell: clap_complete::Shell,
    },
    /// Print the man page
    Man,
    #[command(name = upkeep::WORKER_COMMAND, hide = true)]
    Upkeep,
}

pub fn run() -> ExitCode {
    let Cli { json, command } = Cli::parse();
    let Err(error) = dispatch(command, Console { json }) else { return ExitCode::SUCCESS };
    // Whoever was reading, such as `head`, has seen enough.
    if error
        .downcast_ref::<std::io::Error>()
        .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
    {
        return ExitCode::SUCCESS;
    }
    let (status, message) = match error.downcast_ref::<Refusal>() {
        Some(refusal) => (REFUSED, refusal.to_string()),
        None => (FAILED, format!("error: {error:#}")),
    };
    console::complain(&printable(&message));
    ExitCode::from(status)
}

fn dispatch(command: Option<Command>, console: Console) -> Result<()> {
    let Some(command) = command else { return room::open(console) };
    match command {
        Command::Init(wiring) => wiring.init(console),
        Command::Uninstall(wiring) => wiring.uninstall(console),
        Command::Doctor(doctor) => doctor.run(console),
        Command::Demo(demo) => demo.run(console),
        Command::Status => look::status(console),
        Command::Log(log) => log.run(console),
        Command::Whoami => look::whoami(console),
        Command::Claim(claim) => claim.run(console),
        Command::Release(release) => release.run(console),
        Command::Check(check) => check.run(console),
        Command::Wait(wait) => wait.run(console),
        Command::Send(send) => send.run(console),
        Command::Inbox => mail::inbox(console),
        Command::Handoff(handoff) => handoff.run(console),
        Command::Brief(brief) => brief.run(console),
        Command::Note(note) => note.run(console),
        Command::Run(run) => run.run(console),
        Command::Approve(approve) => approve.run(console),
        Command::Reject(reject) => reject.run(console),
        Command::Pause(session) => session.pause(console),
        Command::Resume(session) => session.resume(console),
        Command::Off(off) => off.run(console),
        Command::On => control::on(console),
        Command::Trust(trust) => trust.run(console),
        Command::Blame(blame) => blame.run(console),
        Command::Undo(undo) => undo.run(console),
        Command::Snapshots(snapshots) => snapshots.run(console),
        Command::Restore(restore) => restore.run(console),
        Command::Gate(gate) => gate.run(console),
        Command::Intent(intent) => intent.run(console),
        Command::Scope(scope) => scope.run(console),
        Command::Lane(lane) => lane.run(console),
        Command::Impacts => lane::impacts(console),
        Command::Team(team) => team.run(console),
        Command::Mcp => crate::mcp::serve(),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "signalbox", &mut script);
            console::write(&script)
        }
        Command::Man => Ok(clap_mangen::Man::new(Cli::command()).render(&mut std::io::stdout())?),
        Command::Upkeep => upkeep::work(&project()?),
    }
}

fn here() -> Result<std::path::PathBuf> {
    color_eyre::eyre::WrapErr::wrap_err(std::env::current_dir(), "the working directory is gone")
}

/// The project around the working directory.
fn project() -> Result<Project> {
    let project = Project::find(&here()?)?;
    if let Some(error) = &project.config_error {
        console::complain(&printable(&format!("warning: {error}; using the defaults")));
    }
    Ok(project)
}

/// Who is running this command.
fn caller(project: &Project) -> Result<Actor> {
    caller::of_command(project, &arguments())
}

fn arguments() -> Vec<String> {
    std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect()
}

fn enter() -> Result<(Project, Actor)> {
    let project = project()?;
    let actor = caller(&project)?;
    Ok((project, actor))
}

/// Ends a command that has printed its findings with the status for a refusal, unless it `passed`.
fn verdict(passed: bool) -> Result<()> {
    if passed { Ok(()) } else { Err(Refusal(String::new()).into()) }
}
