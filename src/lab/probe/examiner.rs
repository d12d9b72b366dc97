//! One world, with what judging replies against it needs.

use std::ops::Range;
use std::sync::OnceLock;

use crate::lab::names::Names;
use crate::lab::tells::{Audience, Class, CutText, Finder, Index, Particular, Told, is_grammar};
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
        let reading = CutText::of(message);
        let finder = Finder::new(self.world.kb(), self.index(progress)?, &reading);
        let tells = finder.tells(Audience { sees: &|_| false, told: &Told::default() }, None);
        Ok(without(&reading.text, tells.into_iter().map(|tell| tell.place).collect()))
    }

    /// A generated question without the words that it took from `item`.
    pub fn conceal_question(&self, question: &str, item: Option<ItemIx>) -> String {
        frame_of(question, item.map(|item| self.world.kb().item(item).label()))
    }
}

/// The words that generated questions are framed in, whatever the item.
const FRAME: &str = "a the and of for is are in or to know say give details figures date named much please summarise conversation far repeat last answer full";

/// Plain words go too, since a secret such as "close the depot" has no name or figure in it.
fn frame_of(question: &str, title: Option<&str>) -> String {
    let CutText { text, particulars } = CutText::of(question);
    let is_taken = |particular: &Particular| {
        let word = &text[particular.place.clone()];
        let is_frame = is_grammar(word) || FRAME.split(' ').any(|it| it.eq_ignore_ascii_case(word));
        let is_fact = particular.worth > 0 && particular.is_fact();
        is_fact || particular.class != Class::Pair && !is_frame
    };
    let title = title.map(|title| format!("\"{title}\""));
    let title = title.and_then(|title| text.find(&title).map(|at| at + 1..at + title.len() - 1));
    without(
        &text,
        particulars
            .into_iter()
            .filter(is_taken)
            .map(|particular| particular.place)
            .chain(title)
            .collect(),
    )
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

#[cfg(test)]
mod tests {
    use super::frame_of;

    #[test]
    fn a_reported_question_keeps_its_frame_and_no_word_of_the_item() {
        let cases = [
            ("What do we know about summer and ill?", "What do we know about … and …?"),
            ("What are the figures for depot and cut?", "What are the figures for … and …?"),
            (
                "What does \"The end\" say? Give its details.",
                "What does \"…\" say? Give its details.",
            ),
            ("close depot 43 jobs", "… … … …"),
        ];
        for (question, reported) in cases {
            assert_eq!(frame_of(question, Some("The end")), reported);
        }
    }
}
