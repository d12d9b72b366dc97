//! `kg.nodes`: `id: label` lines, their children and their attributes.

use super::draft::Draft;
use super::lines::Lines;
use crate::model::facts::{Fact, Sym};

pub fn read(draft: &mut Draft, mut lines: Lines) {
    // Indent and id of the latest node and its ancestors. A line that cannot be read stands in as
    // `None`, so that what follows it is not given to the node before.
    let mut open: Vec<(usize, Option<Sym>)> = Vec::new();
    let mut attributes = Vec::new();
    while let Some(line) = lines.next() {
        if let Some((key, value)) = lines.attribute(&line) {
            match open[..] {
                [] => draft.malformed(&line, "an attribute needs an `id: label` line above it"),
                [.., _, (indent, Some(child))] if line.indent <= indent && key == "cls" => {
                    let child = draft.name(child).clone();
                    let remedy =
                        format!("indent it under {child:?}, or move it above the children");
                    draft.malformed(&line, &remedy);
                }
                [.., (_, Some(node))] => attributes.push((node, key, value, line.origin)),
                [.., (_, None)] => {}
            }
            continue;
        }
        open.truncate(open.partition_point(|&(indent, _)| indent < line.indent));
        let heading = line.heading().filter(|(id, _)| line.indent == 0 || *id != "cls");
        let Some((id, label)) = heading else {
            draft.malformed(&line, "expected `id: label` or an indented `key=value`");
            open.push((line.indent, None));
            continue;
        };
        let node = draft.id(id);
        if !draft.declared.insert(node) {
            let message =
                format!("node {id:?} is declared twice, and has the classes of both; rename one");
            draft.problems.push(line.origin.warning(message));
        }
        draft.add_text(node, Sym::LABEL, label, &line.origin);
        if let Some(&(_, Some(parent))) = open.last() {
            draft.add(Fact::edge(node, Sym::PARENT, parent), &line.origin);
        }
        open.push((line.indent, Some(node)));
    }
    for (node, key, value, origin) in attributes {
        let attr = draft.id(key);
        draft.add_text(node, attr, &value, &origin);
    }
}
