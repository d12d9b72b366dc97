//! `import`.

use std::io;
use std::path::PathBuf;

use anyhow::{anyhow, bail};
use serde::Serialize;

use super::Exit;
use super::input::Clock;
use super::output::{Lines, Output, note, with_progress};
use crate::model::import::{ImportReport, Mapping, Question, SourceReport};
use crate::model::{Problem, Records};
use crate::sources::Files;
use crate::sources::native::IfExists;
use crate::sources::vendors::{Options, convert, mapping};
use crate::support::text::{count, some_of, thousands};
use crate::workspace::Location;

/// How many entries of a long list the text shows. JSON has them all.
const SHOWN: usize = 8;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Join exports from other systems into one native knowledge base
    ///
    /// Reads Google Drive, Microsoft 365, Slack, Confluence, Jira and Salesforce exports; SCIM and
    /// LDIF directories; index dumps; SQLite and PostgreSQL; and plain files with a table of
    /// permissions. Without --out it reports what it would import and writes nothing.
    #[command(after_help = EXAMPLES)]
    Import(Args),
}

const EXAMPLES: &str = "\
Examples:
  sightline import demo:exports
  sightline import drive/ slack.zip --join slack:U024=ana@acme.test --out kb
  sightline import dump.json --set qdrant.missing=nobody --save-mapping choices.json";

#[derive(clap::Args)]
pub struct Args {
    /// Folders, files and zips, detected by content; or a postgresql:// address
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<PathBuf>,
    /// The folder to write
    #[arg(long, value_name = "KB")]
    out: Option<PathBuf>,
    /// Replace the knowledge base at --out, if there is one
    #[arg(long, requires = "out")]
    force: bool,
    /// Answer one of the questions that the report lists
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair)]
    set: Vec<(String, String)>,
    /// Join an account to a person's address; with nothing after "=", keep it apart
    #[arg(long, value_name = "SOURCE:ACCOUNT=PERSON", value_parser = pair)]
    join: Vec<(String, String)>,
    /// Use the choices saved in this file
    #[arg(long, value_name = "FILE")]
    mapping: Option<PathBuf>,
    /// Save the choices, for the next import
    #[arg(long, value_name = "FILE")]
    save_mapping: Option<PathBuf>,
    #[command(flatten)]
    clock: Clock,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Imported<'a> {
    written: bool,
    #[serde(flatten)]
    report: &'a ImportReport,
    problems: &'a [Problem],
}

pub fn run(Command::Import(args): Command) -> anyhow::Result<Exit> {
    let (servers, paths): (Vec<_>, Vec<_>) = args
        .sources
        .iter()
        .cloned()
        .partition(|source| source.to_str().is_some_and(convert::is_server));
    if servers.len() > 1 {
        bail!("give one database address at a time");
    }
    let options = Options {
        mapping: args.choices()?,
        server: servers.first().map(|server| server.display().to_string()),
    };
    let files = match &paths[..] {
        [path] => Location::from(path.clone()).files()?,
        _ => Files::at_all(&paths)?,
    };
    let mut records = with_progress(|progress| convert::read(&files, &options, progress))?;
    records.today = args.clock.at.or(records.today);
    let report = records.import.clone().unwrap_or_default();
    if let Some((account, _)) =
        args.join.iter().find(|(account, _)| !has_account(&records, account))
    {
        bail!(
            "no source has the account {account:?}; write it as the report does, such as slack:U024"
        );
    }
    if let Some((key, _)) = args
        .set
        .iter()
        .find(|(key, _)| report.questions.iter().all(|question| question.key != *key))
    {
        note(format_args!("warning: nothing asked for {key:?}, so it was not used"));
    }
    if let Some(path) = &args.save_mapping {
        mapping::save(&report.mapping, path)?;
    }
    let open: Vec<_> = report.open_questions().map(|question| question.key.as_str()).collect();
    let is_empty = report.people == 0 && report.items == 0;
    let out = args.out.as_ref().filter(|_| open.is_empty() && !is_empty);
    if let Some(out) = out {
        let if_exists = if args.force { IfExists::Replace } else { IfExists::Refuse };
        with_progress(|progress| convert::write(&records, &paths, out, if_exists, progress))
            .map_err(|error| match error.kind() {
                io::ErrorKind::AlreadyExists if !args.force => {
                    anyhow!("{error}, or replace it with --force")
                }
                _ => error.into(),
            })?;
    }
    args.output.show(
        &Imported { written: out.is_some(), report: &report, problems: &records.problems },
        text,
    )?;
    records
        .problems
        .iter()
        .take(SHOWN)
        .for_each(|problem| note(format_args!("{}: {problem}", problem.severity.name())));
    if records.problems.len() > SHOWN {
        note(format_args!(
            "note: --format json lists all {}",
            count(records.problems.len(), "problem")
        ));
    }
    if !open.is_empty() {
        bail!(
            "nothing is written while a choice is open: {}; answer with --set KEY=VALUE",
            some_of(&open, SHOWN)
        );
    }
    if is_empty {
        bail!("there are no people and no items to import");
    }
    Ok(Exit::Clean)
}

