//! Attribute lists: `key:` over indented `value: id id` lines.

use super::draft::Draft;
use super::lines::{Line, Lines};
use crate::model::facts::Sym;

const SECTIONS: [&str; 2] = ["node_attrs", "edge_attrs"];

#[derive(Default)]
pub struct AttributeList {
    /// The key that is open, and its indent.
    key: Option<(Sym, usize)>,
}

pub fn read_file(draft: &mut Draft, lines: Lines) {
    let mut list = Some(AttributeList::default());
    for line in lines {
        match (line.section(), &mut list) {
            (Some((name, _)), _) if SECTIONS.contains(&name) => {
                list = Some(AttributeList::default())
            }
            (Some((name, _)), _) => {
                draft.unknown_section(&line, name, &SECTIONS);
                list = None;
            }
            (None, Some(list)) => drop(list.line(draft, &line)),
            (None, None) => draft.skip(&line),
        }
    }
}

impl AttributeList {
    /// Returns the ids that the line names.
    pub fn line(&mut self, draft: &mut Draft, line: &Line) -> Vec<Sym> {
        let open = self.key.filter(|&(_, indent)| line.indent > indent);
        match (open, line.text.split_once(':')) {
            (None, Some((key, ""))) if !key.is_empty() => {
                self.key = Some((draft.id(key), line.indent))
            }
            (Some((attr, _)), Some((value, ids))) => {
                let ids = ids.split_whitespace().take_while(|id| !id.starts_with('#'));
                let ids: Vec<Sym> = ids.map(|id| draft.id(id)).collect();
                for &id in &ids {
                    draft.add_text(id, attr, value.trim(), &line.origin);
                    if attr == Sym::CLS {
                        let classes = draft.id(value);
                        draft
                            .listed_classes
                            .entry(id)
                            .or_default()
                            .push((classes, line.origin.clone()));
                    }
                }
                return ids;
            }
            _ => {
                // The lines below may belong to a key that this one failed to open.
                self.key = open;
                let expected = "expected `key:`, or under it an indented `value: id id`";
                draft.malformed_about(line, expected, None);
            }
        }
        Vec::new()
    }
}
