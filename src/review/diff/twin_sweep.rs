//! Sweeps two snapshots at once.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::pairing::BeforeAndAfter;
use crate::access::{
    BroadIx, ByVerdict, FactoredSweep, Lanes, Outcome, RuleSetIx, Verdict, each_lane,
};
use crate::model::UserIx;
use crate::support::Grouped;
use crate::view::World;

/// Two sweeps whose lanes hold the same people.
///
/// It follows numbered *lines*, each a column before and after. Lines with the same broad rule
/// sets make a *bundle*, and shift alike unless a loaded user is an exception to one of them.
#[derive(Clone)]
pub struct TwinSweep<'a> {
    sweeps: [FactoredSweep<'a>; 2],
    lines: Arc<Lines>,
    /// By bundle.
    pub usual: Vec<Shift>,
    /// Each with its line.
    pub exceptions: Vec<(usize, Shift)>,
    is_exception: FixedBitSet,
}

struct Lines {
    rule_sets: Vec<BeforeAndAfter<RuleSetIx>>,
    bundle_of: Vec<u32>,
    bundles: IndexSet<(BeforeAndAfter<BroadIx>, bool), FxBuildHasher>,
    by_bundle: Grouped<u32>,
    by_rule_set: [Grouped<u32>; 2],
}

/// Finds the first few users of each line who are in some part of its shift.
pub struct FirstUsers {
    /// By line: how many more.
    wanted: Vec<usize>,
    /// By bundle: the lines that may want more.
    open: Vec<Vec<u32>>,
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
    /// For so many `users`. Lines whose flags differ never share a bundle.
    pub fn new(
        sides: &'a [World; 2],
        users: usize,
        lines: impl IntoIterator<Item = (BeforeAndAfter<RuleSetIx>, bool)>,
    ) -> Self {
        let (rule_sets, flags): (Vec<_>, Vec<_>) = lines.into_iter().unzip();
        let side = |side: usize| {
            let policy = sides[side].snapshot.policy();
            let lines = (0..).zip(&rule_sets).filter_map(move |(line, it)| Some((it[side]?, line)));
            let sweep =
                policy.factored_sweep(lines.clone().map(|it| it.0), [], users, sides[side].now);
            (sweep, Grouped::new(policy.rule_set_ixs().len(), lines.map(|it| (it.0.index(), it.1))))
        };
        let ((old, by_old), (new, by_new)) = rayon::join(|| side(0), || side(1));
        let (sweeps, mut bundles) = ([old, new], IndexSet::default());
        let bundle = |(rule_sets, flag): (&BeforeAndAfter<RuleSetIx>, bool)| {
            let broad = [0, 1].map(|side| Some(sweeps[side].broad_of(rule_sets[side]?)));
            bundles.insert_full((broad, flag)).0 as u32
        };
        let bundle_of: Vec<_> = rule_sets.iter().zip(flags).map(bundle).collect();
        let by_bundle =
            Grouped::new(bundles.len(), bundle_of.iter().map(|&it| it as usize).zip(0..));
        let is_exception = FixedBitSet::with_capacity(rule_sets.len());
        let lines =
            Lines { rule_sets, bundle_of, bundles, by_bundle, by_rule_set: [by_old, by_new] };
        Self {
            sweeps,
            lines: lines.into(),
            usual: Vec::new(),
            exceptions: Vec::new(),
            is_exception,
        }
    }

