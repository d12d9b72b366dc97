//! Which files are parts of a policy, told by their names and their first lines.

use std::sync::LazyLock;

use regex::bytes::{RegexSet, RegexSetBuilder};

use crate::sources::{File, Files};
use crate::support::atomic::folder_of;
use crate::support::decode;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PolicyFile {
    Store,
    Validation,
    Modules,
    Model,
    Tuples,
    Schema,
    Relationships,
    Cedar,
}

/// A folder with more files than this at its top is judged by their names alone.
const MOST_LOOKED_INTO: usize = 200;
const HEAD: u64 = 16 << 10;

const SIGNS: [(PolicyFile, &str); 7] = [
    (
        PolicyFile::Store,
        r#"(?m)^model_file:|^model:[\s\S]{0,400}schema(?: 1\.|_version)|^tuple_files?:|\A\s*\{[\s\S]*"(?:model_file"\s*:|model"\s*:\s*"(?:\\n|\s)*model)"#,
    ),
    (
        PolicyFile::Validation,
        r"(?m)^schemaFile:|^schema:[\s\S]*\bdefinition\s+\S+\s*\{|^relationships:[^@]*\w:\S+#\w+@",
    ),
    (
        PolicyFile::Model,
        r#"\A\s*\{[\s\S]*"type_definitions"\s*:|\A\s*\{\s*"schema_version"\s*:\s*"1\.[12]"\s*\}|\A\s*(?:#.*\s+)*model\s+schema 1\."#,
    ),
    (
        PolicyFile::Tuples,
        r#"(?i)\A(?:[^,;\t\n]*\n){0,3}"?(?:user_type|user|relation|object|user_id|object_type)\b.*\b(?:relation"?[,;\t].*\bobject|object.*[,;\t]"?relation\b)"#,
    ),
    (
        PolicyFile::Tuples,
        r#"\A\s*(?:(?:#.*|---)\s+)*(?:[\[{]|- |tuples:)[\s\S]{0,600}?\b(?:relation"?\s*:[\s\S]{0,300}\bobject"?\s*:\s*["']?[\w./-]+:|object"?\s*:\s*["']?[\w./-]+:[\s\S]{0,300}\brelation"?\s*:)"#,
    ),
    (PolicyFile::Relationships, r"\A\s*(?://.*\s+)*[\w/]+:\S+#\w+@[\w/]+:"),
    (PolicyFile::Schema, r"(?m)^definition [\w/]+\s*\{"),
];

/// The parts of a policy among the files at the top, and Cedar policies in a folder below.
pub fn parts(files: &Files) -> Vec<(PolicyFile, &File)> {
    let top: Vec<_> = files.all().iter().filter(|file| !file.name.contains('/')).collect();
    let has_entities = top.iter().any(|file| is_entities(file));
    let below = files
        .all()
        .iter()
        .filter(|it| has_entities && it.name.contains('/') && it.extension() == "cedar");
    let kind = |file| Some((kind_of(file, top.len() <= MOST_LOOKED_INTO)?, file));
    top.iter().copied().chain(below).filter_map(kind).collect()
}

pub fn is_entities(file: &File) -> bool {
    let name = file.name.to_lowercase();
    name == "entity.json" || name.contains("entities") && file.extension() == "json"
}

