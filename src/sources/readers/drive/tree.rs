//! Files, folders and shared drives, and whose list of permissions decides each.

use rustc_hash::FxHashSet;
use serde::Deserialize;
use serde::de::IgnoredAny;
use smol_str::format_smolstr;

use super::copies::{Callers, Listing, reconcile};
use super::directory::Directory;
use super::kinds::{DRIVES, FILES, PERMISSIONS};
use super::permissions::Permission;
use crate::model::{Content, Doc, Name, Origin, Principal, Rule, caseless};
use crate::sources::import::{Batch, ById, Id, Intake, List, Time, admit, allow, unknown_writers};
use crate::support::Cancelled;

const FOLDER: &str = "application/vnd.google-apps.folder";

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    id: Id,
    name: Option<Name>,
    mime_type: Option<String>,
    #[serde(default)]
    parents: Vec<Name>,
    drive_id: Option<Name>,
    #[serde(default)]
    owners: Vec<Owner>,
    #[serde(default)]
    trashed: bool,
    modified_time: Option<Time>,
    web_view_link: Option<Name>,
    shortcut_details: Option<Shortcut>,
    inherited_permissions_disabled: Option<bool>,
    has_augmented_permissions: Option<bool>,
    #[serde(default)]
    permission_ids: Vec<IgnoredAny>,
    #[serde(default)]
    permissions: Vec<Permission>,
    label_info: Option<Labels>,
    /// The whole lists of other copies, where they differ from this one's.
    #[serde(skip)]
    rivals: Vec<(Vec<Permission>, Origin)>,
}

#[derive(Deserialize)]
struct Labels {
    #[serde(default)]
    labels: Vec<Label>,
}

#[derive(Deserialize)]
struct Label {
    id: Name,
    #[serde(default)]
    fields: ById<LabelField>,
}

