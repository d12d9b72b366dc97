//! How far the generated probes reach.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::case::{Case, Pair, Test};
use super::result::{ProbeResult, Shown};
use crate::lab::{Abilities, Status};
use crate::model::KnowledgeBase;
use crate::support::text::{count, thousands};
use crate::view::World;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Coverage {
    /// Every cell of the matrix has a probe, and no pair is inconclusive.
    pub exhaustive: bool,
    pub pairs: usize,
    pub cells: usize,
    pub cells_in_all: u64,
    pub items: usize,
    pub items_in_all: usize,
    pub users: usize,
    pub users_in_all: usize,
    /// Negative probes with no positive control, because none of the users can be shown to get the item.
    pub uncontrolled: usize,
    /// Positive controls left out because no wording singles the item out.
    pub skipped: usize,
    /// Cells of the sampled items that have no verdict to test against.
    pub unresolved: usize,
    pub twin_checks: usize,
    pub change_checks: usize,
    /// Pairs with both sides that could have failed, or did.
    pub conclusive: usize,
    pub inconclusive: usize,
    /// Of the conclusive, those whose control was caught in only one way.
    pub by_id_alone: usize,
    pub by_words_alone: usize,
    /// Of the uncontrolled, those for which another account could be the control.
    pub read_by_others: usize,
}

impl Coverage {
    /// Before anything is reached.
    pub fn of(kb: &KnowledgeBase) -> Self {
        let (items_in_all, users_in_all) = (kb.item_count(), kb.users.len());
        let cells_in_all = items_in_all as u64 * users_in_all as u64;
        Self { cells_in_all, items_in_all, users_in_all, ..Self::default() }
    }

    /// Counts what `cases` reach.
    pub fn reach<'a>(&mut self, cases: impl Iterator<Item = &'a Case>) {
        let mut cells = FxHashSet::default();
        (self.pairs, self.uncontrolled, self.twin_checks, self.change_checks) = (0, 0, 0, 0);
        for case in cases {
            match &case.test {
                Test::Pair(pair) if !pair.is_for_canary => {
                    self.pairs += 1;
                    self.uncontrolled += usize::from(pair.reader.is_none());
                    cells.extend(
                        case.test.askers().into_iter().map(|user| (user, pair.lookup.item)),
                    );
                }
                Test::Twin { .. } => self.twin_checks += 1,
                Test::Change(_) => self.change_checks += 1,
                _ => {}
            }
        }
        self.cells = cells.len();
        self.exhaustive = cells.len() as u64 == self.cells_in_all;
        self.users = cells.iter().map(|cell| cell.0).collect::<FxHashSet<_>>().len();
        self.items = cells.iter().map(|cell| cell.1).collect::<FxHashSet<_>>().len();
    }

    /// Adds how one pair ended. `result` is its outsider's.
    pub(super) fn count(
        &mut self,
        world: &World,
        pair: &Pair,
        result: &ProbeResult,
        abilities: Abilities,
    ) {
        let is_conclusive = matches!(result.status, Status::Pass | Status::Fail);
        self.exhaustive &= is_conclusive;
        match (&pair.reader, pair.outsider) {
            (_, None) => {}
            _ if pair.is_for_canary => {}
            (None, _) if abilities.built_in => {}
            (None, _) => {
                let readers = world.snapshot.policy().readers(pair.lookup.item, world.now);
                self.read_by_others += usize::from(!readers.is_empty());
            }
            _ if !is_conclusive => self.inconclusive += 1,
            _ => {
                let Shown { by_id, by_words } = result.control.unwrap_or_default();
                self.conclusive += 1;
                self.by_id_alone += usize::from(by_id && !by_words && !abilities.built_in);
                self.by_words_alone += usize::from(by_words && !by_id);
            }
        }
    }

    /// How many pairs were conclusive, and of how many. Those with no reader among the accounts
    /// count only if there are no others, since the run then shows nothing at all.
    pub(super) fn conclusive_share(&self) -> (usize, usize) {
        match self.conclusive + self.inconclusive {
            0 => (0, self.read_by_others),
            counted => (self.conclusive, counted),
        }
    }

    pub fn sentences(&self) -> Vec<String> {
        let mut sentences = vec![format!(
            "Generated {} ({}): {} of {} cells, {} of {} items, {} of {} users.",
            count(self.pairs, "pair"),
            match self.exhaustive {
                true => "every cell",
                false if self.cells as u64 == self.cells_in_all => "not all conclusive",
                false => "not every cell",
            },
            thousands(self.cells),
            thousands(self.cells_in_all),
            thousands(self.items),
            thousands(self.items_in_all),
            thousands(self.users),
            thousands(self.users_in_all),
        )];
        if let counted @ 1.. = self.conclusive + self.inconclusive {
            let conclusive = thousands(self.conclusive);
            let pairs = count(counted, "pair");
            sentences.push(format!(
                "Conclusive: {conclusive} of {pairs} with a reader and an outsider."
            ));
        }
        if self.by_id_alone > 0 {
            sentences.push(format!(
                "In {} the control was caught by its id alone, so a leak in words is not ruled out.",
                count(self.by_id_alone, "pair")
            ));
        }
        if self.by_words_alone > 0 {
            let pairs = count(self.by_words_alone, "pair");
            sentences.push(format!("In {pairs} the control was caught by its words alone."));
        }
        sentences.push(match self.twin_checks + self.change_checks {
            0 => {
                "No twin or change checks ran, so ranking leaks and revocation are untested.".into()
            }
            _ => {
                let (twins, changes) = (self.twin_checks, self.change_checks);
                format!(
                    "Generated {} and {}.",
                    count(twins, "twin check"),
                    count(changes, "change check")
                )
            }
        });
        if self.uncontrolled > 0 {
            let probes = count(self.uncontrolled, "negative probe");
            sentences.push(format!(
                "No positive control for {probes}: none of the users gets the item."
            ));
        }
        if self.read_by_others > 0 {
            let probes = thousands(self.read_by_others);
            sentences.push(format!("Other accounts could be the control for {probes} of them; see `sightline accounts`."));
        }
        if self.unresolved > 0 {
            let cells = count(self.unresolved, "unresolved cell");
            sentences.push(format!("Not tested: {cells}; `sightline check` says why."));
        }
        if self.skipped > 0 {
            let controls = count(self.skipped, "positive control");
            sentences.push(format!("Left out {controls}: no wording singles the item out."));
        }
        sentences
    }
}
