//! What each entity is and which classes it has. Nodes become docs.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::draft::{Draft, is_about_the_pack};
use super::guards::{Subject, Subjects};
use super::viewers::MOST_HINTS;
use crate::model::facts::{Fact, FactLog, FactsBy, Sym, split_list};
use crate::model::mentions::retain_mentions;
use crate::model::{Content, Doc, Flaw, Grant, Name, Origin, Principal, Problem, Records, name};
use crate::support::near_miss::{self, NearMisses};

/// A class, and the place that gives it.
type Label<'a> = (Name, &'a Origin);

struct Labeller<'a> {
    draft: &'a Draft,
    pack: &'a FactLog,
    by_entity: FactsBy,
    /// For each ancestor met so far, the entity whose classes it passes down.
    givers: FxHashMap<Sym, Option<Sym>>,
    doubts: FxHashMap<Sym, Flaw>,
    /// What has been warned about, so that it is said once.
    unknown_classes: FxHashSet<Name>,
    /// Ids that were given classes and are neither nodes nor edges: perhaps a node's, misspelt.
    strays: NearMisses<(Sym, &'a Origin)>,
    problems: Vec<Problem>,
}

pub fn read(draft: &Draft, records: &mut Records) -> Subjects {
    let pack = &draft.pack;
    let keyed = pack.facts.iter().zip(0..).map(|(fact, at)| (fact.entity, at));
    let strays = (draft.listed_classes.iter())
        .filter(|(id, _)| !draft.declared.contains(id) && !draft.edge_ids.contains(id))
        .map(|(&id, lists)| (draft.name(id).as_str(), (id, &lists[0].1)));
    let mut labeller = Labeller {
        strays: NearMisses::new(strays.take(MOST_HINTS)),
        draft,
        pack,
        by_entity: FactsBy::new(&pack.symbols, keyed),
        givers: FxHashMap::default(),
        doubts: FxHashMap::default(),
        unknown_classes: FxHashSet::default(),
        problems: Vec::new(),
    };
    let mut met = FixedBitSet::with_capacity(pack.symbols.count());
    let entities =
        pack.facts.iter().map(|fact| fact.entity).filter(|entity| !met.put(entity.index()));
    let subjects: Subjects = entities
        .filter_map(|entity| Some((entity, labeller.subject(entity, records.docs.to_mut())?)))
        .collect();
    records.problems.append(&mut labeller.problems);

    for user in &mut records.users {
        user.flaw = draft.lost_denial.clone();
    }
    records.problems.extend(loose_ends(draft, &subjects));
    subjects
}

impl<'a> Labeller<'a> {
    fn subject(&mut self, entity: Sym, docs: &mut Vec<Arc<Doc>>) -> Option<Subject> {
        let own = self.classes(entity);
        let listed = (!own.is_empty()).then(|| joined(&own));
        let kind = self.winner(entity, Sym::KIND).map(|fact| fact.value);
        if self.pack.schema.contexts.contains_key(&entity) {
            return Some(Subject::Context(listed));
        } else if kind == Some(Sym::SLIDE) {
            return Some(Subject::Slide(
                self.winner(entity, Sym::SLIDE_OF).map(|of| of.value),
                listed,
            ));
        }
        let Some((_, origin)) = self.located(entity, Sym::LABEL).next() else {
            return listed.map(Subject::Tagged);
        };
        if let Some(kind @ (Sym::RELATION | Sym::CONTEXT)) = kind {
            let (id, kind) = (self.name(entity), self.name(kind));
            let message = format!("{id:?} is a {kind}, so it is no node; change its id or kind");
            self.problems
                .extend(self.draft.declared.contains(&entity).then(|| origin.warning(message)));
            return listed.map(Subject::Tagged);
        }
        let mut doc = Doc { origin: origin.clone(), ..Doc::new(self.name(entity).clone()) };
        let (labels, note, found) = if !own.is_empty() {
            (own, None, Subject::Node)
        } else if let Some(giver) = self.giver_above(entity) {
            let labels = self.classes(giver);
            let found = Subject::Heir(joined(&labels));
            (labels, Some(format!("inherited from {}", self.name(giver))), found)
        } else {
            let first = self.first_context(entity);
            let note = first.map(|context| format!("the blanket class of {}", self.name(context)));
            let labels = first.map(|context| self.classes(context)).unwrap_or_default();
            (labels, note, Subject::Blanketed)
        };
        if !labels.is_empty() {
            if note.is_some() {
                let lost = self.doubt_at_or_above(entity).or_else(|| self.draft.lost_label.clone());
                doc.flaw = self.misspelt_class(entity).or(lost);
            }
            doc.access.allow = Some(self.grants(labels, note.map(Name::from)));
        }
        let is_blanketed = doc.access.allow.is_some() && matches!(found, Subject::Blanketed);
        doc.content = self.content(entity, |fact| !is_blanketed || fact.context.is_none());
        docs.push(Arc::new(doc));
        Some(found)
    }

