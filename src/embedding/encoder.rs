//! A model, and every vector that is already known for it.

use std::fmt;
use std::hash::Hash;
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Condvar, LazyLock, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};

use super::dump::{DumpShortfall, DumpedVectors};
use super::embedder::Embedder;
use super::error::EmbedError;
use super::hashed::HashedWords;
use super::passages::Embeddable;
use super::similarity::{Vectors, dot, unit};
use super::store::VectorStore;
use crate::support::Progress;
use crate::support::hash::{self, Hasher};
use crate::support::text::count;

/// The most texts in one call of the model. Some servers take no more.
const BATCH: usize = 16;
const REQUESTS_AT_ONCE: usize = 8;
/// Less work than this is no stage of its own, and leaves the caller's stage on show.
const UNREPORTED: usize = 16;
/// Texts with nothing in common. They show what a model gives for "unrelated", and whether the
/// model behind a name is still the same.
const SAMPLE: [&str; 6] = [
    "The ferry leaves the harbour at dawn.",
    "Whisk two eggs into the flour.",
    "Which planet has the most moons?",
    "Invoices are payable within thirty days.",
    "She tuned the violin before the concert.",
    "How do I restart the printer?",
];

type Key = [u8; 32];

/// Cheap to clone, and equal only to its clones.
#[derive(Clone)]
pub struct Encoder(Arc<Shared>);

struct Shared {
    embedder: Box<dyn Embedder>,
    dimensions: usize,
    /// The cosine of unrelated texts.
    unrelated: f32,
    store: Option<VectorStore>,
    dumped: OnceLock<DumpedVectors>,
    memory: Mutex<Memory>,
    finished: Condvar,
}

#[derive(Default)]
struct Memory {
    known: FxHashMap<Key, Vectors>,
    under_way: FxHashSet<Key>,
}

/// The right to embed one content, so that two jobs never do the same work.
struct Claim<'a>(&'a Shared, Key);

impl Encoder {
    /// Tries the model on a few fixed sentences. With a `folder`, vectors are kept there.
    pub fn new(
        embedder: Box<dyn Embedder>,
        folder: Option<&Path>,
        progress: &Progress,
    ) -> Result<Self, EmbedError> {
        let sample = embedder.embed(&SAMPLE.map(String::from), progress)?;
        let dimensions = sample.first().map_or(0, Vec::len);
        let sample = joined(sample, dimensions)?;
        let rows: Vec<_> = sample.chunks(dimensions).collect();
        let pairs = (0..rows.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
        let cosines: Vec<_> = pairs.map(|(a, b)| dot(rows[a], rows[b])).collect();
        let unrelated = (cosines.iter().sum::<f32>() / cosines.len() as f32).clamp(0.0, 0.95);
        let model = hash::short(embedder.identity(), 32);
        let store = folder.map(|folder| VectorStore::open(folder, model, &sample)).transpose()?;
        let (dumped, memory, finished) = Default::default();
        let shared = Shared { embedder, dimensions, unrelated, store, dumped, memory, finished };
        Ok(Self(Arc::new(shared)))
    }

    /// One that needs no model, and for which texts are close when they share words.
    pub fn stand_in() -> &'static Self {
        static ENCODER: LazyLock<Encoder> = LazyLock::new(|| {
            Encoder::new(Box::new(HashedWords), None, &Progress::default()).expect("it cannot fail")
        });
        &ENCODER
    }

    /// An item that has vectors in this dump of the user's index is not embedded.
    pub(super) fn adopt(&self, dumped: DumpedVectors) {
        self.0.dumped.get_or_init(|| dumped);
    }

    /// What a dump, if one was given, lacks for the items with these ids.
    pub fn check_dump(
        &self,
        ids: &[&str],
        progress: &Progress,
    ) -> Result<DumpShortfall, EmbedError> {
        let Some(dumped) = self.0.dumped.get() else { return Ok(DumpShortfall::default()) };
        let lacking = dumped.lacking(ids)?;
        dumped.check_model(ids, |text, theirs| {
            let ours = self.question(text, progress)?;
            let cosines = theirs.chunks(ours.len()).map(|it| dot(it, &ours));
            Ok(self.closeness(cosines.fold(-1.0, f32::max)))
        })?;
        Ok(lacking)
    }

    /// A hash of the model's files, or of its address and name.
    pub fn fingerprint(&self) -> String {
        hash::short(self.0.embedder.identity(), 12)
    }

    pub fn dimensions(&self) -> usize {
        self.0.dimensions
    }

    pub fn is_remote(&self) -> bool {
        self.0.embedder.is_remote()
    }

    /// A cosine on a scale from 0 for unrelated texts to 1 for the same. Models differ widely in
    /// the first, so thresholds are set on this scale.
    pub fn closeness(&self, cosine: f32) -> f32 {
        (cosine - self.0.unrelated) / (1.0 - self.0.unrelated)
    }

    /// It is never written to disk.
    pub fn question(&self, text: &str, progress: &Progress) -> Result<Vectors, EmbedError> {
        Ok(self.each(1, |_| vec![text.trim().to_owned()], None, progress)?.remove(0))
    }

    /// For each item, a vector for each of its passages.
    pub fn items(
        &self,
        items: &[Embeddable],
        progress: &Progress,
    ) -> Result<Vec<Vectors>, EmbedError> {
        let dumped =
            |item: &Embeddable| self.0.dumped.get().map_or(Ok(None), |it| it.vectors(item.id));
        let dumped = items.iter().map(dumped).collect::<Result<Vec<_>, _>>()?;
        let new: Vec<_> = items.iter().zip(&dumped).filter(|(_, it)| it.is_none()).collect();
        let mut made = self.groups(new.len(), |at| new[at].0.texts(), progress)?.into_iter();
        Ok(dumped.into_iter().filter_map(|it| it.or_else(|| made.next())).collect())
    }

