//! Projects, with their permission schemes, roles and security levels.

use rustc_hash::FxHashMap;
use serde::Deserialize;
use smol_str::format_smolstr;

use super::holder::Holder;
use super::kinds::{ALL_SCHEMES, PROJECTS, ROLE, SCHEME, SECURITY};
use super::people::{Group, People, User};
use crate::model::{Mention, Name, Origin, Principal, Problem};
use crate::sources::import::file_names::folder_name;
use crate::sources::import::{Batch, ById, Id, Intake, List};
use crate::support::Cancelled;

/// Who holds something, and whether these are all.
#[derive(Default)]
pub struct Holders {
    pub listed: Vec<(Holder, Origin)>,
    pub is_cut: bool,
}

pub struct Projects {
    /// By key.
    pub known: ById<(Project, Origin)>,
    /// By the key or id that names the file.
    browse: ById<(Holders, Origin)>,
    edit: ById<Holders>,
    /// By the key or id of their project.
    roles: ById<Vec<(Role, Origin)>>,
    pub levels: ById<Holders>,
}

#[derive(Deserialize)]
pub struct Project {
    id: Option<Id>,
    pub key: Id,
    pub name: Option<Name>,
    pub lead: Option<User>,
    simplified: Option<bool>,
    style: Option<Name>,
    #[serde(rename = "projectTypeKey")]
    product: Option<Name>,
}

#[derive(Deserialize)]
struct Scheme {
    id: Option<Id>,
    permissions: Option<Vec<SchemeGrant>>,
}

#[derive(Deserialize)]
struct SchemeGrant {
    permission: Name,
    holder: Holder,
}

