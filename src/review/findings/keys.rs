//! The short form in which a review remembers the ids of its items.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::support::hash::Hasher;

/// The start of an id's hash, which is shorter than most ids and does not give them away.
pub type Key = [u8; 6];

pub fn of(id: &str) -> Key {
    let mut hasher = Hasher::default();
    hasher.add(id);
    let digest = hasher.finish();
    std::array::from_fn(|at| digest[at])
}

pub fn written(keys: &[Key]) -> String {
    BASE64_STANDARD.encode(keys.as_flattened())
}

pub fn read(written: &str) -> Vec<Key> {
    BASE64_STANDARD.decode(written).unwrap_or_default().as_chunks().0.to_vec()
}
