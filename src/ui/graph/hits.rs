//! The hits of what is typed in Search, for the graph to mark.

use rustc_hash::FxHashSet;

use crate::model::Name;
use crate::ui::job::Asking;
use crate::view::Sight;
use crate::view::search::{Options, Retrieval};
use crate::workspace::search::Search;

const MOST_MARKED: usize = 200;
/// Every item is a hit there, so only the nearest are marked.
const MOST_MARKED_BY_MEANING: usize = 3;

#[derive(Default)]
pub struct Hits(Asking<Search>);

impl Hits {
    pub fn of(
        &mut self,
        ctx: &egui::Context,
        sight: &Sight,
        (query, retrieval): (&str, &Retrieval),
    ) -> Option<FxHashSet<Name>> {
        if query.trim().is_empty() {
            return None;
        }
        let most = if retrieval.encoder().is_some() { MOST_MARKED_BY_MEANING } else { MOST_MARKED };
        let (options, retrieval) = (Options::top(most), retrieval.clone());
        self.0.ask(
            ctx,
            Search {
                sight: sight.clone(),
                text: query.into(),
                options,
                retrieval,
                is_being_typed: true,
            },
        );
        let (_, found) = self.0.last().filter(|(request, _)| request.sight == *sight)?;
        Some(found.results.hits.iter().map(|hit| hit.id.clone()).collect())
    }
}
