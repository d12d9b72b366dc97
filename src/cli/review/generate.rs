//! `generate`.

use std::path::PathBuf;

use crate::cli::Exit;
use crate::cli::input::Clock;
use crate::cli::output::{self, Output};
use crate::demo::Company;
use crate::sources::native::IfExists;
use crate::support::text::count;
use crate::workspace::generate::Generate;

#[derive(clap::Args)]
pub struct Args {
    /// How many people
    #[arg(long, value_name = "N", default_value_t = 3000, value_parser = up_to(1, 1_000_000))]
    users: usize,
    /// How many documents; folders come on top
    #[arg(long, value_name = "N", default_value_t = 20_000, value_parser = up_to(0, 10_000_000))]
    docs: usize,
    /// The same seed gives the same company
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// The folder to write
    #[arg(long, value_name = "KB")]
    out: PathBuf,
    /// Replace the knowledge base that is there
    #[arg(long)]
    force: bool,
    /// Add a few users and items with one mistake of each kind that `review` finds
    #[arg(long)]
    mistakes: bool,
    /// Give the documents titles and permissions, and no text
    #[arg(long)]
    no_text: bool,
    /// Give every document its own list, in place of one in five
    #[arg(long, help_heading = "Hard shapes")]
    own_lists: bool,
    /// Add a nested group of this many members, and users to fill it
    #[arg(long, value_name = "N", default_value_t, value_parser = up_to(0, 1_000_000), help_heading = "Hard shapes")]
    huge_group: usize,
    /// Add a chain of nested groups and a chain of folders, each this deep
    #[arg(long, value_name = "N", default_value_t, value_parser = up_to(0, 1_000_000), help_heading = "Hard shapes")]
    chain: usize,
    #[command(flatten)]
    clock: Clock,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    let Args { users, docs, seed, own_lists, huge_group, chain, mistakes, no_text, .. } = args;
    let company = Company { users, docs, seed, own_lists, huge_group, chain, mistakes, no_text };
    let if_exists = if args.force { IfExists::Replace } else { IfExists::Refuse };
    let request = Generate { company, today: args.clock.at, folder: args.out.clone(), if_exists };
    let generated = output::run(&request)?;
    args.output.show(&generated, |generated, out| {
        let (users, items) = (count(generated.users, "user"), count(generated.items, "item"));
        out.line(format_args!("Wrote {users} and {items} to {}", args.out.display()))
    })?;
    Ok(Exit::Clean)
}

fn up_to(least: u64, most: u64) -> clap::builder::RangedU64ValueParser<usize> {
    (least..=most).into()
}
