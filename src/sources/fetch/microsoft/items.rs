//! Each library's items, and the permissions of those that do not only inherit.
//!
//! A later fetch adds the changes to the saved delta, in which an item's last copy wins.

use std::hash::BuildHasher;
use std::sync::Mutex;

use rustc_hash::{FxBuildHasher, FxHashMap};
use serde_json::Value;

use super::api::{Application, next_page};
use super::groups::NamedGroups;
use super::sites::Library;
use crate::sources::fetch::error::FetchError;
use crate::sources::fetch::fetcher::{Fetcher, pages_at};
use crate::sources::fetch::paging::{
    Cursor, Following, WantedList, elements, escaped, file_name, text_of,
};
use crate::sources::fetch::session::{Caller, locked};
use crate::sources::fetch::texts::{self, LARGEST_DOCUMENT};
use crate::support::net::Call;

const FIELDS: &str =
    "id,name,webUrl,size,cTag,lastModifiedDateTime,parentReference,folder,file,root,deleted,shared";
/// Without the first, every item's permissions would have to be fetched.
const PREFER: &str = "hierarchicalsharing, deltashowremovedasdeleted, deltatraversepermissiongaps, deltashowsharingchanges";
const DELTA_LINK: &str = "@odata.deltaLink";
/// Each is a key to the item.
const LINK_KEYS: &[&str] = &["value.link.webUrl", "value.link.webHtml", "value.shareId"];

/// What one look through a library's saved delta has found.
struct Delta<'a> {
    library: &'a Library,
    /// The first page that came in this fetch.
    first_new_page: usize,
    /// The page and place of the last copy of each item that has changed since the first fetch.
    last_copies: FxHashMap<String, (usize, usize)>,
    /// Such a change reaches the items below, which the delta may not name.
    has_reshared_folder: bool,
    root: Option<Value>,
    lists_needed: usize,
    texts_needed: usize,
}

/// Gives the groups that each library's permissions name.
pub fn collect(
    fetcher: &Fetcher,
    application: &Application,
    libraries: &[Library],
) -> Result<Vec<NamedGroups>, FetchError> {
    let graph = &application.graph;
    let deltas =
        fetcher.each("Listing each library's items", &Vec::from_iter(libraries), |&it| {
            list(fetcher, graph, it)?;
            Delta::of(fetcher, it)
        })?;
    let lists = deltas.iter().map(|it| it.lists_needed + 1).sum();
    fetcher.progress().begin("Fetching permissions", lists)?;
    let named = fetcher.each_step(&deltas, |delta| delta.fetch_permissions(fetcher, graph))?;
    let texts = deltas.iter().map(|it| it.texts_needed + 1).sum();
    fetcher.progress().begin("Fetching text", texts)?;
    fetcher.each_step(&deltas, |delta| delta.fetch_texts(fetcher, application))?;
    Ok(named)
}

fn delta_file(library: &Library) -> String {
    format!("delta/{}.json", file_name(&library.id))
}

fn list(fetcher: &Fetcher, graph: &Caller, library: &Library) -> Result<bool, FetchError> {
    let file = delta_file(library);
    let earlier = fetcher.staging.earlier(&file).filter(|_| !fetcher.staging.has(&file));
    let last_page =
        earlier.and_then(|path| pages_at(&path).try_fold(None, |_, it| it.ok().map(Some))?);
    let path = format!("/drives/{}/root/delta?$select={FIELDS}&$top=999", escaped(&library.id));
    let what = format!("the items of {}", library.title);
    let wanted = WantedList {
        changes: last_page.and_then(|page| text_of(&page[DELTA_LINK])).map(Cursor::at),
        prefer: Some(PREFER),
        dropped: &["value.@microsoft.graph.downloadUrl", "value.@content.downloadUrl"],
        ..WantedList::new(what, file, graph.url(&path), next_of_delta)
    };
    fetcher.list(graph, &wanted)
}

/// A delta is whole only once it says where the next one starts.
fn next_of_delta(page: &Value, cursor: &Cursor) -> Following {
    match next_page(page, cursor)? {
        None if !page[DELTA_LINK].is_string() => Err(FetchError::Unexpected),
        next => Ok(next),
    }
}

fn has_own_permissions(item: &Value) -> bool {
    let is_top = !item["root"].is_null() || item["parentReference"]["id"].is_null();
    item["deleted"].is_null() && (is_top || !item["shared"].is_null())
}

fn form_of(item: &Value) -> Option<&'static str> {
    let is_small = item["size"].as_u64().is_none_or(|size| size <= LARGEST_DOCUMENT);
    let is_wanted = is_small && item["deleted"].is_null() && !item["file"].is_null();
    texts::form_of(item["name"].as_str().filter(|_| is_wanted)?)
}

