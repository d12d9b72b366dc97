//! The same rules, put to Cedar one pair at a time.
//!
//! Inheritance is flattened into each document beforehand and off the clock, which is the quickest
//! form for Cedar. The translation reads the records and shares no code with the access engine.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::Duration;

use cedar_policy::{
    Authorizer, Context, Decision, Entities, Entity, EntityId, EntityUid, PolicySet, Request,
    RestrictedExpression as Value,
};
use jiff::Timestamp;

use super::timed;
use crate::demo::Company;
use crate::model::{Doc, Inherit, ItemIx, KnowledgeBase, Principal, UserIx};
use crate::support::Progress;
use crate::support::text::thousands;
use crate::view::Snapshot;

const SAMPLED_ITEMS: usize = 4_000;

/// Every cell of small companies, in every shape and at three dates.
pub fn differential_test() {
    let (mut cells, mut visible) = (0, 0);
    for seed in 0..6 {
        let company = Company {
            own_lists: seed % 2 == 1,
            huge_group: if seed == 2 { 60 } else { 0 },
            chain: if seed == 3 { 40 } else { 0 },
            ..Company::new(50, 600, seed)
        };
        let snapshot =
            Snapshot::new(company.records(&Progress::default()).unwrap(), &Progress::default())
                .unwrap();
        let users: Vec<_> = snapshot.kb().user_ixs().collect();
        let items: Vec<_> = snapshot.kb().item_ixs().collect();
        let now =
            snapshot.now(None) + jiff::SignedDuration::from_hours(24 * 60 * (seed as i64 % 3 - 1));
        visible += ask(&snapshot, &users, &items, now).1;
        cells += users.len() * items.len();
    }
    assert!(0 < visible && visible < cells);
    println!(
        " cedar: all {} verdicts agree, {} of them visible",
        thousands(cells),
        thousands(visible)
    );
}

pub fn compare(
    snapshot: &Snapshot,
    viewers: &[UserIx],
    [first_mask, mask]: [Duration; 2],
    count: Duration,
) {
    let kb = snapshot.kb();
    let items = fastrand::Rng::with_seed(5).choose_multiple(kb.item_ixs(), SAMPLED_ITEMS);
    let (took, _) = ask(snapshot, viewers, &items, snapshot.now(None));
    let pair = took.as_secs_f64() / (viewers.len() * items.len()) as f64;
    let row = pair * kb.item_count() as f64;
    for (what, times, at_least) in [
        ("one mask", row / mask.as_secs_f64(), 2_000.0),
        ("one mask before factoring", row / first_mask.as_secs_f64(), 200.0),
        ("the whole count", row * kb.users.len() as f64 / count.as_secs_f64(), 20_000.0),
    ] {
        let verdict = if times >= at_least { "holds" } else { "MISSED" };
        println!(
            "  {what}: {times:.0} times faster than Cedar at {:.2} µs a pair  (at least {at_least}) {verdict}",
            pair * 1e6
        );
    }
}

/// Panics unless Cedar agrees on every pair. Gives Cedar's time, and how many pairs it allowed.
fn ask(
    snapshot: &Snapshot,
    users: &[UserIx],
    items: &[ItemIx],
    now: Timestamp,
) -> (Duration, usize) {
    let kb = snapshot.kb();
    let docs: Vec<_> =
        items.iter().map(|&item| Flat::of(kb, kb.doc(kb.doc_of(item).unwrap()), now)).collect();
    let policies = policies(docs.iter().map(|doc| doc.lists.len()).max().unwrap_or(0));
    let entities = people(kb, users).into_iter().chain(docs.iter().map(Flat::entity));
    let entities = Entities::from_entities(entities, None).unwrap();
    let context =
        Context::from_pairs([("now".to_string(), Value::new_long(now.as_second()))]).unwrap();
    let authorizer = Authorizer::new();
    let (mut took, mut allowed) = (Duration::ZERO, 0);
    for &user in users {
        let (id, mask) = (&kb.user(user).id, snapshot.policy().mask(user, now));
        let (principal, action) = (uid("User", id), uid("Action", "read"));
        for (flat, &item) in docs.iter().zip(items) {
            let resource = uid("Doc", &flat.doc.id);
            let request =
                Request::new(principal.clone(), action.clone(), resource, context.clone(), None)
                    .unwrap();
            let (time, response) =
                timed(|| authorizer.is_authorized(&request, &policies, &entities));
            assert_eq!(response.diagnostics().errors().count(), 0, "{response:?}");
            assert_eq!(
                response.decision() == Decision::Allow,
                mask.contains(item),
                "{id} and {}",
                flat.doc.id
            );
            took += time;
            allowed += usize::from(mask.contains(item));
        }
    }
    (took, allowed)
}

