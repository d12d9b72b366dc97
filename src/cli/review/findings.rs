//! `review`, `accept` and `report`.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use super::setup::{SetupArgs, write_unknowns};
use crate::cli::Exit;
use crate::cli::input::{KbArgs, Limit};
use crate::cli::output::{Lines, Output, note, run, to_stdout, write_json};
use crate::review::Level;
use crate::review::findings::{Review, Status};
use crate::review::report::{self, Options};
use crate::support::text::count;
use crate::workspace::review::{Accept, WriteReport, WriteRules};

#[derive(clap::Args)]
pub struct ReviewArgs {
    #[command(flatten)]
    source: KbArgs,
    #[command(flatten)]
    setup: SetupArgs,
    /// Exit 1 only for an open finding this severe or worse; with --baseline, only for a new one
    #[arg(long, value_parser = ["high", "medium", "low", "never"], value_name = "SEVERITY", default_value = "low")]
    fail_on: String,
    /// First write the default sensitivity rules to KB.sensitivity.json, for you to edit
    #[arg(long)]
    init_sensitivity: bool,
    #[command(flatten)]
    limit: Limit,
    /// How to print the result
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

#[derive(clap::Args)]
pub struct AcceptArgs {
    #[command(flatten)]
    source: KbArgs,
    /// The id of a finding, as `review` prints it, or of a gap, as `check` does
    finding: String,
    /// Who accepts it
    #[arg(long, value_name = "NAME")]
    by: String,
    /// Why it is acceptable
    #[arg(long, value_name = "TEXT")]
    why: String,
    /// The last day on which the decision holds
    #[arg(long, value_name = "DATE")]
    until: String,
    #[command(flatten)]
    setup: SetupArgs,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("wanted").args(["out", "owners"]).required(true).multiple(true))]
pub struct ReportArgs {
    #[command(flatten)]
    source: KbArgs,
    /// A file to write: .html for the report, .png or .svg for the matrix alone; may be repeated
    #[arg(long, value_name = "FILE")]
    out: Vec<PathBuf>,
    /// Write a CSV of open findings for each owner into this folder
    #[arg(long, value_name = "FOLDER")]
    owners: Option<PathBuf>,
    /// Include the results that `probe --format json` printed for your own system; may be repeated
    #[arg(long, value_name = "FILE")]
    probes: Vec<PathBuf>,
    /// Quote the start of each listed item
    #[arg(long)]
    with_text: bool,
    /// Replace people's names, ids and addresses with numbers
    #[arg(long, alias = "anonymize")]
    anonymise: bool,
    #[command(flatten)]
    setup: SetupArgs,
    #[command(flatten)]
    output: Output,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
    Sarif,
}

pub fn review(args: ReviewArgs) -> anyhow::Result<Exit> {
    let request = args.setup.review(&args.source)?;
    if args.init_sensitivity {
        let path = run(&WriteRules(request.clone()))?;
        note(format_args!("note: wrote {}; later reviews read it", path.display()));
    }
    let mut review = Arc::unwrap_or_clone(run(&request)?);
    let conclusion = Level::named(&args.fail_on).map(|least| review.conclusion_from(least));
    let most = args.limit.most();
    to_stdout(|out| match args.format {
        Format::Text => review_text(&review, most, &mut Lines::new(out)),
        Format::Markdown => report::review_markdown(out, &review, most),
        Format::Json => {
            review.truncate(most);
            write_json(out, &review)
        }
        Format::Sarif => {
            review.truncate(most);
            write_json(out, &report::sarif(&review, &args.source.kb))
        }
    })?;
    Ok(conclusion.map_or(Exit::Clean, Exit::from))
}

pub fn accept(args: AcceptArgs) -> anyhow::Result<Exit> {
    let AcceptArgs { source, finding, by, why, until, setup, output } = args;
    let accepted = run(&Accept { review: setup.review(&source)?, finding, by, why, until })?;
    output.show(&accepted.decision, |decision, out| {
        out.line(format_args!(
            "Accepted until {}, in {}:",
            decision.until,
            accepted.path.display()
        ))?;
        out.line(format_args!("  {}", accepted.message))
    })?;
    Ok(Exit::Clean)
}

pub fn report(args: ReportArgs) -> anyhow::Result<Exit> {
    let ReportArgs { out: files, owners, probes: probe_results, with_text, anonymise, .. } = args;
    let review = args.setup.review(&args.source)?;
    let options = Options { with_text, anonymise, edits: 0, probe_results };
    args.output.show(&run(&WriteReport { review, options, files, owners })?, |written, out| {
        out.line(&written.summary)?;
        for path in &written.kept {
            out.line(format_args!("Kept {}, which was edited; it is out of date", path.display()))?;
        }
        written.files.iter().try_for_each(|path| out.line(format_args!("Wrote {}", path.display())))
    })?;
    Ok(Exit::Clean)
}

fn review_text(review: &Review, most: usize, out: &mut Lines) -> io::Result<()> {
    for finding in review.open().take(most) {
        let status = if finding.status == Status::Open {
            String::new()
        } else {
            format!("({}) ", finding.status.name())
        };
        out.line(format_args!("{:6}  {status}{}", finding.severity.name(), finding.message))?;
        out.line(format_args!("        fix: {}", finding.fix))?;
        out.line(format_args!("        {}  {}", finding.id, finding.origin))?;
    }
    if let Some(rest @ 1..) = review.open().count().checked_sub(most) {
        out.line(format_args!("and {rest} more"))?;
    }
    for fixed in review.fixed.iter().take(most) {
        out.line(format_args!("fixed   {}", fixed.message))?;
    }
    for gone in review.unconfirmed.iter().take(most) {
        out.line(format_args!("unsure  {}", gone.was.message))?;
        out.line(format_args!("        {}", gone.because.sentence()))?;
    }
    write_unknowns(&review.unknowns, &review.assumptions, out)?;
    review.notes.iter().try_for_each(|note| out.line(format_args!("note: {note}")))?;
    if review.has_baseline {
        let trend = review.trend.iter().map(|it| format!("{} on {}", it.open(), it.as_of));
        out.line(format_args!("Open findings: {}", Vec::from_iter(trend).join(", ")))?;
    }
    let (users, items) = (count(review.users, "user"), count(review.items, "item"));
    let sensitive = crate::support::text::thousands(review.sensitive_items);
    out.line(format_args!("{users}, {items} ({sensitive} sensitive). {}.", review.summary()))
}
