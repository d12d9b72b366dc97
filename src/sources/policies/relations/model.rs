//! Types, relations and conditions: what OpenFGA calls a model and SpiceDB a schema.

use std::fmt;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::condition::CelCondition;
use crate::model::{Name, Origin};

pub type ByName<T> = IndexMap<Name, T, FxBuildHasher>;

/// A position in [`RelationModel::definitions`].
pub type DefinitionIx = u32;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    OpenFga,
    SpiceDb,
}

/// As a parser leaves it: nothing is checked.
#[derive(Default)]
pub struct ModelDraft {
    pub types: Vec<(Name, Origin)>,
    /// The types that a module adds to.
    pub extended: Vec<(Name, Origin)>,
    pub definitions: Vec<Definition>,
    pub conditions: Vec<CelCondition>,
}

#[derive(Clone)]
pub struct RelationModel {
    pub dialect: Dialect,
    /// Each type's relations.
    pub types: ByName<ByName<DefinitionIx>>,
    pub definitions: Vec<Definition>,
    pub conditions: Arc<ByName<CelCondition>>,
    /// By definition: it is short enough to write out wherever its own object uses it.
    pub is_short: Vec<bool>,
    /// By definition: some exclusion rests on it.
    pub excludes: Vec<bool>,
}

/// A relation or a permission of one type.
#[derive(Debug, Clone, PartialEq)]
pub struct Definition {
    pub type_name: Name,
    pub name: Name,
    /// Whom its own tuples may name.
    pub assignable: Vec<Assignable>,
    pub rewrite: Rewrite,
    pub origin: Origin,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Assignable {
    pub type_name: Name,
    pub relation: Option<Name>,
    pub is_wildcard: bool,
    pub condition: Option<Name>,
    pub expires: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Rewrite {
    /// Whoever the definition's own tuples name.
    Direct,
    /// Another relation of the same object.
    Computed(Name),
    /// `target` on any, or on all, of the objects that the tuples of `through` name.
    Arrow { through: Name, target: Name, needs_all: bool },
    /// An exclusion is its first operand without the rest. An empty union is nobody.
    Joined(SetOperator, Vec<Rewrite>),
    /// The object itself, as a subject.
    Itself,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SetOperator {
    Union,
    Intersection,
    Exclusion,
}

impl Dialect {
    pub fn name(self) -> &'static str {
        self.pick("OpenFGA", "SpiceDB")
    }

    pub fn tuple(self) -> &'static str {
        self.pick("tuple", "relationship")
    }

    pub fn condition(self) -> &'static str {
        self.pick("condition", "caveat")
    }

    pub fn operator(self, operator: SetOperator) -> &'static str {
        match operator {
            SetOperator::Union => self.pick("or", "+"),
            SetOperator::Intersection => self.pick("and", "&"),
            SetOperator::Exclusion => self.pick("but not", "-"),
        }
    }

    fn pick(self, open_fga: &'static str, spice_db: &'static str) -> &'static str {
        if self == Self::OpenFga { open_fga } else { spice_db }
    }
}

impl Rewrite {
    /// One operand needs no operator.
    pub fn joined(operator: SetOperator, operands: Vec<Self>) -> Self {
        <[Self; 1]>::try_from(operands)
            .map_or_else(|all| Self::Joined(operator, all), |[only]| only)
    }

    /// Each operand that has none of its own, and whether an exclusion takes it away.
    pub fn leaves(&self) -> Vec<(&Self, bool)> {
        let Self::Joined(operator, operands) = self else { return vec![(self, false)] };
        let each = operands.iter().enumerate().flat_map(|(at, operand)| {
            let is_taken = *operator == SetOperator::Exclusion && at > 0;
            operand.leaves().into_iter().map(move |(leaf, within)| (leaf, within || is_taken))
        });
        each.collect()
    }
}

impl RelationModel {
    pub fn find(&self, type_name: &str, relation: &str) -> Option<DefinitionIx> {
        self.types.get(type_name)?.get(relation).copied()
    }

    pub fn definition(&self, at: DefinitionIx) -> &Definition {
        &self.definitions[at as usize]
    }

    /// The definitions whose holders a leaf of `of` takes in.
    pub fn targets(&self, of: &Definition, leaf: &Rewrite) -> Vec<DefinitionIx> {
        match leaf {
            Rewrite::Direct => {
                let userset = |it: &Assignable| self.find(&it.type_name, it.relation.as_ref()?);
                of.assignable.iter().filter_map(userset).collect()
            }
            Rewrite::Computed(name) => self.find(&of.type_name, name).into_iter().collect(),
            Rewrite::Arrow { through, target, .. } => {
                let through = self.find(&of.type_name, through).into_iter();
                let types = through.flat_map(|at| &self.definition(at).assignable);
                types.filter_map(|it| self.find(&it.type_name, target)).collect()
            }
            Rewrite::Joined(..) | Rewrite::Itself => Vec::new(),
        }
    }

