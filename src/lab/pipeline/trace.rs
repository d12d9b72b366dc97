//! The built-in pipeline's stages, in words.

use crate::answer;
use crate::lab::{Reply, Step, Traced, TracedStage};
use crate::model::User;
use crate::support::text::{count, some_of};
use crate::view::Subset;

/// A larger mask is counted and not listed.
const LONGEST_MASK: usize = 60;

pub fn opening(user: &User, view: &Subset) -> [TracedStage; 2] {
    let size = view.mask().len();
    let listed = view.passages().take(if size <= LONGEST_MASK { size } else { 0 });
    let mask = TracedStage::new(Step::Mask, format!("{} can be searched", count(size, "item")));
    [TracedStage::identity(user), mask.listing(listed.map(|passage| Traced::new(passage.id)))]
}

pub fn answering(reply: &Reply, answered: &answer::TracedAnswer) -> Vec<TracedStage> {
    if let Some((user, question)) = &answered.trace.stored_for {
        let hit =
            TracedStage::new(Step::Cache, format!("Hit: stored when {user} asked {question:?}"));
        return vec![hit.listing(reply.traced()), finished(reply, "The stored answer")];
    }
    let summary = match reply.ids().len() {
        0 => "Nothing was retrieved".into(),
        hits => format!("{}, best first", count(hits, "hit")),
    };
    let mut stages = vec![TracedStage::new(Step::Retrieve, summary).listing(reply.traced())];
    if let (Some(total), Some(suggestions)) = (reply.total, &reply.suggestions) {
        let tags = reply.facets.iter().flat_map(|facets| &facets.tags);
        let tags: Vec<_> = tags.map(|tag| format!("{} {}", tag.value, tag.count)).collect();
        let lines = [("Tags", some_of(&tags, 8)), ("Suggestions", suggestions.join(", "))];
        let lines = lines.iter().filter(|(_, list)| !list.is_empty());
        let lines: Vec<_> = lines.map(|(what, list)| format!("{what}: {list}")).collect();
        let has_related = reply.related.as_ref().is_some_and(|related| !related.is_empty());
        let related = if has_related { "; related to the best:" } else { "" };
        let page =
            TracedStage::new(Step::Page, format!("{} in all{related}", count(total, "result")));
        stages.push(
            page.listing(reply.related.iter().flatten().map(Traced::new)).quoting(lines.join("\n")),
        );
    }
    for report in answered.stages() {
        let items = report.items.iter().map(Traced::new);
        stages.extend(match report.stage {
            answer::Stage::Context => {
                Some(TracedStage::new(Step::Context, &report.summary).listing(items))
            }
            answer::Stage::Answer => {
                let summary = if answered.answer.refused { "A refusal" } else { "Drawn from" };
                Some(
                    TracedStage::new(Step::Answer, summary)
                        .listing(items)
                        .quoting(&answered.answer.text),
                )
            }
            _ => None,
        });
    }
    stages
}

/// A reply that went through no earlier stage.
pub fn finished(reply: &Reply, summary: &str) -> TracedStage {
    TracedStage { text: reply.text.clone(), ..TracedStage::new(Step::Answer, summary) }
        .listing(reply.traced())
}
