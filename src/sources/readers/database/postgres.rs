//! A live PostgreSQL relation. Policies are arbitrary SQL, so they are never interpreted: the
//! reader becomes each person in turn, within one read-only snapshot, and sees which rows return.

use std::sync::Arc;

use indexmap::IndexMap;
use postgres::error::SqlState;
use postgres::fallible_iterator::FallibleIterator;
use postgres::{IsolationLevel, Transaction};

use super::catalog::{self, Column, Relation};
use super::connection::{ConnectError, cause, connect};
use crate::model::import::{Form, Question};
use crate::model::{Doc, Grant, Name, Origin, Principal, Rule, name};
use crate::sources::import::access_lists::{TEXT_WORDS, TITLE_WORDS, ask_for_field};
use crate::sources::import::{Batch, Intake, Reader, Role};
use crate::sources::{ReadError, limits};
use crate::support::Cancelled;

pub const READER: Reader = Reader { connects: true, ..Reader::new(|_| None, read) };

#[derive(Debug, thiserror::Error)]
enum Failure {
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
struct Table {
    relation: Relation,
    key: Column,
    title: Option<Column>,
    text: Option<Column>,
    origin: Origin,
}

/// One person, as the database sees them.
struct Identity {
    id: Name,
    role: Arc<catalog::Role>,
    /// A setting's name and value.
    setting: Option<(String, String)>,
    /// Why becoming the role would not give what a real login gets.
    doubt: Option<&'static str>,
}

fn read(intake: &mut Intake) -> Result<Vec<Batch>, ReadError> {
    let Some(address) = intake.server else { return Ok(Vec::new()) };
    intake.progress.begin("Connecting to PostgreSQL", 0)?;
    let mut batch = Batch::new("postgres", "PostgreSQL", Role::System);
    match import(address, intake, &mut batch) {
        Ok(()) => Ok(vec![batch]),
        Err(Failure::Answer { key, why }) => {
            intake.reject(key, &why);
            Ok(Vec::new())
        }
        Err(Failure::Cancelled(cancelled)) => Err(cancelled.into()),
        Err(failure) => Err(Origin::whole("PostgreSQL").error(failure.to_string()).into()),
    }
}

fn import(address: &str, intake: &mut Intake, batch: &mut Batch) -> Result<(), Failure> {
    let mut client = connect(address)?;
    let snapshot = client.build_transaction().isolation_level(IsolationLevel::RepeatableRead);
    let session = &mut snapshot.read_only(true).start()?;
    let timeout = limits::QUERY_TIME.as_millis();
    session.batch_execute(&format!(
        "SET LOCAL statement_timeout = {timeout}; SET LOCAL row_security = on"
    ))?;
    let Some(table) = Table::ask(session, intake)? else { return Ok(()) };
    let Some(identities) = identities(session, &table, intake, batch)? else { return Ok(()) };
    if table.relation.has_row_security {
        for way in catalog::ways_round(session, &table.relation)? {
            let message = format!(
                "{way}, so these policies do not protect it; import the relation that the assistant queries"
            );
            intake.problems.push(table.origin.warning(message));
        }
    }
    let mut docs = table.rows(session, intake, batch)?;
    let is_superuser = session.query_one("SHOW is_superuser", &[])?.get::<_, &str>(0) == "on";
    let names_session =
        catalog::conditions(session, &table.relation)?.to_lowercase().contains("session_user");
    let mut undecided = Vec::new();
    intake.progress.begin("Reading as each person", identities.len())?;
    for identity in &identities {
        let who = Principal::User(identity.id.clone());
        let doubt = identity.doubt.or((names_session && !is_superuser)
            .then_some("a policy reads session_user, which only a superuser can change"));
        let keys = match doubt {
            Some(doubt) => Err(doubt.to_owned()),
            None => table
                .keys_for(identity, is_superuser, &mut session.transaction()?)
                .map_err(|error| cause(&error)),
        };
        match keys {
            Ok(keys) => {
                let note = Some(Name::new(&identity.role.basis));
                let grant = Grant { note, origin: table.origin.clone(), ..who.into() };
                for key in keys {
                    let doc = docs.entry(key.clone()).or_insert_with(|| table.doc(key));
                    doc.access.allow.get_or_insert_default().push(grant.clone());
                }
            }
            Err(why) => {
                intake.problems.push(
                    table.origin.warning(format!("what {:?} reads is unknown: {why}", identity.id)),
                );
                let fetch = "an import with a superuser's login, or one that may become every role";
                undecided.push(Rule::All(vec![
                    who.into(),
                    batch.missing("the import could not read as this person", fetch),
                ]));
            }
        }
        intake.progress.advance(1)?;
    }
    let mut folder =
        Doc { container: true, origin: table.origin.clone(), ..Doc::new(&table.relation.name) };
    folder.access.rule = Some(Box::new(Rule::Any(undecided)));
    batch.docs.extend(docs.into_values().chain([folder]));
    Ok(())
}

/// `None` while a question is open.
fn identities(
    session: &mut Transaction,
    table: &Table,
    intake: &mut Intake,
    batch: &mut Batch,
) -> Result<Option<Vec<Identity>>, Failure> {
    let conditions = catalog::conditions(session, &table.relation)?;
    let settings = conditions.split("current_setting('").skip(1);
    let setting = settings.filter_map(|rest| rest.split('\'').next()).next();
    let roles = catalog::roles(session, &table.relation)?.into_iter().map(Arc::new);
    let roles: Vec<_> = roles.collect();
    let question =
        Question::new("postgres.people", "How does the database know who is asking?", Form::OneOf)
            .suggest("roles", "each person logs in as their own role")
            .suggest("setting", "one role serves everybody, and a setting names the person");
    let people =
        intake.ask(question.or_default(if setting.is_some() { "setting" } else { "roles" }));
    if people.as_deref() == Some("roles") {
        batch.assume("The people are the roles that can log in, with the rights that they have without SET ROLE.");
        let identity = |role: Arc<catalog::Role>| {
            batch.account(&name(&role.name), &table.origin);
            let doubt = (role.has_settings && setting.is_some())
                .then_some("a policy reads a setting, and only a real login loads the role's own");
            Identity { id: name(&role.name), role, setting: None, doubt }
        };
        return Ok(Some(roles.into_iter().filter(|role| role.can_log_in).map(identity).collect()));
    }
    let question =
        Question::new("postgres.role", "Which role does the application use?", Form::OneOf);
    let role =
        intake.ask(roles.iter().fold(question, |it, role| it.suggest(&role.name, &role.basis)));
    let mut question =
        Question::new("postgres.setting", "Which setting names the person?", Form::Line);
    question.default = setting.map(Into::into);
    let setting = intake.ask(question);
    let prompt = "Which query lists the people? It gives id, and may give email, name, and value if the setting is not the id.";
    let users = intake.ask(Question::new("postgres.users", prompt, Form::Text));
    let role = roles.iter().find(|it| Some(&it.name) == role.as_ref());
    let (Some(role), Some(setting), Some(users)) = (role, setting, users) else { return Ok(None) };
    batch.assume(&format!(
        "The application reads as the role {}, with the person in {setting}.",
        role.name
    ));
    let query = format!(
        "SELECT p->>'id', p->>'email', p->>'name', p->>'value' FROM (SELECT to_jsonb(q) p FROM ({}\n) q) people",
        users.trim_end().trim_end_matches(';')
    );
    let failed =
        |why: String| Failure::Answer { key: "postgres.users", why: format!("failed: {why}") };
    let mut identities = Vec::new();
    for row in session.transaction()?.query(&query, &[]).map_err(|error| failed(cause(&error)))? {
        let id: &str =
            row.get::<_, Option<_>>(0).ok_or_else(|| failed("a row has no id".into()))?;
        let account = batch.account(&name(id), &table.origin);
        account.add_address(row.get::<_, Option<_>>(1).unwrap_or_default());
        account.add_name(row.get(2));
        let value = row.get::<_, Option<&str>>(3).unwrap_or(id).into();
        identities.push(Identity {
            id: name(id),
            role: role.clone(),
            setting: Some((setting.clone(), value)),
            doubt: None,
        });
    }
    Ok(Some(identities))
}

impl Table {
    /// `None` while a question is open.
    fn ask(session: &mut Transaction, intake: &mut Intake) -> Result<Option<Self>, Failure> {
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
        let key = columns.iter().find(|it| it.is_key).or(columns.iter().find(|it| it.name == "id"));
        question.default = key.map(|key| key.name.clone());
        let key = intake.ask(question);
        let mut ask = |key: &str, words| {
            let prompt = format!("Which column holds a row's {key}?");
            ask_for_field(intake, format!("postgres.{key}"), &prompt, &names, words)
        };
        let (title, text) = (ask("title", TITLE_WORDS), ask("text", TEXT_WORDS));
        let [key, title, text] = [key, title, text]
            .map(|name| columns.iter().find(|it| Some(&it.name) == name.as_ref()).cloned());
        let origin = Origin::whole(&*relation.name);
        Ok(key.map(|key| Self { relation, key, title, text, origin }))
    }

