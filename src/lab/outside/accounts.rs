//! The few test accounts that cover the most.

use serde::Serialize;

use crate::access::{Sweep, each_lane};
use crate::model::{Name, UserIx, UserKind};
use crate::support::{Cancelled, Progress};
use crate::view::World;

#[derive(Debug, Clone, Serialize)]
pub struct Accounts {
    pub accounts: Vec<Account>,
    pub items: usize,
}

/// The counts are of items, for this account together with those before it.
#[derive(Debug, Clone, Serialize)]
pub struct Account {
    pub user: Name,
    /// One of the accounts sees it.
    pub seen: u64,
    /// One of the accounts does not.
    pub hidden: u64,
    /// Both, so a leak would be noticed and there is a control.
    pub paired: u64,
}

/// Items with the same rules, and whether the accounts so far see them and fail to.
#[derive(Clone, Copy)]
struct Kind {
    size: u64,
    seen: bool,
    hidden: bool,
}

/// Greedy: each account is the active user who adds the most. It stops when nobody adds anything.
pub fn suggest(world: &World, most: usize, progress: &Progress) -> Result<Accounts, Cancelled> {
    let (kb, policy) = (world.kb(), world.snapshot.policy());
    let can_sign_in = |&user: &UserIx| {
        let user = kb.user(user);
        // `*@domain` stands for anyone at that domain, and is nobody's account.
        let is_a_person = user.kind != UserKind::Bot && !user.id.starts_with("*@");
        is_a_person && user.is_active(world.now) && user.flaw.is_none()
    };
    let users: Vec<_> = kb.user_ixs().filter(can_sign_in).collect();
    let sizes = policy.rule_set_sizes().into_iter();
    let mut kinds: Vec<_> = sizes.map(|size| Kind { size, seen: false, hidden: false }).collect();
    let mut sweep = policy.visibility_sweep(world.now);
    let mut accounts = Vec::new();
    while accounts.len() < most {
        let gains = sweep.fold_users(&users, progress, Vec::new, |gains, sweep| {
            gains.extend(gains_of(world, &kinds, sweep));
        })?;
        let ranked = gains.into_iter().flatten().filter(|&(gain, _)| gain > 0);
        let Some((_, best)) = ranked.min_by_key(|&(gain, user)| (-gain, user)) else { break };
        sweep.load(&[best]);
        for (rule_set, kind) in policy.rule_set_ixs().zip(&mut kinds) {
            let sees = sweep.visible(rule_set) != 0;
            (kind.seen, kind.hidden) = (kind.seen || sees, kind.hidden || !sees);
        }
        let total = |is: fn(&Kind) -> bool| {
            kinds.iter().filter(|kind| is(kind)).map(|kind| kind.size).sum()
        };
        accounts.push(Account {
            user: kb.user(best).id.clone(),
            seen: total(|kind| kind.seen),
            hidden: total(|kind| kind.hidden),
            paired: total(|kind| kind.seen && kind.hidden),
        });
    }
    Ok(Accounts { accounts, items: kb.item_count() })
}

/// A reader counts double: outsiders are easy to come by.
fn gains_of(world: &World, kinds: &[Kind], sweep: &Sweep) -> Vec<(i64, UserIx)> {
    let (mut as_outsider, mut gains) = (0, vec![0; sweep.users().len()]);
    for (rule_set, kind) in world.snapshot.policy().rule_set_ixs().zip(kinds) {
        let worth = |is_covered: bool| if is_covered { 0 } else { kind.size as i64 };
        as_outsider += worth(kind.hidden);
        if !(kind.seen && kind.hidden) {
            each_lane(sweep.visible(rule_set))
                .for_each(|lane| gains[lane] += 2 * worth(kind.seen) - worth(kind.hidden));
        }
    }
    gains.into_iter().map(|gain| gain + as_outsider).zip(sweep.users().iter().copied()).collect()
}
