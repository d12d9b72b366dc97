//! From access facts to users and groups. `can_see` is nesting, so Why shows the whole closure.

use std::collections::{BTreeMap, BTreeSet};

use super::draft::{Draft, grants_access};
use crate::model::facts::Sym;
use crate::model::{Group, Mention, Name, Origin, Principal, Records, User};
use crate::support::near_miss::NearMisses;

/// Looking for a near miss costs a pass over every name.
pub const MOST_HINTS: usize = 200;

pub fn read(draft: &mut Draft, records: &mut Records) {
    let pack = &draft.pack;
    let located = || pack.facts.iter().zip(&draft.origins);
    let name = |sym| &pack.symbols[sym];
    let mut groups = BTreeMap::<&Name, Group>::new();
    let group =
        |id: &Name, origin: &Origin| Group { origin: origin.clone(), ..Group::new(id.clone()) };
    for (fact, origin) in
        located().filter(|(fact, _)| fact.attr == Sym::KIND && fact.value == Sym::ACL_CLASS)
    {
        groups.entry(name(fact.entity)).or_insert_with(|| group(name(fact.entity), origin));
    }
    let classes: BTreeSet<&Name> = groups.keys().copied().collect();

    // Outside delta mode a retraction takes nothing away, but neither may it grant.
    let grants = || {
        located().filter(|(fact, _)| grants_access(fact) && (pack.schema.delta || !fact.retracts))
    };
    let mut users = BTreeMap::<&Name, User>::new();
    for (fact, origin) in grants() {
        let role = name(if fact.attr == Sym::ROLE { fact.value } else { fact.entity });
        groups.entry(role).or_insert_with(|| group(role, origin));
        let person = (fact.attr == Sym::ROLE).then(|| name(fact.entity));
        for id in person.into_iter().chain(Some(role).filter(|role| !classes.contains(role))) {
            let user = users.entry(id);
            let user =
                user.or_insert_with(|| User { origin: origin.clone(), ..User::new(id.clone()) });
            if id == role {
                user.groups = vec![role.clone()];
            }
        }
    }

    let origins: BTreeMap<_, _> = grants()
        .filter(|(fact, _)| !fact.retracts)
        .map(|(fact, origin)| ([fact.entity, fact.attr, fact.value].map(name), origin))
        .collect();
    let known = NearMisses::new(groups.keys().map(|&id| (id.as_str(), id)));
    let changes = grants().map(|(fact, _)| ([fact.entity, fact.attr, fact.value].map(name), fact));
    let mut problems = Vec::new();
    for (key @ [holder, _, held], fact) in pack.schema.standing(changes) {
        let origin = origins[&key];
        let who = match fact.attr {
            Sym::ROLE => Principal::User(holder.clone()),
            _ => Principal::Group(holder.clone()),
        };
        match groups.get_mut(held) {
            Some(group) => group.members.push(Mention { who, origin: origin.clone() }),
            None => {
                let remedy =
                    match (problems.len() < MOST_HINTS).then(|| known.closest(held)).flatten() {
                        Some(meant) => format!("did you mean {meant:?}?"),
                        None => "add it to classes=".into(),
                    };
                let message =
                    format!("{held:?} is no class and no role, so it opens nothing; {remedy}");
                problems.push(origin.warning(message));
            }
        }
    }
    records.problems.append(&mut problems);
    records.users = users.into_values().collect();
    records.groups = groups.into_values().collect();
    let classes: Vec<Name> = classes.into_iter().cloned().collect();
    draft.classes.extend(classes);
    draft.classes.sort();
}
