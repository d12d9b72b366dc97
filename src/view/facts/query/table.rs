//! What a pipeline gives.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;

use indexmap::IndexSet;
use serde::{Serialize, Serializer};

use crate::model::Name;
use crate::view::facts::fold::Folded;
use crate::view::facts::graph::Edge;

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Table {
    pub rows: Vec<Record>,
    pub total: usize,
    pub truncated: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Record {
    pub fields: Vec<(Name, Value)>,
    /// The node that the row is about, even if `select` dropped its id.
    pub node: Option<Name>,
    /// The nodes whose id is in a cell.
    pub(super) named: Vec<Name>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    Missing,
    Text(Name),
    List(Vec<Name>),
    /// Finite. Only aggregates are numbers; an attribute is always text.
    Number(f64),
    Flag(bool),
    Path(Vec<Edge>),
}

impl Table {
    /// Every field, in order of first appearance.
    pub fn columns(&self) -> Vec<Name> {
        let names = self.rows.iter().flat_map(|row| &row.fields).map(|(name, _)| name);
        names.collect::<IndexSet<_>>().into_iter().cloned().collect()
    }

    /// The items that the rows are about or name in any cell, sorted.
    pub fn ids(&self) -> Vec<Name> {
        let ids = self.rows.iter().flat_map(|row| row.node.iter().chain(&row.named));
        let mut ids: Vec<Name> = ids.cloned().collect();
        ids.sort();
        ids.dedup();
        ids
    }

    /// Each row as `field=value field=value`.
    pub fn lines(&self) -> impl Iterator<Item = String> {
        self.rows.iter().map(|row| {
            let pairs = row.fields.iter().map(|(name, value)| format!("{name}={value}"));
            pairs.collect::<Vec<_>>().join(" ")
        })
    }
}

impl Record {
    pub fn get(&self, field: &str) -> Option<&Value> {
        self.fields.iter().find(|(name, _)| name == field).map(|(_, value)| value)
    }
}

impl Value {
    /// Rounded to three decimals.
    pub(super) fn of_number(number: f64) -> Self {
        // Adding zero turns -0 into 0.
        let rounded = (number * 1000.0).round() / 1000.0 + 0.0;
        if rounded.is_finite() { Self::Number(rounded) } else { Self::Missing }
    }

    pub(super) fn members(&self) -> Cow<'_, [Name]> {
        match self {
            Self::Missing => Cow::Borrowed(&[]),
            Self::Text(text) => Cow::Borrowed(std::slice::from_ref(text)),
            Self::List(members) => Cow::Borrowed(members),
            Self::Path(hops) => hops.iter().flat_map(|hop| [&hop.from, &hop.to]).cloned().collect(),
            Self::Number(_) | Self::Flag(_) => Cow::Owned(vec![self.to_string().into()]),
        }
    }

    pub(super) fn as_number(&self) -> Option<f64> {
        match self {
            Self::Number(own) => Some(*own),
            Self::Text(text) => number(text),
            _ => None,
        }
    }

    pub(super) fn sort_key(&self) -> SortKey {
        match (self, self.as_number()) {
            (Self::Missing, _) => SortKey::Missing,
            (_, Some(number)) => SortKey::Number(number),
            (Self::Text(text), _) => SortKey::Text(text.clone()),
            _ => SortKey::Text(self.to_string().into()),
        }
    }
}

/// Numbers come first, then text, then nothing.
#[derive(PartialEq, PartialOrd)]
pub(super) enum SortKey {
    Number(f64),
    Text(Name),
    Missing,
}

impl SortKey {
    pub fn compare(&self, other: &Self) -> Ordering {
        self.partial_cmp(other).unwrap_or(Ordering::Equal)
    }
}

/// Words such as `nan` and `infinity` are not numbers here.
pub(super) fn number(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite())
}

impl From<Folded> for Value {
    fn from(folded: Folded) -> Self {
        match folded {
            Folded::One(text) => Self::Text(text),
            Folded::Set(members) => Self::List(members),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing => Ok(()),
            Self::Text(text) => f.write_str(text),
            Self::List(members) => f.write_str(&members.join(",")),
            Self::Number(number) => write!(f, "{number}"),
            Self::Flag(flag) => write!(f, "{flag}"),
            Self::Path(hops) => {
                let hops =
                    hops.iter().map(|hop| format!("{} {} {}", hop.from, hop.relation, hop.to));
                f.write_str(&hops.collect::<Vec<_>>().join("; "))
            }
        }
    }
}

impl Serialize for Record {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(self.fields.iter().map(|(name, value)| (name, value)))
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Hop<'a> {
            source: &'a str,
            relation: &'a str,
            target: &'a str,
        }
        match self {
            Self::Missing => out.serialize_none(),
            Self::Text(text) => out.serialize_str(text),
            Self::List(members) => out.collect_seq(members),
            Self::Number(number) if number.fract() == 0.0 && number.abs() < 1e15 => {
                out.serialize_i64(*number as i64)
            }
            Self::Number(number) => out.serialize_f64(*number),
            Self::Flag(flag) => out.serialize_bool(*flag),
            Self::Path(hops) => out.collect_seq(hops.iter().map(|hop| Hop {
                source: &hop.from,
                relation: &hop.relation,
                target: &hop.to,
            })),
        }
    }
}
