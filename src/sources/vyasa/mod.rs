//! Vyasa packs and their `kg.index`. `docs/graphs.md` is the reference.
//!
//! A pack compiles to facts, and the facts to ordinary records: people and roles are users, roles
//! and classes are groups, and a node is a doc that its classes may read.

mod attrs;
mod context;
mod draft;
mod edges;
mod guards;
mod index;
mod labels;
mod lines;
mod nodes;
mod schema;
mod viewers;
mod views;

#[cfg(test)]
mod tests;

pub use index::write_index;

use std::sync::Arc;

use super::account::{Account, Accounted};
use super::table::Choices;
use super::{File, Files, ReadError, native};
use crate::model::{Origin, Records};
use crate::support::Progress;
use draft::Draft;
use lines::Lines;
use schema::Manifest;

const SCHEMA: &str = "kg.schema";
const NODES: &str = "kg.nodes";
const ATTRS: &str = "kg.attrs";
const EDGES: &str = "kg.edges";
const PALETTE: &str = "kg.palette";

pub fn recognises(files: &Files) -> bool {
    is_pack(files) || index_file(files).is_some()
}

pub fn read(files: &Files, choices: &Choices, progress: &Progress) -> Result<Accounted, ReadError> {
    let mut reader = Reader { files, progress, draft: Draft::default(), used: Vec::new() };
    let mut records = Records::default();
    if is_pack(files) {
        records.name = reader.pack()?.title;
    } else if let Some(file) = index_file(files) {
        reader.file(file, index::read)?;
    }
    progress.begin("Working out classes", 0)?;
    let (mut draft, used) = (reader.draft, reader.used);
    draft.derive_schema();
    viewers::read(&mut draft, &mut records);
    let subjects = labels::read(&draft, &mut records);
    if draft.classes.is_empty() {
        records.problems.push(Origin::whole(files.name()).warning(
            "declares no classes, so nobody sees anything; add an @acl section, or look with --unmasked",
        ));
    }
    records.problems.append(&mut draft.problems);
    draft.pack.usual_lenses = views::usual(&draft.pack);
    records.fact_log = Some(Arc::new(guards::finish(draft, &subjects)));
    records.how_to_grant = Some(|node, person| {
        format!("Give {node} a class that {person} holds, or grant one of its own in @acl.")
    });
    let mut account = match is_pack(files) || files.all().len() > 1 {
        true => native::read_checks(files, &mut records, progress)?,
        false => Account::default(),
    };
    used.iter().for_each(|file| account.used(file));
    Ok(account.close(files, choices, records))
}

fn is_pack(files: &Files) -> bool {
    [SCHEMA, NODES, ATTRS, EDGES].iter().any(|name| files.get(name).is_some())
}

fn index_file(files: &Files) -> Option<&File> {
    match files.all() {
        [only] if only.name.ends_with(".index") || index::looks_like_one(only) => Some(only),
        _ => files.get("kg.index"),
    }
}

struct Reader<'a> {
    files: &'a Files,
    progress: &'a Progress,
    draft: Draft,
    used: Vec<File>,
}

impl Reader<'_> {
    fn pack(&mut self) -> Result<Manifest, ReadError> {
        if self.files.get(self.files.name()).is_some() {
            let message = "is one file of a pack; open the folder that holds it";
            return Err(Origin::whole(self.files.name()).error(message).into());
        }
        let mut manifest = Manifest::default();
        self.named(SCHEMA, |draft, lines| manifest = schema::read(draft, lines))?;
        for name in self.with_those_named(NODES, &manifest.node_files) {
            self.named(&name, nodes::read)?;
        }
        for name in self.with_those_named(ATTRS, &manifest.attr_files) {
            self.named(&name, attrs::read_file)?;
        }
        let mut edge_files = self.with_those_named(EDGES, &manifest.edge_files);
        let beside = self.ending_in(".edges").filter(|name| !edge_files.contains(name));
        edge_files.extend(beside.collect::<Vec<_>>());
        for name in edge_files {
            self.named(&name, |draft, lines| edges::read_file(draft, lines, &*name == EDGES))?;
        }
        for name in self.ending_in(".context").collect::<Vec<_>>() {
            self.named(&name, context::read)?;
        }
        if let Some(file) = self.files.get(manifest.palette.as_deref().unwrap_or(PALETTE)) {
            self.used.push(file.clone());
            match views::palette(&file.text()?) {
                Ok(palette) => self.draft.pack.palette = palette,
                Err(error) => {
                    self.draft.problems.push(file.origin().warning(format!(
                        "is not a palette, so the usual colours are used: {error}"
                    )))
                }
            }
        }
        Ok(manifest)
    }

    /// The usual file, then the others that the schema names.
    fn with_those_named(&mut self, usual: &str, named: &[(Arc<str>, Origin)]) -> Vec<Arc<str>> {
        let mut names = indexmap::IndexSet::from([Arc::from(usual)]);
        for (name, origin) in named {
            // A pack need not have edges, but the attributes that it names may hold its classes.
            let is_needed = names.insert(name.clone()) || usual == ATTRS;
            if is_needed && self.files.get(name).is_none() {
                self.draft.damage(origin.error(format!(
                    "{name:?} is not in the pack; add the file or correct its name"
                )));
            }
        }
        names.into_iter().collect()
    }

    fn ending_in(&self, ending: &str) -> impl Iterator<Item = Arc<str>> {
        let names = self.files.all().iter().map(|file| file.name.clone());
        names.filter(move |name| {
            name.ends_with(ending) && !name.contains('/') && !name.starts_with('.')
        })
    }

    /// Every file of a pack is optional.
    fn named(&mut self, name: &str, read: impl FnOnce(&mut Draft, Lines)) -> Result<(), ReadError> {
        self.files.get(name).map_or(Ok(()), |file| self.file(file, read))
    }

    fn file(&mut self, file: &File, read: impl FnOnce(&mut Draft, Lines)) -> Result<(), ReadError> {
        self.progress.begin(format!("Reading {}", file.name), 0)?;
        self.used.push(file.clone());
        if file.is_blank() && [ATTRS, SCHEMA].contains(&&*file.name) {
            self.draft.damage(file.origin().error(
                "is empty, as if saving it had failed; restore it, or put a # comment in it",
            ));
        }
        let text = file.text()?;
        let text = if text.contains('\n') { text } else { text.replace('\r', "\n") };
        read(&mut self.draft, Lines::new(&file.name, &text));
        Ok(())
    }
}
