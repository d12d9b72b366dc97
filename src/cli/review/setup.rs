//! What the reviewer's commands share: the files that steer them, and their list of gaps.

use std::io;
use std::path::PathBuf;

use anyhow::Context;

use crate::cli::input::KbArgs;
use crate::cli::meaning::MeaningArgs;
use crate::cli::output::{Lines, note};
use crate::model::{Assumption, Unknowns};
use crate::review::by_meaning::ByMeaning;
use crate::review::findings::Setup;
use crate::workspace::review::RunReview;

const LISTED: usize = 8;

#[derive(clap::Args)]
pub struct SetupArgs {
    /// Rules for what is sensitive [default: KB.sensitivity.json if it exists, else built in]
    #[arg(long, value_name = "FILE")]
    sensitivity: Option<PathBuf>,
    /// What was accepted or marked [default: KB.decisions.json, else that of an earlier export beside it]
    #[arg(long, value_name = "FILE")]
    decisions: Option<PathBuf>,
    /// An earlier `review --format json`, to tell what is new, still open and fixed
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Take items about this, in your own words, as highly sensitive. It needs an embedding model
    #[arg(long = "topic", value_name = "TEXT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    topics: Vec<String>,
    /// How close to a topic an item must be, from 0 for unrelated to 1 for the same
    #[arg(long, value_name = "SHARE", default_value_t = ByMeaning::USUAL_CLOSENESS, value_parser = closeness)]
    closeness: f32,
    #[command(flatten)]
    pub meaning: MeaningArgs,
}

impl SetupArgs {
    pub fn review(self, source: &KbArgs) -> anyhow::Result<RunReview> {
        let Self { sensitivity, decisions, baseline, topics, closeness, meaning } = self;
        let setup = Setup { sensitivity, decisions, baseline, meaning: None };
        let mut review =
            RunReview { world: source.open()?, location: Some(source.location()), setup };
        let encoder = if topics.is_empty() && !review.has_saved_topics() {
            if closeness != ByMeaning::USUAL_CLOSENESS {
                note("note: --closeness is not used without --topic");
            }
            meaning.retrieval(source, &review.world, None)?.encoder().cloned()
        } else {
            Some(
                meaning
                    .encoder(source, &review.world, None)
                    .context("cannot look for the topics")?,
            )
        };
        review.setup.meaning =
            encoder.map(|encoder| ByMeaning { topics, closeness, ..ByMeaning::new(encoder) });
        Ok(review)
    }
}

fn closeness(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|it| (0.0..=1.0).contains(it)).ok_or("give a number from 0 to 1")
}

pub fn write_unknowns(
    unknowns: &Unknowns,
    assumptions: &[Assumption],
    out: &mut Lines,
) -> io::Result<()> {
    for gap in unknowns.gaps.iter().take(LISTED) {
        let state = gap.accepted.as_ref().map(|why| format!(" (accepted: {why})"));
        out.line(format_args!(
            "{}{}: {}",
            gap.id,
            state.unwrap_or_default(),
            gap.origin.warning(&gap.message)
        ))?;
    }
    for assumption in assumptions.iter().take(LISTED) {
        out.line(format_args!("assumed: {}", assumption.origin.warning(&assumption.message)))?;
    }
    if unknowns.gaps.len().max(assumptions.len()) > LISTED {
        out.line("`sightline check` lists the other gaps and assumptions")?;
    }
    Ok(())
}
