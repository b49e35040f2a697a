//! The last scene: the real dispatcher works off a queue, and the story plays each agent that it starts.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::thread;
use std::time::Duration;

use color_eyre::Result;
use color_eyre::eyre::ensure;

use super::audience::Audience;
use super::player::Player;
use super::sandbox::Sandbox;
use crate::core::sessions::actor::Actor;
use crate::model::attempt::Phase;
use crate::model::session::Runtime;
use crate::os::paths;
use crate::runtimes::mimic::Chat;
use crate::service::dispatch::control;
use crate::service::project::Project;
use crate::store::Store;

const LIST: &str = "\
- Add coupon codes
  paths: shop/coupons.py
- Expire old coupons
  paths: shop/coupons.py
- Explain coupons
  after: Expire old coupons
- Start a changelog
  paths: CHANGES.md
";
/// What the agent of each task runs.
const WORK: [(&str, &str); 4] = [
    ("Add coupon codes", "echo 'PERCENT_OFF = dict(WELCOME=10)' > shop/coupons.py"),
    ("Expire old coupons", "echo 'DAYS_VALID = 30' >> shop/coupons.py"),
    ("Explain coupons", "echo 'A coupon lasts 30 days.' > COUPONS.md"),
    ("Start a changelog", "echo '# Changes' > CHANGES.md"),
];
/// In the home folder. It gets a file for each lane whose agent has finished.
const FINISHED: &str = "finished";
/// What dispatch starts in place of Claude Code. It only stays alive while its part is played.
const CLIENT: &str = r#"#!/bin/sh
while [ -d ~/finished ] && [ ! -e ~/finished/"${PWD##*/}" ]; do sleep 0.05; done
"#;
const BEATS_AT_WORK: u32 = 4;
const POLL: Duration = Duration::from_millis(20);

pub fn work_off(sandbox: &Sandbox, audience: &Audience<'_>) -> Result<()> {
    let client = sandbox.home.join("bin/claude");
    fs::write(&client, CLIENT)?;
    fs::set_permissions(&client, Permissions::from_mode(0o755))?;
    let finished = sandbox.home.join(FINISHED);
    fs::create_dir(&finished)?;
    let signalbox = || sandbox.program(&sandbox.binary);
    let queued = signalbox().args(["task", "--from", "-"]).input(LIST).output()?;
    ensure!(queued.status.success(), "{}", String::from_utf8_lossy(&queued.stderr));
    audience.wait(BEATS_AT_WORK)?;

    let Project { store, .. } = &Project::open(sandbox.repo.clone())?;
    let dispatch = signalbox().args(["dispatch", "--headless", "--max=2", "--runtime=claude"]);
    thread::scope(|scope| {
        let dispatcher = scope.spawn(|| dispatch.output());
        let mut played = Ok(());
        while !dispatcher.is_finished() {
            played = played.and_then(|()| play_agents(sandbox, audience, store, &finished));
            if played.is_err() {
                control::stop(store, &Actor::operator(store)?)?;
            }
            thread::sleep(POLL);
        }
        fs::remove_dir_all(&finished)?;
        if let Ok(Ok(output)) = dispatcher.join() {
            (audience.transcript)(&String::from_utf8_lossy(&output.stdout));
        }
        played
    })
}

/// Plays, side by side, those that have been started since the last call.
fn play_agents(
    sandbox: &Sandbox,
    audience: &Audience<'_>,
    store: &Store,
    finished: &Path,
) -> Result<()> {
    let mut at_work = Vec::new();
    for run in store.runs_under_way()? {
        let (Some(Phase::Working(_)), Some(lane)) = (run.phase(), &run.progress.lane) else {
            continue;
        };
        let mark = finished.join(paths::file_name(lane));
        if mark.exists() {
            continue;
        }
        // A task of the audience's own has no part, and its agent ends at once.
        let Some(&(title, line)) = WORK.iter().find(|(title, _)| *title == run.title) else {
            fs::write(mark, "")?;
            continue;
        };
        let chat = Chat { runtime: Runtime::Claude, id: title, model: "sonnet" };
        let agent = Player::enter_at(lane.clone(), sandbox, audience, chat, title)?;
        agent.run(line)?;
        at_work.push((agent, mark));
    }
    for (agent, mark) in at_work {
        audience.wait(BEATS_AT_WORK)?;
        agent.finish_turn("Done.")?;
        fs::write(mark, "")?;
    }
    Ok(audience.wait(0)?)
}
