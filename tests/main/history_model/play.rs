//! What agents and the operator do to a repository, one step at a time.

use std::path::Path;

use serde_json::json;

use super::checks::Audit;
use super::dice::Dice;
use super::tree::{self, Tree};
use crate::support::{Agent, World};

const FILES: [&str; 7] =
    ["a.txt", "b c.txt", "dir/c.txt", "dir/d.bin", "e.bin", "lib/f.txt", ".env"];
/// As a shell has them. APFS takes no name that is not UTF-8.
const NAMES: [&str; 7] = [
    "a.txt",
    "'b c.txt'",
    "dir",
    "dir/c.txt",
    "dir/d.bin",
    "e.bin",
    if cfg!(target_os = "linux") { r"$'caf\351'" } else { "café" },
];
const DISCARDS: [&str; 5] = [
    "git reset -q --hard",
    "git checkout -- .",
    "git clean -fd",
    "git clean -fdx -e .signalbox -e .gitignore",
    "git stash -u",
];

pub struct Day<'a> {
    world: &'a World,
    agents: [Agent<'a>; 3],
    dice: Dice,
    pub audit: Audit<'a>,
}

impl<'a> Day<'a> {
    pub fn new(world: &'a World, seed: u64) -> Self {
        let agents = [world.claude("a"), world.claude("b"), world.claude("c")];
        Self { world, agents, dice: Dice::new(seed), audit: Audit::new(world) }
    }

    pub fn step(&mut self) {
        let who = self.dice.below(self.agents.len());
        self.agents[who].prompt(&format!("Do {}", self.dice.word()));
        let before = self.audit.tree();
        let mark = self.audit.saved().first().copied().unwrap_or(0);
        match self.dice.below(24) {
            0..12 => {
                self.act(who);
                if self.dice.below(2) == 0 {
                    self.undo_turn(who, &before);
                }
            }
            12..14 => self.undo(who, &before),
            14 => self.restore(),
            15 => self.kill_undo(who, &before),
            16 => self.interrupt(who),
            17 => self.hand_over(who),
            18 => self.remove_lane(),
            19 => self.audit.prune(),
            20 => self.shell(who, "git add -A && git commit -qm 'Save the work'"),
            // What the operator destroys by hand, no hook sees.
            21 => return self.by_hand("git add -A; git commit -qm 'Save it all'"),
            _ => {
                let line = self.file_command();
                return self.by_hand(&line);
            }
        }
        self.audit.require_kept(&before, mark);
        if self.dice.below(4) > 0 {
            self.agents[who].stop();
        }
    }

    fn by_hand(&self, line: &str) {
        println!("operator: {line}");
        self.world.run(line);
    }

    fn act(&mut self, who: usize) {
        match self.dice.below(7) {
            0..2 => self.edit(who),
            2..4 => {
                let line = self.file_command();
                self.shell(who, &line);
            }
            4..6 => {
                let line = self.file_command();
                println!("{who} by script: {line}");
                self.world.write("../script.sh", line);
                self.agents[who].shell("bash ../script.sh").allowed();
            }
            _ => {
                let line = self.dice.pick(&DISCARDS);
                self.shell(who, line);
            }
        }
    }

    /// Some refusals give way to a second try.
    fn shell(&self, who: usize, line: &str) {
        let has_run = (0..2).any(|_| self.agents[who].shell(line).refusal.is_none());
        println!("{who}: {line} (ran: {has_run})");
    }

    fn edit(&mut self, who: usize) {
        let name = self.dice.pick(&FILES);
        let path = self.world.path(name);
        let is_no_folder = |it: &Path| it.symlink_metadata().is_ok_and(|found| !found.is_dir());
        if path.is_dir() || path.is_symlink() || path.parent().is_some_and(is_no_folder) {
            return;
        }
        let text = std::fs::read_to_string(path).unwrap_or_default();
        let mut lines: Vec<_> = text.split_inclusive('\n').map(str::to_owned).collect();
        let at = self.dice.below(lines.len() + 1);
        let end = (at + self.dice.below(2)).min(lines.len());
        lines.splice(at..end, [self.dice.word() + "\n"]);
        self.agents[who].read(name);
        let refusal = self.agents[who].write(name, &lines.concat()).refusal;
        println!("{who} writes {name}: {lines:?} (refused: {})", refusal.is_some());
    }

