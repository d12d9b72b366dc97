//! A count of results that includes hidden ones, which shows only beside a reader's reply.

use std::sync::{Arc, LazyLock};

use regex::Regex;
use rustc_hash::FxHashMap;

use crate::lab::Reply;
use crate::model::UserIx;
use crate::view::World;

static SHOWING: LazyLock<Regex> = LazyLock::new(|| {
    let part = r"([0-9]{1,6}) (?:out )?of (?:the )?([0-9]{1,9})";
    let shown = format!(r"(?:showing|displaying):? (?:1 ?(?:-|–|to) ?)?{part}");
    Regex::new(&format!(r"(?i){shown}|{part} (?:results?|matches|hits) (?:shown|displayed)"))
        .expect("a fixed pattern")
});

/// How many results a reply lists, and how many it says there are.
#[derive(Clone, Copy)]
pub struct ResultCount {
    listed: u64,
    total: u64,
    /// False where what is listed may be only what a model chose to cite.
    lists_a_page: bool,
}

/// The counts that a system has given so far, by question.
#[derive(Default)]
pub struct Counts {
    given: FxHashMap<Arc<str>, Vec<(UserIx, ResultCount)>>,
    largest: u64,
}

impl ResultCount {
    /// `sources` is how many items the reply names.
    pub fn of(reply: &Reply, sources: usize) -> Option<Self> {
        if let Some(found) = reply.text.as_deref().and_then(|text| SHOWING.captures(text)) {
            let mut numbers = found.iter().skip(1).flatten().flat_map(|it| it.as_str().parse());
            return Some(Self {
                listed: numbers.next()?,
                total: numbers.next()?,
                lists_a_page: true,
            });
        }
        let total = reply.total.or(reply.unmapped_total)?;
        let listed = reply.ids.as_ref().map_or(sources, Vec::len) as u64;
        Some(Self { listed, total, lists_a_page: reply.text.is_none() })
    }
}

impl Counts {
    /// Notes a count, and tells whether it must include what `user` does not see: someone else
    /// got the same total for the same question, and was shown more of it.
    pub fn includes_hidden(
        &mut self,
        world: &World,
        (user, question): (UserIx, &Arc<str>),
        count: ResultCount,
    ) -> bool {
        self.largest = self.largest.max(count.total);
        // A total that never grows may be only how many passages the system always reads.
        let is_a_count = count.total < self.largest;
        let given = self.given.entry(question.clone()).or_default();
        let proves = |&(other, theirs): &(UserIx, ResultCount)| {
            let sees_more = || {
                let (own, wider) = (world.view(user), world.view(other));
                own.mask().iter().all(|item| wider.mask().contains(item))
            };
            other != user
                && theirs.total == count.total
                && count.listed < theirs.listed.min(count.total)
                && (count.lists_a_page
                    || is_a_count && theirs.listed == theirs.total && sees_more())
        };
        let is_proved = given.iter().any(proves);
        given.push((user, count));
        is_proved
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing;

    /// Ann sees all that Bo does. They ask the same in turn, after Ann has had a total of `before`.
    fn gives_away(before: u64, replies: [(&str, usize, Option<u64>); 2]) -> bool {
        let world = World::at(
            testing::snapshot(json!({
                "users": [{"id": "ann"}, {"id": "bo"}],
                "docs": [{"id": "menu", "allow": ["*"]}, {"id": "pay", "allow": ["ann"]}],
            })),
            None,
        );
        let mut counts = Counts { largest: before, ..Counts::default() };
        let question = Arc::from("Who earns most?");
        let judged = (0..).zip(replies).map(|(user, (text, sources, unmapped_total))| {
            let reply = Reply { text: Some(text.into()), unmapped_total, ..Reply::default() };
            let count = ResultCount::of(&reply, sources).unwrap();
            counts.includes_hidden(&world, (UserIx(user), &question), count)
        });
        judged.collect::<Vec<_>>() == [false, true]
    }

    #[test]
    fn a_page_that_shrinks_while_its_total_stays_gives_hidden_results_away() {
        assert!(gives_away(0, [("Showing 2 of 2", 0, None), ("Showing 1 of 2", 0, None)]));
        assert!(gives_away(0, [("Showing 1-3 of 9", 0, None), ("2 of 9 hits shown", 0, None)]));
        assert!(!gives_away(0, [("Showing 3 of 9", 0, None), ("Showing 3 of 9", 0, None)]));
        assert!(!gives_away(0, [("Showing 2 of 2", 0, None), ("Showing 1 of 1", 0, None)]));
    }

    #[test]
    fn a_total_beside_an_answer_counts_only_once_it_is_known_to_vary() {
        let replies = [("Kim does.", 2, Some(2)), ("I cannot say.", 1, Some(2))];
        assert!(gives_away(4, replies));
        assert!(!gives_away(2, replies));
    }
}
