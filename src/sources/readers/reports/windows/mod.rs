//! Windows shares, and plain sheets of folders, whose entries allow and deny in the same way.

mod entry;
mod icacls;
mod tables;
mod trustees;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::downloads::SHARE;
use super::forms::Form;
use super::items::{Items, Rights};
use super::names::{DOMAIN_CHOICE, Names};
use super::notes::Notes;
use super::table;
use crate::model::import::{self, Question};
use crate::model::{Gap, Grant, Name, Origin, Principal, Rule, caseless};
use crate::sources::import::{Batch, Intake, Role, grant};
use crate::support::Cancelled;
use entry::{AccessList, AclEntry};
use trustees::{Trustees, domain_of};

pub fn read(intake: &mut Intake, notes: &mut Notes) -> Result<(), Cancelled> {
    let (mut batch, mut items) =
        (Batch::new("windows", "Windows share", Role::Borrower), Items::new());
    let mut listings = 0;
    intake.each_file(Form::Icacls.kind(), |file| {
        icacls::read(file, &mut items, notes, &mut batch).map(|()| listings += 1)
    })?;
    batch.recognised.extend((listings > 0).then_some((Form::Icacls.name(), listings)));
    batch.assume("The share itself lets everyone through, so the folders' permissions decide.");
    add(Form::GetAcl, batch, items, intake, notes)?;
    let mut batch = Batch::new("folders", "Folder sheet", Role::Borrower);
    batch.assume("The sheet lists everyone who may read each folder.");
    add(Form::Folders, batch, Items::new(), intake, notes)
}

fn add(
    form: Form,
    mut batch: Batch,
    mut items: Items<AccessList>,
    intake: &mut Intake,
    notes: &mut Notes,
) -> Result<(), Cancelled> {
    for table in table::tables(form.kind(), intake, &mut batch, notes)? {
        tables::read(&table, &mut items, notes);
        table.note_unused(&mut batch);
    }
    let Some((_, first)) = items.by_key.first() else {
        intake.earlier.extend((!batch.recognised.is_empty()).then_some(batch));
        return Ok(());
    };
    let origin = Origin { line: None, ..first.origin.clone() };
    batch.origin = origin.clone();
    let names = Names::new(&mut intake.earlier, &["ad", "ldap"]);
    let domain = home_domain(&items, &names, &origin, intake, notes);
    let names = if form == Form::Folders { names.of_no_system() } else { names };
    domain.iter().for_each(|domain| add_domain_logins(domain, &mut intake.earlier));
    let mut trustees = Trustees::new(batch, names, domain, form == Form::Folders);
    if form == Form::GetAcl {
        note_unlisted(&items, &origin, notes);
    }
    intake.progress.begin("Working out folder permissions", items.by_key.len())?;
    let mut rights = Vec::new();
    for (key, item) in &items.by_key {
        let mut of_file = |list: &AccessList| match (&list.doubt, in_effect(list, key, &items)) {
            (None, Some(entries)) => decide(&entries, &mut trustees, notes),
            (doubt, _) => {
                // Its people still get their rows.
                list.entries
                    .iter()
                    .for_each(|it| drop(trustees.find(&it.trustee, &it.origin, notes)));
                let why = "an item inherits entries that the report lacks";
                let unknown = match doubt {
                    Some(doubt) => Rule::Unknown(doubt.into()),
                    None => notes.unknown(&item.origin, why, SHARE.remedy()),
                };
                Rights { ways_in: vec![unknown], ..Rights::default() }
            }
        };
        rights.push(item.by_file.values().map(&mut of_file).collect());
        intake.progress.advance(1)?;
    }
    let mut batch = trustees.finish(&origin, notes);
    items.add_to(&mut batch, rights, notes);
    intake.earlier.push(batch);
    Ok(())
}

/// So that someone can be asked about as `HERON\ines`, as the listing calls her.
fn add_domain_logins(domain: &str, batches: &mut [Batch]) {
    const LONGEST_LOGIN: usize = 20;
    let is_login = |it: &&Name| {
        it.len() <= LONGEST_LOGIN && !it.starts_with("S-1-") && !it.contains(['@', ':', '\\', '='])
    };
    let homes = batches.iter_mut().filter(|it| ["ad", "ldap", "entra"].contains(&&*it.id));
    for account in homes.flat_map(|it| it.accounts.values_mut()) {
        let logins = std::iter::once(&account.id).chain(&account.logins).filter(is_login);
        let whole: Vec<Name> =
            logins.map(|it| format!("{}\\{it}", domain.to_uppercase()).into()).collect();
        account.logins.extend(whole);
    }
}

/// The entries that Windows tries for an item, in order. `None` if some are not in the report.
fn in_effect<'a>(
    list: &'a AccessList,
    key: &'a str,
    items: &'a Items<AccessList>,
) -> Option<Vec<&'a AclEntry>> {
    let lacks_inherited =
        |it: &AccessList| it.inherits == Some(true) && !it.entries.iter().any(|it| it.is_inherited);
    let mut entries: Vec<_> = list.entries.iter().filter(|it| !it.is_for_contents_only).collect();
    let (mut above, mut last) =
        (items.above(key).filter_map(|(_, it)| it.by_file.values().next()), list);
    while lacks_inherited(last) {
        last = above.next().filter(|it| it.doubt.is_none())?;
        entries.extend(last.entries.iter().filter(|it| !it.stays_here));
    }
    Some(entries)
}

