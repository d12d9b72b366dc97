//! A CSV for each owner: the open findings on their items, as a list to work through.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::Report;
use super::folder::ListFolder;
use crate::model::{ItemIx, Name, Principal};
use crate::review::Level;
use crate::review::findings::{Finding, Kind};
use crate::review::reach::Who;
use crate::sources::steps::Change;
use crate::support::text::csv_cell;

const HEADER: [&str; 13] = [
    "owner", "item", "title", "url", "severity", "kind", "finding", "message", "fix", "name",
    "email", "source", "steps",
];
const INDEX: [&str; 7] = ["owner", "name", "email", "items", "high", "list", "note"];
const LONGEST_NAME: usize = 80;

/// Returns the paths written, and those of earlier lists that were kept because someone edited them.
pub fn write_for_owners(report: &Report, path: &Path) -> io::Result<[Vec<PathBuf>; 2]> {
    let (kb, policy) = (report.world.kb(), report.world.snapshot.policy());
    let described = policy.fold_down(|doc, above: Option<&[Option<&Name>; 2]>| {
        let (content, [owner, source]) = (&kb.doc(doc).content, above.copied().unwrap_or_default());
        [content.owner.as_ref().or(owner), content.source.as_ref().or(source)]
    });
    let described = |item| kb.doc_of(item).map_or([None; 2], |doc| described[doc.index()]);
    let (mut users, mut by_owner) =
        (FxHashMap::default(), BTreeMap::<_, Vec<(&Finding, ItemIx)>>::new());
    // What one person sees is for their manager, not for the owner of each thing they see.
    let is_for_owners = |it: &&Finding| !matches!(it.kind, Kind::UnusualAccess | Kind::WideGuest);
    for finding in report.review.open().filter(is_for_owners) {
        for item in finding.item_ixs(kb) {
            let owner = described(item)[0].map(|owner| {
                let user = users
                    .entry(owner)
                    .or_insert_with(|| policy.user_named(&Principal::User(owner.clone())));
                (user.map_or(owner, |user| &kb.user(user).id), *user)
            });
            by_owner.entry(owner).or_default().push((finding, item));
        }
    }
    let (mut folder, mut taken, mut index) =
        (ListFolder::open(path)?, FxHashSet::default(), Vec::new());
    let is_open = !report.options.anonymise;
    for (owner, rows) in by_owner {
        let user = owner.and_then(|it| it.1).filter(|_| is_open).map(|user| kb.user(user));
        let owner = owner.map_or("no owner".into(), |it| report.aliases.of_user(it.0));
        let name = user.and_then(|it| it.name.as_deref()).unwrap_or_default();
        let email = user
            .and_then(|it| it.email.as_deref())
            .or(owner.contains('@').then_some(&*owner))
            .unwrap_or_default();
        let row = |&(finding, item): &(&Finding, ItemIx)| {
            let url = kb.doc_of(item).and_then(|doc| kb.doc(doc).content.url.as_deref());
            let (source, named) =
                (described(item)[1].map(Name::as_str), |text: &str| report.aliases.apply(text));
            [
                owner.clone(),
                named(kb.item(item).id()),
                named(report.classes.title(kb, item)),
                url.filter(|_| is_open).unwrap_or_default().into(),
                finding.severity.name().into(),
                finding.kind.name().into(),
                finding.id.clone(),
                named(&finding.message),
                named(&finding.fix),
                name.into(),
                email.into(),
                named(source.unwrap_or_default()),
                change_for(finding).and_then(|it| it.steps(source)).unwrap_or_default().into(),
            ]
        };
        let list =
            folder.write(&file_stem(&owner, &mut taken), &table(HEADER, rows.iter().map(row))?)?;
        let items = |least: Level| {
            FxHashSet::from_iter(rows.iter().filter(|it| it.0.severity >= least).map(|it| it.1))
                .len()
        };
        let [all, high] = [Level::Low, Level::High].map(|it| items(it).to_string());
        index.push([owner.clone(), name.into(), email.into(), all, high, list, String::new()]);
    }
    let kept = folder.remove_stale(|name| name.starts_with("owner-") && name.ends_with(".csv"))?;
    for name in kept.iter().filter(|_| is_open) {
        let note = "Out of date: it is from an earlier review, and was kept because it was edited.";
        index.push(["", "", "", "", "", name, note].map(String::from));
    }
    folder.write("index", &table(INDEX, index)?)?;
    Ok([folder.close()?, kept.iter().map(|name| path.join(name)).collect()])
}

fn change_for(finding: &Finding) -> Option<Change> {
    use Kind::*;
    match finding.kind {
        Outsiders if finding.who != Some(Who::Outsiders) => Some(Change::RemoveLink),
        ByLink | PublicLink => Some(Change::RemoveLink),
        CompanyWide | BeyondNeed | Outsiders | OpenedWider | WiderThanFolder | DeactivatedGrant
        | DeadGrant => Some(Change::RemoveGrant),
        OpenToEdit => Some(Change::MakeReadOnly),
        _ => None,
    }
}

fn table<const N: usize>(
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> io::Result<Vec<u8>> {
    // Without this mark, Excel misreads anything beyond ASCII.
    let mut table = csv::Writer::from_writer(Vec::from("\u{feff}"));
    table.write_record(header)?;
    for row in rows {
        table.write_record(row.iter().map(|cell| csv_cell(cell).into_owned()))?;
    }
    table.into_inner().map_err(|error| error.into_error())
}

/// Stays inside the folder whatever the owner is called, and differs from every one in `taken`.
fn file_stem(owner: &str, taken: &mut FxHashSet<String>) -> String {
    let safe = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '-' };
    let plain: String = owner.chars().take(LONGEST_NAME).map(safe).collect();
    let mut stem = format!("owner-{plain}");
    if !taken.insert(stem.clone()) {
        stem = format!("{stem}_{}", taken.len());
        taken.insert(stem.clone());
    }
    stem
}
