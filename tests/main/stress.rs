//! 64 agents edit, claim, write to each other and hand off, while their processes are killed at random.
//!
//! `STRESS_STEPS=100 STRESS_SEED=2 cargo test --test main stress` is a long run.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::time::Duration;

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use rusqlite::Connection;
use serde_json::{Value, json};

use crate::support::{Agent, World, binary};

const AGENTS: usize = 64;
const FILES: usize = 8;
const FUNCTIONS: usize = 4;

fn setting(name: &str, default: u32) -> u32 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

/// What the agents saw happen, to hold against the store.
#[derive(Default)]
struct Witness {
    /// A word that the log must have for each answered event.
    answered: Vec<String>,
    /// For each symbol, the agents that were allowed to change it. No turn ever ends, so all their holds are live.
    writers: BTreeMap<String, BTreeSet<usize>>,
    kills: usize,
}

struct Worker<'a> {
    world: &'a World,
    agent: &'a Agent<'a>,
    number: usize,
    names: &'a [String],
    witness: &'a Mutex<Witness>,
    random: TestRng,
}

impl Worker<'_> {
    /// What it printed, unless it was killed first.
    fn run(&mut self, command: &mut Command, input: &str) -> Option<String> {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).ok();
        if self.random.random_ratio(1, 5) {
            // Not a wait for anything: it chooses how far the process gets.
            std::thread::sleep(Duration::from_micros(1 << self.random.random_range(9..18)));
            child.kill().unwrap();
        }
        let output = child.wait_with_output().unwrap();
        self.witness.lock().unwrap().kills += usize::from(output.status.code().is_none());
        output.status.success().then(|| String::from_utf8(output.stdout).unwrap())
    }

    fn hook(&mut self, event: &str, call: &Value) -> Option<String> {
        self.run(
            self.world.command(binary()).args(["--hook", "claude"]),
            &self.agent.payload(event, call.clone()).to_string(),
        )
    }

    fn signalbox(&mut self, arguments: &[&str]) -> Option<String> {
        self.run(
            self.world
                .command(binary())
                .args(arguments)
                .env("CLAUDE_CODE_SESSION_ID", &self.agent.id),
            "",
        )
    }

    fn step(&mut self, step: u32) {
        let word = format!("w{}x{step}y", self.number);
        let peer = self.names[(self.number + self.random.random_range(1..AGENTS)) % AGENTS].clone();
        let answered = match self.random.random_range(0..6) {
            0 => self.signalbox(&["claim", &format!("{word}/a"), &format!("{word}/b")]),
            1 => self.signalbox(&["send", &peer, &word]),
            // Only the first half hand off, and they edit nothing, so that no hold changes hands.
            2 | 3 if self.number < AGENTS / 2 => {
                self.signalbox(&["handoff", "--to", &peer, "--summary", &word])
            }
            _ if self.number < AGENTS / 2 => self.hook(
                "PreToolUse",
                &json!({"tool_name": "Bash", "tool_input": {"command": format!("echo {word}")}}),
            ),
            _ => self.edit(&word),
        };
        self.witness.lock().unwrap().answered.extend(answered.map(|_| word));
    }

    /// The word gets into the log as a detour in the file's path.
    fn edit(&mut self, word: &str) -> Option<String> {
        static DISK: Mutex<()> = Mutex::new(());
        let (file, function) =
            (self.random.random_range(0..FILES), self.random.random_range(0..FUNCTIONS));
        let (path, old) = (format!("f{file}.py"), format!("def f{function}():\n"));
        let new = format!("{old}    {word} = 1\n");
        let input = json!({"file_path": self.world.path(format!("{word}/../{path}")), "old_string": old, "new_string": new});
        let call = json!({"tool_name": "Edit", "tool_input": input, "tool_use_id": word});
        let reply = self.hook("PreToolUse", &call)?;
        if reply.is_empty() {
            self.witness
                .lock()
                .unwrap()
                .writers
                .entry(format!("{path}#f{function}"))
                .or_default()
                .insert(self.number);
            let disk = DISK.lock().unwrap();
            self.world.write("../next", self.world.read(&path).replacen(&old, &new, 1));
            std::fs::rename(self.world.path("../next"), self.world.path(&path)).unwrap();
            drop(disk);
            self.hook("PostToolUse", &call);
        }
        Some(reply)
    }
}

#[test]
fn nothing_is_lost_doubled_or_left_half_done() {
    let code: String =
        (0..FUNCTIONS).map(|n| format!("def f{n}():\n    return {n}\n\n\n")).collect();
    let paths: Vec<_> = (0..FILES).map(|n| format!("f{n}.py")).collect();
    let world =
        World::with(&paths.iter().map(|path| (path.as_str(), code.as_str())).collect::<Vec<_>>());
    world.configure("[handoffs]\napproval = 'auto'");
    let agents: Vec<_> = (0..AGENTS).map(|n| world.claude(&format!("agent-{n}"))).collect();
    let (names, witness) = (world.listed("sessions", "name"), Mutex::default());
    std::thread::scope(|scope| {
        for (number, agent) in agents.iter().enumerate() {
            let seed = blake3::hash(format!("{} {number}", setting("STRESS_SEED", 1)).as_bytes());
            let random = TestRng::from_seed(RngAlgorithm::ChaCha, seed.as_bytes());
            let mut worker =
                Worker { world: &world, agent, number, names: &names, witness: &witness, random };
            scope.spawn(move || (0..setting("STRESS_STEPS", 6)).for_each(|step| worker.step(step)));
        }
    });
    let Witness { answered, writers, kills } = witness.into_inner().unwrap();
    assert!(kills > 0 && writers.len() > FILES, "the run was too tame to show anything");
    assert_eq!(world.faults(), "");

    let shared: Vec<_> = writers.iter().filter(|(_, agents)| agents.len() > 1).collect();
    assert!(shared.is_empty(), "two sessions held one symbol: {shared:?}");
    world.signalbox("on").ok();
    let log = world.signalbox("log --json").ok();
    let lost: Vec<_> = answered.iter().filter(|word| !log.contains(*word)).collect();
    assert!(lost.is_empty(), "answered, and not in the store: {lost:?}");
    assert_eq!(world.read(".git/signalbox/events.jsonl"), log);
    check_store(&world.store());
}

fn check_store(store: &Connection) {
    let number = |sql: &str| store.query_row(sql, [], |row| row.get::<_, i64>(0)).unwrap();
    assert_eq!(
        store.query_row("PRAGMA integrity_check", [], |row| row.get::<_, String>(0)).unwrap(),
        "ok"
    );
    let handoffs = number("SELECT count(*) FROM handoffs");
    assert!(handoffs > 0);
    assert_eq!(number("SELECT count(*) FROM handoffs WHERE state = 'delivered'"), handoffs);
    assert_eq!(
        number("SELECT count(*) FROM requests WHERE kind = 'handoff' AND state = 'approved'"),
        handoffs
    );
    assert_eq!(number("SELECT count(*) FROM mail WHERE text LIKE 'HANDOFF%'"), handoffs);
    // Zones are claimed in pairs, so each has to have its twin, in the same hands.
    let parted = "SELECT count(*) FROM (SELECT 1 FROM zones GROUP BY substr(base, 1, instr(base, '/')) HAVING count(*) != 2 OR min(owner) != max(owner))";
    assert_eq!(number(parted), 0);
}
