//! Each product's envelope, opened to records of dotted fields.

use std::borrow::Cow;

use rustc_hash::FxHashSet;
use smol_str::format_smolstr;

use crate::model::{Name, Origin, Problem, name};
use crate::sources::File;
use crate::sources::import::file_names::subject_of;
use crate::sources::import::{FileKind, Outline, PageEvidence, START_BYTES, Shortfall};
use crate::sources::table::JsonFile;
use crate::sources::table::json::{self, Entries, Opened};
use crate::support::decode;

#[derive(Clone, Copy, PartialEq)]
pub struct Product {
    pub id: &'static str,
    pub title: &'static str,
    pub kind: FileKind,
}

#[derive(Default)]
pub struct Pages<'a> {
    pub entries: Vec<IndexRecord<'a>>,
    /// The hits of an Elastic connector's hidden index, one for each person.
    pub identities: Vec<IndexRecord<'a>>,
    /// Set when a file broke off or could not be read.
    pub is_torn: bool,
    entry_pages: PageEvidence,
    identity_pages: PageEvidence,
    /// The ids with which Qdrant's pages say that the next ones start.
    next_ids: Vec<Name>,
    /// Of each of Azure's pages: its size, and where it says that the next starts.
    azure_pages: Vec<(usize, Option<u64>)>,
    /// Whether the dump gives a total, or marks its last page.
    pub states_its_end: bool,
}

/// Why a dump may lack records.
#[derive(Debug, thiserror::Error)]
pub enum Cut {
    #[error("a file of it could not be read")]
    Torn,
    #[error("{0}")]
    Pages(Shortfall),
    #[error("the page that starts with the id {0} is missing")]
    NextId(Name),
    #[error("its pages repeat a record, so paging with skip has passed over another")]
    Repeat,
    #[error("every page of it is full, and it gives no count")]
    AllFull,
}

/// How many records Azure gives by default, and at most.
const AZURE_PAGE_SIZES: [usize; 2] = [50, 1000];

pub struct IndexRecord<'a> {
    pub id: Name,
    pub origin: Origin,
    /// Each value is JSON. A path may repeat.
    pub fields: Vec<(Name, Cow<'a, str>)>,
    /// The JSON of a vector, or of several by name, that the product keeps apart from the fields.
    pub vector: Option<&'a str>,
}

pub const IDENTITY_LIST: &str = "query.template.params.access_control";

/// Objects nested deeper are kept whole.
const DEEPEST: usize = 4;

impl Product {
    pub const ELASTIC: Self =
        Self::new("elastic", "Elasticsearch", "Elasticsearch or OpenSearch dump");
    pub const AZURE: Self = Self::new("azure", "Azure AI Search", "Azure AI Search dump");
    const QDRANT: Self = Self::new("qdrant", "Qdrant", "Qdrant dump");
    const CHROMA: Self = Self::new("chroma", "Chroma", "Chroma dump");
    const LANGCHAIN: Self = Self::new("langchain", "LangChain", "LangChain dump");
    const LLAMAINDEX: Self = Self::new("llamaindex", "LlamaIndex", "LlamaIndex dump");
    pub const ALL: [Self; 6] =
        [Self::ELASTIC, Self::AZURE, Self::QDRANT, Self::CHROMA, Self::LANGCHAIN, Self::LLAMAINDEX];

    pub fn of(json: &Outline) -> Option<Self> {
        let marks = [
            (Self::ELASTIC, "hits.hits _source"),
            (Self::AZURE, "value[].@search.score value[].@search.action"),
            (Self::QDRANT, "result.points points[].payload next_page_offset payload"),
            (Self::LANGCHAIN, "page_content kwargs.page_content"),
            (Self::LLAMAINDEX, "id_ docstore/data docstore/ref_doc_info docstore/metadata"),
            (Self::CHROMA, "ids[]"),
        ];
        let has = |path: &str| json.has(path) || json.has(&format!("[].{path}"));
        marks.into_iter().find(|(_, paths)| paths.split(' ').any(has)).map(|(product, _)| product)
    }

    pub fn of_file(file: &File) -> Result<Option<Self>, Problem> {
        Ok(Self::of(&Outline::of(&decode::start(&file.head(START_BYTES)?))))
    }

    const fn new(id: &'static str, title: &'static str, kind: &'static str) -> Self {
        Self { id, title, kind: FileKind::new(kind) }
    }
}

impl<'a> Pages<'a> {
    /// Adds the pages or records of a file. Those before a break are kept.
    pub fn add(&mut self, file: &'a JsonFile) -> Result<(), Problem> {
        // A higher number is more likely a year or an offset.
        let number = subject_of(&file.name).page;
        self.entry_pages.add_number(if number < 1000 { number } else { 1 });
        file.objects().try_for_each(|page| {
            let Opened { text, fields, .. } = page?;
            self.add_page(text, fields, file).ok_or_else(|| {
                file.origin_of(text).error("this is no page or record of a dump; export it again")
            })
        })
    }

