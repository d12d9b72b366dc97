//! Holds what a step did against what it asserts.

use anyhow::{bail, ensure};

use super::world::{Outcome, World};
use crate::access::Verdict;
use crate::model::Name;
use crate::model::scenario::{Assertions, Step};
use crate::support::text::count;
use crate::view::Snapshot;

/// A misspelt item, or a record in error, opens nothing, so that `must_not_see` and a refusal would
/// hold for no good reason. An item that an earlier step deleted may still be named.
pub fn check_names(start: &Snapshot, world: &World, step: &Step) -> anyhow::Result<()> {
    let (kb, Assertions { must_see, must_not_see, .. }) = (world.snapshot.kb(), &step.assertions);
    let user = step.action.user().map(|name| world.user(name)).transpose()?;
    if let Some(user) = user.map(|user| kb.user(user)).filter(|user| user.flaw.is_some()) {
        bail!("the record of {} is in error; see `sightline check`", user.id);
    }
    for id in must_see.iter().chain(must_not_see) {
        start.kb().find_item(id).map_err(anyhow::Error::from)?;
        if let (Some(user), Ok(item)) = (user, kb.find_item(id)) {
            let verdicts = world.snapshot.policy().block(&[user], &[item], world.now);
            let user = &kb.user(user).id;
            ensure!(
                !verdicts.contains(&Verdict::Unresolved),
                "{id} is unresolved for {user}; `sightline explain` says why"
            );
        }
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
