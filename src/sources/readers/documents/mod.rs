//! A folder of plain documents, with rules in their front matter or in a table beside them.

pub mod holdings;
mod people;
mod permissions;
#[cfg(test)]
mod tests;
mod text;
mod tree;

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

pub use text::html_text;

use crate::model::{Access, Doc, Inherit, Name, Origin, Problem, name};
use crate::sources::import::{Batch, FileKind, FileStart, Intake, Reader, Role};
use crate::sources::table::{JsonFile, TableFormat, Tables};
use crate::sources::{File, ReadError, limits};
use tree::{Tree, described, mark_folder_flawed, split};

pub const READER: Reader = Reader::new(recognises, read);

const DOCUMENT: FileKind = FileKind::new("document");
const PERMISSIONS: FileKind = FileKind::new("permissions table");
const PEOPLE: FileKind = FileKind::new("table of users or groups");

fn recognises(start: &FileStart) -> Option<FileKind> {
    let file = start.file;
    if is_document(file) {
        return Some(DOCUMENT);
    }
    let (folder, base) = split(&file.name);
    let (stem, form) = (base.rsplit_once('.')?.0.to_lowercase(), TableFormat::of(file)?);
    // Vendors' replies have these names too, with `.txt` bodies beside them, and even a damaged
    // one must reach its own reader.
    let may_be_reply = form == TableFormat::Json && !start.json.has("[].path");
    let kind = match &*stem {
        "permissions" => PERMISSIONS,
        "users" | "groups" if !may_be_reply => PEOPLE,
        _ if form == TableFormat::Sheet && permissions::has_its_columns(file) => PERMISSIONS,
        _ => return None,
    };
    let is_evidence = |other: &File| {
        other.name.starts_with(folder)
            && is_document(other)
            && !(may_be_reply && other.extension() == "txt")
    };
    start.files.all().iter().any(is_evidence).then_some(kind)
}

fn read(intake: &mut Intake) -> Result<Vec<Batch>, ReadError> {
    let (files, progress) = (intake.files_of(DOCUMENT), intake.progress);
    let mut tables = Tables::new(progress);
    let mut tree = Tree::new();
    // Folders in which something says who may read what. Documents elsewhere are strays.
    let mut ruled = FxHashSet::default();
    for file in files.iter().filter(|file| is_markdown(file)) {
        progress.check()?;
        let doc = with_front_matter(file, &mut tables, &mut intake.problems);
        if doc.access != Access::default() || doc.flaw.is_some() {
            ruled.insert(split(&file.name).0);
        }
        tree.insert(doc.id.clone(), doc);
    }
    let rule_tables = intake.files_of(PERMISSIONS);
    ruled.extend(rule_tables.iter().map(|file| split(&file.name).0));
    let is_ruled = |file: &&File| folders_of(&file.name).chain([""]).any(|it| ruled.contains(it));
    let (files, strays): (Vec<_>, Vec<_>) = files.into_iter().partition(is_ruled);
    let people = intake.files_of(PEOPLE);
    for file in strays.iter().chain(people.iter().filter(|_| files.is_empty())) {
        intake.skip(
            file,
            "no front matter or permissions table says who may read the documents here",
        );
    }
    if files.is_empty() {
        return Ok(Vec::new());
    }
    let mut tree = with_texts(&files, tree, intake)?;
    let mut batch = Batch::new("files", "Files", Role::Borrower);
    let mut lost_people = None;
    for file in people {
        if let Err(problem) = people::add(file, &mut tables, &mut batch) {
            lost_people = Some(fail(problem, intake)?);
        }
    }
    for file in rule_tables {
        match permissions::rows(file, &mut tables) {
            Ok(rows) => permissions::apply(rows, file, &mut tree, &mut intake.problems),
            Err(error) => mark_folder_flawed(split(&file.name).0, &fail(error, intake)?, &mut tree),
        }
    }
    if let Some(problem) = lost_people {
        // Whoever is missing may be deactivated, or in a group that is denied.
        mark_folder_flawed("", &problem, &mut tree);
    }
    intake.problems.extend(tables.into_problems());
    mark_unlabelled(&mut tree, &mut batch);
    batch.docs = tree.into_values().collect();
    Ok(vec![batch])
}

