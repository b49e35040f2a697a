//! Holds Signalbox to what it owes: every version that went, and an undo that can be taken back.

use std::path::PathBuf;

use super::tree::{self, Node, Tree};
use crate::support::World;

/// A version that `restore id` gave back once, and has to give back for as long as history is kept.
struct Debt {
    id: u64,
    path: PathBuf,
    node: Node,
    day: u32,
}

pub struct Audit<'a> {
    world: &'a World,
    debts: Vec<Debt>,
    day: u32,
}

impl<'a> Audit<'a> {
    pub fn new(world: &'a World) -> Self {
        Self { world, debts: Vec::new(), day: 0 }
    }

    pub fn tree(&self) -> Tree {
        tree::read(&self.world.root)
    }

    /// What can be restored, newest first.
    pub fn saved(&self) -> Vec<u64> {
        let saved = self.world.signalbox("snapshots --json").json();
        saved["snapshots"].as_array().unwrap().iter().map(|it| it["id"].as_u64().unwrap()).collect()
    }

    /// Runs a command that prints the snapshot which takes it back. `None` if it changed nothing.
    #[track_caller]
    pub fn rewrite(&self, command: &str) -> Option<u64> {
        let before = self.tree();
        let ran = self.world.signalbox(&format!("{command} --yes --json"));
        let said = format!("{}{}", ran.stdout, ran.stderr);
        let snapshot = match ran.status {
            Some(0) => ran.json()["snapshot"].as_u64(),
            _ => {
                let reasons = [
                    "is in the way",
                    "others have since changed",
                    "make that lane again",
                    "outside this",
                ];
                assert!(reasons.iter().any(|it| said.contains(it)), "{command}: {said}");
                None
            }
        };
        if snapshot.is_none() {
            assert_eq!(self.tree(), before, "{command}: {said}");
        }
        snapshot
    }

    #[track_caller]
    pub fn take_back(&self, snapshot: Option<u64>, expected: &Tree) {
        if let Some(snapshot) = snapshot {
            self.world.signalbox(&format!("restore {snapshot} --yes")).ok();
        }
        assert_eq!(self.tree(), *expected, "after taking back {snapshot:?}");
    }

    /// Has each version that has gone since `before` back, from what was saved after `mark`.
    #[track_caller]
    pub fn require_kept(&mut self, before: &Tree, mark: u64) {
        let now = self.tree();
        let mut owed = tree::gone(before, &now);
        if owed.is_empty() {
            return;
        }
        let mut ids = self.saved();
        ids.retain(|id| *id > mark);
        let mut safeties = Vec::new();
        // Twice, since one restore may clear the way for another.
        for id in ids.repeat(2) {
            if owed.is_empty() {
                break;
            }
            let earlier = self.tree();
            safeties.extend(self.rewrite(&format!("restore {id}")));
            for (path, node) in tree::gone(&self.tree(), &earlier) {
                if owed.get(&path) == Some(&node) {
                    owed.remove(&path);
                    self.debts.push(Debt { id, path, node, day: self.day });
                }
            }
        }
        assert!(owed.is_empty(), "lost: {owed:#?}");
        for safety in safeties.iter().rev() {
            self.world.signalbox(&format!("restore {safety} --yes")).ok();
        }
        assert_eq!(self.tree(), now);
    }

    /// Lets a day pass, after which the upkeep prunes.
    pub fn prune(&mut self) {
        self.world.skip_minutes(25 * 60);
        self.day += 1;
        self.world.signalbox("upkeep").ok();
        self.debts.retain(|debt| self.day - debt.day < 4);
        self.collect_old_debts();
    }

    pub fn collect_old_debts(&self) {
        let now = self.tree();
        for Debt { id, path, node, .. } in self.debts.iter().take(3) {
            let safety = self.rewrite(&format!("restore {id}"));
            if safety.is_some() {
                assert_eq!(self.tree().get(path), Some(node), "restoring {id}");
            }
            self.take_back(safety, &now);
        }
    }
}