    pub fn cut(&self) -> Option<Cut> {
        let ids: FxHashSet<_> = self.entries.iter().map(|entry| &entry.id).collect();
        let unreached = self.next_ids.iter().find(|id| !ids.contains(id));
        (self.is_torn.then_some(Cut::Torn))
            .or(self.entry_pages.shortfall(ids.len()).map(Cut::Pages))
            .or(unreached.cloned().map(Cut::NextId))
            .or(self.azure_cut(ids.len()))
    }

    /// Azure's order may change between requests, and only a count shows that nothing was missed.
    fn azure_cut(&self, distinct: usize) -> Option<Cut> {
        let pages = || self.azure_pages.iter();
        let last_size = pages().filter(|(_, next)| next.is_none()).map(|&(size, _)| size).min()?;
        let skipped = pages().filter_map(|&(_, next)| next).max();
        let least = skipped.map_or(0, |skipped| skipped.saturating_add(last_size as u64));
        if self.states_its_end {
            None
        } else if distinct < self.entries.len() {
            Some(Cut::Repeat)
        } else if (distinct as u64) < least {
            Some(Cut::Pages(Shortfall::Entries(distinct, least)))
        } else {
            let is_full =
                AZURE_PAGE_SIZES.contains(&last_size) && pages().all(|it| it.0 == last_size);
            is_full.then_some(Cut::AllFull)
        }
    }

    pub fn has_every_identity(&self) -> bool {
        !self.is_torn && self.identity_pages.shortfall(distinct(&self.identities)).is_none()
    }

    fn add_page(&mut self, page: &'a str, top: Entries<'a>, file: &JsonFile) -> Option<()> {
        let result = get(&top, "result").and_then(|result| json::entries(result).ok());
        let top = result.unwrap_or(top);
        let records = if let Some(hits) = get(&top, "hits") {
            return self.add_hits(hits, &top, file);
        } else if get(&top, "ids").is_some() {
            return self.add_columns(&top, file);
        } else if let Some(points) = get(&top, "points") {
            let next = get(&top, "next_page_offset");
            self.entry_pages.add_page(next.is_none());
            self.next_ids.extend(next.and_then(json::scalar).map(|id| name(&id)));
            self.states_its_end = true;
            json::elements(points).ok()?
        } else if let Some(list) = get(&top, "value") {
            let next = get(&top, "@search.nextPageParameters").or(get(&top, "@odata.nextLink"));
            self.entry_pages.add_page(next.is_none());
            self.entry_pages.add_total(number(get(&top, "@odata.count")));
            self.states_its_end |= get(&top, "@odata.count").is_some();
            let coverage = get(&top, "@search.coverage").and_then(|it| it.parse::<f64>().ok());
            if coverage.is_some_and(|percent| percent < 100.0) {
                self.entry_pages.mark_incomplete();
            }
            let skip =
                next.map(|next| number(json::entries(next).ok().and_then(|it| get(&it, "skip"))));
            let records = json::elements(list).ok()?;
            self.azure_pages.push((records.len(), skip));
            records
        } else if let Some(store) = get(&top, "docstore/data") {
            let node = |(_, stored)| get(&json::entries(stored).ok()?, "__data__");
            json::entries(store).ok()?.into_iter().map(node).collect::<Option<_>>()?
        } else if get(&top, "error").is_some() {
            return None;
        } else {
            vec![page]
        };
        records.into_iter().try_for_each(|record| self.add_record(record, file.origin_of(record)))
    }

    fn add_hits(&mut self, hits: &'a str, top: &Entries, file: &JsonFile) -> Option<()> {
        let hits = json::entries(hits).ok()?;
        let (entries, identities) = (self.entries.len(), self.identities.len());
        for hit in json::elements(get(&hits, "hits")?).ok()? {
            self.add_record(hit, file.origin_of(hit))?;
        }
        let total = get(&hits, "total");
        let counted = total.and_then(|total| json::entries(total).ok());
        let is_capped = counted.as_ref().is_some_and(|it| get(it, "relation") == Some("\"gte\""));
        let stated = counted.map_or(total, |counted| get(&counted, "value"));
        // A shard that is down counts as neither successful nor failed.
        let shards = get(top, "_shards").and_then(|it| json::entries(it).ok()).unwrap_or_default();
        let count = |key| number(get(&shards, key));
        let is_partial = is_capped
            || count("failed") > 0
            || get(&shards, "successful").is_some() && count("successful") < count("total")
            || ["timed_out", "terminated_early"].iter().any(|key| get(top, key) == Some("true"));
        let has_identities = self.identities.len() > identities;
        let tally = if has_identities { &mut self.identity_pages } else { &mut self.entry_pages };
        if is_partial {
            tally.mark_incomplete();
        }
        if has_identities || self.entries.len() > entries {
            tally.add_total(number(stated));
            self.states_its_end |= !has_identities && stated.is_some();
        }
        Some(())
    }

