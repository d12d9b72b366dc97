//! Access lists in tables: what `Get-Acl` gives, and a plain sheet of folder, group and permission.

use std::sync::LazyLock;

use regex::Regex;

use super::super::downloads::SHARE;
use super::super::forms::{PATH, RIGHTS, TRUSTEE};
use super::super::items::Items;
use super::super::notes::Notes;
use super::super::table::{Line, Table, key};
use super::entry::{AccessBits, AccessList, AclEntry, of_sddl};
use crate::model::name;
use crate::sources::table::{Subject, Tone, boolean};

const HARMLESS: &str = "ps owner group audit central accessrighttype accessruletype auditruletype \
    areaudit areaccessrulescanonical inheritedfrom access path name fullname folder accounttype";

/// `ACME\ana Allow  ReadAndExecute, Synchronize`
static SPELT_OUT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(.+?) (Allow|Deny)\b\s*(.*)$").expect("a valid pattern"));

pub fn read(table: &Table, items: &mut Items<AccessList>, notes: &mut Notes) {
    if !table.header.has(PATH) {
        let message = "does not say which folder its entries are for";
        return notes.gap(&table.origin(), "no path", message, SHARE.remedy());
    }
    let is_whole_lists = table.header.has("accesstostring sddl audit")
        && !table.header.has("identityreference filesystemrights");
    if is_whole_lists { read_lists(table, items, notes) } else { read_entries(table, items, notes) }
}

/// A row for each entry.
fn read_entries(table: &Table, items: &mut Items<AccessList>, notes: &mut Notes) {
    let [path, rights] = [PATH, RIGHTS].map(|it| table.column(it));
    let trustees = match table.header.has("identityreference identity account") {
        true => vec![table.column(TRUSTEE)],
        false => table.columns(TRUSTEE),
    };
    let effect = table.column("accesscontroltype accesstype allowdeny effect type");
    let [inherited, inheritance, propagation, protected, enabled] = [
        "isinherited inherited",
        "inheritanceflags",
        "propagationflags",
        "areaccessrulesprotected inheritancedisabled",
        "inheritanceenabled",
    ]
    .map(|it| table.column(it));
    if !effect.is_there() && table.header.has("identityreference filesystemrights inherited") {
        let message = "does not say which entries allow and which deny";
        notes.gap(&table.origin(), "no effect", message, SHARE.remedy());
    }
    // A `Type` column may instead say what the item or the trustee is.
    let says_kind = !table.header.has("accesscontroltype accesstype allowdeny effect");
    for line in table.lines(Subject::Items, HARMLESS, notes) {
        let Some(list) = list_of(&line, line.get(path), items, notes) else { continue };
        let written = line.get(rights).replace('\n', "");
        let (first, rest) = written.split_once([' ', ':']).unwrap_or((&written, ""));
        let is_refusal = Tone::of(first) == Some(Tone::Denies);
        let mask = match rest.trim_matches([' ', '(', ')', '-']) {
            "" | "all" if is_refusal => Some(AccessBits::ALL),
            rest if is_refusal => AccessBits::parse(rest),
            _ => AccessBits::parse(&written),
        };
        let denies = match (line.get(effect), Tone::of(line.get(effect))) {
            ("1", _) | (_, Some(Tone::Denies)) => Some(true),
            ("0", _) | (_, Some(Tone::Live)) => Some(false),
            ("", _) if says_kind => Some(false),
            (kind, _) => (says_kind && Tone::against(kind).is_none()).then_some(false),
        };
        let is_inherited =
            if inherited.is_there() { boolean(line.get(inherited)) } else { Some(false) };
        let trustee = line.filled(&trustees).first().copied();
        let (Some(mask), Some(denies), Some(is_inherited), Some(trustee)) =
            (mask, denies, is_inherited, trustee)
        else {
            let why = match mask {
                None => format!("the permission {written:?} is not known"),
                Some(_) => "a row does not say whom it is for, whether it allows, or whether it is inherited".into(),
            };
            notes.gap(
                &line.origin,
                &why,
                &why,
                "Correct the row. Read, Modify, Full Control and Deny are known.",
            );
            list.doubt = Some(why);
            continue;
        };
        let flags = key(line.get(propagation));
        list.inherits = boolean(line.get(protected)).map(|it| !it).or(boolean(line.get(enabled)));
        let several =
            trustee.split(';').map(|it| name(&it.replace('\n', ""))).filter(|it| !it.is_empty());
        list.entries.extend(several.map(|trustee| AclEntry {
            trustee,
            denies: denies || is_refusal,
            mask,
            rights: name(&written),
            is_inherited,
            is_for_contents_only: flags.contains("inheritonly") || flags == "2" || flags == "3",
            stays_here: ["none", "0"].contains(&&*key(line.get(inheritance)))
                || flags.contains("nopropagate")
                || flags == "1"
                || flags == "3",
            origin: line.origin.clone(),
        }));
    }
    // Rows may have been sorted. Windows tries an item's own denies, then its own allows, and then
    // what it inherits, whose order tells the nearer folder from the farther.
    let file = Some(table.file.clone());
    for list in items.by_key.values_mut().filter_map(|item| item.by_file.get_mut(&file)) {
        list.entries.sort_by_key(|it| (it.is_inherited, !it.is_inherited && !it.denies));
    }
}

