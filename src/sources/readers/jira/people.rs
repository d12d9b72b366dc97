//! Accounts, groups, and who has a licence for which Jira product.

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::kinds::{GROUPS, MEMBERS, PRODUCTS, USERS};
use crate::model::{Name, Origin, Principal, Rule, UserKind};
use crate::sources::import::{Batch, ById, Id, Intake, allow, or_default};
use crate::support::Cancelled;

const NO_LICENCES: &str = "the groups that have a licence are not all known";
const CUSTOMERS: &str = "(customers)";
const PRODUCTS_REQUEST: &str = "GET /rest/api/3/applicationrole, saved as applicationroles.json";

/// Groups go by name, the one thing that every reply gives.
pub struct People {
    group_names: FxHashMap<Name, Name>,
    /// The groups of each product, if they were exported.
    products: Option<ById<Vec<Rule>>>,
    has_all_users: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct User {
    account_id: Id,
    account_type: Option<Name>,
    email_address: Option<Name>,
    display_name: Option<Name>,
    active: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Group {
    pub name: Option<Name>,
    pub group_id: Option<Name>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Product {
    key: Name,
    name: Option<Name>,
    #[serde(default, deserialize_with = "or_default")]
    groups: Vec<Name>,
    #[serde(default, deserialize_with = "or_default")]
    group_details: Vec<Group>,
}

/// `group_names` holds the name of each group id that other replies pair up.
pub fn read(
    intake: &mut Intake,
    group_names: FxHashMap<Name, Name>,
    batch: &mut Batch,
) -> Result<People, Cancelled> {
    let mut people = People { group_names, products: None, has_all_users: false };
    if let Some(list) = intake.list::<Group>(GROUPS)? {
        people.group_names.extend(list.entries.iter().filter_map(|(it, _)| it.id_and_name()));
    }
    if let Some(list) = intake.list::<Product>(PRODUCTS)? {
        let mut products = ById::default();
        if !list.is_trusted() {
            products.insert(Name::default(), vec![batch.missing(NO_LICENCES, PRODUCTS_REQUEST)]);
        }
        for (product, origin) in list.entries {
            people.group_names.extend(product.group_details.iter().filter_map(Group::id_and_name));
            let detailed = product.group_details.into_iter().filter_map(|group| group.name);
            let names: indexmap::IndexSet<_> = product.groups.into_iter().chain(detailed).collect();
            let note = format!("licensed for {}", product.name.as_ref().unwrap_or(&product.key));
            let grants =
                names.into_iter().map(|name| allow(Principal::Group(name), &note, &origin));
            products.insert(product.key, grants.collect());
        }
        people.products = Some(products);
    }
    let mut users = intake.list::<User>(USERS)?;
    if let Some(list) = &mut users {
        list.refuse_rival_records(intake, |user| &user.account_id.0, |user| user.active);
        batch.lists_accounts = !list.entries.is_empty() || !list.flawed.is_empty();
    }
    for (user, origin) in users.iter().flat_map(|list| &list.entries) {
        user.principal(origin, batch);
    }
    people.has_all_users = users.as_ref().is_some_and(|list| list.is_trusted());
    if people.has_all_users {
        batch.assume("Every page of users was saved; users/search does not mark its last one.");
    }
    let members = intake.lists::<User>(MEMBERS)?;
    for (subject, list) in &members {
        let id = people.group_names.get(subject).unwrap_or(subject);
        list.fill_group(id, batch, |user, origin, batch| Some(user.principal(origin, batch)));
    }
    for (id, problem) in users.iter().chain(members.values()).flat_map(|list| &list.flawed) {
        batch.flawed_account(id, problem);
    }
    batch.accounts_cut = users.and_then(|list| list.cut);
    Ok(people)
}

/// [`People::may_use_jira`] fills this group in.
pub fn customers() -> Principal {
    Principal::Group(CUSTOMERS.into())
}

impl People {
    pub fn group(&self, group: &Group) -> Option<Principal> {
        let by_id = || group.group_id.as_ref().map(|id| self.group_names.get(id).unwrap_or(id));
        Some(Principal::Group(group.name.as_ref().or_else(by_id)?.clone()))
    }

    /// The users of one product, or of any.
    pub fn licensed(&self, product: Option<&Name>, origin: &Origin, batch: &mut Batch) -> Rule {
        match (&self.products, product) {
            (Some(products), None) => Rule::Any(products.values().flatten().cloned().collect()),
            (Some(products), Some(key)) if products.contains_key(key) => {
                Rule::Any(products[key].clone())
            }
            (_, Some(_)) => batch.missing(NO_LICENCES, PRODUCTS_REQUEST),
            (None, None) => {
                if !self.has_all_users {
                    batch.members_missing(
                        "(signed in)",
                        "the site's users are not all known",
                        batch.users_request,
                    );
                }
                let name = "every signed-in Jira user";
                let who =
                    batch.group_of_accounts("(signed in)", name, self.has_all_users, |account| {
                        account.kind == UserKind::Staff
                    });
                allow(who, "any logged-in user", origin)
            }
        }
    }

    /// What every reader but an anonymous one needs, whatever the scheme says. Call this once
    /// every account has been read.
    pub fn may_use_jira(&self, batch: &mut Batch) -> Rule {
        let mut of_kind = |id, name, kind| {
            batch.group_of_accounts(id, name, true, |account| account.kind == kind)
        };
        let customers = of_kind(CUSTOMERS, "portal customers", UserKind::External);
        if self.products.is_some() {
            let apps = of_kind("(apps)", "apps, which need no licence", UserKind::Bot);
            return Rule::Any(vec![self.licensed(None, &Origin::default(), batch), apps.into()]);
        }
        batch.missing(
            "who has a licence was not exported, so someone who reads may have none",
            PRODUCTS_REQUEST,
        );
        batch.assume("Application roles were not exported, so every account but a portal customer's is taken to have a Jira licence.");
        Rule::Not(Box::new(customers.into()))
    }
}

impl User {
    /// Records what this mention says about the account.
    pub fn principal(&self, origin: &Origin, batch: &mut Batch) -> Principal {
        let id = &self.account_id.0;
        let account = if self.active.is_some() {
            batch.account(id, origin)
        } else {
            batch.mention(id, origin)
        };
        account.add_name(self.display_name.as_deref());
        account.add_address(self.email_address.as_deref().unwrap_or_default());
        account.active &= self.active != Some(false);
        match self.account_type.as_deref() {
            Some("app") => account.kind = UserKind::Bot,
            Some("customer") => account.kind = UserKind::External,
            _ => {}
        }
        Principal::User(id.clone())
    }
}

impl Group {
    pub fn id_and_name(&self) -> Option<(Name, Name)> {
        self.group_id.clone().zip(self.name.clone())
    }
}