    pub fn load(&mut self, users: impl Iterator<Item = BeforeAndAfter<UserIx>> + Clone) {
        let mut present = [0; 2];
        for (side, sweep) in self.sweeps.iter_mut().enumerate() {
            let own = || users.clone().map(|user| user[side]);
            present[side] =
                own().enumerate().map(|(lane, user)| Lanes::from(user.is_some()) << lane).sum();
            // Someone else holds the lane of a user who is missing here, and is masked out.
            if let Some(stand_in) = own().flatten().next() {
                sweep.load(&own().map(|user| user.unwrap_or(stand_in)).collect::<Vec<_>>());
            }
        }
        let Self { sweeps, lines, usual, exceptions, is_exception } = self;
        usual.clear();
        usual.extend(lines.bundles.iter().map(|(broad, _)| {
            Shift::between([0, 1].map(|side| {
                let verdicts = broad[side].map(|broad| sweeps[side].usual(broad));
                verdicts.map(|it| Outcomes::of(&it, present[side])).unwrap_or_default()
            }))
        }));
        exceptions.drain(..).for_each(|(line, _)| is_exception.remove(line));
        for (side, other) in [(0, 1), (1, 0)] {
            for (rule_set, verdicts) in sweeps[side].exceptions() {
                for line in
                    lines.by_rule_set[side].of(rule_set.index()).iter().map(|&it| it as usize)
                {
                    if is_exception.put(line) {
                        continue;
                    }
                    let mut sides = usual[lines.bundle_of[line] as usize].sides;
                    sides[side] = Outcomes::of(verdicts, present[side]);
                    let across =
                        lines.rule_sets[line][other].and_then(|it| sweeps[other].exception(it));
                    if let Some(verdicts) = across {
                        sides[other] = Outcomes::of(verdicts, present[other]);
                    }
                    exceptions.push((line, Shift::between(sides)));
                }
            }
        }
    }

    pub fn bundle_count(&self) -> usize {
        self.lines.bundles.len()
    }

    pub fn bundle_of(&self, line: usize) -> usize {
        self.lines.bundle_of[line] as usize
    }

    /// The flag that its lines were given.
    pub fn flag_of(&self, bundle: usize) -> bool {
        self.lines.bundles[bundle].1
    }

    /// In order: those of its lines that have its usual shift.
    pub fn usual_lines(&self, bundle: usize) -> impl Iterator<Item = usize> {
        let lines = self.lines.by_bundle.of(bundle).iter().map(|&line| line as usize);
        lines.filter(|&line| !self.is_exception[line])
    }
}

impl FirstUsers {
    /// `wanted` is by line.
    pub fn new(sweep: &TwinSweep, wanted: Vec<usize>) -> Self {
        let open = |bundle| sweep.lines.by_bundle.of(bundle).to_vec();
        Self { wanted, open: (0..sweep.bundle_count()).map(open).collect() }
    }

    /// Tells `found` the line, lane and shift of each loaded user who is still wanted. `pick` is
    /// given a bundle, and the shift of one of its lines.
    pub fn take(
        &mut self,
        sweep: &TwinSweep,
        pick: impl Fn(usize, Shift) -> Lanes,
        mut found: impl FnMut(usize, usize, Shift),
    ) {
        let mut wants_more = |line: usize, lanes: Lanes, shift: Shift| {
            for lane in each_lane(lanes).take(self.wanted[line]) {
                self.wanted[line] -= 1;
                found(line, lane, shift);
            }
            self.wanted[line] > 0
        };
        for &(line, shift) in &sweep.exceptions {
            wants_more(line, pick(sweep.bundle_of(line), shift), shift);
        }
        for (bundle, (open, &shift)) in self.open.iter_mut().zip(&sweep.usual).enumerate() {
            if let lanes @ 1.. = pick(bundle, shift) {
                open.retain(|&line| {
                    sweep.is_exception[line as usize] || wants_more(line as usize, lanes, shift)
                });
            }
        }
    }
}

impl Outcomes {
    #[inline]
    fn of(verdicts: &ByVerdict, present: Lanes) -> Self {
        let with = |verdict: Verdict| verdicts[verdict as usize] & present;
        Self {
            visible: with(Verdict::Visible),
            link_only: with(Verdict::LinkOnly),
            unknown: with(Verdict::Unresolved),
            out_of_scope: with(Verdict::Region)
                | with(Verdict::NotInForce)
                | with(Verdict::Expired),
        }
    }
}

impl Shift {
    #[inline]
    fn between([old, new]: [Outcomes; 2]) -> Self {
        Self {
            gained: new.visible & !old.visible,
            lost: old.visible & !new.visible,
            other: (old.link_only ^ new.link_only) | (old.unknown ^ new.unknown),
            sides: [old, new],
        }
    }

    /// Those for whom an unknown cell became visible.
    pub fn shown_from_unknown(self) -> Lanes {
        self.sides[0].unknown & self.gained
    }

    pub fn any(self) -> Lanes {
        self.gained | self.lost | self.other
    }

    pub fn among(self, lanes: Lanes) -> Self {
        let Self { gained, lost, other, sides } = self;
        Self { gained: gained & lanes, lost: lost & lanes, other: other & lanes, sides }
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