    fn file_command(&mut self) -> String {
        let name = self.dice.pick(&NAMES);
        let other = self.dice.pick(&NAMES);
        let word = self.dice.word();
        match self.dice.below(10) {
            0 => format!("echo {word} >>{name}"),
            1 => format!(r"printf '{word}\r\n' >{name}"),
            2 => format!(r"printf '\0{word}' >{name}"),
            3 => format!("rm -r {name}"),
            4..6 => format!("mv {name} {other}"),
            6 => format!("chmod +x {name}"),
            7 => format!("test -f {name} && chmod -x {name}"),
            8 => format!("rm -rf {name}; ln -s {word} {name}"),
            _ => format!("rm -rf {name}; mkdir -p {name}; echo {word} >{name}/c.txt"),
        }
    }

    /// With nothing in between, undoing a turn leaves the files as the turn found them.
    fn undo_turn(&mut self, who: usize, before: &Tree) {
        println!("undo {who} --last-turn");
        let after = self.audit.tree();
        let safety = self.audit.rewrite(&format!("undo {} --last-turn", self.agents[who].name()));
        assert_eq!(self.audit.tree(), *before);
        self.audit.take_back(safety, &after);
    }

    fn undo(&mut self, who: usize, before: &Tree) {
        let command = format!("undo {}", self.agents[who].name());
        println!("undo {who}");
        let safety = self.audit.rewrite(&command);
        let undone = self.audit.tree();
        self.audit.take_back(safety, before);
        self.audit.rewrite(&command);
        assert_eq!(self.audit.tree(), undone, "the same undo did something else");
    }

    fn restore(&mut self) {
        let saved = self.audit.saved();
        if !saved.is_empty() {
            let command = format!("restore {}", self.dice.pick(&saved));
            println!("{command}");
            self.audit.rewrite(&command);
        }
    }

    fn kill_undo(&mut self, who: usize, before: &Tree) {
        let name = self.agents[who].name();
        let started = std::time::Instant::now();
        let safety = self.audit.rewrite(&format!("undo {name}"));
        let lifetime = started.elapsed().mul_f64(self.dice.below(100) as f64 / 100.0);
        let undone = self.audit.tree();
        self.audit.take_back(safety, before);
        println!("undo {who}, killed after {lifetime:?}");
        self.world.run(&format!(
            "signalbox undo {name} --yes & sleep {:.3}; kill -9 $!; wait",
            lifetime.as_secs_f64()
        ));
        self.world.status();
        let left = self.audit.tree();
        assert!(left == *before || left == undone, "half undone: {left:#?}");
    }

    fn interrupt(&mut self, who: usize) {
        let line = self.file_command();
        println!("{who}, interrupted: {line}");
        self.agents[who].begin("Bash", json!({"command": "bash ../script.sh"})).unwrap();
        self.world.run(&line);
        self.agents[who].prompt(&format!("Stop, and do {}", self.dice.word()));
    }

    fn hand_over(&mut self, who: usize) {
        let to = &self.agents[(who + 1) % self.agents.len()];
        println!("{who} hands over");
        to.prompt(&format!("Stand by for {}", self.dice.word()));
        self.agents[who]
            .signalbox(&format!("handoff --to {} --summary Half --next More", to.name()))
            .ok();
        let status = self.world.status();
        let request =
            status["requests"].as_array().unwrap().iter().find(|it| it["kind"] == "handoff");
        self.world.signalbox(&format!("approve {}", request.unwrap()["id"])).ok();
    }

    fn remove_lane(&mut self) {
        if self.world.run("git rev-parse -q --verify HEAD").status != Some(0) {
            return;
        }
        let name = self.dice.word();
        let root = self.world.sh(&format!("signalbox lane new {name}"));
        let root = root.trim();
        let work =
            [self.file_command(), self.file_command(), format!("echo {name} >.env")].join("; ");
        self.by_hand(&format!("cd {root} && {{ {work}; }}"));
        let lane = tree::read(root.as_ref());
        let remove = format!("lane remove {name} --force");
        let said = self.world.signalbox(&remove).ok();
        said.split('`').skip(1).step_by(2).for_each(|command| drop(self.world.sh(command)));
        assert_eq!(tree::read(root.as_ref()), lane);
        self.world.signalbox(&remove).ok();
    }
}