fn fail(error: ReadError, intake: &mut Intake) -> Result<Problem, ReadError> {
    let ReadError::Unreadable(problem) = error else { return Err(error) };
    intake.fail(problem.clone());
    Ok(problem)
}

/// Front matter that cannot be read may hold a deny, so it puts its document in error.
fn with_front_matter(file: &File, tables: &mut Tables, problems: &mut Vec<Problem>) -> Doc {
    let mut read = || {
        let whole = text::of(file)?;
        let mistake = |why: &str| {
            Origin::new(&file.name, 1).error(format!("the front matter cannot be read: {why}"))
        };
        let (yaml, body) =
            text::front_matter(&whole).unwrap_or(Ok(("", &whole))).map_err(mistake)?;
        let brackets = yaml.matches(['[', ']', '{', '}']);
        limits::check_depth(brackets.map(|it| "[{".contains(it)))
            .map_err(|why| mistake(&why.to_string()))?;
        let fields: serde_norway::Value =
            serde_norway::from_str(yaml).map_err(|error| mistake(&error.to_string()))?;
        let mut doc = Doc::default();
        if !fields.is_null() {
            let json =
                serde_json::to_string(&fields).map_err(|error| mistake(&error.to_string()))?;
            let json = JsonFile::new(file, json, "write the front matter as named fields");
            doc = tables.read_object(&json, json.only()?, described)?;
        }
        doc.content.text = body.trim().into();
        Ok(doc)
    };
    let doc = read().unwrap_or_else(|problem: Problem| {
        problems.push(problem.clone());
        Doc { flaw: Some(Arc::new(problem)), ..Doc::default() }
    });
    Doc { id: Name::new(&file.name), origin: file.origin(), ..doc }
}

/// The tree of `files` and their folders. `marked` holds those that are read already.
fn with_texts(files: &[&File], mut marked: Tree, intake: &mut Intake) -> Result<Tree, ReadError> {
    let progress = intake.progress;
    progress.begin("Reading each document", files.len())?;
    let text =
        |file: &&File| progress.advance(1).map(|()| (!is_markdown(file)).then(|| text::of(file)));
    let texts: Vec<_> = files.par_iter().map(text).collect::<Result<_, _>>()?;
    let mut tree = Tree::new();
    for (file, text) in files.iter().zip(texts) {
        let mut parent = None;
        for folder in folders_of(&file.name) {
            let new = || Doc {
                container: true,
                parent,
                origin: Origin::whole(folder),
                ..Doc::new(folder)
            };
            parent = Some(tree.entry(folder.into()).or_insert_with(new).id.clone());
        }
        let new = || Doc { origin: file.origin(), ..Doc::new(&*file.name) };
        let mut doc = Doc { parent, ..marked.swap_remove(&*file.name).unwrap_or_else(new) };
        match text {
            Some(Ok(text)) => doc.content.text = text.trim().into(),
            Some(Err(problem)) => intake.problems.push(
                problem.origin.warning(format!("{}; it is listed without text", problem.message)),
            ),
            None => {}
        }
        let heading = doc.content.text.lines().next().and_then(|line| line.strip_prefix("# "));
        let title = name(heading.unwrap_or(split(&file.name).1));
        doc.content.title.get_or_insert(title);
        tree.insert(doc.id.clone(), doc);
    }
    Ok(tree)
}

/// A file always has readers, so one that no rule covers is unknown, not closed.
fn mark_unlabelled(tree: &mut Tree, batch: &mut Batch) {
    let mut labelled = FxHashSet::default();
    // A folder comes before what it holds.
    for doc in tree.values_mut() {
        let Access { allow, rule, inherit, .. } = &mut doc.access;
        let inherits = *inherit != Inherit::Replace
            && doc.parent.as_ref().is_some_and(|it| labelled.contains(it));
        if allow.is_some() || rule.is_some() || inherits {
            labelled.insert(doc.id.clone());
        } else if !doc.container {
            let unknown = batch.missing(
                "nothing says who may read it",
                format!("a row for {} in the permissions table", doc.id),
            );
            *rule = Some(Box::new(unknown));
        }
    }
}

fn is_document(file: &File) -> bool {
    text::EXTENSIONS.contains(&&*file.extension())
}

fn is_markdown(file: &File) -> bool {
    matches!(&*file.extension(), "md" | "markdown")
}

/// Outermost first, each with its closing `/`.
fn folders_of(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(at, _)| &path[..=at])
}
