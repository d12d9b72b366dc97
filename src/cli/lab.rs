//! Pending.

use super::Exit;

#[derive(clap::Subcommand)]
pub enum Command {}

pub fn run(command: Command) -> anyhow::Result<Exit> {
    match command {}
}
