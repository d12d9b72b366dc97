//! People and groups from an LDIF export of OpenLDAP, Active Directory and the like.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::account_status::is_active;
use super::ldif_syntax::{LdapObject, Ldif, normal_dn};
use super::{add_member, drop_repeated_members};
use crate::model::{Name, Principal, Problem};
use crate::sources::ReadError;
use crate::sources::import::fields::{FieldJudge, KnownFields, is_suspect, strange_field};
use crate::sources::import::{Batch, FileKind, FileStart, Intake, Reader, Role, rival_copy};

pub const READER: Reader = Reader { fields: FIELDS, ..Reader::new(recognises, read) };

const FIELDS: KnownFields = KnownFields {
    used: "accountexpires shadowexpire logindisabled ds-pwp-account-disabled msds-useraccountdisabled",
    harmless: &[
        (
            "passwordexpirationtime krbpasswordexpiration passwordexpirewarned",
            "an old password can be changed",
        ),
        (
            "msds-* msexch* allowedattributes* allowedchildclasses*",
            "they serve Windows and Exchange, and end no account",
        ),
    ],
};

const KIND: FileKind = FileKind::new("LDIF export");
const GROUPS: [&str; 6] =
    ["group", "groupofnames", "groupofuniquenames", "groupofmembers", "groupofurls", "posixgroup"];
const PEOPLE: [&str; 6] =
    ["person", "organizationalperson", "inetorgperson", "user", "posixaccount", "account"];
const SECURITY_GROUP: i64 = 0x8000_0000;

#[derive(Clone, Copy, PartialEq, Eq)]
enum ObjectKind {
    Person,
    Group,
    /// It stands for someone in another domain, or for a well-known group.
    Foreign,
    /// A computer, a contact, an organisational unit: nobody signs in as it.
    Other,
}

struct Directory<'a> {
    batch: Batch,
    /// By distinguished name.
    known: FxHashMap<&'a Name, (ObjectKind, Name)>,
    /// The ids of the people with each `uid`.
    logins: FxHashMap<Name, Vec<Name>>,
    policies: Vec<&'a LdapObject>,
    problems: Vec<Problem>,
}

fn recognises(start: &FileStart) -> Option<FileKind> {
    let is_content = |line: &&str| !line.trim().is_empty() && !line.starts_with(['#', ' ']);
    let mut lines = start.text.split(['\n', '\r']).filter(is_content).map(str::to_lowercase);
    lines.find(|line| !line.starts_with("version:"))?.starts_with("dn:").then_some(KIND)
}

fn read(intake: &mut Intake) -> Result<Vec<Batch>, ReadError> {
    let mut parsed = Ldif::default();
    let unread =
        intake.each_file(KIND, |file| file.text().map(|text| parsed.add(&file.name, &text)))?;
    parsed.cut = parsed.cut.take().or(unread);
    refuse_doubtful_entries(&mut parsed, &intake.field_judge());
    let of_kind = |kind| parsed.entries.iter().filter(move |entry| ObjectKind::of(entry) == kind);
    let mut directory = Directory::new(&parsed.entries);
    of_kind(ObjectKind::Person).for_each(|entry| directory.add_person(entry, intake));
    of_kind(ObjectKind::Group).for_each(|entry| directory.add_group(entry));
    directory.add_memberships_of_members(&parsed.entries);
    of_kind(ObjectKind::Group).for_each(|entry| directory.empty_if_mailing_list(entry));
    let Directory { mut batch, problems, policies, .. } = directory;
    batch.lists_accounts = !batch.accounts.is_empty();
    batch.users_request = "an export from a base that holds the people too";
    if parsed.may_be_cut {
        batch.assume("The server gave every entry; an export made with -L or by another tool does not say so.");
    }
    let is_windows = parsed.entries.iter().any(|entry| entry.is_a(&["user"]));
    match policies.first() {
        _ if parsed.has_operational || is_windows => {}
        Some(policy) => batch.lacks(
            &policy.origin,
            "the directory has a password policy, and the export does not show who is locked out",
            "Export it again with the attributes '*' '+'.",
        ),
        None => batch.assume(
            "The export has no operational attributes, so nobody is taken to be locked out.",
        ),
    }
    if parsed.cut.is_some() {
        batch.missing("the export is cut short", "the whole directory, with paging");
        // Someone who is missing may name any group as theirs.
        batch.groups.values_mut().for_each(|group| group.complete = false);
    }
    batch.accounts_cut = parsed.cut;
    drop_repeated_members(&mut batch);
    intake.problems.extend(parsed.problems.into_iter().chain(problems));
    Ok(vec![batch])
}

