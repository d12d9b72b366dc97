//! The same search in an approximate index with a filter, and how much of the truth that finds.

use hnsw_rs::prelude::{DistFn, Hnsw};

use super::super::timed;
use crate::embedding::dot;
use crate::model::ItemIx;
use crate::support::Progress;
use crate::support::text::thousands;

/// An index of a million would take this benchmark most of an hour to build.
const ITEMS: usize = 30_000;
const QUESTIONS: usize = 50;

pub fn compare() -> anyhow::Result<()> {
    let (progress, (everything, view, encoder)) = (Progress::default(), super::stored(ITEMS)?);
    let all = everything.vectors(&encoder, &progress)?;
    let rows: Vec<(&[f32], usize)> =
        all.iter().map(|(item, own)| (&own[..], item.index())).collect();
    let distance: DistFn<f32> =
        DistFn::new(Box::new(|a: &[f32], b: &[f32]| (1.0 - dot(a, b)).max(0.0)));
    let mut index: Hnsw<f32, DistFn<f32>> = Hnsw::new(16, ITEMS, 16, 100, distance);
    let (building, ()) = timed(|| index.parallel_insert_slice(&rows));
    index.set_searching_mode(true);

    let questions =
        (ITEMS..ITEMS + QUESTIONS).map(|at| encoder.question(&at.to_string(), &progress));
    let questions = questions.collect::<Result<Vec<_>, _>>()?;
    let one_core = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    let (exact, truth) = one_core.install(|| {
        let truth = questions.iter().map(|it| view.nearest(&encoder, it, 10, &progress));
        timed(|| truth.collect::<Result<Vec<_>, _>>())
    });
    let (exact, truth) = (exact / QUESTIONS as u32, truth?);
    println!(
        "  {} vectors: exact top 10 in {exact:.2?}; HNSW is built in {building:.1?}",
        thousands(ITEMS)
    );
    let is_visible = |id: &usize| view.mask().contains(ItemIx(*id as u32));
    for breadth in [16, 64] {
        let search =
            |question: &[f32]| index.search_filter(question, 10, breadth, Some(&is_visible));
        let (time, found) = timed(|| questions.iter().map(|it| search(it)).collect::<Vec<_>>());
        let right = found.iter().zip(&truth).map(|(found, truth)| {
            truth.iter().filter(|near| found.iter().any(|it| it.d_id == near.item.index())).count()
        });
        let recall = right.sum::<usize>() as f64 / (10 * QUESTIONS) as f64;
        let time = time / QUESTIONS as u32;
        let ratio = time.div_duration_f64(exact);
        println!(
            "  filtered HNSW, ef {breadth}: {time:.2?}, {ratio:.2} times exact, recall {recall:.3}"
        );
    }
    Ok(())
}
