//! Requests that prepare a test of an outside system: a first exchange, a sheet, and canaries.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::probe::Checks;
use super::{Error, Inputs, Request};
use crate::lab::Abilities;
use crate::lab::canary::Uploads;
use crate::lab::generate::Options;
use crate::lab::outside::sheet::{self, Row};
use crate::lab::outside::{Connection, Outside, Settings};
use crate::lab::probe::{Plan, PlanError, Report, Trace};
use crate::model::Origin;
use crate::support::{Progress, atomic, versioned};

/// Sends one question, as the first account, about an item that it reads.
#[derive(Clone, PartialEq)]
pub struct TestConnection(pub Checks, pub Settings);

/// The most telling questions, for a person to ask by hand.
#[derive(Clone, PartialEq)]
pub struct MakeSheet {
    pub checks: Checks,
    pub pairs: usize,
}

#[derive(Clone, PartialEq)]
pub struct SaveSheet(pub Vec<Row>, pub PathBuf, pub Inputs);

#[derive(Clone, PartialEq)]
pub struct OpenSheet(pub PathBuf);

#[derive(Clone, PartialEq)]
pub struct JudgeSheet {
    pub checks: Checks,
    pub rows: Vec<Row>,
    pub trace: Trace,
}

/// Writes canary documents into a new folder, for the user to upload.
#[derive(Clone, PartialEq)]
pub struct WriteCanaries {
    pub checks: Checks,
    pub most: usize,
    pub folder: PathBuf,
}

impl Request for TestConnection {
    type Output = Connection;

    fn run(&self, progress: &Progress) -> Result<Connection, Error> {
        let (checks, kb) = (&self.0, self.0.world.kb());
        let outside =
            Outside::unmapped(&Settings { loads: false, ..self.1.clone() }, &checks.world)?;
        let accounts = checks.accounts(&outside.accounts())?;
        let plan = Plan::empty(&checks.world, checks.k);
        let (user, question) =
            plan.first_question(accounts.as_deref(), progress)?.ok_or(PlanError::NothingDerived)?;
        outside
            .test_connection(kb.user(user), &question, checks.k, progress)
            .map_err(|failure| Error::Experiment(outside.without_tokens(failure)))
    }
}

impl Request for MakeSheet {
    type Output = Vec<Row>;

    fn run(&self, progress: &Progress) -> Result<Vec<Row>, Error> {
        let (checks, items) = self.checks.with_canaries()?;
        let (users, first) = (checks.accounts(&[])?, Some(checks.by_sensitivity(progress)?));
        let options = Options { users, items, first, limit: 20 * self.pairs, ..Options::default() };
        let plan = Plan::empty(&checks.world, checks.k);
        let rows = sheet::rows(
            &plan.with_generated(&options, Abilities::default(), progress)?,
            self.pairs,
        );
        if rows.is_empty() { Err(PlanError::NothingHidden.into()) } else { Ok(rows) }
    }
}

impl Request for SaveSheet {
    type Output = ();

    fn run(&self, progress: &Progress) -> Result<(), Error> {
        let Self(rows, path, inputs) = self;
        inputs.guard(path)?;
        // Pasted replies are someone's afternoon.
        if path.exists() {
            let is_kept = |old: &Row| {
                let is_same =
                    |new: &Row| (&new.ask_as, &new.question) == (&old.ask_as, &old.question);
                old.reply.is_empty() || rows.iter().any(|new| is_same(new) && !new.reply.is_empty())
            };
            if !OpenSheet(path.clone()).run(progress).is_ok_and(|old| old.iter().all(is_kept)) {
                return Err(exists(path, "holds replies or is not a sheet; name a new file"));
            }
        }
        Ok(atomic::write_file(path, |out| sheet::write(rows, out))?)
    }
}

impl Request for OpenSheet {
    type Output = Vec<Row>;

    fn run(&self, _: &Progress) -> Result<Vec<Row>, Error> {
        let file = self.0.display().to_string().into();
        let unread = |error: io::Error| {
            Origin::whole(self.0.display().to_string())
                .error(format!("it cannot be read: {}", error.kind()))
        };
        Ok(sheet::read(&fs::read(&self.0).map_err(unread)?, &file)?)
    }
}

impl Request for JudgeSheet {
    type Output = Report;

    fn run(&self, progress: &Progress) -> Result<Report, Error> {
        let (checks, _) = self.checks.with_canaries()?;
        let (plan, mut pasted) = sheet::plan(&checks.world, &self.rows);
        if plan.is_empty() {
            return Err(PlanError::NothingHidden.into());
        }
        let askers: Vec<_> = plan.cases.iter().flat_map(|case| case.test.askers()).collect();
        self.checks.judged(
            self.checks.equipped(plan)?,
            Some(&askers),
            &mut pasted,
            self.trace,
            progress,
        )
    }
}

impl Request for WriteCanaries {
    type Output = Uploads;

    fn run(&self, progress: &Progress) -> Result<Uploads, Error> {
        let (checks, world) = (&self.checks, &self.checks.world);
        let users =
            checks.accounts(&[])?.unwrap_or_else(|| world.kb().user_ixs().take(64).collect());
        let uploads = Uploads::choose(world, &users, &checks.by_sensitivity(progress)?, self.most);
        if uploads.canaries.is_empty() {
            return Err(PlanError::NothingHidden.into());
        }
        // Canaries that have been uploaded are known only by this folder's list.
        if fs::read_dir(&self.folder).is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(exists(&self.folder, "is not empty; name a new folder"));
        }
        let documents = self.folder.join("upload");
        fs::create_dir_all(&documents)
            .map_err(|error| exists(&self.folder, &format!("cannot be made: {}", error.kind())))?;
        for canary in &uploads.canaries {
            let path = documents.join(format!("{}.txt", canary.id));
            atomic::write_file(&path, |out| writeln!(out, "{}", canary.text))?;
        }
        versioned::write(&self.folder.join(Uploads::FILE), &uploads)?;
        Ok(uploads)
    }
}

fn exists(path: &Path, what: &str) -> Error {
    io::Error::other(format!("{} {what}", path.display())).into()
}
