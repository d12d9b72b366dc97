//! Dumps of search and vector indexes: what the index would serve, which the source may not allow.

mod access;
mod pages;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use indexmap::IndexSet;

use crate::model::import::{ImportReport, Question};
use crate::model::{Doc, Group, Inherit, Name, Origin, Problem, name};
use crate::sources::import::access_lists::{TEXT_WORDS, TITLE_WORDS, ask_for_field};
use crate::sources::import::{Batch, ClaimedFile, Intake, Reader, Role};
use crate::sources::table::JsonFile;
use crate::sources::{Files, ReadError};
use crate::support::Progress;
use pages::{IndexRecord, Pages, Product};

pub const READER: Reader =
    Reader::new(|start| Product::of(&start.json).map(|product| product.kind), read);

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
    let mut intake = Intake::new(files, None, report, progress);
    let mut dump = Dump { is_whole: true, ..Dump::default() };
    for file in files.all() {
        intake.claims.extend(Product::of_file(file)?.map(|it| ClaimedFile { file, kind: it.kind }));
    }
    if intake.claims.is_empty() {
        let products = Product::ALL.map(|product| product.title).join(", ");
        let message = format!("holds no index dump; Sightline reads dumps of {products}");
        return Err(Origin::whole(files.name()).error(message).into());
    }
    for product in Product::ALL {
        let Some((batch, is_whole)) = read_product(&mut intake, product)? else {
            continue;
        };
        dump.is_whole &= is_whole;
        dump.assumptions.extend(batch.assumptions);
        dump.entries.extend(batch.docs.into_iter().filter(|doc| !doc.container));
        dump.groups.extend(batch.groups.into_values());
    }
    let (report, problems) = intake.finish();
    Ok(Dump { questions: report.questions, problems, ..dump })
}

fn read(intake: &mut Intake) -> Result<Vec<Batch>, ReadError> {
    let mut batches = Vec::new();
    for product in Product::ALL {
        batches.extend(read_product(intake, product)?.map(|(batch, _)| batch));
    }
    Ok(batches)
}

/// The batch, and whether the dump is whole.
fn read_product(intake: &mut Intake, product: Product) -> Result<Option<(Batch, bool)>, ReadError> {
    let Some(&first) = intake.files_of(product.kind).first() else { return Ok(None) };
    let mut dumps = Vec::new();
    let unread = intake.each_file(product.kind, |file| {
        JsonFile::read(file, "export it again").map(|json| dumps.push(json))
    })?;
    let mut pages = Pages::default();
    pages.is_torn = unread.is_some();
    for json in &dumps {
        if let Err(problem) = pages.add(json) {
            pages.is_torn = true;
            intake.fail(problem);
        }
        intake.progress.check()?;
    }
    let mut batch = Batch::new(product.id, product.title, Role::Borrower);
    if !pages.is_whole() {
        let why = "the dump is cut short, so some records are not here at all";
        batch.missing(why, "every page of the dump");
        intake.problems.push(first.origin().warning(format!("{why}; save every page")));
    }
    let fields = pages.entries.iter().flat_map(|entry| &entry.fields);
    let fields: IndexSet<_> = fields.map(|(path, _)| path.as_str()).collect();
    let fields: Vec<_> = fields.into_iter().collect();
    let mut lists = access::Lists::ask(intake, &mut batch, product, &pages, &fields);
    let layout = Layout::ask(intake, product, &fields);
    for entry in &pages.entries {
        intake.progress.check()?;
        let mut doc = layout.doc(entry);
        lists.apply(entry, &mut doc, intake, &mut batch);
        batch.docs.push(doc);
    }
    access::report_disagreements(&batch.docs, &mut intake.problems);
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
    fn ask(intake: &mut Intake, product: Product, fields: &[&str]) -> Self {
        const SOURCE_WORDS: &str =
            "docid documentid sourceid parentid source refdocid sourcefile filepath";
        let mut ask = |key, holds: &str, words| {
            let prompt = format!("Which field holds {holds}?");
            ask_for_field(intake, format!("{}.{key}", product.id), &prompt, fields, words)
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

    fn doc(&self, entry: &IndexRecord) -> Doc {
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
