//! The vectors that a dump holds.

use super::SOURCE_WORDS;
use super::pages::{IndexRecord, Pages, Product};
use crate::model::{Name, name};
use crate::sources::import::access_lists::{TEXT_WORDS, resembling};
use crate::sources::table::{JsonFile, json};
use crate::sources::{Files, ReadError};
use crate::support::Progress;

/// A shorter list of numbers among a record's fields is something else, such as its pages.
const FEWEST_NUMBERS: usize = 32;

pub type NumberLists = Vec<Vec<f32>>;

/// Read from its own fields alone, so that no other record can change it.
pub struct VectorRecord {
    pub id: Name,
    /// What an import puts before an id that another source has too.
    pub product: &'static str,
    /// The id or address of the document that it was cut from.
    pub source: Option<Name>,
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
    let mut records = Vec::new();
    for file in files.all() {
        progress.advance(1)?;
        let Some(product) = Product::of_file(file)? else { continue };
        let dump = JsonFile::read(file, "export it again")?;
        let mut pages = Pages::default();
        pages.add(&dump)?;
        for record in &pages.entries {
            progress.check()?;
            records.push(read_record(record, product, dimensions));
        }
    }
    Ok(records)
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
    let field = |words| resembling(&fields, words).into_iter().find_map(|it| record.text(it));
    let described = VectorRecord {
        id: record.id.clone(),
        product: product.id,
        source: field(SOURCE_WORDS).map(|it| name(&it)).filter(|it| !it.is_empty()),
        text: field(TEXT_WORDS).unwrap_or_default().into(),
        other_length: others.iter().map(Vec::len).max(),
    };
    (described, vectors)
}
