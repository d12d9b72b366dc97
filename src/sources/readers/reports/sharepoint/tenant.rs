//! Whom a name in a SharePoint report stands for.

use indexmap::IndexMap;
use smol_str::format_smolstr;

use super::super::downloads::{ENTRA_MEMBERS, ENTRA_USERS, MEMBERS};
use super::super::names::{Names, group_key, sounds_like_a_group};
use super::super::notes::Notes;
use super::super::people::is_guest_login;
use super::super::table::key;
use super::rows::{Kind, Named};
use crate::model::{Mention, Name, Origin, Principal, UserKind, caseless, name};
use crate::sources::import::Batch;

const STAFF: (&str, &str) = ("(members)", "everyone except external users");
const EVERYONE: (&str, &str) = ("(everyone)", "everyone in the tenant");

const STAFF_TITLES: &str = "everyoneexceptexternalusers jederaußerexternenbenutzern \
    toutlemondesauflesutilisateursexternes todosexceptolosusuariosexternos \
    tuttitrannegliutentiesterni iedereenbehalveexternegebruikers todosexcetoosusuáriosexternos";
const EVERYONE_TITLES: &str = "everyone jeder toutlemonde todos tutti iedereen allusersmembership \
    alluserswindows ntauthorityauthenticatedusers";
const SYSTEM_TITLES: &str =
    "systemaccount sharepointsystem systemkonto comptesystème sharepointapp";

pub struct Tenant {
    pub batch: Batch,
    names: Names,
    /// Those whom no directory has, and whether the report says that they are staff.
    unlisted: IndexMap<Name, bool>,
}

impl Tenant {
    pub fn new(batch: Batch, names: Names) -> Self {
        Self { batch, names, unlisted: IndexMap::new() }
    }

    pub fn staff(&mut self, origin: &Origin) -> Principal {
        self.own_group(STAFF.0.into(), STAFF.1, origin, ENTRA_USERS.request())
    }

    /// `None` for an account of SharePoint's own.
    pub fn find(&mut self, named: Named, site: &str, origin: &Origin) -> Option<Principal> {
        let claim = caseless(if named.title.contains('|') { named.title } else { named.login });
        let (issuer, login) = claim.rsplit_once('|').unwrap_or(("", &claim));
        let login = login.trim_start_matches("urn%3aspo%3aguest#");
        let (title, is_group_claim) = (key(named.title), issuer.starts_with("c:"));
        let is_among = |titles: &str| {
            (is_group_claim || !login.contains('@'))
                && titles.split_whitespace().any(|it| it == title)
        };
        if is_among(SYSTEM_TITLES) || login == r"sharepoint\system" {
            return None;
        }
        Some(if login.starts_with("spo-grid-all-users") || is_among(STAFF_TITLES) {
            self.staff(origin)
        } else if issuer == "c:0(.s" || is_among(EVERYONE_TITLES) {
            self.batch.assume(
                "SharePoint's Everyone includes guests, as it does where the tenant allows that.",
            );
            self.own_group(EVERYONE.0.into(), EVERYONE.1, origin, ENTRA_USERS.request())
        } else if named.kind == Kind::SiteGroup {
            self.site_group(named.title, site, origin)
        } else if named.kind == Kind::DirectoryGroup || is_group_claim {
            self.directory_group(named.title, login, origin)
        } else {
            self.person(named, login, origin)
        })
    }