#[derive(Deserialize)]
struct Role {
    id: Id,
    name: Option<Name>,
    #[serde(rename = "self")]
    address: Option<String>,
    actors: Vec<Actor>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Actor {
    actor_user: Option<User>,
    actor_group: Option<Group>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LevelMember {
    issue_security_level_id: Id,
    holder: Holder,
}

impl Holders {
    pub fn has_portal(&self) -> bool {
        self.listed.iter().any(|(holder, _)| holder.is_portal())
    }
}

impl Projects {
    pub fn read(intake: &mut Intake) -> Result<Self, Cancelled> {
        let listed = intake.list::<Project>(PROJECTS)?.into_iter().flat_map(|list| list.entries);
        let mut projects = Self {
            known: listed.map(|entry| (entry.0.key.0.clone(), entry)).collect(),
            browse: ById::default(),
            edit: ById::default(),
            roles: ById::default(),
            levels: ById::default(),
        };
        let library =
            intake.list::<Scheme>(ALL_SCHEMES)?.map(|list| list.entries).unwrap_or_default();
        for (project, list) in intake.lists::<Scheme>(SCHEME)? {
            let Some(own @ (scheme, _)) = list.entries.first().filter(|_| list.is_whole()) else {
                continue;
            };
            let mut copies = std::iter::once(own).chain(
                library.iter().filter(|(other, _)| scheme.id.is_some() && other.id == scheme.id),
            );
            let editors =
                copies.clone().find_map(|(scheme, origin)| scheme.holders("EDIT_ISSUES", origin));
            projects.edit.extend(editors.map(|holders| (project.clone(), holders)));
            match copies.find_map(|(scheme, origin)| scheme.holders("BROWSE_PROJECTS", origin)) {
                Some(holders) => drop(projects.browse.insert(project, (holders, list.origin))),
                None => intake.problems.push(list.origin.warning(
                    "this scheme lists no grants; fetch it again with expand=permissions",
                )),
            }
        }
        let role_name = |file: &str, said: Option<Name>| said.unwrap_or_else(|| file.into());
        for (role, origin) in
            intake.lists_by::<Role>(ROLE, role_name)?.into_values().flat_map(|list| list.entries)
        {
            let in_address = role
                .address
                .as_deref()
                .and_then(|address| address.split_once("/project/")?.1.split('/').next());
            let project = Name::from(
                in_address.unwrap_or(folder_name(origin.file.as_deref().unwrap_or_default())),
            );
            projects.roles.entry(project).or_default().push((role, origin));
        }
        intake.lists(SECURITY)?.into_values().for_each(|list| projects.add_levels(list));
        Ok(projects)
    }

    /// The name of each group id.
    pub fn group_names(&self) -> FxHashMap<Name, Name> {
        let holders = self.browse.values().map(|(holders, _)| holders).chain(self.levels.values());
        let held = holders
            .flat_map(|holders| &holders.listed)
            .filter_map(|(holder, _)| holder.group()?.id_and_name());
        let actors = self.roles.values().flatten().flat_map(|(role, _)| &role.actors);
        held.chain(actors.filter_map(|actor| actor.actor_group.as_ref()?.id_and_name())).collect()
    }

    pub fn browse(&self, project: &Project) -> Option<&Holders> {
        project.names().find_map(|name| self.browse.get(name)).map(|(holders, _)| holders)
    }

    /// `None` also for a scheme without editors, which was cut down to who browses.
    pub fn edit(&self, project: &Project) -> Option<&Holders> {
        project.names().find_map(|name| self.edit.get(name)).filter(|it| !it.listed.is_empty())
    }

    /// The actors of a role in this project; schemes and role ids are shared, and actors are not.
    pub fn role(
        &self,
        project: &Project,
        id_or_name: &str,
        people: &People,
        batch: &mut Batch,
    ) -> Principal {
        let mut roles = project.names().filter_map(|name| self.roles.get(name)).flatten();
        let found = roles
            .find(|(role, _)| role.id.0 == id_or_name || role.name.as_deref() == Some(id_or_name));
        let (key, number) = (&project.key.0, found.map_or(id_or_name, |(role, _)| &role.id.0));
        let id = format_smolstr!("(role {number} in {key})");
        if !batch.groups.contains_key(&id) {
            let mut members = Vec::new();
            if let Some((role, origin)) = found {
                members
                    .extend(role.actors.iter().map(|actor| actor.mention(origin, people, batch)));
            } else {
                batch.members_missing(
                    &id,
                    "the people in a project role were not exported",
                    format!("GET /rest/api/3/project/{key}/role/{number}"),
                );
            }
            let name = found.and_then(|(role, _)| role.name.as_deref()).unwrap_or(id_or_name);
            let group =
                batch.group(&id, &found.map(|(_, origin)| origin.clone()).unwrap_or_default());
            group.name = Some(format_smolstr!("the role {name} in {key}"));
            group.complete = found.is_some() && members.iter().all(Option::is_some);
            group.members = members.into_iter().flatten().collect();
        }
        Principal::Group(id)
    }

    /// A scheme's reply does not name its project, so a wrong file name is easy to make.
    pub fn stray_schemes(&self) -> Vec<Problem> {
        let names: rustc_hash::FxHashSet<_> =
            self.known.values().flat_map(|(project, _)| project.names()).collect();
        let strays = self.browse.iter().filter(|(name, _)| !names.contains(name));
        let warn = |(name, (_, origin)): (&Name, &(Holders, Origin))| {
            origin.warning(format!("no exported project has the key {name:?}; list that project, or save a project's scheme as schemes/<KEY>.json"))
        };
        strays.map(warn).collect()
    }

    fn add_levels(&mut self, list: List<LevelMember>) {
        let is_cut = !list.is_whole();
        for (member, origin) in list.entries {
            let level = self.levels.entry(member.issue_security_level_id.0).or_default();
            level.listed.push((member.holder, origin));
            level.is_cut |= is_cut;
        }
    }
}

impl Project {
    /// For an issue that was exported without its project: `HR-12` is in `HR`.
    pub fn of_issue(key: &str) -> Self {
        let key = Id(key.rsplit_once('-').map_or(key, |(project, _)| project).into());
        Self { id: None, key, name: None, lead: None, simplified: None, style: None, product: None }
    }

    /// Whether its record says how it is managed.
    pub fn is_described(&self) -> bool {
        self.simplified.is_some() || self.style.is_some()
    }

    pub fn may_have_portal(&self) -> bool {
        self.product.as_ref().is_none_or(|product| product == "service_desk")
    }

    pub fn is_team_managed(&self) -> bool {
        self.simplified == Some(true) || self.style.as_deref() == Some("next-gen")
    }

    fn names(&self) -> impl Iterator<Item = &Name> {
        std::iter::once(&self.key).chain(&self.id).map(|name| &name.0)
    }
}

impl Scheme {
    /// `None` if its grants were not expanded.
    fn holders(&self, permission: &str, origin: &Origin) -> Option<Holders> {
        let grants =
            self.permissions.as_ref()?.iter().filter(|grant| grant.permission == permission);
        Some(Holders {
            listed: grants.map(|grant| (grant.holder.clone(), origin.clone())).collect(),
            is_cut: false,
        })
    }
}

impl Actor {
    fn mention(&self, origin: &Origin, people: &People, batch: &mut Batch) -> Option<Mention> {
        let who = match &self.actor_user {
            Some(user) => user.principal(origin, batch),
            None => people.group(self.actor_group.as_ref()?)?,
        };
        Some(Mention { who, origin: origin.clone() })
    }
}
