//! Turns a rule about who may change an item into the plain list that a doc's `writers` is.
//!
//! A list cannot say "and". So each grant is checked against the conditions, and a group that
//! passes only in part gives way to a group of those who do.

use std::rc::Rc;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
use smol_str::format_smolstr;

use super::{Account, Batch};
use crate::model::{Grant, Group, Inherit, Mention, Name, Principal, Rule};

/// Stands for whoever else may write. Its members are unknown.
const OTHERS: &str = "(other writers)";
/// Rules that refer to each other deeper than this are unknown.
const DEEPEST: usize = 100;

/// Sets of accounts, by position.
#[derive(Clone)]
struct Accounts {
    surely: FixedBitSet,
    possibly: FixedBitSet,
}

struct Flattener<'a> {
    batch: &'a Batch,
    groups: FxHashMap<Name, Rc<Accounts>>,
    rules: FxHashMap<Name, Rc<Accounts>>,
    flat_rules: FxHashMap<Name, Vec<Grant>>,
    /// The groups that were made here.
    made: FxHashMap<Name, Group>,
    parts: FxHashMap<(Name, FixedBitSet), Name>,
    depth: usize,
}

/// Takes a batch in which every user is named by an account's id.
pub fn settle(batch: &mut Batch) {
    let pending = std::mem::take(&mut batch.write_rules);
    if pending.is_empty() {
        return;
    }
    let (groups, rules, flat_rules, made, parts) = Default::default();
    let mut flattener = Flattener { batch, groups, rules, flat_rules, made, parts, depth: 0 };
    let mut lists: FxHashMap<_, _> =
        pending.iter().map(|(id, rule)| (id, flattener.flatten(rule))).collect();
    let mut made: Vec<_> = flattener.made.into_iter().collect();
    made.sort_by(|a, b| a.0.cmp(&b.0));
    batch.groups.extend(made);
    for doc in &mut batch.docs {
        let Some(list) = lists.remove(&doc.id) else { continue };
        let is_wholly_unknown = !list.is_empty() && list.iter().all(is_unknown);
        // With no list, an item that inherits would have its parent's writers.
        let needs_list = !is_wholly_unknown || doc.access.inherit != Inherit::Replace;
        doc.access.writers = needs_list.then_some(list);
    }
    let only_for_writing = std::mem::take(&mut batch.only_for_writing);
    batch.rules.retain(|id, _| !only_for_writing.contains(id));
}

fn is_unknown(grant: &Grant) -> bool {
    matches!(&grant.who, Principal::Group(id) if id == OTHERS)
}

