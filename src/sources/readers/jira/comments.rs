//! Comments. Each is an item, since each may have its own readers.

use serde::Deserialize;
use serde_json::Value;
use smol_str::format_smolstr;

use super::context::IssueContext;
use super::people::{self, Group};
use crate::model::{Content, Doc, Inherit, Mention, Name, Origin, Rule};
use crate::sources::import::{Batch, ById, Id, List, Time, admit, grant, perhaps, unknown_writers};

/// Who reads an issue.
pub struct Rules {
    pub in_jira: Rule,
    /// `None` unless it is a request in a service desk.
    pub in_portal: Option<Rule>,
}

#[derive(Deserialize)]
pub struct Comments {
    comments: Vec<Comment>,
    #[serde(default)]
    total: usize,
}

#[derive(Deserialize)]
pub struct Comment {
    id: Id,
    #[serde(default)]
    body: Value,
    visibility: Option<Visibility>,
    /// False on a service desk's internal note.
    #[serde(rename = "jsdPublic")]
    is_for_customers: Option<bool>,
    updated: Option<Time>,
}

#[derive(Deserialize)]
struct Visibility {
    r#type: Name,
    value: Option<Name>,
    identifier: Option<Name>,
}

pub fn add(
    issue: &Doc,
    inline: Option<&Comments>,
    fetched: Option<List<Comment>>,
    rules: &Rules,
    context: &IssueContext,
    batch: &mut Batch,
) {
    let stated = inline.map_or(0, |page| page.total);
    let inline =
        inline.into_iter().flat_map(|page| &page.comments).map(|comment| (comment, &issue.origin));
    let listed = List::entries_of(fetched.as_ref());
    let all: ById<_> = inline.chain(listed).map(|entry| (entry.0.id.0.clone(), entry)).collect();
    if all.len() < stated || fetched.as_ref().is_some_and(|list| list.cut.is_some()) {
        batch.missing(
            "some comments are not here at all",
            format!("GET /rest/api/3/issue/{0}/comment, saved as comments/{0}.json", issue.id),
        );
    }
    for (comment, origin) in all.values() {
        let doc = comment.doc(issue, rules, origin, context, batch);
        batch.docs.push(doc);
    }
    for (id, problem) in fetched.iter().flat_map(|list| &list.flawed) {
        batch.flawed_doc(format_smolstr!("{}/{id}", issue.id), problem.clone());
    }
}

impl Comment {
    fn doc(
        &self,
        issue: &Doc,
        rules: &Rules,
        origin: &Origin,
        context: &IssueContext,
        batch: &mut Batch,
    ) -> Doc {
        let content = Content {
            title: Some(format_smolstr!("Comment on {}", issue.label())),
            text: text_of(&self.body).into(),
            url: issue
                .content
                .url
                .as_ref()
                .map(|url| format_smolstr!("{url}?focusedCommentId={}", self.id.0)),
            updated: self.updated.map(|time| time.0),
            ..Content::default()
        };
        let id = format_smolstr!("{}/{}", issue.id, self.id.0);
        let mut doc =
            Doc { content, parent: Some(issue.id.clone()), origin: origin.clone(), ..Doc::new(id) };
        doc.access.inherit = Inherit::Restrict;
        if context.projects.edit(context.project).is_some() {
            // To edit an issue is not to edit its comments.
            batch.let_write(&mut doc, unknown_writers());
        }
        if self.is_for_customers == Some(false) {
            doc.access.deny.push(Mention { who: people::customers(), origin: origin.clone() });
        }
        if let Some(Visibility { r#type, value, identifier }) = &self.visibility {
            let who = match (r#type.as_str(), value.as_ref().or(identifier.as_ref())) {
                ("role", Some(name)) => {
                    Some(context.projects.role(context.project, name, context.people, batch))
                }
                ("group", _) => context
                    .people
                    .group(&Group { name: value.clone(), group_id: identifier.clone() }),
                _ => None,
            };
            let who =
                who.unwrap_or_else(|| batch.unlistable_group("the audience of a comment", origin));
            doc.access.allow = Some(vec![grant(who, "the comment is restricted", origin)]);
        }
        // The portal shows only public comments.
        let is_public = self.is_for_customers == Some(true) && self.visibility.is_none();
        if let Some(in_portal) = rules.in_portal.as_ref().filter(|_| !is_public) {
            let audience = doc.access.allow.take().into_iter().flatten().map(Rule::Grant);
            let mut ways_in = vec![Rule::All(audience.chain([rules.in_jira.clone()]).collect())];
            if self.is_for_customers.is_none() && self.visibility.is_none() {
                ways_in.push(perhaps(
                    in_portal.clone(),
                    "a comment does not say whether it is public",
                ));
            }
            admit(&mut doc, ways_in);
        }
        doc
    }
}

/// Plain text, or the text in a tree of Atlassian Document Format, a line for each block.
pub fn text_of(body: &Value) -> String {
    let (mut text, mut pending) = (String::new(), vec![body]);
    while let Some(node) = pending.pop() {
        if (node["content"].is_array() || node["type"] == "hardBreak")
            && !text.is_empty()
            && !text.ends_with('\n')
        {
            text.push('\n');
        }
        let own = [node, &node["text"], &node["attrs"]["text"]];
        text.extend(own.into_iter().find_map(Value::as_str));
        pending.extend(node["content"].as_array().into_iter().flatten().rev());
    }
    text
}
