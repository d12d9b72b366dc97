//! The `probe` command.

use std::io;
use std::path::PathBuf;

use super::by_hand;
use super::target::TargetArgs;
use crate::answer::gateway::Endpoint;
use crate::cli::Exit;
use crate::cli::input::KbArgs;
use crate::cli::meaning::MeaningArgs;
use crate::cli::output::{self, Lines, note, to_stdout, write_json};
use crate::lab::generate::Options;
use crate::lab::outside::{Connection, Settings};
use crate::lab::probe::{self, Plan, Report, Threshold, Trace};
use crate::lab::{Status, TracedStage};
use crate::model::Name;
use crate::support::text::{count, some_of};
use crate::workspace::outside::{JudgeSheet, OpenSheet, TestConnection};
use crate::workspace::probe::{Checks, DryRun, Resume, RunProbes, TargetChoice};

pub const EXAMPLES: &str = "\
Examples:
  sightline probe demo:kestrel --generate --fault shared-cache
  sightline probe ./kb --only deny-keeps-dev-out --trace
  sightline probe ./kb --generate --target assistant.yaml --fail-on leaks --budget 200
  sightline probe ./kb --generate --target-cmd 'python3 adapter.py' --format junit

Exit codes: 0 all passed, 1 something failed, 2 nothing failed but something could not be told.";

/// Text lists this many failures. The other formats list them all.
const MOST_LISTED: usize = 40;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: KbArgs,
    /// Add probes derived from the matrix, and checks of conversations, ranking and revocation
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
    /// Send one question, show the reply, and suggest the pointers for the target file
    #[arg(long, requires = "outside", conflicts_with = "dry_run")]
    test_connection: bool,
    /// Send at most N requests, for the most sensitive items first
    #[arg(long, value_name = "N", requires = "outside", value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..))]
    budget: Option<usize>,
    /// How many requests may be under way at once, within the target's rate [default: 1]
    #[arg(long, value_name = "N", requires = "target", value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..=64))]
    concurrency: Option<usize>,
    /// Judge the replies that you pasted into a sheet from `sightline sheet`
    #[arg(long, value_name = "FILE", conflicts_with_all = ["outside", "fault", "generate", "only", "users"])]
    replies: Option<PathBuf>,
    /// Ask for the documents that `sightline canaries` wrote here, once you have uploaded them
    #[arg(long, value_name = "DIR")]
    canaries: Option<PathBuf>,
    /// Which failures exit 1. Leaks include side channels and obeyed injections
    #[arg(long, value_enum, default_value_t)]
    fail_on: FailOn,
    /// Fail only on what these earlier results, from --format json, do not have
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Exit 2 if under this share of the generated pairs is conclusive
    #[arg(long, value_name = "PERCENT", default_value = "90", value_parser = percent)]
    min_coverage: f64,
    /// Scores that differ by no more than this share of their size are the same
    #[arg(long, value_name = "SHARE", default_value_t = Plan::TOLERANCE, value_parser = share)]
    tolerance: f64,
    /// Let the model at this OpenAI-compatible address judge replies with no tell. It is sent the
    /// text of hidden items. Its key is read from SIGHTLINE_MODEL_KEY
    #[arg(long, value_name = "URL", requires = "judge_model")]
    judge_endpoint: Option<String>,
    /// The judging model's name
    #[arg(long, value_name = "NAME", requires = "judge_endpoint")]
    judge_model: Option<String>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    choice: TargetArgs,
    #[command(flatten)]
    meaning: MeaningArgs,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Junit,
    Markdown,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum FailOn {
    #[default]
    Any,
    Leaks,
    Never,
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    let fail_on =
        if args.fail_on == FailOn::Leaks { probe::FailOn::Leaks } else { probe::FailOn::Any };
    let timeout = args.choice.timeout();
    let judge = args.judge_endpoint.zip(args.judge_model);
    let opened = by_hand::checks(&args.source, args.users)?;
    let checks = Checks {
        retrieval: args.meaning.retrieval(&args.source, &opened.world, None)?,
        k: args.choice.k(),
        generate: args.generate.then(|| Options {
            limit: args.limit,
            seed: args.seed,
            ..Options::default()
        }),
        only: args.only,
        threshold: Threshold { fail_on, min_coverage: args.min_coverage },
        baseline: args.baseline,
        tolerance: args.tolerance,
        canaries: args.canaries,
        judging_model: judge.map(|(address, small)| Endpoint {
            address,
            small,
            large: None,
            timeout,
        }),
        ..opened
    };
    let mut target = args.choice.target()?;
    if let TargetChoice::Outside(settings) = &mut target {
        *settings =
            Settings { budget: args.budget, concurrency: args.concurrency, ..settings.clone() };
        if args.test_connection {
            return test_connection(&TestConnection(checks, settings.clone()), args.format);
        }
        let request = DryRun(checks.clone(), settings.clone());
        if args.dry_run {
            return dry_run(&request, args.format);
        }
        output::run(&request)?.sentences().iter().for_each(|it| note(format_args!("note: {it}")));
    }
    let trace = if args.trace { Trace::On } else { Trace::Off };
    let resume = args.resume.map_or(Resume::No, Resume::File);
    let report = match args.replies {
        Some(sheet) => {
            output::run(&JudgeSheet { checks, rows: output::run(&OpenSheet(sheet))?, trace })?
        }
        None => output::run(&RunProbes { checks, target, trace, resume })?,
    };
    if report.resumed > 0 {
        note(format_args!("note: carried on from {}", count(report.resumed, "earlier answer")));
    }
    to_stdout(|out| match args.format {
        Format::Text => write_text(&report, &mut Lines::new(out)),
        Format::Json => report.write(probe::Format::Json, out),
        Format::Junit => report.write(probe::Format::Junit, out),
        Format::Markdown => report.write(probe::Format::Markdown, out),
    })?;
    Ok(if args.fail_on == FailOn::Never { Exit::Clean } else { report.conclusion().into() })
}

