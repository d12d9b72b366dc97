//! The vectors that a dump holds.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::pages::{IndexRecord, Pages, Product};
use crate::model::{Name, name};
use crate::sources::import::access_lists::{TEXT_WORDS, resembling};
use crate::sources::table::{JsonFile, json};
use crate::sources::{Files, ReadError};
use crate::support::Progress;

const SOURCE_WORDS: &str = "refdocid docid documentid sourceid source sourcefile filepath url \
    sourceurl weburl parentid";
/// A shorter list of numbers among a record's fields is something else, such as its pages.
const FEWEST_NUMBERS: usize = 32;

pub type NumberLists = Vec<Vec<f32>>;

/// Read from its own fields alone, so that no other record can change it.
#[derive(Clone)]
pub struct VectorRecord {
    pub id: Name,
    /// What an import puts before an id that another source has too.
    pub product: &'static str,
    /// Whatever may be the id or address of the document that it was cut from, likeliest first.
    pub sources: Vec<Name>,
    pub text: String,
    /// The length of a vector that another model must have made.
    pub other_length: Option<usize>,
}

/// Each record, with every list of exactly `dimensions` numbers, whatever its field is called.
pub fn read_vectors(
    files: &Files,
    dimensions: usize,
    progress: &Progress,
) -> Result<Vec<(VectorRecord, NumberLists)>, ReadError> {
    progress.begin("Reading the dump's vectors", files.all().len())?;
    let mut dumps = Vec::new();
    for file in files.all() {
        progress.advance(1)?;
        let file = match file.text() {
            Err(_) if Product::of_file(file)?.is_none() => continue,
            text => file.with_text(without_nan(text?)),
        };
        let Some(product) = Product::of_file(&file)? else { continue };
        dumps.push((product, file.origin(), JsonFile::read(&file, "export it again")?));
    }
    let mut records = Vec::new();
    for product in Product::ALL {
        let mut own = dumps.iter().filter(|(of, ..)| *of == product).peekable();
        let Some((_, first, _)) = own.peek() else { continue };
        let mut pages = Pages::default();
        own.try_for_each(|(.., dump)| pages.add(dump))?;
        // An item with only some of its chunks would be ranked as if it had them all.
        if let Some(cut) = pages.cut() {
            let remedy = "save every page in one folder, and name that";
            return Err(first.error(format!("the dump is cut short: {cut}; {remedy}")).into());
        }
        for record in &pages.entries {
            progress.check()?;
            records.push(read_record(record, product, dimensions));
        }
    }
    Ok(records)
}

/// Python writes `NaN` and `Infinity`, which JSON lacks. One record's must not spoil the others.
fn without_nan(text: String) -> String {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"("(?:[^"\\]|\\.)*")|NaN|-?Infinity"#).expect("a valid pattern")
    });
    if !text.contains("NaN") && !text.contains("Infinity") {
        return text;
    }
    TOKEN
        .replace_all(&text, |it: &Captures| it.get(1).map_or("null", |it| it.as_str()).to_owned())
        .into()
}

fn read_record(
    record: &IndexRecord,
    product: Product,
    dimensions: usize,
) -> (VectorRecord, NumberLists) {
    let numbers = |value: &str| {
        value.starts_with('[').then(|| serde_json::from_str::<Vec<f32>>(value).ok())?
    };
    let named = record.vector.and_then(|named| json::entries(named).ok());
    let apart = record.vector.into_iter().chain(named.into_iter().flatten().map(|it| it.1));
    let among_fields = record.fields.iter().filter_map(|(_, value)| numbers(value));
    let among_fields = among_fields.filter(|it| it.len() >= FEWEST_NUMBERS.min(dimensions));
    let lists = apart.filter_map(numbers).filter(|it| !it.is_empty()).chain(among_fields);
    let (vectors, others): (Vec<_>, Vec<_>) = lists.partition(|it| it.len() == dimensions);
    let fields: Vec<_> = record.fields.iter().map(|(path, _)| path.as_str()).collect();
    let values = |words| resembling(&fields, words).into_iter().filter_map(|it| record.text(it));
    let described = VectorRecord {
        id: record.id.clone(),
        product: product.id,
        sources: values(SOURCE_WORDS).map(|it| name(&it)).filter(|it| !it.is_empty()).collect(),
        text: values(TEXT_WORDS).find(|it| !it.trim().is_empty()).unwrap_or_default().into(),
        other_length: others.iter().map(Vec::len).max(),
    };
    (described, vectors)
}
