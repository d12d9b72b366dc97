//! A service desk's portal, where people read the requests that they raised or that are shared
//! with them, without a licence.

use serde_json::Value;

use super::context::IssueContext;
use super::people::customers;
use crate::model::{Name, Rule, UserKind};
use crate::sources::import::{Batch, Head};

pub struct Portal {
    /// The ids of the fields that share a request, if the search named its fields.
    participants: Option<Name>,
    organisations: Option<Name>,
    has_customers: bool,
}

impl Portal {
    /// `search` is the first page of issues.
    pub fn new(search: &Head, batch: &Batch) -> Self {
        let field = |wanted: &[&str]| {
            let is_it = |name: &Value| {
                wanted
                    .iter()
                    .any(|it| name.as_str().is_some_and(|name| name.eq_ignore_ascii_case(it)))
            };
            Some(search["names"].as_object()?.iter().find(|(_, name)| is_it(name))?.0.into())
        };
        Self {
            participants: field(&["Request participants"]),
            organisations: field(&["Organizations", "Organisations"]),
            has_customers: batch.accounts.values().any(|it| it.kind == UserKind::External),
        }
    }

    /// Who reads an issue in the portal.
    pub fn readers(&self, context: &IssueContext, batch: &mut Batch) -> Rule {
        let mut ways_in = vec![context.in_field("reporter", batch)];
        let exported = |field: &Option<Name>| context.fields.get(field.as_ref()?.as_str());
        let mut perhaps_shared = Vec::from_iter(self.has_customers.then(|| customers().into()));
        if exported(&self.participants).is_none() || exported(&self.organisations).is_none() {
            // Without their names, any list of users may be the participants.
            let lists_users = |(id, value): &(&String, &Value)| {
                self.participants.is_none()
                    && id.starts_with("customfield_")
                    && value[0]["accountId"].is_string()
            };
            let lists = context.fields.iter().filter(lists_users);
            perhaps_shared.extend(lists.map(|(id, _)| context.in_field(id, batch)));
            if !perhaps_shared.is_empty() {
                let unknown = batch.missing(
                    "with whom a request is shared in the portal was not exported",
                    "the issues again, with expand=names and the fields Request participants and Organizations",
                );
                ways_in.push(Rule::All(vec![Rule::Any(perhaps_shared), unknown]));
            }
        } else if exported(&self.organisations).is_some_and(|list| !list[0].is_null()) {
            let why = "a request is shared with an organisation, whose members are not read";
            ways_in.push(Rule::All(vec![Rule::Any(perhaps_shared), Rule::Unknown(why.into())]));
        }
        if let Some(field) =
            self.participants.as_ref().filter(|_| exported(&self.participants).is_some())
        {
            ways_in.push(context.in_field(field, batch));
        }
        Rule::Any(ways_in).noted("in the customer portal")
    }
}
