//! `graph`, `query` and `compile`.

use std::io;

use super::Exit;
use super::input::{Limit, Source, Viewer};
use super::output::{Lines, Output};
use crate::support::text::count;
use crate::view::facts::Graph;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the items that a viewer sees and the links among them; JSON adds a layout
    Graph {
        #[command(flatten)]
        source: Source,
        #[command(flatten)]
        viewer: Viewer,
        #[command(flatten)]
        limit: Limit,
        #[command(flatten)]
        output: Output,
    },
}

pub fn run(command: Command) -> anyhow::Result<Exit> {
    match command {
        Command::Graph { source, viewer, limit, output } => {
            let graph = source.open()?.view(&viewer)?.facts().graph(limit.most());
            output.show(&graph, graph_text)?;
        }
    }
    Ok(Exit::Clean)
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
