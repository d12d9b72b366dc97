//! Puts one request to Cedar, and keeps what each policy made of it.

use std::sync::LazyLock;

use cedar_policy::ffi::DetailedError;
use cedar_policy::{
    ActionConstraint, AuthorizationError, Authorizer, Context, Decision, Effect, EntityUid, Policy,
    PolicyId, PolicySet, Request, ResourceConstraint,
};
use regex::Regex;

use super::store::{CedarData, CedarPolicies};
use crate::model::rulebook::{Holds, RequestContext};

/// The policies whose scope takes in one action on one resource. No other can apply or fail.
pub struct CedarColumn<'a> {
    data: &'a CedarData,
    policies: &'a CedarPolicies,
    all: PolicySet,
    permits: PolicySet,
    action: &'a EntityUid,
    resource: &'a EntityUid,
}

/// Policies are given by their positions among the written ones.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Ruling {
    pub permits: Vec<usize>,
    pub forbids: Vec<usize>,
    /// Each with Cedar's message.
    pub failures: Vec<(usize, String)>,
}

/// The context as Cedar takes it for one action.
pub enum CedarContext {
    Whole(Context),
    /// None was given. A policy that reads it fails.
    Absent,
    /// No request can be made with it, for this reason.
    Refused(String),
}

impl CedarContext {
    /// What only other actions take is left out.
    pub fn of(
        data: &CedarData,
        policies: &CedarPolicies,
        action: &EntityUid,
        given: &RequestContext,
    ) -> Self {
        static TESTED: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\bcontext\s+has\b").expect("a valid pattern"));
        let mut given = given.clone();
        loop {
            let schema = data.schema.as_ref().map(|schema| (schema, action));
            let message = match Context::from_json_value(given.clone().into(), schema) {
                Ok(_) if schema.is_none() && given.is_empty() => return Self::Absent,
                Ok(context) => {
                    match schema.and_then(|(schema, action)| context.validate(schema, action).err())
                    {
                        Some(error) => DetailedError::from(&error).message,
                        None => return Self::Whole(context),
                    }
                }
                Err(error) => DetailedError::from(&error).message,
            };
            let keys = given.len();
            given.retain(|key, _| !message.contains(&format!("`{key}` should not exist")));
            let mut bearing =
                policies.written.values().filter(|it| takes_action(data, &it.policy, action));
            if given.len() == keys {
                // `has` would take a required attribute that was not given for one that is absent.
                let is_harmless = given.is_empty() && !bearing.any(|it| TESTED.is_match(&it.text));
                return if is_harmless { Self::Absent } else { Self::Refused(message) };
            }
        }
    }
}

pub fn takes_action(data: &CedarData, policy: &Policy, action: &EntityUid) -> bool {
    match policy.action_constraint() {
        ActionConstraint::Any => true,
        ActionConstraint::Eq(own) => own == *action,
        ActionConstraint::In(groups) => groups.iter().any(|group| data.is_in(action, group)),
    }
}

impl<'a> CedarColumn<'a> {
    pub fn new(
        data: &'a CedarData,
        policies: &'a CedarPolicies,
        action: &'a EntityUid,
        resource: &'a EntityUid,
    ) -> Self {
        let takes_resource = |policy: &Policy| match policy.resource_constraint() {
            ResourceConstraint::Any => true,
            ResourceConstraint::Eq(own) => own == *resource,
            ResourceConstraint::In(group) => data.is_in(resource, &group),
            ResourceConstraint::Is(of) => of == *resource.type_name(),
            ResourceConstraint::IsIn(of, group) => {
                of == *resource.type_name() && data.is_in(resource, &group)
            }
        };
        let (mut all, mut permits) = (PolicySet::new(), PolicySet::new());
        for policy in policies.written.values().map(|it| &it.policy) {
            if takes_resource(policy) && takes_action(data, policy, action) {
                copy(policy, &policies.set, &mut all);
                if policy.effect() == Effect::Permit {
                    copy(policy, &policies.set, &mut permits);
                }
            }
        }
        Self { data, policies, all, permits, action, resource }
    }

    pub fn rule(&self, principal: &EntityUid, context: &Context) -> Ruling {
        let (action, resource) = (self.action.clone(), self.resource.clone());
        let request = Request::new(principal.clone(), action, resource, context.clone(), None)
            .expect("only a schema can refuse a request");
        let ask = |set| Authorizer::new().is_authorized(&request, set, &self.data.entities);
        let position = |id: &PolicyId| self.policies.written.get_index_of(id);
        let (response, mut ruling) = (ask(&self.all), Ruling::default());
        let deciding: Vec<_> = response.diagnostics().reason().filter_map(position).collect();
        if response.decision() == Decision::Allow {
            ruling.permits = deciding;
        } else if !deciding.is_empty() {
            ruling.forbids = deciding;
            ruling.permits =
                ask(&self.permits).diagnostics().reason().filter_map(position).collect();
        }
        for AuthorizationError::PolicyEvaluationError(error) in response.diagnostics().errors() {
            ruling
                .failures
                .extend(position(error.policy_id()).map(|at| (at, error.inner().to_string())));
        }
        ruling.permits.sort_unstable();
        ruling.forbids.sort_unstable();
        ruling.failures.sort_unstable();
        ruling
    }
}

impl Ruling {
    /// Cedar skips a policy that fails. Here only a forbid that applies settles such a cell.
    pub fn holds(&self) -> Holds {
        if self.forbids.is_empty() && !self.failures.is_empty() {
            Holds::Unknown
        } else {
            self.by_cedar().into()
        }
    }

    pub fn by_cedar(&self) -> bool {
        self.forbids.is_empty() && !self.permits.is_empty()
    }

    pub fn without(&self, omitted: &[usize]) -> Self {
        let mut rest = self.clone();
        rest.permits.retain(|at| !omitted.contains(at));
        rest.forbids.retain(|at| !omitted.contains(at));
        rest.failures.retain(|it| !omitted.contains(&it.0));
        rest
    }
}

fn copy(policy: &Policy, from: &PolicySet, to: &mut PolicySet) {
    let copied =
        match (policy.template_id().and_then(|id| from.template(id)), policy.template_links()) {
            (Some(template), Some(slots)) => {
                let is_new = to.template(template.id()).is_none();
                match if is_new { to.add_template(template.clone()) } else { Ok(()) } {
                    Ok(()) => to.link(template.id().clone(), policy.id().clone(), slots),
                    failure => failure,
                }
            }
            _ => to.add(policy.clone()),
        };
    copied.expect("part of a sound set of policies is sound");
}
