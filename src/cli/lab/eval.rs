//! The `eval` command.

use std::collections::BTreeMap;
use std::io;

use super::target::TargetArgs;
use crate::cli::Exit;
use crate::cli::input::KbArgs;
use crate::cli::meaning::MeaningArgs;
use crate::cli::output::{self, Lines, Output, note};
use crate::lab::eval::{self, Measure, Options, Scorecard, Scores};
use crate::model::Name;
use crate::support::text::count;
use crate::workspace::probe::Evaluate;

/// Text shows this many groups or sources, those with the most questions. JSON has them all.
const MOST_COLUMNS: usize = 8;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: KbArgs,
    /// Measure latency too, which differs from run to run
    #[arg(long)]
    timings: bool,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    choice: TargetArgs,
    #[command(flatten)]
    meaning: MeaningArgs,
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    let (world, target) = (args.source.open()?, args.choice.target()?);
    let options = Options { k: args.choice.k(), timings: args.timings };
    let retrieval = args.meaning.retrieval(&args.source, &world, None)?;
    let card = output::run(&Evaluate { world, target, retrieval, options })?;
    args.output.show(&card, write_text)?;
    card.errors.iter().for_each(|error| note(format_args!("error: {error}")));
    Ok(card.conclusion().into())
}

fn write_text(card: &Scorecard, out: &mut Lines) -> io::Result<()> {
    out.line(format_args!("{} against {}", count(card.questions, "question"), card.target))?;
    out.line("")?;
    out.table(Measure::ALL.iter().map(|&measure| {
        let samples = format!("n={}", card.overall.get(measure).samples);
        [measure.label().into(), card.overall.show(measure), samples, measure.meaning().into()]
    }))?;
    write_breakdown("By group", &card.segments, out)?;
    write_breakdown("By source", &card.sources, out)
}

fn write_breakdown(
    title: &str,
    columns: &BTreeMap<Name, Scores>,
    out: &mut Lines,
) -> io::Result<()> {
    let shown = eval::largest(columns, MOST_COLUMNS);
    if shown.is_empty() {
        return Ok(());
    }
    let header = [title.into()].into_iter().chain(shown.iter().map(|(name, _)| name.to_string()));
    let row = |&measure: &Measure| -> Vec<String> {
        let cells = shown.iter().map(|(_, scores)| scores.show(measure));
        [measure.label().into()].into_iter().chain(cells).collect()
    };
    let has_data =
        |&&measure: &&Measure| shown.iter().any(|(_, scores)| scores.get(measure).samples > 0);
    out.line("")?;
    out.table([header.collect()].into_iter().chain(Measure::ALL.iter().filter(has_data).map(row)))?;
    match columns.len() - shown.len() {
        0 => Ok(()),
        rest => out.line(format_args!("... and {rest} more; --format json lists them all")),
    }
}
