//! The smallest changes that would flip one cell. Each is tried, so its effect is exact.

use std::collections::VecDeque;

use serde::{Serialize, Serializer};

use crate::access::{Policy, Verdict};
use crate::model::{Doc, Edit, Inherit, ItemIx, Name, Principal, Rule, UserIx};
use crate::review::diff::{Counts, Diff};
use crate::support::text::{count, some_of};
use crate::support::{Cancelled, Progress};
use crate::view::{EditFailure, World};

/// Each trial copies the policy, so there are only this many.
const MOST_TRIALS: usize = 32;
/// Of one kind of step, such as joining a group.
const MOST_ALTERNATIVES: usize = 3;
const MOST_FLIPS: usize = 4;
const LISTED_USERS: usize = 20;

#[derive(Debug, Serialize)]
pub struct Flips {
    pub user: Name,
    pub item: Name,
    pub visible: bool,
    /// Fewest edits first, then fewest side effects. Empty if no few edits would do.
    pub options: Vec<Flip>,
}

#[derive(Debug, Serialize)]
pub struct Flip {
    #[serde(serialize_with = "as_instructions")]
    pub edits: Vec<Edit>,
    /// The cell itself included.
    #[serde(flatten)]
    pub cells: Counts,
    /// The first few of the other users whom it affects.
    pub other_users: Vec<Name>,
    pub total_other_users: usize,
    pub total_other_items: usize,
    /// In a policy, the other actions in which someone gains or loses.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub other_actions: Vec<Name>,
}

impl Flips {
    pub fn find(
        start: &World,
        user: UserIx,
        item: ItemIx,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let verdict = |at: &World| at.verdict(user, item);
        let visible = verdict(start) == Verdict::Visible;
        let extended = |edits: &[Edit], at: &World| {
            let steps = steps(at.snapshot.policy(), user, item, verdict(at)).into_iter();
            let fresh =
                steps.map(|step| Vec::from_iter(step.into_iter().filter(|it| !edits.contains(it))));
            fresh
                .filter(|step| !step.is_empty())
                .map(|step| [edits, &step].concat())
                .collect::<Vec<_>>()
        };
        // A policy is changed in its own terms, and knows which changes are enough.
        let kb = start.snapshot.kb();
        let own = kb.policy.as_ref().filter(|it| !it.is_altered).map(|policy| {
            let cell = kb
                .doc_of(item)
                .and_then(|doc| policy.cell(&kb.user(user).id, &kb.doc(doc).id, start.now));
            cell.map(|cell| policy.rulebook.flips(&cell)).unwrap_or_default()
        });
        let is_policy = own.is_some();
        let mut pending = VecDeque::from(own.unwrap_or_else(|| extended(&[], start)));
        let mut options = Vec::<Flip>::new();
        for _ in 0..MOST_TRIALS {
            let Some(edits) = pending.pop_front() else { break };
            let trial = match start.edited(&edits, progress) {
                Ok(trial) => trial,
                Err(EditFailure::Refused(_)) => continue,
                Err(EditFailure::Cancelled(cancelled)) => return Err(cancelled),
            };
            if (verdict(&trial) == Verdict::Visible) != visible {
                options.push(Flip::of(edits, &Diff::new(start.clone(), trial, progress)?, user));
            } else if !visible && !is_policy {
                // One blocker is gone and the next shows. If none went, only the surest step is left.
                let is_stuck = verdict(&trial) == verdict(start);
                let next = extended(&edits, &trial).into_iter().take(if is_stuck { 1 } else { 2 });
                next.rev().for_each(|edits| pending.push_front(edits));
            }
        }
        options.sort_by_key(|flip| (flip.edits.len(), flip.cells.sum()));
        let fewest = options.first().map_or(0, |flip| flip.edits.len());
        options.retain(|flip| flip.edits.len() == fewest);
        options.truncate(MOST_FLIPS);
        Ok(Self {
            user: kb.user(user).id.clone(),
            item: kb.item(item).id().clone(),
            visible,
            options,
        })
    }
}

impl Flip {
    fn of(edits: Vec<Edit>, diff: &Diff, user: UserIx) -> Self {
        let others = diff.users.iter().filter(|(pair, _)| pair[1] != Some(user));
        Self {
            edits,
            cells: diff.total,
            other_users: others.take(LISTED_USERS).map(|it| diff.user_id(it.0).clone()).collect(),
            total_other_users: diff.users.len().saturating_sub(1),
            total_other_items: diff.items.len().saturating_sub(1),
            other_actions: Vec::new(),
        }
    }

    /// `add user:dev to eng, and give dev clearance`.
    pub fn instruction(&self) -> String {
        self.edits.iter().map(Edit::to_string).collect::<Vec<_>>().join(", and ")
    }

    pub fn side_effects(&self) -> String {
        let people = match self.total_other_users {
            few @ 1..=3 => some_of(&self.other_users, few),
            many => count(many, "other user"),
        };
        let actions = some_of(&self.other_actions, 4);
        let cells = match (self.total_other_users, self.total_other_items) {
            (0, 0) if actions.is_empty() => "affects nothing else".into(),
            (0, 0) => return format!("also changes {actions}"),
            (0, items) => format!("also affects {} for them", count(items, "other item")),
            (_, 0) => format!("also affects {people}"),
            (_, items) => format!("also affects {people} and {}", count(items, "other item")),
        };
        if actions.is_empty() { cells } else { format!("{cells}, and changes {actions}") }
    }
}

