//! One world, with what judging replies against it needs.

use std::ops::Range;
use std::sync::OnceLock;

use crate::lab::names::Names;
use crate::lab::tells::{Audience, Capital, Class, Finder, Index, Mark, Reading, Told};
use crate::model::ItemIx;
use crate::support::{Cancelled, Progress};
use crate::view::World;

pub struct Examiner {
    pub world: World,
    pub names: Names,
    index: OnceLock<Index>,
}

impl Examiner {
    pub fn new(world: &World) -> Self {
        Self { world: world.clone(), names: Names::default(), index: OnceLock::new() }
    }

    /// Made when first needed.
    pub fn index(&self, progress: &Progress) -> Result<&Index, Cancelled> {
        // Outside the lock: a thread that waits for its helpers may take up another caller's work.
        let made = self.index.get().is_none().then(|| Index::of(self.world.kb(), progress));
        let made = made.transpose()?;
        Ok(self.index.get_or_init(|| made.expect("there was no index")))
    }

    /// A system's own message without the tells of any item, for whoever reads a CI log.
    pub fn conceal(&self, message: &str, progress: &Progress) -> Result<String, Cancelled> {
        let reading = Reading::of(message);
        let finder = Finder::new(self.world.kb(), self.index(progress)?, &reading);
        let tells = finder.tells(Audience { sees: &|_| false, told: &Told::default() }, None);
        Ok(without(&reading.text, tells.into_iter().map(|tell| tell.place).collect()))
    }

    /// A question for `item` without its title, names, figures and dates.
    pub fn conceal_question(&self, question: &str, item: Option<ItemIx>) -> String {
        let Reading { text, marks } = Reading::of(question);
        let is_name = |mark: &Mark| mark.class == Class::Word && mark.capital > Capital::No;
        let facts = marks.into_iter().filter(|it| it.worth > 0 && (it.is_fact() || is_name(it)));
        let title = item.map(|item| format!("\"{}\"", self.world.kb().item(item).label()));
        let title =
            title.and_then(|title| text.find(&title).map(|at| at + 1..at + title.len() - 1));
        without(&text, facts.map(|mark| mark.place).chain(title).collect())
    }
}

fn without(text: &str, places: Vec<Range<usize>>) -> String {
    let mut text = text.to_owned();
    joined(places).into_iter().rev().for_each(|place| text.replace_range(place, "…"));
    text
}

/// In order, with those that touch made one.
pub fn joined(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, last| {
        let touches = next.start <= last.end;
        if touches {
            last.end = last.end.max(next.end);
        }
        touches
    });
    ranges
}
