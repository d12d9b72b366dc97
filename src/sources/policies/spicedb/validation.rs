//! A validation file: a schema, relationships, assertions and expected relations.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::schema::SchemaDraft;
use crate::model::Problem;
use crate::model::rulebook::{Holds, RequestContext};
use crate::sources::policies::datum::{Datum, Spot};
use crate::sources::policies::relations::{
    Dialect, Expectation, ExpectedSubject, LineIx, StoreLoader, TupleText,
};
use crate::sources::policies::shelf::{PolicyRead, Shelf};
use crate::sources::policies::text::PolicyText;
use crate::sources::{File, ReadError};

type Read = Result<PolicyRead, ReadError>;

const LISTS: [(&str, Holds); 3] =
    [("assertTrue", Holds::Yes), ("assertCaveated", Holds::Unknown), ("assertFalse", Holds::No)];
const MOST_FILES: usize = 1000;

pub fn read_validation(shelf: &mut Shelf, file: &File) -> Read {
    let source = shelf.open(file)?;
    let datum = Datum::parse(&source)?;
    let whole = datum.within(&source);
    let schema = match (whole.text_of("schema")?, whole.get("schemaFile")) {
        (Some(_), Some(name)) => {
            return Err(name.error("there is a `schema` too; keep one of the two").into());
        }
        (None, Some(name)) => shelf.named_at(name)?,
        (_, None) => whole.need("schema")?.block()?,
    };
    let mut loader = load_schema(shelf, vec![schema])?;
    loader.problems.extend(
        whole.only(&["schema", "schemaFile", "relationships", "assertions", "validation"]).err(),
    );
    if let Some(relationships) = whole.get("relationships") {
        read_relationships(&relationships.block()?, &mut loader)?;
    }
    if let Some(assertions) = whole.get("assertions") {
        for (list, entries) in assertions.only(&LISTS.map(|it| it.0))?.entries()? {
            let expected = LISTS.iter().find(|it| it.0 == list).map_or(Holds::Yes, |it| it.1);
            entries
                .list()?
                .try_for_each(|entry| read_assertion(entry, list, expected, &mut loader))?;
        }
    }
    for (key, subjects) in
        whole.get("validation").map(Spot::entries).transpose()?.into_iter().flatten()
    {
        read_expected(key, subjects, &mut loader)?;
    }
    Ok(loader.finish(source.path.clone()))
}

/// Schema files and files of relationships, with no validation file.
pub fn read_parts(shelf: &mut Shelf, schemas: &[&File], relationships: &[&File]) -> Read {
    let schemas = schemas.iter().map(|file| shelf.open(file)).collect::<Result<_, _>>()?;
    let mut loader = load_schema(shelf, schemas)?;
    for file in relationships {
        read_relationships(&shelf.open(file)?, &mut loader)?;
    }
    Ok(loader.finish(None))
}

fn load_schema(shelf: &mut Shelf, mut sources: Vec<PolicyText>) -> Result<StoreLoader, ReadError> {
    let (mut draft, mut next) = (SchemaDraft::default(), 0);
    while next < sources.len() {
        draft.parse(&sources[next])?;
        for (name, origin) in std::mem::take(&mut draft.imports) {
            let imported = shelf.named(&sources[next], &name, &origin)?;
            if sources.len() == MOST_FILES {
                return Err(origin
                    .error(format!("a schema has at most {MOST_FILES} files"))
                    .into());
            } else if sources.iter().all(|known| known.file != imported.file) {
                sources.push(imported);
            }
        }
        next += 1;
    }
    Ok(StoreLoader::new(draft.finish()?, Dialect::SpiceDb)?)
}

fn read_relationships(source: &PolicyText, loader: &mut StoreLoader) -> Result<(), Problem> {
    let file = loader.store.file(&source.file);
    for line in
        source.text.lines().map(str::trim).filter(|it| !it.is_empty() && !it.starts_with("//"))
    {
        let is_whole = |it: &TupleText| !it.subject.contains(char::is_whitespace);
        // `zed relationship read` prints three words.
        let spaced = || match line.split_whitespace().collect::<Vec<_>>()[..] {
            [object, relation, subject] => {
                Some(TupleText { object, relation, subject, proviso: None })
            }
            _ => None,
        };
        let text = TupleText::parse(line)
            .or_else(|| spaced().filter(|_| !line.contains('[')))
            .filter(is_whole);
        let mistake =
            || source.at(line).error(format!("this is not one relationship; {}", TupleText::FORM));
        loader.add(text.ok_or_else(mistake)?, LineIx { file, line: source.line_of(line) });
    }
    Ok(())
}

fn read_assertion(
    entry: Spot,
    list: &str,
    expected: Holds,
    loader: &mut StoreLoader,
) -> Result<(), Problem> {
    let whole = entry.text()?.trim();
    let (check, context) = whole.split_once(" with ").unwrap_or((whole, "{}"));
    let text = TupleText::parse(check.trim()).filter(|it| it.proviso.is_none());
    let text =
        text.ok_or_else(|| entry.error(format!("this is not an assertion; {}", TupleText::FORM)))?;
    let context: RequestContext = serde_json::from_str(context).map_err(|error| {
        entry.error(format!("what follows `with` is not a JSON object: {error}"))
    })?;
    let store = &mut loader.store;
    let place = LineIx { file: store.file(&entry.source.file), line: entry.line() };
    let userset = store.userset(text.object, text.relation, place);
    let check = userset
        .and_then(|on| Ok(Expectation::Check(store.party(text.subject, place)?, on, expected)));
    loader.assert((format!("{list}/{whole}"), entry.origin()), (Arc::default(), context), check);
    Ok(())
}

fn read_expected(key: &str, subjects: Spot, loader: &mut StoreLoader) -> Result<(), Problem> {
    let (object, relation) =
        key.split_once('#').ok_or_else(|| subjects.error("write this as type:id#relation"))?;
    let mut expected = BTreeMap::new();
    for entry in subjects.list()? {
        let mistake = || entry.error("write this as \"[type:id] is <type:id#relation>\"");
        expected.extend([ExpectedSubject::parse(entry.text()?).ok_or_else(mistake)?]);
    }
    let place = LineIx { file: loader.store.file(&subjects.source.file), line: subjects.line() };
    let expectation =
        loader.store.userset(object, relation, place).map(|on| Expectation::Subjects(on, expected));
    loader.assert(
        (format!("validation/{key}"), subjects.origin()),
        Default::default(),
        expectation,
    );
    Ok(())
}
