//! Each user's own files and each shared drive, listed once, and the permissions that a file's
//! record does not carry.

use std::collections::{BTreeMap, VecDeque};

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::api::{Delegation, next_page};
use crate::sources::fetch::error::FetchError;
use crate::sources::fetch::fetcher::{Fetcher, pages_at};
use crate::sources::fetch::paging::{HIDDEN, WantedList, elements, escaped, file_name, text_of};
use crate::sources::fetch::session::Caller;
use crate::sources::fetch::texts::{self, LARGEST_DOCUMENT};
use crate::support::net::Call;

const FILES: &str = "pageSize=1000&includePermissionsForView=published&fields=kind,nextPageToken,incompleteSearch,files(id,name,mimeType,size,version,parents,driveId,owners(emailAddress),trashed,modifiedTime,webViewLink,shortcutDetails,inheritedPermissionsDisabled,hasAugmentedPermissions,permissionIds,permissions)";
const PERMISSIONS: &str = "supportsAllDrives=true&pageSize=100&fields=*";
const FOLDER: &str = "application/vnd.google-apps.folder";
/// With fewer lists of permissions than this, asking what has changed saves too little.
const WORTH_ASKING: usize = 10;
const MANAGERS_TRIED: usize = 3;

/// A user's own files, or a shared drive.
struct Place {
    /// The user's address, or the drive's id.
    id: String,
    /// A shared drive's.
    name: Option<String>,
}

/// A place whose files are saved.
struct Listed<'a> {
    place: &'a Place,
    caller: Caller,
    lists_needed: usize,
    texts_needed: usize,
}

/// By address, whether the account is active.
type Users = BTreeMap<String, bool>;

pub fn collect(
    fetcher: &Fetcher,
    delegation: &Delegation,
    admin: &Caller,
) -> Result<(), FetchError> {
    let user = |it: &Value| {
        let is_active = it["suspended"] != true && it["archived"] != true;
        let address = text_of(&it["primaryEmail"]).filter(|_| it["isGuestUser"] != true)?;
        Some((address.to_lowercase(), is_active))
    };
    let users = Users::from_iter(fetcher.picked("users.json", "/users", user)?);
    let url = admin.url("/drives?useDomainAdminAccess=true&pageSize=100&fields=kind,nextPageToken,drives(id,name,restrictions)");
    fetcher.require(admin, &WantedList::new("the shared drives", "drives.json", url, next_page))?;
    let drive = |it: &Value| {
        Some(Place {
            id: text_of(&it["id"])?,
            name: Some(text_of(&it["name"]).unwrap_or_default()),
        })
    };
    let mut places = fetcher.picked("drives.json", "/drives", drive)?;
    places.extend(users.keys().map(|address| Place { id: address.clone(), name: None }));
    let only = &fetcher.settings.only;
    if let Some(stray) = only.iter().find(|name| !places.iter().any(|it| it.is_called(name))) {
        return Err(FetchError::Choice(format!("no shared drive or user is called {stray:?}")));
    }
    places.retain(|place| only.is_empty() || only.iter().any(|name| place.is_called(name)));
    fetcher.assume("Files that outsiders own and share with your people were not listed.");

    let listed =
        fetcher.each("Listing each drive's files", &Vec::from_iter(&places), |&place| {
            let caller = match place.name {
                Some(_) => list_shared_drive(fetcher, delegation, admin, place, &users)?,
                None => list_own_files(fetcher, delegation, place)?,
            };
            caller.map(|caller| Listed::counting(fetcher, place, caller)).transpose()
        })?;
    let listed: Vec<_> = listed.into_iter().flatten().collect();
    let lists = listed.iter().map(|it| it.lists_needed + 1).sum();
    fetcher.progress().begin("Fetching permissions", lists)?;
    fetcher.each_step(&listed, |it| it.fetch_permissions(fetcher))?;
    let texts = listed.iter().map(|it| it.texts_needed + 1).sum();
    fetcher.progress().begin("Fetching text", texts)?;
    fetcher.each_step(&listed, |it| it.fetch_texts(fetcher)).map(drop)
}

fn list_own_files(
    fetcher: &Fetcher,
    delegation: &Delegation,
    user: &Place,
) -> Result<Option<Caller>, FetchError> {
    let caller = delegation.drive(&user.id);
    let url = caller.url(&format!("/files?corpora=user&q={}&{FILES}", escaped("'me' in owners")));
    let wanted = WantedList {
        remedy: "Turn on Drive for this account, or move its files to someone else, and fetch again.",
        partial_if: Some("incompleteSearch"),
        ..WantedList::new(format!("the files of {}", user.id), user.file(), url, next_page)
    };
    match fetcher.save(&caller, &wanted) {
        // Many accounts in a row may be closed, which is no outage.
        Err(error) if error.status() == Some(401) => {
            fetcher.note_success();
            fetcher.settle(&wanted, Err(error))
        }
        saved => fetcher.settle(&wanted, saved),
    }
    .map(|is_there| is_there.then_some(caller))
}