/// Puts in error the entries that have a strange attribute, or a copy that differs.
fn refuse_doubtful_entries(parsed: &mut Ldif, judge: &FieldJudge) {
    let content = |entry: &LdapObject| -> BTreeSet<_> {
        entry.attributes.iter().map(|it| (it.name.clone(), it.value.clone())).collect()
    };
    let is_ranged = |entry: &LdapObject| entry.all("member").any(|it| !it.options.is_empty());
    let mut firsts = FxHashMap::default();
    for at in 0..parsed.entries.len() {
        let entry = &parsed.entries[at];
        let first = &parsed.entries[*firsts.entry(entry.dn.clone()).or_insert(at)];
        let is_rival =
            !std::ptr::eq(first, entry) && !is_ranged(entry) && content(first) != content(entry);
        let strange = entry
            .attributes
            .iter()
            .find(|it| is_suspect(&it.name) && judge.is_strange(&it.name, &it.text()));
        let problem = match strange {
            _ if matches!(ObjectKind::of(entry), ObjectKind::Other | ObjectKind::Foreign) => {
                continue;
            }
            Some(attribute) => strange_field(&attribute.name, &entry.origin_of(attribute)),
            None if is_rival => rival_copy(&entry.dn, &entry.origin, &first.origin),
            None => continue,
        };
        parsed.entries[at].flaw.get_or_insert_with(|| Arc::new(problem.clone()));
        parsed.problems.push(problem);
    }
}

impl ObjectKind {
    fn of(entry: &LdapObject) -> Self {
        let has = |attribute| entry.all(attribute).next().is_some();
        if entry.is_a(&["foreignsecurityprincipal"]) {
            Self::Foreign
        } else if entry.is_a(&["computer", "contact"]) {
            Self::Other
        } else if entry.is_a(&GROUPS)
            || ["member", "uniquemember", "memberuid", "grouptype"].into_iter().any(has)
        {
            Self::Group
        } else if entry.is_a(&PEOPLE) || has("uid") || has("useraccountcontrol") {
            Self::Person
        } else if has("objectclass") {
            Self::Other
        } else {
            Self::Foreign
        }
    }
}

impl<'a> Directory<'a> {
    /// A person's id is their login, unless two have the same. A group's is its distinguished name.
    fn new(entries: &'a [LdapObject]) -> Self {
        let login = |entry: &LdapObject| entry.text("uid").or_else(|| entry.text("samaccountname"));
        let mut holders = FxHashMap::<_, FxHashSet<_>>::default();
        for entry in entries.iter().filter(|entry| ObjectKind::of(entry) == ObjectKind::Person) {
            holders.entry(login(entry)).or_default().insert(&entry.dn);
        }
        let mut known = FxHashMap::default();
        for entry in entries {
            let kind = ObjectKind::of(entry);
            let login = login(entry)
                .filter(|it| kind == ObjectKind::Person && holders[&Some(it.clone())].len() == 1);
            known.entry(&entry.dn).or_insert((kind, login.unwrap_or_else(|| entry.dn.clone())));
        }
        let batch = Batch::new("ldap", "LDAP directory", Role::Directory);
        let policies = entries.iter().filter(|entry| entry.is_a(&["pwdpolicy"])).collect();
        Self { batch, known, logins: FxHashMap::default(), policies, problems: Vec::new() }
    }

    fn add_person(&mut self, entry: &LdapObject, intake: &mut Intake) {
        let id = self.known[&entry.dn].1.clone();
        for uid in entry.all("uid") {
            self.logins.entry(uid.text()).or_default().push(id.clone());
        }
        let active = is_active(entry, &self.policies, intake, &mut self.batch);
        let account = self.batch.account(&id, &entry.origin);
        account.add_name(entry.text("displayname").or_else(|| entry.text("cn")).as_deref());
        for address in
            ["mail", "userprincipalname", "proxyaddresses"].into_iter().flat_map(|it| entry.all(it))
        {
            let address = address.text().to_lowercase();
            let address = address.strip_prefix("smtp:").unwrap_or(&address);
            if !address.contains(':') {
                account.add_address(address);
            }
        }
        account
            .logins
            .extend(entry.text("samaccountname").into_iter().chain(entry.sid().map(Name::from)));
        account.departments.extend(entry.text("department"));
        account.flaw = account.flaw.take().or(entry.flaw.clone());
        match active {
            Ok(active) => account.active &= active,
            Err(problem) => {
                account.flaw = Some(Arc::new(problem.clone()));
                self.problems.push(problem);
            }
        }
    }

