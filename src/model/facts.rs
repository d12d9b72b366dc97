//! A log of facts: `entity attribute value`, each perhaps stamped with a context.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::hash::Hash;
use std::ops::Index;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::{Name, name};

/// The facts of a knowledge graph, and what was worked out from them when it was read.
#[derive(Debug, Clone, Default)]
pub struct Pack {
    pub symbols: Symbols,
    /// The index, in its order.
    pub facts: Vec<Fact>,
    pub schema: Schema,
    /// The declared classes, sorted.
    pub classes: Vec<Name>,
    /// What each entity is. One that is not here is none of those things.
    pub subjects: FxHashMap<Sym, Subject>,
    /// Every file of edges by name, also those that the index leaves out.
    pub edge_files: BTreeMap<Name, Vec<Fact>>,
    pub lenses: Vec<Lens>,
    pub palette: Palette,
}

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
    /// The classes of an edge that has its own.
    pub classes: Option<ClassList>,
}

/// Class names joined by commas.
pub type ClassList = Sym;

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

/// What an entity is, as far as masking goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    Node(Classed),
    Context { blanket: Option<ClassList> },
    Slide { context: Option<Sym>, classes: Option<ClassList> },
    Tagged(ClassList),
}

/// Where a node's classes come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Classed {
    Itself,
    ByAncestor(ClassList),
    ByBlanket,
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
        Self { entity, attr, value, is_ref: false, context: None, retracts: false, classes: None }
    }

    pub fn edge(entity: Sym, attr: Sym, value: Sym) -> Self {
        Self { is_ref: true, ..Self::text(entity, attr, value) }
    }

    /// The far end of an edge. A class is a label however it is written, and no end of anything.
    pub fn target(&self) -> Option<Sym> {
        (self.is_ref && self.attr != Sym::CLS).then_some(self.value)
    }

    pub fn grants(&self) -> bool {
        self.is_ref && matches!(self.attr, Sym::ROLE | Sym::CAN_SEE)
    }

    /// Part of the schema or of the access rules, even if a node shares its entity's id.
    pub fn is_about_the_pack(&self) -> bool {
        match self.attr {
            Sym::IS_LIFECYCLE | Sym::LIFECYCLE_DEFAULT => true,
            Sym::KIND => matches!(self.value, Sym::RELATION | Sym::ACL_CLASS),
            _ => self.entity == Sym::GRAPH || self.grants(),
        }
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

/// `text` without the `[[id]]` and `[[id|words]]` mentions whose id is not kept.
pub fn retain_mentions(text: &str, keep: impl Fn(&str) -> bool) -> Cow<'_, str> {
    rewrite_mentions(text, |inside| {
        let id = inside.split_once('|').map_or(inside, |(id, _)| id);
        if keep(&name(id)) { format!("[[{inside}]]") } else { String::new() }
    })
}

/// `text` with each mention replaced by its words.
pub fn spell_mentions(text: &str) -> Cow<'_, str> {
    rewrite_mentions(text, |inside| {
        inside.split_once('|').map_or(inside, |(_, words)| words).into()
    })
}

/// Innermost first, so that a mention cannot shelter in the words of another.
fn rewrite_mentions(text: &str, rewrite: impl Fn(&str) -> String) -> Cow<'_, str> {
    if !text.contains("[[") {
        return text.into();
    }
    let (mut written, mut opened, mut rest) = (String::new(), Vec::new(), text);
    while let Some(next) = rest.chars().next() {
        if rest.starts_with("]]")
            && let Some(start) = opened.pop()
        {
            let mention = written.split_off(start);
            let inside = &mention[2..];
            // A list of lists, such as `[[1], [2]]`, mentions nothing.
            let id = inside.split('|').next().unwrap_or_default();
            written += &if id.contains(['[', ']']) { mention + "]]" } else { rewrite(inside) };
            rest = &rest[2..];
            continue;
        }
        if rest.starts_with("[[") && !rest.starts_with("[[[") {
            opened.push(written.len());
        }
        written.push(next);
        rest = &rest[next.len_utf8()..];
    }
    written.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mention_that_is_not_kept_goes_whole_wherever_it_stands() {
        for (text, kept) in [
            ("see [[x]] and [[ a |this]]", "see  and [[ a |this]]"),
            ("[[a|the plan and [[x|the sale]] too]]", "[[a|the plan and  too]]"),
            ("[[x|the sale of [[a|the mill]] in May]]!", "!"),
            ("[[a|never closed [[x|the sale]]", "[[a|never closed "),
            ("[[[x|the [big] sale]]]", "[]"),
            ("[[1], [2]] ]]", "[[1], [2]] ]]"),
        ] {
            assert_eq!(retain_mentions(text, |id| id == "a"), kept);
        }
        assert_eq!(spell_mentions("[[a|sell [[b]]]]."), "sell b.");
    }
}