/// Ways past the verdict as it stands, the narrowest first.
fn steps(policy: &Policy, user: UserIx, item: ItemIx, verdict: Verdict) -> Vec<Vec<Edit>> {
    let kb = policy.kb();
    let Some(own) = kb.doc_of(item) else { return Vec::new() };
    let mut lineage: Vec<&Doc> = policy.lineage(own).map(|doc| kb.doc(doc)).collect();
    let cut = lineage.iter().position(|doc| doc.access.inherit == Inherit::Replace);
    lineage.truncate(cut.map_or(usize::MAX, |at| at + 1));
    let (doc, id) = (kb.doc(own).id.clone(), kb.user(user).id.clone());
    let them = Principal::User(id.clone());
    let groups = policy.groups_of(user);
    let matches = |who: &Principal| match who {
        Principal::Everyone => true,
        Principal::User(_) => policy.user_named(who) == Some(user),
        Principal::Group(group) => groups.binary_search(&group).is_ok(),
        Principal::Domain(domain) => kb.user(user).domain().as_ref() == Some(domain),
    };
    let grants = || lineage.iter().flat_map(|&doc| granted_on(doc).map(move |who| (doc, who)));
    let leave = policy
        .direct_groups_of(user)
        .take(2 * MOST_ALTERNATIVES)
        .map(|group| vec![Edit::RemoveMember { group: group.clone(), member: them.clone() }]);
    match verdict {
        Verdict::Visible => {
            let revoke = grants().filter(|(_, who)| matches(who)).take(MOST_ALTERNATIVES);
            let revoke =
                revoke.map(|(on, who)| vec![Edit::Revoke { doc: on.id.clone(), who: who.clone() }]);
            revoke.chain([vec![Edit::Deny { doc, who: them.clone() }]]).chain(leave).collect()
        }
        Verdict::Inactive => vec![vec![Edit::SetActive { user: id, active: true }]],
        Verdict::Deny => {
            let denies =
                lineage.iter().flat_map(|&on| on.access.deny.iter().map(move |it| (on, &it.who)));
            let lift = denies.filter(|(_, who)| matches(who));
            let mut lift: Vec<_> = lift
                .map(|(on, who)| Edit::LiftDeny { doc: on.id.clone(), who: who.clone() })
                .collect();
            lift.dedup();
            std::iter::once(lift).chain(leave).collect()
        }
        Verdict::Confidential => {
            let marked = lineage.iter().filter(|doc| doc.access.confidential);
            let unmark =
                marked.map(|on| Edit::SetConfidential { doc: on.id.clone(), confidential: false });
            vec![vec![Edit::SetClearance { user: id, clearance: true }], unmark.collect()]
        }
        Verdict::Unlabelled | Verdict::NotGranted | Verdict::LinkOnly => {
            // A doc that restricts its parent's grants needs one above it as well.
            let restricts =
                |doc: &Doc| doc.access.inherit == Inherit::Restrict && doc.access.rule.is_none();
            let top = lineage.iter().position(|doc| !restricts(doc)).unwrap_or(lineage.len() - 1);
            let lacks = |&(at, on): &(usize, &&Doc)| {
                (at == top || on.access.allow.is_some()) && !granted_on(on).any(&matches)
            };
            let grant = |on: &Doc| Edit::Grant { doc: on.id.clone(), who: them.clone() };
            let mut direct: Vec<_> =
                lineage[..=top].iter().enumerate().filter(lacks).map(|it| grant(it.1)).collect();
            if direct.is_empty() {
                direct.extend(lineage[..=top].iter().map(|on| grant(on)));
            }
            let join = grants().filter(|(_, who)| !matches(who)).filter_map(|(_, who)| match who {
                Principal::Group(group) => {
                    Some(vec![Edit::AddMember { group: group.clone(), member: them.clone() }])
                }
                _ => None,
            });
            let mut steps = vec![direct];
            for step in join.take(MOST_ALTERNATIVES) {
                if !steps.contains(&step) {
                    steps.push(step);
                }
            }
            steps
        }
        Verdict::NotInForce => vec![vec![Edit::SetEffective { doc, effective: None }]],
        Verdict::Expired => vec![vec![Edit::SetExpires { doc, expires: None }]],
        // Records in error, tenants, regions and the state of a chunk are not permissions.
        _ => Vec::new(),
    }
}

fn granted_on(doc: &Doc) -> impl Iterator<Item = &Principal> {
    let ruled = doc.access.rule.iter().flat_map(|rule| rule.walk()).filter_map(|rule| match rule {
        Rule::Grant(grant) => Some(grant),
        _ => None,
    });
    doc.access.allow.iter().flatten().chain(ruled).map(|grant| &grant.who)
}

fn as_instructions<S: Serializer>(edits: &[Edit], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(edits.iter().map(Edit::to_string))
}