/// One policy, with the test that most pairs fail first.
fn policies(lists: usize) -> PolicySet {
    let further: String = (1..lists)
        .map(|at| format!("&& (!(resource has list{at}) || principal in resource.list{at})"))
        .collect();
    let text = format!(
        r#"permit (principal, action == Action::"read", resource) when {{
            principal in resource.list0 {further}
            && principal.active
            && !(principal in resource.denied)
            && (!resource.confidential || principal.clearance)
            && (resource.region == "all" || resource.region == principal.region)
            && resource.effective <= context.now && context.now < resource.expires
        }};"#
    );
    text.parse().unwrap()
}

/// A document with what it inherits. A reader is in every list.
struct Flat<'a> {
    doc: &'a Doc,
    lists: Vec<BTreeSet<&'a Principal>>,
    denied: BTreeSet<&'a Principal>,
    confidential: bool,
}

impl<'a> Flat<'a> {
    fn of(kb: &'a KnowledgeBase, doc: &'a Doc, now: Timestamp) -> Self {
        let lineage = std::iter::successors(Some(doc), |doc| {
            let parent = doc.parent.as_ref().filter(|_| doc.access.inherit != Inherit::Replace)?;
            Some(kb.doc(kb.doc_by_id(parent).unwrap()))
        });
        let mut flat = Self {
            doc,
            lists: vec![BTreeSet::new()],
            denied: BTreeSet::new(),
            confidential: false,
        };
        for access in lineage.map(|doc| &doc.access).collect::<Vec<_>>().into_iter().rev() {
            flat.denied.extend(access.deny.iter().map(|deny| &deny.who));
            flat.confidential |= access.confidential;
            let Some(allow) = &access.allow else { continue };
            let live = allow
                .iter()
                .filter(|grant| !grant.link_only && grant.expires.is_none_or(|end| now < end));
            let own: BTreeSet<_> = live.map(|grant| &grant.who).collect();
            match access.inherit {
                Inherit::Restrict => flat.lists.push(own),
                Inherit::Add | Inherit::Replace => {
                    flat.lists.iter_mut().for_each(|list| list.extend(&own))
                }
            }
        }
        flat
    }

    fn entity(&self) -> Entity {
        let set = |list: &BTreeSet<&Principal>| {
            Value::new_set(list.iter().map(|who| Value::new_entity_uid(principal(who))))
        };
        let second = |time: Option<Timestamp>, otherwise| {
            Value::new_long(time.map_or(otherwise, Timestamp::as_second))
        };
        let access = &self.doc.access;
        let mut attributes = named([
            ("denied", set(&self.denied)),
            ("confidential", Value::new_bool(self.confidential)),
            ("region", Value::new_string(access.region.as_deref().unwrap_or("all").into())),
            ("effective", second(access.effective, i64::MIN)),
            ("expires", second(access.expires, i64::MAX)),
        ]);
        attributes.extend(
            self.lists.iter().enumerate().map(|(at, list)| (format!("list{at}"), set(list))),
        );
        Entity::new(uid("Doc", &self.doc.id), attributes, HashSet::new()).unwrap()
    }
}

/// The users and every group, each with the groups that it is directly in.
fn people(kb: &KnowledgeBase, users: &[UserIx]) -> Vec<Entity> {
    let mut parents: HashMap<&Principal, HashSet<EntityUid>> = HashMap::new();
    for group in &kb.groups {
        for member in &group.members {
            parents.entry(&member.who).or_default().insert(uid("Group", &group.id));
        }
    }
    let users = users.iter().map(|&user| {
        let user = kb.user(user);
        let mut groups =
            parents.get(&Principal::User(user.id.clone())).cloned().unwrap_or_default();
        groups.extend(user.groups.iter().map(|group| uid("Group", group)));
        let attributes = named([
            ("active", Value::new_bool(user.active)),
            ("clearance", Value::new_bool(user.clearance)),
            ("region", Value::new_string(user.region.as_deref().unwrap_or_default().into())),
        ]);
        Entity::new(uid("User", &user.id), attributes, groups).unwrap()
    });
    let groups = parents.iter().filter(|(who, _)| matches!(who, Principal::Group(_)));
    users
        .chain(groups.map(|(who, above)| Entity::new_no_attrs(principal(who), above.clone())))
        .collect()
}

fn named<const N: usize>(attributes: [(&str, Value); N]) -> HashMap<String, Value> {
    attributes.into_iter().map(|(name, value)| (name.to_string(), value)).collect()
}

fn principal(who: &Principal) -> EntityUid {
    match who {
        Principal::User(id) => uid("User", id),
        Principal::Group(id) => uid("Group", id),
        Principal::Everyone | Principal::Domain(_) => {
            unimplemented!("the generated company never names {who}")
        }
    }
}

fn uid(kind: &str, id: &str) -> EntityUid {
    EntityUid::from_type_name_and_id(kind.parse().unwrap(), EntityId::new(id))
}
