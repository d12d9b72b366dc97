//! What a viewer gets beside an answer: counts, suggestions, related items and query rows.

use std::collections::BTreeSet;

use super::faulty::Faulty;
use super::trace;
use crate::answer::UserQuestion;
use crate::lab::{Failure, Fault, Reply, TargetQuestion};
use crate::model::Name;
use crate::support::Progress;
use crate::support::text::count;
use crate::view::Subset;
use crate::view::search::{Options, Retrieval};

const SUGGESTIONS: usize = 5;

pub fn fill(
    reply: &mut Reply,
    view: &Subset,
    asked: &UserQuestion,
    retrieval: &Retrieval,
    faulty: &Faulty,
    progress: &Progress,
) -> Result<(), Failure> {
    let unless = |fault| faulty.unmasked_by(fault).unwrap_or_else(|| view.clone());

    let counts = Options { facets: true, ..Options::top(1) };
    let query = asked.query()?.by(retrieval);
    let counted = unless(Fault::UnmaskedCounts).search(&query, &counts, progress)?;
    (reply.total, reply.facets) = (Some(counted.total as u64), Some(counted.facets));

    let suggested =
        unless(Fault::UnmaskedSuggestions).suggest(&asked.question, SUGGESTIONS, progress)?;
    reply.suggestions = Some(suggested.suggestions);

    let best = reply.ids().first();
    let mut related =
        best.map(|id| two_links_on(&unless(Fault::TraverseThenMask), id)).unwrap_or_default();
    related.retain(|id| Some(id) != best && view.passage(id).is_some());
    reply.related = Some(related.into_iter().collect());
    Ok(())
}

fn two_links_on(view: &Subset, start: &Name) -> BTreeSet<Name> {
    let linked = |id: &Name| {
        let links = view.passage(id).map(|passage| view.links(passage.item)).unwrap_or_default();
        links.into_iter().filter(|link| !link.incoming).map(|link| link.id)
    };
    linked(start).flat_map(|near| linked(&near).chain([near])).collect()
}

pub fn rows(view: &Subset, request: &TargetQuestion) -> Result<Reply, Failure> {
    let table = view.facts().query(request.text).map_err(Failure::engine)?;
    let mut reply = Reply {
        ids: Some(table.ids()),
        text: Some(table.lines().collect::<Vec<_>>().join("\n")),
        total: Some(table.rows.len() as u64),
        refused: Some(table.rows.is_empty()),
        ..Reply::default()
    };
    let stage = request.trace.then(|| trace::finished(&reply, &count(table.rows.len(), "row")));
    reply.stages.extend(stage);
    Ok(reply)
}
