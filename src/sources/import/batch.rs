//! What a reader hands over: one source, in that source's own ids.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::model::{
    Chunk, Doc, Flaw, Gap, Grant, Group, Mention, Name, NamedRule, Origin, Principal, Problem,
    Rule, UserKind, caseless,
};

pub type ById<T> = IndexMap<Name, T, FxBuildHasher>;

/// In rules and groups, `Principal::User` holds an account's id, address or login, and
/// `Principal::Group` the id of a group here. An account that is only mentioned is made; a group
/// that is only mentioned has unknown members. `Principal::Everyone` is every person of every source.
#[derive(Default)]
pub struct Batch {
    /// Short and lowercase. It prefixes the ids of groups and rules: `slack:C024`.
    pub id: Name,
    pub title: Name,
    pub role: Role,
    /// The place of a gap that belongs to no one file.
    pub origin: Origin,
    pub accounts: ById<Account>,
    /// Whether the export has a list of users. Without one it has a gap, unless it is a borrower.
    pub lists_accounts: bool,
    /// The request for that list.
    pub users_request: &'static str,
    /// Set when the list of accounts is cut short: one that is not on it may be deactivated.
    pub accounts_cut: Flaw,
    pub groups: ById<Group>,
    pub rules: ById<NamedRule>,
    pub docs: Vec<Doc>,
    /// They take their document's verdict, with no checks of their own.
    pub chunks: Vec<Chunk>,
    /// The request for a group's members, with `{}` for its id.
    pub members_request: Option<&'static str>,
    /// Other names of groups, such as a login, a SID or an address, each with the group's id.
    pub group_logins: Vec<(Name, Name)>,
    /// Whether its reader records a gap, in the same words, for each of its unknown rules.
    pub has_own_gaps: bool,
    pub recognised: BTreeMap<&'static str, usize>,
    pub assumptions: IndexSet<String>,
    pub omissions: IndexMap<String, IndexSet<String>>,
    /// The omissions that have a gap already, as a cut list or an incomplete group.
    pub(super) explained: FxHashSet<String>,
    /// The omissions that only leave items out.
    pub(super) unlisted: FxHashSet<String>,
    /// By group, where it is not `members_request`.
    group_requests: FxHashMap<Name, String>,
    pub(super) gaps: Vec<Gap>,
    /// By doc, who may change it, where that is more than a list.
    pub(super) write_rules: Vec<(Name, Rule)>,
    /// The shared rules that only those use.
    pub(super) only_for_writing: FxHashSet<Name>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Role {
    /// A system with its own accounts and groups.
    #[default]
    System,
    /// People and groups for the sources that have none.
    Directory,
    /// Names people and groups that are kept elsewhere. A name that it does not define is looked
    /// up in the directories, then in the systems, and their deactivations apply to it.
    Borrower,
}

#[derive(Debug, Clone, Default)]
pub struct Account {
    pub id: Name,
    pub name: Option<Name>,
    /// Lowercase, the main one first. Accounts that share one are the same person.
    pub addresses: Vec<Name>,
    /// Other names that this source's rules may use. They never join accounts.
    pub logins: Vec<Name>,
    pub active: bool,
    /// Whether the source described it, and did not just mention it.
    pub listed: bool,
    pub kind: UserKind,
    pub departments: Vec<Name>,
    pub clearance: bool,
    pub region: Option<Name>,
    pub tenant: Option<Name>,
    pub origin: Origin,
    pub flaw: Flaw,
}

impl Batch {
    pub fn new(id: impl Into<Name>, title: impl Into<Name>, role: Role) -> Self {
        Self { id: id.into(), title: title.into(), role, ..Self::default() }
    }

    /// The account with this id, which the source describes here.
    pub fn account(&mut self, id: &Name, origin: &Origin) -> &mut Account {
        let account = self.mention(id, origin);
        if !std::mem::replace(&mut account.listed, true) {
            account.origin = origin.clone();
        }
        account
    }

    /// The account with this id, made if it is new. An id that is an address counts as one.
    pub fn mention(&mut self, id: &Name, origin: &Origin) -> &mut Account {
        self.accounts.entry(id.clone()).or_insert_with(|| {
            let mut account = Account {
                id: id.clone(),
                active: true,
                origin: origin.clone(),
                ..Account::default()
            };
            account.add_address(id);
            account
        })
    }

    pub fn name_of(&self, account: &str) -> Option<&str> {
        self.accounts.get(account)?.name.as_deref()
    }

