//! Dumps of search and vector indexes: what the index would serve, which the source may not allow.

mod access;
mod pages;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use indexmap::IndexSet;

use super::lists::{TEXT_WORDS, TITLE_WORDS, ask_for_field};
use super::vendors::{Batch, Reader, Reading, Role};
use super::{File, Files, ReadError};
use crate::model::import::{ImportReport, Question};
use crate::model::{Doc, Group, Inherit, Name, Origin, Problem, name};
use crate::support::Progress;
use pages::{Entry, Pages, Product};

pub const READER: Reader = Reader {
    recognises: |sample| Product::of(&sample.json).map(|product| product.kind),
    by_name: &[],
    connects: false,
    read,
};

/// A dump by itself, to be compared with a knowledge base.
#[derive(Default)]
pub struct Dump {
    /// One for each indexed record, with its source document as `parent` and its revision as
    /// `version`. Its `rule` names principals as the dump spells them.
    pub entries: Vec<Doc>,
    /// The groups that the dump defines itself.
    pub groups: Vec<Group>,
    /// False if pages are missing, so that the index may hold more.
    pub is_whole: bool,
    pub questions: Vec<Question>,
    pub assumptions: Vec<String>,
    pub problems: Vec<Problem>,
}

/// `choices` answer [`Dump::questions`] by key.
pub fn read_dump(
    files: &Files,
    choices: &BTreeMap<String, String>,
    progress: &Progress,
) -> Result<Dump, ReadError> {
    let mut report = ImportReport::default();
    report.mapping.choices.clone_from(choices);
    let mut reading = Reading::new(files, None, report, progress);
    let mut dump = Dump { is_whole: true, ..Dump::default() };
    let mut found = Vec::new();
    for file in files.all() {
        found.extend(Product::of_file(file)?.map(|product| (product, file)));
    }
    if found.is_empty() {
        let products = Product::ALL.map(|product| product.title).join(", ");
        let message = format!("holds no index dump; Sightline reads dumps of {products}");
        return Err(Origin::whole(files.name()).error(message).into());
    }
    for product in Product::ALL {
        let files: Vec<_> = found.iter().filter(|(of, _)| *of == product).map(|it| it.1).collect();
        let Some((batch, is_whole)) = read_product(&mut reading, product, &files)? else {
            continue;
        };
        dump.is_whole &= is_whole;
        dump.assumptions.extend(batch.assumptions);
        dump.entries.extend(batch.docs.into_iter().filter(|doc| !doc.container));
        dump.groups.extend(batch.groups.into_values());
    }
    let (report, problems) = reading.finish();
    Ok(Dump { questions: report.questions, problems, ..dump })
}

fn read(reading: &mut Reading) -> Result<Vec<Batch>, ReadError> {
    let mut batches = Vec::new();
    for product in Product::ALL {
        let files = reading.files_of(product.kind);
        batches.extend(read_product(reading, product, &files)?.map(|(batch, _)| batch));
    }
    Ok(batches)
}

/// The batch, and whether the dump is whole.
fn read_product(
    reading: &mut Reading,
    product: Product,
    files: &[&File],
) -> Result<Option<(Batch, bool)>, ReadError> {
    if files.is_empty() {
        return Ok(None);
    }
    reading.progress.begin(format!("Reading each {}", product.kind), files.len())?;
    let texts: Vec<_> = files.iter().map(|file| file.text()).collect();
    let mut pages = Pages::default();
    for (file, text) in files.iter().zip(&texts) {
        let added = text.as_ref().map_err(Problem::clone).and_then(|text| pages.add(file, text));
        if let Err(problem) = added {
            pages.is_torn = true;
            reading.fail(problem);
        }
        reading.progress.advance(1)?;
    }
    let mut batch = Batch::new(product.id, product.title, Role::Borrower);
    if !pages.is_whole() {
        let why = "the dump is cut short, so some records are not here at all";
        batch.missing(why, "every page of the dump");
        reading.problems.push(files[0].origin().warning(format!("{why}; save every page")));
    }
    let fields = pages.entries.iter().flat_map(|entry| &entry.fields);
    let fields: IndexSet<_> = fields.map(|(path, _)| path.as_str()).collect();
    let fields: Vec<_> = fields.into_iter().collect();
    let mut lists = access::Lists::ask(reading, &mut batch, product, &pages, &fields);
    let layout = Layout::ask(reading, product, &fields);
    for entry in &pages.entries {
        reading.progress.check()?;
        let mut doc = layout.doc(entry);
        lists.apply(entry, &mut doc, reading, &mut batch);
        batch.docs.push(doc);
    }
    access::report_disagreements(&batch.docs, &mut reading.problems);
    add_source_documents(&mut batch);
    Ok(Some((batch, pages.is_whole())))
}

/// Which field holds what.
struct Layout {
    text: Option<String>,
    title: Option<String>,
    source: Option<String>,
    revision: Option<String>,
}

impl Layout {
    fn ask(reading: &mut Reading, product: Product, fields: &[&str]) -> Self {
        const SOURCE_WORDS: &str =
            "docid documentid sourceid parentid source refdocid sourcefile filepath";
        let mut ask = |key, holds: &str, words| {
            let prompt = format!("Which field holds {holds}?");
            ask_for_field(reading, format!("{}.{key}", product.id), &prompt, fields, words)
        };
        Self {
            text: ask("text", "a record's text", TEXT_WORDS),
            title: ask("title", "a record's title", TITLE_WORDS),
            source: ask(
                "source",
                "the id of the document that a record was cut from",
                SOURCE_WORDS,
            ),
            revision: ask("revision", "that document's revision", "revision version rev"),
        }
    }

    fn doc(&self, entry: &Entry) -> Doc {
        let text = |field: &Option<String>| entry.text(field.as_ref()?);
        let short = |field| text(field).map(|text| name(&text)).filter(|text| !text.is_empty());
        let mut doc = Doc { origin: entry.origin.clone(), ..Doc::new(entry.id.clone()) };
        doc.parent = short(&self.source).filter(|source| *source != entry.id);
        doc.content.title = short(&self.title);
        doc.content.version = short(&self.revision);
        doc.content.text = text(&self.text).unwrap_or_default().into();
        doc.access.inherit = Inherit::Replace;
        doc
    }
}

/// Each source document becomes a folder of its records. It grants nothing.
fn add_source_documents(batch: &mut Batch) {
    let mut known: rustc_hash::FxHashSet<Name> =
        batch.docs.iter().map(|doc| doc.id.clone()).collect();
    let folder = |doc: &Doc| {
        let id = doc.parent.clone().filter(|id| known.insert(id.clone()))?;
        Some(Doc { container: true, origin: doc.origin.clone(), ..Doc::new(id) })
    };
    let folders: Vec<_> = batch.docs.iter().filter_map(folder).collect();
    batch.docs.extend(folders);
}
