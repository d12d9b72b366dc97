//! SharePoint and OneDrive, from the sharing report and from PnP's permission reports.

mod rows;
mod tenant;

use indexmap::IndexMap;

use super::forms::Form;
use super::items::{Items, Rights};
use super::names::Names;
use super::notes::Notes;
use super::table::{self, Table, key};
use crate::model::{Grant, Name, Origin, Principal, Rule, name};
use crate::sources::import::{Batch, Intake, Role, grant};
use crate::support::Cancelled;
use rows::{LinkAudience, Named, ReportRow, Who, site_of};
use tenant::Tenant;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Nothing,
    Read,
    Write,
}

/// SharePoint's own permission levels, in the languages that it is most used in.
const LEVELS: [(Level, &str); 3] = [
    (
        Level::Nothing,
        "limitedaccess webonlylimitedaccess systemlimitedview systemlimitededit none noaccess \
         beschränkterzugriff eingeschränkterzugriff accèslimité accesolimitado accessolimitato \
         beperktetoegang acessolimitado",
    ),
    (
        Level::Read,
        "read view viewonly restrictedview restrictedread review canview blocksdownload lesen \
         nuranzeigen lecture affichageseul leer lectura lettura lezen leitura",
    ),
    (
        Level::Write,
        "fullcontrol design edit contribute approve managehierarchy owner siteowner write canedit \
         vollzugriff entwerfen bearbeiten mitwirken contrôletotal conception modification \
         collaboration controltotal diseño editar colaborar controllocompleto modifica \
         collaborazione volledigbeheer bewerken bijdragen controletotal",
    ),
];

/// What one file says about one item.
#[derive(Default)]
struct ItemRows {
    ways_in: Vec<Rule>,
    writers: Vec<Grant>,
    has_unknown_writers: bool,
    inherits: bool,
    label: Option<Name>,
}

pub fn read(intake: &mut Intake, notes: &mut Notes) -> Result<(), Cancelled> {
    type Parser = for<'a> fn(&'a Table, &mut Notes) -> Vec<ReportRow<'a>>;
    let forms: [(Form, Parser); 3] = [
        (Form::Sharing, rows::of_sharing_report),
        (Form::PnpAudit, rows::of_audit),
        (Form::PnpReport, rows::of_pnp_report),
    ];
    let mut batch = Batch::new("sharepoint", "SharePoint", Role::Borrower);
    let mut tables = Vec::new();
    for (form, parse) in forms {
        let read = table::tables(form.kind(), intake, &mut batch, notes)?;
        tables.extend(read.into_iter().map(|table| (table, parse)));
    }
    let Some(origin) = tables.first().map(|(table, _)| table.origin()) else { return Ok(()) };
    let entries: Vec<_> = tables.iter().flat_map(|(table, parse)| parse(table, notes)).collect();
    tables.iter().for_each(|(table, _)| table.note_unused(&mut batch));
    batch.assume("What a report does not list has the permissions of the folder or site above it.");
    let mut tenant = Tenant::new(batch, Names::new(&mut intake.earlier, &["entra", "m365"]));
    add_site_groups(&entries, &mut tenant);

    intake.progress.begin("Working out SharePoint permissions", entries.len())?;
    let (mut items, mut admins) = (Items::<ItemRows>::new(), IndexMap::<Name, ItemRows>::new());
    for entry in &entries {
        if entry.path.is_empty() {
            notes.gap(&entry.origin, "no item", "this row names no item", "Run the report again.");
        } else if matches!(entry.who, Who::SiteAdmins(_)) {
            admins.entry(site_of(&entry.path)).or_default().add(entry, &mut tenant, notes);
        } else {
            items.entry(&entry.path, &entry.origin).add(entry, &mut tenant, notes);
        }
        intake.progress.advance(1)?;
    }
    if items.by_key.keys().any(|key| !admins.contains_key(&site_of(key))) {
        tenant.batch.assume(
            "A site's administrators read all of it. They count only where a report names them.",
        );
    }
    let mut rights = Vec::new();
    for (key, item) in &items.by_key {
        let mut of_file = |said: &ItemRows| {
            let mut above = items.above(key).flat_map(|(_, it)| it.by_file.values());
            let source = if said.inherits { above.find(|it| !it.inherits) } else { Some(said) };
            let mut rights = Rights {
                writers: Some(Vec::new()),
                label: said.label.clone(),
                ways_in: Vec::new(),
            };
            source
                .into_iter()
                .chain(admins.get(&site_of(key)))
                .for_each(|it| it.add_to(&mut rights));
            if source.is_none() {
                let message = "an item inherits its permissions from one that the report lacks";
                rights.ways_in.push(notes.unknown(
                    &item.origin,
                    message,
                    "Run the report on the whole site.",
                ));
                rights.writers = None;
            }
            rights
        };
        rights.push(item.by_file.values().map(&mut of_file).collect());
    }
    let mut batch = tenant.finish(&origin, notes);
    items.add_to(&mut batch, rights, notes);
    items.add_folders(&mut batch, site_of);
    intake.earlier.push(batch);
    Ok(())
}

