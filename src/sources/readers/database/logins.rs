//! The people of a PostgreSQL database, and what a real login as each would load.

use std::collections::BTreeMap;
use std::sync::Arc;

use postgres::Transaction;
use serde_json::{Map, Value};

use super::catalog::{self, Conditions, Role};
use super::connection::cause;
use super::relation::{Failure, Table};
use crate::model::import::{Form, Question};
use crate::model::{Name, name};
use crate::sources::import::{Batch, Intake};

/// The server's own settings that can change which rows a policy passes, with their usual values.
const BUILT_IN: [(&str, Option<&str>); 2] =
    [("search_path", Some("\"$user\", public")), ("timezone", None)];

/// Stands for a setting that should be absent, and that the importing login has loaded.
const EQUALS_NOTHING: &str = "(not set, 6f1d0c)";

/// One person, as the database sees them.
pub struct Identity {
    pub id: Name,
    pub role: Arc<Role>,
    /// Whether the role is the person's own, and not the application's.
    pub is_own_role: bool,
    /// By name, in the order in which they are set.
    pub settings: BTreeMap<String, String>,
    pub doubt: Option<Doubt>,
}

/// Why becoming the role would not give what a real login gets.
#[derive(Clone)]
pub struct Doubt {
    pub why: String,
    pub remedy: String,
}

impl Identity {
    /// Does what a login does. Dropping `attempt` undoes it.
    pub fn become_in(
        &self,
        attempt: &mut Transaction,
        is_superuser: bool,
    ) -> Result<(), postgres::Error> {
        // Unlike a change of role, this changes `session_user` too.
        let becoming = if is_superuser { "SESSION AUTHORIZATION" } else { "ROLE" };
        attempt.batch_execute(&format!("SET LOCAL {becoming} {}", self.role.quoted))?;
        for (setting, value) in &self.settings {
            attempt.execute("SELECT set_config($1, $2, true)", &[setting, value])?;
        }
        Ok(())
    }

    fn new(id: &str, role: &Arc<Role>, is_own_role: bool) -> Self {
        let matters = |name: &str| {
            name.contains('.') || name == "role" || BUILT_IN.iter().any(|it| it.0 == name)
        };
        // A role that is only switched to loads nothing.
        let loaded = role.settings.iter().filter(|(name, _)| role.can_log_in && matters(name));
        let settings = loaded.map(|(name, value)| (name.clone(), value.clone())).collect();
        Self { id: name(id), role: role.clone(), is_own_role, settings, doubt: None }
    }

    /// A session cannot unset what its own login has loaded, so each such setting is overwritten.
    fn shed(&mut self, importers: &[String], conditions: &Conditions) {
        for setting in
            importers.iter().filter(|it| !self.settings.contains_key(*it)).collect::<Vec<_>>()
        {
            if let Some((_, usual)) = BUILT_IN.iter().find(|it| it.0 == setting) {
                self.settings.extend(usual.map(|usual| (setting.clone(), usual.into())));
            } else if conditions.mentions(setting) || conditions.reads_unnamed_setting() {
                self.settings.insert(setting.clone(), EQUALS_NOTHING.into());
                if conditions.may_tell_absent_from_unequal() {
                    self.doubt = Some(Doubt {
                        why: format!(
                            "a policy reads {setting}, which the importing login has set for itself"
                        ),
                        remedy: "an import with a login that has no settings of its own".into(),
                    });
                }
            }
        }
    }
}

/// `None` while a question is open. `address` is the one that the import connected to.
pub fn identities(
    session: &mut Transaction,
    table: &Table,
    conditions: &Conditions,
    address: &str,
    intake: &mut Intake,
    batch: &mut Batch,
) -> Result<Option<Vec<Identity>>, Failure> {
    let roles: Vec<_> =
        catalog::roles(session, &table.relation)?.into_iter().map(Arc::new).collect();
    let question =
        Question::new("postgres.people", "How does the database know who is asking?", Form::OneOf)
            .suggest("roles", "each person logs in as their own role")
            .suggest("setting", "one role serves everybody, and a setting names the person");
    let comes_with_login = |setting: &&str| {
        let is_loaded =
            roles.iter().any(|role| role.can_log_in && role.settings.contains_key(*setting));
        is_loaded && (!names_a_person(setting) || conditions.mentions("current_user"))
    };
    let is_by_role =
        conditions.settings().iter().all(comes_with_login) && !conditions.reads_unnamed_setting();
    let people = intake.ask(question.or_default(if is_by_role { "roles" } else { "setting" }));
    let identities = if people.as_deref() == Some("roles") {
        Some(own_roles(&roles, table, conditions, batch))
    } else {
        by_setting(session, &roles, table, conditions, intake, batch)?
    };
    let Some(mut identities) = identities else { return Ok(None) };
    let login: String = session.query_one("SELECT session_user::text", &[])?.get(0);
    let own = roles.iter().filter(|role| role.name == login).flat_map(|role| role.settings.keys());
    let mut importers: Vec<_> =
        own.filter(|it| it.contains('.') || *it == "search_path").cloned().collect();
    let in_address =
        conditions.settings().into_iter().filter(|it| address.to_lowercase().contains(it));
    importers.extend(in_address.map(Into::into));
    identities.iter_mut().for_each(|identity| identity.shed(&importers, conditions));
    Ok(Some(identities))
}

