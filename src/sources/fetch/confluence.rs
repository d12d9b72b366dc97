//! Confluence Cloud, through an admin's API token.

use std::collections::BTreeSet;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use super::ask_reader;
use super::error::FetchError;
use super::fetcher::{Collector, Fetcher};
use super::paging::{
    Cursor, Following, Pager, WantedList, drop_field, elements, escaped, file_name, list_in,
    one_reply, text_of,
};
use super::secret::basic;
use super::session::{Caller, HttpSession, Pass};
use super::settings::FetchSettings;
use crate::support::net::Call;

const EXPAND: &str = "space,ancestors,version,metadata.labels,restrictions.read.restrictions.user,restrictions.read.restrictions.group,restrictions.update.restrictions.user,restrictions.update.restrictions.group";
const ADMIN_KEY: &str = "/api/v2/admin-key";
const KEY_MINUTES: u64 = 60;

pub struct Confluence {
    /// Ends in `/wiki`.
    site: String,
    authorization: String,
}

struct Space {
    id: String,
    key: String,
}

impl Confluence {
    pub fn new(settings: &FetchSettings) -> Result<Self, FetchError> {
        let authorization = basic(settings.user(), settings.secret()?.token());
        Ok(Self { site: settings.atlassian_site()? + "/wiki", authorization })
    }

    fn caller(&self) -> Caller {
        Caller::new(&self.site).secret_header("Authorization", self.authorization.clone())
    }

    /// The key is renewed long before it ends, since without it pages vanish and nothing fails.
    fn caller_with_key(&self) -> Caller {
        let plain = self.caller();
        self.caller().renewing(move |session| {
            let body = Some(json!({"durationInMinutes": KEY_MINUTES}).to_string());
            let made = session.send(&plain, Call { url: plain.url(ADMIN_KEY), body, ..Call::default() });
            let remedy = "an admin key needs a Premium or Enterprise plan, and a site admin; or fetch without it";
            match made {
                Err(error) if matches!(error.status(), Some(400..=404)) => {
                    return Err(FetchError::SignIn { said: error.to_string(), remedy });
                }
                made => made?.check()?,
            }
            let until = SystemTime::now() + Duration::from_secs(KEY_MINUTES * 60 / 4);
            Ok(Pass { header: "Atl-Confluence-With-Admin-Key", value: "true".into(), until })
        })
    }
}

impl Collector for Confluence {
    fn address(&self) -> String {
        self.site.clone()
    }

    fn check(&self, session: &HttpSession) -> Result<(), FetchError> {
        let (caller, remedy) =
            (self.caller(), "check the address of the token's owner, and the token");
        let user = session.get(&caller, "/rest/api/user/current?expand=operations");
        let user = user.map_err(|error| error.into_refused_sign_in(remedy))?;
        if !user["accountId"].is_string() {
            return Err(FetchError::SignIn {
                said: "the site takes the caller for a visitor".into(),
                remedy,
            });
        }
        let probes = [
            ("/rest/api/group?limit=1", "the scope read:group:confluence"),
            ("/api/v2/spaces?limit=1", "the scope read:space:confluence"),
            ("/api/v2/pages?limit=1", "the scope read:page:confluence"),
            (
                "/rest/api/content/search?cql=type%3Dpage&limit=1",
                "the scope read:content-details:confluence",
            ),
        ];
        let mut lacks = session.lacking(&caller, &probes)?;
        let administers =
            |it: &Value| it["operation"] == "administer" && it["targetType"] == "application";
        if user["operations"].is_array() && !elements(&user["operations"]).iter().any(administers) {
            lacks.push("the role of a Confluence admin".into());
        }
        if lacks.is_empty() { Ok(()) } else { Err(FetchError::Lacks(lacks)) }
    }

    fn collect(&self, fetcher: &Fetcher) -> Result<(), FetchError> {
        fetcher.assume("Whiteboards, databases, attachments and comments were not fetched.");
        if !fetcher.settings.admin_key {
            fetcher.gap(
                "the spaces and restricted pages that this account may not view",
                "Confluence hides them without an admin key",
                "On a Premium or Enterprise plan, fetch again with the admin key (--admin-key). On another, accept this gap once the account may view them all.",
            );
            return collect(fetcher, &self.caller());
        }
        let collected = collect(fetcher, &self.caller_with_key());
        let (plain, method) = (self.caller(), Some("DELETE"));
        // This is sent even after a cancellation. If it fails, the key ends by itself.
        let closing = HttpSession::new(&Default::default());
        if closing
            .send(&plain, Call { url: plain.url(ADMIN_KEY), method, ..Call::default() })
            .is_err()
        {
            fetcher.assume("The admin key could not be turned off, and ends within an hour.");
        }
        collected
    }
}

