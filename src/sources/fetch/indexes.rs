//! One index of OpenSearch or Elasticsearch, or one collection of Qdrant or Chroma. Their queries go
//! by POST and change nothing. Vectors are never fetched.

use serde_json::{Value, json};

use super::error::FetchError;
use super::fetcher::{Collector, Fetcher};
use super::paging::{Cursor, Following, WantedList, elements, escaped, list_in, text_of};
use super::secret::basic;
use super::session::{Caller, HttpSession, json_of};
use super::settings::FetchSettings;
use crate::support::net::Call;
use crate::support::text::some_of;

const RECORDS: &str = "records.json";
const PAGE: u64 = 500;
/// The most that Chroma's hosted service gives.
const CHROMA_PAGE: u64 = 300;
const SCROLL: &str = "10m";
const REMEDY: &str = "check the account and its secret";
/// Where the usual libraries keep a record's words.
const TEXT_FIELDS: [&str; 11] = [
    "text",
    "body",
    "content",
    "contents",
    "chunk",
    "chunk_text",
    "document",
    "page_content",
    "pageContent",
    "_node_content",
    "metadata._node_content",
];

pub struct OpenSearch(Server);
pub struct Qdrant(Server);
pub struct Chroma(Server);

struct Server {
    caller: Caller,
    only: Vec<String>,
}

impl Server {
    fn new(caller: Caller, settings: &FetchSettings) -> Self {
        Self { caller, only: settings.only.clone() }
    }

    /// The one that the user named, or else the only one that `list` gives.
    fn choose(
        &self,
        list: impl FnOnce() -> Result<Vec<String>, FetchError>,
    ) -> Result<String, FetchError> {
        let choice = match &self.only[..] {
            [name] => return Ok(name.clone()),
            [] => match &list().map_err(|error| error.into_refused_sign_in(REMEDY))?[..] {
                [name] => return Ok(name.clone()),
                [] => "the server lists no index or collection".into(),
                names => format!("one of {} is fetched at a time", some_of(names, 12)),
            },
            _ => "one index or collection is fetched at a time".into(),
        };
        Err(FetchError::Choice(choice))
    }

    /// A reply about the index `name`, which shows that it is there and may be read.
    fn ask(&self, session: &HttpSession, name: &str, path: &str) -> Result<Value, FetchError> {
        let call = Call { url: self.caller.url(path), ..Call::default() };
        match session.send(&self.caller, call) {
            Err(error) => Err(match error.status() {
                Some(403) => FetchError::Lacks(vec![format!("the right to read {name} ({error})")]),
                Some(404) => {
                    FetchError::Choice(format!("the server has no index or collection {name:?}"))
                }
                _ => error.into_refused_sign_in(REMEDY),
            }),
            Ok(response) => json_of(&response),
        }
    }

    fn fetch(
        &self,
        fetcher: &Fetcher,
        wanted: &WantedList,
        total: Option<u64>,
    ) -> Result<(), FetchError> {
        fetcher.assume("No filter on documents or fields applies to the account that fetched.");
        fetcher.progress().begin("Fetching records", total.unwrap_or(0) as usize)?;
        fetcher.require(&self.caller, wanted)
    }
}

fn names_in(list: &Value, key: &str) -> Vec<String> {
    elements(list).iter().filter_map(|it| text_of(&it[key])).collect()
}

fn unwanted_text(fetcher: &Fetcher) -> Vec<String> {
    TEXT_FIELDS.iter().filter(|_| !fetcher.settings.text).map(|&field| field.into()).collect()
}

impl OpenSearch {
    pub fn new(settings: &FetchSettings) -> Result<Self, FetchError> {
        let authorization = match &settings.user {
            Some(user) => Some(basic(user, settings.secret()?.password())),
            None => settings.optional_secret()?.map(|key| format!("ApiKey {}", key.token())),
        };
        let add = |caller: Caller, value| caller.secret_header("Authorization", value);
        Ok(Self(Server::new(
            authorization.into_iter().fold(Caller::new(settings.api()?), add),
            settings,
        )))
    }

    /// The index, and how many records it has.
    fn index(&self, session: &HttpSession) -> Result<(String, u64), FetchError> {
        let name = self.0.choose(|| {
            let all = session.get(&self.0.caller, "/_cat/indices?format=json&h=index&s=index")?;
            Ok(names_in(&all, "index").into_iter().filter(|name| !name.starts_with('.')).collect())
        })?;
        let reply = self.0.ask(session, &name, &format!("/{}/_count", escaped(&name)))?;
        Ok((name, reply["count"].as_u64().ok_or(FetchError::Unexpected)?))
    }

