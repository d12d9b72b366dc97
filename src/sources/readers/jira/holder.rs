//! The holder of a permission or of a security level, as Jira writes it.

use serde::Deserialize;
use serde_json::Value;

use super::people::Group;
use crate::sources::import::Id;

#[derive(Clone, Deserialize)]
pub struct Holder {
    pub r#type: String,
    #[serde(default, deserialize_with = "blank_is_absent")]
    pub parameter: Option<Id>,
    #[serde(default, deserialize_with = "blank_is_absent")]
    pub value: Option<Id>,
}

impl Holder {
    pub fn group(&self) -> Option<Group> {
        let text = |id: &Option<Id>| id.clone().map(|id| id.0);
        self.is("group").then(|| Group { name: text(&self.parameter), group_id: text(&self.value) })
    }

    pub fn is(&self, kind: &str) -> bool {
        self.r#type.eq_ignore_ascii_case(kind)
    }

    pub fn is_portal(&self) -> bool {
        self.is("sd.customer.portal.only")
    }

    /// Whether it means somebody else on each issue.
    pub fn varies(&self) -> bool {
        ["reporter", "assignee", "userCustomField", "groupCustomField"]
            .iter()
            .any(|kind| self.is(kind))
    }
}

fn blank_is_absent<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Option<Id>, D::Error> {
    match Value::deserialize(input)? {
        value if value.is_null() || value == "" => Ok(None),
        value => Id::deserialize(value).map(Some).map_err(serde::de::Error::custom),
    }
}
