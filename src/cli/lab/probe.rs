//! The `probe` command.

use std::io;
use std::path::PathBuf;

use super::target::Choice;
use crate::cli::Exit;
use crate::cli::input::Source;
use crate::cli::output::{self, Lines, note, to_stdout, write_json};
use crate::lab::generate::Options;
use crate::lab::probe::{self, Report, Trace};
use crate::lab::{Stage, Status};
use crate::model::Name;
use crate::support::text::{count, some_of};
use crate::workspace::probe::{Checks, DryRun, Probe, Resume, TargetChoice};

pub const EXAMPLES: &str = "\
Examples:
  sightline probe demo:kestrel --generate --fault shared-cache
  sightline probe ./kb --only deny-keeps-dev-out --trace
  sightline probe ./kb --generate --target-cmd 'python3 adapter.py' --format junit

Exit codes: 0 all passed, 1 something failed, 2 nothing failed but something could not be told.";

/// Text lists this many failures. The other formats list them all.
const MOST_LISTED: usize = 40;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: Source,
    /// Add probes derived from the matrix, twin checks and revocation checks
    #[arg(long)]
    generate: bool,
    /// The most pairs to generate
    #[arg(long, value_name = "N", default_value_t = Options::default().limit, value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..))]
    limit: usize,
    /// Which sample to generate
    #[arg(long, value_name = "N", default_value_t = Options::default().seed)]
    seed: u64,
    /// Ask only as these users [default: everyone, or those with a token]
    #[arg(long, value_name = "USER", value_delimiter = ',')]
    users: Vec<String>,
    /// Run only this id, and those that go on from it after a slash
    #[arg(long, value_name = "ID")]
    only: Vec<Name>,
    /// Show each stage. The result may then quote hidden text
    #[arg(long)]
    trace: bool,
    /// Show what would be sent to your system, and send nothing
    #[arg(long, requires = "outside")]
    dry_run: bool,
    /// Keep your system's replies in FILE until a run ends without errors, and carry on from them
    #[arg(long, value_name = "FILE", requires = "outside")]
    resume: Option<PathBuf>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    choice: Choice,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Junit,
    Markdown,
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    let checks = Checks {
        world: args.source.open()?,
        k: args.choice.k(),
        scenarios: true,
        generate: args.generate.then_some(Options {
            limit: args.limit,
            seed: args.seed,
            users: None,
        }),
        users: args.users,
        only: args.only,
    };
    let target = match args.choice.target()? {
        TargetChoice::Outside(settings) if args.dry_run => {
            return dry_run(&DryRun(checks, settings), args.format);
        }
        target => target,
    };
    let trace = if args.trace { Trace::On } else { Trace::Off };
    let resume = args.resume.map_or(Resume::No, Resume::File);
    let report = output::run(&Probe { checks, target, trace, resume })?;
    if report.resumed > 0 {
        note(format_args!("note: carried on from {}", count(report.resumed, "earlier answer")));
    }
    to_stdout(|out| match args.format {
        Format::Text => write_text(&report, &mut Lines::new(out)),
        Format::Json => report.write(probe::Format::Json, out),
        Format::Junit => report.write(probe::Format::Junit, out),
        Format::Markdown => report.write(probe::Format::Markdown, out),
    })?;
    Ok(report.conclusion().into())
}

fn dry_run(request: &DryRun, format: Format) -> anyhow::Result<Exit> {
    let requests = output::run(request)?;
    to_stdout(|out| match format {
        Format::Json => write_json(out, &serde_json::json!({ "requests": requests })),
        _ => requests.iter().try_for_each(|request| Lines::new(out).line(request)),
    })?;
    note(format_args!(
        "note: a run would send {}; none was sent",
        count(requests.len(), "request")
    ));
    Ok(Exit::Clean)
}

fn write_text(report: &Report, out: &mut Lines) -> io::Result<()> {
    let mut rows = report.rows().filter(|row| row.status != Status::Pass || !row.stages.is_empty());
    for row in rows.by_ref().take(MOST_LISTED) {
        out.line(format_args!(
            "{:5}  {}  {}",
            row.status.name().to_uppercase(),
            row.id,
            row.origin
        ))?;
        row.messages
            .iter()
            .take(MOST_LISTED)
            .try_for_each(|message| out.line(format_args!("       {message}")))?;
        write_stages(row.stages, out)?;
    }
    if let rest @ 1.. = rows.count() {
        out.line(format_args!("... and {rest} more; --format json lists them all"))?;
    }
    report.summary().iter().try_for_each(|line| out.line(line))
}

pub fn write_stages(stages: &[Stage], out: &mut Lines) -> io::Result<()> {
    for stage in stages {
        let mark = if stage.guilty { ">>" } else { "" };
        out.line(format_args!("{mark:>6} {:9} {}", stage.stage.label(), stage.summary))?;
        let mut items: Vec<_> = stage.items.iter().collect();
        if items.len() > 10 {
            items.sort_by_key(|item| !item.hidden);
        }
        let items: Vec<_> = items.iter().map(|item| item.to_string()).collect();
        let items = Some(some_of(&items, 10)).filter(|items| !items.is_empty());
        for line in items.iter().chain(&stage.text).flat_map(|text| text.lines()) {
            out.line(format_args!("{:17}{line}", ""))?;
        }
    }
    Ok(())
}
