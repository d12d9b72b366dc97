//! Sightline shows who can see what in the knowledge base behind an AI assistant, and proves it.
//!
//! The stable interface is the command line and the file formats; see `docs/`. The modules are
//! listed in the order of `docs/architecture.md`: each uses only those above it.

// Without the window, the parts of the engine that only it calls are unused.
#![cfg_attr(not(feature = "gui"), allow(dead_code, unused_imports))]

mod support;

mod model;

mod sources;

mod access;

mod embedding;

mod view;

mod matrix;

mod answer;

mod lab;

mod review;

mod demo;

mod workspace;

#[cfg(feature = "gui")]
mod ui;

mod cli;

#[cfg(feature = "bench")]
#[doc(hidden)]
#[path = "../benches/suite/mod.rs"]
pub mod bench;

#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzz;

#[cfg(test)]
mod testing;

/// Runs the `sightline` program on this process's arguments.
pub fn run() -> std::process::ExitCode {
    cli::main()
}
