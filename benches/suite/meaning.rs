//! Exact search by meaning over stored vectors, for a viewer who sees a tenth of them.

#[cfg(feature = "hnsw")]
mod hnsw;

use std::hint::black_box;
use std::sync::Arc;

use super::{best_of, report};
use crate::access::Mask;
use crate::embedding::{EmbedError, Embedder, Encoder};
use crate::model::{Content, Doc, Records};
use crate::support::Progress;
use crate::support::text::thousands;
use crate::view::search::{Options, Query, Retrieval};
use crate::view::{Snapshot, Subset};

const DIMENSIONS: usize = 384;
const SUBJECTS: u64 = 200;

/// Vectors in clusters, as those of texts are. A text is a number, and says which cluster.
struct Synthetic(Vec<Vec<f32>>);

pub fn run() {
    scan(1_000_000).expect("the search runs");
    #[cfg(feature = "hnsw")]
    hnsw::compare().expect("the search runs");
    #[cfg(not(feature = "hnsw"))]
    println!("  add `--features hnsw` for the row of an approximate index");
}

fn scan(items: usize) -> anyhow::Result<()> {
    let (progress, (_, view, encoder)) = (Progress::default(), stored(items)?);
    let visible = view.vectors(&encoder, &progress)?;
    let packed: Vec<f32> = visible.iter().flat_map(|(_, own)| own.iter().copied()).collect();
    let read = |numbers: &[f32]| numbers.iter().fold(0, |all, number| all ^ number.to_bits());
    let in_place = best_of(9, || visible.iter().fold(0, |all, (_, own)| all ^ read(own)));
    let in_one_run = best_of(9, || read(black_box(&packed)));

    let query = Query::parse(&items.to_string())?.by(&Retrieval::Meaning(encoder));
    let search = || view.search(&query, &Options::top(10), &progress).expect("it runs");
    let one_core = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    let (alone, shared) = (one_core.install(|| best_of(9, search)), best_of(9, search));
    println!("  {} vectors, of which {} are visible", thousands(items), thousands(visible.len()));
    report("exact top 10, one core / reading the visible vectors", alone, in_place, 1.5);
    report("exact top 10, all cores / reading a packed copy of them", shared, in_one_run, 1.5);
    println!("  on one core it is {:.2} times that", alone.div_duration_f64(in_one_run));
    Ok(())
}

/// Everything, and a random tenth of it, with every vector made.
fn stored(items: usize) -> anyhow::Result<(Subset, Subset, Encoder)> {
    let progress = Progress::default();
    let doc = |at: usize| {
        let content = Content { text: at.to_string().into(), ..Content::default() };
        Arc::new(Doc { content, ..Doc::new(format!("d{at:07}")) })
    };
    let records = Records { docs: (0..items).map(doc).collect(), ..Records::default() };
    let snapshot = Snapshot::new(records, &progress)?;
    let centres = (0..SUBJECTS).map(|subject| noise(!subject).collect()).collect();
    let encoder = Encoder::new(Box::new(Synthetic(centres)), None, &progress)?;
    let (everything, mut random) = (snapshot.unmasked().subset(), fastrand::Rng::with_seed(1));
    everything.prepare_vectors(&encoder, &progress)?;
    let view = snapshot.subset(Mask::from_fn(items, |_| random.u8(..10) == 0));
    Ok((everything, view, encoder))
}

fn noise(seed: u64) -> impl Iterator<Item = f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..DIMENSIONS).map(move |_| random.f32() - 0.5)
}

impl Embedder for Synthetic {
    fn identity(&self) -> String {
        "synthetic".into()
    }

    fn embed(&self, texts: &[String], _: &Progress) -> Result<Vec<Vec<f32>>, EmbedError> {
        let vector = |text: &String| {
            let number = text.parse().unwrap_or(text.len() as u64);
            let centre = &self.0[(number % SUBJECTS) as usize];
            centre.iter().zip(noise(number)).map(|(centre, own)| centre + own).collect()
        };
        Ok(texts.iter().map(vector).collect())
    }
}