fn names_a_person(setting: &str) -> bool {
    ["user", "uid", "sub", "claims", "mail", "person"].iter().any(|word| setting.contains(word))
}

fn own_roles(
    roles: &[Arc<Role>],
    table: &Table,
    conditions: &Conditions,
    batch: &mut Batch,
) -> Vec<Identity> {
    batch.assume("The people are the roles that can log in, with the role and the settings that a login gives them.");
    if conditions.mentions("current_setting") {
        batch.assume("Nobody changes a setting that the policies read after logging in.");
    }
    let mut identities = Vec::new();
    for role in roles.iter().filter(|role| role.can_log_in) {
        batch.account(&name(&role.name), &table.origin);
        if role.valid_until.is_some() {
            batch.assume("A role logs in by password, so it reads nothing after its VALID UNTIL.");
        }
        identities.push(Identity::new(&role.name, role, true));
    }
    identities
}

fn by_setting(
    session: &mut Transaction,
    roles: &[Arc<Role>],
    table: &Table,
    conditions: &Conditions,
    intake: &mut Intake,
    batch: &mut Batch,
) -> Result<Option<Vec<Identity>>, Failure> {
    let question =
        Question::new("postgres.role", "Which role does the application use?", Form::OneOf);
    let role =
        intake.ask(roles.iter().fold(question, |it, role| it.suggest(&role.name, &role.basis)));
    let read = conditions.settings();
    let question = Question::new("postgres.setting", "Which setting names the person?", Form::Line);
    let mut question =
        read.iter().fold(question, |it, name| it.suggest(*name, "a policy reads it"));
    question.default =
        read.iter().find(|it| names_a_person(it)).or(read.first()).map(|&it| it.into());
    let setting = intake.ask(question);
    let prompt = "Which query lists the people? It gives id, and may give email, name, value if the setting is not the id, and a column for each other setting.";
    let users = intake.ask(Question::new("postgres.users", prompt, Form::Text));
    let role = roles.iter().find(|it| Some(&it.name) == role.as_ref());
    let (Some(role), Some(setting), Some(users)) = (role, setting, users) else { return Ok(None) };
    batch.assume(&format!(
        "The application reads as the role {}, with the person in {setting}.",
        role.name
    ));
    let query =
        format!("SELECT to_jsonb(q)::text FROM ({}\n) q", users.trim_end().trim_end_matches(';'));
    let failed =
        |why: String| Failure::Answer { key: "postgres.users", why: format!("failed: {why}") };
    let mut identities = Vec::new();
    for row in session.transaction()?.query(&query, &[]).map_err(|error| failed(cause(&error)))? {
        let person: Map<String, Value> =
            serde_json::from_str(row.get(0)).map_err(|error| failed(error.to_string()))?;
        let cell = |column: &str| match person.get(column)? {
            Value::Null => None,
            Value::String(text) => Some(text.clone()),
            other => Some(other.to_string()),
        };
        let id = cell("id").ok_or_else(|| failed("a row has no id".into()))?;
        let account = batch.account(&name(&id), &table.origin);
        account.add_address(&cell("email").unwrap_or_default());
        account.add_name(cell("name").as_deref());
        let mut identity = Identity::new(&id, role, false);
        identity.settings.insert(setting.to_lowercase(), cell("value").unwrap_or(id));
        for &other in read.iter().filter(|other| !other.eq_ignore_ascii_case(&setting)) {
            let last_part =
                other.rsplit('.').next().filter(|_| !identity.settings.contains_key(other));
            match [Some(other), last_part].into_iter().flatten().find(|it| person.contains_key(*it))
            {
                Some(column) => {
                    batch.assume(&format!(
                        "The application sets {other} to each person's {column}."
                    ));
                    identity.settings.extend(cell(column).map(|value| (other.into(), value)));
                }
                None if identity.settings.contains_key(other) => {}
                None => {
                    identity.doubt = Some(Doubt {
                        why: format!(
                            "a policy also reads {other}, and nothing says what the application sets it to"
                        ),
                        remedy: format!(
                            "a column \"{other}\" to the query postgres.users, with NULL where it is not set"
                        ),
                    });
                }
            }
        }
        // A column with a dot in its name is a setting, though no policy may name it outright.
        for column in person.keys().filter(|column| column.contains('.')) {
            identity.settings.extend(cell(column).map(|value| (column.to_lowercase(), value)));
        }
        identities.push(identity);
    }
    if conditions.reads_unnamed_setting() {
        batch.missing(
            "a policy works out the name of a setting as it runs, so it may read one that was not set",
            "a column to the query postgres.users for each such setting; then accept this gap",
        );
    }
    Ok(Some(identities))
}
