//! Checks a model as its engine would before taking it.

use std::sync::Arc;

use super::model::{
    ByName, Definition, DefinitionIx, Dialect, ModelDraft, RelationModel, Rewrite, SetOperator,
};
use crate::model::{Name, Origin, Problem};
use crate::support::near_miss;

/// A definition with more operands than this, once written out, is referred to.
const MOST_WRITTEN_OUT: usize = 48;
const MOST_DEFINITIONS: usize = 20_000;

impl ModelDraft {
    /// A mistake that leaves the model without a meaning is the error. The rest join `problems`.
    pub fn finish(
        self,
        dialect: Dialect,
        problems: &mut Vec<Problem>,
    ) -> Result<RelationModel, Problem> {
        let twice = |what: String, origin: &Origin| {
            origin.error(format!("{what} is defined twice; remove one"))
        };
        let mut types = ByName::<ByName<DefinitionIx>>::default();
        for (name, origin) in &self.types {
            check_name(dialect, name, 254, origin)?;
            if types.insert(name.clone(), ByName::default()).is_some() {
                return Err(twice(format!("the type {name}"), origin));
            }
        }
        if let Some((name, origin)) = self.extended.iter().find(|it| !types.contains_key(&it.0)) {
            return Err(unknown("type", name, types.keys(), origin));
        }
        for (at, of) in (0..).zip(&self.definitions) {
            check_name(dialect, &of.name, 50, &of.origin)?;
            if at as usize == MOST_DEFINITIONS {
                return Err(of
                    .origin
                    .error(format!("a model has at most {at} relations; split it")));
            }
            if types.entry(of.type_name.clone()).or_default().insert(of.name.clone(), at).is_some()
            {
                return Err(twice(of.to_string(), &of.origin));
            }
        }
        let mut conditions = ByName::default();
        for condition in self.conditions {
            let (name, origin) = (condition.name.clone(), condition.origin.clone());
            if conditions.insert(name.clone(), condition).is_some() {
                return Err(twice(format!("the {} {name}", dialect.condition()), &origin));
            }
        }
        let (definitions, conditions) = (self.definitions, Arc::new(conditions));
        let (is_short, excludes) = Default::default();
        let mut model =
            RelationModel { dialect, types, definitions, conditions, is_short, excludes };
        model.definitions.iter().try_for_each(|of| model.check_references(of))?;
        let sizes = model.written_out_sizes();
        model.is_short =
            sizes.iter().map(|it| it.is_some_and(|it| it <= MOST_WRITTEN_OUT)).collect();
        let taken_away = model.definitions.iter().flat_map(|of| {
            let leaves = of.rewrite.leaves().into_iter().filter(|it| it.1);
            leaves.flat_map(|it| model.targets(of, it.0)).collect::<Vec<_>>()
        });
        model.excludes = model.with_tuplesets(model.reach(taken_away));
        if dialect == Dialect::OpenFga {
            model.report_as_open_fga(&sizes, problems);
        }
        Ok(model)
    }
}

