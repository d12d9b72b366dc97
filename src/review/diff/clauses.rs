//! Puts the changed cells of a policy down to the tuples, definitions and policies that changed.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::{Cause, Counts, Diff};
use crate::model::rulebook::{Clause, PolicyCell, Rulebook};
use crate::model::{Name, time};
use crate::support::text::some_of;
use crate::support::{Cancelled, Progress};

/// Each cell is explained on both sides, so only this many are traced.
const MOST_TRACED: usize = 20_000;
const MOST_NAMED: usize = 3;
const LONGEST_QUOTE: usize = 100;

/// How many tuples are tried alone on the old policy. Each trial may copy its list of objects.
const MOST_TRIED: usize = 24;

struct Blame<'a> {
    books: [&'a dyn Rulebook; 2],
    /// By key: the words for its change, if it has changed.
    changes: FxHashMap<Name, Option<String>>,
    /// By the key of a tuple: the old policy with that change and no other.
    trials: FxHashMap<Name, Arc<dyn Rulebook>>,
}

impl Blame<'_> {
    /// The changes that the cell rests on, before or after. A tuple that is enough by itself
    /// clears the definitions that changed beside it.
    fn changes_behind(&mut self, cells: [Option<PolicyCell>; 2]) -> Vec<String> {
        let [old, new] = self.books;
        let grounds = [0, 1].map(|side| self.books[side].explain(cells[side].as_ref()?));
        let mut named = Vec::new();
        for key in grounds.iter().flatten().flat_map(|it| &it.clauses) {
            let words = self.changes.entry(key.clone()).or_insert_with(|| change(old, new, key));
            named.extend(words.clone().map(|words| (words, key)));
        }
        named.sort();
        named.dedup();
        if let ([_, _, ..], Some(cell), Some(after)) = (&named[..], &cells[0], &grounds[1]) {
            let mut is_enough = |key: &Name| {
                self.trial(key)
                    .and_then(|it| it.explain(cell))
                    .is_some_and(|it| it.holds == after.holds)
            };
            let enough: Vec<_> = named.iter().filter(|it| is_enough(it.1)).cloned().collect();
            named = if enough.is_empty() { named } else { enough };
        }
        named.into_iter().map(|it| it.0).collect()
    }

    fn trial(&mut self, key: &Name) -> Option<&Arc<dyn Rulebook>> {
        let [old, new] = self.books;
        if self.trials.len() < MOST_TRIED && !self.trials.contains_key(key) {
            let changed = match (old.clause(key), new.clause(key)) {
                (None, Some(added)) => old.changed(&format!("{key}{}", added.text), true),
                (Some(_), None) => old.changed(key, false),
                _ => return None,
            };
            self.trials.insert(key.clone(), changed.ok()?);
        }
        self.trials.get(key)
    }
}

impl Diff {
    /// Between two policies, gives the causes in their own language. Any other diff stays as it is.
    pub fn by_clause(self, progress: &Progress) -> Result<Self, Cancelled> {
        let policies =
            self.sides.each_ref().map(|side| side.kb().policy.as_ref().filter(|it| !it.is_altered));
        let [Some(old), Some(new)] = policies else { return Ok(self) };
        let none = Counts::default();
        let (gained, lost, other) =
            (Counts { gained: 1, ..none }, Counts { lost: 1, ..none }, Counts { other: 1, ..none });
        let turned = self.changes(MOST_TRACED).flat_map(|change| {
            let gains = change.gained.into_iter().map(move |user| (user, gained));
            gains
                .chain(change.lost.into_iter().map(move |user| (user, lost)))
                .map(move |it| (it.0, change.item, it.1))
        });
        let mut cells = turned.chain(self.moves().map(|it| (it.user, it.item, other)));
        let (changes, trials, mut causes) =
            (FxHashMap::default(), FxHashMap::default(), IndexMap::new());
        let mut blame = Blame { books: [&*old.rulebook, &*new.rulebook], changes, trials };
        let mut add = |message: String, (user, item, cells): (&Name, &Name, Counts)| {
            let example = (user.clone(), item.clone());
            let cause =
                causes.entry(message.clone()).or_insert(Cause { message, cells: none, example });
            cause.cells.add(cells, 1);
        };
        let mut traced = none;
        progress.begin("Finding the causes", MOST_TRACED.min(self.total.sum() as usize))?;
        for cell @ (user, item, _) in cells.by_ref().take(MOST_TRACED) {
            let asked = [(old, &self.sides[0]), (new, &self.sides[1])].map(|(policy, side)| {
                let doc = side.kb().item_by_id(item).and_then(|it| side.kb().doc_of(it));
                policy.cell(user, doc.map_or(item, |it| &side.kb().doc(it).id), side.now)
            });
            let named = blame.changes_behind(asked);
            add(
                if named.is_empty() {
                    self.untraced()
                } else {
                    capitalised(&some_of(&named, MOST_NAMED))
                },
                cell,
            );
            traced.add(cell.2, 1);
            progress.advance(1)?;
        }
        if let Some((user, item, _)) = cells.next() {
            let (all, some) = (self.total, traced);
            let rest = Counts {
                gained: all.gained - some.gained,
                lost: all.lost - some.lost,
                other: all.other - some.other,
            };
            add("Further cells, not traced one by one".into(), (user, item, rest));
        }
        drop(cells);
        let mut causes: Vec<_> = causes.into_values().collect();
        causes.sort_by_key(|cause| std::cmp::Reverse(cause.cells.sum()));
        Ok(Self { causes, ..self })
    }

    fn untraced(&self) -> String {
        match self.sides.each_ref().map(|side| time::show_now(side.now)) {
            [from, to] if from != to => format!("The date moved from {from} to {to}"),
            _ => "Objects came or went, or something that a condition reads changed".into(),
        }
    }
}

/// How the two differ under `key`, if they do.
fn change(old: &dyn Rulebook, new: &dyn Rulebook, key: &str) -> Option<String> {
    let place = |it: &Clause| {
        if it.origin.is_known() { format!(" ({})", it.origin) } else { String::new() }
    };
    Some(match (old.clause(key), new.clause(key)) {
        (None, Some(is)) => format!("added {}{}", is.label, place(&is)),
        (Some(was), None) => format!("removed {}{}", was.label, place(&was)),
        (Some(was), Some(is)) if was.text != is.text => match was.text.len().max(is.text.len()) {
            ..=LONGEST_QUOTE => {
                format!("changed {} from `{}` to `{}`{}", is.label, was.text, is.text, place(&is))
            }
            _ => format!("changed {}{}", is.label, place(&is)),
        },
        _ => return None,
    })
}

fn capitalised(text: &str) -> String {
    text[..1].to_uppercase() + &text[1..]
}
