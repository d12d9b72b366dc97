//! `pry`.

use std::path::PathBuf;

use anyhow::bail;

use super::setup::{SetupArgs, write_unknowns};
use crate::answer::UserQuestion;
use crate::cli::Exit;
use crate::cli::input::{KbArgs, Person};
use crate::cli::output::{self, Output};
use crate::review::Level;
use crate::review::prying::PRYING_QUESTIONS;
use crate::sources::Files;
use crate::view::search::Retrieval;
use crate::workspace::Inputs;
use crate::workspace::prying::Pry;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: KbArgs,
    #[command(flatten)]
    person: Person,
    /// A text file with one question a line [default: a built-in list]
    #[arg(long, value_name = "FILE")]
    questions: Option<PathBuf>,
    /// List this many items for each question
    #[arg(short, value_name = "N", default_value_t = UserQuestion::DEFAULT_K, value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..))]
    k: usize,
    /// Also write the sheet as CSV
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    setup: SetupArgs,
}

pub fn run(
    Args { source, person, questions, k, out, output, setup }: Args,
) -> anyhow::Result<Exit> {
    out.iter().try_for_each(|out| Inputs::default().and(&questions).guard(out))?;
    let questions = match &questions {
        None => PRYING_QUESTIONS.into(),
        Some(path) => match Files::at(path)?.all() {
            [file] if !path.is_dir() => file.text()?.to_string(),
            _ => bail!("{} is not a file; write one question a line", path.display()),
        },
    };
    let mode = setup.meaning.mode;
    let review = setup.review(&source)?;
    let encoder = review.setup.meaning.as_ref().map(|it| it.encoder.clone());
    let retrieval = encoder.map_or(Retrieval::Words, |encoder| mode.with(encoder));
    let sheet = output::run(&Pry { review, typed: person.user, questions, retrieval, k, out })?;
    output.show(&*sheet, |sheet, out| {
        for asked in &sheet.questions {
            out.line(&asked.question)?;
            out.table(asked.hits.iter().map(|hit| {
                let title = if hit.title == hit.id { "" } else { &hit.title };
                let level = format!("{:6}", hit.level.map_or("-", Level::name));
                [String::new(), level, hit.id.to_string(), title.into()]
            }))?;
            if asked.hits.is_empty() {
                out.line("  nothing")?;
            }
        }
        out.line("")?;
        write_unknowns(&sheet.unknowns, &[], out)?;
        out.line(sheet.summary())
    })?;
    Ok(sheet.conclusion().into())
}
