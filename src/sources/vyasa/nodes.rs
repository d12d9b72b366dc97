//! `kg.nodes`: `id: label` lines, their children and their attributes.

use std::sync::Arc;

use super::draft::Draft;
use super::lines::Lines;
use crate::model::Problem;
use crate::model::facts::{Fact, Sym};

/// A line that later ones hang from.
#[derive(Clone)]
enum Opener {
    Node(Sym),
    /// It could not be read. What follows it is not given to the node before, which is named here.
    Lost(Arc<Problem>, Option<Sym>),
}

pub fn read(draft: &mut Draft, mut lines: Lines) {
    // The latest node and its ancestors, each with its indent.
    let mut open: Vec<(usize, Opener)> = Vec::new();
    let (mut attributes, mut latest) = (Vec::new(), None);
    while let Some(line) = lines.next() {
        if let Some((key, value)) = lines.attribute(&line) {
            match &open[..] {
                [] => draft.malformed(&line, "an attribute needs an `id: label` line above it"),
                [.., (_, above), (indent, Opener::Node(child))]
                    if line.indent <= *indent && key == "cls" =>
                {
                    let remedy = format!(
                        "indent it under {:?}, or move it above the children",
                        draft.name(*child)
                    );
                    let problem = draft.malformed_about(&line, &remedy, Some(*child));
                    doubt(draft, above.node(), &problem);
                }
                [.., (_, Opener::Node(node))] => attributes.push((*node, key, value, line.origin)),
                [.., (_, Opener::Lost(problem, before))] => {
                    doubt(draft, before.filter(|_| key == "cls"), problem)
                }
            }
            continue;
        }
        open.truncate(open.partition_point(|(indent, _)| *indent < line.indent));
        let heading = line.heading().filter(|(id, _)| line.indent == 0 || *id != "cls");
        let Some((id, label)) = heading else {
            let expected = "expected `id: label` or an indented `key=value`";
            let problem =
                draft.malformed_about(&line, expected, open.last().and_then(|it| it.1.node()));
            doubt(draft, latest.filter(|_| line.text.contains("cls")), &problem);
            open.push((line.indent, Opener::Lost(problem, latest)));
            continue;
        };
        let node = draft.id(id);
        if !draft.declared.insert(node) {
            let message =
                format!("node {id:?} is declared twice, and has the classes of both; rename one");
            draft.problems.push(line.origin.warning(message));
        }
        draft.add_text(node, Sym::LABEL, label, &line.origin);
        match open.last() {
            Some((_, Opener::Node(parent))) => {
                draft.add(Fact::edge(node, Sym::PARENT, *parent), &line.origin)
            }
            Some((_, Opener::Lost(problem, _))) => doubt(draft, Some(node), problem),
            None => {}
        }
        open.push((line.indent, Opener::Node(node)));
        latest = Some(node);
    }
    for (node, key, value, origin) in attributes {
        let attr = draft.id(key);
        draft.add_text(node, attr, &value, &origin);
    }
}

impl Opener {
    fn node(&self) -> Option<Sym> {
        if let Self::Node(node) = self { Some(*node) } else { None }
    }
}

fn doubt(draft: &mut Draft, node: Option<Sym>, problem: &Arc<Problem>) {
    if let Some(id) = node.map(|node| draft.name(node).clone()) {
        draft.doubted.entry(id).or_insert_with(|| problem.clone());
    }
}