    /// The names in one cell. A comma is also part of "Ruiz, Ana", where the directory has her so.
    pub fn split<'a>(&self, cell: &'a str) -> Vec<&'a str> {
        if cell.contains(';') {
            return cell.split(';').map(str::trim).filter(|it| !it.is_empty()).collect();
        }
        // The script joins with a bare comma, so one before a space is in a name, if any is bare.
        let has_bare = cell.split(',').skip(1).any(|part| !part.starts_with(' '));
        let (mut names, mut start) = (Vec::new(), 0);
        for (at, _) in cell.match_indices(',') {
            let end = cell[at + 1..].find(',').map_or(cell.len(), |next| at + 1 + next);
            let is_inside = !cell[start..at].contains('@')
                && ((has_bare && cell[at..].starts_with(", "))
                    || !self.names.people_called(&cell[start..end]).is_empty());
            if !is_inside {
                names.push(cell[start..at].trim());
                start = at + 1;
            }
        }
        names.push(cell[start..].trim());
        names.retain(|it| !it.is_empty());
        names
    }

    /// Adds to a site group whose members a report lists. `None` is a member who cannot be told.
    pub fn add_member(&mut self, site: &str, title: &str, who: Option<Principal>, origin: &Origin) {
        let id = site_group_id(title, site);
        let is_new = !self.batch.groups.contains_key(&id);
        self.own_group(id.clone(), title, origin, MEMBERS.request());
        let group = self.batch.group(&id, origin);
        group.complete = (group.complete || is_new) && who.is_some();
        group.members.extend(who.map(|who| Mention { who, origin: origin.clone() }));
    }

    pub fn finish(mut self, origin: &Origin, notes: &mut Notes) -> Batch {
        let staff =
            self.unlisted.iter().filter(|(_, is_staff)| **is_staff).map(|(id, _)| id.clone());
        let is_staff = |kind| kind == UserKind::Staff;
        self.names.fill_with_users(&STAFF.0.into(), is_staff, staff, &mut self.batch);
        let all = self.unlisted.keys().cloned();
        self.names.fill_with_users(&EVERYONE.0.into(), |_| true, all, &mut self.batch);
        if !self.names.has_users() {
            let message =
                "SharePoint's reports do not say who else has an account, or whose is disabled";
            let place = Origin { line: None, ..origin.clone() };
            notes.gap(&place, "users", message, ENTRA_USERS.remedy());
        }
        self.batch
    }

    fn person(&mut self, named: Named, login: &str, origin: &Origin) -> Principal {
        let handle = if login.is_empty() { named.title } else { login };
        let is_full_name = !handle.contains('@');
        let found = match self.names.people(handle) {
            [] if is_full_name => self.names.people_called(named.title),
            found => found,
        };
        let may_be_group = is_full_name && named.kind == Kind::Unsaid;
        match found {
            [id] if !(may_be_group && self.names.knows_group(handle)) => {
                let who = Principal::User(id.clone());
                if is_full_name {
                    self.batch.assume("A full name in a report is the one user who has that name.");
                }
                return who;
            }
            [] => {}
            _ => {
                let request = format!(
                    "a report that gives addresses, since more than one user or group is called {handle}"
                );
                return self.own_group(
                    format_smolstr!("one of those called {handle}"),
                    handle,
                    origin,
                    request,
                );
            }
        }
        let is_group = may_be_group && (self.names.has_users() || sounds_like_a_group(handle));
        if is_group || (named.kind == Kind::Unsaid && self.names.knows_group(handle)) {
            return self.directory_group(named.title, login, origin);
        }
        let is_guest = named.kind == Kind::Guest || is_guest_login(handle);
        let id = if is_full_name { name(handle) } else { caseless(handle) };
        let account = self.batch.mention(&id, origin);
        account.add_name(Some(named.title).filter(|it| !it.contains(['@', '|'])));
        if is_guest {
            account.kind = UserKind::Guest;
        }
        *self.unlisted.entry(id.clone()).or_default() |= named.kind == Kind::Staff;
        Principal::User(id)
    }

    /// A Microsoft 365 group appears twice under one address, as "HR Members" and "HR Owners".
    fn directory_group(&mut self, title: &str, login: &str, origin: &Origin) -> Principal {
        let is_owners = login.ends_with("_o")
            || ["owners", "besitzer", "propriétaires", "propietarios"]
                .iter()
                .any(|it| key(title).contains(it));
        let by_login = (!is_owners && !login.is_empty()).then_some(login);
        let without_members = title.strip_suffix(" Members").filter(|_| !login.is_empty());
        let by_title = (!login.ends_with("_o") || key(title).contains("owners")).then_some(title);
        let mut called = by_login.into_iter().chain(by_title).chain(without_members);
        called.find_map(|it| self.names.group(it)).unwrap_or_else(|| {
            let title = if title.is_empty() { login } else { title };
            let download = if is_owners { MEMBERS } else { ENTRA_MEMBERS };
            let clash = self.names.clash(title).map(|(why, _)| format!(". {why}"));
            let request = download.request() + &clash.unwrap_or_default();
            self.own_group(format_smolstr!("group {title}"), title, origin, request)
        })
    }

    fn site_group(&mut self, title: &str, site: &str, origin: &Origin) -> Principal {
        let id = site_group_id(title, site);
        if self.batch.groups.contains_key(&id) {
            return Principal::Group(id);
        }
        self.names.listed_group(title).unwrap_or_else(|| {
            let request = format!("{}. This is a group of the site, whose members are under Settings > Site permissions", MEMBERS.request());
            self.own_group(id, title, origin, request)
        })
    }

    fn own_group(&mut self, id: Name, title: &str, origin: &Origin, request: String) -> Principal {
        self.batch.group(&id, origin).name.get_or_insert_with(|| name(title));
        self.batch.request_members(&id, request);
        Principal::Group(id)
    }
}

/// A name means something only within its site.
fn site_group_id(title: &str, site: &str) -> Name {
    format_smolstr!("{site}/{}", group_key(title))
}
