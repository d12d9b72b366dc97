//! Which columns name the records that decide for a record that its parent controls.

use super::objects::is_activity;
use super::rows::Row;
use crate::model::Name;
use crate::model::import::{Form, Question};
use crate::sources::import::{ById, Intake};

const UNKNOWN: &str = "unknown";
const NONE: &str = "(none)";

#[derive(Default)]
pub struct ParentColumns {
    /// A reader needs every one of these. Empty if they are not known.
    pub masters: Vec<Name>,
    /// Each of these may be a second master.
    pub possible: Vec<Name>,
    /// Salesforce does not say for sure that the masters decide.
    pub is_unsure: bool,
}

impl ParentColumns {
    /// `records` holds each record with its object.
    pub fn ask(object: &str, records: &ById<(Name, &Row)>, intake: &mut Intake) -> Self {
        let known = |masters: &[&str]| Self {
            masters: masters.iter().map(Name::new).collect(),
            ..Self::default()
        };
        match object {
            "Contact" | "Opportunity" | "Case" | "Asset" | "Contract" | "Order" => {
                known(&["accountid"])
            }
            "Quote" => Self { is_unsure: true, ..known(&["opportunityid"]) },
            _ if is_activity(object) => known(&["whatid", "whoid"]),
            _ => Self::chosen(object, records, intake),
        }
    }

    /// A master-detail field looks like any other lookup, so the user has to name it.
    fn chosen(object: &str, records: &ById<(Name, &Row)>, intake: &mut Intake) -> Self {
        let rows: Vec<_> = records.values().filter(|it| it.0 == object).map(|it| it.1).collect();
        let suffix = if object.ends_with("__c") { "__c" } else { "id" };
        let columns = rows.first().map_or(&[][..], |row| row.columns());
        let columns: Vec<_> =
            columns.iter().filter(|it| it.ends_with(suffix) && *it != "id").collect();
        // Users are `005` and record types `012`, and neither can be a master.
        let names_record =
            |key: &&str| key.contains("00") && !key.starts_with("005") && !key.starts_with("012");
        let example =
            |column: &str| rows.iter().find_map(|row| row.key(column).filter(names_record));
        let mut ask = |key: &str, prompt: String, columns: &[&Name], other: &str| {
            let question = Question::new(format!("salesforce.{key}.{object}"), prompt, Form::OneOf);
            let mut question =
                question.suggest(UNKNOWN, "What rests on it stays unknown").or_default(UNKNOWN);
            for column in columns {
                let parent = example(column).and_then(|key| records.get(key));
                let note = parent.map(|(object, _)| format!("Holds ids of {object} records"));
                question = question.suggest(column.as_str(), note.unwrap_or_default());
            }
            if !other.is_empty() {
                question = question.suggest(other, "It has one master");
            }
            intake.ask(question).filter(|answer| answer != UNKNOWN).map(Name::from)
        };
        let prompt = format!("Which column of {object} holds its parent record?");
        let Some(first) = ask("parent", prompt, &columns, "") else { return Self::default() };
        let others = columns.into_iter().filter(|&it| *it != first && example(it).is_some());
        let others: Vec<_> = others.collect();
        let mut chosen = Self { masters: vec![first], ..Self::default() };
        if !others.is_empty() {
            let prompt = format!("If {object} joins two masters, which column holds the second?");
            match ask("second-parent", prompt, &others, NONE) {
                Some(answer) => chosen.masters.extend((answer != NONE).then_some(answer)),
                None => chosen.possible = others.into_iter().cloned().collect(),
            }
        }
        chosen
    }
}