    /// The group with this id. A new one has unknown members until it is marked `complete`.
    pub fn group(&mut self, id: &Name, origin: &Origin) -> &mut Group {
        let new = || Group { complete: false, origin: origin.clone(), ..Group::new(id.clone()) };
        self.groups.entry(id.clone()).or_insert_with(new)
    }

    /// Defines a group that the source implies, such as its full members.
    pub fn group_of_accounts(
        &mut self,
        id: &str,
        name: impl Into<Name>,
        complete: bool,
        belongs: impl Fn(&Account) -> bool,
    ) -> Principal {
        if !self.groups.contains_key(id) {
            let members = self.accounts.values().filter(|account| belongs(account));
            let members = members.map(Account::as_member).collect();
            let group = Group { name: Some(name.into()), members, complete, ..Group::new(id) };
            self.groups.insert(id.into(), group);
        }
        Principal::Group(id.into())
    }

    /// A group that the source implies and that no export lists.
    pub fn unlistable_group(&mut self, name: &str, origin: &Origin) -> Principal {
        let id = Name::from(format!("({name})"));
        self.group(&id, origin).name = Some(name.into());
        self.omit("no export lists the members of these", name.into());
        Principal::Group(id)
    }

    /// Stores a rule that many items share, and gives the reference to it.
    pub fn share(&mut self, id: impl Into<Name>, rule: Rule, origin: &Origin) -> Rule {
        let id = id.into();
        let named =
            NamedRule { id: id.clone(), name: None, rule, origin: origin.clone(), flaw: None };
        self.rules.insert(id.clone(), named);
        Rule::Ref(id)
    }

    /// The reference to a rule that [`Self::share`] has stored.
    pub fn shared(&self, id: &str) -> Option<Rule> {
        self.rules.get(id).map(|named| Rule::Ref(named.id.clone()))
    }

    /// Names something that was taken as true without proof. One full sentence.
    pub fn assume(&mut self, assumption: &str) {
        if !self.assumptions.contains(assumption) {
            self.assumptions.insert(assumption.into());
        }
    }

    /// Records what the export omits and the request that fills it, and gives the rule for it.
    /// `why` is the same for every omission of a kind: "its permissions were not exported".
    pub fn missing(&mut self, why: &str, fetch: impl Into<String>) -> Rule {
        self.omissions.entry(why.into()).or_default().insert(fetch.into());
        Rule::Unknown(why.into())
    }

    /// As [`Self::missing`], for items that may be absent. It changes no cell of the others.
    pub fn items_missing(&mut self, why: &str, fetch: String) {
        self.missing(why, fetch);
        self.unlisted.insert(why.into());
    }

    /// As [`Self::missing`], for a group that is incomplete.
    pub fn members_missing(&mut self, group: &str, why: &str, fetch: impl Into<String>) {
        let fetch = fetch.into();
        self.group_requests.entry(group.into()).or_insert_with(|| fetch.clone());
        self.omit(why, fetch);
    }

    /// Says what would complete a group, should it turn out to be incomplete.
    pub fn request_members(&mut self, group: &str, fetch: String) {
        self.group_requests.entry(group.into()).or_insert(fetch);
    }

    /// Records a gap that could touch anything, and that leaves the cells as the source gives them.
    pub fn lacks(&mut self, origin: &Origin, what: &str, remedy: impl Into<String>) {
        self.gaps.push(Gap::new(origin, what, what, remedy));
    }

    /// A gap whose id does not depend on which file stands for the source.
    pub(super) fn gap(&self, subject: &str, message: String, remedy: String) -> Gap {
        let gap = Gap::new(&Origin::default(), &format!("{} {subject}", self.id), message, remedy);
        Gap { origin: self.origin.clone(), ..gap }
    }

    /// An omission whose gap is recorded elsewhere.
    pub fn omit(&mut self, why: &str, fetch: String) {
        self.missing(why, fetch);
        if !self.explained.contains(why) {
            self.explained.insert(why.into());
        }
    }

    /// What would complete a group, if anything would.
    pub(super) fn request_for_members(&self, group: &str) -> Option<String> {
        let from_directory = "a SCIM or LDIF directory that has the group {} and all its members";
        let usual = self.members_request.or((self.role != Role::System).then_some(from_directory));
        let usual = usual.filter(|_| !is_implied(group)).map(|it| it.replace("{}", group));
        self.group_requests.get(group).cloned().or(usual)
    }

