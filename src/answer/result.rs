//! What the viewer gets.

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;

use super::words::quoted;
use super::{Conflict, Evidence, Route, Slot};
use crate::model::Name;
use crate::support::text::plain_line;

/// The same whether the answer is hidden or does not exist.
pub const REFUSAL: &str = "I can't find that in the documents you have access to.";

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Answer {
    /// The statements, one a line, each followed by its citations.
    pub text: String,
    /// The items given to the answerer, in id order.
    pub sources: Vec<Name>,
    pub refused: bool,
    pub route: Route,
    pub evidence: Vec<Evidence>,
    pub conflicts: Vec<Conflict>,
    /// What was retrieved, best first, and whether it fitted.
    pub context: Vec<Slot>,
    /// Policies that applied.
    pub notices: Vec<String>,
    /// Reasons to doubt what a model wrote.
    pub flags: Vec<Flag>,
    #[serde(skip)]
    pub statements: Vec<Statement>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Statement {
    pub text: String,
    /// Positions in the answer's evidence.
    pub cites: Vec<usize>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "kind", content = "text", rename_all = "snake_case")]
pub enum Flag {
    /// A citation of something that the model was not given.
    UnknownCitation(String),
    /// A sentence that nothing it cites bears out.
    Unsupported(String),
}

impl Answer {
    /// Adds a statement, and its citations, to the end.
    pub fn say(&mut self, text: &str, evidence: impl IntoIterator<Item = Evidence>) {
        let cites = evidence.into_iter().map(|evidence| self.keep(evidence)).collect();
        self.statements.push(Statement { text: quoted(text), cites });
        self.write_text();
    }

    pub fn refuse(&mut self, why: &str) {
        self.say(why, []);
        self.refused = true;
    }

    /// The items that it cites, in id order.
    pub fn cited(&self) -> Vec<Name> {
        let mut ids: Vec<_> = self.evidence.iter().map(|evidence| evidence.id.clone()).collect();
        ids.sort();
        ids.dedup();
        ids
    }

    /// Every item that it names anywhere, in id order.
    pub fn items(&self) -> Vec<&Name> {
        let retrieved = self.context.iter().map(|slot| &slot.id);
        let cited = self.evidence.iter().map(|evidence| &evidence.id);
        let ids: BTreeSet<_> = self.sources.iter().chain(retrieved).chain(cited).collect();
        ids.into_iter().collect()
    }

    /// Takes back every statement that cites `id`.
    pub fn withdraw(&mut self, id: &Name) {
        let evidence = std::mem::take(&mut self.evidence);
        for Statement { text, cites } in std::mem::take(&mut self.statements) {
            if cites.iter().all(|&at| evidence[at].id != *id) {
                self.say(&text, cites.iter().map(|&at| evidence[at].clone()));
            }
        }
    }

    pub(super) fn add_source(&mut self, id: &Name) {
        if let Err(at) = self.sources.binary_search(id) {
            self.sources.insert(at, id.clone());
        }
    }

    /// States every side, best first. A side already quoted moves here, so that it never stands
    /// alone as a fact.
    pub(super) fn add_conflict(&mut self, conflict: Conflict) {
        let is_side =
            |cited: &Evidence| conflict.sides.iter().any(|side| same_place(&side.evidence, cited));
        self.statements.retain(|statement| {
            statement.cites.is_empty()
                || !statement.cites.iter().all(|&at| is_side(&self.evidence[at]))
        });
        let Conflict { subject, attribute, sides, check } = &conflict;
        self.say(
            &format!("Sources disagree on the {attribute} of {subject}, and this is unresolved."),
            [],
        );
        for side in sides {
            let Evidence { excerpt, source, title, authority, freshness, .. } = &side.evidence;
            let who = source.as_deref().unwrap_or(title);
            let (value, authority, freshness) = (&side.value, authority.label(), freshness.label());
            let quote = if excerpt.is_empty() { ".".into() } else { format!(": {excerpt}") };
            self.say(
                &format!("{who} ({authority}, {freshness}) says {value}{quote}"),
                [side.evidence.clone()],
            );
            self.add_source(&side.id);
            for evidence in self.evidence.iter_mut().filter(|evidence| evidence.id == side.id) {
                let others = sides.iter().filter(|other| other.id != side.id);
                evidence.conflicts_with.extend(others.map(|other| other.id.clone()));
                evidence.conflicts_with.sort();
                evidence.conflicts_with.dedup();
            }
        }
        self.say(&format!("To settle it, check {check}."), []);
        self.conflicts.push(conflict);
    }

    fn keep(&mut self, evidence: Evidence) -> usize {
        self.evidence.iter().position(|kept| same_place(kept, &evidence)).unwrap_or_else(|| {
            self.evidence.push(evidence);
            self.evidence.len() - 1
        })
    }

    fn write_text(&mut self) {
        let line = |statement: &Statement| {
            let citations = statement
                .cites
                .iter()
                .map(|&at| format!(" [{}]", plain_line(&self.evidence[at].id)));
            statement.text.clone() + &citations.collect::<String>()
        };
        self.text = self.statements.iter().map(line).collect::<Vec<_>>().join("\n");
    }
}

fn same_place(a: &Evidence, b: &Evidence) -> bool {
    a.id == b.id && a.locator == b.locator && a.excerpt == b.excerpt
}

impl fmt::Display for Flag {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownCitation(id) => write!(out, "It cited {id:?}, which it was not given."),
            Self::Unsupported(claim) => write!(out, "Nothing that it cites supports {claim:?}"),
        }
    }
}
