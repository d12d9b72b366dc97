//! The lists of users that Entra, Okta and Active Directory give.

use std::sync::Arc;

use super::forms::{ADDRESS, FULL_NAME, Form, STATUS};
use super::notes::Notes;
use super::table::{self, Column, Line, Table, key};
use crate::model::{Gap, Name, UserKind, caseless};
use crate::sources::import::{Account, Batch, Intake, Role};
use crate::sources::table::{Subject, Tone, boolean};
use crate::support::Cancelled;

pub const ENTRA: (&str, &str) = ("entra", "Microsoft Entra");

const LISTS: [(Form, (&str, &str)); 3] = [
    (Form::EntraUsers, ENTRA),
    (Form::OktaUsers, ("okta", "Okta")),
    (Form::WindowsUsers, ("ad", "Active Directory")),
];

/// How the titles start of the columns about a person that decide nothing.
pub const ABOUT_A_PERSON: &str = "onpremises directorysync dirsync identit invitation externaluser \
    creation created alternate other proxy agegroup consent legalage usage state street postal \
    company job surname given first last userfirst userlast employee password distinguished \
    objectclass objectguid activat useractivat statuschange mfa authentication usersource \
    usertype showin assigned licen isuser ismanagement imaddresses preferred secondemail manager";

pub fn read(intake: &mut Intake, notes: &mut Notes) -> Result<(), Cancelled> {
    for (form, (id, title)) in LISTS {
        let files = intake.files_of(form.kind());
        let Some(first) = files.first() else { continue };
        let mut batch = Batch::new(id, title, Role::Directory);
        let tables = table::tables(form.kind(), intake, &mut batch, notes)?;
        if tables.len() < files.len() {
            let problem = first.origin().error("a list of users could not be read");
            batch.accounts_cut = Some(Arc::new(problem));
        }
        batch.lists_accounts = true;
        tables.iter().for_each(|table| add_users(table, &mut batch, notes));
        intake.earlier.push(batch);
    }
    Ok(())
}

/// The columns that say who someone is.
pub struct PersonColumns {
    logins: Vec<Column>,
    ids: Vec<Column>,
    addresses: Vec<Column>,
    names: Vec<Column>,
    status: Column,
    kind: Column,
    is_guest: Column,
    department: Column,
}

impl PersonColumns {
    pub fn new(table: &Table, logins: &str) -> Self {
        Self {
            logins: table.columns(logins),
            ids: table.columns("id objectid userid memberid sid onpremisessamaccountname onpremisessecurityidentifier"),
            addresses: table.columns(ADDRESS),
            names: table.columns(FULL_NAME),
            status: table.column(STATUS),
            kind: table.column("usertype"),
            is_guest: table.column("isguest"),
            department: table.column("department"),
        }
    }

    /// Everything that the row calls them but their full name, the best for an id first.
    pub fn handles(&self, line: &Line) -> Vec<Name> {
        let (guest, own): (Vec<_>, Vec<_>) =
            line.filled(&self.logins).into_iter().partition(|it| is_guest_login(it));
        let (spaced, own): (Vec<_>, Vec<_>) = own.into_iter().partition(|it| it.contains(' '));
        // A spreadsheet rounds a long number, and two people then have the same.
        let ids = line.filled(&self.ids).into_iter().filter(|id| !id.contains("E+"));
        let all = own.into_iter().chain(line.filled(&self.addresses)).chain(guest);
        all.chain(spaced).chain(ids).map(crate::model::name).collect()
    }

    pub fn full_name<'a>(&self, line: &Line<'a>) -> Option<&'a str> {
        line.filled(&self.names).first().copied()
    }

    pub fn describe(&self, line: &Line, account: &mut Account, notes: &mut Notes) {
        account.add_name(self.full_name(line));
        line.filled(&self.addresses).into_iter().for_each(|it| account.add_address(it));
        let handles = self.handles(line);
        let is_guest = match line.get(self.kind) {
            "" => handles.iter().any(|it| is_guest_login(it)),
            kind => ["guest", "gast", "invité", "invitado"].contains(&&*key(kind)),
        };
        if is_guest || boolean(line.get(self.is_guest)) == Some(true) {
            account.kind = UserKind::Guest;
        }
        for handle in handles {
            if handle.contains('@') && !is_guest_login(&handle) {
                account.add_address(&handle);
            } else if handle != account.id && !account.logins.contains(&handle) {
                account.logins.push(handle);
            }
        }
        if account.departments.is_empty() {
            account.departments.extend(line.filled(&[self.department]).into_iter().map(Name::from));
        }
        if self.status.is_there() && (account.listed || !line.get(self.status).is_empty()) {
            set_status(line, line.get(self.status), account, notes);
        }
    }
}

/// An account whose status is not understood may be closed, so its owner is unresolved.
pub fn set_status(line: &Line, status: &str, account: &mut Account, notes: &mut Notes) {
    // Their owners can get back in by themselves.
    const OPEN: &str = "passwordexpired passwordreset recovery lockedout provisioned \
        pendinguseraction invited";
    let word = key(status);
    let is_active = boolean(status).or(match Tone::of(status) {
        _ if OPEN.split_whitespace().any(|it| it == word) => Some(true),
        _ if word == "staged" => Some(false),
        Some(Tone::Live) => Some(true),
        Some(Tone::Ended | Tone::Denies) => Some(false),
        _ => None,
    });
    account.active &= is_active != Some(false);
    if is_active.is_none() && line.doubt.is_none() {
        let problem = line.origin.error(format!("the status {status:?} is not known"));
        let remedy = "Write active or disabled in its place.";
        notes.add(Gap { remedy: remedy.into(), ..Gap::of_error(&problem) });
        account.flaw = Some(Arc::new(problem));
    }
}

pub fn is_guest_login(login: &str) -> bool {
    caseless(login).contains("#ext#")
}

/// Addresses are the same in any case.
pub fn account_id(handle: &str) -> Name {
    crate::model::User::handle(handle)
}

fn add_users(table: &Table, batch: &mut Batch, notes: &mut Notes) {
    let logins = "userprincipalname samaccountname login userlogin oktausername username user";
    let person = PersonColumns::new(table, logins);
    let proxies = table.column("proxyaddresses");
    if !person.status.is_there() {
        let remedy = "Download it again, with the column that says so.";
        notes.gap(&table.origin(), "status", "does not say whose account is disabled", remedy);
    }
    let lines = table.lines(Subject::Users, ABOUT_A_PERSON, notes);
    if lines.is_empty() {
        batch.accounts_cut = Some(Arc::new(table.origin().error("has a header and no rows")));
    }
    for line in lines {
        let flaw = line.doubt.as_ref().map(|why| Arc::new(line.origin.error(why)));
        if line.is_broken() {
            batch.accounts_cut = flaw.clone();
        }
        let Some(handle) = person.handles(&line).into_iter().next() else {
            notes.gap(&line.origin, "nobody", "this row names nobody", "Fill in its login.");
            continue;
        };
        let account = batch.account(&account_id(&handle), &line.origin);
        person.describe(&line, account, notes);
        for proxy in caseless(line.get(proxies)).split([';', ',', '"', '[', ']', ' ']) {
            account.add_address(proxy.strip_prefix("smtp:").unwrap_or_default());
        }
        account.flaw = account.flaw.take().or(flaw);
    }
    table.note_unused(batch);
}