pub fn kind_of(file: &File, looks_inside: bool) -> Option<PolicyFile> {
    static SET: LazyLock<RegexSet> = LazyLock::new(|| {
        let signs = SIGNS.map(|it| it.1);
        RegexSetBuilder::new(signs).unicode(false).build().expect("valid patterns")
    });
    let name = file.name.to_lowercase();
    let stem = name.rsplit('/').next()?.split('.').next()?;
    match &*file.extension() {
        "fga" | "openfga" => return Some(PolicyFile::Model),
        "zed" => return Some(PolicyFile::Schema),
        "cedar" => return Some(PolicyFile::Cedar),
        "mod" if name.ends_with("fga.mod") => return Some(PolicyFile::Modules),
        "zaml" => return Some(PolicyFile::Validation),
        "yaml" | "yml" | "json" | "jsonl" | "csv" | "txt" | "" if looks_inside => {}
        "yaml" | "yml" if name.contains(".fga.") => {}
        _ => return None,
    }
    let head = file.head(HEAD).ok()?;
    let text = decode::start(&head);
    let hints = ["model", "schema", "relation", "tuple", "definition", "#"];
    let signs = hints.iter().any(|hint| text.contains(hint)).then(|| SET.matches(text.as_bytes()));
    match signs.and_then(|signs| signs.iter().next()).map(|at| SIGNS[at].0) {
        None | Some(PolicyFile::Tuples) if name.contains(".fga.y") && !name.contains("tuple") => {
            Some(PolicyFile::Store)
        }
        Some(PolicyFile::Tuples) if text.contains("\nmodel:") || text.contains("\ntests:") => {
            Some(PolicyFile::Store)
        }
        Some(PolicyFile::Schema) if stem != "schema" => None,
        // Even a file that is empty or has a mistake is known by its name, unless it holds pairs.
        None if text
            .lines()
            .next()
            .is_some_and(|it| it.split([',', ';', '\t', ' ']).count() == 2)
            && matches!(&*file.extension(), "csv" | "txt" | "") =>
        {
            None
        }
        None if stem == "tuples" && file.extension() != "txt" => Some(PolicyFile::Tuples),
        None if stem == "relationships" && file.extension() == "txt" => {
            Some(PolicyFile::Relationships)
        }
        kind => kind,
    }
}

/// One file that was opened, with those beside it that belong to it: a model's tuples, or documents.
pub fn with_companions(opened: &File, kind: PolicyFile) -> Option<Files> {
    use PolicyFile::{Cedar, Model, Modules, Relationships, Schema, Store, Tuples, Validation};
    const TABLES: [&str; 7] =
        ["docs", "chunks", "users", "kb", "probes", "questions", "injections"];
    let folder = folder_of(opened.path()?);
    let paths = folder.read_dir().ok()?.flatten().map(|entry| entry.path());
    let paths: Vec<_> = paths
        .filter(|path| path.is_file() && path.extension().is_none_or(|it| it != "zip"))
        .collect();
    let beside = paths.iter().filter_map(|path| Files::at(path).ok()?.all().first().cloned());
    let beside: Vec<_> =
        beside.filter(|file| file.name != opened.name && !file.name.starts_with('.')).collect();
    if kind == Cedar {
        let whole = beside.iter().any(is_entities).then(|| Files::at(folder).ok())??;
        let own =
            whole.all().iter().filter(|it| it.extension() != "cedar" || it.name == opened.name);
        return Some(Files::new(&opened.name, own.cloned().collect()));
    }
    let is_table =
        |file: &File, table: &str| file.name.rsplit_once('.').is_some_and(|it| it.0 == table);
    let has_documents = beside.iter().any(|file| is_table(file, "docs"));
    let names_it = |file: &File| file.text().is_ok_and(|text| text.contains(&*opened.name));
    let belongs = |file: &File| match (kind, kind_of(file, beside.len() <= MOST_LOOKED_INTO)) {
        (Model, Some(Tuples)) | (Tuples, Some(Model | Modules)) => true,
        (Schema, Some(Relationships)) | (Relationships, Some(Schema)) => true,
        (Modules, Some(Tuples)) => true,
        (Model, Some(Modules))
        | (Model | Modules | Tuples, Some(Store))
        | (Schema, Some(Validation)) => names_it(file),
        _ => has_documents && TABLES.iter().any(|table| is_table(file, table)),
    };
    let files = beside.iter().filter(|file| belongs(file)).chain([opened]);
    Some(Files::new(&opened.name, files.cloned().collect()))
}