    fn scroll(&self, index: &str, file: &str, excludes: &[String]) -> WantedList {
        let url = self.0.caller.url(&format!("/{}/_search?scroll={SCROLL}", escaped(index)));
        let query = json!({"size": PAGE, "sort": ["_doc"], "track_total_hits": true, "_source": {"excludes": excludes}});
        WantedList::new(format!("the records of {index}"), file, url, next_of_scroll)
            .of_query(query)
    }
}

impl Collector for OpenSearch {
    fn address(&self) -> String {
        self.0.caller.base.clone()
    }

    fn check(&self, session: &HttpSession) -> Result<(), FetchError> {
        self.index(session).map(drop)
    }

    fn collect(&self, fetcher: &Fetcher) -> Result<(), FetchError> {
        let ((index, total), caller) = (self.index(fetcher.session)?, &self.0.caller);
        let mut excludes = unwanted_text(fetcher);
        excludes.extend(["embedding", "embeddings", "vector", "vector_field"].map(String::from));
        // An account that may not see the mapping still gets the records.
        let mappings = fetcher.session.get(caller, &format!("/{}/_mapping", escaped(&index)));
        for (_, index) in mappings.unwrap_or_default().as_object().into_iter().flatten() {
            add_vectors(&index["mappings"], "", &mut excludes);
        }
        self.0.fetch(fetcher, &self.scroll(&index, RECORDS, &excludes), Some(total))?;
        // Only an Elastic connector has these, and the reader says so if it needs them.
        let identities =
            self.scroll(&format!(".search-acl-filter-{index}"), "identities.json", &[]);
        match fetcher.save(caller, &identities) {
            Err(error) if matches!(error.status(), Some(403 | 404)) => Ok(()),
            saved => saved.map_err(FetchError::into_interruption),
        }
    }
}

fn add_vectors(mapping: &Value, path: &str, vectors: &mut Vec<String>) {
    for (name, field) in mapping["properties"].as_object().into_iter().flatten() {
        match field["type"].as_str() {
            Some("dense_vector" | "sparse_vector" | "knn_vector" | "rank_features") => {
                vectors.push(format!("{path}{name}"));
            }
            _ => add_vectors(field, &format!("{path}{name}."), vectors),
        }
    }
}

/// A scroll moves on even if its reply is lost, and only the total shows that.
fn next_of_scroll(page: &Value, cursor: &Cursor) -> Following {
    let seen = cursor.seen + list_in(page, "/hits/hits")?.len() as u64;
    let total = &page["hits"]["total"];
    let total = total["value"].as_u64().or(total.as_u64()).ok_or(FetchError::Unexpected)?;
    if seen >= total {
        return Ok(None);
    }
    let id = text_of(&page["_scroll_id"]).filter(|_| seen > cursor.seen);
    let id = id.ok_or(FetchError::Short { seen, total })?;
    let first = cursor.url.rsplit_once("/_search?").and_then(|(index, _)| index.rsplit_once('/'));
    let url = first.map_or(cursor.url.clone(), |(server, _)| format!("{server}/_search/scroll"));
    Ok(Some(Cursor { url, body: Some(json!({"scroll": SCROLL, "scroll_id": id})), seen }))
}

impl Qdrant {
    pub fn new(settings: &FetchSettings) -> Result<Self, FetchError> {
        let mut caller = Caller::new(settings.api()?);
        if let Some(key) = settings.optional_secret()? {
            caller = caller.secret_header("api-key", key.token().into());
        }
        Ok(Self(Server::new(caller, settings)))
    }

    /// The path of the collection, and about how many points it has.
    fn collection(&self, session: &HttpSession) -> Result<(String, Option<u64>), FetchError> {
        let name = self.0.choose(|| {
            Ok(names_in(
                &session.get(&self.0.caller, "/collections")?["result"]["collections"],
                "name",
            ))
        })?;
        let path = format!("/collections/{}", escaped(&name));
        let points = self.0.ask(session, &name, &path)?["result"]["points_count"].as_u64();
        Ok((path, points))
    }
}

