//! A store of tuples as a [`Rulebook`].

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;

use super::assertions::{Expectation, StoreAssertion};
use super::explain::trace;
use super::flips::flips;
use super::inquiry::Inquiry;
use super::model::{ByName, Dialect, RelationModel, Rewrite, SetOperator};
use super::project::project;
use super::store::{LineIx, Party, Tuple, TupleError, TupleStore, TupleText, Userset};
use crate::model::rulebook::{
    AssertionResult, Clause, ContextParameter, Grounds, PolicyAction, PolicyCell, PolicyPart,
    Projected, Projection, Rulebook,
};
use crate::model::{Edit, Name, Origin, Problem};
use crate::sources::policies::append::append;
use crate::support::{Cancelled, Progress};

const NOWHERE: LineIx = LineIx { file: 0, line: 0 };

#[derive(Clone)]
pub struct RelationBook {
    store: TupleStore,
    actions: Arc<[PolicyAction]>,
    assertions: Arc<[StoreAssertion]>,
    assertions_file: Option<PathBuf>,
}

impl RelationBook {
    pub fn new(
        store: TupleStore,
        assertions: Vec<StoreAssertion>,
        assertions_file: Option<PathBuf>,
    ) -> Self {
        let mut actions = ByName::<PolicyAction>::default();
        for of in &store.model.definitions {
            let (name, (types, origins)) = (of.name.clone(), Default::default());
            let action = actions.entry(name.clone()).or_insert(PolicyAction {
                name,
                types,
                origins,
                is_computed: false,
            });
            action.types.push(of.type_name.clone());
            action.origins.push(of.origin.clone());
            action.is_computed |= of.rewrite != Rewrite::Direct;
        }
        Self {
            store,
            actions: actions.into_values().collect(),
            assertions: assertions.into(),
            assertions_file,
        }
    }

    /// The store with a number for the cell's subject and object, which it may never have named.
    fn locate(&self, cell: &PolicyCell) -> Result<(TupleStore, Party, Userset), TupleError> {
        let mut store = self.store.clone();
        let party = store.party(cell.subject, NOWHERE)?;
        let userset = store.userset(cell.object, cell.action, NOWHERE)?;
        Ok((store, party, userset))
    }

    /// Those that join the same two ends, whatever their conditions.
    fn tuples_like(&self, text: &TupleText) -> Option<Vec<Tuple>> {
        let store = &self.store;
        let on = store.relation(store.find(text.object)?, text.relation)?;
        let party = match text.subject.split_once('#') {
            Some((id, relation)) => store.relation(store.find(id)?, relation)?.into(),
            None => Party { definition: None, object: store.find(text.subject)? },
        };
        Some(Vec::from_iter(store.naming(on, party).copied())).filter(|it| !it.is_empty())
    }

    fn with(&self, store: TupleStore) -> Arc<dyn Rulebook> {
        Arc::new(Self { store, ..self.clone() })
    }

    fn wildcard_parts(&self) -> Vec<PolicyPart> {
        let (store, model) = (&self.store, &self.store.model);
        let mut tuples = BTreeMap::<_, Vec<Tuple>>::new();
        for tuple in store.all().filter(|it| store.is_wildcard(it.party.object)) {
            tuples.entry((tuple.on.definition, tuple.party)).or_default().push(*tuple);
        }
        let part = |((definition, party), tuples): ((u32, Party), Vec<Tuple>)| {
            let rests_on_it = |action: &&PolicyAction| {
                model.reach(action.types.iter().filter_map(|it| model.find(it, &action.name)))
                    [definition as usize]
            };
            let book = self.clone();
            PolicyPart {
                label: format!("{} in {}", store.show(party), model.definition(definition)),
                origin: store.origin(tuples[0].place),
                is_wildcard: true,
                actions: self
                    .actions
                    .iter()
                    .filter(rests_on_it)
                    .map(|it| it.name.clone())
                    .collect(),
                without: Box::new(move || book.with(book.store.with(&[], &tuples))),
            }
        };
        tuples.into_iter().map(part).collect()
    }
}

