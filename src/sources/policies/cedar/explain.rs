//! Which permits and forbids decide one request.

use cedar_policy::{Context, EntityUid, PrincipalConstraint};

use super::decide::{CedarColumn, CedarContext, Ruling, takes_action};
use super::matrix::{CONTEXT_REMEDY, is_about_context};
use super::store::{CedarData, CedarPolicies, WrittenPolicy};
use crate::model::rulebook::{Ground, Grounds, Holds, RequestContext};
use crate::model::{Name, Origin};
use crate::support::text::some_of;

const LONGEST_QUOTE: usize = 240;

/// The ruling is `None` where no request can be made.
pub fn explain(
    (data, policies): (&CedarData, &CedarPolicies),
    [principal, action, resource]: &[EntityUid; 3],
    context: &RequestContext,
) -> (Option<Ruling>, Grounds) {
    let alone = |ground: Ground| {
        (None, Grounds { holds: ground.effect, reasons: vec![ground], clauses: Vec::new() })
    };
    let (nowhere, own_type) = (Origin::default(), Name::from(principal.type_name().to_string()));
    let context = match CedarContext::of(data, policies, action, context) {
        CedarContext::Whole(context) => context,
        CedarContext::Absent => Context::empty(),
        CedarContext::Refused(why) => {
            let text = format!("The context does not fit {action}: {why}.");
            return alone(Ground::new(Holds::Unknown, text, &nowhere).remedy(CONTEXT_REMEDY));
        }
    };
    if data.schema.is_some() && !data.principal_types_of(action).contains(&own_type) {
        return alone(Ground::new(
            Holds::No,
            format!("In the schema, {action} does not apply to a {own_type}."),
            &nowhere,
        ));
    }
    let ruling = CedarColumn::new(data, policies, action, resource).rule(principal, &context);
    let (written, mut reasons) = (&policies.written, Vec::new());
    let told = |effect, at: usize, verb: &str| {
        let (it, label): (&WrittenPolicy, _) = (&written[at], written[at].label());
        let template =
            it.template.as_ref().map(|origin| format!(" ({origin})")).unwrap_or_default();
        let quote = &it.text[..it.text.floor_char_boundary(LONGEST_QUOTE)];
        let cut = if quote.len() < it.text.len() { "…" } else { "" };
        let text = format!("T{} {verb}: `{quote}{cut}`{template}", &label[1..]);
        let group = match it.policy.principal_constraint() {
            PrincipalConstraint::In(group) | PrincipalConstraint::IsIn(_, group)
                if group != *principal =>
            {
                Some(group)
            }
            _ => None,
        };
        let steps = group.map(|it| it.to_string()).into_iter().chain([it.policy.id().to_string()]);
        Ground {
            path: steps.map(|step| (step, it.origin.clone())).collect(),
            ..Ground::new(effect, text, &it.origin)
        }
    };
    reasons.extend(ruling.forbids.iter().map(|&at| told(Holds::No, at, "applies")));
    for (at, why) in &ruling.failures {
        let remedy = match is_about_context(&written[*at].text, why) {
            true => CONTEXT_REMEDY,
            false => {
                "Guard the attribute with `has`, or supply what is missing. Cedar itself skips this policy."
            }
        };
        reasons.push(
            told(Holds::Unknown, *at, &format!("cannot be evaluated ({why})")).remedy(remedy),
        );
    }
    reasons.extend(ruling.permits.iter().map(|&at| told(Holds::Yes, at, "applies")));
    if reasons.is_empty() {
        let is_permit = |it: &&WrittenPolicy| it.policy.effect() == cedar_policy::Effect::Permit;
        let near: Vec<_> = written
            .values()
            .filter(is_permit)
            .filter(|it| takes_action(data, &it.policy, action))
            .collect();
        let named: Vec<_> =
            near.iter().map(|it| format!("{} ({})", it.policy.id(), it.origin)).collect();
        let text = match &named[..] {
            [] => format!("No permit is about {action}."),
            _ => format!("No permit applies. Those about {action} are {}.", some_of(&named, 4)),
        };
        reasons.push(Ground::new(Holds::No, text, near.first().map_or(&nowhere, |it| &it.origin)));
    }
    let deciding =
        ruling.forbids.iter().chain(&ruling.permits).chain(ruling.failures.iter().map(|it| &it.0));
    let lineage = |uid| data.entities.ancestors(uid).into_iter().flatten().chain([uid]);
    let entities =
        [principal, resource].into_iter().flat_map(lineage).map(|uid| uid.to_string().into());
    let clauses = deciding.map(|&at| written[at].key.clone()).chain(entities).collect();
    let grounds = Grounds { holds: ruling.holds(), reasons, clauses };
    (Some(ruling), grounds)
}