impl RelationModel {
    fn check_references(&self, of: &Definition) -> Result<(), Problem> {
        let relation = |type_name: &Name, name: &Name| {
            let known = self.types.get(type_name).into_iter().flat_map(ByName::keys);
            let missing =
                || unknown(&format!("relation of {type_name} named"), name, known, &of.origin);
            self.find(type_name, name).map(|at| self.definition(at)).ok_or_else(missing)
        };
        for it in &of.assignable {
            if !self.types.contains_key(&it.type_name) {
                return Err(unknown("type", &it.type_name, self.types.keys(), &of.origin));
            }
            it.relation.iter().try_for_each(|name| relation(&it.type_name, name).map(drop))?;
            if let Some(name) =
                it.condition.as_ref().filter(|it| !self.conditions.contains_key(*it))
            {
                return Err(unknown(
                    self.dialect.condition(),
                    name,
                    self.conditions.keys(),
                    &of.origin,
                ));
            }
        }
        for (leaf, _) in of.rewrite.leaves() {
            let refusal = |why: String| {
                Err(of.origin.error(format!("`{}` {why}", self.show_rewrite(of, leaf))))
            };
            match leaf {
                Rewrite::Computed(name) => _ = relation(&of.type_name, name)?,
                Rewrite::Direct if of.assignable.is_empty() => {
                    return refusal(format!(
                        "in {of} allows no type; list its directly related types"
                    ));
                }
                Rewrite::Arrow { through, target, .. } => {
                    let (followed, is_strict) =
                        (relation(&of.type_name, through)?, self.dialect == Dialect::OpenFga);
                    let mut named = followed.assignable.iter();
                    if followed.rewrite != Rewrite::Direct
                        || named.any(|it| it.is_wildcard || (is_strict && it.relation.is_some()))
                    {
                        return refusal(format!(
                            "follows {through}, which must list plain types only"
                        ));
                    }
                    if is_strict && self.targets(of, leaf).is_empty() {
                        return refusal(format!(
                            "leads nowhere: no type of {through} has {target}"
                        ));
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// By definition: its operands once the same object's relations are written out in it. `None`
    /// if that never ends.
    fn written_out_sizes(&self) -> Vec<Option<usize>> {
        let mut sizes: Vec<Option<usize>> = vec![None; self.definitions.len()];
        self.settle(|at, of| {
            let size = |(leaf, _): (&Rewrite, bool)| match leaf {
                Rewrite::Computed(name) => {
                    Some(sizes[self.find(&of.type_name, name)? as usize]? + 1)
                }
                _ => Some(1),
            };
            let total = of.rewrite.leaves().into_iter().map(size).sum::<Option<usize>>();
            sizes[at] = total.map(|it| it.min(MOST_WRITTEN_OUT + 1));
            total.is_some()
        });
        sizes
    }

    /// Offers each definition to `settles` until it says yes, and again whenever one that it takes
    /// in has settled.
    fn settle(&self, mut settles: impl FnMut(usize, &Definition) -> bool) {
        let mut users = vec![Vec::new(); self.definitions.len()];
        for (at, of) in self.definitions.iter().enumerate() {
            let targets = of.rewrite.leaves().into_iter().flat_map(|it| self.targets(of, it.0));
            targets.for_each(|target| users[target as usize].push(at));
        }
        let mut is_settled = vec![false; users.len()];
        let mut pending: Vec<_> = (0..users.len()).collect();
        while let Some(at) = pending.pop() {
            if !is_settled[at] && settles(at, &self.definitions[at]) {
                is_settled[at] = true;
                pending.extend(&users[at]);
            }
        }
    }

    /// Adds the relations that the arrows of exclusions, and of `marked`, follow.
    fn with_tuplesets(&self, marked: Vec<bool>) -> Vec<bool> {
        let mut all = marked.clone();
        for (of, is_marked) in self.definitions.iter().zip(marked) {
            for (leaf, is_taken) in of.rewrite.leaves() {
                let followed = match leaf {
                    Rewrite::Arrow { through, needs_all, .. }
                        if is_marked || is_taken || *needs_all =>
                    {
                        through
                    }
                    Rewrite::Direct if is_taken => &of.name,
                    _ => continue,
                };
                self.find(&of.type_name, followed)
                    .into_iter()
                    .for_each(|at| all[at as usize] = true);
            }
        }
        all
    }

    /// What OpenFGA refuses, though its meaning is plain.
    fn report_as_open_fga(&self, sizes: &[Option<usize>], problems: &mut Vec<Problem>) {
        let mut has_entry = vec![false; sizes.len()];
        self.settle(|at, of| {
            has_entry[at] = self.has_entry(of, &of.rewrite, &has_entry);
            has_entry[at]
        });
        for (at, of) in self.definitions.iter().enumerate() {
            if !has_entry[at] || sizes[at].is_none() {
                let message = format!(
                    "{of} rests on itself with no way in, which OpenFGA refuses; break the loop"
                );
                problems.push(of.origin.error(message));
            }
            if repeats(&of.assignable) || repeats_an_operand(&of.rewrite) {
                problems
                    .push(of.origin.warning(format!("{of} says the same thing twice; remove one")));
            }
        }
        let used = self.definitions.iter().flat_map(|of| &of.assignable);
        let used: rustc_hash::FxHashSet<_> = used.filter_map(|it| it.condition.as_ref()).collect();
        for unused in self.conditions.values().filter(|it| !used.contains(&it.name)) {
            let message =
                format!("no relation allows the condition {}; use or remove it", unused.name);
            problems.push(unused.origin.warning(message));
        }
    }

    fn has_entry(&self, of: &Definition, rewrite: &Rewrite, known: &[bool]) -> bool {
        let enters = |operand| self.has_entry(of, operand, known);
        match rewrite {
            Rewrite::Joined(SetOperator::Union, operands) => operands.iter().any(enters),
            Rewrite::Joined(_, operands) => operands.iter().all(enters),
            Rewrite::Direct if of.assignable.iter().any(|it| it.relation.is_none()) => true,
            leaf => self.targets(of, leaf).into_iter().any(|at| known[at as usize]),
        }
    }
}

fn repeats<T: PartialEq>(all: &[T]) -> bool {
    const MOST_COMPARED: usize = 200;
    all.iter().enumerate().take(MOST_COMPARED).any(|(at, it)| all[..at].contains(it))
}

fn repeats_an_operand(rewrite: &Rewrite) -> bool {
    matches!(rewrite, Rewrite::Joined(_, all) if repeats(all) || all.iter().any(repeats_an_operand))
}

fn check_name(
    dialect: Dialect,
    name: &str,
    longest: usize,
    origin: &Origin,
) -> Result<(), Problem> {
    let is_reserved = matches!(name, "self" | "this") || name.len() > longest;
    let is_ambiguous = name.is_empty() || name.contains([':', '#', '@', ' ']);
    if is_ambiguous || (dialect == Dialect::OpenFga && is_reserved) {
        return Err(origin.error(format!(
            "{} does not allow the name `{name}`; choose another",
            dialect.name()
        )));
    }
    Ok(())
}

fn unknown<'a>(
    what: &str,
    name: &str,
    known: impl Iterator<Item = &'a Name>,
    origin: &Origin,
) -> Problem {
    let hint = Some(near_miss::hint(name, known.map(Name::as_str))).filter(|it| !it.is_empty());
    origin.error(format!("there is no {what} `{name}`{}", hint.as_deref().unwrap_or("; define it")))
}
