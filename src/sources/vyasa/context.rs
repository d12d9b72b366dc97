//! A `*.context` file: one step of the log's time, with its slides, attributes and edges.

use std::collections::BTreeMap;

use super::attrs::AttributeList;
use super::draft::Draft;
use super::edges::EdgeList;
use super::lines::{Line, Lines, pairs};
use crate::model::facts::{Fact, Sym, split_list};
use crate::model::{Name, Origin};

const SECTIONS: [&str; 3] = ["attrs", "edges", "slides"];

enum Section {
    Head,
    Attrs(AttributeList),
    Edges(EdgeList),
    Slides { open: Option<Sym> },
    Unknown,
}

struct Context<'a> {
    draft: &'a mut Draft,
    id: Sym,
    /// Every id that a section names, and where it is first named.
    present: BTreeMap<Name, (Sym, Origin)>,
}

pub fn read(draft: &mut Draft, mut lines: Lines) {
    let Some(first) = lines.next() else { return };
    match header(draft, &first) {
        Ok(id) => Context { draft, id, present: BTreeMap::new() }.body(lines),
        Err(expected) => {
            let problem = draft.malformed_edge(&first, &format!("{expected}; the file is skipped"));
            if lines.any(|line| line.text.contains("op=")) {
                draft.lost_retraction.get_or_insert_with(|| problem.clone());
            }
            draft.lost_label.get_or_insert(problem);
        }
    }
    draft.stamp = None;
}

fn header(draft: &mut Draft, line: &Line) -> Result<Sym, &'static str> {
    const EXPECTED: &str = "expected `@context id=ID seq=NUMBER`";
    let Some(("context", fields)) = line.section() else { return Err(EXPECTED) };
    let fields = pairs(fields)?;
    let field = |key| fields.iter().find(|pair| pair.key == key).map(|pair| pair.text());
    let id = draft.id(&field("id").filter(|id| !id.is_empty()).ok_or(EXPECTED)?);
    let seq = field("seq").filter(|seq| seq.parse::<i64>().is_ok()).ok_or(EXPECTED)?;
    if !draft.declared.insert(id) {
        return Err("a node or another context has this id");
    }
    draft.stamp = Some(id);
    let kind = Some("context".into());
    for (attr, value) in [
        (Sym::SEQ, Some(seq)),
        (Sym::LABEL, field("label")),
        (Sym::KIND, kind),
        (Sym::CLS, field("cls")),
    ] {
        value.inspect(|value| draft.add_text(id, attr, value, &line.origin));
    }
    Ok(id)
}

impl Context<'_> {
    fn body(mut self, mut lines: Lines) {
        let mut section = Section::Head;
        while let Some(line) = lines.next() {
            if let Some((name, _)) = line.section() {
                let next = self.open(&line, name);
                self.close(std::mem::replace(&mut section, next));
                continue;
            }
            match &mut section {
                Section::Head => match lines.attribute(&line) {
                    Some((key, value)) => self.add_text(self.id, key, &value, &line),
                    None => self.draft.malformed(&line, "expected key=value or a section"),
                },
                Section::Attrs(list) => {
                    let ids = list.line(self.draft, &line);
                    ids.into_iter().for_each(|id| self.mark(id, &line.origin));
                }
                Section::Edges(list) => list.line(self.draft, &mut lines, line),
                Section::Slides { open } => *open = self.slide_line(*open, &mut lines, &line),
                Section::Unknown => self.draft.skip(&line),
            }
        }
        self.close(section);
        for (id, origin) in self.present.into_values() {
            self.draft.add(Fact::text(id, Sym::PRESENT, Sym::TRUE), &origin);
        }
    }

    fn open(&mut self, line: &Line, name: &str) -> Section {
        match name {
            "attrs" => Section::Attrs(AttributeList::default()),
            "edges" => Section::Edges(EdgeList::default()),
            "slides" => Section::Slides { open: None },
            "context" => {
                self.draft.malformed(line, "a file holds one context");
                Section::Unknown
            }
            _ => {
                self.draft.unknown_section(line, name, &SECTIONS);
                Section::Unknown
            }
        }
    }

    fn close(&mut self, section: Section) {
        let Section::Edges(list) = section else { return };
        for (edge, origin) in list.finish(self.draft) {
            self.draft.add(edge, &origin);
            self.mark(edge.entity, &origin);
            self.mark(edge.value, &origin);
        }
    }

    /// Returns the slide that is open after this line.
    fn slide_line<'a>(
        &mut self,
        open: Option<Sym>,
        lines: &mut Lines<'a>,
        line: &Line<'a>,
    ) -> Option<Sym> {
        match (lines.attribute(line), line.heading(), open) {
            (Some(("nodes", ids)), _, Some(slide)) => {
                for id in split_list(&ids) {
                    let node = self.draft.id(&id);
                    self.draft.add(Fact::edge(slide, Sym::SHOWS, node), &line.origin);
                    self.mark(node, &line.origin);
                }
            }
            (Some(("desc" | "description", text)), _, Some(slide)) => {
                self.add_text(slide, "desc", &text, line);
            }
            (Some(("cls", classes)), _, Some(slide)) => self.add_text(slide, "cls", &classes, line),
            (Some(_), _, Some(_)) => {}
            (None, Some((id, title)), _) => {
                let slide = self.draft.id(&format!("{}:{id}", self.draft.name(self.id)));
                self.draft.add(Fact::text(slide, Sym::KIND, Sym::SLIDE), &line.origin);
                self.draft.add(Fact::edge(slide, Sym::SLIDE_OF, self.id), &line.origin);
                self.add_text(slide, "title", title, line);
                return Some(slide);
            }
            _ => {
                self.draft.malformed(line, "expected `id: Title`, or under it key=value");
                return None;
            }
        }
        open
    }

    fn add_text(&mut self, entity: Sym, key: &str, value: &str, line: &Line) {
        let attr = self.draft.id(key);
        self.draft.add_text(entity, attr, value, &line.origin);
    }

    fn mark(&mut self, id: Sym, origin: &Origin) {
        self.present.entry(self.draft.name(id).clone()).or_insert_with(|| (id, origin.clone()));
    }
}
