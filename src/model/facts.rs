//! A log of facts: `entity attribute value`, each perhaps stamped with a context.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::ops::Index;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::{Name, name};

/// Facts, and who gets each. A reader works the rules out; nothing after it knows their source.
#[derive(Debug, Clone, Default)]
pub struct FactLog {
    pub symbols: Symbols,
    pub facts: Vec<Fact>,
    pub schema: Schema,
    pub guards: Vec<Guard>,
    pub entities: FxHashMap<Sym, Entity>,
    /// Guards every entity that is not in `entities`, and the captions of `lenses`.
    pub rest: Option<GuardIx>,
    /// Guards a `[[mention]]` of anything but a visible node.
    pub stray_mentions: Option<GuardIx>,
    /// Sets of edges to draw, by name. They may hold edges that `facts` lacks.
    pub edge_files: BTreeMap<Name, Vec<Fact>>,
    /// Offered to everyone, the whole graph first.
    pub usual_lenses: Vec<Lens>,
    /// Offered to those for whom they show something.
    pub lenses: Vec<Lens>,
    pub palette: Palette,
}

/// Lists of groups. It admits those who are in at least one group of every list.
pub type Guard = Vec<Vec<Name>>;

/// A position in [`FactLog::guards`].
pub type GuardIx = u32;

/// A position in [`Symbols`]. The number depends on hidden facts, so nothing is ordered by it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Sym(u32);

/// Every id, attribute and value, stored once.
#[derive(Debug, Clone)]
pub struct Symbols(IndexSet<Name, FxBuildHasher>);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Fact {
    pub entity: Sym,
    pub attr: Sym,
    pub value: Sym,
    /// The value is an entity: the fact is an edge.
    pub is_ref: bool,
    /// `None` for the timeless base.
    pub context: Option<Sym>,
    pub retracts: bool,
    /// What a viewer must pass, besides getting both of its ends.
    pub guard: Option<GuardIx>,
}

/// What steers the fold, for every viewer alike.
#[derive(Debug, Clone, Default)]
pub struct Schema {
    /// Attributes that fold to a set of values.
    pub relations: FxHashSet<Sym>,
    /// The attribute that has a default for each kind.
    pub lifecycle: Option<Sym>,
    pub lifecycle_defaults: FxHashMap<Sym, Sym>,
    /// Whether retractions count.
    pub delta: bool,
    /// Each context and its `seq`, earliest first.
    pub contexts: IndexMap<Sym, i64, FxBuildHasher>,
}

/// Who gets an entity and the facts about it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Entity {
    /// Those who see the item with its id. It has the `inherited` classes besides its own.
    Node { inherited: Option<Sym> },
    /// Those who pass the guard, and get everything that it shows.
    Guarded { guard: GuardIx, shows: Vec<Sym> },
    /// Nobody: it was a node, and its item is gone.
    Deleted,
}

/// A way of looking at the graph. It narrows and arranges; it never widens.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Lens {
    pub id: Name,
    pub caption: Option<Name>,
    /// Keeps the nodes whose attribute has this value.
    pub filter: Option<(Name, Name)>,
    pub group_by: Vec<Name>,
    /// Each group is a list, and not a drawing of its own.
    pub is_board: bool,
    pub color_by: Option<Name>,
    /// Keeps the edges of these files, and their ends.
    pub edge_files: Vec<Name>,
    pub context: Option<Name>,
}

/// By attribute.
pub type Palette = BTreeMap<Name, Colours>;

/// A value's red, green and blue.
pub type Colours = BTreeMap<Name, [u8; 3]>;

macro_rules! known_symbols {
    ($($constant:ident = $text:literal),* $(,)?) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Known { $($constant),* }
        impl Sym { $(pub const $constant: Self = Self(Known::$constant as u32);)* }
        impl Default for Symbols {
            fn default() -> Self {
                Self([$($text),*].into_iter().map(Name::new_static).collect())
            }
        }
    };
}

known_symbols! {
    ACL_CLASS = "acl_class", CAN_SEE = "can_see", CAPTION = "caption", CLS = "cls",
    CONTEXT = "context", DELTA = "delta", FOLD_MODE = "fold_mode", GRAPH = "@graph",
    INHERIT = "inherit", IS_LIFECYCLE = "is_lifecycle", KIND = "kind", LABEL = "label",
    LIFECYCLE_DEFAULT = "lifecycle_default", PARENT = "parent", PRESENT = "present",
    RELATION = "relation", ROLE = "role", SEQ = "seq", SHOWS = "shows", SLIDE = "slide",
    SLIDE_OF = "slide_of", TRUE = "true",
}

impl Sym {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Symbols {
    pub fn intern(&mut self, text: &str) -> Sym {
        self.get(text).unwrap_or_else(|| Sym(self.0.insert_full(text.into()).0 as u32))
    }

    pub fn get(&self, text: &str) -> Option<Sym> {
        self.0.get_index_of(text).map(|at| Sym(at as u32))
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }
}

impl Index<Sym> for Symbols {
    type Output = Name;

    fn index(&self, sym: Sym) -> &Name {
        &self.0[sym.index()]
    }
}

impl Fact {
    pub fn text(entity: Sym, attr: Sym, value: Sym) -> Self {
        Self { entity, attr, value, is_ref: false, context: None, retracts: false, guard: None }
    }

