//! Edges: `id: from -> to relation key=value`, in files of their own or in a context.

use super::draft::{Draft, grants_access};
use super::lines::{Line, Lines, first_word, pairs};
use crate::model::facts::{Fact, split_list};
use crate::model::{Name, Origin};

const EXPECTED: &str = "expected `from -> to relation`, then any key=value";

/// Edges wait here, because the lines below one may still add to it.
#[derive(Default)]
pub struct EdgeList {
    edges: Vec<(Fact, Origin)>,
    /// The last line was dropped, and its further fields go with it.
    is_dropping: bool,
}

/// Only `kg.edges` goes into the index.
pub fn read_file(draft: &mut Draft, mut lines: Lines, is_indexed: bool) {
    let mut list = EdgeList::default();
    while let Some(line) = lines.next() {
        list.line(draft, &mut lines, line);
    }
    let edges = list.finish(draft);
    if is_indexed {
        edges.iter().for_each(|(edge, origin)| draft.add(*edge, origin));
    }
    let edges = edges.into_iter().map(|(edge, _)| edge).collect();
    draft.pack.edge_files.insert(Name::from(&**lines.file), edges);
}

impl EdgeList {
    pub fn line<'a>(&mut self, draft: &mut Draft, lines: &mut Lines<'a>, line: Line<'a>) {
        let line = line.uncommented();
        let outcome = match (lines.attribute(&line), self.is_dropping, self.edges.last_mut()) {
            (Some((key, value)), false, Some((edge, _))) => {
                set_field(draft, edge, key, &value).inspect_err(|_| drop(self.edges.pop()))
            }
            (Some(_), true, _) => return draft.skip(&line),
            (Some(_), ..) => Err(EXPECTED),
            (None, ..) => {
                edge(draft, line.text).map(|edge| self.edges.push((edge, line.origin.clone())))
            }
        };
        self.is_dropping = outcome.is_err();
        if let Err(expected) = outcome {
            draft.malformed_edge(&line, expected);
        }
    }

    /// A `role` or `can_see` edge grants nothing, but one that retracts still takes away.
    pub fn finish(mut self, draft: &mut Draft) -> Vec<(Fact, Origin)> {
        self.edges.retain(|(edge, origin)| {
            if grants_access(edge) {
                draft.problems.push(origin.error(format!(
                    "only @acl grants access; move this {} edge there, or rename the relation",
                    draft.name(edge.attr)
                )));
            }
            if edge.guard.is_some() {
                let message =
                    "an index cannot hold an edge's classes, so keep this pack as its folder";
                draft.problems.push(origin.warning(message));
            }
            !grants_access(edge) || edge.retracts
        });
        self.edges
    }
}

fn edge(draft: &mut Draft, text: &str) -> Result<Fact, &'static str> {
    let (start, rest) = text.split_once("->").ok_or(EXPECTED)?;
    let (id, from) = match first_word(start.trim_end()) {
        (from, "") => (None, from),
        (id, from) => (Some(id.strip_suffix(':').ok_or(EXPECTED)?), from),
    };
    let (to, rest) = first_word(rest.trim_start());
    let (relation, fields) = match first_word(rest) {
        (word, _) if word.is_empty() || word.contains(['=', '[']) => ("rel", rest),
        named => named,
    };
    if [from, to].iter().any(|end| end.is_empty() || end.contains([' ', '\t', '=']))
        || from.ends_with(':')
    {
        return Err(EXPECTED);
    }
    let mut edge = Fact::edge(draft.id(from), draft.id(relation), draft.id(to));
    let bracketed = fields.strip_prefix('[').and_then(|fields| fields.strip_suffix(']'));
    for pair in pairs(bracketed.unwrap_or(fields).trim())? {
        set_field(draft, &mut edge, pair.key, pair.value)?;
    }
    if let Some(id) = id.map(|id| draft.id(id)) {
        draft.edge_ids.insert(id);
        let listed = draft.listed_classes.get(&id).filter(|_| !draft.declared.contains(&id));
        for (classes, _) in listed.cloned().unwrap_or_default() {
            add_classes(draft, &mut edge, &draft.name(classes).clone());
        }
    }
    Ok(edge)
}

fn set_field(
    draft: &mut Draft,
    edge: &mut Fact,
    key: &str,
    value: &str,
) -> Result<(), &'static str> {
    match key {
        "op" => edge.retracts = retracts(value)?,
        "cls" => add_classes(draft, edge, value),
        _ => {}
    }
    Ok(())
}

pub fn retracts(op: &str) -> Result<bool, &'static str> {
    match op {
        "-" => Ok(true),
        "+" => Ok(false),
        _ => Err("op is - or +"),
    }
}

fn add_classes(draft: &mut Draft, edge: &mut Fact, classes: &str) {
    let own = edge.guard.map_or_else(Vec::new, |own| draft.guards[own as usize].concat());
    edge.guard = Some(draft.guard(vec![own.into_iter().chain(split_list(classes)).collect()]));
}
