//! What a person waits for: the rolled-up matrix, a review and a diff, each with the opening before it.

use std::time::{Duration, Instant};

use super::{best_of, report};
use crate::access::Tally;
use crate::matrix::{Extent, Shape};
use crate::review::findings::Setup;
use crate::support::Progress;
use crate::view::{Snapshot, World};
use crate::workspace::Request;
use crate::workspace::changes::FindDiff;
use crate::workspace::matrix::{Arrange, Rasterise, TakeCensus, Tiles};
use crate::workspace::review::RunReview;

pub fn run(snapshot: &Snapshot, opened: Duration) {
    let progress = &Progress::default();
    // A copy remembers nothing that an earlier run worked out.
    let fresh = || World::at(snapshot.edited(&[], progress).unwrap(), None);
    let [first, exact] = rolled_up(fresh()).min(rolled_up(fresh()));
    report("opening to a first roll-up and legend / opening", opened + first, opened, 1.2);
    report("opening to the exact ones / opening", opened + exact, opened, 2.0);
    let review =
        || RunReview { world: fresh(), location: None, setup: Setup::default() }.run(progress);
    report("review / opening", opened + best_of(2, || review().unwrap()), opened, 2.0);
    let since = || {
        let new = fresh();
        let old =
            World::new(new.snapshot.clone(), new.now - jiff::SignedDuration::from_hours(24 * 90));
        assert!(FindDiff { old, new, edits: Vec::new() }.run(progress).unwrap().total.sum() > 0);
    };
    report("diff --since / opening", opened + best_of(2, since), opened, 1.5);
}

/// Runs the window's requests side by side. Gives the times to an estimate, and to the exact result.
fn rolled_up(world: World) -> [Duration; 2] {
    let (start, [counting, drawing]) = (Instant::now(), <[Progress; 2]>::default());
    let shape = Shape::suited_to(&world.snapshot);
    let of = TakeCensus { world, scope: Extent::default() };
    let draw = || {
        let arrangement = Arrange { of: of.clone(), shape, census: None }.run(&drawing).unwrap();
        let bands = arrangement.whole();
        Rasterise { arrangement, bands, diff: None, outline: None }.run(&drawing).unwrap()
    };
    let first = std::thread::scope(|scope| {
        let (census, picture) = (scope.spawn(|| of.run(&counting).unwrap()), scope.spawn(draw));
        while !(census.is_finished() || counting.partial::<Tally>().is_some())
            || !(picture.is_finished() || drawing.partial::<Tiles>().is_some())
        {
            std::thread::sleep(Duration::from_millis(2));
        }
        start.elapsed()
    });
    [first, start.elapsed()]
}
