//! A row on its way through a pipeline. Fields are folded only when a stage asks for them.

use std::rc::Rc;

use super::Value;
use super::table::Record;
use crate::model::Name;
use crate::model::facts::{Fact, Sym};
use crate::view::facts::fold::Fold;

#[derive(Clone)]
pub struct Row<'a> {
    /// Where a walk from this row starts.
    pub entity: Option<Sym>,
    pub base: Base<'a>,
    /// What stages have added. These hide fields of the base.
    pub added: Vec<(Name, Value)>,
    /// The last hop of the walk that led here.
    pub hop: Option<usize>,
}

#[derive(Clone)]
pub enum Base<'a> {
    /// The entity's record.
    Record,
    Fact(&'a Fact),
    Group(Rc<[Row<'a>]>),
    Nothing,
}

pub const FACT_FIELDS: [&str; 6] = ["e", "a", "v", "c", "op", "ref"];

impl<'a> Row<'a> {
    pub fn new(entity: Option<Sym>, base: Base<'a>) -> Self {
        Self { entity, base, added: Vec::new(), hop: None }
    }

    pub fn set(&mut self, field: &str, value: Value) {
        match self.added.iter_mut().find(|(name, _)| name == field) {
            Some((_, old)) => *old = value,
            None => self.added.push((field.into(), value)),
        }
    }

    /// `id` and `e` both name the entity, unless the row has a field of that name.
    pub fn get(&self, fold: Fold, field: &str) -> Value {
        match (self.own(fold, field), field, self.entity) {
            (Value::Missing, "id" | "e", Some(entity)) => {
                Value::Text(fold.facts.name(entity).clone())
            }
            (value, ..) => value,
        }
    }

    pub fn finish(self, fold: Fold) -> Record {
        let facts = fold.facts;
        let mut fields: Vec<(Name, Value)> = match (&self.base, self.entity) {
            (Base::Record, Some(entity)) => {
                let record = fold.record(entity).into_iter();
                let record = record.map(|(attr, folded)| (facts.name(attr).clone(), folded.into()));
                let id = (Name::new_static("id"), Value::Text(facts.name(entity).clone()));
                [id].into_iter().chain(record.filter(|(name, _)| name != "id")).collect()
            }
            (Base::Fact(fact), _) => (FACT_FIELDS.into_iter())
                .map(|field| (Name::new_static(field), fact_field(fold, fact, field)))
                .filter(|(_, value)| *value != Value::Missing)
                .collect(),
            _ => Vec::new(),
        };
        fields.retain(|(name, _)| self.added.iter().all(|(added, _)| added != name));
        fields.extend(self.added);
        let mut named = Vec::new();
        for (_, value) in fields.iter().filter(|(_, value)| !matches!(value, Value::Number(_))) {
            named.extend(value.members().iter().filter(|id| facts.node(id).is_some()).cloned());
        }
        let node = self.entity.filter(|&entity| facts.is_node(entity));
        Record { fields, node: node.map(|node| facts.name(node).clone()), named }
    }

    fn own(&self, fold: Fold, field: &str) -> Value {
        if let Some((_, value)) = self.added.iter().find(|(name, _)| name == field) {
            return value.clone();
        }
        match (&self.base, self.entity) {
            (Base::Record, Some(entity)) if field != "id" => entity_field(fold, entity, field),
            (Base::Fact(fact), _) => fact_field(fold, fact, field),
            _ => Value::Missing,
        }
    }
}

pub fn entity_field(fold: Fold, entity: Sym, field: &str) -> Value {
    let folded = fold.facts.symbol(field).and_then(|attr| fold.field(entity, attr));
    folded.map_or(Value::Missing, Value::from)
}

fn fact_field(fold: Fold, fact: &Fact, field: &str) -> Value {
    let text = |sym| Value::Text(fold.facts.name(sym).clone());
    match field {
        "e" => text(fact.entity),
        "a" => text(fact.attr),
        "v" => Value::Text(fold.facts.value(fact)),
        "c" => fact.context.map_or(Value::Missing, text),
        "op" if fact.retracts => Value::Text("-".into()),
        "ref" => Value::Flag(fact.is_ref),
        _ => Value::Missing,
    }
}
