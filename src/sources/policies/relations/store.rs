//! A model's tuples, numbered and sorted so that an object's are found at once.

use std::sync::Arc;

use indexmap::IndexSet;
use jiff::Timestamp;
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use super::model::{Assignable, ByName, Definition, DefinitionIx, RelationModel};
use crate::model::rulebook::RequestContext;
use crate::model::{Name, Origin};
use crate::support::near_miss;

pub type ObjectIx = u32;

/// Cheap to clone and to change: what a test or a what-if adds or removes is kept apart.
#[derive(Clone)]
pub struct TupleStore {
    pub model: Arc<RelationModel>,
    names: Arc<Interned>,
    /// Sorted, as are `added` and `removed`.
    tuples: Arc<Vec<Tuple>>,
    /// By object: where its tuples begin.
    starts: Arc<Vec<u32>>,
    added: Vec<Tuple>,
    removed: Vec<Tuple>,
}

#[derive(Clone, Default)]
struct Interned {
    objects: ByName<Described>,
    /// By their text.
    provisos: ByName<Proviso>,
    files: IndexSet<Arc<str>, FxBuildHasher>,
}

#[derive(Clone, Copy)]
struct Described {
    type_index: u32,
    first_named: LineIx,
}

/// A line of one of the store's files. Line 0 is no place.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct LineIx {
    pub file: u32,
    pub line: u32,
}

/// Those who hold one relation on one object.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Userset {
    pub object: ObjectIx,
    pub definition: DefinitionIx,
}

/// A subject: an object, a wildcard such as `user:*`, or a userset. Usersets sort last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Party {
    pub definition: Option<DefinitionIx>,
    pub object: ObjectIx,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tuple {
    pub on: Userset,
    pub party: Party,
    pub proviso: Option<u32>,
    pub place: LineIx,
}

/// What must be so for a tuple to count.
#[derive(Debug, Clone, Default)]
pub struct Proviso {
    pub condition: Option<Name>,
    pub context: RequestContext,
    pub expires: Option<Timestamp>,
    /// The model does not allow the tuple, and leaving it out could open access.
    pub is_invalid: bool,
}

/// A tuple as a file has it.
pub struct TupleText<'a> {
    pub object: &'a str,
    pub relation: &'a str,
    pub subject: &'a str,
    pub proviso: Option<Proviso>,
}

#[derive(Debug, thiserror::Error)]
pub enum TupleError {
    #[error("`{0}` is not an id; write it as type:id")]
    Malformed(Name),
    #[error("the model has no type `{0}`{1}")]
    Type(Name, String),
    #[error("the type {0} has no relation `{1}`{2}")]
    Relation(Name, Name, String),
    #[error("`{definition}` does not allow {given}; change one of the two")]
    NotAllowed { definition: String, given: Box<Assignable>, doubted: Option<Tuple> },
}

impl Party {
    pub fn userset(self) -> Option<Userset> {
        Some(Userset { object: self.object, definition: self.definition? })
    }
}

impl From<Userset> for Party {
    fn from(userset: Userset) -> Self {
        Self { definition: Some(userset.definition), object: userset.object }
    }
}

impl TupleStore {
    pub fn new(model: RelationModel) -> Self {
        let (names, tuples, starts, added, removed) = Default::default();
        Self { model: Arc::new(model), names, tuples, starts, added, removed }
    }

