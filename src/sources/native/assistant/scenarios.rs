//! The scenarios table.

use jiff::Timestamp;
use serde_json::value::RawValue;

use crate::model::scenario::{Action, Assertions, Scenario, Sign, Step, Surge};
use crate::model::{Edit, EditFields, Name};
use crate::sources::native::write::Object;
use crate::sources::table::{Field, Record, required};
use crate::support::near_miss;

const VERBS: [&str; 10] = [
    "ask",
    "summarise",
    "reopen",
    "assert",
    "clock",
    "sync",
    "generate",
    "backup",
    "restore",
    "surge",
];

/// A slip for one of these would silently weaken the step.
const GUARDED: &[&str] = &[
    "must_see",
    "must_not_see",
    "must_contain",
    "must_not_contain",
    "expect",
    "proposal",
    "limit",
    "version",
];

pub fn read(record: &Record) -> Option<Scenario> {
    Some(Scenario {
        // One without an id must still count as an error when the scenarios are run.
        id: record.id().unwrap_or_else(|| record.origin().to_string().into()),
        title: record.label("title"),
        steps: record.list("steps").iter().filter_map(step).collect(),
        flaw: record.finish(&["steps"]),
    })
}

pub fn write(scenario: &Scenario) -> Object {
    // In JSON a line break can only be space between values.
    let on_one_line =
        |step: &Step| RawValue::from_string(step.written.replace(['\n', '\r'], " ")).ok();
    Object::new()
        .field("id", &scenario.id)
        .optional("title", scenario.title.as_ref())
        .list("steps", scenario.steps.iter().filter_map(on_one_line))
        .flaw(&scenario.flaw)
}

fn step(field: &Field) -> Option<Step> {
    let record = field.record()?;
    let Some(action) = action(&record) else {
        if record.flaw().is_none() {
            field.error("has a step with an empty field; fill it in");
        }
        return None;
    };
    let signs =
        record.get("expect").map(|it| if it.raw().starts_with('[') { it.list() } else { vec![it] });
    let assertions = Assertions {
        must_see: record.names("must_see"),
        must_not_see: record.names("must_not_see"),
        must_contain: record.texts("must_contain"),
        must_not_contain: record.texts("must_not_contain"),
        expect: signs
            .iter()
            .flatten()
            .filter_map(|sign| sign.one_of(&Sign::ALL, Sign::name))
            .collect(),
    };
    let step = Step { action, assertions, note: record.label("note"), written: field.raw().into() };
    record.finish(GUARDED);
    Some(step)
}

fn action(step: &Record) -> Option<Action> {
    let name = |key| required(step, key)?.name();
    let verb = name("do")?.to_lowercase();
    Some(match verb.as_str() {
        "ask" => Action::Ask {
            user: name("user")?,
            question: required(step, "question")?.text()?.into(),
            proposal: step.get("proposal").map(|proposal| proposal.raw().into()),
        },
        "summarise" | "summarize" => Action::Summarise { user: name("user")? },
        "reopen" => Action::Reopen { user: name("user")? },
        "assert" => Action::Assert { user: name("user")? },
        "clock" => Action::Clock(required(step, "to")?.time()?),
        "sync" => Action::Sync { source: name("source")? },
        "generate" => Action::Generate {
            group: name("group")?,
            members: number_up_to(&required(step, "members")?, 1_000_000)?,
            depth: step.get("depth").map_or(Some(1), |depth| number_up_to(&depth, 1_000))?,
        },
        "backup" => Action::Backup,
        "restore" => Action::Restore,
        "surge" => Action::Surge(Surge {
            group: name("group")?,
            questions: Some(required(step, "questions")?.texts())
                .filter(|texts| !texts.is_empty())?,
            requests: number_up_to(&required(step, "requests")?, 1_000_000)?,
            minutes: step
                .get("minutes")
                .map_or(Some(1), |minutes| number_up_to(&minutes, 1_440))?,
            limit: step.number("limit"),
        }),
        verb => Action::Edit(Edit::parse(verb, &StepFields(step)).ok()?),
    })
}

/// Its errors are empty, because the record has reported them.
struct StepFields<'a, 'r>(&'a Record<'r>);

impl EditFields for StepFields<'_, '_> {
    type Error = ();

    fn text(&self, key: &'static str) -> Result<Box<str>, ()> {
        required(self.0, key).and_then(|field| Some(field.text()?.into())).ok_or(())
    }

    fn name(&self, key: &'static str) -> Result<Name, ()> {
        required(self.0, key).and_then(|field| field.name()).ok_or(())
    }

    fn flag(&self, key: &'static str) -> Result<bool, ()> {
        required(self.0, key).and_then(|field| field.bool()).ok_or(())
    }

    fn time(&self, key: &'static str) -> Result<Option<Timestamp>, ()> {
        required(self.0, key).map(|field| field.time()).ok_or(())
    }

    fn expiry(&self, key: &'static str) -> Result<Option<Timestamp>, ()> {
        required(self.0, key).map(|field| field.expiry()).ok_or(())
    }

    fn version(&self) -> Option<Name> {
        self.0.label("version")
    }

    fn unknown_verb(&self, verb: &str) {
        let hint = near_miss::hint(verb, VERBS.into_iter().chain(Edit::VERBS));
        self.0.error(format!("{verb:?} is not something that a step can do{hint}"));
    }
}

fn number_up_to(field: &Field, most: u32) -> Option<u32> {
    let number = field.number()?;
    if !(1..=most).contains(&number) {
        field.error(format!("should be from 1 to {most}"));
        return None;
    }
    Some(number)
}
