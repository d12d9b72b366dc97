//! The command line: a thin face over the workspace. No rule lives here.

mod access;
mod ask;
mod exit;
mod fetch;
mod graph;
mod import;
mod input;
mod lab;
mod matrix;
mod meaning;
mod output;
mod review;
mod search;
mod setup;
mod window;

use std::ffi::OsString;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::support::packed::DamagedInUse;
use exit::Exit;

/// See who can see what in the knowledge base behind an AI assistant, and prove it.
///
/// With no command, opens the inspector window on KB, or on the built-in demo.
#[derive(Parser)]
#[command(name = "sightline", version, args_conflicts_with_subcommands = true, max_term_width = 100, after_help = EXAMPLES)]
struct Cli {
    #[command(flatten)]
    window: window::Args,
    #[command(subcommand)]
    command: Option<Command>,
}

const EXAMPLES: &str = "\
Examples:
  sightline                                      open the demo
  sightline explain demo:kestrel --as dev d07    why Dev does or does not see d07
  sightline search ./kb --as dev 'on-call pay'   search as Dev
  sightline probe ./kb --format junit            run the probes in CI

Exit codes: 0 nothing wrong, 1 found something, 2 could not tell.";

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Access(access::Command),
    #[command(flatten)]
    Search(search::Command),
    #[command(flatten)]
    Graph(graph::Command),
    #[command(flatten)]
    Ask(ask::Command),
    #[command(flatten)]
    Lab(lab::Command),
    #[command(flatten)]
    Review(review::Command),
    #[command(flatten)]
    Import(import::Command),
    #[command(flatten)]
    Fetch(fetch::Command),
    #[command(flatten)]
    Meaning(meaning::Command),
    #[command(flatten)]
    Setup(setup::Command),
}

pub fn main() -> ExitCode {
    let cli = Cli::parse_from(command_first(std::env::args_os().collect()));
    let ran = catch_unwind(AssertUnwindSafe(|| run(cli))).unwrap_or_else(|cause| {
        Err((*cause.downcast::<DamagedInUse>().unwrap_or_else(|bug| resume_unwind(bug))).into())
    });
    let exit = ran.unwrap_or_else(|error| {
        output::note(format_args!("error: {error:#}"));
        Exit::CouldNotTell
    });
    ExitCode::from(exit as u8)
}

/// `--format` and `--at` belong to each command, but people write them before its name too.
fn command_first(mut args: Vec<OsString>) -> Vec<OsString> {
    let mut at = 1;
    while let Some(arg) = args.get(at).and_then(|arg| arg.to_str()) {
        match arg.split_once('=') {
            Some(("--format" | "--at", _)) => at += 1,
            None if matches!(arg, "--format" | "--at") => at += 2,
            _ => {
                if Command::has_subcommand(arg) {
                    // `model` has commands of its own, and the flags belong to those.
                    let names = if arg == "model" && at + 1 < args.len() { 2 } else { 1 };
                    args[1..at + names].rotate_right(names);
                }
                break;
            }
        }
    }
    args
}

fn run(cli: Cli) -> anyhow::Result<Exit> {
    match cli.command {
        None => window::run(cli.window),
        Some(Command::Access(command)) => access::run(command),
        Some(Command::Search(command)) => search::run(command),
        Some(Command::Graph(command)) => graph::run(command),
        Some(Command::Ask(command)) => ask::run(command),
        Some(Command::Lab(command)) => lab::run(command),
        Some(Command::Review(command)) => review::run(command),
        Some(Command::Import(command)) => import::run(command),
        Some(Command::Fetch(command)) => fetch::run(command),
        Some(Command::Meaning(command)) => meaning::run(command),
        Some(Command::Setup(command)) => setup::run(command, Cli::command()),
    }
}
