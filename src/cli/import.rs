//! `import`.

use std::io;
use std::path::PathBuf;

use anyhow::bail;
use serde::Serialize;

use super::Exit;
use super::input::Clock;
use super::output::{self, Lines, Output, note};
use crate::model::import::{
    ImportRefusal, ImportReport, Question, SourceReport, Suggestion, Unmatched,
};
use crate::model::{Assumption, Gap, Problem};
use crate::sources::native::IfExists;
use crate::sources::table::field_name;
use crate::support::text::{count, some_of, thousands};
use crate::workspace::Error;
use crate::workspace::import::{Import, SaveMapping, WriteImport};

/// How many entries of a long list the text shows. JSON has them all.
const SHOWN: usize = 8;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Join exports from other systems into one native knowledge base
    ///
    /// Reads Google Drive, Microsoft 365, Slack, Confluence, Jira and Salesforce exports; SCIM and
    /// LDIF directories; index dumps; SQLite and PostgreSQL; and plain files with a table of
    /// permissions. It also reads the reports that `sightline downloads` lists. Without --out it
    /// reports what it would import and writes nothing.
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
struct Printed<'a> {
    written: bool,
    #[serde(flatten)]
    report: &'a ImportReport,
    problems: &'a [Problem],
    gaps: &'a [Gap],
    assumptions: &'a [Assumption],
}

pub fn run(Command::Import(args): Command) -> anyhow::Result<Exit> {
    let imported = output::run(&args.request()?)?;
    let (report, problems) = (&*imported.report, imported.snapshot.problems());
    let (gaps, assumptions) =
        (imported.snapshot.policy().gaps(), &imported.snapshot.kb().assumptions);
    for (key, answer) in &args.set {
        // A choice about a file or a column shows as an assumption.
        let is_assumed = assumptions.iter().any(|it| it.message.contains(&*field_name(key)));
        let is_used = is_assumed || key.contains('#') || answer == "harmless";
        if !is_used && report.questions.iter().all(|question| question.key != *key) {
            note(format_args!("warning: nothing asked for {key:?}, so it was not used"));
        }
    }
    if let Some(file) = args.save_mapping {
        output::run(&SaveMapping { imported: imported.clone(), file })?;
    }
    // The report of a refused import is still shown: it says what to answer.
    let out = args.out.filter(|_| imported.refusal.is_none());
    if let Some(folder) = out.clone() {
        let if_exists = if args.force { IfExists::Replace } else { IfExists::Refuse };
        match output::run(&WriteImport { imported: imported.clone(), folder, if_exists }) {
            Err(Error::Io(error))
                if error.kind() == io::ErrorKind::AlreadyExists && !args.force =>
            {
                bail!("{error}, or replace it with --force")
            }
            written => written?,
        }
    }
    args.output
        .show(&Printed { written: out.is_some(), report, problems, gaps, assumptions }, text)?;
    for problem in problems.iter().take(SHOWN) {
        note(format_args!("{}: {problem}", problem.severity.name()));
    }
    if problems.len() > SHOWN {
        note(format_args!("note: --format json lists all {}", count(problems.len(), "problem")));
    }
    match imported.refusal {
        Some(open @ ImportRefusal::OpenChoices(_)) => bail!("{open}; answer with --set KEY=VALUE"),
        Some(refusal) => Err(refusal.into()),
        None => Ok(Exit::Clean),
    }
}

impl Args {
    fn request(&self) -> Result<Import, ImportRefusal> {
        let mut request = Import {
            mapping_file: self.mapping.clone(),
            today: self.clock.at,
            ..Import::default()
        };
        request.mapping.choices.extend(self.set.clone());
        for (account, person) in self.join.clone() {
            request.mapping.accounts.insert(account, Some(person).filter(|it| !it.is_empty()));
        }
        self.sources.iter().try_for_each(|source| request.add(source.clone()))?;
        Ok(request)
    }
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("write it with an equals sign")?;
    Ok((key.trim().into(), value.trim().into()))
}

fn text(Printed { written, report, gaps, .. }: &Printed, out: &mut Lines) -> io::Result<()> {
    report.sources.iter().try_for_each(|source| source_text(source, gaps, out))?;
    listed(out, "Gaps, which `check` lists with their remedies", gaps.iter().map(Gap::to_string))?;
    listed(out, "Skipped", report.skipped.iter().map(|it| format!("{}: {}", it.file, it.why)))?;
    let unmatched =
        report.unmatched.iter().map(|Unmatched { account, name, suggestions, .. }| {
            let offer = suggestions.first().map(|Suggestion { value, note }| {
                format!(": perhaps {note}; confirm with --join {account}={value}")
            });
            format!(
                "{account} {}{}",
                name.as_deref().unwrap_or_default(),
                offer.unwrap_or_default()
            )
        });
    listed(out, "Unmatched accounts, which keep their own rows", unmatched)?;
    if !report.skipped.is_empty() || !report.unmatched.is_empty() {
        out.line("")?;
    }
    report.questions.iter().try_for_each(|question| question_text(question, out))?;
    let outcome = if *written { "Wrote" } else { "Wrote nothing; found" };
    out.line(format_args!(
        "{outcome} {} and {}.",
        count(report.people, "person"),
        count(report.items, "item")
    ))
}

fn source_text(source: &SourceReport, gaps: &[Gap], out: &mut Lines) -> io::Result<()> {
    out.line(format_args!("{}: {}", source.title, source.contents()))?;
    out.line(format_args!("  {}.", source.coverage(gaps)))?;
    for omission in &source.omissions {
        let title = format!("  fetch, because {}:", omission.missing);
        listed(out, &title, omission.fetch.iter().cloned())?;
    }
    for assumption in &source.assumptions {
        out.line(format_args!("  assumed: {assumption}"))?;
    }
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

/// A title and the first lines of a list, unless it is empty.
fn listed(
    out: &mut Lines,
    title: &str,
    lines: impl ExactSizeIterator<Item = String>,
) -> io::Result<()> {
    let (total, indent) = (lines.len(), " ".repeat(title.len() - title.trim_start().len() + 2));
    if total > 0 {
        out.line(title)?;
    }
    lines.take(SHOWN).try_for_each(|line| out.line(format_args!("{indent}{line}")))?;
    if total > SHOWN {
        let more = thousands(total - SHOWN);
        out.line(format_args!("{indent}and {more} more, which --format json lists"))?;
    }
    Ok(())
}