impl<'a> Delta<'a> {
    fn of(fetcher: &Fetcher, library: &'a Library) -> Result<Self, FetchError> {
        let (first_new_page, last_copies, has_reshared_folder, root, lists_needed, texts_needed) =
            Default::default();
        let mut delta = Self {
            library,
            first_new_page,
            last_copies,
            has_reshared_folder,
            root,
            lists_needed,
            texts_needed,
        };
        let (mut has_ended, mut folders) = (false, FxHashMap::default());
        for (number, page) in fetcher.pages(&delta_file(library)).enumerate() {
            let page = page?;
            if has_ended {
                (delta.first_new_page, delta.has_reshared_folder) = (number, false);
            }
            for (at, item) in elements(&page["value"]).iter().enumerate() {
                if delta.first_new_page > 0 {
                    delta.last_copies.extend(text_of(&item["id"]).map(|id| (id, (number, at))));
                }
                if !item["root"].is_null() {
                    delta.root = Some(item.clone());
                }
                if item["file"].is_null() {
                    // A folder that has moved inherits from another.
                    let standing =
                        (item["parentReference"]["id"].as_str(), item["shared"].is_null());
                    let standing = FxBuildHasher.hash_one(standing);
                    let before = folders.insert(text_of(&item["id"]), standing);
                    delta.has_reshared_folder |= !item["@microsoft.graph.sharedChanged"].is_null()
                        || (item["deleted"].is_null() && before.is_some_and(|it| it != standing));
                }
                delta.lists_needed += usize::from(has_own_permissions(item));
                delta.texts_needed += usize::from(fetcher.settings.text && form_of(item).is_some());
            }
            has_ended = page[DELTA_LINK].is_string();
        }
        Ok(delta)
    }

    /// `work` is told whether the item came in this fetch.
    fn each_item(
        &self,
        fetcher: &Fetcher,
        is_wanted: fn(&Value) -> bool,
        work: impl Fn(&Value, bool) -> Result<(), FetchError> + Sync,
    ) -> Result<(), FetchError> {
        for (number, page) in fetcher.pages(&delta_file(self.library)).enumerate() {
            let page = page?;
            let items = elements(&page["value"]).iter().enumerate();
            let items: Vec<_> = items.filter(|(_, item)| is_wanted(item)).collect();
            fetcher.each_step(&items, |&(at, item)| {
                match item["id"].as_str().and_then(|id| self.last_copies.get(id)) {
                    Some(&last) if last != (number, at) => Ok(()),
                    _ => work(item, number >= self.first_new_page),
                }
            })?;
        }
        Ok(())
    }

    fn fetch_permissions(
        &self,
        fetcher: &Fetcher,
        graph: &Caller,
    ) -> Result<NamedGroups, FetchError> {
        let (drive, named) = (&self.library.id, Mutex::new(NamedGroups::default()));
        let id = |item: &Value| text_of(&item["id"]).unwrap_or_default();
        let file_of = |item: &Value| {
            format!("permissions/{}/{}.json", file_name(drive), file_name(&id(item)))
        };
        let fetch = |item: &Value| {
            let path =
                format!("/drives/{}/items/{}/permissions", escaped(drive), escaped(&id(item)));
            let what =
                format!("the permissions of {}", text_of(&item["webUrl"]).unwrap_or(id(item)));
            let wanted = WantedList::new(what, file_of(item), graph.url(&path), next_page);
            fetcher.list(graph, &WantedList { dropped: LINK_KEYS, ..wanted })
        };
        let may_carry = match &self.root {
            Some(root) if self.first_new_page > 0 && !self.has_reshared_folder => {
                fetch(root)? && fetcher.staging.is_unchanged(&file_of(root))
            }
            _ => false,
        };
        self.each_item(fetcher, has_own_permissions, |item, is_new| {
            let file = file_of(item);
            if (may_carry && !is_new && fetcher.staging.carry(&file)?) || fetch(item)? {
                for page in fetcher.pages(&file) {
                    let page = page?;
                    locked(&named).add(&page);
                }
            }
            Ok(())
        })?;
        Ok(std::mem::take(&mut *locked(&named)))
    }

    fn fetch_texts(&self, fetcher: &Fetcher, application: &Application) -> Result<(), FetchError> {
        if self.texts_needed == 0 {
            return Ok(());
        }
        self.each_item(
            fetcher,
            |item| form_of(item).is_some(),
            |item, _| {
                let Some((id, form)) = item["id"].as_str().zip(form_of(item)) else {
                    return Ok(());
                };
                texts::save(fetcher, id, item["cTag"].as_str().unwrap_or_default(), form, || {
                    let path = format!(
                        "/drives/{}/items/{}/content",
                        escaped(&self.library.id),
                        escaped(id)
                    );
                    download(fetcher, application, &path)
                })
            },
        )
    }
}

/// Graph redirects to an address on the site that needs no token, and gets none.
fn download(
    fetcher: &Fetcher,
    application: &Application,
    path: &str,
) -> Result<Vec<u8>, FetchError> {
    let call = Call { url: application.graph.url(path), ..Call::default() };
    let mut response = fetcher.session.send(&application.graph, call)?;
    let elsewhere = response.headers("location").next().map(String::from);
    if let Some(url) = elsewhere {
        let site = Caller::new(application.own_origin(&url)?).header("Accept", "*/*");
        response = fetcher.session.send(&site, Call { url, has_token: true, ..Call::default() })?;
    }
    response.check()?;
    Ok(response.body)
}
