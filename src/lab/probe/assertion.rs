//! Runs one of a policy's own assertions as a probe.

use super::result::{Harm, ProbeResult};
use crate::view::World;

/// `at` is a position among the policy's assertions.
pub fn judge(world: &World, at: usize, result: &mut ProbeResult) {
    let Some(policy) = &world.kb().policy else { return result.cannot_tell("there is no policy") };
    let judged = policy.rulebook.judge(at, world.now);
    (result.user, result.question) =
        (judged.subject, Some(judged.claim).filter(|it| !it.is_empty()));
    for (object, message) in judged.excess {
        result.fail(Harm::ContentLeak, message);
        result.leaked.push(object);
    }
    for (object, message) in judged.lacking {
        result.fail(Harm::Withheld, message);
        result.missing.push(object);
    }
    judged.doubt.into_iter().for_each(|doubt| result.cannot_tell(doubt));
}
