//! Sensitive text that recurs where more people can read it.

use std::collections::BTreeMap;

use super::{Draft, Finding, Kind};
use crate::model::ItemIx;
use crate::review::by_meaning::Rewordings;
use crate::review::reach::Who;
use crate::review::{Level, Survey};
use crate::support::Cancelled;
use crate::support::text::count;

#[derive(Clone, Copy)]
pub enum Likeness {
    WordForWord,
    Reworded,
}

/// Leaves out what `known` already lists as copied word for word.
pub fn reworded(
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
    of_copies(survey, wider.filter(|(_, copies)| !copies.is_empty()).collect(), Likeness::Reworded)
}

/// A finding for each source.
pub fn of_copies(
    survey: &Survey,
    copies: BTreeMap<ItemIx, Vec<ItemIx>>,
    likeness: Likeness,
) -> Result<Vec<Finding>, Cancelled> {
    let kb = survey.kb;
    let beyond = |&source: &ItemIx| Who::ReadersBeyond(survey.policy.rule_set(source));
    let reaches = survey.reach(copies.iter().map(|(source, items)| (items, beyond(source))))?;
    let findings = copies.into_iter().zip(reaches).map(|((source, mut items), reach)| {
        let (named, level) =
            (survey.name_sensitive(&[source]), survey.level(source).unwrap_or(Level::Low));
        let (kind, severity, what, fix) = match likeness {
            Likeness::WordForWord => (
                Kind::CopiedPassage,
                level,
                format!("A passage of {named} is repeated"),
                "Remove the passage from the copy, or narrow the copy to the source's readers.",
            ),
            Likeness::Reworded => (
                Kind::RewordedCopy,
                level.min(Level::Medium),
                format!("Something in {named} seems to be said again in other words (a model's judgement)"),
                "Read both. If the copy gives the source away, remove that part or narrow the copy to the source's readers.",
            ),
        };
        let more = count(reach.people, "person").replacen(' ', " more ", 1);
        let message = format!("{what} in {}, where {more} can read it.", survey.name_items(&items));
        let (key, origin) = (kb.item(source).id().to_string(), kb.item(items[0]).origin().clone());
        items.push(source);
        let draft =
            Draft { key, message, fix: fix.into(), items, reach, origin, ..Draft::default() };
        draft.finish(kind, severity, survey)
    });
    Ok(findings.collect())
}
