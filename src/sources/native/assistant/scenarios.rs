//! The scenarios table.

use serde_json::value::RawValue;

use super::required;
use crate::model::scenario::{Action, Assertions, Scenario, Sign, Step, Surge};
use crate::model::{Edit, Principal};
use crate::sources::native::write::Object;
use crate::sources::table::{Field, Record};
use crate::support::near_miss;

const VERBS: [&str; 25] = [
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
    "add_member",
    "remove_member",
    "give_clearance",
    "withdraw_clearance",
    "activate",
    "deactivate",
    "grant",
    "revoke",
    "deny",
    "lift_deny",
    "set_confidential",
    "set_effective",
    "set_expires",
    "set_text",
    "delete",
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
        verb => Action::Edit(edit(verb, step)?),
    })
}

fn edit(verb: &str, step: &Record) -> Option<Edit> {
    let name = |key| required(step, key)?.name();
    let who = || Some(Principal::parse(&name("who")?));
    Some(match verb {
        "add_member" => Edit::AddMember { group: name("group")?, member: who()? },
        "remove_member" => Edit::RemoveMember { group: name("group")?, member: who()? },
        "give_clearance" | "withdraw_clearance" => {
            Edit::SetClearance { user: name("user")?, clearance: verb == "give_clearance" }
        }
        "activate" | "deactivate" => {
            Edit::SetActive { user: name("user")?, active: verb == "activate" }
        }
        "grant" => Edit::Grant { doc: name("doc")?, who: who()? },
        "revoke" => Edit::Revoke { doc: name("doc")?, who: who()? },
        "deny" => Edit::Deny { doc: name("doc")?, who: who()? },
        "lift_deny" => Edit::LiftDeny { doc: name("doc")?, who: who()? },
        "set_confidential" => {
            Edit::SetConfidential { doc: name("doc")?, confidential: required(step, "to")?.bool()? }
        }
        "set_effective" => {
            Edit::SetEffective { doc: name("doc")?, effective: required(step, "to")?.time() }
        }
        "set_expires" => {
            Edit::SetExpires { doc: name("doc")?, expires: required(step, "to")?.expiry() }
        }
        "set_text" => Edit::SetText {
            doc: name("doc")?,
            text: required(step, "text")?.text()?.into(),
            version: step.label("version"),
        },
        "delete" => Edit::Delete { item: name("doc")? },
        _ => {
            step.error(format!(
                "{verb:?} is not something that a step can do{}",
                near_miss::hint(verb, VERBS)
            ));
            return None;
        }
    })
}

fn number_up_to(field: &Field, most: u32) -> Option<u32> {
    let number = field.number()?;
    if !(1..=most).contains(&number) {
        field.error(format!("should be from 1 to {most}"));
        return None;
    }
    Some(number)
}