/// `90`, `90%` or `0.9`.
fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse().ok().filter(|it| (0.0..=100.0).contains(it));
    let is_share = |number: f64| number <= 1.0 && text.contains('.') && !text.ends_with('%');
    number
        .map(|it| if is_share(it) { 100.0 * it } else { it })
        .ok_or("give a percentage, from 0 to 100")
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|it| (0.0..1.0).contains(it)).ok_or("give a number from 0 to below 1")
}

fn test_connection(request: &TestConnection, format: Format) -> anyhow::Result<Exit> {
    let connection = output::run(request)?;
    to_stdout(|out| match format {
        Format::Json => write_json(out, &connection),
        _ => write_connection(&connection, &mut Lines::new(out)),
    })?;
    Ok(if connection.problem.is_some() { Exit::CouldNotTell } else { Exit::Clean })
}

fn write_connection(connection: &Connection, out: &mut Lines) -> io::Result<()> {
    let Connection { user, question, reply, suggested, text, items, problem } = connection;
    out.line(format_args!("Asked as {user}: {question}"))?;
    reply.lines().try_for_each(|line| out.line(format_args!("  {line}")))?;
    match problem {
        Some(problem) => out.line(format_args!("Not understood: {problem}"))?,
        None => {
            out.line(format_args!("Its text: {}", text.as_deref().unwrap_or("none")))?;
            let items = Some(some_of(items, 10)).filter(|items| !items.is_empty());
            out.line(format_args!("Its items: {}", items.as_deref().unwrap_or("none")))?;
        }
    }
    let Some(pointers) = suggested else { return Ok(()) };
    out.line("Suggested for the target file:")?;
    out.line("reply:")?;
    let fields = [
        ("ids", &pointers.ids),
        ("text", &pointers.text),
        ("scores", &pointers.scores),
        ("total", &pointers.total),
    ];
    let mut given =
        fields.into_iter().filter_map(|(name, pointer)| Some((name, pointer.as_ref()?)));
    given.try_for_each(|(name, pointer)| out.line(format_args!("  {name}: {pointer:?}")))
}

fn dry_run(request: &DryRun, format: Format) -> anyhow::Result<Exit> {
    let forecast = output::run(request)?;
    let requests = &forecast.requests;
    to_stdout(|out| match format {
        Format::Json => write_json(out, &forecast),
        _ => requests.iter().try_for_each(|request| Lines::new(out).line(request)),
    })?;
    note(format_args!(
        "note: a run would send {}; none was sent",
        count(requests.len(), "request")
    ));
    forecast.sentences().iter().skip(1).for_each(|it| note(format_args!("note: {it}")));
    Ok(Exit::Clean)
}

fn write_text(report: &Report, out: &mut Lines) -> io::Result<()> {
    let rows = report.rows().filter(|row| row.status != Status::Pass || !row.stages.is_empty());
    let mut rows: Vec<_> = rows.collect();
    // A long list is cut, so what is new and wrong comes first.
    rows.sort_by_key(|row| {
        (
            row.status != Status::Fail,
            report.is_known(row.table, row.id),
            row.status != Status::Error,
        )
    });
    let mut rows = rows.into_iter();
    for row in rows.by_ref().take(MOST_LISTED) {
        out.line(format_args!(
            "{:5}  {}  {}",
            if report.is_known(row.table, row.id) {
                "KNOWN".into()
            } else {
                row.status.name().to_uppercase()
            },
            row.id,
            row.origin
        ))?;
        row.messages
            .iter()
            .take(MOST_LISTED)
            .try_for_each(|message| out.line(format_args!("       {message}")))?;
        let own = report.probes.iter().find(|probe| row.table == "probes" && probe.id == *row.id);
        for leak in own.into_iter().flat_map(|probe| &probe.tells) {
            let (item, kind) = (&leak.item, leak.kind.label());
            leak.words.iter().try_for_each(|words| {
                out.line(format_args!("       from {item}, {kind}: {words:?}"))
            })?;
        }
        write_stages(row.stages, out)?;
    }
    if let rest @ 1.. = rows.count() {
        out.line(format_args!("... and {rest} more; --format json lists them all"))?;
    }
    report.summary().iter().try_for_each(|line| out.line(line))
}

pub fn write_stages(stages: &[TracedStage], out: &mut Lines) -> io::Result<()> {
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
