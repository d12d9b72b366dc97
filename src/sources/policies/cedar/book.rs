//! A Cedar folder as a [`Rulebook`].

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::{Arc, LazyLock, Mutex};

use cedar_policy::{ActionConstraint, Effect, EntityUid, Policy, PolicyId, PrincipalConstraint};
use indexmap::IndexMap;
use jiff::Timestamp;
use regex::Regex;

use super::decide::takes_action;
use super::explain::explain;
use super::load::{CedarLoader, DEEPEST};
use super::matrix::{CedarMatrix, Rulings};
use super::store::{CedarData, CedarPolicies, WrittenPolicy, on_one_line};
use crate::model::rulebook::{
    AssertionResult, Clause, ContextParameter, Grounds, Holds, PolicyAction, PolicyCell,
    PolicyPart, Projected, Projection, Rulebook,
};
use crate::model::{Edit, Name, Origin, Problem};
use crate::sources::policies::shelf::{PolicyRead, Shelf};
use crate::sources::{File, ReadError};
use crate::support::{Cancelled, Progress, hash};

#[derive(Clone)]
struct CedarBook {
    data: Arc<CedarData>,
    policies: Arc<CedarPolicies>,
    /// Left out of the matrix alone, which can then share `rulings`.
    omitted: Vec<usize>,
    rulings: Arc<Mutex<Rulings>>,
}

pub fn read(shelf: &mut Shelf, policy_files: &[&File]) -> Result<PolicyRead, ReadError> {
    let mut loader = CedarLoader::default();
    let data = loader.load(shelf, policy_files)?.into();
    let book = CedarBook {
        data,
        policies: loader.policies.into(),
        omitted: Vec::new(),
        rulings: Arc::default(),
    };
    Ok(PolicyRead {
        rulebook: Arc::new(book),
        problems: loader.problems,
        assumptions: loader.assumptions,
    })
}

fn uids(cell: &PolicyCell) -> Option<[EntityUid; 3]> {
    Some([cell.subject.parse().ok()?, cell.action.parse().ok()?, cell.object.parse().ok()?])
}

