//! Each user lists the files that they see, so a file may come several times, or not at all.

use rustc_hash::{FxHashMap, FxHashSet};

use super::directory::{Directory, is_own};
use super::permissions::Permission;
use crate::model::{Name, Origin, caseless};
use crate::sources::File;
use crate::sources::import::file_names::{folder_name, subject_of};
use crate::sources::import::{Batch, List};

/// One whole list of an item's permissions.
pub type Listing<'a> = Vec<(&'a Permission, &'a Origin)>;

/// The permissions of every copy, each once, and whether all copies have it.
pub fn reconcile<'a>(copies: &[Listing<'a>]) -> Vec<(&'a Permission, &'a Origin, bool)> {
    let audiences =
        |copy: &Listing| -> FxHashSet<_> { copy.iter().map(|it| it.0.audience()).collect() };
    let others: Vec<_> =
        if copies.len() > 1 { copies.iter().map(audiences).collect() } else { Vec::new() };
    let mut all = Vec::new();
    for (at, copy) in copies.iter().enumerate() {
        for &(permission, origin) in copy {
            let has_it = |other: &FxHashSet<_>| other.contains(&permission.audience());
            if permission.is_for_a_view() {
                all.push((permission, origin, true));
            } else if !others.iter().take(at).any(has_it) {
                all.push((permission, origin, others.iter().all(has_it)));
            }
        }
    }
    all
}

/// Finds the user whom the name of a file list, or of its folder, stands for.
pub struct Callers {
    /// A user's id, by each of their addresses, the part before its `@`, and their directory id.
    by_name: FxHashMap<Name, Option<Name>>,
}

impl Callers {
    pub fn new(directory: &Directory, batch: &Batch) -> Self {
        let mut by_name = FxHashMap::<_, Option<Name>>::default();
        for account in batch.accounts.values().filter(|account| is_own(account)) {
            let locals = account.addresses.iter().filter_map(|it| it.split('@').next());
            let in_file_names = account.addresses.iter().map(|it| it.replace('@', "_").into());
            for name in locals.map(Name::from).chain(in_file_names).chain(account.addresses.clone())
            {
                let holder = by_name.entry(name).or_insert_with(|| Some(account.id.clone()));
                holder.take_if(|holder| *holder != account.id);
            }
        }
        let ids = directory.user_addresses.iter();
        by_name.extend(ids.map(|(id, address)| (id.clone(), Some(address.clone()))));
        Self { by_name }
    }

    /// Whether the file's whole name is a user's, though it may end in a number.
    pub fn is_named_by(&self, file: &str) -> bool {
        self.by_name.contains_key(&caseless(subject_of(file).id))
    }

    pub fn of(&self, file: &str) -> Option<&Name> {
        let subject = subject_of(file);
        // `ana2.json` may be another user's, while `ana-2.json` is a page.
        let series = subject.series();
        let is_page = subject.id[series.len()..].starts_with(['-', '_', ' ']);
        let names = [subject.id, if is_page { &series } else { "" }, folder_name(file)];
        names.into_iter().find_map(|name| self.by_name.get(&caseless(name)))?.as_ref()
    }

    /// Records a gap for each of the shared drives that no file is in, unless it or one of its
    /// members has a saved reply of their own. GAM lists only what a user owns.
    pub fn report_bare_drives<'a>(
        &self,
        drives: impl Iterator<Item = (&'a Name, Option<&'a List<Permission>>)>,
        lists: &[&File],
        batch: &mut Batch,
    ) {
        let replies = lists.iter().filter(|file| file.extension() == "json");
        let listed: FxHashSet<_> =
            replies.map(|it| self.of(&it.name).map_or(subject_of(&it.name).id, |id| id)).collect();
        for (id, members) in drives {
            let members = List::entries_of(members).filter_map(|(it, _)| it.address());
            if !members.chain([id.clone()]).any(|it| listed.contains(&*it)) {
                batch.items_missing(
                    "a shared drive's files were never listed, so some items may not be here at all",
                    format!("GET /drive/v3/files?corpora=drive&driveId={id}&includeItemsFromAllDrives=true&supportsAllDrives=true as one of its members, saved as files/{id}.json"),
                );
            }
        }
    }

    /// Records a gap for each live user who has no list. `owners` own the files of the lists that
    /// are named for nobody.
    pub fn report_unlisted(&self, lists: &[&File], owners: FxHashSet<Name>, batch: &mut Batch) {
        if !owners.is_empty() {
            batch.assume("A list of files that is named for no user holds all the files of those who own one in it.");
        }
        let mut listed = owners;
        listed.extend(lists.iter().filter_map(|file| self.of(&file.name)).cloned());
        let unlisted = batch.accounts.values().filter(|it| is_own(it) && !listed.contains(&it.id));
        let unlisted: Vec<_> = unlisted.map(|it| (it.id.clone(), it.active)).collect();
        for (user, is_active) in unlisted {
            if is_active {
                batch.items_missing(
                    "a user's files were never listed, so some items may not be here at all",
                    format!("GET /drive/v3/files as {user}, saved as files/{user}.json"),
                );
            } else {
                batch.assume("Nobody can list files as a suspended user, so theirs are here only if another user sees them.");
            }
        }
    }
}