fn collect(fetcher: &Fetcher, caller: &Caller) -> Result<(), FetchError> {
    let wanted = |what: &str, file: &str, path: &str| {
        WantedList::new(what, file, caller.url(path), next_page)
    };
    let only = &fetcher.settings.only;
    let keys =
        if only.is_empty() { String::new() } else { format!("&keys={}", escaped(&only.join(","))) };
    fetcher.progress().begin("Listing spaces and groups", 0)?;
    fetcher.require(
        caller,
        &wanted("the spaces", "spaces.json", &format!("/api/v2/spaces?limit=250{keys}")),
    )?;
    let space = |it: &Value| Some(Space { id: text_of(&it["id"])?, key: text_of(&it["key"])? });
    let spaces = fetcher.picked("spaces.json", "/results", space)?;
    if let Some(key) =
        only.iter().find(|key| !spaces.iter().any(|it| it.key.eq_ignore_ascii_case(key)))
    {
        return Err(FetchError::Choice(format!("no space has the key {key:?}")));
    }
    fetcher.require(caller, &wanted("the groups", "groups.json", "/rest/api/group?limit=200"))?;
    let group = |it: &Value| text_of(&it["id"]).zip(text_of(&it["name"]));
    let groups = fetcher.picked("groups.json", "/results", group)?;
    fetcher.each("Listing each group's members", &groups, |(id, name)| {
        let path = format!(
            "/rest/api/group/{}/membersByGroupId?limit=200&expand=operations&shouldReturnTotalSize=true",
            escaped(id)
        );
        let file = format!("members/{}.json", file_name(id));
        fetcher.list(caller, &wanted(&format!("the members of {name}"), &file, &path))
    })?;
    let has_roles = match fetcher.session.get(caller, "/api/v2/space-role-mode") {
        Ok(reply) => reply["mode"] != "PRE_ROLES",
        // If it is not known, the roles are asked for, and are a gap if that fails too.
        Err(error) => error.status() != Some(404),
    };
    if has_roles {
        fetcher.list(
            caller,
            &wanted("the space roles", "space-roles.json", "/api/v2/space-roles?limit=250"),
        )?;
    }
    fetcher.each("Fetching each space", &spaces, |space| {
        for list in ["permissions"].into_iter().chain(has_roles.then_some("role-assignments")) {
            let what = format!("the {} of the space {}", list.replace('-', " "), space.key);
            let path = format!("/api/v2/spaces/{}/{list}?limit=250", escaped(&space.id));
            fetcher.list(
                caller,
                &wanted(&what, &format!("{list}/{}.json", file_name(&space.id)), &path),
            )?;
        }
        space.fetch_pages(fetcher, caller)
    })?;
    Ok(())
}

impl Space {
    /// The search gives restrictions, but rests on an index that may lag. The plain list shows what
    /// it missed, and the reader says which restrictions are then still needed.
    fn fetch_pages(&self, fetcher: &Fetcher, caller: &Caller) -> Result<(), FetchError> {
        let (body, format) = match fetcher.settings.text {
            true => (",body.storage", "&body-format=storage"),
            false => ("", ""),
        };
        let key = self.key.replace('\\', "\\\\").replace('"', "\\\"");
        let search = format!(
            "/rest/api/content/search?limit=100&cql={}&cqlcontext={}&expand={EXPAND}{body}",
            escaped(&format!("space=\"{key}\" and type in (page,blogpost)")),
            escaped(r#"{"contentStatuses":["current","archived"]}"#),
        );
        let plain = format!("/api/v2/spaces/{}/pages?limit=250{format}", escaped(&self.id));
        let mut files = Vec::new();
        let lists: [(_, _, _, Pager); 2] = [
            ("found", "pages and blog posts", search, next_of_search),
            ("listed", "list of pages", plain, next_page),
        ];
        for (name, what, path, pager) in lists {
            let file = format!("pages/{}/{name}.json", file_name(&self.id));
            let what = format!("the {what} of the space {}", self.key);
            let saved =
                fetcher.list(caller, &WantedList::new(what, &file, caller.url(&path), pager))?;
            files.extend(saved.then_some(file));
        }
        let mut part = Vec::new();
        for file in files {
            let mut bytes = Vec::new();
            for page in fetcher.pages(&file) {
                let mut page = page?;
                drop_field(&mut page, "results.body");
                bytes.extend(format!("{page}\n").into_bytes());
            }
            part.push((file, bytes));
        }
        // A page's ancestors may show a folder, whose restriction is then needed.
        let mut done = BTreeSet::new();
        for folder in ["ancestors", "restrictions"] {
            for request in ask_reader::missing(part.clone(), folder) {
                let file = format!("{folder}/{}.json", file_name(&request.id));
                let what = format!("the {folder} of the page {}", request.id);
                let url = caller.url(request.path.trim_start_matches("/wiki"));
                let wanted = WantedList::new(what, &file, url, one_reply);
                if done.insert(file.clone()) && fetcher.list(caller, &wanted)? {
                    let bytes = std::fs::read(fetcher.staging.path(&file))?;
                    part.push((file, bytes));
                }
            }
        }
        Ok(())
    }
}

fn next_page(page: &Value, cursor: &Cursor) -> Following {
    following(page, cursor, page["limit"] == list_in(page, "/results")?.len())
}

/// A search may end on a full page.
fn next_of_search(page: &Value, cursor: &Cursor) -> Following {
    following(page, cursor, false)
}

/// The two versions of the API make a link relative to different places, so only its query is used.
/// `may_go_on` decides if the page has neither a link nor a total.
fn following(page: &Value, cursor: &Cursor, may_go_on: bool) -> Following {
    let size = list_in(page, "/results")?.len() as u64;
    if let Some(link) = text_of(&page["_links"]["next"]) {
        let (_, query) = link.split_once('?').ok_or(FetchError::Unexpected)?;
        let pairs = url::form_urlencoded::parse(query.as_bytes());
        return Ok(Some(
            pairs.fold(cursor.clone(), |next, (key, value)| next.with(&escaped(&key), value)),
        ));
    }
    let reached = page["start"].as_u64().unwrap_or(0).saturating_add(size);
    let total = page["totalSize"].as_u64().filter(|&total| total >= size);
    let goes_on = total.map_or(may_go_on, |total| reached < total);
    Ok((goes_on && size > 0).then(|| cursor.with("start", reached)))
}
