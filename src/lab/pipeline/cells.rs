//! The cells of the matrix that a fault opens.

use super::masks::{Masks, seen_by_anyone};
use crate::access::{Mask, Verdict};
use crate::lab::{Fault, Step};
use crate::model::{ItemIx, UserIx};
use crate::support::{Cancelled, Progress};
use crate::view::World;

/// The cells that the rules keep closed and through which one fault lets an item's text out.
/// A fault that leaks only counts, words, scores or paths opens none. Cheap to clone.
#[derive(Clone)]
pub struct OpenedCells {
    world: World,
    admits: Admits,
}

#[derive(Clone)]
enum Admits {
    NothingMore,
    /// These items, for everyone.
    Items(Mask),
    /// Whatever these rules do. They number users and items as the true ones do.
    Rules(World),
}

impl OpenedCells {
    pub fn of(world: &World, fault: Fault, progress: &Progress) -> Result<Self, Cancelled> {
        let admits = match fault {
            // Any item can be the neighbour of one that is found.
            Fault::PromptOnly | Fault::HiddenNeighbours => {
                Admits::Items(world.snapshot.policy().everything())
            }
            // Whatever someone can read can be waiting in a cache or an old conversation.
            _ if fault.replays_an_answer() => Admits::Items(seen_by_anyone(world, progress)?),
            _ if fault.account().stage == Step::Mask => {
                let belief = Masks::new(world, &[fault].into()).believe(progress)?;
                belief.account.map_or(Admits::Rules(belief.rules), Admits::Items)
            }
            _ => Admits::NothingMore,
        };
        Ok(Self { world: world.clone(), admits })
    }

    /// Whether each cell of a rectangle is opened, row by row, as in `Policy::block`.
    pub fn block(&self, users: &[UserIx], items: &[ItemIx]) -> Vec<bool> {
        let visible = |world: &World| {
            let verdicts = world.snapshot.policy().block(users, items, world.now);
            verdicts.into_iter().map(|verdict| verdict == Verdict::Visible)
        };
        let admitted: Vec<bool> = match &self.admits {
            Admits::NothingMore => return vec![false; users.len() * items.len()],
            Admits::Items(mask) => {
                users.iter().flat_map(|_| items).map(|&item| mask.contains(item)).collect()
            }
            Admits::Rules(rules) => visible(rules).collect(),
        };
        visible(&self.world).zip(admitted).map(|(visible, admitted)| admitted && !visible).collect()
    }
}
