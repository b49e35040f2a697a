//! The command line: words in, an operation, words out.

mod agents;
mod choices;
mod claims;
mod console;
mod context;
mod control;
mod dispatch;
mod exit;
mod gate;
mod help;
mod lane;
mod look;
mod mail;
mod notes;
mod recovery;
mod review;
mod room;
mod runs;
mod setup;
mod status;
mod tasks;
mod team;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use color_eyre::Result;
use color_eyre::eyre::ensure;

use self::console::Console;
use crate::features::attention::launch;
use crate::model::ids::{RunId, Seq};
use crate::os::binary;
use crate::service::dispatch::agent;
use crate::service::project::project_around;
use crate::service::{attention, courier, upkeep, worker};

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
    /// Show every repository that was set up on this machine, as is the default outside one
    #[arg(long)]
    all: bool,
    #[command(subcommand)]
    command: Option<TopCommand>,
}

#[derive(Subcommand)]
enum TopCommand {
    /// Wire the runtimes in use, and the pre-commit hook
    Init(setup::SetupArgs),
    /// Take out what `init` put in, and keep the store (operator only)
    Uninstall(setup::SetupArgs),
    /// Check that Signalbox is really guarding, and say how to mend what is not
    Doctor(setup::DoctorArgs),
    /// Watch scripted agents in a throwaway repository. With no terminal, print what they do
    Demo(room::DemoArgs),
    /// Show what needs you, and the sessions, lanes, claims and collisions
    Status(status::StatusArgs),
    /// Print the event log
    Log(look::LogArgs),
    /// Say which session this shell belongs to
    Whoami,
    /// Reserve paths as a zone, in every checkout
    Claim(claims::ClaimArgs),
    /// Let go of zones
    Release(claims::ReleaseArgs),
    /// Say whether files are free to write
    Check(claims::CheckArgs),
    /// Wait until a file is free to write
    Wait(claims::WaitArgs),
    /// Send a message
    Send(mail::SendArgs),
    /// Read unread messages and notices
    Inbox,
    /// Offer this session's work, with its claims, to another
    Handoff(mail::HandoffArgs),
    /// Print what a new session is told: who is where, its run, memories and notes
    Brief(notes::BriefArgs),
    /// Keep and find short facts
    #[command(subcommand)]
    Note(notes::NoteCommand),
    /// Queue a run for whichever agent is free
    Task(tasks::TaskArgs),
    /// Start an agent in a lane for each run as it becomes ready, and land its work (operator only)
    Dispatch(dispatch::DispatchArgs),
    /// Take work through a workflow's gates
    #[command(subcommand)]
    Run(runs::RunCommand),
    /// Approve a request, or allow a permission prompt (operator only)
    Approve(control::ApproveArgs),
    /// Reject a request, or deny a permission prompt (operator only)
    Reject(control::RejectArgs),
    /// Give a session its next prompt, as if typed there (operator only)
    Reply(agents::ReplyArgs),
    /// Go to a session's pane (operator only)
    Open(agents::OpenArgs),
    /// Start an agent in a new window of this terminal (operator only)
    Start(agents::StartArgs),
    /// Set a session's title (operator only)
    Rename(agents::RenameArgs),
    /// Stop a session from writing (operator only)
    Pause(control::SessionArgs),
    /// Let a paused session write again (operator only)
    Resume(control::SessionArgs),
    /// Refuse nothing for a while, and keep recording (operator only)
    Off(control::OffArgs),
    /// End `off` (operator only)
    On,
    /// Read and allow the commands that this repository's files name (operator only)
    Trust(control::TrustArgs),
    /// Show who made each uncommitted hunk
    Blame(recovery::BlameArgs),
    /// Print one session's uncommitted changes, as a patch on HEAD
    Diff(review::DiffArgs),
    /// Commit one session's changes, and nobody else's
    Commit(review::CommitArgs),
    /// Send a comment on a line to whoever wrote it
    Comment(review::CommentArgs),
    /// Take back one session's uncommitted changes, and leave everyone else's
    Undo(recovery::UndoArgs),
    /// List the versions that can be restored
    Snapshots(recovery::SnapshotsArgs),
    /// Put back a snapshot, or a file as it was before a change
    Restore(recovery::RestoreArgs),
    /// Check a change for weakened tests, frozen paths and whatever needs a second look
    Gate(gate::GateArgs),
    /// Say why this session is changing what it is, or print the intent log
    Intent(gate::IntentArgs),
    /// Show or set the files that a session may write (operator only)
    Scope(gate::ScopeArgs),
    /// Make, list, land and remove lanes: worktrees that one session holds
    #[command(subcommand)]
    Lane(lane::LaneCommand),
    /// Show conflicts between checkouts, and the functions that unlanded work changes
    Impacts,
    /// Share zones, messages and handoffs with clones on other machines
    #[command(subcommand)]
    Team(team::TeamCommand),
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
    Upkeep {
        /// Be the worker, for as long as sessions are at work
        #[arg(long)]
        stay: bool,
    },
    #[command(name = courier::COMMAND, hide = true)]
    Courier,
    #[command(name = agent::COMMAND, hide = true)]
    Dispatched { run: RunId, key: i64 },
    #[command(name = launch::COMMAND, hide = true)]
    Launch { order: std::path::PathBuf },
}