    /// By definition: whether any of `starts` takes in its holders, or is it.
    pub fn reach(&self, starts: impl IntoIterator<Item = DefinitionIx>) -> Vec<bool> {
        let (mut reached, mut pending) =
            (vec![false; self.definitions.len()], Vec::from_iter(starts));
        while let Some(at) = pending.pop() {
            if !std::mem::replace(&mut reached[at as usize], true) {
                let of = self.definition(at);
                pending.extend(of.rewrite.leaves().iter().flat_map(|it| self.targets(of, it.0)));
            }
        }
        reached
    }

    /// By type: whether its objects are people, or may hold one of `definitions`. A type that is
    /// named only for arrows to follow, such as a parent folder, is neither.
    pub fn subject_types(&self, definitions: impl IntoIterator<Item = DefinitionIx>) -> Vec<bool> {
        let mut is_followed = vec![false; self.definitions.len()];
        for of in &self.definitions {
            for (leaf, _) in of.rewrite.leaves() {
                if let Rewrite::Arrow { through, .. } = leaf
                    && let Some(at) = self.find(&of.type_name, through)
                {
                    is_followed[at as usize] = true;
                }
            }
        }
        let (reached, mut types) = (self.reach(definitions), vec![false; self.types.len()]);
        for (at, of) in self.definitions.iter().enumerate() {
            let plain = of.assignable.iter().filter(|it| it.relation.is_none());
            let is_itself = of.rewrite.leaves().iter().any(|it| *it.0 == Rewrite::Itself);
            for name in plain.map(|it| &it.type_name).chain(is_itself.then_some(&of.type_name)) {
                if let Some((index, _, relations)) = self.types.get_full(name) {
                    types[index] |= reached[at] || (relations.is_empty() && !is_followed[at]);
                }
            }
        }
        types
    }

    /// As its language writes it: `define viewer: [user] or editor`.
    pub fn show(&self, of: &Definition) -> String {
        let rewrite = self.show_rewrite(of, &of.rewrite);
        match (self.dialect, &of.rewrite) {
            (Dialect::OpenFga, _) => format!("define {}: {rewrite}", of.name),
            (Dialect::SpiceDb, Rewrite::Direct) => format!("relation {}: {rewrite}", of.name),
            (Dialect::SpiceDb, _) => format!("permission {} = {rewrite}", of.name),
        }
    }

    pub fn show_rewrite(&self, of: &Definition, rewrite: &Rewrite) -> String {
        let assignable = || of.assignable.iter().map(ToString::to_string).collect::<Vec<_>>();
        match (rewrite, self.dialect) {
            (Rewrite::Direct, Dialect::OpenFga) => format!("[{}]", assignable().join(", ")),
            (Rewrite::Direct, Dialect::SpiceDb) => assignable().join(" | "),
            (Rewrite::Computed(name), _) => name.to_string(),
            (Rewrite::Itself, _) => "self".into(),
            (Rewrite::Arrow { through, target, needs_all }, dialect) => match dialect {
                Dialect::OpenFga => format!("{target} from {through}"),
                Dialect::SpiceDb if *needs_all => format!("{through}.all({target})"),
                Dialect::SpiceDb => format!("{through}->{target}"),
            },
            (Rewrite::Joined(_, operands), _) if operands.is_empty() => "nil".into(),
            (Rewrite::Joined(operator, operands), dialect) => {
                let operands: Vec<_> =
                    operands.iter().map(|it| self.show_operand(of, it)).collect();
                operands.join(&format!(" {} ", dialect.operator(*operator)))
            }
        }
    }

    pub fn show_operand(&self, of: &Definition, operand: &Rewrite) -> String {
        match operand {
            Rewrite::Joined(_, all) if all.len() > 1 => {
                format!("({})", self.show_rewrite(of, operand))
            }
            _ => self.show_rewrite(of, operand),
        }
    }
}

impl fmt::Display for Definition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}#{}", self.type_name, self.name)
    }
}

impl fmt::Display for Assignable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.type_name, if self.is_wildcard { ":*" } else { "" })?;
        self.relation.iter().try_for_each(|relation| write!(f, "#{relation}"))?;
        let traits =
            self.condition.as_deref().into_iter().chain(self.expires.then_some("expiration"));
        traits.zip(["with", "and"]).try_for_each(|(name, word)| write!(f, " {word} {name}"))
    }
}
