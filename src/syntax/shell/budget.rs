//! Bounds the work of reading one command, and remembers whether any of it was left unread.

use std::time::{Duration, Instant};

/// The longest text that is parsed, or that a word may grow to.
pub const LENGTH_LIMIT: usize = 1 << 20;
const DEPTH_LIMIT: usize = 200;
/// For loops, functions and substitutions, which multiply the work.
const SPARE_STEPS: usize = 50_000;
/// Enough for any text that is run once, so that a command is not given up on for being long.
const STEPS_A_BYTE: usize = 2;
const STEP_LIMIT: usize = 500_000;
/// Parsing or copying this much text counts as a step.
const BYTES_A_STEP: usize = 512;
/// Steps do not measure the parser, which is slow on some texts and may be given many.
const TIME_LIMIT: Duration = Duration::from_secs(3);

pub struct ReadingBudget {
    steps_left: usize,
    depth: usize,
    deadline: Instant,
    has_given_up: bool,
}

impl ReadingBudget {
    pub fn for_command(command: &str) -> Self {
        Self {
            steps_left: (SPARE_STEPS + STEPS_A_BYTE * command.len()).min(STEP_LIMIT),
            depth: 0,
            deadline: Instant::now() + TIME_LIMIT,
            has_given_up: false,
        }
    }

    /// Takes a step one level down, if there is room. If so, [`Self::leave`] has to follow.
    pub fn enter(&mut self) -> bool {
        if self.depth >= DEPTH_LIMIT || self.steps_left == 0 {
            self.give_up();
            return false;
        }
        self.steps_left -= 1;
        self.depth += 1;
        true
    }

    pub fn leave(&mut self) {
        self.depth -= 1;
    }

    pub fn spend(&mut self, bytes: usize) {
        self.steps_left = self.steps_left.saturating_sub(bytes / BYTES_A_STEP);
    }

    pub fn may_parse(&self, source: &str) -> bool {
        source.len() <= LENGTH_LIMIT && Instant::now() < self.deadline
    }

    /// Notes that some part of the command was not read.
    pub fn give_up(&mut self) {
        self.has_given_up = true;
    }

    pub fn has_given_up(&self) -> bool {
        self.has_given_up
    }
}