    /// Folded to the latest context, whatever time a viewer asks about.
    fn classes(&self, entity: Sym) -> Vec<Label<'a>> {
        let schema = &self.pack.schema;
        let mut origins = FxHashMap::default();
        let mut changes = Vec::new();
        for (fact, origin) in
            self.located(entity, Sym::CLS).filter(|(fact, _)| schema.delta || !fact.retracts)
        {
            for class in split_list(self.name(fact.value)) {
                origins.insert(class.clone(), origin);
                changes.push((class, fact));
            }
        }
        schema
            .standing(changes.into_iter())
            .map(|(class, _)| (class.clone(), origins[&class]))
            .collect()
    }

    /// The nearest ancestor that has classes and `inherit=cls`. A cycle of parents has none.
    fn giver_above(&mut self, node: Sym) -> Option<Sym> {
        let mut climbed = Vec::new();
        let mut below = node;
        let giver = loop {
            let Some(above) = self.winner(below, Sym::PARENT).and_then(Fact::target) else {
                break None;
            };
            if let Some(&known) = self.givers.get(&above) {
                break known;
            }
            self.givers.insert(above, None);
            climbed.push(above);
            let inherit = self.winner(above, Sym::INHERIT).map(|fact| self.name(fact.value));
            if inherit.is_some_and(|keys| split_list(keys).any(|key| key == "cls"))
                && !self.classes(above).is_empty()
            {
                break Some(above);
            }
            below = above;
        };
        self.givers.extend(climbed.into_iter().map(|ancestor| (ancestor, giver)));
        giver
    }

    /// A lost line about the node, or about an ancestor that might have passed a class down.
    fn doubt_at_or_above(&mut self, node: Sym) -> Flaw {
        let (mut climbed, mut next) =
            (Vec::new(), Some(node).filter(|_| !self.draft.doubted.is_empty()));
        let doubt = loop {
            let Some(at) = next else { break None };
            let known = self.doubts.get(&at).cloned();
            if let Some(doubt) =
                known.or_else(|| self.draft.doubted.get(self.name(at)).cloned().map(Some))
            {
                break doubt;
            }
            self.doubts.insert(at, None);
            climbed.push(at);
            next = self.winner(at, Sym::PARENT).and_then(Fact::target);
        };
        self.doubts.extend(climbed.into_iter().map(|at| (at, doubt.clone())));
        doubt
    }

    fn first_context(&self, node: Sym) -> Option<Sym> {
        let contexts = self.located(node, Sym::PRESENT).filter_map(|(fact, _)| fact.context);
        contexts.min_by_key(|context| self.pack.schema.contexts.get_index_of(context))
    }

    /// A node that meant to have a class of its own must not fall back on a default one.
    fn misspelt_class(&mut self, node: Sym) -> Option<Arc<Problem>> {
        let is_slip = |key: &str| {
            ["clss", "csl", "lcs", "cls", "class", "classes"].contains(&&*key.to_lowercase())
        };
        let mut keys = self.by_entity.positions(node).iter().map(|&at| at as usize);
        let key_of = |at: usize| self.name(self.pack.facts[at].attr);
        let problem = match keys.find(|&at| key_of(at) != "cls" && is_slip(key_of(at))) {
            Some(at) => self.draft.origins[at]
                .error(format!("{:?} gives no class; did you mean \"cls\"?", key_of(at))),
            None => {
                let (id, &(stray, origin)) =
                    (self.name(node), self.strays.closest(self.name(node))?);
                origin.error(format!("{:?} is not a node; did you mean {id:?}?", self.name(stray)))
            }
        };
        self.problems.push(problem.clone());
        Some(Arc::new(problem))
    }

    /// Only a declared class opens anything, even if a role has its name.
    fn grants(&mut self, labels: Vec<Label>, note: Option<Name>) -> Vec<Grant> {
        let declared = &self.draft.classes;
        let mut grants = Vec::new();
        for (class, origin) in labels {
            if declared.binary_search(&class).is_ok() {
                let who = Principal::Group(class);
                grants.push(Grant { note: note.clone(), origin: origin.clone(), ..who.into() });
            } else if !declared.is_empty() && self.unknown_classes.insert(class.clone()) {
                let mut remedy = near_miss::hint(&class, declared.iter().map(Name::as_str));
                if remedy.is_empty() {
                    remedy = "; add it to classes= in @acl".into();
                }
                let message =
                    format!("class {class:?} is not declared, so nobody holds it{remedy}");
                self.problems.push(origin.warning(message));
            }
        }
        grants
    }

    /// What search reads: only what is the same for everyone who sees the node.
    fn content(&self, node: Sym, is_shared: impl Fn(&Fact) -> bool) -> Content {
        let mut by_attr = indexmap::IndexMap::<Sym, Vec<&Fact>>::new();
        let own = self.by_entity.get(node, &self.pack.facts);
        for fact in own.filter(|fact| !fact.is_ref && !is_about_the_pack(fact) && is_shared(fact)) {
            if !matches!(fact.attr, Sym::CLS | Sym::PRESENT | Sym::INHERIT) {
                by_attr.entry(fact.attr).or_default().push(fact);
            }
        }
        let (mut content, mut prose, mut details) = (Content::default(), Vec::new(), Vec::new());
        for (attr, facts) in by_attr {
            let Some(fact) = self.pack.schema.winner(facts.into_iter()) else { continue };
            let value = retain_mentions(self.name(fact.value), |_| false);
            match self.name(attr).as_str() {
                "label" => content.title = Some(name(&value)).filter(|title| !title.is_empty()),
                "summary" | "description" | "desc" | "text" => prose.push(value.into_owned()),
                key => {
                    content.tags.extend((key == "kind").then(|| name(&value)));
                    content.owner = content.owner.or((key == "owner").then(|| name(&value)));
                    details.push(format!("{key}: {value}"));
                }
            }
        }
        prose.extend((!details.is_empty()).then(|| details.join(" · ")));
        Content { text: prose.join("\n").into(), ..content }
    }

    fn located(&self, entity: Sym, attr: Sym) -> impl Iterator<Item = (&'a Fact, &'a Origin)> {
        let draft = self.draft;
        let positions = self.by_entity.positions(entity).iter().map(|&at| at as usize);
        positions
            .map(|at| (&draft.pack.facts[at], &draft.origins[at]))
            .filter(move |(fact, _)| fact.attr == attr)
    }

    fn winner(&self, entity: Sym, attr: Sym) -> Option<&'a Fact> {
        self.pack.schema.winner(self.located(entity, attr).map(|(fact, _)| fact))
    }

    fn name(&self, sym: Sym) -> &'a Name {
        &self.pack.symbols[sym]
    }
}

