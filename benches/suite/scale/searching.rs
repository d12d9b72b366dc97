//! Masked search beside plain Tantivy, and the cost of changing viewer.

use std::time::Duration;

use super::plain::PlainIndex;
use super::{best_of, report};
use crate::model::UserIx;
use crate::support::Progress;
use crate::view::facts::Framing;
use crate::view::search::{Options, Query, terms};
use crate::view::{Snapshot, View};

const QUERIES_A_VIEWER: usize = 25;

/// Three words of a document that the viewer sees, so that common words are as common as in text.
fn queries(view: &View) -> Vec<String> {
    let mut random = fastrand::Rng::with_seed(3);
    let passages = random.choose_multiple(view.passages(), QUERIES_A_VIEWER);
    let queries = passages.into_iter().map(|passage| {
        let words = terms(passage.text).map(|token| passage.text[token.range].to_lowercase());
        random.choose_multiple(words, 3).join(" ")
    });
    queries.collect()
}

/// Gives the mean time of one masked search.
pub fn top_ten(snapshot: &Snapshot, viewers: &[UserIx], plain: &PlainIndex) -> Duration {
    let views: Vec<_> =
        viewers.iter().map(|&user| snapshot.view_as(user, snapshot.now(None))).collect();
    let cases = views.iter().flat_map(|view| {
        queries(view)
            .into_iter()
            .map(move |text| (view, Query::parse(&text).unwrap(), plain.parse(&text)))
    });
    let cases: Vec<_> = cases.collect();
    let masked = || {
        let search = |(view, query, _): &(&View, Query, _)| {
            view.search(query, &Options::top(10), &Progress::default()).unwrap().hits.len()
        };
        cases.iter().map(search).sum::<usize>()
    };
    let filtered = || {
        cases.iter().map(|(view, _, query)| plain.top_ten_within(query, view.mask())).sum::<usize>()
    };
    let unfiltered = || cases.iter().map(|(_, _, query)| plain.top_ten(query)).sum::<usize>();
    assert_eq!(masked(), filtered(), "both must find as many hits");

    // Tantivy searches on one thread, so the comparison gives Sightline one too.
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let each = |all: Duration| all / cases.len() as u32;
    let alone = each(one_thread.install(|| best_of(3, masked)));
    report("masked top 10 / Tantivy with a filter", alone, each(best_of(3, filtered)), 1.2);
    report("masked top 10 / Tantivy unfiltered", alone, each(best_of(3, unfiltered)), 3.0);
    let search = each(best_of(3, masked));
    println!("  masked top 10 on every core {search:.2?}");
    search
}

/// What the window works out when the viewer changes, with a query in the search box.
pub fn view_as(snapshot: &Snapshot, viewers: &[UserIx], beside: Duration) {
    let view_as = |user| snapshot.view_as(user, snapshot.now(None));
    let query = Query::as_you_type(&queries(&view_as(viewers[0]))[0]).unwrap();
    let both = to_results_and_graph(snapshot, viewers, &query);
    report("View as, to results and graph / one mask and one search", both, beside, 5.0);
}

/// The mean over `viewers`.
pub fn to_results_and_graph(snapshot: &Snapshot, viewers: &[UserIx], query: &Query) -> Duration {
    let view_as = |&user: &UserIx| {
        let view = snapshot.view_as(user, snapshot.now(None));
        let results = || view.search(query, &Options::full(50), &Progress::default()).unwrap();
        std::hint::black_box(rayon::join(results, || first_graph(&view)));
    };
    best_of(2, || viewers.iter().for_each(view_as)) / viewers.len() as u32
}

/// What the Graph pane works out before it draws.
pub fn first_graph(view: &View) {
    if std::hint::black_box(view.overview()).is_some() {
        return;
    }
    let facts = view.facts();
    let scene = facts.sketch(&facts.lenses()[0], None).into_scene(&Framing::default());
    std::hint::black_box((scene, facts.attributes(), facts.timeline()));
}
