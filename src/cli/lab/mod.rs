//! Probes, faults, evaluations and lessons.

mod by_hand;
mod eval;
mod probe;
mod target;
mod teach;

use super::Exit;
use super::input::{KbArgs, Person};
use super::output::{self, Output};
use crate::support::text::count;
use crate::workspace::lab::{PinCell, SuggestAccounts};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run probes, injection cases and scenarios against the built-in pipeline or your own system
    #[command(after_help = probe::EXAMPLES)]
    Probe(Box<probe::Args>),
    /// Write the most telling questions as a sheet, for an assistant that has no API
    Sheet(by_hand::SheetArgs),
    /// Write a few documents of made-up secrets, for you to upload and Sightline to probe for
    Canaries(by_hand::CanariesArgs),
    /// Add a probe that holds one cell of the matrix as it is now
    Pin {
        #[command(flatten)]
        source: KbArgs,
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
        source: KbArgs,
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
        Command::Probe(args) => return probe::run(*args),
        Command::Eval(args) => return eval::run(&args),
        Command::Pin { source, person, item, output } => pin(&source, &person, &item, &output)?,
        Command::Accounts { source, limit, output } => suggest_accounts(&source, limit, &output)?,
        Command::Sheet(args) => by_hand::sheet(args)?,
        Command::Canaries(args) => by_hand::canaries(args)?,
        Command::Faults(args) => teach::faults(args)?,
        Command::Contrast(args) => teach::contrast(args)?,
        Command::Lessons(args) => teach::lessons(&args)?,
    }
    Ok(Exit::Clean)
}

fn pin(source: &KbArgs, person: &Person, item: &str, output: &Output) -> anyhow::Result<()> {
    let world = source.open_to_read(item)?;
    let (world, user) = match world.kb().policy {
        Some(_) => person.enter(world)?,
        None => (world.clone(), person.find(&world)?),
    };
    let item = world.kb().find_item(item)?;
    let pinned = output::run(&PinCell { world, user, item, folder: Some(source.kb.clone()) })?;
    output.show(&pinned, |pinned, out| {
        out.line(format_args!("Added {} to {}", pinned.probe.id, pinned.file))
    })
}

fn suggest_accounts(source: &KbArgs, limit: usize, output: &Output) -> anyhow::Result<()> {
    let suggested = output::run(&SuggestAccounts { world: source.open()?, most: limit })?;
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
