//! The commands that show faults: `faults`, `contrast` and `lessons`.

use std::path::PathBuf;

use anyhow::{anyhow, ensure};
use serde::Serialize;

use super::probe::write_stages;
use crate::cli::input::{Clock, Person, Source};
use crate::cli::output::{Output, with_progress};
use crate::lab::compare::{Experiment, Turn};
use crate::lab::generate::Options;
use crate::lab::grid::Grid;
use crate::lab::lesson::Course;
use crate::lab::probe::Plan;
use crate::lab::{Abilities, Account, Failure, Fault};
use crate::model::{Name, name};
use crate::support::atomic;
use crate::support::text::{count, some_of};

#[derive(clap::Args)]
pub struct FaultsArgs {
    /// Run this knowledge base's probes under each fault in turn
    #[arg(value_name = "KB")]
    kb: Option<PathBuf>,
    /// Include generated probes
    #[arg(long, requires = "kb")]
    generate: bool,
    #[command(flatten)]
    clock: Clock,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Args)]
pub struct ContrastArgs {
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    person: Person,
    /// What they ask
    question: String,
    /// A fault to switch on; `sightline faults` lists them
    #[arg(long, value_name = "NAME", required = true)]
    fault: Vec<Fault>,
    /// This user asks the same first, which fills a cache
    #[arg(long, value_name = "USER")]
    after: Option<Name>,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Args)]
pub struct LessonsArgs {
    /// The knowledge base that the lessons are about
    #[arg(value_name = "KB", default_value = "demo:kestrel")]
    kb: PathBuf,
    /// Your own course, in YAML or JSON [default: the one for demo:kestrel]
    #[arg(long, value_name = "FILE")]
    course: Option<PathBuf>,
    /// Write a printable handout to this HTML file
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    clock: Clock,
    #[command(flatten)]
    output: Output,
}

pub fn faults(args: FaultsArgs) -> anyhow::Result<()> {
    #[derive(Serialize)]
    struct Listed {
        faults: [Account; Fault::ALL.len()],
    }
    let Some(kb) = args.kb else {
        return args
            .output
            .show(&Listed { faults: Fault::ALL.map(Fault::account) }, |listed, out| {
                out.table(listed.faults.iter().map(|fault| [fault.name, fault.summary]))
            });
    };
    let world = super::open_at(&kb, &args.clock)?;
    let mut plan = Plan::written(&world, crate::answer::Request::DEFAULT_K);
    if args.generate {
        plan = with_progress(|progress| {
            plan.with_generated(&Options::default(), Abilities::BUILT_IN, progress)
        })?;
    }
    ensure!(!plan.is_empty(), "nothing to run: add a probes table, or use --generate");
    args.output.show(&with_progress(|progress| Grid::of(&plan, progress))?, |grid, out| {
        out.table(grid.faults.iter().map(|row| {
            let outcome = if row.caught_by.is_empty() { "MISSED" } else { "caught" };
            [row.fault.name().into(), outcome.into(), some_of(&row.caught_by, 2)]
        }))?;
        if !grid.unusable.is_empty() {
            out.line(format_args!(
                "Left out, for not passing when safe: {}",
                some_of(&grid.unusable, 5)
            ))?;
        }
        out.line(grid.summary())
    })
}

pub fn contrast(args: ContrastArgs) -> anyhow::Result<()> {
    let world = super::open(&args.source)?;
    let experiment = Experiment {
        user: name(&args.person.user),
        question: args.question,
        faults: args.fault.into_iter().collect(),
        first: args.after.map(|user| Turn { user, question: None }),
        ..Experiment::default()
    };
    let compared = with_progress(|progress| experiment.run(&world, progress));
    args.output.show(&compared.map_err(|Failure(cause)| anyhow!(cause))?, |compared, out| {
        for (title, side) in [("Safe", &compared.safe), ("Faulty", &compared.faulty)] {
            out.line(title)?;
            write_stages(&side.result.stages, out)?;
            out.line("")?;
        }
        if compared.guilty.is_none() {
            out.line("The fault makes no difference to this question.")?;
        }
        compared.account().iter().try_for_each(|line| out.line(line))
    })
}

pub fn lessons(args: &LessonsArgs) -> anyhow::Result<()> {
    let world = super::open_at(&args.kb, &args.clock)?;
    let course =
        args.course.as_deref().map_or_else(|| Ok(Course::built_in().clone()), Course::read);
    let course = course.map_err(|cause| anyhow!(cause))?;
    let handout = with_progress(|progress| course.handout(&world, progress));
    let handout = handout.map_err(|Failure(cause)| anyhow!(cause))?;
    if let Some(path) = &args.out {
        atomic::write_file(path, |out| handout.write_html(out))?;
    }
    args.output.show(&handout, |handout, out| {
        out.line(format_args!("{} ({})", handout.title, count(handout.minutes, "minute")))?;
        for (number, lesson) in (1..).zip(&handout.lessons) {
            out.line(format_args!("{number}. {} ({} min)", lesson.title, lesson.minutes))?;
            for step in &lesson.steps {
                out.line(format_args!("   {}", step.title))?;
                step.observed.iter().try_for_each(|line| out.line(format_args!("      {line}")))?;
            }
        }
        Ok(())
    })
}