    /// Says who may change a doc. Of the parts of a `Rule::All`, the first gives the grants.
    pub fn let_write(&mut self, doc: &mut Doc, rule: Rule) {
        match rule {
            Rule::Any(ways) if ways.iter().all(|way| matches!(way, Rule::Grant(_))) => {
                doc.access.writers = Some(grants_of(ways));
            }
            rule => self.write_rules.push((doc.id.clone(), rule)),
        }
    }

    /// Works out something about writing. What it finds missing leaves writers unknown, and is no
    /// gap, since it changes no reader. The rules that it shares need ids of their own.
    pub fn about_writing<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let (omissions, rules) = (std::mem::take(&mut self.omissions), self.rules.len());
        let explained = std::mem::take(&mut self.explained);
        let result = work(self);
        (self.omissions, self.explained) = (omissions, explained);
        self.only_for_writing.extend(self.rules[rules..].keys().cloned());
        result
    }

    /// An item whose record is in error: it stays in the matrix, unresolved.
    pub fn flawed_doc(&mut self, id: Name, problem: Arc<Problem>) {
        self.docs.push(Doc { origin: problem.origin.clone(), flaw: Some(problem), ..Doc::new(id) });
    }

    /// An account whose record is in error may be deactivated, so its owner is unresolved.
    pub fn flawed_account(&mut self, id: &Name, problem: &Arc<Problem>) {
        self.account(id, &problem.origin).flaw = Some(problem.clone());
    }

    pub(super) fn is_empty(&self) -> bool {
        self.accounts.is_empty() && self.groups.is_empty() && self.docs.is_empty()
    }
}

impl Account {
    /// Ignores text that is no e-mail address, such as the empty one of a private profile.
    pub fn add_address(&mut self, address: &str) {
        let is_address = address.trim().split_once('@').is_some_and(|(local, domain)| {
            !local.is_empty()
                && !local.contains(':')
                && !domain.is_empty()
                && !domain.contains([' ', '@'])
        });
        let address = caseless(address);
        if is_address && !self.addresses.contains(&address) {
            self.addresses.push(address);
        }
    }

    /// Keeps the first name that is not blank.
    pub fn add_name(&mut self, name: Option<&str>) {
        if self.name.is_none() {
            self.name = name.map(crate::model::name).filter(|name| !name.is_empty());
        }
    }

    pub fn domain(&self) -> Option<&str> {
        Some(self.addresses.first()?.rsplit_once('@')?.1)
    }

    pub fn as_member(&self) -> Mention {
        Mention { who: Principal::User(self.id.clone()), origin: self.origin.clone() }
    }
}

/// A grant with the source's own words for it.
pub fn grant(who: Principal, note: impl Into<Name>, origin: &Origin) -> Grant {
    Grant { note: Some(note.into()), origin: origin.clone(), ..who.into() }
}

/// [`grant`] as a rule.
pub fn allow(who: Principal, note: impl Into<Name>, origin: &Origin) -> Rule {
    Rule::Grant(grant(who, note, origin))
}

/// Unknown for those whom `rule` admits, and no for everybody else.
pub fn perhaps(rule: Rule, why: &str) -> Rule {
    Rule::All(vec![rule, Rule::Unknown(why.into())])
}

/// Gives `doc` exactly these ways in: as a plain list if they are all grants, which is the form
/// that people edit, else as a rule.
pub fn admit(doc: &mut Doc, ways_in: Vec<Rule>) {
    doc.access.inherit = crate::model::Inherit::Replace;
    if ways_in.iter().all(|rule| matches!(rule, Rule::Grant(_))) {
        doc.access.allow = Some(grants_of(ways_in));
    } else {
        doc.access.rule = Some(Box::new(Rule::Any(ways_in)));
    }
}

fn grants_of(rules: Vec<Rule>) -> Vec<Grant> {
    let grant = |rule| if let Rule::Grant(grant) = rule { Some(grant) } else { None };
    rules.into_iter().filter_map(grant).collect()
}

/// For [`Batch::let_write`], where the source does not say who else may write.
pub fn unknown_writers() -> Rule {
    Rule::Unknown(Name::new_static("the export does not say who writes"))
}

/// The id that a group or rule of a source has after the merge.
pub fn prefixed(source: &str, id: &str) -> Name {
    smol_str::format_smolstr!("{source}:{id}")
}

/// A reader puts in brackets the id of a group that its source implies and cannot list.
pub fn is_implied(id: &str) -> bool {
    id.ends_with(')') && (id.starts_with('(') || id.contains(":("))
}