#[derive(Deserialize)]
struct LabelField {
    #[serde(default)]
    selection: Vec<Name>,
    #[serde(default)]
    text: Vec<Name>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Owner {
    email_address: Option<Name>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Shortcut {
    target_id: Option<Name>,
}

#[derive(Deserialize)]
struct Drive {
    id: Id,
    name: Option<Name>,
    restrictions: Option<Restrictions>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Restrictions {
    drive_members_only: bool,
    domain_users_only: bool,
}

impl File {
    /// Somebody owns or manages every item, so an empty list is one that was withheld.
    fn has_whole_list(&self) -> bool {
        !self.permissions.is_empty() && self.permissions.len() >= self.permission_ids.len()
    }

    /// Drive gives a label and a choice by their ids, and a text as it was typed.
    fn labels(&self) -> Vec<Name> {
        let mut names = Vec::new();
        for label in self.label_info.iter().flat_map(|info| &info.labels) {
            let before = names.len();
            names.extend(
                label.fields.values().flat_map(|it| it.selection.iter().chain(&it.text)).cloned(),
            );
            names.extend((names.len() == before).then(|| label.id.clone()));
        }
        names
    }

    fn is_limited(&self) -> bool {
        self.inherited_permissions_disabled == Some(true)
    }

    fn is_folder(&self) -> bool {
        self.mime_type.as_deref() == Some(FOLDER)
    }
}

struct Tree<'a> {
    /// Shared drives are here too, as their own top folders.
    files: ById<(File, Origin)>,
    lists: ById<List<Permission>>,
    /// By shared drive, what it demands on top of a grant.
    conditions: ById<Vec<Rule>>,
    directory: &'a Directory,
    /// The folders whose readers another rule refers to.
    referred: Vec<Name>,
}

pub fn read(
    intake: &mut Intake,
    directory: &Directory,
    batch: &mut Batch,
) -> Result<(), Cancelled> {
    let lists = intake.lists(PERMISSIONS)?;
    let mut tree = Tree {
        files: ById::default(),
        lists,
        conditions: ById::default(),
        directory,
        referred: Vec::new(),
    };
    let mut flawed = ById::default();
    let (callers, mut owners) = (Callers::new(directory, batch), FxHashSet::default());
    if let Some(list) = intake.list_of_parts::<File>(FILES, |file| callers.is_named_by(file))? {
        batch.assume("External sharing is on, and no trust rule overrides a permission; these replies would not show either.");
        batch.assume("The files were listed with includePermissionsForView=published, without which a published view is not shown.");
        for part in list.entries.chunk_by(|a, b| a.1.file == b.1.file) {
            if callers.of(part[0].1.file.as_deref().unwrap_or_default()).is_none() {
                let named = part.iter().flat_map(|(file, _)| &file.owners);
                owners.extend(named.filter_map(|it| it.email_address.as_deref()).map(caseless));
            }
        }
        list.report_if_cut(
            batch,
            "GET /drive/v3/files, every page, until incompleteSearch is false",
        );
        tree.files.reserve(list.entries.len());
        list.entries.into_iter().for_each(|(file, origin)| tree.add(file, origin));
        flawed.extend(list.flawed);
    }
    tree.add_drives(intake.list(DRIVES)?, batch);
    let file_lists = intake.files_of(FILES);
    if !(file_lists.is_empty() && tree.files.is_empty() && tree.lists.is_empty()) {
        callers.report_unlisted(&file_lists, owners, batch);
    }
    let contents = tree.files.iter().filter(|(id, _)| !tree.conditions.contains_key(*id));
    let filled: FxHashSet<_> =
        contents.flat_map(|(_, (file, _))| file.drive_id.iter().chain(&file.parents)).collect();
    let bare = tree.conditions.keys().filter(|id| !filled.contains(id));
    callers.report_bare_drives(bare.map(|id| (id, tree.lists.get(id))), &file_lists, batch);
    // A copy in error may be the one that withholds access.
    tree.files.retain(|id, _| !flawed.contains_key(id));
    flawed.into_iter().for_each(|(id, problem)| batch.flawed_doc(id, problem));

    intake.progress.begin("Working out Drive permissions", tree.files.len())?;
    batch.docs.reserve(tree.files.len());
    for at in 0..tree.files.len() {
        let doc = tree.doc(at, batch);
        batch.docs.push(doc);
        intake.progress.advance(1)?;
    }
    let mut shared = FxHashSet::default();
    while let Some(id) = tree.referred.pop() {
        if let Some(at) = tree.files.get_index_of(&id).filter(|&at| shared.insert(at)) {
            let ways_in = tree
                .ways_in(at, &mut Vec::new(), batch)
                .unwrap_or_else(|| vec![tree.inherited(at, batch)]);
            let (folder, origin) = &tree.files[at];
            let note = format!("inherited from {}", folder.name.as_ref().unwrap_or(&id));
            batch.share(id, Rule::Any(ways_in).noted(note), origin);
        }
    }
    for (id, list) in tree.lists.iter().filter(|(id, _)| !tree.files.contains_key(*id)) {
        intake.warn_of_gap("stray", list.origin.warning(format!(
            "no exported file or shared drive has the id {id:?}; list that file, or save a permission list as permissions/<id>.json"
        )));
    }
    Ok(())
}

impl Tree<'_> {
    /// The copy that shows most is kept, with the whole lists of the others that differ from it.
    fn add(&mut self, file: File, origin: Origin) {
        let Some(kept) = self.files.get_mut(&file.id.0) else {
            self.files.insert(file.id.0.clone(), (file, origin));
            return;
        };
        let rank = |it: &File| (it.has_whole_list(), it.permissions.len(), !it.parents.is_empty());
        let mut other = (file, origin);
        if rank(&other.0) > rank(&kept.0) {
            std::mem::swap(kept, &mut other);
            kept.0.rivals = std::mem::take(&mut other.0.rivals);
        }
        let audiences =
            |list: &[Permission]| FxHashSet::from_iter(list.iter().map(Permission::audience));
        let (file, theirs) = (&mut kept.0, audiences(&other.0.permissions));
        let is_new = audiences(&file.permissions) != theirs
            && file.rivals.iter().all(|(list, _)| audiences(list) != theirs);
        if is_new && other.0.has_whole_list() {
            file.rivals.push((other.0.permissions, other.1));
        }
    }

    fn add_drives(&mut self, list: Option<List<Drive>>, batch: &mut Batch) {
        let mut drives = ById::default();
        for (file, origin) in self.files.values() {
            if let Some(id) = file.drive_id.as_ref().filter(|&id| !drives.contains_key(id)) {
                let drive = Drive { id: Id(id.clone()), name: None, restrictions: None };
                drives.insert(id.clone(), (drive, origin.clone()));
            }
        }
        drives.extend(
            list.into_iter()
                .flat_map(|list| list.entries)
                .map(|entry| (entry.0.id.0.clone(), entry)),
        );
        for (id, (drive, origin)) in drives {
            let mut conditions = Vec::new();
            if drive.restrictions.is_none() {
                // No restriction shuts out a colleague who is a member.
                let mut unaffected = vec![self.members(&id, "members only", |_| true, batch)];
                if self.directory.is_whole {
                    unaffected.push(self.directory.organisation(batch).into());
                }
                let unknown = batch.missing(
                    "the shared drive's restrictions are missing from the export",
                    "GET /drive/v3/drives?useDomainAdminAccess=true&fields=*, saved as drives.json",
                );
                conditions.push(Rule::Any(vec![Rule::All(unaffected), unknown]));
            }
            let restrictions = drive.restrictions.unwrap_or_default();
            if restrictions.drive_members_only {
                conditions.push(self.members(&id, "members only", |_| true, batch));
            }
            if restrictions.domain_users_only {
                let who = self.directory.organisation(batch);
                conditions.push(allow(who, "the shared drive is closed to outsiders", &origin));
            }
            self.conditions.insert(id.clone(), conditions);
            let top = File {
                id: drive.id,
                name: drive.name,
                mime_type: Some(FOLDER.into()),
                drive_id: Some(id.clone()),
                ..File::default()
            };
            self.files.insert(id, (top, origin));
        }
    }

    fn doc(&mut self, at: usize, batch: &mut Batch) -> Doc {
        let mut writers = Vec::new();
        let ways_in = self.ways_in(at, &mut writers, batch);
        let (file, origin) = &self.files[at];
        let mut doc = Doc {
            content: Content {
                title: file.name.clone(),
                links: file
                    .shortcut_details
                    .iter()
                    .filter_map(|shortcut| shortcut.target_id.clone())
                    .collect(),
                tags: file.trashed.then(|| "trashed".into()).into_iter().collect(),
                owner: file.owners.first().and_then(|owner| owner.email_address.clone()),
                labels: file.labels(),
                url: file.web_view_link.clone(),
                updated: file.modified_time.map(|time| time.0),
                ..Content::default()
            },
            parent: self.parent(file).cloned(),
            container: file.is_folder(),
            origin: origin.clone(),
            ..Doc::new(file.id.0.clone())
        };
        if file.shortcut_details.is_some() {
            batch.assume("A shortcut grants nothing on its target.");
        }
        if let Some(mut ways_in) = ways_in {
            let conditions = file.drive_id.as_ref().and_then(|drive| self.conditions.get(drive));
            let mut writers = Rule::Any(writers);
            if let Some(conditions) = conditions.filter(|conditions| !conditions.is_empty()) {
                writers = Rule::All([&[writers], &conditions[..]].concat());
                ways_in = vec![Rule::All([&[Rule::Any(ways_in)], &conditions[..]].concat())];
            }
            admit(&mut doc, ways_in);
            batch.let_write(&mut doc, writers);
        }
        doc
    }

    /// `None` if the item has exactly its folder's readers. Those who also edit go into `writers`.
    fn ways_in(
        &mut self,
        at: usize,
        writers: &mut Vec<Rule>,
        batch: &mut Batch,
    ) -> Option<Vec<Rule>> {
        let (file, origin) = &self.files[at];
        let id = &file.id.0;
        let (copies, is_whole) = self.copies(at);
        let mut ways_in = Vec::new();
        for (permission, origin, is_agreed) in reconcile(&copies) {
            let counts = !file.is_limited() || permission.survives_limit();
            let rule =
                counts.then(|| permission.rule(file.is_limited(), origin, self.directory, batch));
            match rule.flatten() {
                Some(rule) if !is_agreed => {
                    let request = format!(
                        "the lists of files again, and permissions/{id}.json if it is there, in place of the old ones"
                    );
                    let unknown = batch.missing("two copies of its permissions differ", request);
                    let rule = Rule::All(vec![rule, unknown]);
                    writers.extend(permission.for_writing(&rule));
                    ways_in.push(rule);
                }
                Some(rule) => {
                    writers.extend(permission.for_writing(&rule));
                    ways_in.push(rule);
                }
                None => {}
            }
        }
        if is_whole {
            return Some(ways_in);
        }

        let has_none_of_its_own =
            file.drive_id.is_some() && file.has_augmented_permissions == Some(false);
        let inherits = !file.is_limited() && self.parent(file).is_some();
        if inherits && file.is_folder() && file.inherited_permissions_disabled.is_none() {
            batch.assume("A folder whose record has no inheritedPermissionsDisabled field does not have limited access.");
        }
        if has_none_of_its_own && inherits {
            return None;
        }
        let owners = file.owners.iter().filter_map(|owner| owner.email_address.as_ref());
        let known = ways_in.len();
        ways_in
            .extend(owners.map(|owner| allow(Principal::User(caseless(owner)), "owner", origin)));
        if let Some(drive) = file.drive_id.as_ref().filter(|&drive| drive != id && !inherits) {
            // No limited folder shuts out a shared drive's managers.
            ways_in.push(self.members(drive, "managers", Permission::is_organizer, batch));
        }
        writers.extend_from_slice(&ways_in[known..]);
        if !(has_none_of_its_own && file.is_limited()) {
            writers.push(unknown_writers());
            ways_in.push(missing_permissions(id, batch));
        }
        if inherits {
            ways_in.push(self.inherited(at, batch));
        }
        Some(ways_in)
    }

    /// Every whole list of an item's permissions, and `true`; or else what there is of one.
    fn copies(&self, at: usize) -> (Vec<Listing<'_>>, bool) {
        fn placed<'a>(list: &'a [Permission], origin: &'a Origin) -> Listing<'a> {
            list.iter().map(|permission| (permission, origin)).collect()
        }
        let (file, origin) = &self.files[at];
        let list = self.lists.get(&file.id.0);
        let fetched: Listing = List::entries_of(list).collect();
        let mut whole = Vec::new();
        if file.has_whole_list() {
            whole.push(placed(&file.permissions, origin));
            whole.extend(file.rivals.iter().map(|(list, origin)| placed(list, origin)));
        }
        let is_short = whole.is_empty() && fetched.len() < file.permission_ids.len();
        if list.is_some_and(List::is_trusted) && !is_short {
            whole.insert(0, fetched);
        } else if whole.is_empty() {
            let is_longer = fetched.len() >= file.permissions.len();
            return (
                vec![if is_longer { fetched } else { placed(&file.permissions, origin) }],
                false,
            );
        }
        (whole, true)
    }

    fn inherited(&mut self, at: usize, batch: &mut Batch) -> Rule {
        let file = &self.files[at].0;
        if file.drive_id.is_none() {
            batch.assume("A My Drive item whose permissions were not exported is open to at least its folder's readers.");
        }
        let parent = self.parent(file).cloned();
        self.referred.extend(parent.clone());
        parent.map_or(Rule::Any(Vec::new()), Rule::Ref)
    }

    /// Those of a shared drive's members whom `counts` picks.
    fn members(
        &self,
        drive: &Name,
        which: &str,
        counts: fn(&Permission) -> bool,
        batch: &mut Batch,
    ) -> Rule {
        let id = format_smolstr!("{drive}/{which}");
        batch.shared(&id).unwrap_or_else(|| {
            let list = self.lists.get(drive);
            let picked = List::entries_of(list).filter(|(permission, _)| counts(permission));
            let mut ways_in: Vec<_> = picked
                .filter_map(|(permission, origin)| {
                    permission.rule(false, origin, self.directory, batch)
                })
                .collect();
            if !list.is_some_and(List::is_trusted) {
                ways_in.push(missing_permissions(drive, batch));
            }
            let origin = list.map(|list| list.origin.clone()).unwrap_or_default();
            batch.share(id, Rule::Any(ways_in).noted(format!("shared drive, {which}")), &origin)
        })
    }

    /// The top of a My Drive is never listed, so its items have no parent here.
    fn parent<'f>(&self, file: &'f File) -> Option<&'f Name> {
        file.parents.iter().find(|&parent| self.files.contains_key(parent))
    }
}

fn missing_permissions(id: &str, batch: &mut Batch) -> Rule {
    batch.missing(
        "its permissions are missing from the export",
        format!("GET /drive/v3/files/{id}/permissions?supportsAllDrives=true&includePermissionsForView=published&fields=*, saved as permissions/{id}.json"),
    )
}