pub fn run() -> ExitCode {
    binary::follow_upgrade();
    exit::status(match Cli::try_parse() {
        Ok(Cli { json, all, command }) => dispatch(command, all, Console { json }),
        Err(mistake) if mistake.use_stderr() => mistake.exit(),
        Err(_) => console::finish_writing(help::print(Cli::command())),
    })
}

fn dispatch(command: Option<TopCommand>, all: bool, console: Console) -> Result<()> {
    let Some(command) = command else { return room::open(all, console) };
    ensure!(
        !all || matches!(command, TopCommand::Status(_)),
        "`--all` is for the control room and for `status`; other commands work on one repository"
    );
    match command {
        TopCommand::Init(wiring) => wiring.init(console),
        TopCommand::Uninstall(wiring) => wiring.uninstall(console),
        TopCommand::Doctor(doctor) => doctor.run(console),
        TopCommand::Demo(demo) => demo.run(console),
        TopCommand::Status(status) => status.run(all, console),
        TopCommand::Log(log) => log.run(console),
        TopCommand::Whoami => look::whoami(console),
        TopCommand::Claim(claim) => claim.run(console),
        TopCommand::Release(release) => release.run(console),
        TopCommand::Check(check) => check.run(console),
        TopCommand::Wait(wait) => wait.run(console),
        TopCommand::Send(send) => send.run(console),
        TopCommand::Inbox => mail::inbox(console),
        TopCommand::Handoff(handoff) => handoff.run(console),
        TopCommand::Brief(brief) => brief.run(console),
        TopCommand::Note(note) => note.run(console),
        TopCommand::Task(task) => task.run(console),
        TopCommand::Dispatch(dispatch) => dispatch.run(console),
        TopCommand::Run(run) => run.run(console),
        TopCommand::Approve(approve) => approve.run(console),
        TopCommand::Reject(reject) => reject.run(console),
        TopCommand::Reply(reply) => reply.run(console),
        TopCommand::Open(open) => open.run(console),
        TopCommand::Start(start) => start.run(console),
        TopCommand::Rename(rename) => rename.run(console),
        TopCommand::Pause(session) => session.pause(console),
        TopCommand::Resume(session) => session.resume(console),
        TopCommand::Off(off) => off.run(console),
        TopCommand::On => control::on(console),
        TopCommand::Trust(trust) => trust.run(console),
        TopCommand::Blame(blame) => blame.run(console),
        TopCommand::Diff(diff) => diff.run(console),
        TopCommand::Commit(commit) => commit.run(console),
        TopCommand::Comment(comment) => comment.run(console),
        TopCommand::Undo(undo) => undo.run(console),
        TopCommand::Snapshots(snapshots) => snapshots.run(console),
        TopCommand::Restore(restore) => restore.run(console),
        TopCommand::Gate(gate) => gate.run(console),
        TopCommand::Intent(intent) => intent.run(console),
        TopCommand::Scope(scope) => scope.run(console),
        TopCommand::Lane(lane) => lane.run(console),
        TopCommand::Impacts => lane::impacts(console),
        TopCommand::Team(team) => team.run(console),
        TopCommand::Mcp => crate::mcp::serve(),
        TopCommand::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "signalbox", &mut script);
            console::write(&script)
        }
        TopCommand::Man => {
            let mut page = Vec::new();
            clap_mangen::Man::new(Cli::command()).render(&mut page)?;
            console::write(&page)
        }
        TopCommand::Courier => attention::run_errands(&context::project()?),
        TopCommand::Launch { order } => launch::become_agent(&order),
        TopCommand::Dispatched { run, key } => {
            agent::become_agent(&context::project()?, run, Seq(key))
        }
        TopCommand::Upkeep { stay: false } => upkeep::work(&context::project()?),
        TopCommand::Upkeep { stay: true } => worker::stay(&project_around(&context::here()?)?),
    }
}
