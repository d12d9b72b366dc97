//! Issues and their comments. Each comment is an item, since each may have its own readers.

use serde::Deserialize;
use serde_json::{Map, Value};
use smol_str::format_smolstr;

use super::kinds::{COMMENTS, ISSUES};
use super::people::{self, Group, People};
use super::projects::{Project, Projects};
use super::scope::Scope;
use crate::model::{Content, Doc, Grant, Inherit, Mention, Name, Origin, Principal, Rule};
use crate::sources::import::{Batch, ById, Id, Intake, List, Time, admit, grant, stated};
use crate::support::Cancelled;

#[derive(Deserialize)]
struct Issue {
    id: Option<Id>,
    key: Id,
    #[serde(rename = "self")]
    address: Option<String>,
    #[serde(default)]
    fields: Fields,
}

#[derive(Default, Deserialize)]
struct Fields {
    summary: Option<Name>,
    project: Option<Project>,
    /// Absent when it was not asked for, and `null` when there is none.
    #[serde(default, deserialize_with = "stated")]
    security: Option<Option<Level>>,
    comment: Option<Comments>,
    updated: Option<Time>,
    /// A grant may name any of these.
    #[serde(flatten)]
    others: Map<String, Value>,
}

#[derive(Deserialize)]
struct Level {
    id: Id,
    name: Option<Name>,
}

#[derive(Deserialize)]
struct Comments {
    comments: Vec<Comment>,
    #[serde(default)]
    total: usize,
}

#[derive(Deserialize)]
struct Comment {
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

pub fn read(
    intake: &mut Intake,
    mut projects: Projects,
    people: &People,
    batch: &mut Batch,
) -> Result<(), Cancelled> {
    let mut issues = ById::default();
    if let Some(list) = intake.list::<Issue>(ISSUES)? {
        list.report_if_cut(batch, "GET /rest/api/3/search/jql, following nextPageToken");
        issues.extend(list.entries.into_iter().map(|entry| (entry.0.key.0.clone(), entry)));
        list.flawed.into_iter().for_each(|(key, problem)| batch.flawed_doc(key, problem));
    }
    let mut project_keys = Vec::new();
    for (issue, origin) in issues.values_mut() {
        let project =
            issue.fields.project.take().unwrap_or_else(|| Project::of_issue(&issue.key.0));
        project_keys.push(project.key.0.clone());
        projects.known.entry(project.key.0.clone()).or_insert((project, origin.clone()));
    }
    let mut comments = intake.lists::<Comment>(COMMENTS)?;
    intake.progress.begin("Working out Jira permissions", issues.len())?;
    for ((issue, origin), key) in issues.values().zip(&project_keys) {
        let project = &projects.known[key].0;
        let scope = Scope {
            people,
            projects: &projects,
            project,
            fields: &issue.fields.others,
            issue_origin: origin,
        };
        let mut doc = issue.doc(origin, container_id(key));
        let parent = issue.parent_task().and_then(|key| issues.get(key)).map(|(parent, _)| parent);
        let mut conditions = vec![browse(&scope, batch)];
        conditions.extend(parent.and_then(|parent| parent.security(&scope, batch)));
        if parent.is_none_or(|parent| issue.level().is_some_and(|own| parent.level() != Some(own)))
        {
            conditions.extend(issue.security(&scope, batch));
        }
        admit(&mut doc, vec![Rule::All(conditions)]);
        let fetched = std::iter::once(&issue.key)
            .chain(&issue.id)
            .find_map(|name| comments.swap_remove(&name.0));
        issue.add_comments(&doc, fetched, &scope, batch);
        batch.docs.push(doc);
        intake.progress.advance(1)?;
    }
    for (key, (project, origin)) in &projects.known {
        let content =
            Content { title: project.name.clone().or(Some(key.clone())), ..Content::default() };
        batch.docs.push(Doc {
            content,
            container: true,
            origin: origin.clone(),
            ..Doc::new(container_id(key))
        });
    }
    if let Some(first) = issues.values().next() {
        let rule = people.may_use_jira(batch);
        batch.share(LICENCE, rule, &first.1);
    }
    intake.problems.extend(projects.stray_schemes());
    for (name, list) in comments {
        intake.problems.push(list.origin.warning(format!("no exported issue has the key {name:?}; save an issue's comments as comments/<KEY>.json")));
    }
    Ok(())
}

/// The shared rule for who may use Jira at all.
const LICENCE: &str = "licence";

fn browse(scope: &Scope, batch: &mut Batch) -> Rule {
    let key = &scope.project.key.0;
    let Some(holders) = scope.projects.browse(scope.project) else {
        let request = format!(
            "GET /rest/api/3/project/{key}/permissionscheme?expand=permissions, saved as schemes/{key}.json"
        );
        return batch
            .missing("the project's permission scheme is missing from the export", request);
    };
    let mut named = scope.any_of("browse", holders, batch);
    let mut anonymous = holders.listed.iter().find(|(holder, _)| holder.is("anyone"));
    if scope.project.is_team_managed() {
        named.push(Rule::Unknown(
            "a team-managed project may be open to more people than its scheme lists".into(),
        ));
        anonymous = None;
    }
    let signed_in = Rule::All(vec![
        Rule::Ref(LICENCE.into()),
        Rule::Any(named).noted(format!("may browse the project {key}")),
    ]);
    match anonymous {
        Some((_, origin)) => Rule::Grant(Grant {
            public: true,
            ..grant(Principal::Everyone, format!("anyone may browse the project {key}"), origin)
        }),
        None => signed_in,
    }
}

fn container_id(project: &str) -> Name {
    format_smolstr!("project/{project}")
}

impl Issue {
    fn doc(&self, origin: &Origin, parent: Name) -> Doc {
        let (key, fields) = (&self.key.0, &self.fields);
        let site = self.address.as_deref().and_then(|address| address.split_once("/rest/api/"));
        let content = Content {
            title: fields.summary.clone(),
            text: fields.others.get("description").map(text_of).unwrap_or_default().into(),
            url: site.map(|(site, _)| format_smolstr!("{site}/browse/{key}")),
            updated: fields.updated.map(|time| time.0),
            ..Content::default()
        };
        Doc { content, parent: Some(parent), origin: origin.clone(), ..Doc::new(key.clone()) }
    }

