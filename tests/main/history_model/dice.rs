//! Chance that a seed repeats, whatever becomes of any crate's generator.

pub struct Dice {
    seed: u64,
    throws: u64,
}

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self { seed, throws: 0 }
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.throws += 1;
        let hash = blake3::hash(format!("{} {}", self.seed, self.throws).as_bytes());
        usize::from(u16::from_le_bytes([hash.as_bytes()[0], hash.as_bytes()[1]])) % bound
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    /// One that has not come up before.
    pub fn word(&mut self) -> String {
        self.throws += 1;
        format!("w{}", self.throws)
    }
}
