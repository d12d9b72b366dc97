//! `matrix`: a count, or every cell streamed a batch of rows at a time.

use std::io::{self, Write};

use anyhow::bail;
use jiff::Timestamp;
use serde::Serialize;

use super::input::Source;
use super::output::{Lines, to_stdout, with_progress, write_json};
use crate::access::{LANES, Policy, Verdict, each_lane};
use crate::model::{ItemIx, Name, User};
use crate::support::text::{count, csv_cell, thousands};
use crate::view::World;
use crate::workspace::access::MatrixSummary;

/// Above this, every cell is more than anyone means to print.
const DENSE_CELLS: u64 = 100_000_000;
/// The largest grid that still reads well in a terminal.
const GRID_ITEMS: usize = 60;
const GRID_USERS: usize = 200;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: Source,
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

#[derive(Serialize)]
struct Row<'a> {
    user: &'a Name,
    items: Vec<&'a Name>,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let World { snapshot, now, .. } = args.source.open()?;
    let policy = snapshot.policy();
    let cells = snapshot.kb().users.len() as u64 * snapshot.kb().item_count() as u64;
    match (args.format, args.summary) {
        (Format::Csv | Format::Pairs, true) => {
            bail!("--summary prints text or json; drop it to print cells")
        }
        (Format::Csv | Format::Json, false) if cells > DENSE_CELLS && !args.force => {
            bail!(
                "the matrix has {} cells; use --summary or --format pairs, or add --force",
                thousands(cells)
            )
        }
        (Format::Csv, _) => to_stdout(|out| write_csv(policy, now, out)),
        (Format::Pairs, _) => to_stdout(|out| write_pairs(policy, now, out)),
        (format, only_counts) => {
            let summary = with_progress(|progress| MatrixSummary::of(&snapshot, now, progress))?;
            to_stdout(|out| match (format, only_counts) {
                (Format::Json, true) => write_json(out, &summary),
                (Format::Json, false) => write_json_rows(&summary, policy, now, out),
                (_, true) => write_counts(&summary, &mut Lines::new(out)),
                (_, false) => write_grid(&summary, policy, now, &mut Lines::new(out)),
            })
        }
    }
}

fn each_row(
    policy: &Policy,
    now: Timestamp,
    mut write: impl FnMut(&User, &[Verdict]) -> io::Result<()>,
) -> io::Result<()> {
    let kb = policy.kb();
    let (users, items): (Vec<_>, Vec<ItemIx>) = (kb.user_ixs().collect(), kb.item_ixs().collect());
    for batch in users.chunks(LANES) {
        let cells = policy.block(batch, &items, now);
        for (row, &user) in batch.iter().enumerate() {
            write(kb.user(user), &cells[row * items.len()..][..items.len()])?;
        }
    }
    Ok(())
}

fn each_visible_row(
    policy: &Policy,
    now: Timestamp,
    mut write: impl FnMut(Row) -> io::Result<()>,
) -> io::Result<()> {
    let (kb, mut sweep) = (policy.kb(), policy.visibility_sweep(now));
    for batch in kb.user_ixs().collect::<Vec<_>>().chunks(LANES) {
        sweep.load(batch);
        let mut rows: Vec<_> =
            batch.iter().map(|&user| Row { user: &kb.user(user).id, items: Vec::new() }).collect();
        for item in kb.item_ixs() {
            for lane in each_lane(sweep.visible(policy.rule_set(item))) {
                rows[lane].items.push(kb.item(item).id());
            }
        }
        rows.into_iter().try_for_each(&mut write)?;
    }
    Ok(())
}

fn write_csv(policy: &Policy, now: Timestamp, out: &mut dyn Write) -> io::Result<()> {
    let (kb, mut csv) = (policy.kb(), csv::Writer::from_writer(out));
    let ids = kb.item_ixs().map(|item| csv_cell(kb.item(item).id()).into_owned());
    csv.write_record(std::iter::once("user".to_owned()).chain(ids)).map_err(io_error)?;
    each_row(policy, now, |user, cells| {
        csv.write_field(csv_cell(&user.id).as_bytes()).map_err(io_error)?;
        csv.write_record(cells.iter().map(|verdict| verdict.name())).map_err(io_error)
    })?;
    csv.flush()
}

fn write_pairs(policy: &Policy, now: Timestamp, out: &mut dyn Write) -> io::Result<()> {
    let mut pairs = csv::WriterBuilder::new().delimiter(b'\t').from_writer(out);
    each_visible_row(policy, now, |row| {
        let user = csv_cell(row.user);
        row.items.iter().try_for_each(|item| {
            pairs.write_record([user.as_bytes(), csv_cell(item).as_bytes()]).map_err(io_error)
        })
    })?;
    pairs.flush()
}

fn write_json_rows(
    summary: &MatrixSummary,
    policy: &Policy,
    now: Timestamp,
    out: &mut dyn Write,
) -> io::Result<()> {
    let MatrixSummary { users, items, visible_pairs } = summary;
    write!(out, r#"{{"users":{users},"items":{items},"visible_pairs":{visible_pairs},"rows":["#)?;
    let mut separator = "";
    each_visible_row(policy, now, |row| {
        out.write_all(std::mem::replace(&mut separator, ",").as_bytes())?;
        Ok(serde_json::to_writer(&mut *out, &row)?)
    })?;
    writeln!(out, "]}}")
}

fn write_grid(
    summary: &MatrixSummary,
    policy: &Policy,
    now: Timestamp,
    out: &mut Lines,
) -> io::Result<()> {
    if summary.items > GRID_ITEMS || summary.users > GRID_USERS {
        write_counts(summary, out)?;
        return out.line(
            "That is too large for a grid: use --format csv or --format pairs, or open the window.",
        );
    }
    let kb = policy.kb();
    let mut rows = vec![
        std::iter::once("")
            .chain(kb.item_ixs().map(|item| kb.item(item).id().as_str()))
            .map(str::to_owned)
            .collect::<Vec<_>>(),
    ];
    let mut present = [false; Verdict::COUNT];
    each_row(policy, now, |user, cells| {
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

fn write_counts(summary: &MatrixSummary, out: &mut Lines) -> io::Result<()> {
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

/// Keeps the kind, so that a closed pipe is still recognised.
fn io_error(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}
