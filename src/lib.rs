//! The control room for coding agents that share a git repository.

pub mod config;
pub mod model;
pub mod ops;
pub mod repo;
pub mod runtimes;
pub mod sentinel;
pub mod store;
pub mod syntax;

/// Settings that make a property test quick and the same on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(7),
        failure_persistence: None,
        ..Default::default()
    }
}
