//! The relation that is imported, and its rows.

use indexmap::IndexMap;
use postgres::Transaction;
use postgres::error::SqlState;
use postgres::fallible_iterator::FallibleIterator;

use super::catalog::{self, Column, Relation};
use super::connection::{ConnectError, cause};
use crate::model::import::{Form, Question};
use crate::model::{Doc, Name, Origin, name};
use crate::sources::import::access_lists::{TEXT_WORDS, TITLE_WORDS, ask_for_field};
use crate::sources::import::{Batch, Intake};
use crate::support::Cancelled;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{}", cause(.0))]
    Server(#[from] postgres::Error),
    #[error(transparent)]
    Connection(#[from] ConnectError),
    #[error("{key} {why}")]
    Answer { key: &'static str, why: String },
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

/// The relation, and the columns that make its rows documents.
pub struct Table {
    pub relation: Relation,
    /// One column, or several.
    key: Vec<Column>,
    title: Option<Column>,
    text: Option<Column>,
    pub origin: Origin,
}

impl Table {
    /// `None` while a question is open.
    pub fn ask(session: &mut Transaction, intake: &mut Intake) -> Result<Option<Self>, Failure> {
        let relations = catalog::relations(session)?;
        let mut question = Question::new(
            "postgres.table",
            "Which relation does the assistant query?",
            Form::OneOf,
        );
        for relation in &relations {
            let state = if relation.has_row_security { "on" } else { "off" };
            question = question.suggest(&relation.name, format!("row-level security is {state}"));
        }
        let secured: Vec<_> = relations.iter().filter(|it| it.has_row_security).collect();
        question.default = (secured.len() == 1).then(|| secured[0].name.clone());
        let chosen = intake.ask(question);
        let Some(relation) = relations.into_iter().find(|it| Some(&it.name) == chosen.as_ref())
        else {
            return Ok(None);
        };
        let columns = catalog::columns(session, &relation)?;
        let names: Vec<_> = columns.iter().map(|column| &*column.name).collect();
        let question = Question::new("postgres.key", "Which column identifies a row?", Form::OneOf);
        let mut question = names.iter().fold(question, |it, name| it.suggest(*name, ""));
        let primary: Vec<_> = columns.iter().filter(|it| it.is_key).map(|it| &*it.name).collect();
        if primary.len() > 1 {
            question = question.suggest(primary.join(","), "together they are the primary key");
        }
        question.default = Some(primary.join(","))
            .filter(|it| !it.is_empty())
            .or(names.contains(&"id").then(|| "id".into()));
        let key = intake.ask(question).map(|answer| {
            let is_one = names.contains(&&*answer);
            Vec::from_iter(
                columns
                    .iter()
                    .filter(|it| if is_one { it.name == answer } else { it.is_key })
                    .cloned(),
            )
        });
        let mut ask = |key: &str, words| {
            let prompt = format!("Which column holds a row's {key}?");
            ask_for_field(intake, format!("postgres.{key}"), &prompt, &names, words)
        };
        let (title, text) = (ask("title", TITLE_WORDS), ask("text", TEXT_WORDS));
        let [title, text] = [title, text]
            .map(|name| columns.iter().find(|it| Some(&it.name) == name.as_ref()).cloned());
        let origin = Origin::whole(&*relation.name);
        Ok(key.map(|key| Self { relation, key, title, text, origin }))
    }

    /// Every row if the login bypasses the policies, and else those that it may read.
    pub fn rows(
        &self,
        session: &mut Transaction,
        intake: &mut Intake,
        batch: &mut Batch,
    ) -> Result<IndexMap<Name, Doc>, Failure> {
        let query = self.query();
        // With row security off, a query that a policy would filter fails instead.
        let unfiltered = format!("SET LOCAL row_security = off; {query} LIMIT 1");
        if session.transaction()?.batch_execute(&unfiltered).is_err() {
            let why = "the login does not bypass the policies, so rows that nobody reads are not here at all";
            batch.missing(why, "an import with a login that has BYPASSRLS");
            intake.problems.push(self.origin.warning(format!("{why}; use one with BYPASSRLS")));
        }
        let mut docs = IndexMap::new();
        let mut attempt = session.transaction()?;
        if attempt.transaction()?.batch_execute(&format!("{query} LIMIT 1")).is_err() {
            return Ok(docs);
        }
        intake.progress.begin(format!("Reading {}", self.relation.name), 0)?;
        let mut rows = attempt.query_raw(&query, [""; 0])?;
        while let Some(row) = rows.next()? {
            intake.progress.check()?;
            let doc = self.doc_of(&row).filter(|doc| !docs.contains_key(&doc.id));
            let doc = doc.ok_or_else(|| self.not_unique())?;
            docs.insert(doc.id.clone(), doc);
        }
        Ok(docs)
    }

    /// The keys of the rows that the session reads.
    pub fn keys(&self, attempt: &mut Transaction) -> Result<Vec<Name>, postgres::Error> {
        // Privileges go by column, and it is the text that matters.
        let content = self.text.as_ref().unwrap_or(&self.key[0]);
        let query = format!("SELECT {} FROM {} LIMIT 0", content.quoted, self.relation.name);
        match attempt.transaction()?.batch_execute(&query) {
            Err(error) if error.code() == Some(&SqlState::INSUFFICIENT_PRIVILEGE) => {
                return Ok(Vec::new());
            }
            outcome => outcome?,
        }
        let query = format!(
            "SELECT DISTINCT {0} FROM {1} WHERE {0} IS NOT NULL",
            self.key_sql(),
            self.relation.name
        );
        let rows = attempt.query_raw(&query, [""; 0])?;
        rows.map(|row| Ok(name(row.get(0)))).collect()
    }

    /// Adds the rows that the session reads and the importing login does not.
    pub fn add_rows(
        &self,
        keys: &[Name],
        docs: &mut IndexMap<Name, Doc>,
        attempt: &mut Transaction,
    ) -> Result<(), Failure> {
        let unseen: Vec<_> =
            keys.iter().filter(|&it| !docs.contains_key(it)).map(Name::as_str).collect();
        if unseen.is_empty() {
            return Ok(());
        }
        let query = format!("{} WHERE {} = ANY($1)", self.query(), self.key_sql());
        // They may lack the privilege for the title, and then the rows have only their keys.
        let rows = attempt.transaction()?.query(&query, &[&unseen]).unwrap_or_default();
        for doc in rows.iter().filter_map(|row| self.doc_of(row)) {
            if docs.insert(doc.id.clone(), doc).is_some() {
                return Err(self.not_unique());
            }
        }
        Ok(())
    }

    fn query(&self) -> String {
        let [title, text] =
            [&self.title, &self.text].map(|it| it.as_ref().map_or("NULL", |it| &it.quoted));
        format!(
            "SELECT {}, {title}::text, {text}::text FROM {}",
            self.key_sql(),
            self.relation.name
        )
    }

    /// The parts of a composite key go between slashes, with their own slashes escaped.
    fn key_sql(&self) -> String {
        if let [only] = &self.key[..] {
            return format!("{}::text", only.quoted);
        }
        let part =
            |it: &Column| format!("replace(replace({}::text, '%', '%25'), '/', '%2F')", it.quoted);
        format!("({})", Vec::from_iter(self.key.iter().map(part)).join(" || '/' || "))
    }

    fn doc_of(&self, row: &postgres::Row) -> Option<Doc> {
        let mut doc =
            self.doc(row.get::<_, Option<&str>>(0).map(name).filter(|key| !key.is_empty())?);
        doc.content.title = row.get::<_, Option<&str>>(1).map(name);
        doc.content.text = row.get::<_, Option<&str>>(2).unwrap_or_default().into();
        Some(doc)
    }

    fn not_unique(&self) -> Failure {
        let columns = Vec::from_iter(self.key.iter().map(|it| &*it.name)).join(",");
        let why = format!(
            "names {columns}, which is empty or the same in two rows; choose a unique column"
        );
        Failure::Answer { key: "postgres.key", why }
    }

    pub fn doc(&self, key: Name) -> Doc {
        Doc {
            parent: Some(Name::new(&self.relation.name)),
            origin: self.origin.clone(),
            ..Doc::new(key)
        }
    }
}
