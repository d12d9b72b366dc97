//! Probes, faults, evaluations and lessons.

mod eval;
mod probe;
mod target;
mod teach;

use std::path::Path;

use anyhow::anyhow;
use serde::Serialize;

use super::Exit;
use super::input::{Clock, Person, Source};
use super::output::{Output, with_progress};
use crate::lab::outside::accounts;
use crate::lab::pin::Pin;
use crate::support::text::count;
use crate::view::World;
use crate::workspace::Location;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run probes, injection cases and scenarios against the built-in pipeline or your own system
    #[command(after_help = probe::EXAMPLES)]
    Probe(Box<probe::Args>),
    /// Add a probe that holds one cell of the matrix as it is now
    Pin {
        #[command(flatten)]
        source: Source,
        #[command(flatten)]
        person: Person,
        /// The item's id
        item: String,
        #[command(flatten)]
        output: Output,
    },
    /// Suggest the few test accounts that cover the most items
    Accounts {
        #[command(flatten)]
        source: Source,
        /// How many accounts you can get
        #[arg(long, value_name = "N", default_value_t = 5)]
        limit: usize,
        #[command(flatten)]
        output: Output,
    },
    /// Score a pipeline on the knowledge base's judged questions
    Eval(Box<eval::Args>),
    /// List the faults that can be switched on or, given KB, which of them its probes would miss
    Faults(teach::FaultsArgs),
    /// Put one question to the safe pipeline and to a faulty one
    Contrast(teach::ContrastArgs),
    /// Run a course of lessons, and print its outline or its handout
    Lessons(teach::LessonsArgs),
}

pub fn run(command: Command) -> anyhow::Result<Exit> {
    match command {
        Command::Probe(args) => return probe::run(&args),
        Command::Eval(args) => return eval::run(&args),
        Command::Pin { source, person, item, output } => pin(&source, &person, &item, &output)?,
        Command::Accounts { source, limit, output } => suggest_accounts(&source, limit, &output)?,
        Command::Faults(args) => teach::faults(args)?,
        Command::Contrast(args) => teach::contrast(args)?,
        Command::Lessons(args) => teach::lessons(&args)?,
    }
    Ok(Exit::Clean)
}

fn open(source: &Source) -> anyhow::Result<World> {
    let opened = source.open()?;
    Ok(World::new(opened.snapshot, opened.now))
}

/// For the commands whose knowledge base is optional.
fn open_at(kb: &Path, clock: &Clock) -> anyhow::Result<World> {
    let snapshot = with_progress(|progress| Location::from(kb.to_owned()).open(progress))?;
    Ok(World::new(snapshot.clone(), snapshot.now(clock.at)))
}

fn pin(source: &Source, person: &Person, item: &str, output: &Output) -> anyhow::Result<()> {
    #[derive(Serialize)]
    struct Pinned {
        probe: Pin,
        file: String,
    }
    let world = open(source)?;
    let pinned = || {
        let probe =
            Pin::of(&world, world.kb().find_user(&person.user)?, world.kb().find_item(item)?)?;
        Ok(Pinned { file: probe.save(&source.kb)?.display().to_string(), probe })
    };
    let pinned = pinned().map_err(|cause: String| anyhow!(cause))?;
    output.show(&pinned, |pinned, out| {
        out.line(format_args!("Added {} to {}", pinned.probe.id, pinned.file))
    })
}

fn suggest_accounts(source: &Source, limit: usize, output: &Output) -> anyhow::Result<()> {
    let world = open(source)?;
    let suggested = with_progress(|progress| accounts::suggest(&world, limit, progress))?;
    output.show(&suggested, |suggested, out| {
        let rows = suggested.accounts.iter().map(|account| {
            let [seen, hidden, paired] =
                [account.seen, account.hidden, account.paired].map(|n| n.to_string());
            [account.user.to_string(), seen, hidden, paired]
        });
        let header = ["account", "seen by one", "hidden from one", "both"].map(String::from);
        out.table([header].into_iter().chain(rows))?;
        out.line(format_args!("Running totals, out of {}.", count(suggested.items, "item")))
    })
}