    fn add_group(&mut self, entry: &LdapObject) {
        let mut complete = entry.text("memberurl").is_none() && has_every_range(entry);
        // These classes demand a member, so where there is none, the server has hidden them.
        let has_members = entry.all("member").chain(entry.all("uniquemember")).next().is_some();
        if !has_members && entry.is_a(&["groupofnames", "groupofuniquenames"]) {
            complete = false;
            let request =
                format!("an export by an account that may read the members of {}", entry.dn);
            self.batch.members_missing(
                &entry.dn,
                "a group's members were hidden from the export",
                request,
            );
        }
        for attribute in entry.attributes.iter().filter(|attribute| !attribute.value.is_empty()) {
            let (written, origin) = (attribute.text(), entry.origin_of(attribute));
            let who = match &*attribute.name {
                "memberuid" => match self.logins.get(&written).map(Vec::as_slice) {
                    Some([id]) => Some(Principal::User(id.clone())),
                    _ => None,
                },
                "member" | "uniquemember" => {
                    let dn = written.split_once("#'").map_or(&*written, |(dn, _)| dn);
                    match self.known.get(&normal_dn(dn)) {
                        Some((ObjectKind::Person, id)) => Some(Principal::User(id.clone())),
                        Some((ObjectKind::Group, id)) => Some(Principal::Group(id.clone())),
                        Some((ObjectKind::Other, _)) => continue,
                        _ => None,
                    }
                }
                _ => continue,
            };
            if let Some(who) = who {
                add_member(&mut self.batch, &entry.dn, who, &origin);
            } else {
                complete = false;
                self.problems.push(origin.warning(format!(
                    "member {written:?} is no one person or group of the export, so the group may have more members; export from a higher base"
                )));
            }
        }
        let logins = entry.text("samaccountname").into_iter().chain(entry.sid().map(Name::from));
        self.batch.group_logins.extend(logins.map(|login| (login, entry.dn.clone())));
        let group = self.batch.group(&entry.dn, &entry.origin);
        (group.name, group.origin) = (entry.text("cn"), entry.origin.clone());
        group.complete = complete;
        group.flaw = group.flaw.take().or(entry.flaw.clone());
    }

    /// `memberOf`, and primary groups, which no group lists.
    fn add_memberships_of_members(&mut self, entries: &[LdapObject]) {
        let mut primary = FxHashMap::<_, Vec<_>>::default();
        for group in entries.iter().filter(|entry| ObjectKind::of(entry) == ObjectKind::Group) {
            let sid = group.sid();
            let relative = sid.as_ref().and_then(|sid| Some(sid[sid.rfind('-')?..].into()));
            // In Active Directory a gidNumber is only a label.
            let unix = group.text("gidnumber").filter(|_| !group.is_a(&["group"]));
            for key in [sid, relative, unix.map(Into::into)].into_iter().flatten() {
                primary.entry(key).or_default().push(&group.dn);
            }
        }
        let mut lacks_primary = false;
        for entry in entries {
            let who = match self.known[&entry.dn].clone() {
                (ObjectKind::Person, id) => Principal::User(id),
                (ObjectKind::Group, id) => Principal::Group(id),
                _ => continue,
            };
            for group in entry.all("memberof") {
                add_member(
                    &mut self.batch,
                    &normal_dn(&group.text()),
                    who.clone(),
                    &entry.origin_of(group),
                );
            }
            if matches!(who, Principal::User(_)) {
                let sid = entry.sid().unwrap_or_default();
                let domain = sid.rsplit_once('-').map_or("", |(domain, _)| domain);
                let windows = entry.text("primarygroupid").map(|id| format!("{domain}-{id}"));
                lacks_primary |= entry.is_a(&["user"])
                    && windows.as_ref().is_none_or(|key| !primary.contains_key(key));
                let keys = windows.into_iter().chain(entry.text("gidnumber").map(Into::into));
                for group in keys.filter_map(|key| primary.get(&key)).flatten() {
                    add_member(&mut self.batch, group, who.clone(), &entry.origin);
                }
            }
        }
        let is_default = |dn: &Name| dn.starts_with("cn=domain users,");
        for (_, group) in
            self.batch.groups.iter_mut().filter(|(dn, _)| lacks_primary && is_default(dn))
        {
            group.complete = false;
        }
    }

    fn empty_if_mailing_list(&mut self, entry: &LdapObject) {
        if entry
            .number::<i64>("grouptype")
            .is_ok_and(|it| it.is_some_and(|it| it & SECURITY_GROUP == 0))
        {
            self.batch.assume(
                "A mailing list grants nothing in Windows, but an application may honour it, so its members count as unknown.",
            );
            let group = self.batch.group(&entry.dn, &entry.origin);
            (group.members, group.complete) = (Vec::new(), false);
        }
    }
}

/// Active Directory cuts long lists into `member;range=0-1499`, ..., `member;range=3000-*`.
fn has_every_range(entry: &LdapObject) -> bool {
    let ranges =
        entry.all("member").filter_map(|it| it.options.strip_prefix("range=")?.split_once('-'));
    let mut ranges: FxHashMap<_, _> =
        ranges.map(|(first, last)| (first.to_owned(), last)).collect();
    let (is_cut, mut next) = (!ranges.is_empty(), 0_u64);
    while let Some(last) = ranges.remove(&next.to_string()) {
        match last.parse::<u32>() {
            Ok(last) => next = u64::from(last) + 1,
            Err(_) => return last == "*",
        }
    }
    !is_cut
}