    /// A subtask has its parent's security level; a story under an epic does not.
    fn parent_task(&self) -> Option<&str> {
        let fields = &self.fields.others;
        fields.get("parent")?["key"]
            .as_str()
            .filter(|_| fields.get("issuetype").is_some_and(|kind| kind["subtask"] == true))
    }

    fn level(&self) -> Option<&Id> {
        Some(&self.fields.security.as_ref()?.as_ref()?.id)
    }

    fn security(&self, scope: &Scope, batch: &mut Batch) -> Option<Rule> {
        let Some(level) = &self.fields.security else {
            return Some(batch.missing(
                "its security level was not exported",
                "the issues again, with fields=security",
            ));
        };
        let Level { id, name } = level.as_ref()?;
        let holders = scope.projects.levels.get(&id.0);
        if holders
            .is_some_and(|holders| holders.listed.iter().any(|(holder, _)| holder.is("anyone")))
        {
            return None;
        }
        let mut members = holders
            .map(|holders| scope.any_of(&format!("level {}", id.0), holders, batch))
            .unwrap_or_default();
        if holders.is_none_or(|holders| holders.is_cut) {
            let request = format!(
                "GET /rest/api/3/issuesecurityschemes/<scheme>/members?issueSecurityLevelId={}",
                id.0
            );
            members.push(
                batch.missing("the members of its security level are not all known", request),
            );
        }
        Some(Rule::Any(members).noted(format!("security level {}", name.as_ref().unwrap_or(&id.0))))
    }

    fn add_comments(
        &self,
        issue: &Doc,
        fetched: Option<List<Comment>>,
        scope: &Scope,
        batch: &mut Batch,
    ) {
        let inline = self
            .fields
            .comment
            .iter()
            .flat_map(|page| &page.comments)
            .map(|comment| (comment, &issue.origin));
        let listed = List::entries_of(fetched.as_ref());
        let all: ById<_> =
            inline.chain(listed).map(|entry| (entry.0.id.0.clone(), entry)).collect();
        if all.len() < self.fields.comment.as_ref().map_or(0, |page| page.total)
            || fetched.as_ref().is_some_and(|list| list.cut.is_some())
        {
            batch.missing(
                "some comments are not here at all",
                format!("GET /rest/api/3/issue/{0}/comment, saved as comments/{0}.json", issue.id),
            );
        }
        for (comment, origin) in all.values() {
            let doc = comment.doc(issue, origin, scope, batch);
            batch.docs.push(doc);
        }
        for (id, problem) in fetched.iter().flat_map(|list| &list.flawed) {
            batch.flawed_doc(format_smolstr!("{}/{id}", issue.id), problem.clone());
        }
    }
}

impl Comment {
    fn doc(&self, issue: &Doc, origin: &Origin, scope: &Scope, batch: &mut Batch) -> Doc {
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
        if self.is_for_customers == Some(false) {
            doc.access.deny.push(Mention { who: people::customers(), origin: origin.clone() });
        }
        if let Some(Visibility { r#type, value, identifier }) = &self.visibility {
            let who = match (r#type.as_str(), value.as_ref().or(identifier.as_ref())) {
                ("role", Some(name)) => {
                    Some(scope.projects.role(scope.project, name, scope.people, batch))
                }
                ("group", _) => {
                    scope.people.group(&Group { name: value.clone(), group_id: identifier.clone() })
                }
                _ => None,
            };
            let who =
                who.unwrap_or_else(|| batch.unlistable_group("the audience of a comment", origin));
            doc.access.allow = Some(vec![grant(who, "the comment is restricted", origin)]);
            doc.access.inherit = Inherit::Restrict;
        }
        doc
    }
}

/// Plain text, or the text in a tree of Atlassian Document Format, a line for each block.
fn text_of(body: &Value) -> String {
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
