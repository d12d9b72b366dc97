//! A store file: a model, tuples and tests, each written in it or named by it.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{dsl, json, tuples};
use crate::model::{Name, Problem};
use crate::sources::policies::datum::{Datum, Spot};
use crate::sources::policies::relations::{
    Dialect, Expectation, LineIx, ModelDraft, StoreLoader, Tuple, TupleError, TupleStore, TupleText,
};
use crate::sources::policies::shelf::{PolicyRead, Shelf};
use crate::sources::policies::text::PolicyText;
use crate::sources::{File, ReadError};

type Read = Result<PolicyRead, ReadError>;

pub fn read_store(shelf: &mut Shelf, file: &File) -> Read {
    let source = shelf.open(file)?;
    let datum = Datum::parse(&source)?;
    let known = [
        "name",
        "description",
        "model",
        "model_file",
        "tuples",
        "tuple_file",
        "tuple_files",
        "tests",
    ];
    let store = datum.within(&source).only(&known)?;
    let draft = match (store.text_of("model")?, store.get("model_file")) {
        (Some(_), _) => model(&store.need("model")?.block()?)?,
        (None, Some(name)) => {
            let text = shelf.named_at(name)?;
            model_in_file(shelf, &text)?
        }
        (None, None) => {
            return Err(store.error("this store has no model; add `model` or `model_file`").into());
        }
    };
    let mut loader = StoreLoader::new(draft, Dialect::OpenFga)?;
    each_tuple(shelf, store, &mut loader, &mut StoreLoader::add)?;
    for (number, test) in (1..).zip(store.list_of("tests")?) {
        read_test(shelf, test, number, &mut loader)?;
    }
    Ok(loader.finish(source.path.clone()))
}

/// A model and files of tuples, with no store file.
pub fn read_parts(shelf: &mut Shelf, model: &File, tuple_files: &[&File]) -> Read {
    let text = shelf.open(model)?;
    let mut loader = StoreLoader::new(model_in_file(shelf, &text)?, Dialect::OpenFga)?;
    for file in tuple_files {
        tuples_in_file(&shelf.open(file)?, &mut loader, &mut StoreLoader::add)?;
    }
    Ok(loader.finish(None))
}

/// A whole model, in the DSL or as JSON.
pub fn model(source: &PolicyText) -> Result<ModelDraft, Problem> {
    if source.text.trim_start().starts_with('{') {
        return json::parse(source);
    }
    let mut draft = ModelDraft::default();
    if dsl::parse(source, &mut draft)? {
        return Err(source.error("is one module of a model; open the fga.mod that lists it"));
    }
    Ok(draft)
}

fn model_in_file(shelf: &mut Shelf, source: &PolicyText) -> Result<ModelDraft, ReadError> {
    if !source.file.ends_with(".mod") {
        return Ok(model(source)?);
    }
    let (datum, mut draft) = (Datum::parse(source)?, ModelDraft::default());
    for name in datum.within(source).only(&["schema", "contents"])?.need("contents")?.list()? {
        let module = shelf.named_at(name)?;
        if !dsl::parse(&module, &mut draft)? {
            return Err(module
                .error("is a whole model, and fga.mod lists modules; begin it with `module`")
                .into());
        }
    }
    Ok(draft)
}

type Take<'t> = &'t mut dyn FnMut(&mut StoreLoader, TupleText, LineIx);

/// Those that a store or a test lists, and those in the files that it names.
fn each_tuple(
    shelf: &mut Shelf,
    holder: Spot,
    loader: &mut StoreLoader,
    take: Take,
) -> Result<(), ReadError> {
    let single = holder.text_of("tuple_file")?.and(holder.get("tuple_file"));
    for name in single.into_iter().chain(holder.list_of("tuple_files")?) {
        tuples_in_file(&shelf.named_at(name)?, loader, take)?;
    }
    let (Some(list), file) = (holder.get("tuples"), loader.store.file(&holder.source.file)) else {
        return Ok(());
    };
    Ok(tuples::in_list(list, &mut |text, line| take(loader, text, LineIx { file, line }))?)
}

fn tuples_in_file(
    source: &PolicyText,
    loader: &mut StoreLoader,
    take: Take,
) -> Result<(), Problem> {
    let file = loader.store.file(&source.file);
    let cut = tuples::in_file(source, &mut |text, line| take(loader, text, LineIx { file, line }))?;
    loader.problems.extend(cut);
    Ok(())
}

