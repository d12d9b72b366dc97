//! The difference between two policies, in every action.

use std::sync::Arc;

use serde::Serialize;

use super::{Diff, Listing};
use crate::model::{Conclusion, Name, Unknowns};

pub struct ActionDiffs {
    /// Of the action in focus. It is all there is unless both sides are policies.
    pub main: Arc<Diff>,
    pub others: Vec<(Name, Arc<Diff>)>,
}

#[derive(Serialize)]
struct Listed<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    action: Option<String>,
    #[serde(flatten)]
    listing: Listing<'a>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    other_actions: Vec<Listed<'a>>,
}

impl ActionDiffs {
    /// The action in focus, then each other one that has changed or is in doubt.
    pub fn notable(&self) -> impl Iterator<Item = (Option<String>, &Diff)> {
        let policy = self.main.sides[1].kb().policy.as_ref();
        let name = policy
            .map(|it| Vec::from_iter(it.action_names().into_iter().map(Name::as_str)).join(", "));
        let is_notable = |diff: &Diff| {
            diff.conclusion() == Conclusion::Found || diff.unknowns.unresolved_cells > 0
        };
        let others = self.others.iter().filter(move |it| is_notable(&it.1));
        std::iter::once((name, &*self.main))
            .chain(others.map(|(name, diff)| (Some(name.to_string()), &**diff)))
    }

    pub fn conclusion(&self) -> Conclusion {
        let all = || self.others.iter().map(|it| &it.1).chain([&self.main]);
        let unknowns =
            all().map(|diff| diff.unknowns.clone()).fold(Unknowns::default(), Unknowns::and);
        let examined = all()
            .flat_map(|diff| &diff.sides)
            .map(|it| it.kb().users.len().min(it.kb().item_count()));
        Conclusion::of(
            all().any(|diff| diff.conclusion() == Conclusion::Found),
            examined.sum(),
            &unknowns,
        )
    }

    /// As scripts read it: the action in focus, with the rest under `other_actions`.
    pub fn listing(&self, limit: usize) -> impl Serialize {
        let mut all = self.notable().map(|(action, diff)| Listed {
            action,
            listing: Listing { diff, limit },
            other_actions: Vec::new(),
        });
        all.next().map(|main| Listed { other_actions: all.collect(), ..main })
    }
}
