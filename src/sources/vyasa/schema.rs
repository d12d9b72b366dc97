//! `kg.schema`: relations, defaults and access rules, which become facts, and the rest, which does not.

use std::sync::Arc;

use super::draft::Draft;
use super::lines::{Line, Lines, first_word, is_key, pairs};
use super::views::{Views, file_names};
use crate::model::facts::{Fact, Sym, split_list};
use crate::model::{Name, Origin};

/// What the schema says about the pack's other files.
#[derive(Default)]
pub struct Manifest {
    pub title: Option<Name>,
    pub node_files: Vec<(Arc<str>, Origin)>,
    pub attr_files: Vec<(Arc<str>, Origin)>,
    pub edge_files: Vec<(Arc<str>, Origin)>,
    pub palette: Option<Name>,
}

enum Section<'a> {
    Graph,
    Sources {
        alias: Option<&'a str>,
    },
    Relations,
    Defaults {
        attr: Sym,
        is_announced: bool,
    },
    Acl,
    Views,
    /// Known, and holds nothing that Sightline uses.
    Unused,
    Unknown,
}

const SECTIONS: [&str; 8] =
    ["graph", "sources", "relations", "status_defaults", "acl", "views", "slides", "grammar"];

pub fn read(draft: &mut Draft, mut lines: Lines) -> Manifest {
    let (mut manifest, mut views) = (Manifest::default(), Views::default());
    let mut section = None;
    while let Some(line) = lines.next().map(Line::uncommented) {
        if let Some((name, rest)) = line.section() {
            section = Some(open(draft, &line, name));
            if name == "graph" {
                manifest.settings(draft, &line, rest);
            } else if !rest.is_empty() && name == "acl" {
                acl(draft, &Line { text: rest, ..line });
            }
            continue;
        }
        match &mut section {
            None => draft.malformed(&line, "expected a section such as @graph first"),
            Some(Section::Graph) => match lines.attribute(&line) {
                // A block is a long caption or the like, for display only.
                Some((_, value)) if !line.text.ends_with(&*value) => {}
                _ => manifest.settings(draft, &line, line.text),
            },
            Some(Section::Sources { alias }) => match lines.attribute(&line) {
                Some((key, value)) => {
                    manifest.file(key, &value, &line.origin);
                    views.source(alias.filter(|_| line.indent > 0), key, &value);
                }
                None if line.indent == 0 => *alias = line.text.strip_suffix(':'),
                None => {}
            },
            Some(Section::Relations) => {
                let relation = draft.id(first_word(line.text).0);
                draft.add(Fact::text(relation, Sym::KIND, Sym::RELATION), &line.origin);
            }
            Some(Section::Defaults { attr, is_announced }) => match line.text.split_once('=') {
                Some((kind, value)) => {
                    if !std::mem::replace(is_announced, true) {
                        draft.add(Fact::text(*attr, Sym::IS_LIFECYCLE, Sym::TRUE), &line.origin);
                    }
                    let kind = draft.id(kind);
                    draft.add_text(kind, Sym::LIFECYCLE_DEFAULT, value.trim(), &line.origin);
                }
                None => drop(draft.malformed_edge(&line, "expected kind=value")),
            },
            Some(Section::Acl) => acl(draft, &line),
            Some(Section::Views) => views.line(&line),
            Some(Section::Unused | Section::Unknown) => {}
        }
    }
    draft.pack.lenses = views.into_lenses(&mut draft.problems);
    manifest
}

fn open<'a>(draft: &mut Draft, line: &Line, name: &str) -> Section<'a> {
    match (name, name.strip_suffix("_defaults")) {
        ("graph", _) => Section::Graph,
        ("sources", _) => Section::Sources { alias: None },
        ("relations", _) => Section::Relations,
        ("acl", _) => Section::Acl,
        ("views", _) => Section::Views,
        ("slides" | "grammar", _) => Section::Unused,
        (_, Some(attr)) => Section::Defaults { attr: draft.id(attr), is_announced: false },
        _ => {
            draft.unknown_section(line, name, &SECTIONS);
            Section::Unknown
        }
    }
}

impl Manifest {
    fn settings(&mut self, draft: &mut Draft, line: &Line, text: &str) {
        let pairs = pairs(text).unwrap_or_else(|expected| {
            let problem = draft.malformed_edge(line, expected);
            if text.contains("delta") {
                draft.lost_denial.get_or_insert(problem);
            }
            Vec::new()
        });
        for pair in pairs {
            match pair.key {
                "title" => self.title = Some(pair.text().into()),
                "fold_mode" => draft.add_text(Sym::GRAPH, Sym::FOLD_MODE, pair.value, &line.origin),
                key => self.file(key, pair.value, &line.origin),
            }
        }
    }

    fn file(&mut self, key: &str, names: &str, origin: &Origin) {
        let list = match key {
            "pool" | "nodes" => &mut self.node_files,
            "attrs" => &mut self.attr_files,
            "edges" => &mut self.edge_files,
            "palette" => return self.palette = Some(names.into()),
            _ => return,
        };
        list.extend(file_names(names).map(|name| (name.into(), origin.clone())));
    }
}

fn acl(draft: &mut Draft, line: &Line) {
    if let Some(facts) = acl_facts(draft, line.text) {
        return facts.into_iter().for_each(|fact| draft.add(fact, &line.origin));
    }
    let keyword = first_word(line.text).0.to_lowercase();
    if matches!(keyword.as_str(), "deny" | "revoke") {
        let problem =
            line.origin.error("a pack cannot deny; remove this line and the grant it opposes");
        draft.lost_denial.get_or_insert_with(|| Arc::new(problem.clone()));
        return draft.problems.push(problem);
    }
    draft.problems.push(line.origin.error(
        "cannot read this line: expected `classes=a,b`, `grant ROLE CLASS...` or `person NAME = ROLE`",
    ));
    if keyword != "grant" && keyword != "person" {
        // It may have declared a class. Nobody holds this one, so nobody holds every class.
        draft.classes.push(Name::default());
    }
}

fn acl_facts(draft: &mut Draft, text: &str) -> Option<Vec<Fact>> {
    let facts: Vec<Fact> = match first_word(text) {
        ("grant", rest) => {
            let mut words = rest.split_whitespace().map(|word| draft.id(word));
            let role = words.next()?;
            words.map(|target| Fact::edge(role, Sym::CAN_SEE, target)).collect()
        }
        ("person", rest) => {
            let (people, role) = rest.split_once(" = ")?;
            let role = draft.id(Some(role.trim()).filter(|role| !role.contains([' ', '\t', ',']))?);
            split_list(people)
                .map(|person| Fact::edge(draft.id(&person), Sym::ROLE, role))
                .collect()
        }
        _ => {
            let classes = text.strip_prefix("classes")?.trim_start().strip_prefix('=')?;
            let declare = |class: Name| Fact::text(draft.id(&class), Sym::KIND, Sym::ACL_CLASS);
            let is_list = split_list(classes).all(|class| class.split([':', '/']).all(is_key));
            is_list.then(|| split_list(classes).map(declare).collect())?
        }
    };
    (!facts.is_empty()).then_some(facts)
}
