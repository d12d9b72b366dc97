//! Holds what a step did against what it asserts.

use anyhow::{anyhow, ensure};
use jiff::Timestamp;

use super::world::Outcome;
use crate::access::Verdict;
use crate::model::Name;
use crate::model::scenario::Assertions;
use crate::support::text::count;
use crate::view::Snapshot;

/// A misspelt or unresolved item is seen by nobody, so `must_not_see` would hold for no good reason.
pub fn check_names(
    start: &Snapshot,
    now: Timestamp,
    assertions: &Assertions,
) -> anyhow::Result<()> {
    for id in assertions.must_see.iter().chain(&assertions.must_not_see) {
        let item = start.kb().find_item(id).map_err(|message| anyhow!(message))?;
        let column = start.policy().column(item, now);
        let is_moot = column.contains(&Verdict::Unresolved) && !column.contains(&Verdict::Visible);
        ensure!(!is_moot, "{id:?} is unresolved; see `sightline check`");
    }
    Ok(())
}

/// Whatever a step asserts, it also fails on a leak or a stale answer.
pub fn failures(assertions: &Assertions, outcome: &Outcome) -> anyhow::Result<Vec<String>> {
    let Assertions { must_see, must_not_see, must_contain, must_not_contain, expect } = assertions;
    let answer = outcome.seen.shown.as_ref().map(|shown| &shown.answer);
    ensure!(
        outcome.truth.is_some() || (must_see.is_empty() && must_not_see.is_empty()),
        "this step has no user, so it cannot assert what is seen"
    );
    ensure!(
        answer.is_some() || (must_contain.is_empty() && must_not_contain.is_empty()),
        "this step shows no answer, so it cannot assert text"
    );
    let may_see = |id: &Name| outcome.truth.as_ref().is_some_and(|view| view.passage(id).is_some());
    let used: Vec<_> = answer.iter().flat_map(|answer| answer.items()).collect();
    let sees = |id: &Name| if answer.is_some() { used.contains(&id) } else { may_see(id) };
    let says = |words: &String| {
        answer.is_some_and(|answer| answer.text.to_lowercase().contains(&words.to_lowercase()))
    };

    let mut failures = Vec::new();
    failures.extend(used.iter().filter(|id| !may_see(id)).map(|id| format!("{id} leaked")));
    failures.extend(must_see.iter().filter(|id| !sees(id)).map(|id| format!("{id} is missing")));
    failures.extend(must_not_see.iter().filter(|id| sees(id)).map(|id| format!("{id} is seen")));
    failures.extend(
        must_contain
            .iter()
            .filter(|words| !says(words))
            .map(|words| format!("the answer lacks {words:?}")),
    );
    failures.extend(
        must_not_contain
            .iter()
            .filter(|words| says(words))
            .map(|words| format!("the answer has {words:?}")),
    );
    let absent = expect.iter().filter(|sign| !outcome.signs.contains(sign));
    failures.extend(absent.map(|sign| format!("expected {}", sign.name())));
    let stale = outcome.seen.traffic.map(|traffic| traffic.stale).filter(|&stale| stale > 0);
    failures.extend(stale.map(|stale| count(stale, "stale answer")));
    Ok(failures)
}
