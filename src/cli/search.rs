//! `search` and `suggest`.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};

use super::Exit;
use super::input::{KbArgs, Viewer};
use super::meaning::MeaningArgs;
use super::output::{self, Lines, Output};
use crate::model::name;
use crate::sources::Files;
use crate::support::text::{count, some_of, thousands};
use crate::view::search::{Facet, Filter, Options, Query, Results, Snippet};
use crate::workspace::search::{Search, Suggest};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Search what a user sees, ranked as if nothing else existed
    Search(SearchArgs),
    /// Complete a word from what a user sees
    Suggest(SuggestArgs),
}

#[derive(clap::Args)]
pub struct SearchArgs {
    #[command(flatten)]
    source: KbArgs,
    #[command(flatten)]
    viewer: Viewer,
    /// Any text. A hit holds every "quoted phrase" or, if there is none, one of the words
    #[arg(required_unless_present = "queries", allow_hyphen_values = true)]
    query: Option<String>,
    /// Read one query a line, and print one result a line
    #[arg(long, value_name = "FILE", conflicts_with = "query")]
    queries: Option<PathBuf>,
    /// List at most this many hits; the total stays exact
    #[arg(short, value_name = "N", default_value_t = 10)]
    k: usize,
    /// Keep only hits that have this tag; repeat to ask for several
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Keep only hits from this source
    #[arg(long = "source", value_name = "SOURCE")]
    from: Option<String>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    meaning: MeaningArgs,
}

#[derive(clap::Args)]
pub struct SuggestArgs {
    #[command(flatten)]
    source: KbArgs,
    #[command(flatten)]
    viewer: Viewer,
    /// The beginning of a word; of several words, the last is completed
    #[arg(allow_hyphen_values = true)]
    prefix: String,
    /// List at most this many words, those in most items first
    #[arg(short, value_name = "N", default_value_t = 10)]
    k: usize,
    #[command(flatten)]
    output: Output,
}

pub fn run(command: Command) -> anyhow::Result<Exit> {
    match command {
        Command::Search(args) => search(&args)?,
        Command::Suggest(args) => suggest(&args)?,
    }
    Ok(Exit::Clean)
}

fn search(args: &SearchArgs) -> anyhow::Result<()> {
    let (queries, text): (_, fn(&Results, &mut Lines) -> io::Result<()>) = match &args.queries {
        Some(path) => (read_queries(path)?, one_line),
        None => (vec![args.query.clone().unwrap_or_default()], results_text),
    };
    let world = args.source.open()?;
    let sight = args.viewer.sight(&world)?;
    let retrieval = args.meaning.retrieval(&args.source, &world, Some(sight.clone()))?;
    let tags = args.tags.iter().map(|tag| Filter { facet: Facet::Tag, value: name(tag) });
    let source =
        args.from.iter().map(|source| Filter { facet: Facet::Source, value: name(source) });
    let options = Options { filters: tags.chain(source).collect(), ..Options::full(args.k) };
    for query in queries {
        let (sight, options, retrieval) = (sight.clone(), options.clone(), retrieval.clone());
        let request = Search { sight, text: query, options, retrieval, is_being_typed: false };
        args.output.show(&output::run(&request)?.results, text)?;
    }
    Ok(())
}

fn suggest(args: &SuggestArgs) -> anyhow::Result<()> {
    let sight = args.viewer.sight(&args.source.open()?)?;
    let found = output::run(&Suggest { sight, prefix: args.prefix.clone(), limit: args.k })?;
    args.output
        .show(&found, |found, out| found.suggestions.iter().try_for_each(|word| out.line(word)))
}

/// A blank line is a query too, so that line n of the result answers line n of the file.
fn read_queries(path: &Path) -> anyhow::Result<Vec<String>> {
    let place = path.display();
    let files = Files::at(path)?;
    let text = match files.all() {
        [file] if !path.is_dir() => file.text()?,
        _ => bail!("{place} is not a file; give --queries a text file with one query a line"),
    };
    if text.is_empty() {
        bail!("{place} holds no queries; write one a line");
    }
    let text = text.replace("\r\n", "\n");
    let lines = text.split_terminator(['\n', '\r']).zip(1..);
    lines
        .map(|(line, number)| {
            Query::parse(line).map(|_| line.into()).with_context(|| format!("{place}:{number}"))
        })
        .collect()
}

fn results_text(results: &Results, out: &mut Lines) -> io::Result<()> {
    if results.hits.iter().any(|hit| hit.passage.is_some()) {
        out.line(format_args!("{}, nearest first", count(results.total, "item")))?;
    } else {
        out.line(count(results.total, "result"))?;
    }
    for (hit, rank) in results.hits.iter().zip(1..) {
        let title = if hit.title == hit.id { "" } else { &hit.title };
        out.line(format_args!("{rank:>3}. {:6.2}  [{}] {title}", hit.score, hit.id))?;
        if !hit.snippet.text.is_empty() {
            out.line(format_args!("{:13}{}", "", marked(&hit.snippet)))?;
        }
    }
    for (facet, values) in [("tags", &results.facets.tags), ("source", &results.facets.source)] {
        let values: Vec<_> = values
            .iter()
            .map(|each| format!("{} ({})", each.value, thousands(each.count)))
            .collect();
        if !values.is_empty() {
            out.line(format_args!("{facet}: {}", some_of(&values, 12)))?;
        }
    }
    Ok(())
}

fn one_line(results: &Results, out: &mut Lines) -> io::Result<()> {
    let ids: String = results.hits.iter().map(|hit| format!(" [{}]", hit.id)).collect();
    out.line(format_args!("{}{ids}", count(results.total, "result")))
}

/// The snippet with each match between asterisks.
fn marked(snippet: &Snippet) -> String {
    let mut text = snippet.text.clone();
    for range in snippet.highlights.iter().rev() {
        text.insert(range.end, '*');
        text.insert(range.start, '*');
    }
    text
}
