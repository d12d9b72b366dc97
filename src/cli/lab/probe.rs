//! The `probe` command.

use std::io;
use std::path::PathBuf;

use anyhow::{Context, anyhow, bail};
use serde::Serialize;

use super::target::Choice;
use crate::cli::Exit;
use crate::cli::input::Source;
use crate::cli::output::{Lines, note, to_stdout, with_progress, write_json};
use crate::lab::generate::Options;
use crate::lab::outside::{Journal, Settings};
use crate::lab::probe::{Plan, Report, Status, Trace};
use crate::lab::{Abilities, Stage};
use crate::model::{Name, UserIx};
use crate::support::text::{count, some_of};
use crate::view::World;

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

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    let world = super::open(&args.source)?;
    let outside = args.choice.outside()?;
    let plan = plan(args, &world, outside.as_ref())?;
    let mut journal = Journal::default();
    match (&outside, &args.resume) {
        (Some(outside), _) if args.dry_run => return dry_run(outside, &plan, args.format),
        (Some(outside), Some(path)) => {
            journal = outside.journal(path).map_err(|cause| anyhow!(cause))?
        }
        _ => {}
    }
    if journal.len() > 0 {
        note(format_args!("note: carrying on from {}", count(journal.len(), "earlier answer")));
    }
    let trace = if args.trace { Trace::On } else { Trace::Off };
    let mut target = args.choice.target(&world, journal)?;
    let report = with_progress(|progress| plan.run(target.as_mut(), trace, progress))?;
    drop(target);
    to_stdout(|out| match args.format {
        Format::Text => write_text(&report, &mut Lines::new(out)),
        Format::Json => write_json(out, &report),
        Format::Junit => report.write_junit(out),
        Format::Markdown => report.write_markdown(out),
    })?;
    // Left in place, the replies of a finished run would pass for those of the next.
    if let Some(path) = args.resume.as_ref().filter(|_| report.totals.errors == 0) {
        std::fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()))?;
    }
    Ok(match (report.totals.failed, report.totals.errors) {
        (0, 1..) => Exit::CouldNotTell,
        (failed, _) => Exit::found_if(failed > 0),
    })
}

fn plan(args: &Args, world: &World, outside: Option<&Settings>) -> anyhow::Result<Plan> {
    let users = users(args, world, outside).map_err(|cause| anyhow!(cause))?;
    let mut plan = Plan::written(world, args.choice.k());
    if outside.is_some() {
        plan = plan.for_outside();
    }
    if let Some(users) = &users {
        plan = plan.asked_by(users);
    }
    if args.generate {
        let options = Options { limit: args.limit, seed: args.seed, users };
        let abilities = outside.map_or(Abilities::BUILT_IN, Settings::abilities);
        plan = with_progress(|progress| plan.with_generated(&options, abilities, progress))?;
    }
    if !args.only.is_empty() {
        plan = plan.only(&args.only).map_err(|cause| anyhow!(cause))?;
    }
    match (plan.is_empty(), args.generate) {
        (true, true) => bail!("nothing to run: no probe could be derived from this knowledge base"),
        (true, false) => bail!("nothing to run: add a probes table, or use --generate"),
        _ if outside.is_some() && !plan.asks_anything() => {
            bail!("nothing to send to the target: give a probe a `question`, or use --generate")
        }
        _ => Ok(plan),
    }
}

fn users(
    args: &Args,
    world: &World,
    outside: Option<&Settings>,
) -> Result<Option<Vec<UserIx>>, String> {
    if args.users.is_empty() {
        return outside.map_or(Ok(None), |outside| outside.accounts(world.kb()));
    }
    args.users
        .iter()
        .map(|user| world.kb().find_user(user))
        .collect::<Result<_, _>>()
        .map(Some)
        .map_err(String::from)
}

fn dry_run(outside: &Settings, plan: &Plan, format: Format) -> anyhow::Result<Exit> {
    #[derive(Serialize)]
    struct DryRun {
        requests: Vec<String>,
    }
    let dry = DryRun { requests: with_progress(|progress| outside.dry_run(plan, progress))? };
    to_stdout(|out| match format {
        Format::Json => write_json(out, &dry),
        _ => dry.requests.iter().try_for_each(|request| Lines::new(out).line(request)),
    })?;
    note(format_args!(
        "note: a run would send {}; none was sent",
        count(dry.requests.len(), "request")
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
