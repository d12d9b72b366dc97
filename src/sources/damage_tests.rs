//! No damage to any fixture makes a cell visible while the outcome stays clear.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::Files;
use crate::model::Name;
use crate::support::Progress;
use crate::testing::{compile, fixture_path, now};
use crate::view::Snapshot;

const FIXTURES: &str = "starter kestrel enterprise chunks project.kg sources/files sources/scim \
    sources/ldif sources/elastic sources/who-has-what.csv exports/drive exports/microsoft365 \
    exports/slack exports/confluence exports/jira exports/salesforce";

/// Each field, and names that another system might give it.
const RENAMES: [(&str, &str); 12] = [
    ("deny", "blocked_for keep_out x"),
    ("active", "enabled in_use_status"),
    ("confidential", "is_confidential restricted"),
    ("expires", "valid_until ends"),
    ("effective", "valid_from"),
    ("inherit", "inherits"),
    ("parent", "parent_folder"),
    ("members", "people"),
    ("groups", "member_of circles"),
    ("deleted", "is_removed"),
    ("Permission", "Kind"),
    ("IsActive", "Enabled"),
];

type Texts = Vec<(String, String)>;

struct Damage {
    what: String,
    /// `None` if the file is dropped.
    text: Option<String>,
    /// It says of every row that there is no access.
    denies_all: bool,
}

fn open(files: &Texts) -> Option<Snapshot> {
    let files: Vec<_> = files.iter().map(|(name, text)| (name.as_str(), text)).collect();
    super::read(&Files::in_memory(&files), &Progress::default()).ok().map(compile)
}

/// By the ids and at the date of `sound`.
fn visible(snapshot: &Snapshot, sound: &Snapshot) -> BTreeSet<(Name, Name)> {
    let (kb, mut cells) = (snapshot.kb(), BTreeSet::new());
    for user in kb.user_ixs() {
        let Ok(same) = sound.kb().find_user(&kb.user(user).id) else { continue };
        let mask = snapshot.policy().mask(user, now(sound));
        let items = mask.iter().map(|item| kb.item(item).id());
        let known = items.filter(|id| sound.kb().item_by_id(id).is_some());
        cells.extend(known.map(|id| (sound.kb().user(same).id.clone(), id.clone())));
    }
    cells
}

fn damages(name: &str, text: &str, rng: &mut fastrand::Rng) -> Vec<Damage> {
    let damage = |what: String, text| Damage { what, text, denies_all: false };
    let mut all =
        vec![damage("dropped".into(), None), damage("emptied".into(), Some(String::new()))];
    let (stem, form) = name.rsplit_once('.').unwrap_or_default();
    let (header, rows) = text.split_once('\n').unwrap_or_default();
    for (field, others) in RENAMES {
        for other in others.split(' ') {
            let renamed = match form {
                "csv" => format!("{}\n{rows}", header.replace(field, other)),
                "jsonl" => text.replace(&format!("\"{field}\":"), &format!("\"{other}\":")),
                "md" => text.replace(&format!("\n{field}:"), &format!("\n{other}:")),
                _ => continue,
            };
            all.extend(
                (renamed != text).then(|| damage(format!("{field} as {other}"), Some(renamed))),
            );
        }
    }
    let added = match stem {
        "users" | "who-has-what" => &[("status", "revoked"), ("hr_flag", "terminated")][..],
        "docs" | "permissions" => &[("effect", "deny"), ("outcome", "denied")],
        _ => &[],
    };
    for (column, value) in added {
        let longer = |line: &str| match form {
            "csv" => format!("{},{line}\n", if line == header { column } else { value }),
            _ => line.replacen('{', &format!("{{\"{column}\": \"{value}\", "), 1) + "\n",
        };
        let text = Some(text.lines().map(longer).collect());
        all.extend(matches!(form, "csv" | "jsonl").then(|| Damage {
            what: format!("with {column}"),
            text,
            denies_all: true,
        }));
    }
    // A cut at the end of a record, or in the last cell of a row, cannot be told.
    let can_be_told = |&at: &usize| {
        let (before, rest) = (&text[..at], text[at..].lines().next().unwrap_or_default());
        match form {
            "json" => !text[at..].trim().is_empty(),
            "jsonl" => !before.ends_with('\n') && !rest.trim().is_empty(),
            "csv" => before.contains('\n') && !before.ends_with('\n') && rest.contains(','),
            _ => false,
        }
    };
    let places = (0..20).map(|_| text.floor_char_boundary(rng.usize(..=text.len())));
    all.extend(
        places
            .filter(can_be_told)
            .take(3)
            .map(|at| damage(format!("cut at {at}"), Some(text[..at].into()))),
    );
    all
}

fn faults_of(fixture: &str) -> Vec<String> {
    let files = Files::at(&fixture_path(fixture)).unwrap();
    let texts: Texts =
        files.all().iter().map(|it| (it.name.to_string(), it.text().unwrap())).collect();
    let sound = open(&texts).unwrap();
    let allowed = visible(&sound, &sound);
    // The gaps that the fixture has anyway count as accepted, or they would excuse everything.
    let known: BTreeSet<_> = sound.policy().gaps().iter().map(|gap| &gap.id).collect();
    let of_file = |(at, (name, text)): (usize, &(String, String))| -> Vec<String> {
        let fault = |damage: Damage| {
            let mut texts = texts.clone();
            match damage.text {
                Some(text) => texts[at].1 = text,
                None => drop(texts.remove(at)),
            }
            let snapshot = open(&texts)?;
            let is_clear = snapshot
                .policy()
                .gaps()
                .iter()
                .all(|gap| !gap.fails_check() || known.contains(&gap.id));
            let cells = is_clear.then(|| visible(&snapshot, &sound))?;
            let opened =
                cells.into_iter().find(|cell| damage.denies_all || !allowed.contains(cell))?;
            Some(format!("{fixture}/{name} {}: {opened:?}", damage.what))
        };
        damages(name, text, &mut fastrand::Rng::with_seed(at as u64))
            .into_iter()
            .filter_map(fault)
            .collect()
    };
    texts.par_iter().enumerate().flat_map(of_file).collect()
}

#[test]
fn no_damage_opens_a_cell_and_stays_clear() {
    let faults: Vec<_> = FIXTURES.split_whitespace().flat_map(faults_of).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
