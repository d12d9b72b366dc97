//! The engine against the reference model, on random worlds.

use std::collections::BTreeSet;
use std::sync::Arc;

use proptest::prelude::*;

use crate::access::worlds::{self, NOW, world};
use crate::access::{ColumnCounts, Effect, Verdict, reference};
use crate::model::{DocIx, Edit, Records};
use crate::support::Progress;
use crate::testing::{compile, seeded};
use crate::view::Snapshot;

fn cells(snapshot: &Snapshot) -> Vec<Verdict> {
    let kb = snapshot.kb();
    snapshot.policy().block(
        &kb.user_ixs().collect::<Vec<_>>(),
        &kb.item_ixs().collect::<Vec<_>>(),
        NOW,
    )
}

#[test]
fn the_worlds_reach_every_verdict() {
    let seen: BTreeSet<_> = (0..200).flat_map(|seed| cells(&compile(world(seed)))).collect();
    assert_eq!(seen.len(), Verdict::COUNT);
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn cell_row_column_and_count_agree_with_the_reference(seed: u64) {
        let snapshot = compile(world(seed));
        let (kb, policy) = (snapshot.kb(), snapshot.policy());
        let expected = reference::matrix(kb, NOW);
        prop_assert_eq!(cells(&snapshot), expected.concat(), "{:?}", kb);
        for (user, row) in kb.user_ixs().zip(&expected) {
            let visible: Vec<_> = kb.item_ixs().filter(|item| row[item.index()] == Verdict::Visible).collect();
            prop_assert_eq!(policy.mask(user, NOW).iter().collect::<Vec<_>>(), visible);
        }
        for item in kb.item_ixs() {
            let column: Vec<_> = expected.iter().map(|row| row[item.index()]).collect();
            prop_assert_eq!(policy.column(item, NOW), column);
        }
        let visible = expected.iter().flatten().filter(|&&verdict| verdict == Verdict::Visible).count();
        prop_assert_eq!(policy.visible_pairs(NOW, &Progress::default()), Ok(visible as u64));
    }

    #[test]
    fn a_factored_sweep_and_its_masks_agree_with_the_reference(seed: u64) {
        let snapshot = compile(world(seed));
        let (kb, policy, progress) = (snapshot.kb(), snapshot.policy(), Progress::default());
        let (users, expected) = (Vec::from_iter(kb.user_ixs()), reference::matrix(kb, NOW));
        for step in [1, 3] {
            let items = Vec::from_iter(kb.item_ixs().step_by(step));
            let rule_sets = items.iter().map(|&item| policy.rule_set(item));
            let mut sweep = policy.factored_sweep(rule_sets, [], usize::MAX, NOW);
            let counts = ColumnCounts::new(&sweep);
            for batch in users.chunks(5) {
                sweep.load(batch);
                counts.add(&sweep, sweep.loaded());
                for (&item, (lane, user)) in items.iter().flat_map(|it| std::iter::repeat(it).zip(batch.iter().enumerate())) {
                    let verdict = expected[user.index()][item.index()];
                    prop_assert_eq!(sweep.verdicts(policy.rule_set(item))[verdict as usize] >> lane & 1, 1);
                }
            }
            for item in items {
                let column = Verdict::ALL.map(|it| expected.iter().filter(|row| row[item.index()] == it).count() as u32);
                prop_assert_eq!(counts.of(&sweep, policy.rule_set(item)), column);
            }
        }
        let granted = Vec::from_iter((0..kb.docs.len() as u32).map(|at| policy.granted(DocIx(at))));
        let mut plain = policy.sweep_over([], granted.iter().copied(), NOW);
        let mut sizes = vec![0; granted.len()];
        for &user in &users {
            plain.load(&[user]);
            sizes.iter_mut().zip(&granted).for_each(|(size, &it)| *size += plain.within(it) as u32 & 1);
        }
        prop_assert_eq!(policy.audience_sizes(&granted, &users, NOW, &progress), Ok(sizes));
        // That left the whole factoring behind, which masks now use.
        for (user, row) in kb.user_ixs().zip(&expected) {
            let visible: Vec<_> = kb.item_ixs().filter(|item| row[item.index()] == Verdict::Visible).collect();
            prop_assert_eq!(policy.mask(user, NOW).iter().collect::<Vec<_>>(), visible);
        }
    }

    #[test]
    fn why_gives_the_cells_verdict_and_a_cause_for_it(seed: u64) {
        let snapshot = compile(world(seed));
        let kb = snapshot.kb();
        for item in kb.item_ixs() {
            let mut explainer = snapshot.policy().explainer(item, NOW);
            for user in kb.user_ixs().take(6) {
                let why = explainer.explain(user);
                prop_assert_eq!(why.verdict, reference::verdict(kb, user, item, NOW));
                let first = why.because.first().map(|cause| cause.row);
                prop_assert_eq!(first, Some(why.verdict), "{:?} on {:?}: {:?} in {:?}", user, item, why, kb);
                let is_blocked = why.because.iter().any(|cause| cause.effect != Effect::Allows);
                prop_assert_eq!(is_blocked, why.verdict != Verdict::Visible);
            }
        }
    }

    #[test]
    fn an_edited_policy_equals_the_reference_for_the_edited_records(seed: u64) {
        let (mut snapshot, mut rng) = (compile(world(seed)), fastrand::Rng::with_seed(seed));
        for _ in 0..4 {
            let edit = worlds::edit(snapshot.kb(), &mut rng);
            let Ok(edited) = snapshot.edited(std::slice::from_ref(&edit), &Progress::default()) else { continue };
            prop_assert!(edited.is_numbered_like(&snapshot), "a permission edit must keep the index");
            let (before, after) = (cells(&snapshot), cells(&edited));
            prop_assert_eq!(&after, &reference::matrix(edited.kb(), NOW).concat(), "after {}", edit);
            if matches!(edit, Edit::Deny { .. } | Edit::Revoke { .. }) {
                let opened = before.iter().zip(&after).any(|(&before, &after)| before != after && after == Verdict::Visible);
                prop_assert!(!opened, "{} opened an item", edit);
            }
            snapshot = edited;
        }
    }

    #[test]
    fn order_and_repeats_change_nothing(seed: u64) {
        let mut shuffled: Records = world(seed);
        shuffled.users.reverse();
        shuffled.groups.reverse();
        shuffled.docs.to_mut().reverse();
        for access in shuffled.docs.iter_mut().map(|doc| &mut Arc::make_mut(doc).access) {
            access.allow.iter_mut().for_each(|allow| allow.extend(allow.clone().into_iter().rev()));
            access.deny.extend(access.deny.clone());
        }
        shuffled.docs.extend(shuffled.docs.clone().iter().cloned());
        prop_assert_eq!(cells(&compile(shuffled)), cells(&compile(world(seed))));
    }
}
