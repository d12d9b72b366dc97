//! A stand-in that needs no model: texts are close when they share words. The lab's vector faults
//! use it while search is by words.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::embedder::Embedder;
use super::error::EmbedError;
use crate::support::Progress;

const DIMENSIONS: usize = 256;
/// Words that begin with the same so many letters count as one.
const STEM: usize = 5;
const COMMON: [&str; 20] = [
    "and", "are", "can", "did", "does", "for", "from", "has", "have", "how", "that", "the", "this",
    "was", "what", "when", "which", "who", "will", "with",
];

pub struct HashedWords;

impl Embedder for HashedWords {
    fn identity(&self) -> String {
        "hashed words".into()
    }

    fn embed(&self, texts: &[String], _: &Progress) -> Result<Vec<Vec<f32>>, EmbedError> {
        Ok(texts.iter().map(|text| vector(&text.to_lowercase())).collect())
    }
}

/// The sum of a fixed random direction for each word.
fn vector(text: &str) -> Vec<f32> {
    let words = text.split(|c: char| !c.is_alphanumeric());
    let mut sum = vec![0.0; DIMENSIONS];
    for word in words.filter(|word| word.len() > 2 && !COMMON.contains(word)) {
        let stem: String = word.trim_end_matches('s').chars().take(STEM).collect();
        let mut random = fastrand::Rng::with_seed(FxBuildHasher.hash_one(stem));
        for block in sum.chunks_mut(64) {
            let signs = random.u64(..);
            for (bit, number) in block.iter_mut().enumerate() {
                *number += if signs >> bit & 1 == 1 { 1.0 } else { -1.0 };
            }
        }
    }
    sum
}
