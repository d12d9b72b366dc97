//! The member lists of Slack and Atlassian, which give the addresses that their exports lack.

use std::sync::Arc;

use super::forms::Form;
use super::notes::Notes;
use super::people::set_status;
use super::table::{self, Table, key};
use crate::model::{UserKind, name};
use crate::sources::import::{Batch, Intake, Role};
use crate::sources::table::Subject;
use crate::support::Cancelled;
use crate::support::text::some_of;

/// Each list, the sources that it adds to, and the source that it is without them.
const LISTS: [(Form, &[&str], (&str, &str)); 2] = [
    (Form::SlackMembers, &["slack"], ("slack", "Slack")),
    (Form::AtlassianUsers, &["confluence", "jira"], ("atlassian", "Atlassian")),
];

/// Slack closes a guest's account itself when it expires. Atlassian has a column for each product.
const HARMLESS: &str = "username displayname billing has expiration added org last group site jira \
    confluence bitbucket opsgenie statuspage trello compass loom rovo goals projects atlas";

pub fn read(intake: &mut Intake, notes: &mut Notes) -> Result<(), Cancelled> {
    for (form, homes, (id, title)) in LISTS {
        let mut own = Batch::new(id, title, Role::System);
        let tables = table::tables(form.kind(), intake, &mut own, notes)?;
        let is_home = |batch: &Batch| homes.contains(&&*batch.id);
        if !tables.is_empty() && !intake.earlier.iter().any(is_home) {
            intake.earlier.push(own);
        }
        let homes = intake.earlier.iter_mut().filter(|it| is_home(it) || it.id == id);
        for batch in homes.filter(|_| !tables.is_empty()) {
            batch.lists_accounts |= batch.docs.is_empty();
            batch.recognised.insert(form.name(), tables.len());
            tables.iter().for_each(|table| add(table, form, batch, notes));
        }
    }
    Ok(())
}

fn add(table: &Table, form: Form, batch: &mut Batch, notes: &mut Notes) {
    let [id, address, status] = ["userid atlassianid", "email emailaddress", "userstatus status"]
        .map(|it| table.column(it));
    let full_name = table.column("fullname username name");
    let has_own_list = form == Form::SlackMembers && !batch.docs.is_empty();
    let mut newcomers = Vec::new();
    for line in table.lines(Subject::Users, HARMLESS, notes) {
        let id = name(line.get(id));
        if id.is_empty() {
            notes.gap(&line.origin, "nobody", "this row has no user id", "Download it again.");
            continue;
        }
        let is_new = !batch.accounts.get(&id).is_some_and(|account| account.listed);
        let account = batch.account(&id, &line.origin);
        account.flaw =
            account.flaw.take().or(line.doubt.as_ref().map(|why| Arc::new(line.origin.error(why))));
        if line.is_broken() {
            continue;
        }
        account.add_name(Some(line.get(full_name)));
        account.add_address(line.get(address));
        // Slack's status is a role, unless the account is closed.
        match &*key(line.get(status)) {
            "bot" => account.kind = UserKind::Bot,
            role if role.contains("guest") || role.contains("restricted") => {
                account.kind = UserKind::Guest;
            }
            role if ["member", "admin", "owner"].iter().any(|it| role.ends_with(it)) => {}
            _ if !status.is_there() => {}
            _ => set_status(&line, line.get(status), account, notes),
        }
        if has_own_list && is_new && account.active && account.kind == UserKind::Staff {
            newcomers.push(id);
        }
    }
    if !newcomers.is_empty() {
        let message = format!("lists members whom the export lacks: {}", some_of(&newcomers, 4));
        notes.gap(&table.origin(), "newcomers", message, "Export the workspace again.");
    }
    table.note_unused(batch);
}
