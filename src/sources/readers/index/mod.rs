//! Dumps of search and vector indexes: what the index would serve, which the source may not allow.

mod access;
mod pages;
#[cfg(test)]
mod tests;
mod vectors;

use std::collections::BTreeMap;

use indexmap::IndexSet;

use crate::model::import::{ImportReport, Question};
use crate::model::{Doc, Gap, Group, Inherit, Name, Origin, Problem, name};
use crate::sources::import::access_lists::{TEXT_WORDS, TITLE_WORDS, ask_for_field, resembling};
use crate::sources::import::fields::KnownFields;
use crate::sources::import::manifest::{FetchManifest, is_manifest};
use crate::sources::import::{Account, Batch, ClaimedFile, Intake, Reader, Role, mapping};
use crate::sources::table::{JsonFile, json};
use crate::sources::{Files, ReadError};
use crate::support::Progress;
use pages::{IndexRecord, Pages, Product};
pub use vectors::{VectorRecord, read_vectors};

pub const READER: Reader = Reader {
    fields: FIELDS,
    ..Reader::new(|start| Product::of(&start.json).map(|product| product.kind), read)
};

const FIELDS: KnownFields = KnownFields {
    used: "",
    harmless: &[(
        "excluded_embed_metadata_keys excluded_llm_metadata_keys",
        "LlamaIndex lists there what it leaves out of a prompt",
    )],
};

/// Fields that number the records of one document.
const POSITION_WORDS: &str = "chunkindex chunkidx chunknumber chunknum chunkno chunkseq";

/// A dump by itself, to be compared with a knowledge base.
#[derive(Default)]
pub struct Dump {
    /// One for each indexed record, with its source document as `parent` and its revision as
    /// `version`. Its `rule` names principals as the dump spells them.
    pub entries: Vec<Doc>,
    /// One for each of `entries`.
    pub extras: Vec<Extras>,
    /// The groups that the dump defines itself, and the people whom they hold.
    pub groups: Vec<Group>,
    pub identities: Vec<Account>,
    /// False if pages are missing, so that the index may hold more.
    pub is_whole: bool,
    pub questions: Vec<Question>,
    pub assumptions: Vec<String>,
    pub problems: Vec<Problem>,
    pub gaps: Vec<Gap>,
}

/// What a record holds besides its text and its lists.
#[derive(Default)]
pub struct Extras {
    /// Every other field that holds text, with that text.
    pub texts: Vec<(Name, String)>,
    /// Its number among the records of its document.
    pub position: Option<u64>,
}

/// One product's records.
struct Index {
    batch: Batch,
    is_whole: bool,
    lacks_identities: bool,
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
    let mut dump = Dump::default();
    let mut claims = Vec::new();
    for file in files.all() {
        match Product::of_file(file)? {
            Some(product) => claims.push(ClaimedFile { file, kind: product.kind }),
            None if file.name.ends_with(mapping::FILE_NAME) => {}
            None if is_manifest(file) => {
                intake.gaps.extend(FetchManifest::read(file)?.gaps(file, files))
            }
            None => intake.skip(file, "it is no page of an index dump"),
        }
    }
    dump.is_whole = intake.gaps.is_empty();
    intake.begin(claims, FIELDS);
    if intake.claims.is_empty() {
        let products = Product::ALL.map(|product| product.title).join(", ");
        let message = format!("holds no index dump; Sightline reads dumps of {products}");
        return Err(Origin::whole(files.name()).error(message).into());
    }
    for product in Product::ALL {
        let Some(Index { batch, is_whole, .. }) =
            read_product(&mut intake, product, Some(&mut dump.extras))?
        else {
            continue;
        };
        dump.is_whole &= is_whole;
        dump.assumptions.extend(batch.assumptions);
        dump.entries.extend(batch.docs.into_iter().filter(|doc| !doc.container));
        dump.groups.extend(batch.groups.into_values());
        dump.identities.extend(batch.accounts.into_values());
    }
    let (report, problems, gaps) = intake.finish();
    Ok(Dump { questions: report.questions, problems, gaps, ..dump })
}

fn read(intake: &mut Intake) -> Result<Vec<Batch>, ReadError> {
    let mut batches = Vec::new();
    for product in Product::ALL {
        let Some(Index { mut batch, lacks_identities, .. }) = read_product(intake, product, None)?
        else {
            continue;
        };
        if lacks_identities {
            let why =
                "the connector's identities, which say who holds each entry, were not exported";
            batch.missing(why, "a dump of the index .search-acl-filter-INDEX");
        }
        batches.push(batch);
    }
    Ok(batches)
}

/// `extras`, if it is given, gets one entry for each record.
fn read_product(
    intake: &mut Intake,
    product: Product,
    mut extras: Option<&mut Vec<Extras>>,
) -> Result<Option<Index>, ReadError> {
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
    batch.origin = first.origin();
    let cut = pages.cut();
    if let Some(cut) = &cut {
        let why = "the dump is cut short, so some records are not here at all";
        batch.omit(why, "every page of the dump".into());
        let message = format!("{why}: {cut}; save every page, as the guide to index dumps shows");
        intake.warn_of_gap("cut short", first.origin().warning(message));
    } else if !pages.states_its_end {
        batch.assume(
            "The dump holds every record of the index; it gives no total and marks no last page.",
        );
    }
    if let Some(identity) = pages.identities.first().filter(|_| !pages.has_every_identity()) {
        let message = "the connector's identities are cut short; save every page of them";
        intake.warn_of_gap("identities cut short", identity.origin.warning(message));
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
        extras.iter_mut().for_each(|all| all.push(layout.extras(entry, &lists)));
    }
    access::report_disagreements(&batch.docs, &mut intake.problems);
    add_source_documents(&mut batch);
    Ok(Some(Index { batch, is_whole: cut.is_none(), lacks_identities: lists.lacks_identities() }))
}

/// Which field holds what.
struct Layout {
    text: Option<String>,
    title: Option<String>,
    source: Option<String>,
    revision: Option<String>,
    position: Option<String>,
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
            position: resembling(fields, POSITION_WORDS).first().map(|&field| field.into()),
        }
    }

    fn extras(&self, entry: &IndexRecord, lists: &access::Lists) -> Extras {
        let others = entry
            .fields
            .iter()
            .filter(|(path, _)| self.text.as_deref() != Some(path) && !lists.reads(path));
        let texts = others.filter_map(|(path, value)| Some((path.clone(), texts_in(value)?)));
        let position = self.position.as_ref().and_then(|field| entry.text(field)?.parse().ok());
        Extras { texts: texts.collect(), position }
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

/// The strings in a JSON value, a line for each. `None` if it has none, as a vector has not.
fn texts_in(value: &str) -> Option<String> {
    if let Some(text) = json::string(value) {
        return Some(text.into());
    }
    let value: serde_json::Value =
        serde_json::from_str(Some(value).filter(|it| it.contains('"'))?).ok()?;
    let (mut pending, mut texts) = (vec![&value], Vec::new());
    while let Some(value) = pending.pop() {
        texts.extend(value.as_str());
        pending.extend(value.as_array().into_iter().flatten().rev());
        pending.extend(value.as_object().into_iter().flat_map(|fields| fields.values()));
    }
    Some(texts.join("\n"))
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