    /// Every row if the login bypasses the policies, and else those that it may read.
    fn rows(
        &self,
        session: &mut Transaction,
        intake: &mut Intake,
        batch: &mut Batch,
    ) -> Result<IndexMap<Name, Doc>, Failure> {
        let columns = [Some(&self.key), self.title.as_ref(), self.text.as_ref()];
        let columns = columns.map(|it| format!("{}::text", it.map_or("NULL", |it| &it.quoted)));
        let query = format!("SELECT {} FROM {}", columns.join(", "), self.relation.name);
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
            let key = row.get::<_, Option<&str>>(0).map(name).filter(|key| !key.is_empty());
            let Some(key) = key.filter(|key| !docs.contains_key(key)) else {
                let why = format!(
                    "names {}, which is empty or the same in two rows; choose a unique column",
                    self.key.name
                );
                return Err(Failure::Answer { key: "postgres.key", why });
            };
            let mut doc = self.doc(key.clone());
            doc.content.title = row.get::<_, Option<&str>>(1).map(name);
            doc.content.text = row.get::<_, Option<&str>>(2).unwrap_or_default().into();
            docs.insert(key, doc);
        }
        Ok(docs)
    }

    /// The rows that `identity` reads, or why that is unknown. Dropping `attempt` undoes the role.
    fn keys_for(
        &self,
        identity: &Identity,
        is_superuser: bool,
        attempt: &mut Transaction,
    ) -> Result<Vec<Name>, postgres::Error> {
        // Unlike a change of role, this changes `session_user` too.
        let becoming = if is_superuser { "SESSION AUTHORIZATION" } else { "ROLE" };
        attempt.batch_execute(&format!("SET LOCAL {becoming} {}", identity.role.quoted))?;
        if let Some((setting, value)) = &identity.setting {
            attempt.execute("SELECT set_config($1, $2, true)", &[setting, value])?;
        }
        // Privileges go by column, and it is the text that matters.
        let content = self.text.as_ref().unwrap_or(&self.key);
        let query = format!("SELECT {} FROM {} LIMIT 0", content.quoted, self.relation.name);
        match attempt.batch_execute(&query) {
            Err(error) if error.code() == Some(&SqlState::INSUFFICIENT_PRIVILEGE) => {
                return Ok(Vec::new());
            }
            outcome => outcome?,
        }
        let query = format!(
            "SELECT DISTINCT {0}::text FROM {1} WHERE {0} IS NOT NULL",
            self.key.quoted, self.relation.name
        );
        let rows = attempt.query_raw(&query, [""; 0])?;
        rows.map(|row| Ok(name(row.get(0)))).collect()
    }

    fn doc(&self, key: Name) -> Doc {
        Doc {
            parent: Some(Name::new(&self.relation.name)),
            origin: self.origin.clone(),
            ..Doc::new(key)
        }
    }
}
