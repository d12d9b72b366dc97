//! Turns batches into one set of records: accounts become people, and ids are kept apart.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::format_smolstr;

use super::batch::prefixed;
use super::borrow::{Loans, account_index, borrow};
use super::join::{Person, join};
use super::{Batch, Role, coverage, gaps, suggest, writers};
use crate::model::import::ImportReport;
use crate::model::{
    ChunkChecks, Group, Inherit, Mention, Name, Origin, Principal, Records, Rule, User, caseless,
};
use crate::support::{Cancelled, Progress};

pub fn merge(
    mut batches: Vec<Batch>,
    report: &mut ImportReport,
    progress: &Progress,
) -> Result<Records, Cancelled> {
    progress.begin("Joining accounts", 0)?;
    batches.iter_mut().for_each(settle_mentions);
    batches.iter_mut().for_each(writers::settle);
    let loans: Vec<_> = (0..batches.len()).map(|at| borrow(at, &mut batches)).collect();
    let same: Vec<_> = loans.iter().flat_map(|loans| &loans.accounts).copied().collect();
    let only_denied: Vec<_> = batches.iter_mut().map(only_denied).collect();

    let mut records = Records::default();
    let mut people = join(&batches, &same, &report.mapping, &mut records.problems);
    let mut person_ids = vec![FxHashMap::default(); batches.len()];
    for Person { user, accounts } in &people {
        for held in accounts {
            person_ids[held.source].insert(held.account.id.clone(), user.id.clone());
        }
    }
    // A slip in a deny must not become a person of its own, or the one who was meant would get in.
    if batches.iter().flat_map(|batch| batch.accounts.values()).any(|account| account.listed) {
        people.retain(|person| {
            !matches!(person.accounts[..], [held] if only_denied[held.source].contains(&held.account.id))
        });
    }
    report.unmatched = suggest::unmatched(&people, &report.mapping);
    let shut_out: Vec<_> =
        loans.iter().enumerate().map(|(at, loans)| shut_out(at, loans, &people)).collect();
    records.users = people.into_iter().map(|person| person.user).collect();

    progress.begin("Merging sources", batches.len())?;
    let mut taken = FxHashSet::default();
    let mut parts = Vec::new();
    let sources = batches.len();
    for (((mut batch, loans), person_ids), shut_out) in
        batches.into_iter().zip(loans).zip(person_ids).zip(shut_out)
    {
        rename(&mut batch, &loans, &person_ids);
        if sources > 1 {
            keep_item_ids_apart(&mut batch, &mut taken);
        }
        deny_deactivated(&mut batch, shut_out);
        parts.push(batch);
        progress.advance(1)?;
    }
    report.sources = coverage::report(&parts);
    records.gaps = gaps::of(&parts);
    records.assumptions = parts.iter().flat_map(gaps::assumptions).collect();
    report.people = records.users.len();
    report.items = report.sources.iter().map(|source| source.items).sum();
    for batch in parts {
        records.groups.extend(batch.groups.into_values());
        records.rules.extend(batch.rules.into_values());
        records.chunks.extend(batch.chunks.into_iter().map(Arc::new));
        records.docs.extend(batch.docs.into_iter().map(|mut doc| {
            doc.content.source.get_or_insert_with(|| batch.title.clone());
            Arc::new(doc)
        }));
    }
    if !records.chunks.is_empty() {
        records.chunk_checks = ChunkChecks {
            tenant: false,
            deleted: false,
            unpublished: false,
            revision: false,
            department: false,
        };
    }
    Ok(records)
}

/// Makes every mention of a user an account's id, and gives every mentioned group a record.
fn settle_mentions(batch: &mut Batch) {
    let index = account_index(batch);
    let ids: Vec<_> = batch.accounts.keys().cloned().collect();
    let known_groups: FxHashSet<_> = batch.groups.keys().cloned().collect();
    let (mut accounts, mut groups) = (Vec::new(), Vec::new());
    let mut settled: FxHashMap<_, _> = ids.iter().map(|id| (id.clone(), id.clone())).collect();
    each_principal(batch, &mut |who, origin| match who {
        Principal::User(name) => match settled.get(name) {
            Some(id) if id == name => {}
            Some(id) => *name = id.clone(),
            None => {
                let handle = User::handle(name);
                let id = index.get(&handle).copied().flatten().map_or(handle, |at| ids[at].clone());
                accounts.push((id.clone(), origin.clone()));
                settled.insert(std::mem::replace(name, id.clone()), id);
            }
        },
        Principal::Group(id) if !known_groups.contains(id) => {
            groups.push((id.clone(), origin.clone()))
        }
        _ => {}
    });
    for (id, origin) in accounts {
        batch.mention(&id, &origin);
    }
    for (id, origin) in groups {
        batch.group(&id, &origin);
    }
}

/// The accounts that a borrower names in a deny and nowhere else.
fn only_denied(batch: &mut Batch) -> FxHashSet<Name> {
    let mut denials = FxHashMap::<_, isize>::default();
    let entries = batch.docs.iter().flat_map(|doc| &doc.access.deny);
    for entry in entries.filter(|_| batch.role == Role::Borrower) {
        if let Principal::User(id) = &entry.who
            && !batch.accounts[id].listed
        {
            *denials.entry(id.clone()).or_default() += 1;
        }
    }
    if !denials.is_empty() {
        each_principal(batch, &mut |who, _| {
            if let Principal::User(id) = who {
                denials.entry(id.clone()).and_modify(|left| *left -= 1);
            }
        });
    }
    denials.into_iter().filter(|&(_, left)| left == 0).map(|(id, _)| id).collect()
}

