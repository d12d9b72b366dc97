//! Turns what the readers lack into gaps, each with its place and the request that closes it.

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Batch, Role};
use crate::model::{Assumption, Gap, GapKind, Name, Origin, Principal, Rule, Touches};
use crate::support::text::{count, some_of};

const REQUESTS_SHOWN: usize = 3;

/// Takes batches whose ids are already those of the merged records.
pub fn of(batches: &[Batch]) -> Vec<Gap> {
    let uses = Uses::of(batches);
    let mut gaps = Vec::new();
    for batch in batches {
        gaps.extend(batch.gaps.iter().cloned());
        gaps.extend(no_list_of_users(batch));
        gaps.extend(incomplete_groups(batch, &uses));
        for (why, requests) in &batch.omissions {
            if !batch.explained.contains(why) && !uses.unknowns.contains_key(why.as_str()) {
                let message = format!("in {}, {why}", batch.title);
                let is_unlisted = batch.unlisted.contains(why);
                let kind = if is_unlisted { GapKind::UnlistedItems } else { GapKind::Missing };
                gaps.push(batch.gap(why, message, to_fetch(requests.iter())).of_kind(kind));
            }
        }
    }
    gaps.extend(uses.unknowns.iter().map(|(why, (batch, at))| unknown(why, batch, at, batches)));
    gaps
}

pub fn assumptions(batch: &Batch) -> impl Iterator<Item = Assumption> {
    let named = |text| Assumption::new(&Origin::default(), format!("{}: {text}", batch.title));
    batch.assumptions.iter().map(named)
}

/// Whom the rules name, and where they give up.
#[derive(Default)]
struct Uses<'a> {
    /// With the groups nested in them.
    groups: FxHashSet<&'a Name>,
    /// Each reason, and the first place that gives it.
    unknowns: IndexMap<&'a str, (&'a Batch, &'a Origin)>,
}

impl<'a> Uses<'a> {
    fn of(batches: &'a [Batch]) -> Self {
        let mut uses = Self::default();
        for batch in batches {
            for doc in &batch.docs {
                let access = &doc.access;
                access.allow.iter().flatten().for_each(|grant| uses.name(&grant.who));
                access.deny.iter().for_each(|entry| uses.name(&entry.who));
                access.rule.iter().for_each(|rule| uses.add_rule(rule, batch, &doc.origin));
            }
            batch.rules.values().for_each(|named| uses.add_rule(&named.rule, batch, &named.origin));
        }
        let groups = batches.iter().flat_map(|batch| batch.groups.values());
        let by_id: FxHashMap<_, _> = groups.map(|group| (&group.id, group)).collect();
        let mut pending = Vec::from_iter(uses.groups.iter().copied());
        while let Some(id) = pending.pop() {
            for member in by_id.get(id).into_iter().flat_map(|&group| &group.members) {
                if let Principal::Group(inner) = &member.who {
                    pending.extend(uses.groups.insert(inner).then_some(inner));
                }
            }
        }
        uses
    }

    fn add_rule(&mut self, rule: &'a Rule, batch: &'a Batch, origin: &'a Origin) {
        match rule {
            Rule::Grant(grant) => self.name(&grant.who),
            Rule::Unknown(why) if !batch.has_own_gaps => {
                self.unknowns.entry(why.as_str()).or_insert((batch, origin));
            }
            _ => rule.parts().iter().for_each(|part| self.add_rule(part, batch, origin)),
        }
    }

    fn name(&mut self, who: &'a Principal) {
        if let Principal::Group(id) = who {
            self.groups.insert(id);
        }
    }
}

/// A reader's own gap stands for the unknown rule that repeats its words.
pub fn drop_repeats(derived: &mut Vec<Gap>, own: &[Gap]) {
    let id_of_rule = |why: &str| Gap::new(&Origin::default(), &format!("unknown {why}"), "", "").id;
    let told: rustc_hash::FxHashSet<_> = own.iter().map(|gap| id_of_rule(&gap.message)).collect();
    derived.retain(|gap| !told.contains(&gap.id));
}

/// It has the id of the gap that compiling makes of the same rule, and stands in for it.
fn unknown(why: &str, first: &Batch, origin: &Origin, batches: &[Batch]) -> Gap {
    let mut requests = batches.iter().filter_map(|it| it.omissions.get(why)).flatten().peekable();
    let remedy = match requests.peek() {
        Some(_) => to_fetch(requests),
        None if why.ends_with("not been chosen") => {
            "Answer the open choice, which is a gap of its own.".into()
        }
        None => by_hand(first),
    };
    let message = format!("who reads an item of {} is not all known: {why}", first.title);
    let gap = Gap::new(&Origin::default(), &format!("unknown {why}"), message, remedy);
    Gap { origin: origin.or(&first.origin).clone(), ..gap.touching(Touches::UnresolvedCells) }
}

/// These too stand in for the gaps that compiling would make.
fn incomplete_groups<'a>(batch: &'a Batch, uses: &'a Uses) -> impl Iterator<Item = Gap> {
    let open = batch.groups.iter().filter(|(_, it)| !it.complete && uses.groups.contains(&it.id));
    open.map(move |(own_id, group)| {
        let remedy = match batch.request_for_members(own_id) {
            Some(request) => to_fetch(std::iter::once(&request)),
            None => by_hand(batch),
        };
        let name = group.name.as_ref().unwrap_or(own_id);
        let message = format!("the members of {name:?} in {} are not all known", batch.title);
        let gap = Gap::new(&Origin::default(), &format!("group {}", group.id), message, remedy);
        let origin = group.origin.or(&batch.origin).clone();
        Gap { origin, ..gap.touching(Touches::UnresolvedCells) }
    })
}

/// It holds for every source with accounts of its own, until its reader says otherwise.
fn no_list_of_users(batch: &Batch) -> Option<Gap> {
    (batch.role != Role::Borrower && !batch.lists_accounts).then(|| {
        let message = format!(
            "the export of {} has no list of users, so someone who reads may be deactivated",
            batch.title
        );
        batch.gap("no list of users", message, format!("Add {}.", batch.users_request))
    })
}

fn to_fetch<'a>(requests: impl Iterator<Item = &'a String>) -> String {
    let requests: Vec<_> = requests.collect();
    let shown = some_of(&requests, REQUESTS_SHOWN);
    match requests.len() {
        0..=REQUESTS_SHOWN => format!("Add {shown}."),
        all => format!("Add {shown}. `sightline import` lists all {}.", count(all, "request")),
    }
}

fn by_hand(batch: &Batch) -> String {
    format!("No export settles this. Look it up in {}, and then accept this gap.", batch.title)
}
