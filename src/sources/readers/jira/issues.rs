//! Issues, and who reads each.

use rustc_hash::FxHashSet;
use serde::Deserialize;
use serde_json::{Map, Value};
use smol_str::format_smolstr;

use super::comments::{self, Comment, Comments, Rules, text_of};
use super::context::IssueContext;
use super::kinds::{COMMENTS, ISSUES};
use super::people::People;
use super::portal::Portal;
use super::projects::{Holders, Project, Projects};
use crate::model::{Content, Doc, Grant, Name, Origin, Principal, Rule};
use crate::sources::import::file_names::{is_numbered_subject, subject_of};
use crate::sources::import::{Batch, ById, Head, Id, Intake, Time, admit, allow, grant, stated};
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

pub fn read(
    intake: &mut Intake,
    mut projects: Projects,
    people: &People,
    batch: &mut Batch,
) -> Result<(), Cancelled> {
    let (mut issues, mut portal) = (ById::default(), Portal::new(&Head::Null, batch));
    let is_own_part = |file: &str| is_numbered_subject(file, "issues");
    if let Some(mut list) = intake.list_of_parts::<Issue>(ISSUES, is_own_part)? {
        portal = Portal::new(&list.head, batch);
        list.refuse_rival_records(intake, |issue| &issue.key.0, Issue::access);
        batch.assume("The account that searched may browse every project and is in every security level; other issues are absent without a trace.");
        list.report_if_cut(batch, "GET /rest/api/3/search/jql, following nextPageToken");
        issues.extend(list.entries.into_iter().map(|entry| (entry.0.key.0.clone(), entry)));
        list.flawed.into_iter().for_each(|(key, problem)| batch.flawed_doc(key, problem));
    }
    let mut project_keys = Vec::new();
    for (issue, origin) in issues.values_mut() {
        let project =
            issue.fields.project.take().unwrap_or_else(|| Project::of_issue(&issue.key.0));
        project_keys.push(project.key.0.clone());
        if !project.is_described() && !projects.known.contains_key(&project.key.0) {
            let why = "a project was not exported, and may be team-managed";
            batch
                .missing(why, "GET /rest/api/3/project/search?expand=lead, saved as projects.json");
        }
        projects.known.entry(project.key.0.clone()).or_insert((project, origin.clone()));
    }
    report_unsearched(&projects, &project_keys, intake, batch);
    let mut fetched_comments = intake.lists::<Comment>(COMMENTS)?;
    intake.progress.begin("Working out Jira permissions", issues.len())?;
    for ((issue, origin), key) in issues.values().zip(&project_keys) {
        let project = &projects.known[key].0;
        let context = IssueContext {
            people,
            projects: &projects,
            project,
            fields: &issue.fields.others,
            issue_origin: origin,
        };
        let mut doc = issue.doc(origin, container_id(key));
        let parent = issue.parent_task().and_then(|key| issues.get(key)).map(|(parent, _)| parent);
        let rules = issue.rules(parent, &portal, &context, batch);
        let mut ways_in = vec![rules.in_jira.clone()];
        ways_in.extend(rules.in_portal.clone());
        admit(&mut doc, ways_in);
        if let Some(holders) = projects.edit(project) {
            let mut editors = batch.about_writing(|batch| context.any_of("edit", holders, batch));
            let anonymous = holders.listed.iter().filter(|(holder, _)| holder.is("anyone"));
            editors
                .extend(anonymous.map(|(_, origin)| allow(Principal::Everyone, "anyone", origin)));
            batch.let_write(&mut doc, Rule::All(vec![Rule::Any(editors), rules.in_jira.clone()]));
        }
        let fetched = std::iter::once(&issue.key)
            .chain(&issue.id)
            .find_map(|name| fetched_comments.swap_remove(&name.0));
        comments::add(&doc, issue.fields.comment.as_ref(), fetched, &rules, &context, batch);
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
    projects.stray_schemes().into_iter().for_each(|problem| intake.warn_of_gap("stray", problem));
    for (name, list) in fetched_comments {
        intake.warn_of_gap("stray", list.origin.warning(format!("no exported issue has the key {name:?}; list that issue, or save an issue's comments as comments/<KEY>.json")));
    }
    Ok(())
}

/// Where each project has a file of issues, one that has none was not searched.
fn report_unsearched(
    projects: &Projects,
    with_issues: &[Name],
    intake: &Intake,
    batch: &mut Batch,
) {
    let files = intake.files_of(ISSUES);
    let mut searched: FxHashSet<_> = files.iter().map(|file| subject_of(&file.name).id).collect();
    if files.is_empty() || projects.known.keys().any(|key| searched.contains(key.as_str())) {
        searched.extend(with_issues.iter().map(Name::as_str));
        for key in projects.known.keys().filter(|key| !searched.contains(key.as_str())) {
            batch.missing(
                "a project's issues were never listed, so they are not here at all",
                format!("GET /rest/api/3/search/jql?jql=project={key}, saved as issues/{key}.json"),
            );
        }
    }
}

/// The shared rule for who may use Jira at all.
const LICENCE: &str = "licence";

fn browse(context: &IssueContext, batch: &mut Batch) -> Rule {
    let key = &context.project.key.0;
    let Some(holders) = context.projects.browse(context.project) else {
        let request = format!(
            "GET /rest/api/3/project/{key}/permissionscheme?expand=permissions, saved as schemes/{key}.json"
        );
        return batch
            .missing("the project's permission scheme is missing from the export", request);
    };
    let mut named = context.any_of("browse", holders, batch);
    let mut anonymous = holders.listed.iter().find(|(holder, _)| holder.is("anyone"));
    if context.project.is_team_managed() {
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

    /// What two copies of an issue must agree on.
    fn access(&self) -> (Option<Id>, [Option<Value>; 3]) {
        let field = |name: &str| self.fields.others.get(name);
        let person = |name| field(name).map(|user| user["accountId"].clone());
        (
            self.level().cloned(),
            [person("reporter"), person("assignee"), field("issuerestriction").cloned()],
        )
    }

    fn rules(
        &self,
        parent: Option<&Self>,
        portal: &Portal,
        context: &IssueContext,
        batch: &mut Batch,
    ) -> Rules {
        let has_own_level =
            parent.is_none_or(|parent| self.level().is_some_and(|own| parent.level() != Some(own)));
        let secured = parent.into_iter().chain(has_own_level.then_some(self));
        let has_portal = context.project.may_have_portal()
            && context.projects.browse(context.project).is_some_and(Holders::has_portal);
        let mut in_jira = vec![browse(context, batch)];
        let mut in_portal = Vec::from_iter(has_portal.then(|| portal.readers(context, batch)));
        for issue in secured {
            let level = issue.security(context, batch);
            let holders = issue.level().and_then(|id| context.projects.levels.get(&id.0));
            in_portal.extend(level.clone().filter(|_| !holders.is_some_and(Holders::has_portal)));
            in_jira.extend(level);
        }
        for issue in parent.into_iter().chain([self]) {
            let restriction = issue.restriction(context, batch);
            in_portal.extend(restriction.clone());
            in_jira.extend(restriction);
        }
        Rules { in_jira: Rule::All(in_jira), in_portal: has_portal.then_some(Rule::All(in_portal)) }
    }

    /// A team-managed project restricts an issue to roles. Atlassian does not document the field,
    /// so nobody is sure to be shut out.
    fn restriction(&self, context: &IssueContext, batch: &mut Batch) -> Option<Rule> {
        let Some(field) = self.fields.others.get("issuerestriction") else {
            let why = "whether it is restricted to some roles was not exported";
            let request = "the issues again, with fields=issuerestriction";
            return context.project.is_team_managed().then(|| batch.missing(why, request));
        };
        let restrictions = field.get("issuerestrictions").unwrap_or(field);
        let is_empty = |list: &Value| list.is_null() || list.as_array().is_some_and(Vec::is_empty);
        if is_empty(restrictions)
            || restrictions.as_object().is_some_and(|all| all.values().all(is_empty))
        {
            return None;
        }
        let roles = restrictions["projectrole"].as_array().into_iter().flatten();
        let mut ways_in: Vec<Rule> = roles
            .filter_map(|role| Id::deserialize(&role["restrictionValue"]).ok())
            .map(|role| {
                context.projects.role(context.project, &role.0, context.people, batch).into()
            })
            .collect();
        ways_in.push(Rule::Unknown(
            "it is restricted to some roles, and others may still read it".into(),
        ));
        Some(Rule::Any(ways_in).noted("restricted to roles"))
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

    fn security(&self, context: &IssueContext, batch: &mut Batch) -> Option<Rule> {
        let Some(level) = &self.fields.security else {
            return Some(batch.missing(
                "its security level was not exported",
                "the issues again, with fields=security",
            ));
        };
        let Level { id, name } = level.as_ref()?;
        let holders = context.projects.levels.get(&id.0);
        if holders
            .is_some_and(|holders| holders.listed.iter().any(|(holder, _)| holder.is("anyone")))
        {
            return None;
        }
        let mut members = holders
            .map(|holders| context.any_of(&format!("level {}", id.0), holders, batch))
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
}