/// The people who are active somewhere, and deactivated in this source.
fn shut_out(source: usize, loans: &Loans, people: &[Person]) -> Vec<Mention> {
    let mention = |person: &Person| {
        let decides = |from: usize| from == source || loans.lenders.contains(&from);
        let dead =
            person.accounts.iter().find(|held| !held.account.active && decides(held.source))?;
        Some(Mention {
            who: Principal::User(person.user.id.clone()),
            origin: dead.account.origin.clone(),
        })
    };
    people.iter().filter(|person| person.user.active).filter_map(mention).collect()
}

fn rename(batch: &mut Batch, loans: &Loans, person_ids: &FxHashMap<Name, Name>) {
    let source = batch.id.clone();
    let mut group_ids: FxHashMap<_, _> =
        batch.groups.keys().map(|id| (id.clone(), prefixed(&source, id))).collect();
    group_ids.extend(loans.groups.clone());
    each_principal(batch, &mut |who, _| match who {
        Principal::User(id) => *id = person_ids[id].clone(),
        Principal::Group(id) => *id = group_ids[id].clone(),
        Principal::Domain(domain) => *domain = caseless(domain),
        Principal::Everyone => {}
    });
    batch.groups.retain(|id, _| !loans.groups.contains_key(id));
    for (id, group) in &mut batch.groups {
        group.id = group_ids[id].clone();
        group.name.get_or_insert_with(|| id.clone());
    }
    let mut rename_reference = |rule: &mut Rule| {
        if let Rule::Ref(id) = rule {
            *id = prefixed(&source, id);
        }
    };
    for named in batch.rules.values_mut() {
        named.id = prefixed(&source, &named.id);
        each_leaf(&mut named.rule, &mut rename_reference);
    }
    for rule in batch.docs.iter_mut().filter_map(|doc| doc.access.rule.as_deref_mut()) {
        each_leaf(rule, &mut rename_reference);
    }
}

/// An item keeps its source's id, unless an earlier source has the same one.
fn keep_item_ids_apart(batch: &mut Batch, taken: &mut FxHashSet<Name>) {
    let rename = |id: &mut Name| {
        while taken.contains(id) {
            *id = prefixed(&batch.id, id);
        }
    };
    for doc in &mut batch.docs {
        std::iter::once(&mut doc.id)
            .chain(&mut doc.parent)
            .chain(&mut doc.content.links)
            .for_each(rename);
    }
    for chunk in &mut batch.chunks {
        std::iter::once(&mut chunk.id).chain(&mut chunk.document).for_each(rename);
    }
    taken.extend(batch.docs.iter().map(|doc| doc.id.clone()));
    taken.extend(batch.chunks.iter().map(|chunk| chunk.id.clone()));
}

/// A deny, so that Why names the cause. It flows down, so only the top of each chain needs it.
fn deny_deactivated(batch: &mut Batch, members: Vec<Mention>) {
    if members.is_empty() || batch.docs.is_empty() {
        return;
    }
    let id = prefixed(&batch.id, "(deactivated)");
    let name = format_smolstr!("accounts deactivated in {}", batch.title);
    for doc in &mut batch.docs {
        if doc.parent.is_none() || doc.access.inherit == Inherit::Replace {
            doc.access.deny.push(Principal::Group(id.clone()).into());
        }
    }
    batch.groups.insert(id.clone(), Group { name: Some(name), members, ..Group::new(id) });
}

fn each_principal(batch: &mut Batch, visit: &mut impl FnMut(&mut Principal, &Origin)) {
    let mut in_rule = |rule: &mut Rule, origin: &Origin| {
        each_leaf(rule, &mut |leaf| {
            if let Rule::Grant(grant) = leaf {
                visit(&mut grant.who, grant.origin.or(origin));
            }
        });
    };
    for (_, rule) in &mut batch.write_rules {
        in_rule(rule, &batch.origin);
    }
    for named in batch.rules.values_mut() {
        in_rule(&mut named.rule, &named.origin);
    }
    for doc in &mut batch.docs {
        if let Some(rule) = &mut doc.access.rule {
            in_rule(rule, &doc.origin);
        }
    }
    for doc in &mut batch.docs {
        for grant in doc.access.allow.iter_mut().chain(&mut doc.access.writers).flatten() {
            visit(&mut grant.who, grant.origin.or(&doc.origin));
        }
        for entry in &mut doc.access.deny {
            visit(&mut entry.who, entry.origin.or(&doc.origin));
        }
    }
    for group in batch.groups.values_mut() {
        for member in &mut group.members {
            visit(&mut member.who, member.origin.or(&group.origin));
        }
    }
}

/// Recurses only as deep as a reader nests one rule.
fn each_leaf(rule: &mut Rule, visit: &mut impl FnMut(&mut Rule)) {
    match rule {
        Rule::Any(parts) | Rule::All(parts) => {
            parts.iter_mut().for_each(|part| each_leaf(part, visit))
        }
        Rule::Not(inner) | Rule::Noted { rule: inner, .. } => each_leaf(inner, visit),
        leaf => visit(leaf),
    }
}