impl Flattener<'_> {
    fn flatten(&mut self, rule: &Rule) -> Vec<Grant> {
        let mut grants = match rule {
            Rule::Grant(grant) => return vec![grant.clone()],
            Rule::Noted { rule, .. } => return self.flatten(rule),
            Rule::Ref(id) => return self.flatten_named(id),
            Rule::Not(_) | Rule::Unknown(_) => return vec![self.others()],
            Rule::Any(parts) => parts.iter().flat_map(|part| self.flatten(part)).collect(),
            Rule::All(parts) => self.flatten_all(parts),
        };
        let mut has_unknown = false;
        grants.retain(|it| !is_unknown(it) || !std::mem::replace(&mut has_unknown, true));
        grants
    }

    /// The grants of the first part, each narrowed by the others.
    fn flatten_all(&mut self, parts: &[Rule]) -> Vec<Grant> {
        let Some((first, conditions)) = parts.split_first() else { return vec![self.others()] };
        let mut grants = self.flatten(first);
        for condition in conditions {
            let passes = self.accounts(condition);
            if grants.iter().all(|it| self.is_within(&it.who, &passes)) {
                continue;
            }
            grants = grants.into_iter().flat_map(|it| self.narrow(it, &passes)).flatten().collect();
        }
        grants
    }

    /// Whether everyone in `who` surely passes, as they nearly always do.
    fn is_within(&mut self, who: &Principal, passes: &Accounts) -> bool {
        match who {
            Principal::User(id) => {
                self.batch.accounts.get_index_of(id).is_some_and(|at| passes.surely[at])
            }
            _ => self.named(who).possibly.is_subset(&passes.surely),
        }
    }

    fn narrow(&mut self, grant: Grant, passes: &Accounts) -> [Option<Grant>; 2] {
        if let Principal::User(id) = &grant.who {
            let is_in =
                |set: &FixedBitSet| self.batch.accounts.get_index_of(id).is_some_and(|at| set[at]);
            return match (is_in(&passes.surely), is_in(&passes.possibly)) {
                (true, _) => [Some(grant), None],
                (false, is_possible) => [None, is_possible.then(|| self.others())],
            };
        }
        let named = self.named(&grant.who);
        if is_unknown(&grant) || named.possibly.is_subset(&passes.surely) {
            return [Some(grant), None];
        }
        let sure = &named.surely & &passes.surely;
        let is_open = named.possibly.intersection_count(&passes.possibly) > sure.count_ones(..);
        let part = (!sure.is_clear()).then(|| Grant {
            who: self.part_of(&grant.who, sure),
            public: false,
            ..grant
        });
        [part, is_open.then(|| self.others())]
    }

    fn part_of(&mut self, whole: &Principal, members: FixedBitSet) -> Principal {
        let name = match whole {
            Principal::Group(id) => {
                self.group(id).and_then(|it| it.name.clone()).unwrap_or(id.clone())
            }
            other => other.to_string().into(),
        };
        let next = format_smolstr!("(writers {} among {name})", self.parts.len() + 1);
        let id = self.parts.entry((name.clone(), members.clone())).or_insert(next).clone();
        self.made.entry(id.clone()).or_insert_with(|| Group {
            name: Some(format_smolstr!("those of {name} who may edit it")),
            members: members.ones().map(|at| self.batch.accounts[at].as_member()).collect(),
            ..Group::new(id.clone())
        });
        Principal::Group(id)
    }

    /// Many items share a named rule, so its plain grants become one group.
    fn flatten_named(&mut self, id: &Name) -> Vec<Grant> {
        if let Some(known) = self.flat_rules.get(id) {
            return known.clone();
        }
        let batch = self.batch;
        let Some(named) = batch.rules.get(id).filter(|_| self.depth < DEEPEST) else {
            return vec![self.others()];
        };
        self.depth += 1;
        let grants = self.flatten(&named.rule);
        self.depth -= 1;
        let is_plain = |it: &Grant| {
            let is_member = matches!(it.who, Principal::User(_) | Principal::Group(_));
            is_member && it.expires.is_none() && !it.link_only && !is_unknown(it)
        };
        let (mut plain, mut grants): (Vec<_>, Vec<_>) = grants.into_iter().partition(is_plain);
        if plain.len() > 2 {
            let group_id = format_smolstr!("(writers by {id})");
            let members = plain.drain(..).map(|it| Mention { who: it.who, origin: it.origin });
            let name = if let Rule::Noted { note, .. } = &named.rule { note } else { id };
            let group = Group {
                name: Some(name.clone()),
                members: members.collect(),
                origin: named.origin.clone(),
                ..Group::new(group_id.clone())
            };
            self.made.insert(group_id.clone(), group);
            plain.push(Principal::Group(group_id).into());
        }
        grants.extend(plain);
        self.flat_rules.insert(id.clone(), grants.clone());
        grants
    }

    fn others(&mut self) -> Grant {
        self.made.entry(OTHERS.into()).or_insert_with(|| Group {
            name: Some("others, whom the export does not name".into()),
            complete: false,
            ..Group::new(OTHERS)
        });
        Principal::Group(OTHERS.into()).into()
    }

    /// Who meets a condition. One that ends or needs a link is met only possibly.
    fn accounts(&mut self, rule: &Rule) -> Rc<Accounts> {
        match rule {
            Rule::Grant(grant) if grant.expires.is_none() && !grant.link_only => {
                self.named(&grant.who)
            }
            Rule::Grant(grant) => {
                let possibly = self.named(&grant.who).possibly.clone();
                Rc::new(Accounts { possibly, ..self.all(false, false) })
            }
            Rule::Noted { rule, .. } => self.accounts(rule),
            Rule::Unknown(_) => Rc::new(self.all(false, true)),
            Rule::Ref(id) => self.accounts_of_named(id),
            Rule::Not(inner) => {
                let Accounts { surely: mut possibly, possibly: mut surely } =
                    Accounts::clone(&self.accounts(inner));
                surely.toggle_range(..);
                possibly.toggle_range(..);
                Rc::new(Accounts { surely, possibly })
            }
            Rule::Any(parts) | Rule::All(parts) if parts.len() == 1 => self.accounts(&parts[0]),
            Rule::Any(parts) | Rule::All(parts) => {
                let is_all = matches!(rule, Rule::All(_));
                let join =
                    if is_all { FixedBitSet::intersect_with } else { FixedBitSet::union_with };
                let mut all = self.all(is_all, is_all);
                for part in parts {
                    let part = self.accounts(part);
                    join(&mut all.surely, &part.surely);
                    join(&mut all.possibly, &part.possibly);
                }
                Rc::new(all)
            }
        }
    }

    fn accounts_of_named(&mut self, id: &Name) -> Rc<Accounts> {
        if let Some(known) = self.rules.get(id) {
            return known.clone();
        }
        let (batch, unknown) = (self.batch, Rc::new(self.all(false, true)));
        let Some(named) = batch.rules.get(id).filter(|_| self.depth < DEEPEST) else {
            return unknown;
        };
        // Only a cycle meets this entry.
        self.rules.insert(id.clone(), unknown);
        self.depth += 1;
        let accounts = self.accounts(&named.rule);
        self.depth -= 1;
        self.rules.insert(id.clone(), accounts.clone());
        accounts
    }

    fn named(&mut self, who: &Principal) -> Rc<Accounts> {
        if let Principal::Group(id) = who
            && let Some(known) = self.groups.get(id)
        {
            return known.clone();
        }
        let (mut all, mut is_complete) = (self.all(false, false), true);
        let (mut pending, mut seen) = (vec![who], rustc_hash::FxHashSet::default());
        let accounts = &self.batch.accounts;
        while let Some(who) = pending.pop() {
            match who {
                Principal::Everyone => all.surely.insert_range(..),
                Principal::User(id) => all.surely.extend(accounts.get_index_of(id)),
                Principal::Domain(domain) => {
                    let is_there = |account: &Account| account.domain() == Some(domain);
                    all.surely.extend((0..accounts.len()).filter(|&at| is_there(&accounts[at])));
                }
                Principal::Group(id) if seen.insert(id) => {
                    let group = self.group(id);
                    is_complete &= group.is_some_and(|it| it.complete && it.flaw.is_none());
                    pending.extend(group.into_iter().flat_map(|it| &it.members).map(|it| &it.who));
                }
                Principal::Group(_) => {}
            }
        }
        all.possibly = if is_complete { all.surely.clone() } else { self.all(true, true).possibly };
        let all = Rc::new(all);
        if let Principal::Group(id) = who {
            self.groups.insert(id.clone(), all.clone());
        }
        all
    }

    fn group(&self, id: &Name) -> Option<&Group> {
        self.batch.groups.get(id).or_else(|| self.made.get(id))
    }

    fn all(&self, surely: bool, possibly: bool) -> Accounts {
        let set = |is_full| {
            let mut set = FixedBitSet::with_capacity(self.batch.accounts.len());
            set.set_range(.., is_full);
            set
        };
        Accounts { surely: set(surely), possibly: set(possibly) }
    }
}
