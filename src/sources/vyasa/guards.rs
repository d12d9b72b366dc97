//! Who gets each fact of a pack, as guards. `docs/graphs.md` has the same rules as a table.

use rustc_hash::FxHashMap;

use super::draft::{Draft, is_about_the_pack};
use crate::model::facts::{Entity, FactLog, Guard, Sym, split_list};

/// What an entity is. Classes are joined by commas.
pub enum Subject {
    /// A node with classes of its own.
    Node,
    /// A node with the classes of an ancestor.
    Heir(String),
    /// A node with no class but a context's blanket.
    Blanketed,
    /// A context and its blanket.
    Context(Option<String>),
    /// A slide's context and its own classes.
    Slide(Option<Sym>, Option<String>),
    /// Anything else that has classes.
    Tagged(String),
}

pub type Subjects = FxHashMap<Sym, Subject>;

pub fn finish(mut draft: Draft, subjects: &Subjects) -> FactLog {
    let mut log = std::mem::take(&mut draft.pack);
    let (classes, nobody) = (std::mem::take(&mut draft.classes), vec![Vec::new()]);
    let every_class: Guard = match classes.len() {
        0 => nobody.clone(),
        _ => classes.iter().map(|class| vec![class.clone()]).collect(),
    };
    let one_of = |list: &String| vec![split_list(list).collect::<Vec<_>>()];
    let is_sound = draft.lost_label.is_none() && draft.lost_denial.is_none();
    let blanket = |context: Option<Sym>| match context.and_then(|context| subjects.get(&context)) {
        Some(Subject::Context(Some(list))) if is_sound => one_of(list),
        _ => every_class.clone(),
    };

    for (&id, subject) in subjects {
        let mut guarded = |guard| Entity::Guarded { guard: draft.guard(guard), shows: Vec::new() };
        let entity = match subject {
            Subject::Node | Subject::Blanketed => Entity::Node { inherited: None },
            Subject::Heir(list) => Entity::Node { inherited: Some(log.symbols.intern(list)) },
            Subject::Context(_) => guarded(blanket(Some(id))),
            Subject::Slide(context, own) => {
                guarded([blanket(*context), own.as_ref().map(one_of).unwrap_or_default()].concat())
            }
            Subject::Tagged(list) => guarded(one_of(list)),
        };
        log.entities.insert(id, entity);
    }
    for fact in log.facts.iter().filter(|fact| fact.attr == Sym::SHOWS) {
        if let Some(Subject::Slide(..)) = subjects.get(&fact.entity)
            && let Some(Entity::Guarded { shows, .. }) = log.entities.get_mut(&fact.entity)
        {
            shows.push(fact.value);
        }
    }

    let mut known = FxHashMap::default();
    for fact in log.edge_files.values_mut().flatten().chain(&mut log.facts) {
        let is_blanketed = |_: &Sym| matches!(subjects.get(&fact.entity), Some(Subject::Blanketed));
        let (own, is_rule) = (fact.guard, is_about_the_pack(fact));
        let context = fact.context.filter(is_blanketed);
        if is_rule || context.is_some() {
            fact.guard = Some(*known.entry((own, is_rule, context)).or_insert_with(|| {
                let own = own.map(|own| draft.guards[own as usize].clone());
                let parts =
                    [own, is_rule.then(|| every_class.clone()), context.map(Some).map(blanket)];
                draft.guard(parts.into_iter().flatten().flatten().collect())
            }));
        }
    }
    log.rest = Some(draft.guard(every_class));
    log.stray_mentions = Some(draft.guard(nobody));
    log.guards = draft.guards.into_iter().collect();
    // Only a declared class opens anything, even if a role has its name.
    for list in log.guards.iter_mut().flatten() {
        list.retain(|class| classes.binary_search(class).is_ok());
    }
    log
}
