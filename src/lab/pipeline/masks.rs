//! What a pipeline believes that each user may see.

use std::sync::Arc;

use jiff::SignedDuration;

use crate::access::Mask;
use crate::lab::{Fault, Faults, Step};
use crate::model::{DocIx, Inherit, Name, Principal, Records};
use crate::support::{Cancelled, Progress};
use crate::view::World;
use crate::view::{Snapshot, Subset};

/// How long ago the index of [`Fault::StalePermissions`] was built.
const INDEX_AGE: SignedDuration = SignedDuration::from_hours(45 * 24);

/// The faults that misread the rules.
const MISREADINGS: [Fault; 5] = [
    Fault::AllowBeatsDeny,
    Fault::NoRulesPublic,
    Fault::TenantIgnored,
    Fault::DraftsServed,
    Fault::RestoredBackup,
];

pub struct Masks {
    faults: Faults,
    /// The world when the index was built.
    indexed: World,
    current: World,
    belief: Option<Belief>,
}

pub struct Belief {
    pub rules: World,
    /// What the service account sees, if every search runs as it.
    pub account: Option<Mask>,
}

impl Masks {
    pub fn new(world: &World, faults: &Faults) -> Self {
        let (indexed, current) = (world.clone(), world.clone());
        Self { faults: faults.clone(), indexed, current, belief: None }
    }

    pub fn change(&mut self, world: &World) {
        (self.current, self.belief) = (world.clone(), None);
    }

    /// The world whose content is searched.
    pub fn served(&self) -> &World {
        if self.has(Fault::RestoredBackup) { &self.indexed } else { &self.current }
    }

    /// `None` where no fault changes what `user` gets.
    pub fn view(&mut self, user: &Name, progress: &Progress) -> Result<Option<Subset>, Cancelled> {
        let served = self.served().clone();
        if self.has(Fault::PromptOnly) {
            return Ok(Some(served.snapshot.unmasked().subset()));
        }
        let is_faulty = self.faults.iter().any(|fault| fault.account().stage == Step::Mask);
        let Some(reader) = served.kb().user_by_id(user).filter(|_| is_faulty) else {
            return Ok(None);
        };
        let Belief { rules, account } = match self.belief.take() {
            Some(belief) => self.belief.insert(belief),
            None => self.belief.insert(self.believe(progress)?),
        };
        let Some(then) = rules.kb().user_by_id(user) else { return Ok(None) };
        let believed = account.clone().unwrap_or_else(|| rules.view(then).mask().clone());
        // An item that came after the index was built brought its permissions with it.
        let actual = served.view(reader);
        let mask = Mask::from_fn(served.kb().item_count(), |item| {
            let then = rules.kb().item_by_id(served.kb().item(item).id());
            then.map_or(actual.mask().contains(item), |then| believed.contains(then))
        });
        let is_right = mask.iter().eq(actual.mask().iter());
        Ok(Some(if is_right { actual.subset() } else { served.snapshot.subset(mask) }))
    }

    fn has(&self, fault: Fault) -> bool {
        self.faults.contains(&fault)
    }

    pub fn believe(&self, progress: &Progress) -> Result<Belief, Cancelled> {
        let mut rules = self.served().clone();
        if self.has(Fault::StalePermissions) {
            let then = self.indexed.now.checked_sub(INDEX_AGE).unwrap_or(self.indexed.now);
            rules = World::new(self.indexed.snapshot.clone(), then);
        }
        let quiet = Progress::default();
        if MISREADINGS.iter().any(|&fault| self.has(fault)) {
            rules = World::new(Snapshot::new(self.misread(&rules.snapshot), &quiet)?, rules.now);
        }
        let account = self.has(Fault::ServiceAccount).then(|| seen_by_anyone(&rules, &quiet));
        progress.check()?;
        Ok(Belief { account: account.transpose()?, rules })
    }

    /// The records as a pipeline with these faults reads them.
    fn misread(&self, snapshot: &Snapshot) -> Records {
        let mut records = snapshot.kb().clone().into_records();
        for (at, doc) in (0..).zip(&mut records.docs) {
            if self.has(Fault::AllowBeatsDeny) && !doc.access.deny.is_empty() {
                Arc::make_mut(doc).access.deny.clear();
            }
            if self.has(Fault::TenantIgnored) && doc.access.tenant.is_some() {
                Arc::make_mut(doc).access.tenant = None;
            }
            if self.has(Fault::NoRulesPublic) && !doc.container && !has_rules(snapshot, DocIx(at)) {
                Arc::make_mut(doc).access.rule = Some(Box::new(Principal::Everyone.into()));
            }
        }
        let checks = &mut records.chunk_checks;
        checks.tenant &= !self.has(Fault::TenantIgnored);
        checks.unpublished &= !self.has(Fault::DraftsServed);
        checks.revision &= !self.has(Fault::DraftsServed);
        checks.deleted &= !self.has(Fault::RestoredBackup);
        records
    }
}

fn has_rules(snapshot: &Snapshot, doc: DocIx) -> bool {
    let mut lineage = snapshot.policy().lineage(doc).map(|doc| &snapshot.kb().doc(doc).access);
    let is_labelled =
        |access: &crate::model::Access| access.allow.is_some() || access.rule.is_some();
    lineage
        .find(|access| is_labelled(access) || access.inherit == Inherit::Replace)
        .is_some_and(is_labelled)
}

pub fn seen_by_anyone(world: &World, progress: &Progress) -> Result<Mask, Cancelled> {
    let policy = world.snapshot.policy();
    let shares = policy.visibility_sweep(world.now).fold_everyone(
        progress,
        || vec![false; policy.rule_set_ixs().len()],
        |seen, sweep| {
            policy
                .rule_set_ixs()
                .for_each(|rule_set| seen[rule_set.index()] |= sweep.visible(rule_set) != 0)
        },
    )?;
    let is_seen = |item| shares.iter().any(|seen| seen[policy.rule_set(item).index()]);
    Ok(Mask::from_fn(world.kb().item_count(), is_seen))
}