/// A group's members may be listed after an item that names it, or in another report.
fn add_site_groups(entries: &[ReportRow], tenant: &mut Tenant) {
    let mut seen = rustc_hash::FxHashSet::default();
    for entry in entries {
        let Some(title) = entry.through.filter(|&it| it != "a sharing link") else { continue };
        let site = site_of(&entry.path);
        let members = match entry.who {
            Who::Member(named) => vec![named],
            Who::Several(cell) if seen.insert((site.clone(), title)) => named_in(cell, tenant),
            _ => continue,
        };
        for named in members {
            if entry.doubt.is_some() {
                tenant.add_member(&site, title, None, &entry.origin);
            } else if let Some(who) = tenant.find(named, &site, &entry.origin) {
                tenant.add_member(&site, title, Some(who), &entry.origin);
            }
        }
    }
}

fn named_in<'a>(cell: &'a str, tenant: &Tenant) -> Vec<Named<'a>> {
    tenant.split(cell).into_iter().map(|title| Named { title, ..Named::default() }).collect()
}

impl ItemRows {
    fn add(&mut self, entry: &ReportRow, tenant: &mut Tenant, notes: &mut Notes) {
        let origin = &entry.origin;
        self.label = self.label.take().or(Some(name(entry.label)).filter(|it| !it.is_empty()));
        if let Some(why) = &entry.doubt {
            self.has_unknown_writers = true;
            return self.ways_in.push(Rule::Unknown(why.into()));
        }
        let note = match entry.through {
            Some(through) => format!("{}, through {through}", entry.levels),
            None => entry.levels.into(),
        };
        let site = site_of(&entry.path);
        let by_link = |who, link: &str| Grant {
            link_only: true,
            ..grant(who, format!("{link}, {note}"), origin)
        };
        let (mut grants, mut doubts) = (Vec::new(), Vec::new());
        let named = match entry.who {
            Who::Inherited => return self.inherits = true,
            Who::One(Named { title: "", login: "", .. }) => {
                self.has_unknown_writers = true;
                return self.ways_in.push(notes.unknown(
                    origin,
                    "a row names nobody",
                    "Run the report again.",
                ));
            }
            Who::One(named) | Who::Member(named) => vec![named],
            Who::Several(cell) | Who::SiteAdmins(cell) => named_in(cell, tenant),
            Who::Link(scope) => {
                grants.extend(match scope {
                    LinkAudience::Anyone => {
                        Some(Grant { public: true, ..by_link(Principal::Everyone, "Anyone link") })
                    }
                    LinkAudience::Organisation => Some(by_link(tenant.staff(origin), "organisation link")),
                    LinkAudience::Named => {
                        tenant.batch.assume("A link for specific people, or one that SharePoint calls Flexible, opens only for those named on it.");
                        None
                    }
                    LinkAudience::Unknown => {
                        let message = "a sharing link is of a type that is not known";
                        doubts.push(notes.unknown(
                            origin,
                            message,
                            "Write Anyone, Organization or Specific People as its type.",
                        ));
                        Some(by_link(Principal::Everyone, "sharing link"))
                    }
                });
                Vec::new()
            }
        };
        let found = named.into_iter().filter_map(|named| tenant.find(named, &site, origin));
        grants.extend(found.map(|who| grant(who, &note, origin)));
        let (level, unknown) = match entry.who {
            Who::SiteAdmins(_) => (Level::Write, None),
            _ => level_of(entry.levels, origin, notes),
        };
        self.has_unknown_writers |= !doubts.is_empty() || unknown.is_some();
        match (level, unknown) {
            (Level::Nothing, None) => return,
            (Level::Nothing, Some(unknown)) => doubts.push(unknown),
            (Level::Read, _) => {}
            (Level::Write, _) => self.writers.extend(grants.iter().cloned()),
        }
        self.ways_in.extend(grants.into_iter().map(|grant| match &doubts[..] {
            [] => Rule::Grant(grant),
            doubts => Rule::All([&[Rule::Grant(grant)], doubts].concat()),
        }));
    }

    fn add_to(&self, rights: &mut Rights) {
        rights.ways_in.extend(self.ways_in.iter().cloned());
        rights.writers.take_if(|_| self.has_unknown_writers);
        rights.writers.iter_mut().for_each(|all| all.extend(self.writers.iter().cloned()));
    }
}

/// The highest known level in a cell, and a rule for any level there that a site made itself.
fn level_of(cell: &str, origin: &Origin, notes: &mut Notes) -> (Level, Option<Rule>) {
    let (mut highest, mut unknown) = (Level::Nothing, None);
    let written = cell.split([';', ',', '|']).map(str::trim).filter(|it| !it.is_empty());
    for title in written.chain(cell.is_empty().then_some("")) {
        let word = key(title);
        let level = match notes.choices.of_part("level", title) {
            Some("none") => Some(Level::Nothing),
            Some("read") => Some(Level::Read),
            Some("write") => Some(Level::Write),
            _ => LEVELS
                .iter()
                .find(|(_, all)| all.split_whitespace().any(|it| it == word))
                .map(|it| it.0),
        };
        highest = highest.max(level.unwrap_or(Level::Nothing));
        if level.is_none() && highest != Level::Write {
            let choice =
                shlex::try_quote(&format!("level#{title}=read")).unwrap_or_default().into_owned();
            let remedy =
                format!("Import with --set {choice}, or with write or none in place of read.");
            unknown = Some(notes.unknown(
                origin,
                &format!("the permission level {title:?} is not known"),
                remedy,
            ));
        }
    }
    (highest, unknown)
}