impl Args {
    fn choices(&self) -> Result<Mapping, Problem> {
        let mut choices =
            self.mapping.as_deref().map(mapping::load).transpose()?.unwrap_or_default();
        choices.choices.extend(self.set.iter().cloned());
        let joins = self.join.iter().map(|(account, person)| {
            (account.clone(), Some(person.clone()).filter(|person| !person.is_empty()))
        });
        choices.accounts.extend(joins);
        Ok(choices)
    }
}

fn has_account(records: &Records, account: &str) -> bool {
    account.contains(':') && records.users.iter().any(|user| user.answers_to(account))
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("write it with an equals sign")?;
    Ok((key.trim().into(), value.trim().into()))
}

fn text(Imported { written, report, .. }: &Imported, out: &mut Lines) -> io::Result<()> {
    report.sources.iter().try_for_each(|source| source_text(source, out))?;
    section(out, "Skipped", &report.skipped, |skipped| {
        format!("{}: {}", skipped.file, skipped.why)
    })?;
    section(out, "Unmatched accounts, which keep their own rows", &report.unmatched, |lone| {
        let offer = lone.suggestions.first().map(|offer| {
            format!(
                ": perhaps {}; confirm with --join {}={}",
                offer.note, lone.account, offer.value
            )
        });
        format!(
            "{} {}{}",
            lone.account,
            lone.name.as_deref().unwrap_or_default(),
            offer.unwrap_or_default()
        )
    })?;
    report.questions.iter().try_for_each(|question| question_text(question, out))?;
    let outcome = if *written { "Wrote" } else { "Wrote nothing; found" };
    out.line(format_args!(
        "{outcome} {} and {}.",
        count(report.people, "person"),
        count(report.items, "item")
    ))
}

fn source_text(source: &SourceReport, out: &mut Lines) -> io::Result<()> {
    out.line(format_args!("{}: {}", source.title, source.contents()))?;
    out.line(format_args!("  {}.", source.coverage()))?;
    for gap in &source.gaps {
        out.line(format_args!("  fetch, because {}:", gap.missing))?;
        listed(out, "    ", &gap.fetch, String::clone)?;
    }
    source
        .assumptions
        .iter()
        .try_for_each(|assumption| out.line(format_args!("  assumed: {assumption}")))?;
    out.line("")
}

fn question_text(question: &Question, out: &mut Lines) -> io::Result<()> {
    let flag = |value: &str| {
        let is_plain = value.chars().all(|c| c.is_alphanumeric() || "._-".contains(c));
        let value =
            if is_plain { value.into() } else { shlex::try_quote(value).unwrap_or_default() };
        format!("  --set {}={value}", question.key)
    };
    out.line(&question.prompt)?;
    let others = question
        .suggestions
        .iter()
        .filter(|offer| Some(offer.value.as_str()) != question.in_effect());
    match (&question.answer, &question.default) {
        (Some(answer), _) => out.line(flag(answer))?,
        (None, Some(default)) => {
            let others: Vec<_> = others.map(|offer| &offer.value).collect();
            let or = if others.is_empty() {
                String::new()
            } else {
                format!("; or {}", some_of(&others, SHOWN))
            };
            out.line(format_args!("{} is assumed{or}", flag(default)))?;
        }
        (None, None) if question.suggestions.is_empty() => out.line(flag("..."))?,
        (None, None) => out.table(others.map(|offer| [flag(&offer.value), offer.note.clone()]))?,
    }
    out.line("")
}

fn section<T>(
    out: &mut Lines,
    title: &str,
    entries: &[T],
    line: impl Fn(&T) -> String,
) -> io::Result<()> {
    if entries.is_empty() {
        return Ok(());
    }
    out.line(title)?;
    listed(out, "  ", entries, line)?;
    out.line("")
}

fn listed<T>(
    out: &mut Lines,
    indent: &str,
    entries: &[T],
    line: impl Fn(&T) -> String,
) -> io::Result<()> {
    entries
        .iter()
        .take(SHOWN)
        .try_for_each(|entry| out.line(format_args!("{indent}{}", line(entry))))?;
    if entries.len() > SHOWN {
        out.line(format_args!(
            "{indent}and {} more, which --format json lists",
            thousands(entries.len() - SHOWN)
        ))?;
    }
    Ok(())
}
