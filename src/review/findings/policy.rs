//! What only a policy can have wrong: relations that nobody holds, rules that decide nothing, and
//! wildcards. Each rule is left out in turn, so what it does is counted and not guessed.

use std::collections::{BTreeMap, BTreeSet};

use super::{Draft, Finding, Kind};
use crate::access::{Asked, LANES, Verdict};
use crate::model::rulebook::{Focus, PolicyAction, PolicyPart};
use crate::model::{Focused, Name};
use crate::review::diff::Diff;
use crate::review::reach::Reach;
use crate::review::{Level, Survey};
use crate::support::Cancelled;
use crate::support::text::{count, some_of};
use crate::view::{Snapshot, World};

const LISTED: usize = 4;

/// What one part of the policy does, over every action.
#[derive(Default)]
struct PartEffect {
    /// It changes a cell, or some cell is unresolved so that nobody can say it does not.
    may_decide: bool,
    /// What it lets people do, and on which objects.
    actions: Vec<Name>,
    objects: BTreeSet<Name>,
    users: BTreeSet<Name>,
}

pub fn find(survey: &Survey) -> Result<Vec<Finding>, Cancelled> {
    let Some(policy) = &survey.kb.policy else { return Ok(Vec::new()) };
    let (parts, mut findings) = (policy.rulebook.parts(), Vec::new());
    let mut effects: Vec<_> = parts.iter().map(|_| PartEffect::default()).collect();
    let mut unheld = BTreeSet::new();
    let world = |policy: Focused| {
        Ok::<_, Cancelled>(World::new(
            Snapshot::new(policy.into_records(survey.progress)?, survey.progress)?,
            survey.now,
        ))
    };
    for action in policy.rulebook.actions() {
        let (subjects, context) = (policy.rulebook.wildcards(), policy.focus.context.clone());
        let focus =
            Focus { action: Some(action.name.clone()), subjects, context, ..Focus::default() };
        let Ok(whole) = policy.on(focus) else { continue };
        let with = world(whole.clone())?;
        for finding in nobody_holds(survey, &whole, action, &with) {
            unheld.insert(finding.origin.to_string());
            findings.push(finding);
        }
        let is_in_doubt =
            with.snapshot.policy().unknowns(Asked::Everything, with.now).unresolved_cells > 0;
        for (part, effect) in
            parts.iter().zip(&mut effects).filter(|it| it.0.actions.contains(&action.name))
        {
            effect.may_decide |= is_in_doubt;
            if effect.may_decide && !part.is_wildcard {
                continue;
            }
            let without = world(Focused { rulebook: (part.without)(), ..whole.clone() })?;
            let diff = Diff::new(without, with.clone(), survey.progress)?;
            effect.may_decide |= diff.total.sum() > 0;
            if diff.total.gained > 0 {
                effect.actions.push(action.name.clone());
                effect.objects.extend(
                    diff.items
                        .iter()
                        .filter(|it| it.1.gained > 0)
                        .map(|it| diff.item_id(it.0).clone()),
                );
                effect.users.extend(
                    diff.users
                        .iter()
                        .filter(|it| it.1.gained > 0)
                        .map(|it| diff.user_id(it.0).clone()),
                );
            }
        }
    }
    for (part, effect) in parts.iter().zip(effects) {
        if part.is_wildcard && !effect.actions.is_empty() {
            findings.push(wildcard(survey, part, &effect));
        } else if !effect.may_decide && !unheld.contains(&part.origin.to_string()) {
            let draft = Draft {
                key: part.label.clone(),
                message: format!("No cell would change without {}.", part.label),
                fix: "If it should matter, look for missing data or a wider rule that hides it. Otherwise remove it.".into(),
                origin: part.origin.clone(),
                ..Draft::default()
            };
            findings.push(draft.finish(Kind::IdleRule, Level::Low, survey));
        }
    }
    Ok(findings)
}

/// One for each type on which nobody has, or may have, the action.
fn nobody_holds(
    survey: &Survey,
    policy: &Focused,
    action: &PolicyAction,
    world: &World,
) -> Vec<Finding> {
    let (kb, access) = (world.kb(), world.snapshot.policy());
    let users: Vec<_> = kb.user_ixs().collect();
    let is_held = |of: &Name| {
        let items = kb
            .item_ixs()
            .filter(|&it| policy.rulebook.type_of(kb.item(it).id()).as_ref() == Some(of));
        let one_of_each: BTreeMap<_, _> =
            items.map(|it| (access.rule_set(it).index(), it)).collect();
        let items: Vec<_> = one_of_each.into_values().collect();
        let has_holder = |users| {
            access
                .block(users, &items, world.now)
                .iter()
                .any(|it| matches!(it, Verdict::Visible | Verdict::Unresolved))
        };
        !items.is_empty() && users.chunks(LANES).any(has_holder)
    };
    let finding = |(at, of): (usize, &Name)| {
        let draft = Draft {
            key: format!("{of}#{}", action.name),
            message: format!("Nobody has {} on any {of}.", action.name),
            fix: "Add the data that should grant it, or remove it from the policy.".into(),
            origin: action.origins.get(at).cloned().unwrap_or_default(),
            ..Draft::default()
        };
        draft.finish(Kind::UnheldRelation, Level::Low, survey)
    };
    action.types.iter().enumerate().filter(|it| !is_held(it.1)).map(finding).collect()
}

fn wildcard(survey: &Survey, part: &PolicyPart, effect: &PartEffect) -> Finding {
    let (kb, objects) = (survey.kb, Vec::from_iter(&effect.objects));
    let items: Vec<_> = objects.iter().filter_map(|id| kb.item_by_id(id)).collect();
    let users: Vec<_> = effect.users.iter().filter_map(|id| kb.user_by_id(id)).collect();
    let level = if items.iter().any(|&item| survey.level(item).is_some()) {
        Level::High
    } else {
        Level::Medium
    };
    let draft = Draft {
        key: part.label.clone(),
        message: format!(
            "Everyone has {} on {} ({}) through {}.",
            some_of(&effect.actions, LISTED),
            count(objects.len(), "object"),
            some_of(&objects, LISTED),
            part.label
        ),
        fix: "Check that each is meant for everyone. If not, name a group in its place.".into(),
        reach: Reach {
            people: users.len() as u64,
            example: users.first().copied().zip(items.first().copied()),
            who: None,
        },
        origin: part.origin.clone(),
        items,
        users,
        ..Draft::default()
    };
    draft.finish(Kind::Wildcard, level, survey)
}
