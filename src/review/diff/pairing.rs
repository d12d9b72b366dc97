//! Lines up two snapshots by id.

use std::cmp::Ordering;

use crate::access::RuleSetIx;
use crate::model::{DocIx, ItemIx, Name, UserIx};
use crate::view::World;

/// The same thing before and after. At least one side is there.
pub type BeforeAndAfter<T> = [Option<T>; 2];

pub fn users(sides: &[World; 2]) -> Vec<BeforeAndAfter<UserIx>> {
    let kbs = sides.each_ref().map(|side| side.snapshot.kb());
    line_up(sides, kbs.map(|kb| kb.users.len()), UserIx, |side, at| &kbs[side].user(at).id)
}

pub fn items(sides: &[World; 2]) -> Vec<BeforeAndAfter<ItemIx>> {
    let kbs = sides.each_ref().map(|side| side.snapshot.kb());
    line_up(sides, kbs.map(|kb| kb.item_count()), ItemIx, |side, at| kbs[side].item(at).id())
}

pub fn docs(sides: &[World; 2]) -> Vec<BeforeAndAfter<DocIx>> {
    let kbs = sides.each_ref().map(|side| side.snapshot.kb());
    line_up(sides, kbs.map(|kb| kb.docs.len()), DocIx, |side, at| &kbs[side].doc(at).id)
}

pub fn rule_sets(sides: &[World; 2], item: BeforeAndAfter<ItemIx>) -> BeforeAndAfter<RuleSetIx> {
    [0, 1].map(|side| Some(sides[side].snapshot.policy().rule_set(item[side]?)))
}

pub fn user_id(sides: &[World; 2], user: BeforeAndAfter<UserIx>) -> &Name {
    let (side, user) = latest(user);
    &sides[side].snapshot.kb().user(user).id
}

pub fn item_id(sides: &[World; 2], item: BeforeAndAfter<ItemIx>) -> &Name {
    let (side, item) = latest(item);
    sides[side].snapshot.kb().item(item).id()
}

/// The later side that has it, and its number there.
pub fn latest<T>(pair: BeforeAndAfter<T>) -> (usize, T) {
    match pair {
        [_, Some(new)] => (1, new),
        [Some(old), None] => (0, old),
        [None, None] => unreachable!("a pair has at least one side"),
    }
}

/// Merges two tables that are sorted by id.
fn line_up<'a, T: Copy>(
    sides: &[World; 2],
    lengths: [usize; 2],
    number: fn(u32) -> T,
    id: impl Fn(usize, T) -> &'a Name,
) -> Vec<BeforeAndAfter<T>> {
    if sides[0].snapshot.policy().shares_structure_with(sides[1].snapshot.policy()) {
        return (0..lengths[0] as u32).map(|at| [Some(number(at)); 2]).collect();
    }
    let mut rests = lengths.map(|length| (0..length as u32).map(number).peekable());
    let next = || {
        let order = match rests.each_mut().map(|rest| rest.peek().copied()) {
            [None, None] => return None,
            [Some(old), Some(new)] => id(0, old).cmp(id(1, new)),
            [Some(_), None] => Ordering::Less,
            [None, Some(_)] => Ordering::Greater,
        };
        Some([rests[0].next_if(|_| order.is_le()), rests[1].next_if(|_| order.is_ge())])
    };
    std::iter::from_fn(next).collect()
}