/// An admin sees a drive's members and not its files, so those are listed as one of its managers.
fn list_shared_drive(
    fetcher: &Fetcher,
    delegation: &Delegation,
    admin: &Caller,
    drive: &Place,
    users: &Users,
) -> Result<Option<Caller>, FetchError> {
    let (id, title) = (escaped(&drive.id), drive.title());
    let url =
        admin.url(&format!("/files/{id}/permissions?useDomainAdminAccess=true&{PERMISSIONS}"));
    let members = permissions_file(&drive.id);
    fetcher.list(
        admin,
        &WantedList::new(format!("the members of {title}"), &members, url, next_page),
    )?;
    let remedy = "Make one of your active users a manager of it, and fetch again.";
    let mut candidates = active_members(fetcher, &members, users, |role| role == "organizer")?;
    if candidates.is_empty() {
        candidates = active_members(fetcher, &members, users, |_| true)?;
        let what = match candidates.is_empty() {
            true => format!("the files of {title}"),
            false => format!("the files in limited folders of {title}"),
        };
        fetcher.gap(&what, "none of your active users manages it", remedy);
    }
    let query =
        format!("corpora=drive&driveId={id}&includeItemsFromAllDrives=true&supportsAllDrives=true");
    let url = admin.url(&format!("/files?{query}&{FILES}"));
    let wanted = WantedList {
        remedy,
        partial_if: Some("incompleteSearch"),
        ..WantedList::new(format!("the files of {title}"), drive.file(), url, next_page)
    };
    for (at, user) in candidates.iter().enumerate() {
        let caller = delegation.drive(user);
        let saved = caller.pass(fetcher.session).and_then(|_| fetcher.save(&caller, &wanted));
        let is_refused = saved.as_ref().is_err_and(|it| matches!(it.status(), Some(400..=404)));
        if !is_refused || at + 1 == candidates.len() {
            return Ok(fetcher.settle(&wanted, saved)?.then_some(caller));
        }
    }
    Ok(None)
}

/// A few of those who hold such a role in a drive, by themselves or through groups.
fn active_members(
    fetcher: &Fetcher,
    permissions: &str,
    users: &Users,
    counts: fn(&str) -> bool,
) -> Result<Vec<String>, FetchError> {
    let holder = |it: &Value| {
        text_of(&it["emailAddress"]).filter(|_| it["role"].as_str().is_some_and(counts))
    };
    let mut pending = VecDeque::from(fetcher.picked(permissions, "/permissions", holder)?);
    let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
    while let Some(address) = pending.pop_front().filter(|_| found.len() < MANAGERS_TRIED) {
        let address = address.to_lowercase();
        match users.get(&address) {
            _ if !seen.insert(address.clone()) => {}
            Some(is_active) => found.extend(is_active.then_some(address)),
            None => {
                let group = format!("members/{}.json", file_name(&address));
                pending.extend(fetcher.picked(&group, "/members", |it| text_of(&it["email"]))?);
            }
        }
    }
    Ok(found)
}

fn permissions_file(id: &str) -> String {
    format!("permissions/{}.json", file_name(id))
}

/// A shared drive's items never carry their permissions, and most have only their folder's.
fn needs_list(file: &Value) -> bool {
    let carried = elements(&file["permissions"]).len();
    let is_whole = carried > 0 && carried >= elements(&file["permissionIds"]).len();
    !is_whole && (file["driveId"].is_null() || file["hasAugmentedPermissions"] != false)
}

/// The end of the address that gives a file's words, and the form that they come in.
fn download_of(file: &Value) -> Option<(&'static str, &'static str)> {
    match file["mimeType"].as_str()?.strip_prefix("application/vnd.google-apps.") {
        Some("document" | "presentation") => Some(("/export?mimeType=text/plain", "txt")),
        Some("spreadsheet") => Some(("/export?mimeType=text/csv", "txt")),
        Some(_) => None,
        None if text_of(&file["size"])?.parse::<u64>().ok()? > LARGEST_DOCUMENT => None,
        None => {
            Some(("?alt=media&supportsAllDrives=true", texts::form_of(file["name"].as_str()?)?))
        }
    }
}

impl Place {
    fn is_called(&self, name: &str) -> bool {
        self.id.eq_ignore_ascii_case(name)
            || self.name.as_ref().is_some_and(|own| own.to_lowercase() == name.to_lowercase())
    }

    fn title(&self) -> String {
        format!("the shared drive {} ({})", self.name.as_deref().unwrap_or_default(), self.id)
    }

    fn file(&self) -> String {
        format!("files/{}.json", file_name(&self.id))
    }
}

