//! Who may view a space: by permission, by role, or anonymously.

use serde::Deserialize;
use smol_str::format_smolstr;

use super::kinds::{ASSIGNMENTS, PERMISSIONS, ROLES, SPACES};
use super::people::{MAY_USE_SITE, Operation, People};
use super::restrictions::Subjects;
use crate::model::import::{Form, Question};
use crate::model::{Doc, Grant, Name, Origin, Principal, Rule};
use crate::sources::import::{Batch, ById, Id, Intake, List, admit, allow, grant, unknown_writers};
use crate::support::Cancelled;

pub struct Spaces {
    /// By id, or by key when the id is not known.
    known: ById<(Space, Origin)>,
    ids_by_key: ById<Name>,
    permissions: ById<List<Permission>>,
    assignments: ById<List<Assignment>>,
    roles: Option<ById<Role>>,
}

#[derive(Clone, Default, Deserialize)]
pub struct Space {
    pub id: Option<Id>,
    key: Option<Name>,
    name: Option<Name>,
    permissions: Option<Inline>,
}

/// Version 1 of the API gives a list; version 2 wraps one page of it, which is not relied on.
#[derive(Clone, Deserialize)]
#[serde(untagged)]
enum Inline {
    Listed(Vec<Permission>),
    Wrapped {},
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Permission {
    operation: Option<Operation>,
    principal: Option<Holder>,
    subjects: Option<Subjects>,
    #[serde(default)]
    anonymous_access: bool,
    #[serde(default)]
    unlicensed_access: bool,
}

#[derive(Clone, Deserialize)]
struct Holder {
    #[serde(alias = "principalType")]
    r#type: Name,
    #[serde(alias = "principalId")]
    id: Id,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Assignment {
    principal: Holder,
    role_id: Option<Id>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Role {
    id: Id,
    name: Option<Name>,
    space_permissions: Vec<Name>,
}

/// Turns holders into rules.
struct Viewers<'a, 'r> {
    intake: &'a mut Intake<'r>,
    people: &'a People,
    batch: &'a mut Batch,
    /// The ways into the present space that need no licence.
    open: Vec<Rule>,
    right: Right,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Right {
    View,
    EditPages,
}

impl Right {
    /// Each operation that gives it, with its target.
    fn operations(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::View => &[("read", "space")],
            Self::EditPages => &[("create", "page"), ("update", "page")],
        }
    }
}

impl Space {
    pub fn with_id(id: Id) -> Self {
        Self { id: Some(id), ..Self::default() }
    }
}

impl Spaces {
    pub fn read(intake: &mut Intake) -> Result<Self, Cancelled> {
        let by_id = |list: List<Role>| {
            list.entries.into_iter().map(|(role, _)| (role.id.0.clone(), role)).collect()
        };
        let mut spaces = Self {
            known: ById::default(),
            ids_by_key: ById::default(),
            permissions: intake.lists(PERMISSIONS)?,
            assignments: intake.lists(ASSIGNMENTS)?,
            roles: intake.list(ROLES)?.map(by_id),
        };
        for (space, origin) in intake.list(SPACES)?.into_iter().flat_map(|list| list.entries) {
            spaces.add(space, &origin);
        }
        Ok(spaces)
    }

    /// Gives the id of the space's container.
    pub fn add(&mut self, space: Space, origin: &Origin) -> Option<Name> {
        let by_key =
            || space.key.as_ref().map(|key| self.ids_by_key.get(key).unwrap_or(key).clone());
        let id = space.id.clone().map(|id| id.0).or_else(by_key)?;
        self.ids_by_key.extend(space.key.clone().map(|key| (key, id.clone())));
        let (known, _) =
            self.known.entry(id.clone()).or_insert_with(|| (Space::default(), origin.clone()));
        known.key = known.key.take().or(space.key);
        known.name = known.name.take().or(space.name);
        known.permissions = known.permissions.take().or(space.permissions);
        Some(container_id(&id))
    }

    /// Adds each space as a container, and as a shared rule of the same id.
    pub fn finish(self, intake: &mut Intake, people: &People, batch: &mut Batch) {
        let mut viewers = Viewers { intake, people, batch, open: Vec::new(), right: Right::View };
        let mut ways_in = Vec::new();
        for (id, (space, origin)) in &self.known {
            let named = self.ways_in(id, space, origin, &mut viewers);
            ways_in.push((named, std::mem::take(&mut viewers.open)));
        }
        let Viewers { intake, batch, .. } = viewers;
        batch.about_writing(|batch| {
            let (intake, right) = (&mut *intake, Right::EditPages);
            let mut editors = Viewers { intake, people, batch, open: Vec::new(), right };
            for (id, (space, origin)) in &self.known {
                let mut named = self.ways_in(id, space, origin, &mut editors);
                named.append(&mut editors.open);
                // Every space has editors, so a list without any was cut down to its viewers.
                named.extend(named.is_empty().then(unknown_writers));
                let note = format!("editors of the space {}", space.name.as_ref().unwrap_or(id));
                editors.batch.share(
                    editors_id(&container_id(id)),
                    Rule::Any(named).noted(note),
                    origin,
                );
            }
        });
        let licence = people.licence(batch);
        for ((id, (space, origin)), (mut named, open)) in self.known.iter().zip(ways_in) {
            if let Some(licence) = licence.clone().filter(|_| !named.is_empty()) {
                named = vec![Rule::All(vec![Rule::Any(named), licence])];
            }
            let title = space.name.as_ref().or(space.key.as_ref()).unwrap_or(id);
            let rule = Rule::Any([named, open].concat());
            let mut doc =
                Doc { container: true, origin: origin.clone(), ..Doc::new(container_id(id)) };
            let shared = batch.share(
                doc.id.clone(),
                rule.noted(format!("may view the space {title}")),
                origin,
            );
            doc.content.title = Some(title.clone());
            admit(&mut doc, vec![shared]);
            batch.docs.push(doc);
        }
        let lists = self.permissions.iter().map(|(id, list)| (id, &list.origin));
        for (id, origin) in
            lists.chain(self.assignments.iter().map(|(id, list)| (id, &list.origin)))
        {
            if !self.known.contains_key(id) && !self.ids_by_key.contains_key(id) {
                let message = format!(
                    "no exported space has the id or key {id:?}; name this file after its space"
                );
                intake.warn_of_gap("stray", origin.warning(message));
            }
        }
    }

    fn ways_in(
        &self,
        id: &Name,
        space: &Space,
        origin: &Origin,
        viewers: &mut Viewers,
    ) -> Vec<Rule> {
        let names = || std::iter::once(id).chain(&space.key);
        let fetched = names().find_map(|name| self.permissions.get(name));
        let assigned = names().find_map(|name| self.assignments.get(name));
        let inline = match &space.permissions {
            Some(Inline::Listed(permissions)) if fetched.is_none() => &permissions[..],
            _ => &[],
        };
        let (listed, right) = (List::entries_of(fetched), viewers.right);
        let mut ways_in = Vec::new();
        for (permission, origin) in
            listed.chain(inline.iter().map(|permission| (permission, origin)))
        {
            viewers.by_permission(permission, origin, &mut ways_in);
        }
        for (assignment, origin) in List::entries_of(assigned) {
            let role = assignment.role_id.as_ref().and_then(|id| self.roles.as_ref()?.get(&id.0));
            let (holder, needs_licence) = viewers.holder(&assignment.principal, origin);
            let ways_in = if needs_licence { &mut ways_in } else { &mut viewers.open };
            let gives_it = |may: &Name| {
                may.split_once(['/', '-']).is_some_and(|it| right.operations().contains(&it))
            };
            match role {
                Some(role) if role.space_permissions.iter().any(gives_it) => {
                    let title = space.name.as_ref().unwrap_or(id);
                    let role = role.name.as_ref().unwrap_or(&role.id.0);
                    ways_in.push(holder.noted(format!("{role} in the space {title}")));
                }
                Some(_) => {}
                None => {
                    let unknown = viewers
                        .batch
                        .missing("a space role was not exported", "GET /wiki/api/v2/space-roles");
                    ways_in.push(Rule::All(vec![holder, unknown]));
                }
            }
        }
        let has_entries = !inline.is_empty()
            || fetched.is_some_and(List::is_trusted)
            || assigned.is_some_and(List::is_trusted);
        if !has_entries || fetched.is_some_and(|list| !list.is_whole()) {
            let request =
                format!("GET /wiki/api/v2/spaces/{id}/permissions, saved as permissions/{id}.json");
            let why = "the space's permissions are missing from the export";
            viewers.open.push(viewers.batch.missing(why, request));
        }
        if assigned.map_or(self.roles.is_some(), |list| !list.is_whole()) {
            let request = format!(
                "GET /wiki/api/v2/spaces/{id}/role-assignments, saved as role-assignments/{id}.json"
            );
            let why = "the space's role assignments are missing from the export";
            viewers.open.push(viewers.batch.missing(why, request));
        }
        ways_in
    }
}

impl Viewers<'_, '_> {
    fn by_permission(&mut self, permission: &Permission, origin: &Origin, ways_in: &mut Vec<Rule>) {
        match &permission.operation {
            Some(operation)
                if self.right.operations().iter().any(|(it, on)| operation.is(it, on)) => {}
            Some(_) => return,
            None => {
                return ways_in.push(Rule::Unknown("a space permission has no operation".into()));
            }
        }
        let before = ways_in.len() + self.open.len();
        match permission.principal.as_ref().map(|holder| self.holder(holder, origin)) {
            Some((rule, true)) => ways_in.push(rule),
            Some((rule, false)) => self.open.push(rule),
            None => {}
        }
        if let Some(subjects) = &permission.subjects {
            ways_in.extend(subjects.rules(origin, self.people, self.batch));
        }
        if permission.anonymous_access {
            let anonymous = self.anonymous(origin);
            self.open.push(anonymous);
        }
        if permission.unlicensed_access {
            let unlicensed = self.unlicensed(origin);
            self.open.push(unlicensed);
        }
        if ways_in.len() + self.open.len() == before {
            ways_in.push(Rule::Unknown("a space permission does not say whom it is for".into()));
        }
    }

    /// A service desk's space is open to whoever signs in, which includes its portal's customers.
    fn unlicensed(&mut self, origin: &Origin) -> Rule {
        let known =
            allow(self.people.signed_in_staff(self.batch), "open to unlicensed users", origin);
        let customers = self.batch.unlistable_group("service desk customers", origin);
        Rule::Any(vec![known, customers.into()])
    }

    /// Whom it stands for, and whether they need a licence.
    fn holder(&mut self, holder: &Holder, origin: &Origin) -> (Rule, bool) {
        let id = holder.id.0.clone();
        let who = match (
            holder.r#type.to_lowercase().as_str(),
            id.to_lowercase().replace('_', "-").as_str(),
        ) {
            ("user", _) => {
                if !self.batch.accounts.contains_key(&id) {
                    self.batch.assume(MAY_USE_SITE);
                }
                self.batch.mention(&id, origin);
                Principal::User(id)
            }
            ("group", _) => Principal::Group(id),
            (_, "anonymous-users") => return (self.anonymous(origin), false),
            (_, "authenticated-users") => return (self.unlicensed(origin), false),
            (_, "all-licensed-users") => self.people.staff(self.batch),
            (_, class) => self.batch.unlistable_group(class, origin),
        };
        (Rule::Grant(Grant { origin: origin.clone(), ..who.into() }), true)
    }

    fn anonymous(&mut self, origin: &Origin) -> Rule {
        let question = Question::new(
            "confluence.anonymous",
            "Does the Confluence site allow anonymous access?",
            Form::OneOf,
        )
        .suggest("unknown", "Whether outsiders read spaces with anonymous access stays unknown")
        .suggest("yes", "Those spaces are open to the internet")
        .suggest("no", "Those spaces are open to signed-in users only")
        .or_default("unknown");
        let world = Rule::Grant(Grant {
            public: true,
            ..grant(Principal::Everyone, "anonymous access", origin)
        });
        let signed_in = allow(self.people.signed_in(self.batch), "anonymous access", origin);
        match self.intake.ask(question).as_deref() {
            Some("yes") => world,
            Some("no") => signed_in,
            _ => Rule::Any(vec![
                signed_in,
                Rule::All(vec![
                    world,
                    self.batch.missing(
                        "the site may or may not allow anonymous access",
                        "the choice confluence.anonymous, as yes or no",
                    ),
                ]),
            ]),
        }
    }
}

/// The shared rule for who may edit the pages of a space.
pub fn editors_id(container: &str) -> Name {
    format_smolstr!("{container}/editors")
}

/// A space and a page may have the same number.
fn container_id(space: &str) -> Name {
    format_smolstr!("space/{space}")
}
