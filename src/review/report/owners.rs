//! A CSV for each owner: the open findings on their items, as a list to work through.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::Report;
use crate::model::ItemIx;
use crate::review::findings::{Finding, Kind};
use crate::support::atomic;
use crate::support::text::csv_cell;

const HEADER: [&str; 9] =
    ["owner", "item", "title", "url", "severity", "kind", "finding", "message", "fix"];
const LONGEST_NAME: usize = 80;

/// Returns the paths of the lists.
pub fn write_for_owners(report: &Report, folder: &Path) -> io::Result<Vec<PathBuf>> {
    let (kb, policy) = (report.world.snapshot.kb(), report.world.snapshot.policy());
    let owners = policy.fold_down(|doc, above: Option<&Option<_>>| {
        kb.doc(doc).content.owner.as_ref().or(above.copied().flatten())
    });
    let mut by_owner: BTreeMap<_, Vec<(&Finding, ItemIx)>> = BTreeMap::new();
    // A person's unusual access is for their manager, not for the owner of each thing they see.
    for finding in report.review.open().filter(|finding| finding.kind != Kind::UnusualAccess) {
        for item in finding.items.iter().filter_map(|id| kb.item_by_id(id)) {
            let owner = kb.doc_of(item).and_then(|doc| owners[doc.index()]);
            by_owner.entry(owner).or_default().push((finding, item));
        }
    }
    std::fs::create_dir_all(folder)
        .map_err(|error| io::Error::other(format!("cannot make {}: {error}", folder.display())))?;
    let (mut taken, mut paths) = (FxHashSet::default(), Vec::new());
    for (number, (owner, rows)) in (1..).zip(by_owner) {
        let owner = match owner {
            None => "no owner".into(),
            Some(owner) if report.options.anonymise && report.aliases.of_user(owner) == *owner => {
                format!("Owner {number}")
            }
            Some(owner) => report.aliases.of_user(owner),
        };
        let path = folder.join(file_name(&owner, &mut taken));
        atomic::write_file(&path, |out| {
            // Without this mark, Excel misreads anything beyond ASCII.
            out.write_all("\u{feff}".as_bytes())?;
            let mut table = csv::Writer::from_writer(out);
            table.write_record(HEADER)?;
            for (finding, item) in rows {
                let url = kb.doc_of(item).and_then(|doc| kb.doc(doc).content.url.as_deref());
                let (item, named) = (kb.item(item), |text: &str| report.aliases.apply(text));
                let url = url.filter(|_| !report.options.anonymise).unwrap_or_default();
                let row = [
                    &owner,
                    &named(item.id()),
                    &named(item.label()),
                    url,
                    finding.severity.name(),
                    finding.kind.name(),
                    &finding.id,
                    &named(&finding.message),
                    &named(&finding.fix),
                ];
                table.write_record(row.map(|cell| csv_cell(cell).into_owned()))?;
            }
            table.flush()
        })?;
        paths.push(path);
    }
    Ok(paths)
}

/// Stays inside the folder whatever the owner is called, and differs from every name in `taken`.
fn file_name(owner: &str, taken: &mut FxHashSet<String>) -> String {
    let safe = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '-' };
    let stem: String = owner.chars().take(LONGEST_NAME).map(safe).collect();
    let mut name = format!("owner-{stem}.csv");
    if !taken.insert(name.clone()) {
        name = format!("owner-{stem}_{}.csv", taken.len());
        taken.insert(name.clone());
    }
    name
}
