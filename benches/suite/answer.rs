//! What the answer cache saves, on a generated company.

use super::{report, timed};
use crate::answer::{Asker, Assistant, UserQuestion};
use crate::demo::Company;
use crate::model::UserIx;
use crate::support::Progress;
use crate::support::text::thousands;
use crate::view::{Snapshot, World};

const QUESTIONS: usize = 200;

pub fn run() {
    for docs in [2_000, 100_000] {
        measure(docs).expect("the assistant answers");
    }
}

fn measure(docs: usize) -> anyhow::Result<()> {
    let progress = Progress::default();
    let snapshot = Snapshot::new(Company::new(docs / 20, docs, 1).records(&progress)?, &progress)?;
    let askers = (0..20)
        .map(|user| Asker::of(&World::new(snapshot.clone(), snapshot.now(None)), UserIx(user)));
    let asker = askers.max_by_key(|asker| asker.view.mask().len()).expect("there are users");
    asker.view.prepare_search(&progress)?;
    let titles: std::collections::BTreeSet<_> =
        asker.view.passages().map(|passage| passage.title).collect();
    let requests: Vec<_> = titles.into_iter().take(QUESTIONS).map(UserQuestion::new).collect();

    let (mut misses, mut hits) = (Vec::new(), Vec::new());
    for _ in 0..5 {
        let assistant = Assistant::default();
        let ask_all = || {
            requests
                .iter()
                .try_for_each(|one| assistant.ask(&asker, one, None, &progress).map(drop))
        };
        for times in [&mut misses, &mut hits] {
            let (time, asked) = timed(ask_all);
            asked?;
            times.push(time / requests.len() as u32);
        }
        assert_eq!(assistant.stats().hit_rate(), 0.5);
    }
    let [hit, miss] = [hits, misses].map(|times| times.into_iter().min().unwrap_or_default());
    report(&format!("a cache hit / a miss, {} documents", thousands(docs)), hit, miss, 0.1);
    Ok(())
}
