//! Requests about a policy in OpenFGA, SpiceDB or Cedar.

use std::sync::Arc;

use serde::Serialize;

use super::{Error, Request};
use crate::model::rulebook::{ContextParameter, Focus, PolicyAction};
use crate::model::{FocusError, Focused, Name};
use crate::review::diff::Diff;
use crate::support::Progress;
use crate::view::{Snapshot, World};

/// What the matrix can be about.
#[derive(Clone, PartialEq)]
pub struct ListActions(pub Snapshot);

/// Puts an earlier policy under the focus of the present one, with a row for each of its people.
#[derive(Clone, PartialEq)]
pub struct AlignPolicy {
    pub snapshot: Snapshot,
    pub with: Snapshot,
}

/// Who gains and loses in each action of two policies, apart from the action that is in focus.
#[derive(Clone, PartialEq)]
pub struct CompareActions {
    pub old: World,
    pub new: World,
}

#[derive(Serialize)]
pub struct ActionList {
    pub language: &'static str,
    pub actions: Vec<PolicyAction>,
    /// Those that the matrix is about.
    pub chosen: Vec<Name>,
    pub context: Vec<ContextParameter>,
}

impl Request for ListActions {
    type Output = ActionList;

    fn run(&self, _: &Progress) -> Result<ActionList, Error> {
        let policy = self.0.kb().policy.as_ref().ok_or(FocusError::NotAPolicy)?;
        Ok(ActionList {
            language: policy.rulebook.language(),
            actions: policy.rulebook.actions().to_vec(),
            chosen: policy.action_names().into_iter().cloned().collect(),
            context: policy.rulebook.parameters(),
        })
    }
}

impl Request for AlignPolicy {
    type Output = Snapshot;

    fn run(&self, progress: &Progress) -> Result<Snapshot, Error> {
        let (own, other) = (self.snapshot.kb(), self.with.kb());
        let (Some(policy), Some(model)) =
            (own.policy.as_ref().filter(|it| !it.is_altered), &other.policy)
        else {
            return Ok(self.snapshot.clone());
        };
        let mut aligned = policy.like(model);
        // Someone whom only one side names may be in a wildcard on both.
        let strangers = other.users.iter().filter(|user| own.user_by_id(&user.id).is_none());
        aligned.focus.subjects =
            policy.focus.subjects.iter().chain(strangers.map(|user| &user.id)).cloned().collect();
        let is_same = (&aligned.actions, &aligned.focus.context, &aligned.focus.subjects)
            == (&policy.actions, &policy.focus.context, &policy.focus.subjects);
        if is_same && policy.pending_columns == 0 {
            return Ok(self.snapshot.clone());
        }
        aligned.focus.patience = None;
        under(&self.snapshot, aligned, progress)
    }
}

impl Request for CompareActions {
    type Output = Vec<(Name, Arc<Diff>)>;

    fn run(&self, progress: &Progress) -> Result<Self::Output, Error> {
        let sides = [&self.old, &self.new];
        let [Some(old), Some(new)] =
            sides.map(|it| it.kb().policy.as_ref().filter(|it| !it.is_altered))
        else {
            return Ok(Vec::new());
        };
        let mut types = indexmap::IndexMap::<&Name, Vec<&Name>>::new();
        for action in new.rulebook.actions().iter().chain(old.rulebook.actions()) {
            let is_wanted = |of: &&Name| {
                !new.actions.contains(&((*of).clone(), action.name.clone()))
                    && (new.focus.object_type.is_none()
                        || new.actions.iter().any(|it| it.0 == **of))
            };
            types.entry(&action.name).or_default().extend(action.types.iter().filter(is_wanted));
        }
        let mut diffs = Vec::new();
        for (action, mut types) in types.into_iter().filter(|it| !it.1.is_empty()) {
            types.sort();
            types.dedup();
            // An action that the new policy has lost stays on the old side only if it is asked for.
            let kept = new.rulebook.actions().iter().find(|it| it.name == *action);
            let is_lost = types.iter().any(|of| kept.is_none_or(|it| !it.types.contains(of)));
            let focus = Focus {
                action: is_lost.then(|| action.clone()),
                context: new.focus.context.clone(),
                ..Focus::default()
            };
            let wanted = Focused {
                actions: types.into_iter().map(|of| (of.clone(), action.clone())).collect(),
                focus,
                ..new.clone()
            };
            let side = |world: &World, policy: &Focused| {
                Ok::<_, Error>(World::new(
                    under(&world.snapshot, policy.like(&wanted), progress)?,
                    world.now,
                ))
            };
            let [old, new] = aligned([side(&self.old, old)?, side(&self.new, new)?], progress)?;
            diffs.push((
                action.clone(),
                Diff::in_full(old, new, progress)?.by_clause(progress)?.into(),
            ));
        }
        Ok(diffs)
    }
}

/// Two policies with the same focus and the same rows. Other knowledge bases stay as they are.
pub(super) fn aligned([old, new]: [World; 2], progress: &Progress) -> Result<[World; 2], Error> {
    let earlier =
        AlignPolicy { snapshot: old.snapshot, with: new.snapshot.clone() }.run(progress)?;
    let leavers = earlier.kb().users.iter().filter(|user| new.kb().user_by_id(&user.id).is_none());
    let leavers: Vec<_> = leavers.map(|user| user.id.clone()).collect();
    let later = match &new.kb().policy {
        Some(policy)
            if !leavers.is_empty() && !policy.is_altered && earlier.kb().policy.is_some() =>
        {
            let mut policy = policy.clone();
            policy.focus.subjects.extend(leavers);
            under(&new.snapshot, policy, progress)?
        }
        _ => new.snapshot,
    };
    Ok([World::new(earlier, old.now), World::new(later, new.now)])
}

/// The same policy under another focus. No file is read again.
pub(super) fn refocused(
    snapshot: &Snapshot,
    focus: Focus,
    progress: &Progress,
) -> Result<Snapshot, Error> {
    let policy = snapshot.kb().policy.as_ref().ok_or(FocusError::NotAPolicy)?;
    if policy.focus == focus && policy.pending_columns == 0 {
        return Ok(snapshot.clone());
    }
    under(snapshot, policy.on(focus)?, progress)
}

/// Keeps the search index and the numbering where the users and the items are the same.
fn under(snapshot: &Snapshot, policy: Focused, progress: &Progress) -> Result<Snapshot, Error> {
    let (kb, records) = (snapshot.kb(), policy.in_place_of(snapshot.kb(), progress)?);
    let sizes = [kb.docs.len(), kb.chunks.len(), kb.users.len()];
    if sizes == [records.docs.len(), records.chunks.len(), records.users.len()]
        && records.docs.iter().all(|doc| kb.doc_by_id(&doc.id).is_some())
        && records.users.iter().all(|user| kb.user_by_id(&user.id).is_some())
    {
        return Ok(snapshot.with_rules_of(records, progress)?);
    }
    let gaps = snapshot.policy().gaps().iter();
    let accepted = gaps.filter_map(|gap| Some((gap.id.clone(), gap.accepted.clone()?)));
    Ok(Snapshot::new(records, progress)?.accepting(accepted.collect()))
}