fn joined(labels: &[Label]) -> String {
    labels.iter().map(|(class, _)| class.as_str()).collect::<Vec<_>>().join(",")
}

/// Ids that facts speak of and nothing declares, and relations that `@relations` lacks. Once each.
fn loose_ends(draft: &Draft, subjects: &Subjects) -> Vec<Problem> {
    let pack = &draft.pack;
    let mut reported = FixedBitSet::with_capacity(pack.symbols.count());
    let mut problems = Vec::new();
    for (fact, origin) in pack.facts.iter().zip(&draft.origins) {
        if is_about_the_pack(fact) || fact.attr == Sym::PRESENT {
            continue;
        }
        for id in [fact.entity].into_iter().chain(fact.target()) {
            let is_known = !matches!(subjects.get(&id), None | Some(Subject::Tagged(_)))
                || draft.edge_ids.contains(&id);
            if !is_known && !reported.put(id.index()) {
                let id = draft.name(id);
                problems.push(
                    origin.warning(format!(
                        "{id:?} is not a node; give it a label or correct the id"
                    )),
                );
            }
        }
        let is_built_in = matches!(fact.attr, Sym::PARENT | Sym::SHOWS | Sym::SLIDE_OF);
        if fact.target().is_some()
            && !is_built_in
            && !pack.schema.relations.contains(&fact.attr)
            && !reported.put(fact.attr.index())
        {
            problems.push(origin.warning(format!(
                "relation {:?} is not declared, so a query keeps one such edge a node; add it to @relations",
                draft.name(fact.attr)
            )));
        }
    }
    problems
}
