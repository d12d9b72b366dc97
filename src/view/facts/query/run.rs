//! Runs a parsed pipeline.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::parse::{Aggregate, Operation, Operations, Start};
use super::row::{Base, Row, entity_field};
use super::table::number;
use super::walk::{Trails, edges};
use super::{Table, Value};
use crate::model::Name;
use crate::model::facts::Sym;
use crate::view::facts::Facts;
use crate::view::facts::fold::{Fold, When};

pub fn run(facts: &Facts, pipeline: &Operations, most: usize) -> Table {
    let fold = facts.fold(pipeline.when);
    let mut run = Run { fold, trails: Trails::default(), is_grouped: false };
    let rows = source(fold, &pipeline.source);
    let rows = pipeline.stages.iter().fold(rows, |rows, stage| run.stage(stage, rows));
    Table {
        total: rows.len(),
        truncated: rows.len() > most,
        rows: rows.into_iter().take(most).map(|row| row.finish(fold)).collect(),
    }
}

pub fn source<'a>(fold: Fold<'a>, source: &Start) -> Vec<Row<'a>> {
    let facts = fold.facts;
    let record = |&entity: &Sym| Row::new(Some(entity), Base::Record);
    // `asof` steers the fold and hides no row; `at` is a snapshot.
    let is_snapshot = matches!(fold.when, When::At(_));
    match *source {
        Start::Nodes => (facts.nodes().iter())
            .filter(|&&node| !is_snapshot || fold.is_present(node))
            .map(record)
            .collect(),
        Start::Facts => (facts.all())
            .filter(|fact| !is_snapshot || fold.counts(fact))
            .map(|fact| Row::new(Some(fact.entity), Base::Fact(fact)))
            .collect(),
        Start::Contexts => (facts.schema().contexts.keys())
            .filter(|&&context| fold.field(context, Sym::SEQ).is_some())
            .map(record)
            .collect(),
        Start::Diff(old, new) => diff(facts, old, new),
    }
}

fn diff<'a>(facts: &Facts, old: Sym, new: Sym) -> Vec<Row<'a>> {
    let stamped = |context| -> BTreeMap<[Name; 3], Sym> {
        let own = facts.all().filter(|fact| fact.context == Some(context));
        let name = |sym| facts.name(sym).clone();
        own.map(|fact| ([name(fact.entity), name(fact.attr), facts.value(fact)], fact.entity))
            .collect()
    };
    let (old, new) = (stamped(old), stamped(new));
    let mut rows = Vec::new();
    for (change, own, other) in [("+", &new, &old), ("-", &old, &new)] {
        for (triple, &entity) in own.iter().filter(|(triple, _)| !other.contains_key(*triple)) {
            let mut row = Row::new(Some(entity), Base::Nothing);
            row.set("change", Value::Text(change.into()));
            for (field, text) in ["e", "a", "v"].into_iter().zip(triple) {
                row.set(field, Value::Text(text.clone()));
            }
            rows.push(row);
        }
    }
    rows
}

struct Run<'a> {
    fold: Fold<'a>,
    trails: Trails<'a>,
    /// Every row is a group, even if there are none.
    is_grouped: bool,
}