impl Collector for Qdrant {
    fn address(&self) -> String {
        self.0.caller.base.clone()
    }

    fn check(&self, session: &HttpSession) -> Result<(), FetchError> {
        self.collection(session).map(drop)
    }

    fn collect(&self, fetcher: &Fetcher) -> Result<(), FetchError> {
        let (path, total) = self.collection(fetcher.session)?;
        let payload = if fetcher.settings.text {
            json!(true)
        } else {
            json!({"exclude": unwanted_text(fetcher)})
        };
        let url = self.0.caller.url(&format!("{path}/points/scroll"));
        let query = json!({"limit": PAGE, "with_payload": payload, "with_vector": false});
        self.0.fetch(
            fetcher,
            &WantedList::new("the points", RECORDS, url, next_of_points).of_query(query),
            total,
        )
    }
}

fn next_of_points(page: &Value, cursor: &Cursor) -> Following {
    let seen = cursor.seen + list_in(page, "/result/points")?.len() as u64;
    let offset = &page["result"]["next_page_offset"];
    Ok((!offset.is_null()).then(|| at_offset(cursor, offset.clone(), seen)))
}

fn at_offset(cursor: &Cursor, offset: Value, seen: u64) -> Cursor {
    let mut body = cursor.body.clone().unwrap_or_default();
    body["offset"] = offset;
    Cursor { url: cursor.url.clone(), body: Some(body), seen }
}

impl Chroma {
    pub fn new(settings: &FetchSettings) -> Result<Self, FetchError> {
        let tenant = escaped(settings.tenant.as_deref().unwrap_or("default_tenant"));
        let database = escaped(settings.base.as_deref().unwrap_or("default_database"));
        let mut caller = Caller::new(format!(
            "{}/api/v2/tenants/{tenant}/databases/{database}",
            settings.api()?
        ));
        if let Some(token) = settings.optional_secret()? {
            caller = caller
                .secret_header("X-Chroma-Token", token.token().into())
                .secret_header("Authorization", format!("Bearer {}", token.token()));
        }
        Ok(Self(Server::new(caller, settings)))
    }

    /// The path of the collection, and how many records it has.
    fn collection(&self, session: &HttpSession) -> Result<(String, u64), FetchError> {
        let name = self
            .0
            .choose(|| Ok(names_in(&session.get(&self.0.caller, "/collections")?, "name")))?;
        let collection = self.0.ask(session, &name, &format!("/collections/{}", escaped(&name)))?;
        let id = text_of(&collection["id"]).ok_or(FetchError::Unexpected)?;
        let path = format!("/collections/{}", escaped(&id));
        let count = self.0.ask(session, &name, &format!("{path}/count"))?;
        Ok((path, count.as_u64().ok_or(FetchError::Unexpected)?))
    }
}

impl Collector for Chroma {
    fn address(&self) -> String {
        self.0.caller.base.clone()
    }

    fn check(&self, session: &HttpSession) -> Result<(), FetchError> {
        self.collection(session).map(drop)
    }

    fn collect(&self, fetcher: &Fetcher) -> Result<(), FetchError> {
        let (path, total) = self.collection(fetcher.session)?;
        let (include, dropped): (&[&str], &[&str]) = match fetcher.settings.text {
            true => (&["metadatas", "documents"], &[]),
            false => (&["metadatas"], &["metadatas._node_content"]),
        };
        let url = self.0.caller.url(&format!("{path}/get"));
        let wanted =
            WantedList { dropped, ..WantedList::new("the records", RECORDS, url, next_of_columns) };
        self.0.fetch(
            fetcher,
            &wanted.of_query(json!({"limit": CHROMA_PAGE, "include": include})),
            Some(total),
        )?;
        // It pages by position, so a record that is removed meanwhile makes it pass over another.
        let saved = fetcher.picked(RECORDS, "/ids", |_| Some(()))?.len() as u64;
        if saved != total || self.collection(fetcher.session)?.1 != total {
            let remedy = "Fetch again while nothing writes to it.";
            fetcher.gap("some records", "the collection changed while it was read", remedy);
        }
        Ok(())
    }
}

fn next_of_columns(page: &Value, cursor: &Cursor) -> Following {
    let seen = cursor.seen + list_in(page, "/ids")?.len() as u64;
    Ok((seen > cursor.seen).then(|| at_offset(cursor, seen.into(), seen)))
}
