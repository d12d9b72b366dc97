//! Users, and the sets of them that Salesforce computes and never exports.

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::format_smolstr;

use super::rows::{Level, Row};
use super::tables::{Export, GROUPS, MEMBERS, ROLES, USERS};
use crate::model::{Mention, Name, Origin, Principal, Rule, UserKind};
use crate::sources::import::{Batch, FileKind, allow, perhaps};

const PORTAL_TYPES: [&str; 4] =
    ["PowerPartner", "PowerCustomerSuccess", "CustomerSuccess", "CspLitePortal"];

/// Each holds the key of a group, a role or a user.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Set<'a> {
    Internal,
    Portal,
    Group(&'a str),
    /// The superiors of a group's members.
    Bosses(&'a str),
    InRole(&'a str),
    AboveRole(&'a str),
    RoleAndBelow(&'a str),
    InternalRoleAndBelow(&'a str),
    Managers(&'a str),
    UserAndReports(&'a str),
}

/// Sets are defined only once something names them, since most are never used.
pub struct Groups<'a> {
    export: &'a Export,
    users: FxHashMap<&'a str, &'a Row>,
    roles: FxHashMap<&'a str, &'a Row>,
    groups: FxHashMap<&'a str, &'a Row>,
    /// The rows that name a key in a column: a role's users and child roles, and so on.
    naming: FxHashMap<(&'static str, &'a str), Vec<&'a Row>>,
    /// Each with its id.
    named: FxHashMap<Set<'a>, Name>,
    /// The superiors of each user who has been looked up, if the users table gives roles.
    above: FxHashMap<&'a str, Option<Principal>>,
    pending: Vec<Set<'a>>,
}

/// The members of a set, and the table that it lacks, if any.
#[derive(Default)]
struct Members<'a> {
    users: Vec<&'a str>,
    sets: Vec<Set<'a>>,
    lacks: Option<FileKind>,
}

impl<'a> Groups<'a> {
    pub fn new(export: &'a Export, batch: &mut Batch) -> Self {
        let by_id =
            |kind| export.rows(kind).filter_map(|row| Some((row.key("id")?, row))).collect();
        let mut naming = FxHashMap::<_, Vec<_>>::default();
        for (kind, column) in [
            (USERS, "userroleid"),
            (USERS, "managerid"),
            (ROLES, "parentroleid"),
            (MEMBERS, "groupid"),
        ] {
            for (key, row) in export.rows(kind).filter_map(|row| Some((row.key(column)?, row))) {
                naming.entry((column, key)).or_default().push(row);
            }
        }
        add_accounts(export, batch);
        Self {
            export,
            users: by_id(USERS),
            roles: by_id(ROLES),
            groups: by_id(GROUPS),
            naming,
            named: FxHashMap::default(),
            above: FxHashMap::default(),
            pending: Vec::new(),
        }
    }

    pub fn principal(&mut self, set: Set<'a>) -> Principal {
        let id = self.named.entry(set).or_insert_with(|| {
            self.pending.push(set);
            set.id()
        });
        Principal::Group(id.clone())
    }

    /// Whom an owner or a share row reaches: the user or group, and their superiors.
    pub fn reach(
        &mut self,
        key: &'a str,
        note: &str,
        origin: &Origin,
        batch: &mut Batch,
    ) -> Vec<Rule> {
        let superiors = |who| allow(who, format_smolstr!("role hierarchy, above {note}"), origin);
        if !key.starts_with("00G") {
            let mut ways_in = vec![allow(Principal::User(key.into()), note, origin)];
            match self.above(key) {
                Some(above) => ways_in.extend(above.map(superiors)),
                None => ways_in.push(lacking(USERS, batch)),
            }
            return ways_in;
        }
        let mut ways_in = vec![allow(self.principal(Set::Group(key)), note, origin)];
        let group = self.groups.get(key).copied();
        let is_role =
            group.and_then(|group| group.text("type")).is_some_and(|kind| kind.starts_with("Role"));
        match group.map(|group| if is_role { Some(true) } else { group.flag("doesincludebosses") })
        {
            Some(Some(true)) => ways_in.push(superiors(self.principal(Set::Bosses(key)))),
            Some(None) => ways_in.push(perhaps(
                superiors(self.principal(Set::Bosses(key))),
                "DoesIncludeBosses was not exported",
            )),
            Some(Some(false)) | None => {}
        }
        ways_in
    }

    /// Those above a user, who may have no role. `None` if the export does not say.
    fn above(&mut self, key: &'a str) -> Option<Option<Principal>> {
        if let Some(known) = self.above.get(key) {
            return Some(known.clone());
        }
        let user = self.users.get(key).copied().filter(|user| user.get("userroleid").is_some())?;
        let above = user.key("userroleid").map(|role| self.principal(Set::AboveRole(role)));
        self.above.insert(key, above.clone());
        Some(above)
    }

    /// Whether an account's owner has `level` on its `child` records, or the table that would say.
    pub fn owner_has(&self, level: Level, owner: &str, child: &str) -> Result<bool, FileKind> {
        let Some(role) = self.users.get(owner).ok_or(USERS)?.key("userroleid") else {
            return Ok(false);
        };
        self.roles
            .get(role)
            .and_then(|it| level(it, &format!("{child}accessforaccountowner")))
            .ok_or(ROLES)
    }

    pub fn define_all(&mut self, batch: &mut Batch) {
        let looped = self.roles_in_cycles();
        while let Some(set) = self.pending.pop() {
            let Members { users, sets, lacks } = match set {
                Set::AboveRole(role)
                | Set::RoleAndBelow(role)
                | Set::InternalRoleAndBelow(role)
                    if looped.contains(role) =>
                {
                    Members::lacking(ROLES)
                }
                _ => self.members(set, batch),
            };
            let origin = self.row_of(set).map(|row| row.origin.clone()).unwrap_or_default();
            let mut members: Vec<_> =
                users.into_iter().map(|key| Principal::User(key.into())).collect();
            members.extend(sets.into_iter().map(|set| self.principal(set)));
            if let Some(table) = lacks {
                group_lacks(&set.id(), table, batch);
            }
            let group = batch.group(&set.id(), &origin);
            group.name = Some(self.name(set));
            group.members = members.into_iter().map(Mention::from).collect();
            group.complete = lacks.is_none();
        }
    }

    fn members(&self, set: Set<'a>, batch: &mut Batch) -> Members<'a> {
        let keys = |column, key, wanted: &'static str| {
            self.naming
                .get(&(column, key))
                .into_iter()
                .flatten()
                .filter_map(move |row| row.key(wanted))
        };
        let unless_has = |kind, column| {
            (!self.export.is_whole(kind) || self.export.lacks_column(kind, column)).then_some(kind)
        };
        let of_type = |is_wanted: fn(&str) -> bool| Members {
            users: self
                .export
                .rows(USERS)
                .filter(|user| user.text("usertype").is_some_and(is_wanted))
                .filter_map(|user| user.key("id"))
                .collect(),
            sets: Vec::new(),
            lacks: unless_has(USERS, "usertype"),
        };
        let row = self.row_of(set);
        let (users, sets, lacks) = match (set, row) {
            (Set::Internal, _) => return of_type(|kind| kind == "Standard"),
            (Set::Portal, _) => return of_type(|kind| PORTAL_TYPES.contains(&kind)),
            (Set::Group(key), Some(row)) => return self.group_members(key, row, batch),
            (Set::Bosses(key), Some(row)) => {
                return self.bosses(self.group_members(key, row, batch));
            }
            (Set::Group(_) | Set::Bosses(_), None) => return Members::lacking(GROUPS),
            (Set::InRole(role), _) => {
                (keys("userroleid", role, "id").collect(), vec![], unless_has(USERS, "userroleid"))
            }
            (Set::AboveRole(_), Some(row)) => (
                vec![],
                row.key("parentroleid")
                    .into_iter()
                    .flat_map(|parent| [Set::InRole(parent), Set::AboveRole(parent)])
                    .collect(),
                None,
            ),
            (Set::RoleAndBelow(role), Some(_)) => {
                let below = keys("parentroleid", role, "id").map(Set::RoleAndBelow);
                (vec![], below.chain([Set::InRole(role)]).collect(), unless_has(ROLES, "id"))
            }
            (Set::InternalRoleAndBelow(role), Some(row)) => match row.get("portaltype") {
                Some("None" | "") => {
                    let below = keys("parentroleid", role, "id").map(Set::InternalRoleAndBelow);
                    (vec![], below.chain([Set::InRole(role)]).collect(), unless_has(ROLES, "id"))
                }
                portal => (vec![], vec![], portal.is_none().then_some(ROLES)),
            },
            (Set::AboveRole(_) | Set::RoleAndBelow(_) | Set::InternalRoleAndBelow(_), None) => {
                return Members::lacking(ROLES);
            }
            (Set::Managers(_), Some(row)) => {
                let manager = row.key("managerid");
                (
                    manager.into_iter().collect(),
                    manager.map(Set::Managers).into_iter().collect(),
                    unless_has(USERS, "managerid"),
                )
            }
            (Set::UserAndReports(user), Some(_)) => (
                vec![user],
                keys("managerid", user, "id").map(Set::UserAndReports).collect(),
                unless_has(USERS, "managerid"),
            ),
            (Set::Managers(_) | Set::UserAndReports(_), None) => return Members::lacking(USERS),
        };
        Members { users, sets, lacks }
    }

    fn group_members(&self, key: &'a str, row: &'a Row, batch: &mut Batch) -> Members<'a> {
        let set = match (row.text("type").unwrap_or_default(), row.key("relatedid")) {
            ("Regular" | "Queue", _) => {
                let members = self
                    .naming
                    .get(&("groupid", key))
                    .into_iter()
                    .flatten()
                    .filter_map(|row| row.key("userorgroupid"));
                let (groups, users): (Vec<_>, _) = members.partition(|key| key.starts_with("00G"));
                if !groups.is_empty() {
                    batch.assume("With nested groups, superiors inherit if the group that the share names includes bosses.");
                }
                let lacks = (!self.export.is_whole(MEMBERS)).then_some(MEMBERS);
                return Members {
                    users,
                    sets: groups.into_iter().map(Set::Group).collect(),
                    lacks,
                };
            }
            ("Organization", _) => {
                batch.assume("The group of the whole organisation holds its internal users only.");
                Set::Internal
            }
            ("Role", Some(role)) => Set::InRole(role),
            ("RoleAndSubordinates", Some(role)) => Set::RoleAndBelow(role),
            ("RoleAndSubordinatesInternal", Some(role)) => Set::InternalRoleAndBelow(role),
            ("Manager", Some(user)) => Set::Managers(user),
            ("ManagerAndSubordinatesInternal", Some(user)) => Set::UserAndReports(user),
            _ => return Members::lacking(UNLISTABLE),
        };
        Members { sets: vec![set], ..Members::default() }
    }

    /// The superiors of all these members.
    fn bosses(&self, of: Members<'a>) -> Members<'a> {
        let mut bosses = Members { lacks: of.lacks, ..Members::default() };
        let (mut users, mut sets, mut seen) = (of.users, of.sets, FxHashSet::default());
        while let Some(set) = sets.pop() {
            match set {
                Set::Group(key) => bosses.sets.push(Set::Bosses(key)),
                Set::InRole(role) | Set::RoleAndBelow(role) | Set::InternalRoleAndBelow(role) => {
                    bosses.sets.push(Set::AboveRole(role))
                }
                Set::Managers(_) | Set::UserAndReports(_) if seen.insert(set) => {
                    let inner = self.members(set, &mut Batch::default());
                    users.extend(inner.users);
                    sets.extend(inner.sets);
                }
                _ => {}
            }
        }
        for user in users {
            match self.users.get(user).filter(|user| user.get("userroleid").is_some()) {
                Some(user) => bosses.sets.extend(user.key("userroleid").map(Set::AboveRole)),
                None => bosses.lacks = Some(USERS),
            }
        }
        bosses
    }

    /// In a cycle every role would be above itself, and peers would read each other's records.
    fn roles_in_cycles(&self) -> FxHashSet<&'a str> {
        let edges =
            self.roles.iter().filter_map(|(&key, row)| Some((key, row.key("parentroleid")?)));
        crate::sources::import::cycles::members(edges)
    }

    fn row_of(&self, set: Set<'a>) -> Option<&'a Row> {
        match set {
            Set::Internal | Set::Portal => None,
            Set::Group(key) | Set::Bosses(key) => self.groups.get(key).copied(),
            Set::Managers(key) | Set::UserAndReports(key) => self.users.get(key).copied(),
            Set::InRole(key)
            | Set::AboveRole(key)
            | Set::RoleAndBelow(key)
            | Set::InternalRoleAndBelow(key) => self.roles.get(key).copied(),
        }
    }

    fn name(&self, set: Set<'a>) -> Name {
        let row = self.row_of(set);
        let (before, key) = set.words();
        let name = row.and_then(|row| row.text("name").or(row.text("type"))).unwrap_or(key);
        format!("{before} {name}").trim().into()
    }
}

/// Stands for a table in [`Members::lacks`].
const UNLISTABLE: FileKind = FileKind::new("territory or portal group");

/// The rule for what rests on a table, a row or a column that is not there.
pub fn lacking(table: FileKind, batch: &mut Batch) -> Rule {
    batch.missing(LACKING, request_for(table))
}

/// Records what would complete a group.
pub fn group_lacks(group: &str, table: FileKind, batch: &mut Batch) {
    if table != UNLISTABLE {
        batch.members_missing(group, LACKING, request_for(table));
    }
}

const LACKING: &str = "a table is missing, or lacks a row or a column";

fn request_for(table: FileKind) -> String {
    format!("the whole {}, with every column in the guide", table.name)
}

/// An account's id is its key, so that 15 and 18 characters name the same user.
fn add_accounts(export: &Export, batch: &mut Batch) {
    for table in export.tables(USERS) {
        batch.accounts_cut = batch.accounts_cut.take().or(table.cut.clone());
        for row in &table.rows {
            let Some(key) = row.key("id") else {
                batch.accounts_cut = row.flaw.clone().or(batch.accounts_cut.take());
                continue;
            };
            let account = batch.account(&key.into(), &row.origin);
            account.add_name(row.text("name"));
            let parts = ["firstname", "lastname"].map(|part| row.text(part).unwrap_or_default());
            account.add_name(Some(&parts.join(" ")));
            account.add_address(row.text("email").unwrap_or_default());
            account.logins = ["username", "id"]
                .into_iter()
                .filter_map(|column| row.text(column))
                .map(Name::from)
                .collect();
            account.active = row.flag("isactive") != Some(false);
            account.flaw = row.flaw.clone();
            account.kind = match row.text("usertype") {
                None | Some("Standard") => UserKind::Staff,
                Some("AutomatedProcess") => UserKind::Bot,
                Some(kind) if PORTAL_TYPES.contains(&kind) => UserKind::External,
                Some(_) => UserKind::Guest,
            };
        }
    }
    if batch.accounts.values().any(|account| account.kind == UserKind::Guest) {
        batch.assume(
            "The defaults do not reach a user who is neither a standard nor a portal user.",
        );
    }
    batch.lists_accounts = !batch.accounts.is_empty();
    if export.lacks_column(USERS, "isactive") {
        let why = "IsActive was not exported, so someone who reads may be deactivated";
        batch.missing(why, request_for(USERS));
    }
}

impl Members<'_> {
    fn lacking(table: FileKind) -> Self {
        Self { lacks: Some(table), ..Self::default() }
    }
}

impl<'a> Set<'a> {
    fn id(self) -> Name {
        match self.words() {
            ("", key) => key.into(),
            (words, key) => format_smolstr!("({})", format!("{words} {key}").trim()),
        }
    }

    fn words(self) -> (&'static str, &'a str) {
        match self {
            Self::Internal => ("all internal users", ""),
            Self::Portal => ("all portal users", ""),
            Self::Group(key) => ("", key),
            Self::Bosses(key) => ("superiors of", key),
            Self::InRole(key) => ("role", key),
            Self::AboveRole(key) => ("roles above", key),
            Self::RoleAndBelow(key) => ("roles from", key),
            Self::InternalRoleAndBelow(key) => ("internal roles from", key),
            Self::Managers(key) => ("managers of", key),
            Self::UserAndReports(key) => ("the team of", key),
        }
    }
}
