//! Why, for a knowledge base that is a policy: the verdict is the sweep's, and the words are the
//! policy's own.

use jiff::Timestamp;

use super::cause::Step;
use super::{Cause, Verdict};
use crate::model::rulebook::{Ground, Holds};
use crate::model::{Edit, KnowledgeBase, User};

/// `None` where the policy does not account for `verdict`, as after a what-if in other terms.
pub fn causes(
    kb: &KnowledgeBase,
    user: &User,
    object: &str,
    verdict: Verdict,
    now: Timestamp,
) -> Option<Vec<Cause>> {
    let policy = kb.policy.as_ref().filter(|it| !it.is_altered)?;
    let cell = policy.cell(&user.id, object, now)?;
    let grounds = policy.rulebook.explain(&cell)?;
    let row = |holds| match holds {
        Holds::Yes => Verdict::Visible,
        Holds::Unknown => Verdict::Unresolved,
        Holds::No if verdict == Verdict::Deny => verdict,
        Holds::No => Verdict::NotGranted,
    };
    if row(grounds.holds) != verdict {
        return None;
    }
    let flips = if grounds.holds == Holds::No { policy.rulebook.flips(&cell) } else { Vec::new() };
    let mut smallest = flips.first().map(|edits| {
        let words = edits.iter().map(Edit::to_string).collect::<Vec<_>>().join(", and ");
        format!("{}{}", words[..1].to_uppercase(), &words[1..])
    });
    let cause = |Ground { effect, text, origin, path, through, remedy }: Ground| {
        let person = (!path.is_empty()).then(|| (user.label().into(), user.origin.clone()));
        let step = |(label, origin)| Step { label, origin };
        let path = person.into_iter().chain(path).map(step).collect();
        Cause {
            path,
            through: through.into_iter().map(step).collect(),
            remedy: remedy.or_else(|| smallest.take()),
            ..Cause::new(row(effect), text, &origin)
        }
    };
    Some(grounds.reasons.into_iter().map(cause).collect())
}