/// Each way to leave one operand out of `rewrite`: its operator, the operand, and what remains.
fn omissions(rewrite: &Rewrite) -> Vec<(SetOperator, &Rewrite, Rewrite)> {
    let Rewrite::Joined(operator, operands) = rewrite else { return Vec::new() };
    let mut all = Vec::new();
    for (at, operand) in operands.iter().enumerate() {
        let replaced = |by: Option<Rewrite>| {
            let mut operands = operands.clone();
            operands.splice(at..=at, by);
            Rewrite::joined(*operator, operands)
        };
        if at > 0 || *operator != SetOperator::Exclusion {
            all.push((*operator, operand, replaced(None)));
        }
        all.extend(
            omissions(operand)
                .into_iter()
                .map(|(operator, it, rest)| (operator, it, replaced(Some(rest)))),
        );
    }
    all
}

impl Rulebook for RelationBook {
    fn language(&self) -> &'static str {
        self.store.model.dialect.name()
    }

    fn actions(&self) -> &[PolicyAction] {
        &self.actions
    }

    fn parameters(&self) -> Vec<ContextParameter> {
        let all = self.store.model.conditions.values().flat_map(|it| it.parameters.iter().cloned());
        let each = all.collect::<ByName<_>>().into_iter();
        each.map(|(name, type_name)| ContextParameter { name, type_name: Some(type_name) })
            .collect()
    }

    fn objects(&self, type_name: &str) -> Vec<Name> {
        let objects =
            self.store.type_index(type_name).into_iter().flat_map(|it| self.store.objects_of(it));
        objects.map(|object| self.store.id(object).clone()).collect()
    }

    fn type_of(&self, id: &str) -> Option<Name> {
        let (type_name, rest) = id.split_once(':')?;
        let is_well_formed = !rest.is_empty() && !rest.contains(['#', ' ']);
        Some(self.store.model.types.get_key_value(type_name)?.0.clone()).filter(|_| is_well_formed)
    }

    fn short_name<'a>(&self, id: &'a str) -> &'a str {
        id.split_once(':').map_or(id, |it| it.1)
    }

    fn knows(&self, id: &str) -> bool {
        match id.split_once('#') {
            Some((id, relation)) => {
                self.store.find(id).and_then(|it| self.store.relation(it, relation)).is_some()
            }
            None => self.store.find(id).is_some(),
        }
    }

    fn wildcards(&self) -> Vec<Name> {
        let all = self.store.model.types.keys().map(|name| Name::from(format!("{name}:*")));
        all.filter(|id| self.knows(id)).collect()
    }

    fn project(&self, wanted: &Projection, progress: &Progress) -> Result<Projected, Cancelled> {
        project(&self.store, wanted, progress)
    }

    fn explain(&self, cell: &PolicyCell) -> Option<Grounds> {
        let (store, party, userset) = self.locate(cell).ok()?;
        Some(trace(&mut Inquiry::new(&store, party, Some(cell.context), cell.now), userset).grounds)
    }

    fn flips(&self, cell: &PolicyCell) -> Vec<Vec<Edit>> {
        let Ok((store, party, userset)) = self.locate(cell) else { return Vec::new() };
        flips(&store, (party, userset), cell.context, cell.now)
    }

    fn changed(&self, tuple: &str, is_added: bool) -> Result<Arc<dyn Rulebook>, Problem> {
        let (nowhere, mut store) = (Origin::default(), self.store.clone());
        let text = TupleText::parse(tuple).ok_or_else(|| nowhere.error(TupleText::FORM))?;
        Ok(self.with(match (self.tuples_like(&text), is_added) {
            (None, true) => {
                let tuple =
                    store.tuple(text, NOWHERE).map_err(|why| nowhere.error(why.to_string()))?;
                store.with(&[tuple], &[])
            }
            (Some(tuples), false) => store.with(&[], &tuples),
            (Some(_), true) => return Err(nowhere.error("it is already there")),
            (None, false) => return Err(nowhere.error("it is not there")),
        }))
    }

    fn clause(&self, key: &str) -> Option<Clause> {
        let (store, model) = (&self.store, &self.store.model);
        let (label, text, origin) = if let Some(text) = TupleText::parse(key) {
            let tuples = self.tuples_like(&text)?;
            let mut provisos: Vec<_> =
                tuples.iter().map(|it| store.show_tuple(it).replacen(key, "", 1)).collect();
            provisos.sort();
            (
                format!("the {} {key}", model.dialect.tuple()),
                provisos.join(" "),
                store.origin(tuples[0].place),
            )
        } else if let Some((type_name, relation)) = key.split_once('#') {
            let of = model.definition(model.find(type_name, relation)?);
            (key.into(), model.show_rewrite(of, &of.rewrite), of.origin.clone())
        } else {
            let it = model.conditions.get(key)?;
            let text = it.expression.split_whitespace().collect::<Vec<_>>().join(" ");
            (format!("the {} {key}", model.dialect.condition()), text, it.origin.clone())
        };
        Some(Clause { label, text, origin })
    }

    fn parts(&self) -> Vec<PolicyPart> {
        let (model, mut parts) = (&self.store.model, self.wildcard_parts());
        for (at, of) in model.definitions.iter().enumerate() {
            for (operator, operand, rest) in omissions(&of.rewrite) {
                let (book, shown) = (self.clone(), model.show_operand(of, operand));
                let without = move || {
                    let mut store = book.store.clone();
                    Arc::<RelationModel>::make_mut(&mut store.model).definitions[at].rewrite =
                        rest.clone();
                    book.with(store)
                };
                let label = match operator {
                    SetOperator::Union => format!("`{shown}` in {of}"),
                    _ => format!("`{} {shown}` in {of}", model.dialect.operator(operator)),
                };
                let (origin, actions) = (of.origin.clone(), vec![of.name.clone()]);
                parts.push(PolicyPart {
                    label,
                    origin,
                    is_wildcard: false,
                    actions,
                    without: Box::new(without),
                });
            }
        }
        parts
    }

    fn assertions(&self) -> Box<dyn Iterator<Item = (&Name, &Origin)> + '_> {
        Box::new(self.assertions.iter().map(|it| (&it.id, &it.origin)))
    }

    fn judge(&self, assertion: usize, now: Timestamp) -> AssertionResult {
        self.assertions[assertion].judge(&self.store, now)
    }

    fn pin(&self, cell: &PolicyCell, holds: bool) -> Result<(String, PathBuf), Problem> {
        let PolicyCell { subject, action, object, context, .. } = *cell;
        let (_, party, userset) =
            self.locate(cell).map_err(|why| Origin::default().error(why.to_string()))?;
        let same = self.assertions.iter().find(|it| {
            matches!(it.expectation, Expectation::Check(who, on, was) if (who, on, was) == (party, userset, holds.into()))
                && it.tuples.is_empty()
                && it.context == *context
        });
        if let Some(same) = same {
            return Err(same.origin.error(format!("the assertion {:?} is already there", same.id)));
        }
        let (quoted, path) =
            (|text: &str| serde_json::Value::from(text), self.assertions_file.as_deref());
        let context =
            Some(serde_json::Value::from(context.clone())).filter(|_| !context.is_empty());
        let check = format!("{object}#{action}@{subject}");
        let id = if self.store.model.dialect == Dialect::OpenFga {
            let name =
                format!("{subject} {} {action} on {object}", if holds { "has" } else { "lacks" });
            let context = context.map(|it| format!("    context: {it}\n")).unwrap_or_default();
            let [title, user, object] = [&name, subject, object].map(quoted);
            let entry = format!(
                "name: {title}\ncheck:\n  - user: {user}\n    object: {object}\n{context}    assertions:\n      {action}: {holds}"
            );
            append(path, &["tests"], &entry)?;
            format!("{name}/{check}")
        } else {
            let list = if holds { "assertTrue" } else { "assertFalse" };
            let check = context.map_or(check.clone(), |it| format!("{check} with {it}"));
            append(path, &["assertions", list], &format!("'{}'", check.replace('\'', "''")))?;
            format!("{list}/{check}")
        };
        Ok((id, path.map(PathBuf::from).unwrap_or_default()))
    }
}
