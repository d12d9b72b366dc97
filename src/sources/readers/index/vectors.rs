//! The vectors that a dump holds.

use super::pages::{Pages, Product};
use crate::model::{Name, Origin};
use crate::sources::table::{JsonFile, json};
use crate::sources::{Files, ReadError};
use crate::support::Progress;

/// A record's id, and its vectors.
pub type RecordVectors = (Name, Vec<Vec<f32>>);

/// Every list of exactly `dimensions` numbers, whatever its field is called. Records without one
/// are left out.
pub fn read_vectors(
    files: &Files,
    dimensions: usize,
    progress: &Progress,
) -> Result<Vec<RecordVectors>, ReadError> {
    progress.begin("Reading the dump's vectors", files.all().len())?;
    let (mut records, mut other_size) = (Vec::new(), 0);
    for file in files.all() {
        progress.advance(1)?;
        if Product::of_file(file)?.is_none() {
            continue;
        }
        let dump = JsonFile::read(file, "export it again")?;
        let mut pages = Pages::default();
        pages.add(&dump)?;
        for record in &pages.entries {
            progress.check()?;
            let named = record.vector.and_then(|named| json::entries(named).ok());
            let named = named.into_iter().flatten().map(|(_, value)| value);
            let fields = record.fields.iter().map(|(_, value)| &**value);
            let lists = record.vector.into_iter().chain(named).chain(fields);
            let lists = lists.filter(|value| value.starts_with('['));
            let lists = lists.filter_map(|list| serde_json::from_str::<Vec<f32>>(list).ok());
            let (own, others): (Vec<_>, Vec<_>) = lists.partition(|it| it.len() == dimensions);
            other_size = others.iter().map(Vec::len).fold(other_size, usize::max);
            records.extend((!own.is_empty()).then(|| (record.id.clone(), own)));
        }
    }
    let why = match other_size {
        _ if !records.is_empty() => return Ok(records),
        0 => "holds no vectors; dump the index again, and ask for them".into(),
        size => format!(
            "has vectors of {size} numbers, and the endpoint gives {dimensions}; name the model that made them"
        ),
    };
    Err(Origin::whole(files.name()).error(why).into())
}