impl<'a> Run<'a> {
    fn stage(&mut self, stage: &Operation, mut rows: Vec<Row<'a>>) -> Vec<Row<'a>> {
        let fold = self.fold;
        match stage {
            Operation::Where(conditions) => rows.retain(|row| {
                conditions.iter().all(|condition| condition.holds(&row.get(fold, &condition.field)))
            }),
            Operation::Walk(walk) => {
                self.is_grouped = false;
                rows = walk.run(fold, &rows, &mut self.trails);
            }
            Operation::Targeted { relations, wanted } => {
                let targets: FxHashSet<Sym> =
                    edges(fold, relations).iter().map(|edge| edge.value).collect();
                rows.retain(|row| row.entity.is_some_and(|own| targets.contains(&own)) == *wanted);
            }
            Operation::Join(fields) => fields.iter().for_each(|field| join(fold, &mut rows, field)),
            Operation::Select(fields) => {
                self.is_grouped = false;
                rows.iter_mut().for_each(|row| *row = select(fold, row, fields));
            }
            Operation::Group(field) => {
                self.is_grouped = true;
                rows = group(fold, rows, field);
            }
            Operation::Aggregate(aggregate) => {
                if !std::mem::replace(&mut self.is_grouped, true) {
                    rows = vec![Row::new(None, Base::Group(rows.into()))];
                }
                rows.iter_mut().for_each(|row| aggregate.add_to(fold, row));
            }
            Operation::Rate { numerator, denominator, scale } => {
                for row in &mut rows {
                    let [above, below] =
                        [numerator, denominator].map(|field| row.get(fold, field).as_number());
                    let rate = above.zip(below).map(|(above, below)| above / below * scale);
                    row.set("rate", rate.map_or(Value::Missing, Value::of_number));
                }
            }
            Operation::Sort { field, descending } => {
                let mut keyed: Vec<_> =
                    rows.into_iter().map(|row| (row.get(fold, field).sort_key(), row)).collect();
                keyed.sort_by(
                    |(a, _), (b, _)| if *descending { b.compare(a) } else { a.compare(b) },
                );
                rows = keyed.into_iter().map(|(_, row)| row).collect();
            }
            Operation::Limit(most) => rows.truncate(*most),
            Operation::Paths => {
                rows.iter_mut().for_each(|row| row.set("path", self.trails.path_to(fold, row)));
            }
        }
        rows
    }
}

fn join(fold: Fold, rows: &mut [Row], field: &str) {
    let mut known = FxHashMap::default();
    for row in rows {
        let Some(entity) = row.entity else { continue };
        let record = Row::new(row.entity, Base::Record);
        let value = known.entry(entity).or_insert_with(|| match field {
            "id" => record.get(fold, field),
            _ => entity_field(fold, entity, field),
        });
        if *value != Value::Missing {
            row.set(field, value.clone());
        }
    }
}

fn select<'a>(fold: Fold, row: &Row, fields: &[Name]) -> Row<'a> {
    let mut selected = Row { hop: row.hop, ..Row::new(row.entity, Base::Nothing) };
    for field in fields {
        let value = row.get(fold, field);
        // A null that a stage put there, such as the group of rows that lack a field, is kept.
        if value != Value::Missing || row.added.iter().any(|(name, _)| name == field) {
            selected.set(field, value);
        }
    }
    selected
}

fn group<'a>(fold: Fold, rows: Vec<Row<'a>>, field: &str) -> Vec<Row<'a>> {
    let mut groups = IndexMap::<Option<Name>, Vec<Row>>::new();
    for row in rows {
        match &*row.get(fold, field).members() {
            [] => groups.entry(None).or_default().push(row),
            keys => {
                for key in keys {
                    groups.entry(Some(key.clone())).or_default().push(row.clone());
                }
            }
        }
    }
    let as_row = |(key, members): (Option<Name>, Vec<Row<'a>>)| {
        let mut row = Row::new(None, Base::Group(members.into()));
        row.set("group", key.map_or(Value::Missing, Value::Text));
        row
    };
    groups.into_iter().map(as_row).collect()
}

impl Aggregate {
    fn add_to(&self, fold: Fold, group: &mut Row) {
        let Base::Group(members) = &group.base else { return };
        let texts = |field: &Name| -> Vec<Name> {
            members.iter().flat_map(|row| row.get(fold, field).members().into_owned()).collect()
        };
        let numbers =
            |field| -> Vec<f64> { texts(field).iter().filter_map(|text| number(text)).collect() };
        let result = match self {
            Self::Count => members.len() as f64,
            Self::CountDistinct(field) => {
                texts(field).into_iter().collect::<FxHashSet<Name>>().len() as f64
            }
            Self::Sum(field) => numbers(field).iter().sum(),
            Self::Average(field) => {
                let numbers = numbers(field);
                numbers.iter().sum::<f64>() / numbers.len() as f64
            }
        };
        group.set(&self.column(), Value::of_number(result));
    }

    /// The field that it adds.
    pub fn column(&self) -> String {
        match self {
            Self::Count => "count".into(),
            Self::CountDistinct(field) => format!("countd_{field}"),
            Self::Sum(field) => format!("sum_{field}"),
            Self::Average(field) => format!("avg_{field}"),
        }
    }
}