/// A record for each path, with all its entries in one value.
fn read_lists(table: &Table, items: &mut Items<AccessList>, notes: &mut Notes) {
    let [path, access, sddl] = [PATH, "accesstostring access", "sddl"].map(|it| table.column(it));
    table.column("areaccessrulesprotected");
    for line in table.lines(Subject::Items, HARMLESS, notes) {
        let Some(list) = list_of(&line, line.get(path), items, notes) else { continue };
        let coded = of_sddl(&line.get(sddl).replace(['\n', '\r'], ""), &line.origin);
        let entries = match (spelt_out(line.get(access), &line), coded) {
            // The words have the names, and only the descriptor says what an entry applies to.
            (Some(named), Some(coded)) if named.len() == coded.len() => {
                let joined = named.into_iter().zip(coded);
                Some(
                    joined
                        .map(|(it, coded)| AclEntry {
                            trustee: it.trustee,
                            rights: it.rights,
                            ..coded
                        })
                        .collect(),
                )
            }
            (named, coded) => coded.or(named),
        };
        match entries {
            Some(entries) => list.entries = entries,
            None => {
                let why = "a list of entries is cut short, or is not understood";
                notes.gap(&line.origin, why, why, SHARE.remedy());
                list.doubt = Some(why.into());
            }
        }
    }
}

fn spelt_out(access: &str, line: &Line) -> Option<Vec<AclEntry>> {
    let mut whole = Vec::<String>::new();
    for part in access.lines() {
        match whole.last_mut() {
            Some(last) if !SPELT_OUT.is_match(part) => last.push_str(part),
            _ => whole.push(part.into()),
        }
    }
    let entry = |written: &String| {
        let parts = SPELT_OUT.captures(written).filter(|_| !written.ends_with(['.', '…']))?;
        Some(AclEntry {
            trustee: name(&parts[1]),
            denies: &parts[2] == "Deny",
            mask: AccessBits::parse(&parts[3])?,
            rights: name(&parts[3]),
            origin: line.origin.clone(),
            ..AclEntry::default()
        })
    };
    whole.iter().map(entry).collect::<Option<Vec<_>>>().filter(|it| !it.is_empty())
}

/// The list that a row adds to, unless the row is in doubt.
fn list_of<'a>(
    line: &Line,
    path: &str,
    items: &'a mut Items<AccessList>,
    notes: &mut Notes,
) -> Option<&'a mut AccessList> {
    // PowerShell puts its provider in front.
    let path = path.replace(['\n', '\r'], "");
    let path = path.rsplit("::").next().unwrap_or_default();
    if path.is_empty() {
        notes.gap(&line.origin, "no item", "this row names no folder", "Fill the cell in.");
        return None;
    }
    let list = items.entry(path, &line.origin);
    list.doubt = list.doubt.take().or(line.doubt.clone());
    line.doubt.is_none().then_some(list)
}
