//! Whom the holder of a permission or of a security level stands for, on one issue.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::holder::Holder;
use super::people::{Group, People, User};
use super::projects::{Holders, Project, Projects};
use crate::model::{Grant, Origin, Principal, Rule};
use crate::sources::import::{Batch, allow};

pub struct IssueContext<'a> {
    pub people: &'a People,
    pub projects: &'a Projects,
    pub project: &'a Project,
    pub fields: &'a Map<String, Value>,
    pub issue_origin: &'a Origin,
}

impl IssueContext<'_> {
    /// The holders other than `anyone`. Those that are the same for the whole project are stored
    /// once, as the rule `name`.
    pub fn any_of(&self, name: &str, holders: &Holders, batch: &mut Batch) -> Vec<Rule> {
        let rules = |varies: bool, batch: &mut Batch| -> Vec<_> {
            let wanted = holders
                .listed
                .iter()
                .filter(|(holder, _)| holder.varies() == varies && !holder.is("anyone"));
            wanted.map(|(holder, origin)| self.rule(holder, origin, batch)).collect()
        };
        let id = format!("{}/{name}", self.project.key.0);
        let shared = batch.shared(&id).unwrap_or_else(|| {
            let rule = Rule::Any(rules(false, batch));
            batch.share(
                id,
                rule,
                holders.listed.first().map_or(self.issue_origin, |(_, origin)| origin),
            )
        });
        [vec![shared], rules(true, batch)].concat()
    }

    fn rule(&self, holder: &Holder, origin: &Origin, batch: &mut Batch) -> Rule {
        let argument = holder.value.as_ref().or(holder.parameter.as_ref()).map(|id| &id.0);
        let named = |who: Principal| Rule::Grant(Grant { origin: origin.clone(), ..who.into() });
        if let Some(who) = holder.group().and_then(|group| self.people.group(&group)) {
            return named(who);
        }
        match (holder.r#type.to_lowercase().as_str(), argument) {
            ("user", Some(id)) => named(Principal::User(id.clone())),
            ("projectrole", Some(id)) => {
                named(self.projects.role(self.project, id, self.people, batch))
            }
            ("applicationrole", product) => self.people.licensed(product, origin, batch),
            ("projectlead", _) => match &self.project.lead {
                Some(lead) => allow(lead.principal(origin, batch), "project lead", origin),
                None => batch.missing(
                    "the project's lead was not exported",
                    "GET /rest/api/3/project/search?expand=lead",
                ),
            },
            (field @ ("reporter" | "assignee"), _) => self.in_field(field, batch),
            ("usercustomfield" | "groupcustomfield", Some(_)) => self.in_field(
                holder.parameter.as_ref().or(holder.value.as_ref()).map_or("", |id| &id.0),
                batch,
            ),
            ("sd.customer.portal.only", _) => Rule::Any(Vec::new()),
            _ => Rule::Unknown(
                format!(
                    "a grant is to a holder of type {:?} that Sightline cannot resolve",
                    holder.r#type
                )
                .into(),
            ),
        }
    }

    /// Whoever a field of the issue holds: nobody, one user or group, or a list of them.
    pub fn in_field(&self, field: &str, batch: &mut Batch) -> Rule {
        let values = match self.fields.get(field) {
            Some(Value::Array(values)) => &values[..],
            Some(Value::Null) => &[],
            Some(value) => std::slice::from_ref(value),
            None => {
                return batch.missing(
                    "a field that grants access was not exported",
                    format!("the issues again, with fields={field}"),
                );
            }
        };
        let rule = |value: &Value| {
            let who = match User::deserialize(value) {
                Ok(user) => Some(user.principal(self.issue_origin, batch)),
                Err(_) => {
                    Group::deserialize(value).ok().and_then(|group| self.people.group(&group))
                }
            };
            who.map_or_else(
                || {
                    Rule::Unknown(
                        format!("the field {field} holds neither a user nor a group").into(),
                    )
                },
                |who| allow(who, field, self.issue_origin),
            )
        };
        Rule::Any(values.iter().map(rule).collect())
    }
}
