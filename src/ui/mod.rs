//! The window: a thin face over the workspace. No rule lives here.
//!
//! Panes borrow a context, draw, and queue commands; the app applies the queue in one place.

mod action;
mod app;
mod command;
mod context;
mod job;
mod launch;
mod meaning;
mod pane_states;
mod panes;
mod screens;
mod session;
mod settings;
mod shell;
mod theme;
mod watch;
mod widgets;
mod window;

mod ask;
mod gaps;
mod graph;
mod import;
mod inventory;
mod matrix;
mod problems;
mod readers;
mod review;
mod search;
mod teach;
mod testing;
mod why;

#[cfg(feature = "bench")]
pub mod frames;
#[cfg(test)]
mod harness;
#[cfg(test)]
mod random_clicks;
#[cfg(test)]
mod tests;

pub use launch::Launch;
pub use panes::{Pane, Screen};
pub use window::launch;
