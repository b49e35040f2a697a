//! The repository in which real clients work.

use std::ops::Deref;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::support::World;

/// A wired repository. Clients are heavy, so there is only ever one.
pub struct Stage {
    world: World,
    _turn: MutexGuard<'static, ()>,
}

impl Stage {
    /// `options` are those of `signalbox init`.
    pub fn after_init(options: &str) -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let world = World::unmanaged(&[
            ("docs/guide.md", "frozen\n"),
            ("src/lib.rs", "fn a() {\n    one();\n}\n\nfn b() {\n    two();\n}\n"),
        ]);
        world.signalbox(&format!("init {options}")).ok();
        Self { world, _turn: turn }
    }

    /// Approves the open request of this kind.
    #[track_caller]
    pub fn approve(&self, kind: &str) {
        let mut requests =
            self.listed("requests", "kind").into_iter().zip(self.listed("requests", "id"));
        let (_, id) = requests.find(|(open, _)| open == kind).expect("no such request is open");
        self.signalbox(&format!("approve {id}")).ok();
    }

    /// Who has claimed or holds exactly this.
    pub fn owner_of(&self, pattern: &str) -> Option<String> {
        let mut claims =
            self.listed("claims", "pattern").into_iter().zip(self.listed("claims", "owner"));
        claims.find(|(claimed, _)| claimed == pattern).map(|(_, owner)| owner)
    }
}

impl Deref for Stage {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}
