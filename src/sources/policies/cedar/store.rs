//! A Cedar folder, once it is read.

use std::path::PathBuf;

use cedar_policy::{Entities, EntityUid, Policy, PolicyId, PolicySet, Schema};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::model::rulebook::{PolicyAction, RequestContext};
use crate::model::{Name, Origin};

pub type ByUid<T> = IndexMap<Name, T, FxBuildHasher>;

/// All but the policies, which a what-if changes.
pub struct CedarData {
    pub schema: Option<Schema>,
    pub entities: Entities,
    /// Every entity that the data, a policy or a request names, by how Cedar writes it.
    pub known: ByUid<KnownEntity>,
    pub actions: Vec<PolicyAction>,
    /// Without a schema: the types that seem to be principals.
    pub principal_types: Vec<Name>,
    pub requests: Vec<CedarRequest>,
    /// Where a new assertion goes.
    pub folder: Option<PathBuf>,
}

pub struct KnownEntity {
    pub uid: EntityUid,
    pub type_name: Name,
    pub origin: Origin,
    /// Its attributes and parents as JSON, if the entities file has it.
    pub stated: Option<String>,
}

/// A file in `ALLOW` or `DENY`.
pub struct CedarRequest {
    pub id: Name,
    pub origin: Origin,
    /// The principal, the action and the resource.
    pub uids: [EntityUid; 3],
    pub context: RequestContext,
    pub is_allowed: bool,
}

#[derive(Clone, Default)]
pub struct CedarPolicies {
    pub set: PolicySet,
    pub written: IndexMap<PolicyId, WrittenPolicy>,
}

/// A policy, or a link of a template.
#[derive(Clone)]
pub struct WrittenPolicy {
    pub policy: Policy,
    /// Names it across versions: its `@id` or, with none, its text.
    pub key: Name,
    /// On one line.
    pub text: String,
    pub origin: Origin,
    /// Where its template is, if it is a link.
    pub template: Option<Origin>,
}

impl WrittenPolicy {
    /// "the forbid \"no-guests\"".
    pub fn label(&self) -> String {
        let (effect, id) = (self.policy.effect(), self.policy.id());
        match (self.policy.template_id(), self.key == self.text) {
            (Some(template), _) => format!("the {effect} \"{template}\" linked as \"{id}\""),
            (None, true) => format!("the {effect} {id}"),
            (None, false) => format!("the {effect} \"{id}\""),
        }
    }
}

impl CedarData {
    pub fn principal_types_of(&self, action: &EntityUid) -> Vec<Name> {
        let declared = self.schema.as_ref().and_then(|it| it.principals_for_action(action));
        declared.map_or_else(
            || self.principal_types.clone(),
            |all| all.map(|it| it.to_string().into()).collect(),
        )
    }

    /// Whether Cedar's `entity in group` holds.
    pub fn is_in(&self, entity: &EntityUid, group: &EntityUid) -> bool {
        entity == group || self.entities.is_ancestor_of(group, entity)
    }
}

/// Without comments and layout.
pub fn on_one_line(policy: &str) -> String {
    let code = policy.lines().map(|line| {
        let is_outside_text = |at: &usize| line[..*at].matches('"').count() % 2 == 0;
        &line[..line.match_indices("//").map(|it| it.0).find(is_outside_text).unwrap_or(line.len())]
    });
    code.flat_map(str::split_whitespace)
        .collect::<Vec<_>>()
        .join(" ")
        .replace("( ", "(")
        .replace(" )", ")")
}
