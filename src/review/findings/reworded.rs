//! Sensitive text that recurs in other words where more people can read it.

use super::{Draft, Finding, Kind};
use crate::model::ItemIx;
use crate::review::by_meaning::Rewordings;
use crate::review::reach::Who;
use crate::review::{Level, Survey};
use crate::support::Cancelled;
use crate::support::text::count;

/// Leaves out what `known` already lists as copied word for word.
pub fn find(
    survey: &Survey,
    rewordings: &Rewordings,
    known: &[Finding],
) -> Result<Vec<Finding>, Cancelled> {
    let kb = survey.kb;
    let verbatim: Vec<_> = known.iter().filter(|it| it.kind == Kind::CopiedPassage).collect();
    let is_known = |pair: [ItemIx; 2]| {
        verbatim.iter().any(|it| pair.iter().all(|&item| it.items.contains(kb.item(item).id())))
    };
    let wider = rewordings.iter().map(|(&source, copies)| {
        let is_wider = |&copy: &ItemIx| {
            survey.column(copy).readers > survey.column(source).readers && !is_known([source, copy])
        };
        (source, copies.iter().copied().filter(is_wider).collect::<Vec<_>>())
    });
    let wider: Vec<_> = wider.filter(|(_, copies)| !copies.is_empty()).collect();
    let beyond = |&source: &ItemIx| Who::ReadersBeyond(survey.policy.rule_set(source));
    let reaches = survey.reach(wider.iter().map(|(source, items)| (items, beyond(source))))?;
    let findings = wider.into_iter().zip(reaches).map(|((source, mut items), reach)| {
        let message = format!(
            "Something in {} seems to be said again in other words (a model's judgement) in {}, where {} can read it.",
            survey.name_sensitive(&[source]),
            survey.name_items(&items),
            count(reach.people, "person").replacen(' ', " more ", 1),
        );
        let fix = "Read both. If the copy gives the source away, remove that part or narrow the copy to the source's readers.";
        let (key, origin) = (kb.item(source).id().to_string(), kb.item(items[0]).origin().clone());
        items.push(source);
        let severity = survey.level(source).unwrap_or(Level::Low).min(Level::Medium);
        let draft =
            Draft { key, message, fix: fix.into(), items, reach, origin, ..Draft::default() };
        draft.finish(Kind::RewordedCopy, severity, survey)
    });
    Ok(findings.collect())
}