/// The first entry that names someone and holds the right decides, so an allow counts unless an
/// earlier deny applies.
fn decide(entries: &[&AclEntry], trustees: &mut Trustees, notes: &mut Notes) -> Rights {
    let (mut ways_in, mut allowed, mut denied) = (Vec::new(), Vec::new(), Vec::new());
    let (mut writers, mut unable) = (Some(Vec::<Grant>::new()), Vec::new());
    for entry in entries {
        let Some(trustee) = trustees.find(&entry.trustee, &entry.origin, notes) else { continue };
        let inherited = if entry.is_inherited { ", inherited" } else { "" };
        let verb = if entry.denies { "denied " } else { "" };
        let note = format!("{verb}{}{inherited}", entry.rights);
        let grant = grant(trustee.who.clone(), note, &entry.origin);
        match (entry.mask.writes(), entry.denies) {
            (true, true) => unable.push(trustee.clone()),
            (true, false) if unable.iter().any(|it| it.who == grant.who) => {}
            (true, false) => {
                // A list cannot say "this group, but not that member".
                let is_person = |who: &Principal| matches!(who, Principal::User(_));
                let is_apart = |it: &trustees::Trustee| {
                    is_person(&it.who) && !it.may_be_more && is_person(&grant.who)
                };
                writers.take_if(|_| !unable.iter().all(is_apart));
                writers.iter_mut().for_each(|all| all.push(grant.clone()));
            }
            (false, _) => {}
        }
        if entry.mask.reads() && entry.denies {
            ways_in.extend(unless(std::mem::take(&mut allowed), &denied));
            denied.push(Rule::Grant(grant));
            if trustee.may_be_more {
                denied.push(trustees.others_denied(&entry.trustee, &entry.origin, notes));
            }
        } else if entry.mask.reads() {
            allowed.push(Rule::Grant(grant));
        }
    }
    ways_in.extend(unless(allowed, &denied));
    Rights { ways_in, writers, label: None }
}

fn unless(allowed: Vec<Rule>, denied: &[Rule]) -> Vec<Rule> {
    if denied.is_empty() || allowed.is_empty() {
        return allowed;
    }
    vec![Rule::All(vec![Rule::Any(allowed), Rule::Not(Box::new(Rule::Any(denied.into())))])]
}

/// Gaps for what a listing of folders may have left out.
fn note_unlisted(items: &Items<AccessList>, origin: &Origin, notes: &mut Notes) {
    let lists = || {
        items.by_key.iter().flat_map(|(key, it)| it.by_file.values().map(move |list| (key, list)))
    };
    let parents: FxHashSet<_> =
        items.by_key.keys().filter_map(|key| Some(items.above(key).next()?.0)).collect();
    let says_nothing = |list: &AccessList| {
        list.inherits.is_none() && !list.entries.iter().any(|it| it.is_inherited)
    };
    if !parents.is_empty() && lists().all(|(_, list)| says_nothing(list)) {
        let message = "no entry is marked as inherited, so inherited ones may have been left out";
        let remedy = format!("If the report was not filtered, accept this gap. {}", SHARE.remedy());
        notes.gap(origin, "none inherited", message, remedy);
    }
    for (_, list) in lists().filter(|(key, _)| !parents.contains(key)) {
        let reading = || list.entries.iter().filter(|it| it.mask.reads());
        let has_twin = |entry: &AclEntry| {
            reading().any(|it| {
                !it.is_for_contents_only
                    && (&it.trustee, it.denies) == (&entry.trustee, entry.denies)
            })
        };
        let is_for_people = |entry: &&AclEntry| !trustees::is_nobody(&entry.trustee);
        if let Some(entry) = reading()
            .filter(|it| it.is_for_contents_only)
            .filter(is_for_people)
            .find(|it| !has_twin(it))
        {
            let message = "an entry applies only to what is in a folder, and that is not listed";
            notes.add(Gap::new(&entry.origin, "contents", message, SHARE.remedy()));
        }
    }
}

/// The domain in `DOMAIN\name` that the directory is of. `PARTNER\ana` is not its `ana`.
fn home_domain(
    items: &Items<AccessList>,
    names: &Names,
    origin: &Origin,
    intake: &mut Intake,
    notes: &mut Notes,
) -> Option<Name> {
    let lists = items.by_key.values().flat_map(|item| item.by_file.values());
    let trustees: indexmap::IndexSet<_> =
        lists.flat_map(|it| &it.entries).map(|it| &it.trustee).collect();
    let mut found = IndexMap::<Name, (usize, usize)>::new();
    for trustee in trustees {
        let Some(domain) = domain_of(trustee) else { continue };
        let account = trustee.rsplit('\\').next().unwrap_or_default();
        let (known, all) = found.entry(domain).or_default();
        *known += usize::from(!names.people(account).is_empty() || names.knows_group(account));
        *all += 1;
    }
    let best =
        found.iter().rev().max_by_key(|(domain, counts)| (names.has_label(domain), **counts))?.0;
    if !names.has_users() {
        return Some(best.clone());
    }
    if !names.has_label(best) && notes.choices.of_file(DOMAIN_CHOICE).is_none() {
        let best = best.to_uppercase();
        let message = format!(
            "the directory is taken to be that of the domain {best}, which it does not name"
        );
        let remedy =
            format!("Import with --set {DOMAIN_CHOICE}={best}, or with the domain that it is of.");
        notes.gap(origin, "domain", message, remedy);
    } else if found.len() == 1 && notes.choices.of_file(DOMAIN_CHOICE).is_none() {
        return Some(best.clone());
    }
    let prompt = r"Which domain, as in DOMAIN\name, is the directory of?";
    let question =
        Question::new(DOMAIN_CHOICE, prompt, import::Form::Line).or_default(best.to_uppercase());
    intake.ask(question).map(|domain| caseless(&domain))
}
