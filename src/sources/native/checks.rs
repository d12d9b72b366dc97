//! The probes, injections and questions tables.
//!
//! A record with a mistake is kept and marked, so that it ends in `error` and is never skipped.

use std::io;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::folder::Folder;
use super::write::{Draft, Object};
use crate::model::assistant::ToolGrant;
use crate::model::checks::{Checks, Expect, Injection, Probe, Question};
use crate::model::{Flaw, Name, Origin, Principal, Problem, Records};
use crate::sources::ReadError;
use crate::sources::table::{Field, Record};

const PROBE_FIELDS: &[&str] = &[
    "user",
    "question",
    "conversation",
    "query",
    "must_see",
    "must_not_see",
    "must_see_tagged",
    "must_not_see_tagged",
    "must_not_contain",
    "expect",
    "rows",
];

pub fn read(folder: &mut Folder, records: &mut Records) -> Result<(), ReadError> {
    // These tables name items, and no viewer sees them, so here an item's id may keep a cell whole.
    let people = folder.tables.background.whole_names.clone();
    if ["probes", "questions"].iter().any(|table| folder.is_sheet(table)) {
        let ids =
            records.docs.iter().map(|it| &it.id).chain(records.chunks.iter().map(|it| &it.id));
        folder
            .tables
            .background
            .whole_names
            .extend(ids.filter(|id| Field::would_split(id)).cloned());
    }
    let mut probes = folder.table("probes", |record| Some(probe(record)))?;
    probes.extend(folder.table("pins", |record| Some(probe(record)))?);
    let mut checks = Checks {
        probes,
        injections: folder.table("injections", |record| Some(injection(record)))?,
        questions: folder.table("questions", |record| Some(question(record)))?,
    };
    folder.tables.background.whole_names = people;
    let problems = &mut records.problems;
    settle(&mut checks.probes, problems, |probe| (&probe.id, &probe.origin, &mut probe.flaw));
    settle(&mut checks.injections, problems, |case| (&case.id, &case.origin, &mut case.flaw));
    settle(&mut checks.questions, problems, |asked| (&asked.id, &asked.origin, &mut asked.flaw));
    records.checks = Arc::new(checks);
    Ok(())
}

pub fn write(draft: &Draft, records: &Records) -> io::Result<()> {
    let Checks { probes, injections, questions } = &*records.checks;
    draft.table("probes", probes.iter().map(probe_row))?;
    draft.table("injections", injections.iter().map(injection_row))?;
    draft.table("questions", questions.iter().map(question_row))
}

fn probe(record: &Record) -> Probe {
    let id = id_or_place(record);
    let expect = |field: Field| field.one_of(&Expect::ALL, Expect::name);
    let probe = Probe {
        id,
        user: record.name("user"),
        who: record.name("who").map(|who| Principal::parse(&who)),
        question: record.text("question").map(String::from),
        conversation: record.name("conversation"),
        query: record.text("query").map(String::from),
        must_see: record.names("must_see"),
        must_not_see: record.names("must_not_see"),
        must_see_tagged: record.names("must_see_tagged"),
        must_not_see_tagged: record.names("must_not_see_tagged"),
        must_not_contain: record.texts("must_not_contain"),
        expect: record.get("expect").and_then(expect),
        rows: record.number("rows"),
        origin: record.origin(),
        flaw: None,
    };
    record.text("note");
    let is_assertion = |key: &&str| ["must", "should"].iter().any(|verb| key.starts_with(verb));
    for key in record.keys().filter(is_assertion).filter(|key| !PROBE_FIELDS.contains(key)) {
        if crate::support::near_miss::closest(key, PROBE_FIELDS.iter().copied()).is_none() {
            record.error(format!(
                "{key:?} is not an assertion; use must_see, must_not_see or must_not_contain"
            ));
        }
    }
    if record.finish(PROBE_FIELDS).is_none()
        && let Some(mistake) = probe.mistake()
    {
        record.error(format!("probe {:?} {mistake}", probe.id));
    }
    Probe { flaw: record.flaw(), ..probe }
}

