//! `review`, `accept` and `report`.

use std::io;
use std::path::PathBuf;

use anyhow::{Context, anyhow, bail};
use serde::Serialize;

use crate::cli::Exit;
use crate::cli::input::{Limit, Source};
use crate::cli::output::{Lines, Output, note, to_stdout, with_progress, write_json};
use crate::review::findings::{Decision, Decisions, Level, Review, Sensitivity, Setup, Status};
use crate::review::report::{self, Form, Options, Report};
use crate::review::settings_file::beside;
use crate::support::near_miss;
use crate::support::text::count;

#[derive(clap::Args)]
pub struct ReviewArgs {
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    steering: Steering,
    #[command(flatten)]
    baseline: Earlier,
    /// Exit 1 only for an open finding this severe or worse; with --baseline, only for a new one
    #[arg(long, value_enum, value_name = "SEVERITY", default_value = "low")]
    fail_on: FailOn,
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
    source: Source,
    /// The finding's id, as `review` prints it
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
    steering: Steering,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("wanted").args(["out", "owners"]).required(true).multiple(true))]
pub struct ReportArgs {
    #[command(flatten)]
    source: Source,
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
    /// Replace users' names, ids and addresses with numbers
    #[arg(long, alias = "anonymize")]
    anonymise: bool,
    #[command(flatten)]
    steering: Steering,
    #[command(flatten)]
    baseline: Earlier,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Args)]
struct Steering {
    /// Rules for what is sensitive [default: KB.sensitivity.json if it exists, else built in]
    #[arg(long, value_name = "FILE")]
    sensitivity: Option<PathBuf>,
    /// Accepted findings [default: KB.decisions.json]
    #[arg(long, value_name = "FILE")]
    decisions: Option<PathBuf>,
}

#[derive(clap::Args)]
struct Earlier {
    /// An earlier `review --format json`, to tell what is new, still open and fixed
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FailOn {
    High,
    Medium,
    Low,
    Never,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
    Sarif,
}

#[derive(Serialize)]
struct Written {
    files: Vec<PathBuf>,
}

pub fn review(args: ReviewArgs) -> anyhow::Result<Exit> {
    let moment = args.source.open()?;
    if args.init_sensitivity {
        let path = own_file(&args.source, args.steering.sensitivity.clone(), "sensitivity")?;
        Sensitivity::write_defaults(&path)?;
        note(format_args!("note: wrote {}; later reviews read it", path.display()));
    }
    let setup = args.steering.setup(&args.source, args.baseline.baseline);
    let mut review = with_progress(|progress| setup.run(&moment, progress))?;
    if review.users == 0 || review.items == 0 {
        bail!(
            "there is nothing to review: {} and {}",
            count(review.users, "user"),
            count(review.items, "item")
        );
    }
    let least = match args.fail_on {
        FailOn::High => Some(Level::High),
        FailOn::Medium => Some(Level::Medium),
        FailOn::Low => Some(Level::Low),
        FailOn::Never => None,
    };
    let (fails, most) = (least.is_some_and(|least| review.fails_at(least)), args.limit.most());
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
    Ok(Exit::found_if(fails))
}

pub fn accept(args: AcceptArgs) -> anyhow::Result<Exit> {
    let moment = args.source.open()?;
    let path = own_file(&args.source, args.steering.decisions.clone(), "decisions")?;
    let setup = Setup { decisions: None, ..args.steering.setup(&args.source, None) };
    let review = with_progress(|progress| setup.run(&moment, progress))?;
    let Some(finding) = review.findings.iter().find(|it| it.id == args.finding) else {
        let ids = review.findings.iter().map(|it| it.id.as_str());
        bail!("no finding has the id {:?}{}", args.finding, near_miss::hint(&args.finding, ids));
    };
    let decision = Decision::new(finding, [&args.by, &args.why, &args.until], moment.now)
        .map_err(|cause| anyhow!(cause))?;
    Decisions::record(&path, decision.clone())?;
    args.output.show(&decision, |decision, out| {
        out.line(format_args!("Accepted until {}, in {}:", decision.until, path.display()))?;
        out.line(format_args!("  {}", finding.message))
    })?;
    Ok(Exit::Clean)
}

pub fn report(args: ReportArgs) -> anyhow::Result<Exit> {
    args.out.iter().try_for_each(|path| Form::of(path).map(drop))?;
    let (moment, files) = (args.source.open()?, args.source.location().files()?);
    let setup = args.steering.setup(&args.source, args.baseline.baseline);
    let options = Options {
        with_text: args.with_text,
        anonymise: args.anonymise,
        edits: 0,
        probe_results: args.probes,
    };
    let report =
        with_progress(|progress| Report::new(moment, Some(&files), setup, options, progress))?;
    args.out.iter().try_for_each(|path| report.save(path))?;
    let owners = args.owners.map(|folder| report.save_for_owners(&folder)).transpose()?;
    let written = Written { files: [args.out, owners.unwrap_or_default()].concat() };
    args.output.show(&written, |written, out| {
        out.line(report.review.summary())?;
        written.files.iter().try_for_each(|path| out.line(format_args!("Wrote {}", path.display())))
    })?;
    Ok(Exit::Clean)
}

impl Steering {
    fn setup(self, source: &Source, baseline: Option<PathBuf>) -> Setup {
        let Self { sensitivity, decisions } = self;
        Setup { sensitivity, decisions, baseline }.or_beside(source.location().path())
    }
}

/// The file that was named, else the one beside the knowledge base.
fn own_file(source: &Source, named: Option<PathBuf>, what: &str) -> anyhow::Result<PathBuf> {
    named
        .or_else(|| Some(beside(source.location().path()?, what)))
        .with_context(|| format!("a demo has no folder to keep this beside; give --{what} FILE"))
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
    let (users, items) = (count(review.users, "user"), count(review.items, "item"));
    let sensitive = crate::support::text::thousands(review.sensitive_items);
    out.line(format_args!("{users}, {items} ({sensitive} sensitive). {}.", review.summary()))
}
