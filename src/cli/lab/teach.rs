//! The commands that show faults: `faults`, `contrast` and `lessons`.

use std::path::{Path, PathBuf};

use anyhow::anyhow;
use serde::Serialize;

use super::probe::write_stages;
use crate::cli::input::{Clock, KbArgs, Person};
use crate::cli::output::{self, Output};
use crate::lab::compare::{Experiment, Turn};
use crate::lab::lesson::{Audience, Course, Slide};
use crate::lab::{Account, Failure, Fault};
use crate::model::{Name, name};
use crate::support::text::{count, some_of};
use crate::view::World;
use crate::workspace::probe::{CatchFaults, Checks};
use crate::workspace::teach::{Contrast, OpenCourse, SaveStep, Teach};
use crate::workspace::{Error, Location, Open};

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
    source: KbArgs,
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
    /// Also add this as a step to a course file, or start one
    #[arg(long, value_name = "FILE")]
    save_step: Option<PathBuf>,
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
    /// Whom the handout is for
    #[arg(long = "for", value_name = "WHOM", default_value = "room", requires = "out")]
    audience: Audience,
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
    let checks = Checks::of(open(&kb, &args.clock)?, args.generate);
    args.output.show(&output::run(&CatchFaults(checks))?, |grid, out| {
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
    let world = args.source.open()?;
    let experiment = Experiment {
        user: name(&args.person.user),
        question: args.question,
        faults: args.fault.into_iter().collect(),
        first: args.after.map(|user| Turn { user, question: None }),
        ..Experiment::default()
    };
    if let Some(file) = args.save_step {
        let is_fictional = Location::from(args.source.kb.clone()).path().is_none();
        let step = Slide::of(experiment.clone());
        output::run(&SaveStep { world: world.clone(), step, file, is_fictional })?;
    }
    args.output.show(&output::run(&Contrast(world, experiment))?, |compared, out| {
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
    let world = open(&args.kb, &args.clock)?;
    let course = match &args.course {
        Some(path) => output::run(&OpenCourse(path.clone()))?,
        None => Course::built_in().clone(),
    };
    let handout = output::run(&Teach {
        world,
        course: course.into(),
        audience: args.audience,
        out: args.out.clone(),
        course_file: args.course.clone(),
    })
    .map_err(|error| match error {
        Error::Experiment(Failure::InStep { .. }) if args.course.is_none() => anyhow!(
            "{error}; the built-in course is about demo:kestrel, so give --course one of your own"
        ),
        error => error.into(),
    })?;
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

/// For the commands whose knowledge base is optional.
fn open(kb: &Path, clock: &Clock) -> anyhow::Result<World> {
    let open = Open { location: kb.to_owned().into(), index_dir: None, focus: Default::default() };
    Ok(World::at(output::run(&open)?.snapshot, clock.at))
}
