//! A folder of plain documents, with rules in their front matter or in a table beside them.

mod grants;
pub mod holdings;
mod pdf;
mod people;
mod permissions;
mod terms;
#[cfg(test)]
mod tests;
mod text;
mod tree;

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

pub use text::{html_text, of as document_text};

use crate::model::{Access, Doc, Gap, Inherit, Name, Origin, Problem, Touches, name};
use crate::sources::import::{Batch, Bearing, FileKind, FileStart, Intake, Reader, Role};
use crate::sources::table::{JsonFile, Subject, TableFormat, Tables};
use crate::sources::{File, Files, ReadError, limits};
use people::People;
use tree::{Tree, described, mark_folder_flawed, split};

pub const READER: Reader = Reader::new(recognises, read);

const DOCUMENT: FileKind = FileKind::new("document").bearing(Bearing::Content);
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
        _ => return is_ruled_spreadsheet(file, start.files).then_some(DOCUMENT),
    };
    let is_evidence = |other: &File| {
        other.name.starts_with(folder)
            && (is_document(other) || is_ruled_spreadsheet(other, start.files))
            && !(may_be_reply && other.extension() == "txt")
    };
    start.files.all().iter().any(is_evidence).then_some(kind)
}

fn read(intake: &mut Intake) -> Result<Vec<Batch>, ReadError> {
    let (files, progress) = (intake.files_of(DOCUMENT), intake.progress);
    let mut tables = Tables::new(progress);
    tables.background.choices = intake.table_choices();
    let people_files = intake.files_of(PEOPLE);
    let (people, lost) = read_people(&people_files, &mut tables);
    tables.background.subject = Subject::Items;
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
    for file in strays.iter().chain(people_files.iter().filter(|_| files.is_empty())) {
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
    for error in lost {
        lost_people = Some(fail(error, intake)?);
    }
    for file in rule_tables {
        let start = tables.mark();
        match permissions::rows(file, &mut tables) {
            Ok(rows) => {
                permissions::apply(rows, file, &mut tree, &mut intake.problems);
                // A lost row may have narrowed what a folder passes down.
                if let Some(loss) = tables.loss_since(&start) {
                    mark_folder_flawed(split(&file.name).0, &loss, &mut tree);
                }
            }
            Err(error) => mark_folder_flawed(split(&file.name).0, &fail(error, intake)?, &mut tree),
        }
    }
    if let Some(problem) = lost_people {
        // Whoever is missing may be deactivated, or in a group that is denied.
        mark_folder_flawed("", &problem, &mut tree);
    }
    for assumption in tables.background.choices.assumptions(intake.files) {
        batch.assume(&assumption.message);
    }
    let findings = tables.into_findings();
    intake.problems.extend(findings.problems);
    // The join gives people other ids.
    intake.gaps.extend(findings.gaps.into_iter().map(|gap| match gap.touches {
        Touches::Users(_) => gap.touching(Touches::UnresolvedCells),
        _ => gap,
    }));
    people.hand_over(&tree, &mut batch);
    mark_unlabelled(&mut tree, &mut batch);
    batch.docs = tree.into_values().collect();
    Ok(vec![batch])
}

/// The people, and why any of their files could not be read.
fn read_people(files: &[&File], tables: &mut Tables) -> (People, Vec<ReadError>) {
    let read = |tables: &mut Tables| {
        let mut people = People::default();
        let lost = files.iter().filter_map(|file| people.add(file, tables).err()).collect();
        people.inform(tables);
        (people, lost)
    };
    let start = tables.mark();
    let first = read(tables);
    if !tables.has_judged_values() {
        return first;
    }
    tables.rewind(start);
    read(tables)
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
            Some(Err(problem)) => {
                let message = format!("{}; it is listed without text", problem.message);
                let remedy = "Save it again as a PDF, a Word document or text, in its place.";
                intake.problems.push(problem.origin.warning(&message));
                let gap = Gap::new(&problem.origin, "text", message, remedy);
                intake.gaps.push(gap.touching(Touches::Items(vec![doc.id.clone()])));
            }
            None => {}
        }
        if is_markdown(file) && file.size() == 0 {
            let message = "is empty, so any rules in its front matter are lost";
            let gap = Gap::new(&file.origin(), "empty", message, "Restore it, or remove it.");
            intake.gaps.push(gap.touching(Touches::Items(vec![doc.id.clone()])));
            doc.flaw = Some(Arc::new(file.origin().error(message)));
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

/// A spreadsheet is a document if it lies in a folder below a permissions table, or beside one that
/// names it. Any other may be a table that bears on access.
fn is_ruled_spreadsheet(file: &File, files: &Files) -> bool {
    let (home, base) = split(&file.name);
    if !matches!(&*file.extension(), "xlsx" | "csv") || base.starts_with("permissions.") {
        return false;
    }
    let table_in = |folder: &str| {
        ["csv", "tsv", "xlsx"]
            .iter()
            .find_map(|form| files.get(&format!("{folder}permissions.{form}")))
    };
    let names_it = |table| text::of(table).is_ok_and(|text| text.contains(base));
    folders_of(&file.name).chain([""]).any(|folder| folder != home && table_in(folder).is_some())
        || table_in(home).is_some_and(names_it)
}

fn is_markdown(file: &File) -> bool {
    matches!(&*file.extension(), "md" | "markdown")
}

/// Outermost first, each with its closing `/`.
fn folders_of(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(at, _)| &path[..=at])
}