    /// For each of so many groups of texts, a vector a text. A group comes from one item.
    pub fn groups(
        &self,
        groups: usize,
        texts: impl Fn(usize) -> Vec<String> + Sync,
        progress: &Progress,
    ) -> Result<Vec<Vectors>, EmbedError> {
        self.each(groups, texts, self.0.store.as_ref(), progress)
    }

    /// The bytes of the item's text that its vector with this number stands for.
    pub fn extent(&self, item: &Embeddable, vector: usize) -> Range<usize> {
        let dumped = self.0.dumped.get().and_then(|dumped| dumped.extent(item, vector));
        dumped.unwrap_or_else(|| item.passages().swap_remove(vector))
    }

    fn each(
        &self,
        groups: usize,
        texts: impl Fn(usize) -> Vec<String> + Sync,
        store: Option<&VectorStore>,
        progress: &Progress,
    ) -> Result<Vec<Vectors>, EmbedError> {
        let (shared, mut missing, mut work) = (&*self.0, Vec::new(), 0);
        let results: Vec<OnceLock<Vectors>> = vec![OnceLock::new(); groups];
        for (at, result) in results.iter().enumerate() {
            progress.check()?;
            let texts = texts(at);
            let key = key_of(&texts);
            match shared.recall(&key, store) {
                Some(vectors) => drop(result.set(vectors)),
                None => {
                    work += texts.len();
                    missing.push((at, key));
                }
            }
        }
        let is_reported = work > UNREPORTED;
        if is_reported {
            progress.begin(format!("Embedding {}", count(work, "passage")), work)?;
        }
        let advance = |texts: usize| progress.advance(if is_reported { texts } else { 0 });
        let (next, failure) = (AtomicUsize::new(0), OnceLock::new());
        let worker = || {
            while let Some(&(at, key)) = missing.get(next.fetch_add(1, Relaxed))
                && failure.get().is_none()
            {
                match shared.make(key, &texts(at), store, &advance, progress) {
                    Ok(vectors) => drop(results[at].set(vectors)),
                    Err(error) => drop(failure.set(error)),
                }
            }
        };
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let workers = match missing.len() {
            few @ (0 | 1) => few,
            many => many.min(if self.is_remote() { REQUESTS_AT_ONCE } else { cores() }),
        };
        // Not on rayon's threads: one that waits there takes up other work, which may wait for it.
        std::thread::scope(|scope| (0..workers).for_each(|_| drop(scope.spawn(worker))));
        let whole = || Ok(results.into_iter().filter_map(OnceLock::into_inner).collect());
        failure.into_inner().map_or_else(whole, Err)
    }
}

impl Shared {
    fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn recall(&self, key: &Key, store: Option<&VectorStore>) -> Option<Vectors> {
        let known = self.memory().known.get(key).cloned();
        known.or_else(|| {
            let stored = store?.get(key)?.into();
            Some(self.memory().known.entry(*key).or_insert(stored).clone())
        })
    }

    fn make(
        &self,
        key: Key,
        texts: &[String],
        store: Option<&VectorStore>,
        advance: &dyn Fn(usize) -> Result<(), crate::support::Cancelled>,
        progress: &Progress,
    ) -> Result<Vectors, EmbedError> {
        let mut memory = self.memory();
        while memory.under_way.contains(&key) {
            progress.check()?;
            let woken = self.finished.wait_timeout(memory, Duration::from_millis(50));
            memory = woken.unwrap_or_else(PoisonError::into_inner).0;
        }
        if let Some(vectors) = memory.known.get(&key) {
            advance(texts.len())?;
            return Ok(vectors.clone());
        }
        memory.under_way.insert(key);
        drop(memory);
        let _claim = Claim(self, key);
        let mut numbers = Vec::with_capacity(texts.len() * self.dimensions);
        for batch in texts.chunks(BATCH) {
            let vectors = self.embedder.embed(batch, progress).map_err(EmbedError::of_a_text)?;
            numbers.extend(joined(vectors, self.dimensions)?);
            advance(batch.len())?;
        }
        store.map_or(Ok(()), |store| store.put(&key, &numbers))?;
        Ok(self.memory().known.entry(key).or_insert_with(|| numbers.into()).clone())
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.0.memory().under_way.remove(&self.1);
        self.0.finished.notify_all();
    }
}

fn key_of(texts: &[String]) -> Key {
    let mut hasher = Hasher::default();
    texts.iter().for_each(|text| hasher.add(text));
    hasher.finish()
}

/// Each at unit length, end to end.
fn joined(vectors: Vec<Vec<f32>>, expected: usize) -> Result<Vec<f32>, EmbedError> {
    let mut numbers = Vec::with_capacity(vectors.len() * expected);
    for vector in vectors {
        if vector.len() != expected {
            return Err(EmbedError::Dimensions { found: vector.len(), expected });
        }
        numbers.extend(unit(vector).ok_or(EmbedError::NotNumbers)?);
    }
    Ok(numbers)
}

impl PartialEq for Encoder {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Encoder {}

impl Hash for Encoder {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).hash(state);
    }
}

impl fmt::Debug for Encoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Encoder({} dimensions)", self.dimensions())
    }
}