    /// Chroma's parallel arrays. A query's reply has one set of them for each query.
    fn add_columns(&mut self, top: &Entries<'a>, file: &JsonFile) -> Option<()> {
        let column = |key| {
            let cells = json::elements(get(top, key)?).ok()?.into_iter();
            Some(
                cells
                    .flat_map(|cell| json::elements(cell).unwrap_or_else(|_| vec![cell]))
                    .collect(),
            )
        };
        let ids: Vec<_> = column("ids")?;
        let [texts, metadatas]: [Vec<_>; 2] = ["documents", "metadatas"]
            .map(|key| column(key).unwrap_or_else(|| vec!["null"; ids.len()]));
        if texts.len() != ids.len() || metadatas.len() != ids.len() {
            return None;
        }
        let vectors = get(top, "embeddings").and_then(|all| json::elements(all).ok());
        let mut vectors = vectors.filter(|all| all.len() == ids.len()).into_iter().flatten();
        for ((id, text), metadata) in ids.into_iter().zip(texts).zip(metadatas) {
            let mut entry = IndexRecord::new(Some(id), file.origin_of(id), self.entries.len());
            entry.vector = vectors.next();
            entry.add("document".into(), text, 0);
            entry.add("metadata".into(), metadata, 0);
            entry.open_node();
            self.entries.push(entry);
        }
        Some(())
    }

    fn add_record(&mut self, record: &'a str, origin: Origin) -> Option<()> {
        let outer = json::entries(record).ok()?;
        let outer = get(&outer, "kwargs").map_or(Ok(outer), json::entries).ok()?;
        let id = ["_id", "id_", "id", "key", "chunk_id"].iter().find_map(|key| get(&outer, key));
        let mut entry = IndexRecord::new(id, origin, self.entries.len());
        let body = get(&outer, "_source").or(get(&outer, "payload"));
        entry.vector = body.and(get(&outer, "vector"));
        for (key, value) in body.map_or(Ok(outer), json::entries).ok()? {
            if key == "relationships" {
                entry.add_source_document(value);
            } else if !key.starts_with("@search.") {
                entry.add(key.into(), value, 0);
            }
        }
        entry.open_node();
        let is_identity = entry.fields.iter().any(|(path, _)| path == IDENTITY_LIST);
        if is_identity { &mut self.identities } else { &mut self.entries }.push(entry);
        Some(())
    }
}

impl<'a> IndexRecord<'a> {
    /// The JSON of each field at `path`.
    pub fn values(&self, path: &str) -> impl Iterator<Item = &str> {
        self.fields.iter().filter(move |(at, _)| at == path).map(|(_, value)| &**value)
    }

    pub fn text(&self, path: &str) -> Option<Cow<'_, str>> {
        json::scalar(self.values(path).next()?)
    }

    /// A record without an id is named for its position.
    fn new(id: Option<&str>, origin: Origin, position: usize) -> Self {
        let id = id.and_then(json::scalar).map(|id| name(&id)).filter(|id| !id.is_empty());
        let id = id.unwrap_or_else(|| format_smolstr!("record-{}", position + 1));
        Self { id, origin, fields: Vec::new(), vector: None }
    }

    fn add(&mut self, path: Name, value: &'a str, depth: usize) {
        match (value.starts_with('{') && depth < DEEPEST).then(|| json::entries(value)) {
            Some(Ok(inner)) => {
                for (key, value) in inner {
                    self.add(format_smolstr!("{path}.{key}"), value, depth + 1);
                }
            }
            _ if value == "null" => {}
            _ => self.fields.push((path, value.into())),
        }
    }

    /// LlamaIndex's relationship `1` is the source document. The rest repeat other nodes' metadata.
    fn add_source_document(&mut self, relationships: &'a str) -> Option<()> {
        let source = json::entries(get(&json::entries(relationships).ok()?, "1")?).ok()?;
        self.add("ref_doc_id".into(), get(&source, "node_id")?, 0);
        Some(())
    }

    /// In a vector store, LlamaIndex keeps the text inside a string of JSON.
    fn open_node(&mut self) -> Option<()> {
        let (path, node) =
            self.fields.iter_mut().find(|(path, _)| path.ends_with("_node_content"))?;
        let content = json::string(node)?;
        let text = get(&json::entries(&content).ok()?, "text")?.to_owned();
        (*path, *node) = (format_smolstr!("{path}.text"), text.into());
        Some(())
    }
}

fn get<'a>(entries: &Entries<'a>, key: &str) -> Option<&'a str> {
    entries.iter().find(|(name, value)| name == key && *value != "null").map(|&(_, value)| value)
}

fn number(json: Option<&str>) -> u64 {
    json.and_then(|json| json.parse().ok()).unwrap_or(0)
}

fn distinct(entries: &[IndexRecord]) -> usize {
    entries.iter().map(|entry| &entry.id).collect::<rustc_hash::FxHashSet<_>>().len()
}
