//! `matrix`: a count, a grid, or every cell.

use std::io;

use anyhow::ensure;

use super::input::KbArgs;
use super::output::{self, Lines, to_stdout, write_json};
use crate::access::Verdict;
use crate::matrix::listing::{Summary, each_row};
use crate::support::text::count;
use crate::view::World;
use crate::workspace::matrix::{Form, ListCells, Summarise};

/// The largest grid that still reads well in a terminal.
const GRID_ITEMS: usize = 60;
const GRID_USERS: usize = 200;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: KbArgs,
    /// Print only the exact counts
    #[arg(long)]
    summary: bool,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Print every cell even above 100 million of them
    #[arg(long)]
    force: bool,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Format {
    /// A grid if it is small, and the counts
    #[default]
    Text,
    /// The counts, and each user's visible items
    Json,
    /// Every cell: visible, or the reason
    Csv,
    /// Each visible pair: a user, a tab and an item
    Pairs,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let world = args.source.open_for_action()?;
    let form = match args.format {
        Format::Csv => Form::Csv,
        Format::Pairs => Form::Pairs,
        Format::Json if !args.summary => Form::Json,
        format => {
            let summary = output::run(&Summarise { world: world.clone() })?;
            return to_stdout(|out| match format {
                Format::Json => write_json(out, &summary),
                _ if args.summary => write_counts(&summary, &mut Lines::new(out)),
                _ => write_grid(&summary, &world, &mut Lines::new(out)),
            });
        }
    };
    ensure!(!args.summary, "--summary prints text or json; drop it to print cells");
    let users = world.kb().users.len();
    let list = output::run(&ListCells { world, form, force: args.force })?;
    output::to_stdout_slowly("Listing the cells", users, list)
}

fn write_grid(summary: &Summary, world: &World, out: &mut Lines) -> io::Result<()> {
    if summary.items > GRID_ITEMS || summary.users > GRID_USERS {
        write_counts(summary, out)?;
        return out.line(
            "That is too large for a grid: use --format csv or --format pairs, or open the window.",
        );
    }
    let kb = world.kb();
    let mut rows = vec![
        std::iter::once("")
            .chain(kb.item_ixs().map(|item| kb.item(item).id().as_str()))
            .map(str::to_owned)
            .collect::<Vec<_>>(),
    ];
    let mut present = [false; Verdict::COUNT];
    each_row(world, |user, cells| {
        cells.iter().for_each(|&verdict| present[verdict as usize] = true);
        rows.push(
            std::iter::once(user.id.to_string())
                .chain(cells.iter().map(|&verdict| symbol(verdict).into()))
                .collect(),
        );
        Ok(())
    })?;
    out.table(rows.iter())?;
    let key = Verdict::ALL.into_iter().rev().filter(|&verdict| present[verdict as usize]);
    out.line("")?;
    out.line(
        key.map(|verdict| format!("{} {}", symbol(verdict), verdict.name()))
            .collect::<Vec<_>>()
            .join("   "),
    )?;
    write_counts(summary, out)
}

fn write_counts(summary: &Summary, out: &mut Lines) -> io::Result<()> {
    out.line(format_args!(
        "{} x {}: {}",
        count(summary.users, "user"),
        count(summary.items, "item"),
        count(summary.visible_pairs, "visible pair")
    ))
}

fn symbol(verdict: Verdict) -> char {
    // In the order of `Verdict::ALL`.
    char::from(b"i?tdpvmxcu.lrfe#"[verdict as usize])
}
