//! `graph`, `query` and `compile`.

use std::io::{self, IsTerminal};

use super::Exit;
use super::input::{KbArgs, Limit, Viewer};
use super::output::{self, Format, Lines, Output, note, to_stdout};
use crate::sources::vyasa::write_index;
use crate::support::text::{count, plain_text};
use crate::view::Snapshot;
use crate::view::facts::{Graph, SUMMARY, Table};
use crate::workspace::graph::{Compile, LayOut, LazyFacts, Queried, RunQuery};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the items that a viewer sees and the links among them; JSON adds a layout
    Graph {
        #[command(flatten)]
        source: KbArgs,
        #[command(flatten)]
        viewer: Viewer,
        #[command(flatten)]
        limit: Limit,
        #[command(flatten)]
        output: Output,
    },
    /// Run a pipeline over the facts that a viewer sees
    #[command(after_help = query_help())]
    Query {
        #[command(flatten)]
        source: KbArgs,
        #[command(flatten)]
        viewer: Viewer,
        /// A source, then stages, joined by |
        pipeline: String,
        #[command(flatten)]
        limit: Limit,
        #[command(flatten)]
        output: Output,
    },
    /// Print a Vyasa pack as its kg.index, unmasked
    Compile {
        #[command(flatten)]
        source: KbArgs,
        #[command(flatten)]
        output: Output,
    },
}

const QUERY_EXAMPLES: &str = "\
Examples:
  sightline query demo:project --as role_ext 'nodes | where status=open | select id label owner'
  sightline query demo:project --as role_biz 'nodes | where id=d_brd | follow* derives_from'
  sightline query demo:kestrel --as dev 'nodes | group tags | count | sort count desc'";

fn query_help() -> String {
    let lines = SUMMARY.map(|(purpose, forms)| format!("{:9} {forms}\n", format!("{purpose}:")));
    format!("{}\n{QUERY_EXAMPLES}", lines.concat())
}

pub fn run(command: Command) -> anyhow::Result<Exit> {
    match command {
        Command::Graph { source, viewer, limit, output } => {
            let facts = LazyFacts::of(viewer.sight(&source.open()?)?);
            output.show(&output::run(&LayOut { facts, limit: limit.most() })?, graph_text)?;
        }
        Command::Query { source, viewer, pipeline, limit, output } => {
            let facts = LazyFacts::of(viewer.sight(&source.open()?)?);
            let request = RunQuery { facts, pipeline, limit: limit.most() };
            let Queried { table, slip } = match output::run(&request)? {
                Ok(queried) => queried,
                Err(error) => {
                    output::note(format_args!("error: {error}"));
                    output::note(format_args!("  {}", request.pipeline));
                    output::note(format_args!("  {}", error.pointer()));
                    return Ok(Exit::CouldNotTell);
                }
            };
            output.show(&table, |table, out| {
                table_text(table, out)?;
                slip.map_or(Ok(()), |slip| out.line(format_args!("In this view {slip}")))
            })?;
        }
        Command::Compile { source, output } => compile(&source.open_quietly()?.snapshot, &output)?,
    }
    Ok(Exit::Clean)
}

fn compile(snapshot: &Snapshot, output: &Output) -> anyhow::Result<()> {
    for problem in snapshot.problems() {
        note(format_args!("{}: {problem}", problem.severity.name()));
    }
    let pack = &output::run(&Compile(snapshot.clone()))?;
    match output.format {
        Format::Json => output.show(&snapshot.unmasked().facts().query("facts")?, table_text),
        Format::Text if io::stdout().is_terminal() => to_stdout(|out| {
            let mut index = Vec::new();
            write_index(pack, &mut index)?;
            out.write_all(plain_text(&String::from_utf8_lossy(&index)).as_bytes())
        }),
        Format::Text => to_stdout(|out| write_index(pack, out)),
    }
}

fn table_text(table: &Table, out: &mut Lines) -> io::Result<()> {
    table.lines().try_for_each(|line| out.line(line))?;
    match (table.total, table.truncated) {
        (0, _) => out.line("No rows."),
        (total, true) => out.line(format_args!("{} in all", count(total, "row"))),
        _ => Ok(()),
    }
}

fn graph_text(graph: &Graph, out: &mut Lines) -> io::Result<()> {
    let mut edges = graph.edges.iter().peekable();
    for node in &graph.nodes {
        out.line(format_args!("{}  {}", node.id, node.label))?;
        while let Some(edge) = edges.next_if(|edge| edge.from == node.id) {
            out.line(format_args!("    {} -> {}", edge.relation, edge.to))?;
        }
    }
    let shown = if graph.truncated {
        format!("; the first {} shown", graph.nodes.len())
    } else {
        "".into()
    };
    let (nodes, edges) = (count(graph.total_nodes, "node"), count(graph.total_edges, "edge"));
    out.line(format_args!("{nodes}, {edges}{shown}"))
}
