//! Words of a pipeline that name nothing. They are no errors, since to a viewer a hidden word must
//! look like a missing one, but they are the usual reason for an empty result.

use std::collections::BTreeSet;

use super::condition::Condition;
use super::parse::{self, Aggregate, Operation, Operations, STAGES, Start};
use super::row::FACT_FIELDS;
use super::run::source;
use super::table::number;
use crate::model::Name;
use crate::model::facts::Sym;
use crate::support::near_miss;
use crate::view::facts::Facts;

/// Fields that rows have, or that stages add, without any fact of that name.
const GIVEN: [&str; 9] =
    ["id", "cls", "change", "group", "count", "rate", "path", "impact_depth", "impact_via"];

impl Facts {
    /// Describes the first relation, field or id in `pipeline` that none of these facts has, or
    /// value that looks misspelt.
    pub fn slip_in(&self, pipeline: &str) -> Option<String> {
        let pipeline = parse::pipeline(self, pipeline).ok()?;
        let mut relations = self.attributes_of(|_| true);
        let declared = self.all().filter(|it| (it.attr, it.value) == (Sym::KIND, Sym::RELATION));
        relations.extend(declared.map(|fact| self.name(fact.entity).clone()));
        let mut fields = relations.clone();
        fields.extend(GIVEN.into_iter().chain(FACT_FIELDS).map(Name::from));
        fields.push(self.lifecycle());
        for stage in &pipeline.stages {
            let (kind, known) = match stage {
                Operation::Walk(_) | Operation::Targeted { .. } => ("relation", &relations),
                _ => ("field", &fields),
            };
            if let Some(word) = stage.words().into_iter().find(|word| !known.contains(word)) {
                return Some(format!("there is no {kind} {word:?}{}", hint(word, known)));
            }
            match stage {
                Operation::Aggregate(aggregate) => fields.push(aggregate.column().into()),
                Operation::Where(conditions) => {
                    let slip = conditions.iter().find_map(|it| self.slip_in_value(&pipeline, it));
                    if slip.is_some() {
                        return slip;
                    }
                }
                _ => {}
            }
        }
        None
    }

    /// A value that nothing has is a fair thing to ask for, unless it is an id or nearly another.
    fn slip_in_value(&self, pipeline: &Operations, condition: &Condition) -> Option<String> {
        let (field, (whole, parts)) = (&condition.field, condition.choices().split_last()?);
        let fold = self.fold(pipeline.when);
        let is_id = field == "id" || field == "e";
        let sources = [&pipeline.source, &Start::Facts, &Start::Nodes];
        let rows = sources.into_iter().flat_map(|own| source(fold, own));
        let known: BTreeSet<Name> =
            rows.flat_map(|row| row.get(fold, field).members().into_owned()).collect();
        if known.contains(whole) {
            return None;
        }
        let mut unknown = parts.iter().filter(|&part| !known.contains(part) && part != "_none");
        unknown.find_map(|value| {
            let stage = value.split_whitespace().skip(1).find(|word| STAGES.contains(word));
            let remedy = match stage {
                Some(stage) => format!("; put a | before {stage}"),
                None if number(value).is_some() => String::new(),
                None => hint(value, &known),
            };
            (is_id || !remedy.is_empty()).then(|| format!("nothing has {field}={value}{remedy}"))
        })
    }
}

impl Operation {
    /// The relations or the fields that it names.
    fn words(&self) -> Vec<&Name> {
        match self {
            Self::Where(conditions) => conditions.iter().map(|it| &it.field).collect(),
            Self::Walk(walk) => walk.relations.iter().collect(),
            Self::Targeted { relations: words, .. } | Self::Join(words) | Self::Select(words) => {
                words.iter().collect()
            }
            Self::Group(field)
            | Self::Sort { field, .. }
            | Self::Aggregate(
                Aggregate::CountDistinct(field) | Aggregate::Sum(field) | Aggregate::Average(field),
            ) => vec![field],
            Self::Rate { numerator, denominator, .. } => vec![numerator, denominator],
            Self::Aggregate(Aggregate::Count) | Self::Limit(_) | Self::Paths => Vec::new(),
        }
    }
}

fn hint<'a>(word: &str, known: impl IntoIterator<Item = &'a Name>) -> String {
    near_miss::hint(word, known.into_iter().map(Name::as_str))
}
