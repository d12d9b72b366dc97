//! `ask`.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;

use super::Exit;
use super::input::{KbArgs, Person};
use super::meaning::MeaningArgs;
use super::output::{self, Lines, Output};
use crate::answer::gateway::{Endpoint, Gateway};
use crate::answer::{Answer, Asker, Assistant, Fit, StageReport, UserQuestion};
use crate::workspace::Inputs;
use crate::workspace::ask::{Ask, AuditTo};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Answer a question from what a user sees, citing each fact
    Ask(Args),
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: KbArgs,
    #[command(flatten)]
    person: Person,
    /// The question, or a request for a draft
    #[arg(allow_hyphen_values = true)]
    question: String,
    /// Retrieve this many items
    #[arg(short, value_name = "N", default_value_t = UserQuestion::DEFAULT_K)]
    k: usize,
    /// Give the answerer at most this many tokens [default: no limit]
    #[arg(long, value_name = "TOKENS")]
    budget: Option<u32>,
    /// Also show each stage, and the exact prompt if a model is used
    #[arg(long)]
    trace: bool,
    /// Append the question and any denied tool proposal to this file
    #[arg(long, value_name = "FILE")]
    audit: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    model: Model,
    #[command(flatten)]
    meaning: MeaningArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "A model in place of the built-in answerer")]
struct Model {
    /// An OpenAI-compatible address, such as http://127.0.0.1:8123/v1. The key, if it needs one,
    /// is read from SIGHTLINE_MODEL_KEY
    #[arg(long, value_name = "URL", requires = "model")]
    endpoint: Option<String>,
    /// The model for plain questions
    #[arg(long, value_name = "NAME", requires = "endpoint")]
    model: Option<String>,
    /// The model for drafts, overviews and sensitive questions [default: --model]
    #[arg(long, value_name = "NAME", requires = "endpoint")]
    large_model: Option<String>,
    /// How long to wait for the model
    #[arg(long, value_name = "SECONDS", default_value_t = Gateway::DEFAULT_TIMEOUT_SECONDS, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: u64,
}

#[derive(Serialize)]
struct Printed {
    #[serde(flatten)]
    answer: Answer,
    #[serde(skip_serializing_if = "Option::is_none")]
    trace: Option<Vec<StageReport>>,
}

pub fn run(Command::Ask(args): Command) -> anyhow::Result<Exit> {
    let world = args.source.open()?;
    let inputs = Inputs::of(&world.snapshot);
    let (world, user) = args.person.enter(world)?;
    let retrieval = args.meaning.retrieval(&args.source, &world, Some(world.sight(Some(user))))?;
    let (asker, assistant) = (Asker::of(&world, user), Assistant::default().retrieving(&retrieval));
    if let Some(path) = args.audit {
        output::run(&AuditTo(assistant.clone(), path, inputs))?;
    }
    let question =
        UserQuestion { k: args.k, budget: args.budget, ..UserQuestion::new(args.question) };
    let reply = output::run(&Ask { assistant, asker, question, model: args.model.endpoint() })?;
    let trace = args.trace.then(|| reply.stages());
    args.output.show(&Printed { answer: reply.answer, trace }, text)?;
    Ok(Exit::Clean)
}

impl Model {
    fn endpoint(self) -> Option<Endpoint> {
        let (large, timeout) = (self.large_model, Duration::from_secs(self.timeout));
        Some(Endpoint { address: self.endpoint?, small: self.model?, large, timeout })
    }
}

fn text(Printed { answer, trace }: &Printed, out: &mut Lines) -> io::Result<()> {
    answer.text.lines().try_for_each(|line| out.line(line))?;
    let mut notes = Vec::new();
    for id in answer.cited() {
        let cited = answer.evidence.iter().find(|evidence| evidence.id == id);
        notes
            .extend(cited.map(|cited| format!("[{id}] {} ({})", cited.title, cited.credentials())));
    }
    let dropped = answer.context.iter().filter(|slot| slot.fit != Fit::Fitted);
    notes.extend(dropped.map(|slot| format!("{} was {}", slot.id, slot.fit.label())));
    notes.extend(answer.notices.iter().map(|notice| format!("note: {notice}")));
    notes.extend(answer.flags.iter().map(|flag| format!("doubt: {flag}")));
    if !notes.is_empty() {
        out.line("")?;
        notes.iter().try_for_each(|note| out.line(note))?;
    }
    if let Some(stages) = trace {
        out.line("")?;
        for report in stages {
            out.line(format_args!("{:9} {}", report.stage.name(), report.summary))?;
            let mut details = report.details.iter().flat_map(|detail| detail.lines());
            details.try_for_each(|line| out.line(format_args!("{:11} {line}", "")))?;
        }
    }
    Ok(())
}
