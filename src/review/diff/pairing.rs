//! Lines up two snapshots by id, and sweeps both at once.

use std::cmp::Ordering;

use crate::access::{Lanes, Outcome, RuleSetIx, Sweep, Verdict};
use crate::model::{DocIx, ItemIx, Name, UserIx};
use crate::view::World;

/// The same thing before and after. At least one side is there.
pub type BeforeAndAfter<T> = [Option<T>; 2];

/// Two sweeps whose lanes hold the same people.
#[derive(Clone)]
pub struct TwinSweep<'a> {
    sweeps: [Sweep<'a>; 2],
    /// The lanes whose user exists on each side.
    present: [Lanes; 2],
}

/// How one column changes for the users in a pass.
#[derive(Clone, Copy)]
pub struct Shift {
    pub gained: Lanes,
    pub lost: Lanes,
    /// Into or out of `link_only` and `unknown`. A cell may be here and gained or lost too.
    pub other: Lanes,
    sides: [Outcomes; 2],
}

#[derive(Clone, Copy, Default)]
struct Outcomes {
    visible: Lanes,
    link_only: Lanes,
    unknown: Lanes,
    out_of_scope: Lanes,
}

impl<'a> TwinSweep<'a> {
    pub fn new(
        sides: &'a [World; 2],
        rule_sets: impl Iterator<Item = BeforeAndAfter<RuleSetIx>> + Clone,
    ) -> Self {
        let sweep = |side: usize| {
            let World { snapshot, now, .. } = &sides[side];
            snapshot.policy().sweep(rule_sets.clone().filter_map(|rule_sets| rule_sets[side]), *now)
        };
        Self { sweeps: [sweep(0), sweep(1)], present: [0; 2] }
    }

    pub fn load(&mut self, users: impl Iterator<Item = BeforeAndAfter<UserIx>> + Clone) {
        for (side, sweep) in self.sweeps.iter_mut().enumerate() {
            let own = || users.clone().map(|user| user[side]);
            self.present[side] =
                own().enumerate().map(|(lane, user)| Lanes::from(user.is_some()) << lane).sum();
            // Someone else holds the lane of a user who is missing here, and is masked out.
            if let Some(stand_in) = own().flatten().next() {
                sweep.load(&own().map(|user| user.unwrap_or(stand_in)).collect::<Vec<_>>());
            }
        }
    }

    #[inline]
    pub fn shift(&self, rule_sets: BeforeAndAfter<RuleSetIx>) -> Shift {
        let side = |side: usize| {
            let Some(rule_set) = rule_sets[side] else { return Outcomes::default() };
            let verdicts = self.sweeps[side].verdicts(rule_set);
            let with = |verdict: Verdict| verdicts[verdict as usize] & self.present[side];
            Outcomes {
                visible: with(Verdict::Visible),
                link_only: with(Verdict::LinkOnly),
                unknown: with(Verdict::Unresolved),
                out_of_scope: with(Verdict::Region)
                    | with(Verdict::NotInForce)
                    | with(Verdict::Expired),
            }
        };
        let (old, new) = (side(0), side(1));
        Shift {
            gained: new.visible & !old.visible,
            lost: old.visible & !new.visible,
            other: (old.link_only ^ new.link_only) | (old.unknown ^ new.unknown),
            sides: [old, new],
        }
    }
}

impl Shift {
    pub fn any(self) -> Lanes {
        self.gained | self.lost | self.other
    }

    pub fn only(self, lane: usize) -> Self {
        let bit = 1 << lane;
        Self { gained: self.gained & bit, lost: self.lost & bit, other: self.other & bit, ..self }
    }

    /// One user's outcomes before and after. What does not exist is denied.
    pub fn outcomes(self, lane: usize) -> [Outcome; 2] {
        self.sides.map(|side| {
            let outcomes = [
                (side.visible, Outcome::Visible),
                (side.link_only, Outcome::LinkOnly),
                (side.unknown, Outcome::Unknown),
                (side.out_of_scope, Outcome::OutOfScope),
            ];
            let held = outcomes.into_iter().find(|(lanes, _)| lanes >> lane & 1 == 1);
            held.map_or(Outcome::Denied, |(_, outcome)| outcome)
        })
    }
}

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
