//! How far the generated probes reach.

use serde::{Deserialize, Serialize};

use crate::support::text::{count, thousands};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Coverage {
    /// Every cell of the matrix has a probe.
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
}

impl Coverage {
    pub fn sentences(&self) -> Vec<String> {
        let mut sentences = vec![format!(
            "Generated {} ({}): {} of {} cells, {} of {} items, {} of {} users.",
            count(self.pairs, "pair"),
            if self.exhaustive { "exhaustive" } else { "not exhaustive" },
            thousands(self.cells),
            thousands(self.cells_in_all),
            thousands(self.items),
            thousands(self.items_in_all),
            thousands(self.users),
            thousands(self.users_in_all),
        )];
        sentences.push(match self.twin_checks + self.change_checks {
            0 => {
                "No twin or change checks ran, so side channels and revocation are untested.".into()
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