impl Rulebook for CedarBook {
    fn language(&self) -> &'static str {
        "Cedar"
    }

    fn actions(&self) -> &[PolicyAction] {
        &self.data.actions
    }

    fn unlisted_action(&self, typed: &str) -> Option<PolicyAction> {
        let is_open = |it: &WrittenPolicy| it.policy.action_constraint() == ActionConstraint::Any;
        let is_decided = self.data.schema.is_none() && self.policies.written.values().any(is_open);
        let uid: EntityUid = typed.parse().ok().filter(|_| is_decided)?;
        Some(PolicyAction { name: uid.to_string().into(), ..self.data.actions.first()?.clone() })
    }

    fn parameters(&self) -> Vec<ContextParameter> {
        static READ: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"\bcontext(?:\s*\.\s*|\s+has\s+"?|\[")(\w+)"#).expect("a valid pattern")
        });
        let found = self.policies.written.values().flat_map(|it| READ.captures_iter(&it.text));
        let names: BTreeSet<Name> = found.map(|it| it[1].into()).collect();
        names.into_iter().map(|name| ContextParameter { name, type_name: None }).collect()
    }

    fn objects(&self, type_name: &str) -> Vec<Name> {
        self.data
            .known
            .iter()
            .filter(|it| it.1.type_name == type_name)
            .map(|it| it.0.clone())
            .collect()
    }

    fn type_of(&self, id: &str) -> Option<Name> {
        let parsed = || Some(id.parse::<EntityUid>().ok()?.type_name().to_string().into());
        self.data.known.get(id).map(|it| it.type_name.clone()).or_else(parsed)
    }

    fn short_name<'a>(&self, id: &'a str) -> &'a str {
        id.split_once("::\"").and_then(|it| it.1.strip_suffix('"')).unwrap_or(id)
    }

    fn knows(&self, id: &str) -> bool {
        self.data.known.contains_key(id)
    }

    fn project(&self, wanted: &Projection, progress: &Progress) -> Result<Projected, Cancelled> {
        let Self { data, policies, omitted, rulings } = self;
        CedarMatrix { data, policies, omitted, rulings }.project(wanted, progress)
    }

    fn explain(&self, cell: &PolicyCell) -> Option<Grounds> {
        Some(explain((&self.data, &self.policies), &uids(cell)?, cell.context).1)
    }

    fn flips(&self, cell: &PolicyCell) -> Vec<Vec<Edit>> {
        let ruling =
            uids(cell).and_then(|it| explain((&self.data, &self.policies), &it, cell.context).0);
        let Some(ruling) = ruling.filter(|it| it.failures.is_empty()) else { return Vec::new() };
        let PolicyCell { subject, action, object, .. } = cell;
        let add = |effect| {
            Edit::AddTuple(
                format!(
                    "{effect} (principal == {subject}, action == {action}, resource == {object});"
                )
                .into(),
            )
        };
        let remove = |all: &[usize]| {
            Vec::from_iter(all.iter().map(|&at| {
                Edit::RemoveTuple(self.policies.written[at].policy.id().to_string().into())
            }))
        };
        if ruling.by_cedar() {
            return vec![remove(&ruling.permits), vec![add("forbid")]];
        }
        vec![
            remove(&ruling.forbids)
                .into_iter()
                .chain(ruling.permits.is_empty().then(|| add("permit")))
                .collect(),
        ]
    }

    /// A policy is added by its text, and removed by its id.
    fn changed(&self, tuple: &str, is_added: bool) -> Result<Arc<dyn Rulebook>, Problem> {
        let (mut policies, nowhere) = (CedarPolicies::clone(&self.policies), Origin::default());
        if is_added {
            let id = PolicyId::new(format!("what-if-{}", hash::short(tuple, 4)));
            let policy = Policy::parse_with_depth_limit(Some(id.clone()), tuple, DEEPEST);
            let (policy, text) =
                (policy.map_err(|why| nowhere.error(why.to_string()))?, on_one_line(tuple));
            policies.written.insert(
                id,
                WrittenPolicy {
                    policy,
                    key: text.as_str().into(),
                    text,
                    origin: nowhere,
                    template: None,
                },
            );
        } else {
            let named = policies.written.keys().position(|id| id.to_string() == tuple);
            policies
                .written
                .shift_remove_index(named.ok_or_else(|| nowhere.error("no policy has that id"))?);
        }
        Ok(Arc::new(Self { policies: policies.into(), rulings: Arc::default(), ..self.clone() }))
    }

    fn clause(&self, key: &str) -> Option<Clause> {
        if let Some(it) = self.data.known.get(key) {
            return Some(Clause {
                label: format!("the entity {key}"),
                text: it.stated.clone()?,
                origin: it.origin.clone(),
            });
        }
        let it = self.policies.written.values().find(|it| it.key == key)?;
        Some(Clause { label: it.label(), text: it.text.clone(), origin: it.origin.clone() })
    }

    fn parts(&self) -> Vec<PolicyPart> {
        let mut by_rule = IndexMap::<_, Vec<usize>>::new();
        for (at, (id, it)) in self.policies.written.iter().enumerate() {
            by_rule.entry(it.policy.template_id().unwrap_or(id)).or_default().push(at);
        }
        let part = |(id, omitted): (&PolicyId, Vec<usize>)| {
            let first = &self.policies.written[omitted[0]];
            let bears = |it: &&PolicyAction| {
                it.name.parse().is_ok_and(|uid| takes_action(&self.data, &first.policy, &uid))
            };
            let is_open = first.policy.principal_constraint() == PrincipalConstraint::Any
                && first.text.matches("principal").count() == 1;
            let book = Self { omitted, ..self.clone() };
            PolicyPart {
                label: if first.template.is_some() {
                    format!("the template \"{id}\"")
                } else {
                    first.label()
                },
                origin: first.template.as_ref().unwrap_or(&first.origin).clone(),
                is_wildcard: is_open && first.policy.effect() == Effect::Permit,
                actions: self.data.actions.iter().filter(bears).map(|it| it.name.clone()).collect(),
                without: Box::new(move || Arc::new(book.clone())),
            }
        };
        by_rule.into_iter().map(part).collect()
    }

    fn assertions(&self) -> Box<dyn Iterator<Item = (&Name, &Origin)> + '_> {
        Box::new(self.data.requests.iter().map(|it| (&it.id, &it.origin)))
    }

    /// A policy that fails leaves it open only if it could have changed the decision.
    fn judge(&self, assertion: usize, _: Timestamp) -> AssertionResult {
        let request = &self.data.requests[assertion];
        let ((ruling, grounds), [principal, action, resource]) =
            (explain((&self.data, &self.policies), &request.uids, &request.context), &request.uids);
        let claim = |verb, is_allowed| {
            format!(
                "{principal} {verb} {} {action} on {resource}",
                if is_allowed { "allowed" } else { "denied" }
            )
        };
        let mut result = AssertionResult {
            subject: Some(principal.to_string().into()),
            claim: claim("should be", request.is_allowed),
            ..Default::default()
        };
        let settled = ruling.filter(|it| {
            let could_turn = if it.by_cedar() { Effect::Forbid } else { Effect::Permit };
            it.failures
                .iter()
                .all(|failure| self.policies.written[failure.0].policy.effect() != could_turn)
        });
        match settled.map_or(grounds.holds, |it| it.by_cedar().into()) {
            Holds::Unknown => result.doubt = Some(grounds.summary()),
            holds if holds == request.is_allowed.into() => {}
            _ => {
                let list =
                    if request.is_allowed { &mut result.lacking } else { &mut result.excess };
                list.push((
                    resource.to_string().into(),
                    format!("{}. {}", claim("is", !request.is_allowed), grounds.summary()),
                ));
            }
        }
        result
    }

    fn pin(&self, cell: &PolicyCell, holds: bool) -> Result<(String, PathBuf), Problem> {
        let PolicyCell { subject, action, object, context, .. } = *cell;
        let is_same = |it: &&super::store::CedarRequest| {
            Some(&it.uids) == uids(cell).as_ref()
                && it.context == *context
                && it.is_allowed == holds
        };
        if let Some(same) = self.data.requests.iter().find(is_same) {
            return Err(same.origin.error("this assertion is already there"));
        }
        let request = serde_json::json!({"principal": subject, "action": action, "resource": object, "context": context});
        let plain = |id| {
            self.short_name(id)
                .chars()
                .map(|it| if it.is_ascii_alphanumeric() { it } else { '-' })
                .take(40)
                .collect::<String>()
        };
        let (list, name) =
            (if holds { "ALLOW" } else { "DENY" }, [subject, action, object].map(plain).join("_"));
        let id = format!("{list}/{name}_{}", hash::short(request.to_string(), 6));
        let write = || {
            let folder = self
                .data
                .folder
                .as_ref()
                .ok_or(io::Error::other("the policy is not a folder on disk"))?;
            std::fs::create_dir_all(folder.join(list))?;
            let path = folder.join(format!("{id}.json"));
            std::fs::File::create_new(&path)?.write_all(format!("{request:#}\n").as_bytes())?;
            Ok(path)
        };
        let by_hand = |cause: io::Error| {
            Origin::default().error(format!("{cause}; save this in {list} by hand: {request}"))
        };
        write().map(|path| (id.clone(), path)).map_err(by_hand)
    }
}
