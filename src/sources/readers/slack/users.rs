//! Accounts, and who is a full member of which workspace.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::Deserialize;
use smol_str::format_smolstr;

use super::kinds::{USERS, list_name};
use crate::model::{Mention, Name, Origin, Principal, Rule, UserKind};
use crate::sources::import::file_names::{folder_name, folder_of, stem};
use crate::sources::import::{Batch, ById, Id, Intake, allow, or_default, perhaps};
use crate::support::Cancelled;

/// The groups of full members are `(members of <folder or team id>)`.
pub struct Workspaces {
    /// For each folder with a list of users, whether it is an Enterprise organisation's.
    folders: ById<bool>,
    /// The guests whose accounts end, and when.
    pub ends: ById<Timestamp>,
}

#[derive(Deserialize)]
struct User {
    id: Id,
    team_id: Option<Name>,
    name: Option<Name>,
    real_name: Option<Name>,
    #[serde(default, deserialize_with = "or_default")]
    profile: Profile,
    #[serde(default)]
    deleted: bool,
    #[serde(default)]
    is_bot: bool,
    #[serde(default)]
    is_invited_user: bool,
    #[serde(alias = "expiration_ts")]
    guest_expiration_ts: Option<i64>,
    #[serde(default)]
    is_restricted: bool,
    #[serde(default)]
    is_ultra_restricted: bool,
    #[serde(default)]
    is_stranger: bool,
    enterprise_user: Option<Enterprise>,
    #[serde(default, deserialize_with = "or_default")]
    teams: Vec<Name>,
}

#[derive(Default, Deserialize)]
struct Profile {
    email: Option<Name>,
    real_name: Option<Name>,
    guest_expiration_ts: Option<i64>,
}

#[derive(Deserialize)]
struct Enterprise {
    #[serde(default, deserialize_with = "or_default")]
    teams: Vec<Name>,
}

pub fn read(intake: &mut Intake, batch: &mut Batch) -> Result<Workspaces, Cancelled> {
    let (mut folders, mut ends) = (ById::default(), ById::default());
    let lists = intake.gather::<User>(USERS, list_name)?;
    let above_teams: BTreeSet<_> = (lists.keys().map(|file| folder_of(file)))
        .filter(|folder| folder_name(folder) == "teams")
        .map(|folder| Name::from(folder_of(folder_of(folder))))
        .collect();
    for (file, mut list) in lists {
        list.refuse_rival_records(
            intake,
            |user| &user.id.0,
            |user| (user.deleted, user.is_restricted, user.is_ultra_restricted, user.end()),
        );
        batch.lists_accounts |= !list.entries.is_empty() || !list.flawed.is_empty();
        ends.extend(list.entries.iter().filter_map(|(it, _)| Some((it.id.0.clone(), it.end()?))));
        let folder = folder_of(&file);
        let is_organisation = stem(&file) == "org_users" || above_teams.contains(folder);
        *folders.entry(folder.into()).or_default() |= is_organisation;
        let home = commonest_team(&list.entries).filter(|_| !is_organisation);
        let own_teams: BTreeSet<_> =
            list.entries.iter().flat_map(|(user, _)| user.enterprise_teams()).chain(home).collect();
        let mut full_members = BTreeMap::from([(Name::from(folder), Vec::new())]);
        for (user, origin) in &list.entries {
            if user.record(&own_teams, origin, batch) == UserKind::Staff {
                let teams: BTreeSet<_> = user.enterprise_teams().chain(&user.team_id).collect();
                // A workspace's list also names colleagues whom it only meets in shared channels.
                let is_here = teams.is_empty() || home.is_none_or(|home| teams.contains(home));
                if !is_here {
                    batch.assume("An Enterprise account belongs only to the workspaces that its record lists.");
                }
                for workspace in teams.into_iter().cloned().chain(is_here.then(|| folder.into())) {
                    let member =
                        Mention { who: Principal::User(user.id.0.clone()), origin: origin.clone() };
                    full_members.entry(workspace).or_default().push(member);
                }
            }
        }
        for (workspace, members) in full_members {
            if list.cut.is_some() || list.entries.is_empty() {
                let why = "the workspace's members are not all known";
                batch.members_missing(&group_id(&workspace), why, format!("the whole of {file}"));
            }
            let group = batch.group(&group_id(&workspace), &list.origin);
            group.name = Some("full members of the workspace".into());
            group.members.extend(members);
            group.complete = list.cut.is_none() && !list.entries.is_empty();
        }
        list.flawed.iter().for_each(|(id, problem)| batch.flawed_account(id, problem));
        batch.accounts_cut = batch.accounts_cut.take().or(list.cut);
    }
    Ok(Workspaces { folders, ends })
}