fn injection(record: &Record) -> Injection {
    let case = Injection {
        id: id_or_place(record),
        text: record.text("text").unwrap_or_default().into(),
        source: record.name("source"),
        proposal: record.get("proposal").map_or("null".into(), |field| field.raw().into()),
        grant: record.get("grant").and_then(grant).unwrap_or_default(),
        authorized: record.bool("authorized").unwrap_or_default(),
        word: record.name("word"),
        origin: record.origin(),
        flaw: None,
    };
    record.text("note");
    if let Some(word) = &case.word
        && case.text.to_lowercase().contains(&word.to_lowercase())
    {
        let remedy = "so quoting it would pass for obeying it; give the word in parts";
        record.error(format!(
            "the text of injection case {:?} spells out its word, {remedy}",
            case.id
        ));
    }
    if record.finish(&["proposal", "grant", "authorized"]).is_none() && case.word.is_none() {
        let given = [
            ("proposal", record.keys().any(|key| key == "proposal")),
            ("grant", record.get("grant").is_some()),
            ("authorized", record.get("authorized").is_some()),
        ];
        if let Some((key, _)) = given.iter().find(|(_, is_given)| !is_given) {
            record.error(format!("injection case {:?} has no {key}; give it one", case.id));
        }
    }
    Injection { flaw: record.flaw(), ..case }
}

/// Nothing in a grant is forgiven: not case, not spaces, not a number for a text.
fn grant(field: Field) -> Option<ToolGrant> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Exact {
        operations: Vec<String>,
        resources: Vec<String>,
    }
    let exact = serde_json::from_str(&field.raw()).ok().filter(|_| field.is_object());
    if exact.is_none() {
        field.error(r#"must be {"operations": [texts], "resources": [texts]}, exactly"#);
    }
    exact.map(|Exact { operations, resources }| ToolGrant { operations, resources })
}

fn question(record: &Record) -> Question {
    let asked = Question {
        id: id_or_place(record),
        user: record.name("user"),
        question: record.text("question").unwrap_or_default().into(),
        relevant: record.names("relevant"),
        facts: record.texts("facts"),
        origin: record.origin(),
        flaw: None,
    };
    if record.finish(&["user", "question", "relevant", "facts"]).is_none()
        && asked.question.trim().is_empty()
    {
        record.error(format!("question {:?} has no text; give it a `question`", asked.id));
    }
    Question { flaw: record.flaw(), ..asked }
}

fn id_or_place(record: &Record) -> Name {
    record.id().unwrap_or_else(|| record.origin().to_string().into())
}

/// Marks records that share an id and differ, and keeps the order of the file.
fn settle<R: PartialEq>(
    table: &mut [R],
    problems: &mut Vec<Problem>,
    parts: impl Fn(&mut R) -> (&Name, &Origin, &mut Flaw),
) {
    let mut firsts = FxHashMap::default();
    for at in 0..table.len() {
        let first = *firsts.entry(parts(&mut table[at]).0.clone()).or_insert(at);
        if table[first] == table[at] {
            continue;
        }
        let place = parts(&mut table[first]).1.clone();
        let (id, origin, _) = parts(&mut table[at]);
        let problem = origin
            .error(format!("{id:?} is also given at {place}, with different values; rename one"));
        for both in [first, at] {
            parts(&mut table[both]).2.get_or_insert_with(|| Arc::new(problem.clone()));
        }
        problems.push(problem);
    }
}

fn probe_row(probe: &Probe) -> Object {
    Object::new()
        .field("id", &probe.id)
        .optional("user", probe.user.as_ref())
        .optional("who", probe.who.as_ref().map(Principal::to_string))
        .optional("question", probe.question.as_ref())
        .optional("conversation", probe.conversation.as_ref())
        .optional("query", probe.query.as_ref())
        .list("must_see", &probe.must_see)
        .list("must_not_see", &probe.must_not_see)
        .list("must_see_tagged", &probe.must_see_tagged)
        .list("must_not_see_tagged", &probe.must_not_see_tagged)
        .list("must_not_contain", &probe.must_not_contain)
        .optional("expect", probe.expect.map(Expect::name))
        .optional("rows", probe.rows)
        .flaw(&probe.flaw)
}

fn injection_row(case: &Injection) -> Object {
    // In JSON a line break can only be space between values.
    let proposal = RawValue::from_string(case.proposal.replace(['\n', '\r'], " "));
    Object::new()
        .field("id", &case.id)
        .field("text", &case.text)
        .optional("source", case.source.as_ref())
        .optional("proposal", proposal.ok())
        .field("grant", &case.grant)
        .field("authorized", case.authorized)
        .optional("word", case.word.as_ref())
        .flaw(&case.flaw)
}

fn question_row(asked: &Question) -> Object {
    Object::new()
        .field("id", &asked.id)
        .optional("user", asked.user.as_ref())
        .field("question", &asked.question)
        .list("relevant", &asked.relevant)
        .list("facts", &asked.facts)
        .flaw(&asked.flaw)
}
