//! Each product's envelope, opened to records of dotted fields.

use std::borrow::Cow;

use smol_str::format_smolstr;

use crate::model::{Name, Origin, Problem, name};
use crate::sources::File;
use crate::sources::import::{FileKind, Outline, START_BYTES, Tally};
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
    entry_pages: Tally,
    identity_pages: Tally,
}

pub struct IndexRecord<'a> {
    pub id: Name,
    pub origin: Origin,
    /// Each value is JSON. A path may repeat.
    pub fields: Vec<(Name, Cow<'a, str>)>,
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
        file.objects().try_for_each(|page| {
            let Opened { text, fields, .. } = page?;
            self.add_page(text, fields, file).ok_or_else(|| {
                file.origin_of(text).error("this is no page or record of a dump; export it again")
            })
        })
    }

    pub fn is_whole(&self) -> bool {
        !self.is_torn && self.entry_pages.shortfall(distinct(&self.entries)).is_none()
    }

    pub fn has_every_identity(&self) -> bool {
        !self.is_torn && self.identity_pages.shortfall(distinct(&self.identities)).is_none()
    }

    fn add_page(&mut self, page: &'a str, top: Entries<'a>, file: &JsonFile) -> Option<()> {
        let result = get(&top, "result").and_then(|result| json::entries(result).ok());
        let top = result.unwrap_or(top);
        let records = if let Some(hits) = get(&top, "hits") {
            return self.add_hits(hits, file);
        } else if get(&top, "ids").is_some() {
            return self.add_columns(&top, file);
        } else if let Some(points) = get(&top, "points") {
            self.entry_pages.add_page(get(&top, "next_page_offset").is_none());
            json::elements(points).ok()?
        } else if let Some(list) = get(&top, "value") {
            let next = get(&top, "@search.nextPageParameters").or(get(&top, "@odata.nextLink"));
            self.entry_pages.add_page(next.is_none());
            self.entry_pages.add_total(number(get(&top, "@odata.count")));
            json::elements(list).ok()?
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

    fn add_hits(&mut self, hits: &'a str, file: &JsonFile) -> Option<()> {
        let hits = json::entries(hits).ok()?;
        let (entries, identities) = (self.entries.len(), self.identities.len());
        for hit in json::elements(get(&hits, "hits")?).ok()? {
            self.add_record(hit, file.origin_of(hit))?;
        }
        let total = get(&hits, "total");
        let counted = total.and_then(|total| json::entries(total).ok());
        let total = number(counted.map_or(total, |counted| get(&counted, "value")));
        if self.identities.len() > identities {
            self.identity_pages.add_total(total);
        } else if self.entries.len() > entries {
            self.entry_pages.add_total(total);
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
        for ((id, text), metadata) in ids.into_iter().zip(texts).zip(metadatas) {
            let mut entry = IndexRecord::new(Some(id), file.origin_of(id), self.entries.len());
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
        Self { id, origin, fields: Vec::new() }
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
