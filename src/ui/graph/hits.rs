//! The hits of what is typed in Search, for the graph to mark.

use rustc_hash::FxHashSet;

use crate::model::Name;
use crate::ui::job::Asking;
use crate::view::Sight;
use crate::view::search::Options;
use crate::workspace::search::Search;

const MOST_MARKED: usize = 200;

#[derive(Default)]
pub struct Hits(Asking<Search>);

impl Hits {
    pub fn of(
        &mut self,
        ctx: &egui::Context,
        sight: &Sight,
        query: &str,
    ) -> Option<FxHashSet<Name>> {
        if query.trim().is_empty() {
            return None;
        }
        let options = Options::top(MOST_MARKED);
        self.0.ask(
            ctx,
            Search { sight: sight.clone(), text: query.into(), options, is_being_typed: true },
        );
        let (_, found) = self.0.last().filter(|(request, _)| request.sight == *sight)?;
        Some(found.results.hits.iter().map(|hit| hit.id.clone()).collect())
    }
}