impl<'a> Listed<'a> {
    fn counting(fetcher: &Fetcher, place: &'a Place, caller: Caller) -> Result<Self, FetchError> {
        let mut listed = Self { place, caller, lists_needed: 0, texts_needed: 0 };
        for page in fetcher.pages(&place.file()) {
            for file in elements(&page?["files"]) {
                listed.lists_needed += usize::from(needs_list(file));
                listed.texts_needed +=
                    usize::from(fetcher.settings.text && download_of(file).is_some());
            }
        }
        Ok(listed)
    }

    fn each_file(
        &self,
        fetcher: &Fetcher,
        is_wanted: fn(&Value) -> bool,
        work: impl Fn(&str, &Value) -> Result<(), FetchError> + Sync,
    ) -> Result<(), FetchError> {
        fetcher.pages(&self.place.file()).try_for_each(|page| {
            let page = page?;
            let files: Vec<_> =
                elements(&page["files"]).iter().filter(|it| is_wanted(it)).collect();
            let one = |file: &&Value| file["id"].as_str().map_or(Ok(()), |id| work(id, file));
            fetcher.each_step(&files, one).map(drop)
        })
    }

    fn fetch_permissions(&self, fetcher: &Fetcher) -> Result<(), FetchError> {
        if self.lists_needed == 0 {
            return Ok(());
        }
        let changed = self.changed(fetcher)?;
        self.each_file(fetcher, needs_list, |id, record| {
            let file = permissions_file(id);
            if changed.as_ref().is_some_and(|it| !it.contains(id))
                && fetcher.staging.carry(&file)?
            {
                return Ok(());
            }
            let path = format!(
                "/files/{}/permissions?includePermissionsForView=published&{PERMISSIONS}",
                escaped(id)
            );
            let what = format!(
                "the permissions of {} ({id})",
                record["name"].as_str().unwrap_or_default()
            );
            let wanted = WantedList::new(what, file, self.caller.url(&path), next_page);
            fetcher.list(&self.caller, &wanted).map(drop)
        })
    }

    /// The items of a shared drive that have changed since the last export. `None` if any may
    /// have: a change to a folder or to the drive is not sure to be reported for what lies below.
    fn changed(&self, fetcher: &Fetcher) -> Result<Option<FxHashSet<String>>, FetchError> {
        if self.place.name.is_none() || self.lists_needed < WORTH_ASKING {
            return Ok(None);
        }
        let query = format!("driveId={}&supportsAllDrives=true", escaped(&self.place.id));
        let [start, changes] = ["start", "changes"]
            .map(|folder| format!("{HIDDEN}/{folder}/{}.json", file_name(&self.place.id)));
        let fetch = |file: &str, path: String| {
            let wanted = WantedList::new("", file, self.caller.url(&path), next_page);
            fetcher.survive(fetcher.save(&self.caller, &wanted)).map(|failure| failure.is_none())
        };
        // A mark that is taken after some permissions were fetched would vouch for them wrongly.
        let tried = format!("{start}.tried");
        if !fetcher.staging.has(&tried) {
            fetch(&start, format!("/changes/startPageToken?{query}"))?;
            fetcher.staging.write(&tried, b"")?;
        }
        let earlier = fetcher.staging.earlier(&start).and_then(|it| pages_at(&it).next()?.ok());
        let Some(token) = earlier.and_then(|it| text_of(&it["startPageToken"])) else {
            return Ok(None);
        };
        let path = format!(
            "/changes?{query}&includeItemsFromAllDrives=true&includeRemoved=true&pageSize=1000&fields=kind,nextPageToken,newStartPageToken,changes(changeType,fileId,file(mimeType))&pageToken={}",
            escaped(&token)
        );
        if !fetcher.staging.is_unchanged(&permissions_file(&self.place.id))
            || !fetch(&changes, path)?
        {
            return Ok(None);
        }
        let item = |it: &Value| {
            let is_plain = it["changeType"] == "file" && it["file"]["mimeType"] != FOLDER;
            Some(text_of(&it["fileId"]).filter(|_| is_plain))
        };
        Ok(fetcher.picked(&changes, "/changes", item)?.into_iter().collect())
    }

    fn fetch_texts(&self, fetcher: &Fetcher) -> Result<(), FetchError> {
        if self.texts_needed == 0 {
            return Ok(());
        }
        self.each_file(
            fetcher,
            |file| download_of(file).is_some(),
            |id, file| {
                let Some((end, form)) = download_of(file) else { return Ok(()) };
                texts::save(
                    fetcher,
                    id,
                    &text_of(&file["version"]).unwrap_or_default(),
                    form,
                    || {
                        let url = self.caller.url(&format!("/files/{}{end}", escaped(id)));
                        let response =
                            fetcher.session.send(&self.caller, Call { url, ..Call::default() })?;
                        response.check()?;
                        Ok(response.body)
                    },
                )
            },
        )
    }
}