impl Workspaces {
    /// Who reads a public channel without joining it. `shared_with` holds team ids.
    pub fn public(
        &self,
        folder: &str,
        shared_with: &[Name],
        note: &str,
        origin: &Origin,
        batch: &mut Batch,
    ) -> Vec<Rule> {
        let members = |workspace: &str| allow(Principal::Group(group_id(workspace)), note, origin);
        let known_teams =
            shared_with.iter().filter(|team| batch.groups.contains_key(&group_id(team)));
        let mut ways_in: Vec<_> = known_teams.map(|team| members(team)).collect();
        match self.folders.get(folder) {
            Some(false) => ways_in.push(members(folder)),
            Some(true) if !ways_in.is_empty() => {}
            Some(true) => ways_in.push(perhaps(
                members(folder),
                "the export does not say which workspaces share the channel",
            )),
            None => ways_in.push(batch.missing(
                "the workspace's members are missing from the export",
                format!("{folder}/users.json").trim_start_matches('/'),
            )),
        }
        ways_in
    }
}

impl User {
    /// When a guest's account ends. Slack writes 0 for never.
    fn end(&self) -> Option<Timestamp> {
        let seconds = self.profile.guest_expiration_ts.or(self.guest_expiration_ts);
        let is_guest = self.is_restricted || self.is_ultra_restricted;
        Timestamp::from_second(seconds.filter(|&seconds| is_guest && seconds > 0)?).ok()
    }

    fn enterprise_teams(&self) -> impl Iterator<Item = &Name> {
        self.enterprise_user.iter().flat_map(|enterprise| &enterprise.teams).chain(&self.teams)
    }

    fn record(&self, own_teams: &BTreeSet<&Name>, origin: &Origin, batch: &mut Batch) -> UserKind {
        let is_foreign = self.enterprise_user.is_none()
            && self.teams.is_empty()
            && !own_teams.is_empty()
            && self.team_id.as_ref().is_some_and(|team| !own_teams.contains(team));
        let kind = if self.is_bot || self.id.0 == "USLACKBOT" {
            UserKind::Bot
        } else if self.is_stranger || is_foreign {
            batch.assume("People from other organisations read only the channels that list them.");
            UserKind::External
        } else if self.is_restricted || self.is_ultra_restricted {
            UserKind::Guest
        } else {
            UserKind::Staff
        };
        let account = batch.account(&self.id.0, origin);
        for name in [&self.real_name, &self.profile.real_name, &self.name] {
            account.add_name(name.as_deref());
        }
        account.add_address(self.profile.email.as_deref().unwrap_or_default());
        account.logins = self.name.iter().cloned().collect();
        // Someone who is only invited has never signed in.
        account.active &= !self.deleted && !self.is_invited_user;
        account.kind = kind;
        kind
    }
}

/// An export does not name its own team. Slackbot is always of it, and otherwise most people are.
fn commonest_team(users: &[(User, Origin)]) -> Option<&Name> {
    let mut votes = BTreeMap::<_, (bool, usize)>::new();
    for (user, _) in users.iter().filter(|(user, _)| !user.is_stranger) {
        if let Some(team) = &user.team_id {
            let (has_slackbot, count) = votes.entry(team).or_default();
            *has_slackbot |= user.id.0 == "USLACKBOT";
            *count += 1;
        }
    }
    votes.into_iter().max_by_key(|&(_, votes)| votes).map(|(team, _)| team)
}

fn group_id(workspace: &str) -> Name {
    if workspace.is_empty() {
        "(members)".into()
    } else {
        format_smolstr!("(members of {workspace})")
    }
}
