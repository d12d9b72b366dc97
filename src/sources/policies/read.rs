//! From the files of a policy to a policy that can be put in focus.

use super::detect::{self, PolicyFile};
use super::shelf::{PolicyRead, Shelf};
use super::{cedar, documents, openfga, spicedb};
use crate::model::{Assumption, Focused, Gap, Origin};
use crate::sources::table::Choices;
use crate::sources::{File, Files, ReadError, native};
use crate::support::Progress;
use crate::support::text::some_of;

/// Tuples alone are a policy only where nothing else is there to read.
pub fn recognises(files: &Files) -> bool {
    let parts = detect::parts(files);
    let is_data = |kind| matches!(kind, PolicyFile::Tuples | PolicyFile::Relationships);
    parts.iter().any(|part| !is_data(part.0))
        || (!parts.is_empty() && parts.len() == files.all().len() && !native::recognises(files))
}

pub fn read(opened: &Files, progress: &Progress) -> Result<Focused, ReadError> {
    let widened = match detect::parts(opened)[..] {
        [(kind, file)] if *file.name == *opened.name() => detect::with_companions(file, kind),
        _ => None,
    };
    let files = widened.as_ref().unwrap_or(opened);
    let (parts, mut shelf) = (detect::parts(files), Shelf::new(files, progress));
    let all = |kind| Vec::from_iter(parts.iter().filter(|it| it.0 == kind).map(|it| it.1));
    let one = |kind| the_one(files, &all(kind));
    let PolicyRead { rulebook, mut problems, assumptions } = if let Some(store) =
        one(PolicyFile::Store)?
    {
        openfga::read_store(&mut shelf, store)?
    } else if let Some(validation) = one(PolicyFile::Validation)? {
        spicedb::read_validation(&mut shelf, validation)?
    } else if let Some(model) =
        one(PolicyFile::Modules)?.map_or_else(|| one(PolicyFile::Model), |it| Ok(Some(it)))?
    {
        openfga::read_parts(&mut shelf, model, &all(PolicyFile::Tuples))?
    } else if let [_, ..] = &all(PolicyFile::Schema)[..] {
        let relationships = all(PolicyFile::Relationships);
        spicedb::read_parts(&mut shelf, &all(PolicyFile::Schema), &relationships)?
    } else if let [_, ..] = &all(PolicyFile::Cedar)[..] {
        cedar::read(&mut shelf, &all(PolicyFile::Cedar))?
    } else {
        let message = "holds tuples, which mean nothing without their model; put the .fga or .zed file beside them";
        return Err(Origin::whole(files.name()).error(message).into());
    };

    let (mut records, mut account) = documents::read(files, &*rulebook, progress)?;
    records.problems.append(&mut problems);
    records.assumptions.extend(assumptions);
    shelf.used.iter().for_each(|file| account.used(file));
    for &(kind, file) in
        parts.iter().filter(|it| shelf.used.iter().all(|used| used.name != it.1.name))
    {
        account.used(file);
        if matches!(kind, PolicyFile::Store | PolicyFile::Validation) {
            let message =
                "This is a policy of its own, and is not read. Open it to run its assertions.";
            records.assumptions.push(Assumption::new(&file.origin(), message));
        } else if widened.is_none() {
            let remedy =
                "Name it in the store or validation file, or open that file and not its folder.";
            records.gaps.push(Gap::new(
                &file.origin(),
                "unread",
                "is part of a policy, and was not read",
                remedy,
            ));
        }
    }
    records.read_from = shelf.paths;
    records
        .read_from
        .extend(widened.iter().flat_map(Files::all).filter_map(|it| Some(it.path()?.into())));
    let choices = Choices::of_folder(files, &Default::default());
    Ok(Focused::new(rulebook, account.close(files, &choices, records).into_records()))
}

/// Of several, the one with the usual name.
fn the_one<'a>(files: &Files, rivals: &[&'a File]) -> Result<Option<&'a File>, ReadError> {
    let usual = ["store.fga.yaml", "model.fga"];
    let chosen = rivals.iter().find(|file| rivals.len() == 1 || usual.contains(&&*file.name));
    if chosen.is_none() && !rivals.is_empty() {
        let names: Vec<_> = rivals.iter().map(|file| &*file.name).collect();
        let message = format!("has several policies: {}; open one of them", some_of(&names, 4));
        return Err(Origin::whole(files.name()).error(message).into());
    }
    Ok(chosen.copied())
}

/// Each parser alone, from text to result.
#[cfg(any(test, fuzzing))]
pub mod parsers {
    use super::super::relations::{Dialect, ExpectedSubject, StoreLoader, TupleText};
    use super::super::text::PolicyText;
    use super::{openfga, spicedb};
    use crate::model::Problem;

    /// The DSL or JSON. Gives the mistakes that leave the model a meaning.
    pub fn openfga_model(text: &str) -> Result<Vec<Problem>, Problem> {
        let source = PolicyText::new("model.fga".into(), None, text.into());
        Ok(StoreLoader::new(openfga::model(&source)?, Dialect::OpenFga)?.problems)
    }

    pub fn spicedb_schema(text: &str) -> Result<Vec<Problem>, Problem> {
        let mut draft = spicedb::SchemaDraft::default();
        draft.parse(&PolicyText::new("schema.zed".into(), None, text.into()))?;
        Ok(StoreLoader::new(draft.finish()?, Dialect::SpiceDb)?.problems)
    }

    pub fn relationship(text: &str) -> bool {
        TupleText::parse(text).is_some()
    }

    pub fn expected_subject(text: &str) -> bool {
        ExpectedSubject::parse(text).is_some()
    }
}