    pub fn edge(entity: Sym, attr: Sym, value: Sym) -> Self {
        Self { is_ref: true, ..Self::text(entity, attr, value) }
    }

    /// The far end of an edge. A class is a label however it is written, and no end of anything.
    pub fn target(&self) -> Option<Sym> {
        (self.is_ref && self.attr != Sym::CLS).then_some(self.value)
    }
}

impl FactLog {
    /// The attribute that says where a node stands.
    pub fn lifecycle(&self) -> Name {
        self.schema.lifecycle.map_or_else(|| "status".into(), |attr| self.symbols[attr].clone())
    }

    /// Takes out the nodes that `is_gone` names, with every fact about them and edge to them.
    pub fn forget(log: &mut Arc<Self>, is_gone: impl Fn(&Name) -> bool) {
        let nodes = log.entities.iter().filter(|(_, entity)| matches!(entity, Entity::Node { .. }));
        let gone: FxHashSet<Sym> =
            nodes.map(|(&node, _)| node).filter(|&node| is_gone(&log.symbols[node])).collect();
        if gone.is_empty() {
            return;
        }
        let log = Arc::make_mut(log);
        for facts in log.edge_files.values_mut().chain([&mut log.facts]) {
            facts.retain(|fact| {
                !gone.contains(&fact.entity) && fact.target().is_none_or(|end| !gone.contains(&end))
            });
        }
        log.entities.extend(gone.into_iter().map(|node| (node, Entity::Deleted)));
    }
}

impl Lens {
    /// The whole graph, then `boards`, then a board of owners, all coloured by one attribute.
    pub fn usual(color_by: &str, boards: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let whole = Self::board("Whole graph", "Every node and edge", "");
        let whole = Self { group_by: Vec::new(), is_board: false, ..whole };
        let owners = Self::board("Persona", "Who owns what", "owner");
        let all = [whole].into_iter().chain(boards).chain([owners]);
        all.map(|lens| Self { color_by: Some(color_by.into()), ..lens }).collect()
    }

    pub fn board(id: &str, caption: &str, group_by: &str) -> Self {
        let (caption, group_by) = (Some(caption.into()), vec![group_by.into()]);
        Self { id: id.into(), caption, group_by, is_board: true, ..Self::default() }
    }
}

impl Schema {
    /// The base, and a context that nothing declares, count as 0.
    pub fn seq(&self, fact: &Fact) -> i64 {
        fact.context.and_then(|context| self.contexts.get(&context)).copied().unwrap_or(0)
    }

    /// Folds a set: the members that no later fact retracts, each with the fact that decides it.
    pub fn standing<'a, T: Eq + Hash>(
        &self,
        changes: impl Iterator<Item = (T, &'a Fact)>,
    ) -> impl Iterator<Item = (T, &'a Fact)> {
        let mut last = IndexMap::<T, &Fact, FxBuildHasher>::default();
        for (member, fact) in changes {
            let decider = last.entry(member).or_insert(fact);
            if self.seq(fact) >= self.seq(decider) {
                *decider = fact;
            }
        }
        last.into_iter().filter(|(_, fact)| !(self.delta && fact.retracts))
    }

    /// Folds one value: the highest `seq` wins, and on a tie the first.
    pub fn winner<'a>(&self, facts: impl Iterator<Item = &'a Fact>) -> Option<&'a Fact> {
        let later =
            |best: &'a Fact, fact| if self.seq(fact) > self.seq(best) { fact } else { best };
        if self.delta {
            self.standing(facts.map(|fact| (fact.value, fact))).map(|(_, fact)| fact).reduce(later)
        } else {
            facts.reduce(later)
        }
    }
}

/// Positions of facts, gathered by one of their symbols.
pub struct FactsBy {
    starts: Vec<u32>,
    positions: Vec<u32>,
}

impl FactsBy {
    /// Positions keep their order within a symbol.
    pub fn new(symbols: &Symbols, keyed: impl Iterator<Item = (Sym, u32)> + Clone) -> Self {
        let mut starts = vec![0; symbols.count() + 2];
        for (key, _) in keyed.clone() {
            starts[key.index() + 2] += 1;
        }
        for at in 1..starts.len() {
            starts[at] += starts[at - 1];
        }
        let mut positions = vec![0; starts[starts.len() - 1] as usize];
        for (key, position) in keyed {
            let next = &mut starts[key.index() + 1];
            positions[*next as usize] = position;
            *next += 1;
        }
        Self { starts, positions }
    }

    pub fn get<'a>(
        &'a self,
        key: Sym,
        facts: &'a [Fact],
    ) -> impl Iterator<Item = &'a Fact> + Clone {
        self.positions(key).iter().map(|&at| &facts[at as usize])
    }

    pub fn positions(&self, key: Sym) -> &[u32] {
        &self.positions[self.starts[key.index()] as usize..self.starts[key.index() + 1] as usize]
    }
}

/// The names in `a,b`.
pub fn split_list(list: &str) -> impl Iterator<Item = Name> {
    list.split(',').map(name).filter(|part| !part.is_empty())
}
