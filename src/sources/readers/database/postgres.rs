//! A live PostgreSQL relation. Policies are arbitrary SQL, so they are never interpreted: the
//! reader becomes each person in turn, within one read-only snapshot, and sees which rows return.

use indexmap::IndexMap;
use postgres::{Client, IsolationLevel, Transaction};

use super::catalog::{self, Conditions};
use super::connection::{cause, connect};
use super::logins::{Doubt, Identity, identities};
use super::relation::{Failure, Table};
use crate::model::{Doc, Grant, Name, Origin, Principal, Rule};
use crate::sources::import::{Batch, Intake, Reader, Role};
use crate::sources::{ReadError, limits};

pub const READER: Reader = Reader { connects: true, ..Reader::new(|_| None, read) };

/// Reads as each person.
struct Trial<'a> {
    table: &'a Table,
    is_superuser: bool,
    /// It holds for everybody.
    doubt: Option<Doubt>,
    docs: IndexMap<Name, Doc>,
    /// The people whose rows are not known.
    undecided: Vec<Rule>,
}

fn read(intake: &mut Intake) -> Result<Vec<Batch>, ReadError> {
    let Some(address) = intake.server else { return Ok(Vec::new()) };
    intake.progress.begin("Connecting to PostgreSQL", 0)?;
    let mut batch = Batch::new("postgres", "PostgreSQL", Role::System);
    batch.lists_accounts = true;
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
    let session = &mut begin(&mut client, None)?;
    let snapshot: String = session.query_one("SELECT pg_export_snapshot()", &[])?.get(0);
    let Some(table) = Table::ask(session, intake)? else { return Ok(()) };
    let conditions = catalog::conditions(session, &table.relation)?;
    let Some(mut identities) = identities(session, &table, &conditions, address, intake, batch)?
    else {
        return Ok(());
    };
    report_ways_round(session, &table, &conditions, intake)?;
    let is_superuser = session.query_one("SHOW is_superuser", &[])?.get::<_, &str>(0) == "on";
    let doubt = (conditions.mentions("session_user") && !is_superuser).then(|| Doubt {
        why: "a policy reads session_user, which only a superuser can change".into(),
        remedy: "an import with a superuser's login".into(),
    });
    let docs = table.rows(session, intake, batch)?;
    let mut trial = Trial { table: &table, is_superuser, doubt, docs, undecided: Vec::new() };
    intake.progress.begin("Reading as each person", identities.len())?;
    // A setting that a session has once had stays there as empty text, which is not the same as
    // absent. So people with other settings get another session, on the same snapshot.
    identities.sort_by(|a, b| a.settings.keys().cmp(b.settings.keys()));
    for alike in identities.chunk_by(|a, b| a.settings.keys().eq(b.settings.keys())) {
        let mut client = connect(address)?;
        let mut session = begin(&mut client, Some(&snapshot))?;
        for identity in alike {
            trial.read_as(identity, &mut session.transaction()?, intake, batch)?;
            intake.progress.advance(1)?;
        }
    }
    let mut folder =
        Doc { container: true, origin: table.origin.clone(), ..Doc::new(&table.relation.name) };
    folder.access.rule = Some(Box::new(Rule::Any(trial.undecided)));
    batch.docs.extend(trial.docs.into_values().chain([folder]));
    Ok(())
}

/// `snapshot` is an id that the server has made.
fn begin<'a>(
    client: &'a mut Client,
    snapshot: Option<&str>,
) -> Result<Transaction<'a>, postgres::Error> {
    let settings = client.build_transaction().isolation_level(IsolationLevel::RepeatableRead);
    let mut session = settings.read_only(true).start()?;
    if let Some(snapshot) = snapshot {
        session.batch_execute(&format!(
            "SET TRANSACTION SNAPSHOT '{}'",
            snapshot.replace('\'', "''")
        ))?;
    }
    let timeout = limits::QUERY_TIME.as_millis();
    session.batch_execute(&format!(
        "SET LOCAL statement_timeout = {timeout}; SET LOCAL row_security = on"
    ))?;
    Ok(session)
}

fn report_ways_round(
    session: &mut Transaction,
    table: &Table,
    conditions: &Conditions,
    intake: &mut Intake,
) -> Result<(), Failure> {
    if !table.relation.has_row_security {
        return Ok(());
    }
    for way in catalog::ways_round(session, &table.relation, conditions)? {
        let problem = table.origin.warning(format!(
            "{}, so these policies do not protect it; revoke the right to use it, or import the relation that the assistant queries",
            way.description
        ));
        if way.is_usable {
            intake.warn_of_gap(&way.description, problem);
        } else {
            intake.problems.push(problem);
        }
    }
    Ok(())
}

impl Trial<'_> {
    fn read_as(
        &mut self,
        identity: &Identity,
        attempt: &mut Transaction,
        intake: &mut Intake,
        batch: &mut Batch,
    ) -> Result<(), Failure> {
        let (table, who) = (self.table, Principal::User(identity.id.clone()));
        let keys = match identity.doubt.as_ref().or(self.doubt.as_ref()) {
            Some(doubt) => Err(doubt.clone()),
            None => (identity.become_in(attempt, self.is_superuser))
                .and_then(|()| table.keys(attempt))
                .map_err(|error| Doubt {
                    why: cause(&error),
                    remedy: "an import with a superuser's login, or one that may become every role"
                        .into(),
                }),
        };
        let grant = Grant {
            note: Some(Name::new(&identity.role.basis)),
            expires: identity.role.valid_until.filter(|_| identity.is_own_role),
            origin: table.origin.clone(),
            ..who.into()
        };
        match keys {
            Ok(keys) => {
                table.add_rows(&keys, &mut self.docs, attempt)?;
                for key in keys {
                    let doc = self.docs.entry(key.clone()).or_insert_with(|| table.doc(key));
                    doc.access.allow.get_or_insert_default().push(grant.clone());
                }
            }
            Err(Doubt { why, remedy }) => {
                let message = format!("what {:?} reads is unknown: {why}", identity.id);
                intake.problems.push(table.origin.warning(message));
                let unknown = batch.missing("the import could not read as this person", remedy);
                self.undecided
                    .push(Rule::All(vec![Rule::Grant(Grant { note: None, ..grant }), unknown]));
            }
        }
        Ok(())
    }
}
