//! The control room for coding agents that share a git repository.
//!
//! The product's API is its commands, JSON, MCP tools and config; the crate's is [`run`].

mod app;
mod cli;
mod config;
mod core;
mod demo;
mod doctor;
mod features;
#[cfg(fuzzing)]
pub mod fuzzing;
mod hooks;
#[cfg(test)]
mod manual;
mod mcp;
mod model;
mod os;
mod postgres;
mod repo;
mod report;
mod runtimes;
mod sentinel;
mod service;
mod setup;
mod store;
mod syntax;
mod terminals;
mod views;

use std::process::ExitCode;

/// Runs Signalbox with this process's arguments.
pub fn run() -> ExitCode {
    os::trace::start();
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    match arguments.split_first() {
        // Before clap and tokio, which would add a fifth to every tool call's wait.
        Some((flag, rest)) if flag == hooks::FLAG => hooks::run(rest),
        _ => cli::run(),
    }
}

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