    /// Takes in the stored tuples, once.
    pub fn fill(&mut self, mut tuples: Vec<Tuple>) {
        tuples.par_sort_unstable();
        tuples.dedup_by_key(|it| (it.on, it.party, it.proviso));
        let mut starts = vec![0; self.names.objects.len() + 1];
        tuples.iter().for_each(|tuple| starts[tuple.on.object as usize + 1] += 1);
        (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        (self.tuples, self.starts) = (tuples.into(), starts.into());
    }

    pub fn with(&self, added: &[Tuple], removed: &[Tuple]) -> Self {
        let mut store = self.clone();
        store.added.extend(added);
        store.removed.extend(removed);
        store.added.sort_unstable();
        store.removed.sort_unstable();
        store.added.retain(|tuple| store.removed.binary_search(tuple).is_err());
        store.removed.retain(|tuple| store.tuples.binary_search(tuple).is_ok());
        store
    }

    pub fn all(&self) -> impl Iterator<Item = &Tuple> {
        self.tuples.iter().filter(|it| self.removed.binary_search(it).is_err()).chain(&self.added)
    }

    pub fn on(&self, userset: Userset) -> impl Iterator<Item = &Tuple> {
        self.matching(userset.object, userset, |it| it.on)
    }

    pub fn naming(&self, userset: Userset, party: Party) -> impl Iterator<Item = &Tuple> {
        self.matching(userset.object, (userset, party), |it| (it.on, it.party))
    }

    pub fn naming_usersets(&self, userset: Userset) -> impl Iterator<Item = &Tuple> {
        self.matching(userset.object, (userset, true), |it| (it.on, it.party.definition.is_some()))
    }

    fn matching<K: Ord>(
        &self,
        object: ObjectIx,
        wanted: K,
        key: fn(&Tuple) -> K,
    ) -> impl Iterator<Item = &Tuple> {
        let own = match self.starts.get(object as usize..object as usize + 2) {
            Some(&[start, end]) => &self.tuples[start as usize..end as usize],
            _ => &[],
        };
        let [stored, added] = [own, &self.added[..]].map(|tuples| {
            let from = &tuples[tuples.partition_point(|it| key(it) < wanted)..];
            &from[..from.partition_point(|it| key(it) == wanted)]
        });
        stored.iter().filter(|it| self.removed.binary_search(it).is_err()).chain(added)
    }

    pub fn file(&mut self, name: &Arc<str>) -> u32 {
        Arc::make_mut(&mut self.names).files.insert_full(name.clone()).0 as u32
    }

    /// The number of an object, which it gets now if it is new.
    pub fn object(&mut self, id: &str, first_named: LineIx) -> Result<ObjectIx, TupleError> {
        if let Some(known) = self.find(id) {
            return Ok(known);
        }
        let parts = id.split_once(':').filter(|it| !it.1.is_empty() && !it.1.contains(['#', ' ']));
        let type_index =
            self.type_index(parts.ok_or_else(|| TupleError::Malformed(id.into()))?.0)?;
        let objects = &mut Arc::make_mut(&mut self.names).objects;
        Ok(objects.insert_full(id.into(), Described { type_index, first_named }).0 as u32)
    }

    pub fn type_index(&self, name: &str) -> Result<u32, TupleError> {
        let hint = || near_miss::hint(name, self.model.types.keys().map(Name::as_str));
        let index = self.model.types.get_index_of(name);
        Ok(index.ok_or_else(|| TupleError::Type(name.into(), hint()))? as u32)
    }

    pub fn definition_of(&self, type_index: u32, name: &str) -> Result<DefinitionIx, TupleError> {
        let relations = &self.model.types[type_index as usize];
        relations.get(name).copied().ok_or_else(|| {
            let hint = near_miss::hint(name, relations.keys().map(Name::as_str));
            TupleError::Relation(self.type_name(type_index).clone(), name.into(), hint)
        })
    }

    pub fn userset(
        &mut self,
        id: &str,
        relation: &str,
        place: LineIx,
    ) -> Result<Userset, TupleError> {
        if id.ends_with(":*") {
            return Err(TupleError::Malformed(id.into()));
        }
        let object = self.object(id, place)?;
        Ok(Userset { object, definition: self.definition_of(self.type_of(object), relation)? })
    }

    pub fn party(&mut self, text: &str, place: LineIx) -> Result<Party, TupleError> {
        let text = text.strip_suffix("#...").unwrap_or(text);
        match text.split_once('#') {
            Some((id, relation)) => self.userset(id, relation, place).map(Party::from),
            None => Ok(Party { definition: None, object: self.object(text, place)? }),
        }
    }

    /// Numbers a tuple and checks it against the model. It is not yet in the store.
    pub fn tuple(&mut self, text: TupleText, place: LineIx) -> Result<Tuple, TupleError> {
        let on = self.userset(text.object, text.relation, place)?;
        let party = self.party(text.subject, place)?;
        let given = self.assignable(party, text.proviso.as_ref());
        if self.definition(on).assignable.contains(&given) {
            let proviso = text.proviso.map(|it| self.number(it));
            return Ok(Tuple { on, party, proviso, place });
        }
        let doubted = self.model.excludes[on.definition as usize].then(|| {
            let proviso = self.number(Proviso { is_invalid: true, ..Proviso::default() });
            Tuple { on, party, proviso: Some(proviso), place }
        });
        let definition = self.model.show(self.definition(on));
        Err(TupleError::NotAllowed { definition, given: given.into(), doubted })
    }

    /// What a definition must list for a tuple to name `party`.
    pub fn assignable(&self, party: Party, proviso: Option<&Proviso>) -> Assignable {
        Assignable {
            type_name: self.type_name(self.type_of(party.object)).clone(),
            relation: party.definition.map(|at| self.model.definition(at).name.clone()),
            is_wildcard: self.is_wildcard(party.object),
            condition: proviso.and_then(|it| it.condition.clone()),
            expires: proviso.is_some_and(|it| it.expires.is_some()),
        }
    }

    pub(super) fn number(&mut self, proviso: Proviso) -> u32 {
        let context = match &proviso.context {
            context if context.is_empty() => String::new(),
            context => {
                let mut context = serde_json::Value::from(context.clone());
                context.sort_all_objects();
                format!(":{context}")
            }
        };
        let condition = proviso.condition.iter().map(|name| format!("[{name}{context}]"));
        let text: String =
            condition.chain(proviso.expires.map(|it| format!("[expiration:{it}]"))).collect();
        Arc::make_mut(&mut self.names).provisos.insert_full(text.into(), proviso).0 as u32
    }

    pub fn find(&self, id: &str) -> Option<ObjectIx> {
        self.names.objects.get_index_of(id).map(|at| at as u32)
    }

    pub fn objects(&self) -> std::ops::Range<ObjectIx> {
        0..self.names.objects.len() as u32
    }

    /// Without the type's wildcard.
    pub fn objects_of(&self, type_index: u32) -> impl Iterator<Item = ObjectIx> {
        self.objects().filter(move |&it| self.type_of(it) == type_index && !self.is_wildcard(it))
    }

    pub fn id(&self, object: ObjectIx) -> &Name {
        self.names.objects.get_index(object as usize).expect("a numbered object").0
    }

    pub fn type_of(&self, object: ObjectIx) -> u32 {
        self.names.objects[object as usize].type_index
    }

    pub fn type_name(&self, type_index: u32) -> &Name {
        self.model.types.get_index(type_index as usize).expect("a numbered type").0
    }

    pub fn is_wildcard(&self, object: ObjectIx) -> bool {
        self.id(object).ends_with(":*")
    }

    /// The wildcard that takes `party` in, if any tuple has it.
    pub fn wildcard_for(&self, party: Party) -> Option<Party> {
        let object = self.find(&format!("{}:*", self.type_name(self.type_of(party.object))))?;
        party.definition.is_none().then_some(Party { definition: None, object })
    }

    /// The relation of that name on `object`, if its type has one.
    pub fn relation(&self, object: ObjectIx, name: &str) -> Option<Userset> {
        let definition = *self.model.types[self.type_of(object) as usize].get(name)?;
        Some(Userset { object, definition })
    }

    pub fn definition(&self, userset: Userset) -> &Definition {
        self.model.definition(userset.definition)
    }

    pub fn proviso(&self, at: u32) -> &Proviso {
        &self.names.provisos[at as usize]
    }

    pub fn origin(&self, place: LineIx) -> Origin {
        let file = self.names.files.get_index(place.file as usize).filter(|_| place.line > 0);
        file.map(|file| Origin::new(file, place.line)).unwrap_or_default()
    }

    pub fn first_named(&self, object: ObjectIx) -> Origin {
        self.origin(self.names.objects[object as usize].first_named)
    }

    pub fn show(&self, party: impl Into<Party>) -> Name {
        let Party { definition, object } = party.into();
        match definition {
            Some(at) => {
                smol_str::format_smolstr!("{}#{}", self.id(object), self.model.definition(at).name)
            }
            None => self.id(object).clone(),
        }
    }

    /// `doc:plan#viewer@user:anne`, and its proviso in square brackets.
    pub fn show_tuple(&self, tuple: &Tuple) -> String {
        let proviso = tuple.proviso.and_then(|at| self.names.provisos.get_index(at as usize));
        format!(
            "{}@{}{}",
            self.show(tuple.on),
            self.show(tuple.party),
            proviso.map_or("", |it| it.0)
        )
    }
}

impl<'a> TupleText<'a> {
    pub const FORM: &'static str = "write it as type:id#relation@type:id";

    /// Reads what [`TupleStore::show_tuple`] writes, which is SpiceDB's form.
    pub fn parse(text: &'a str) -> Option<Self> {
        let (object, rest) = text.split_once('#')?;
        let (relation, rest) = rest.split_once('@')?;
        let start = rest.find('[').filter(|_| rest.ends_with(']'));
        let (subject, mut rest) = rest.split_at(start.unwrap_or(rest.len()));
        let mut proviso = Proviso::default();
        if let Some((before, end)) =
            rest.rsplit_once("[expiration:").filter(|it| !it.1.contains('}'))
        {
            (rest, proviso.expires) = (before, Some(end.strip_suffix(']')?.parse().ok()?));
        }
        if !rest.is_empty() {
            let inside = rest.strip_prefix('[')?.strip_suffix(']')?;
            let (name, context) = inside.split_once(':').unwrap_or((inside, "{}"));
            (proviso.condition, proviso.context) =
                (Some(name.into()), serde_json::from_str(context).ok()?);
        }
        Some(Self { object, relation, subject, proviso: start.map(|_| proviso) })
    }
}