fn read_test(
    shelf: &mut Shelf,
    test: Spot,
    number: usize,
    loader: &mut StoreLoader,
) -> Result<(), ReadError> {
    test.only(&[
        "name",
        "description",
        "tuples",
        "tuple_file",
        "tuple_files",
        "check",
        "list_objects",
        "list_users",
    ])?;
    let name = match test.get("name").map(|it| it.datum.to_json()) {
        Some(name) => name.as_str().map_or_else(|| name.to_string(), String::from),
        None => format!("test {number}"),
    };
    let (mut own, mut mistake) = (Vec::new(), None);
    each_tuple(
        shelf,
        test,
        loader,
        &mut |loader, text, place| match loader.store.tuple(text, place) {
            Ok(tuple) => own.push(tuple),
            Err(why) => {
                _ = mistake.get_or_insert(loader.store.origin(place).error(why.to_string()))
            }
        },
    )?;
    let (own, file): (Arc<[Tuple]>, _) = (own.into(), loader.store.file(&test.source.file));
    type Expect<'e> = &'e dyn Fn(&mut TupleStore, LineIx) -> Result<Expectation, TupleError>;
    let mut assert = |entry: Spot, at: Spot, id: String, expect: Expect| {
        let expectation = expect(&mut loader.store, LineIx { file, line: at.line() });
        let expectation = match &mistake {
            Some(mistake) => {
                Ok(Expectation::Broken(format!("a tuple of its test is not valid: {mistake}")))
            }
            None => expectation,
        };
        loader.assert(
            (format!("{name}/{id}"), at.origin()),
            (own.clone(), entry.context()?),
            expectation,
        );
        Ok::<_, Problem>(())
    };
    for entry in test.list_of("check")? {
        entry.only(&["user", "users", "object", "objects", "context", "assertions"])?;
        let (users, objects) =
            (one_or_more(entry, "user", "users")?, one_or_more(entry, "object", "objects")?);
        for (user, object) in users.iter().flat_map(|user| objects.iter().map(move |it| (user, it)))
        {
            for (relation, expected) in entry.need("assertions")?.entries()? {
                let holds = expected.flag()?.into();
                assert(entry, expected, format!("{object}#{relation}@{user}"), &|store, place| {
                    Ok(Expectation::Check(
                        store.party(user, place)?,
                        store.userset(object, relation, place)?,
                        holds,
                    ))
                })?;
            }
        }
    }
    for entry in test.list_of("list_objects")? {
        entry.only(&["user", "type", "context", "assertions"])?;
        let (user, type_name) = (entry.need("user")?.text()?, entry.need("type")?.text()?);
        for (relation, expected) in entry.need("assertions")?.entries()? {
            let objects = names(expected.list()?)?;
            assert(
                entry,
                expected,
                format!("objects/{type_name}#{relation}@{user}"),
                &|store, place| {
                    let definition = store.definition_of(store.type_index(type_name)?, relation)?;
                    Ok(Expectation::Objects(store.party(user, place)?, definition, objects.clone()))
                },
            )?;
        }
    }
    for entry in test.list_of("list_users")? {
        entry.only(&["object", "user_filter", "context", "assertions"])?;
        let mut filters = Vec::new();
        for filter in entry.need("user_filter")?.list()? {
            filters.push((
                filter.only(&["type", "relation"])?.need("type")?.text()?,
                filter.text_of("relation")?,
            ));
        }
        let object = entry.need("object")?.text()?;
        for (relation, expected) in entry.need("assertions")?.entries()? {
            let users =
                names(expected.only(&["users", "excluded_users"])?.list_of("users")?.into_iter())?;
            assert(entry, expected, format!("users/{object}#{relation}"), &|store, place| {
                let filter = |&(type_name, relation): &(&str, Option<&str>)| {
                    let index = store.type_index(type_name)?;
                    Ok((index, relation.map(|it| store.definition_of(index, it)).transpose()?))
                };
                let filters = filters.iter().map(filter).collect::<Result<_, TupleError>>()?;
                Ok(Expectation::Users(
                    store.userset(object, relation, place)?,
                    filters,
                    users.clone(),
                ))
            })?;
        }
    }
    Ok(())
}

fn one_or_more(entry: Spot, one: &str, more: &str) -> Result<BTreeSet<Name>, Problem> {
    let mut all = entry.list_of(more)?;
    if all.is_empty() || entry.text_of(one)?.is_some() {
        all.push(entry.need(one)?);
    }
    names(all.into_iter())
}

fn names<'a>(all: impl Iterator<Item = Spot<'a>>) -> Result<BTreeSet<Name>, Problem> {
    all.map(|it| it.text().map(Name::from)).collect()
}
