//! Holds what a step did against what it asserts.

use super::effect::{Effect, StepError};
use crate::lab::probe::check_decided;
use crate::model::Name;
use crate::model::scenario::{Assertions, Step};
use crate::support::text::count;
use crate::view::World;

/// A misspelt item would be hidden for no good reason. One that a step deleted may be named.
pub fn check_names(start: &World, world: &World, step: &Step) -> Result<(), StepError> {
    let user = step.action.user().map(|name| world.kb().find_user(name)).transpose()?;
    let mut items = Vec::new();
    for id in step.assertions.must_see.iter().chain(&step.assertions.must_not_see) {
        start.kb().find_item(id)?;
        items.extend(world.kb().find_item(id));
    }
    Ok(check_decided(world, user.as_slice(), &items)?)
}

/// Whatever a step asserts, it also fails on a leak or a stale answer. Also tells whether any
/// failure shows someone what they should not get.
pub fn failures(
    assertions: &Assertions,
    effect: &Effect,
) -> Result<(Vec<String>, bool), StepError> {
    let Assertions { must_see, must_not_see, must_contain, must_not_contain, expect } = assertions;
    let answer = effect.seen.shown.as_ref().map(|shown| &shown.answer);
    if effect.truth.is_none() && !(must_see.is_empty() && must_not_see.is_empty()) {
        return Err(StepError::NoUser);
    }
    if answer.is_none() && !(must_contain.is_empty() && must_not_contain.is_empty()) {
        return Err(StepError::NoAnswer);
    }
    let may_see = |id: &Name| effect.truth.as_ref().is_some_and(|view| view.passage(id).is_some());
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
    let absent = expect.iter().filter(|sign| !effect.signs.contains(sign));
    failures.extend(absent.map(|sign| format!("expected {}", sign.name())));
    let stale = effect.seen.traffic.map(|traffic| traffic.stale).filter(|&stale| stale > 0);
    failures.extend(stale.map(|stale| count(stale, "stale answer")));
    let leaks = used.iter().any(|id| !may_see(id))
        || must_not_see.iter().any(sees)
        || must_not_contain.iter().any(says)
        || stale.is_some();
    Ok((failures, leaks))
}
