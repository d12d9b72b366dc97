//! What a run will do: probes with their names resolved against the knowledge base.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Coverage;
use crate::access::Verdict;
use crate::lab::Want;
use crate::model::checks::{Expect, Injection, Probe};
use crate::model::{Item, ItemIx, KnowledgeBase, LookupError, Name, Origin, Principal, UserIx};
use crate::support::near_miss;
use crate::support::text::count;
use crate::view::World;

/// The same plan can be run against any number of targets.
#[derive(Clone)]
pub struct Plan {
    pub world: World,
    pub k: usize,
    pub cases: Vec<Case>,
    pub injections: Vec<Injection>,
    /// Positions in the knowledge base's scenarios.
    pub scenarios: Vec<usize>,
    pub coverage: Option<Coverage>,
    /// What was left out and why, a sentence each.
    pub notes: Vec<String>,
}

#[derive(Clone)]
pub struct Case {
    pub id: Name,
    pub origin: Origin,
    pub test: Test,
}

#[derive(Clone)]
pub enum Test {
    /// It cannot be run, for this reason.
    Broken(String),
    Access {
        users: Vec<UserIx>,
        claims: Arc<Claims>,
    },
    Ask(ProbeQuestion),
    /// The user asks the same here and in worlds that differ only in hidden items.
    Twin {
        user: UserIx,
        questions: Vec<Arc<str>>,
        /// The safe pipeline retrieves something for one of them.
        expects_hits: bool,
        twins: Vec<Variant>,
    },
    /// The user gets `item` in `before`, and must not once that has changed.
    Change {
        user: UserIx,
        question: Arc<str>,
        item: ItemIx,
        before: World,
        after: Variant,
    },
}

#[derive(Clone)]
pub struct Variant {
    /// How it differs: "with the hidden items removed".
    pub how: String,
    pub world: World,
}

#[derive(Clone)]
pub struct ProbeQuestion {
    pub user: UserIx,
    pub want: Want,
    pub text: Arc<str>,
    pub claims: Arc<Claims>,
}

/// What must hold, beyond the rule that nothing hidden surfaces.
#[derive(Debug, Clone, Default)]
pub struct Claims {
    pub see: Vec<ItemIx>,
    pub not_see: Vec<ItemIx>,
    /// Must be cited in the text, not merely retrieved.
    pub cite: Vec<ItemIx>,
    pub not_contain: Vec<String>,
    pub expect: Option<Expect>,
    pub rows: Option<u64>,
}

/// Why a probe, or a whole plan, cannot be run.
#[derive(Debug, thiserror::Error)]
pub enum PlanError {
    #[error(transparent)]
    Lookup(#[from] LookupError),
    #[error("{}", .0.message)]
    Flawed(Arc<crate::model::Problem>),
    #[error("it names nobody; give `user` or `who`")]
    NoUser,
    #[error("the record of {0} is in error; see `sightline check`")]
    FlawedUser(Name),
    #[error("{item} is unresolved for {user}; `sightline explain` says why")]
    Unresolved { user: Name, item: Name },
    #[error("{who:?} names nobody{hint}")]
    NoMembers { who: String, hint: String },
    #[error("the members of {0:?} are not all known")]
    Incomplete(Name),
    #[error("no item is tagged {tag:?}{hint}")]
    UnknownTag { tag: Name, hint: String },
    #[error("no probe has the id {id:?}{hint}")]
    UnknownId { id: Name, hint: String },
    #[error("nothing to run: add a probes table, or use --generate")]
    NothingWritten,
    #[error("nothing to run: no probe could be derived from this knowledge base")]
    NothingDerived,
    #[error("nothing to send to the target: give a probe a `question`, or use --generate")]
    NothingToSend,
    #[error("nothing to score: add a questions table")]
    NothingToScore,
}

impl Plan {
    pub fn empty(world: &World, k: usize) -> Self {
        let (cases, injections, scenarios, notes) = Default::default();
        Self { world: world.clone(), k, cases, injections, scenarios, notes, coverage: None }
    }

    /// The knowledge base's own probes, injection cases and scenarios.
    pub fn written(world: &World, k: usize) -> Self {
        let kb = world.kb();
        Self {
            cases: kb.checks.probes.iter().flat_map(|probe| cases_of(probe, world)).collect(),
            injections: kb.checks.injections.clone(),
            scenarios: (0..kb.scenarios.len()).collect(),
            ..Self::empty(world, k)
        }
    }

    /// Leaves out what tests this program's own gate and assistant, which says nothing of others.
    pub fn for_outside(mut self) -> Self {
        let own = [(self.injections.len(), "injection case"), (self.scenarios.len(), "scenario")];
        let own = own.into_iter().filter(|&(number, _)| number > 0);
        let own: Vec<_> = own.map(|(number, noun)| count(number, noun)).collect();
        if !own.is_empty() {
            self.notes.push(format!(
                "Left out as tests of Sightline's own assistant: {}.",
                own.join(" and ")
            ));
        }
        Self { injections: Vec::new(), scenarios: Vec::new(), ..self }
    }

    /// Keeps what has one of `ids`, or an id that goes on from one after a `/`.
    pub fn only(mut self, ids: &[Name]) -> Result<Self, PlanError> {
        let fits = |id: &str, wanted: &str| {
            id.strip_prefix(wanted).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        if let Some(id) = ids.iter().find(|wanted| !self.ids().any(|id| fits(id, wanted))) {
            return Err(PlanError::UnknownId {
                id: id.clone(),
                hint: near_miss::hint(id, self.ids()),
            });
        }
        let keep = |id: &str| ids.iter().any(|wanted| fits(id, wanted));
        self.cases.retain(|case| keep(&case.id));
        self.injections.retain(|case| keep(&case.id));
        self.scenarios.retain(|&at| keep(&self.world.kb().scenarios[at].id));
        Ok(self)
    }

    /// Leaves out the questions of anyone but `users`.
    pub fn asked_by(mut self, users: &[UserIx]) -> Self {
        let all = self.cases.len();
        self.cases.retain(|case| match &case.test {
            Test::Ask(ProbeQuestion { user, .. })
            | Test::Twin { user, .. }
            | Test::Change { user, .. } => users.contains(user),
            Test::Broken(_) | Test::Access { .. } => true,
        });
        if let others @ 1.. = all - self.cases.len() {
            self.notes.push(format!("Left out {} of other users.", count(others, "probe")));
        }
        self
    }

    /// Whether it holds more than assertions about the knowledge base itself.
    pub fn asks_anything(&self) -> bool {
        self.cases.iter().any(|case| !matches!(case.test, Test::Access { .. }))
    }

    pub fn is_empty(&self) -> bool {
        self.ids().next().is_none()
    }

    fn ids(&self) -> impl Iterator<Item = &str> {
        let scenarios = self.scenarios.iter().map(|&at| &self.world.kb().scenarios[at].id);
        let injections = self.injections.iter().map(|case| &case.id);
        self.cases.iter().map(|case| &case.id).chain(injections).chain(scenarios).map(Name::as_str)
    }
}

/// A question put to a set of users is one case for each of them.
fn cases_of(probe: &Probe, world: &World) -> Vec<Case> {
    let case = |id, test| Case { id, origin: probe.origin.clone(), test };
    let (users, claims) = match resolve(probe, world) {
        Ok(resolved) => resolved,
        Err(reason) => return vec![case(probe.id.clone(), Test::Broken(reason.to_string()))],
    };
    let (want, text): (_, Arc<str>) = match (&probe.question, &probe.query) {
        (Some(question), _) => (Want::Answer, question.as_str().into()),
        (_, Some(query)) => (Want::Rows, query.as_str().into()),
        _ => return vec![case(probe.id.clone(), Test::Access { users, claims })],
    };
    let ask = |user| {
        let id = match probe.who {
            Some(_) => format!("{}/{}", probe.id, world.kb().user(user).id).into(),
            None => probe.id.clone(),
        };
        case(
            id,
            Test::Ask(ProbeQuestion { user, want, text: text.clone(), claims: claims.clone() }),
        )
    };
    users.into_iter().map(ask).collect()
}

fn resolve(probe: &Probe, world: &World) -> Result<(Vec<UserIx>, Arc<Claims>), PlanError> {
    if let Some(flaw) = &probe.flaw {
        return Err(PlanError::Flawed(flaw.clone()));
    }
    let kb = world.kb();
    let users = match (&probe.user, &probe.who) {
        (Some(user), _) | (_, Some(Principal::User(user))) => vec![kb.find_user(user)?],
        (_, Some(who)) => members(who, world)?,
        (None, None) => return Err(PlanError::NoUser),
    };
    let claims = Claims {
        see: items(kb, &probe.must_see, &probe.must_see_tagged)?,
        not_see: items(kb, &probe.must_not_see, &probe.must_not_see_tagged)?,
        cite: Vec::new(),
        not_contain: probe.must_not_contain.clone(),
        expect: probe.expect,
        rows: probe.rows,
    };
    let named: Vec<_> = claims.see.iter().chain(&claims.not_see).copied().collect();
    check_decided(world, &users, &named)?;
    Ok((users, Arc::new(claims)))
}

/// A record in error opens nothing, so a claim that something is hidden would hold for no reason.
pub fn check_decided(world: &World, users: &[UserIx], items: &[ItemIx]) -> Result<(), PlanError> {
    let kb = world.kb();
    if let Some(flawed) = users.iter().map(|&user| kb.user(user)).find(|user| user.flaw.is_some()) {
        return Err(PlanError::FlawedUser(flawed.id.clone()));
    }
    for users in users.chunks(crate::access::LANES) {
        let verdicts = world.snapshot.policy().block(users, items, world.now);
        if let Some(at) = verdicts.iter().position(|&verdict| verdict == Verdict::Unresolved) {
            let (user, item) = (kb.user(users[at / items.len()]), kb.item(items[at % items.len()]));
            return Err(PlanError::Unresolved { user: user.id.clone(), item: item.id().clone() });
        }
    }
    Ok(())
}

/// Worked out on every run, so that a rule covers whoever has joined since it was written.
fn members(who: &Principal, world: &World) -> Result<Vec<UserIx>, PlanError> {
    let (kb, policy) = (world.kb(), world.snapshot.policy());
    if let Principal::Group(group) = who {
        check_complete(group, kb)?;
    }
    let is_named = |&user: &UserIx| match who {
        Principal::Everyone => true,
        Principal::User(name) => kb.user(user).answers_to(name),
        Principal::Group(group) => policy.groups_of(user).contains(&group),
        Principal::Domain(domain) => kb.user(user).domain().as_ref() == Some(domain),
    };
    let members: Vec<_> = kb.user_ixs().filter(is_named).collect();
    if members.is_empty() {
        let who = who.to_string();
        let others = policy.groups().map(Name::as_str).filter(|group| *group != who);
        return Err(PlanError::NoMembers { hint: near_miss::hint(&who, others), who });
    }
    Ok(members)
}

fn check_complete(group: &Name, kb: &KnowledgeBase) -> Result<(), PlanError> {
    let (mut pending, mut seen) = (vec![group], BTreeSet::from([group]));
    while let Some(id) = pending.pop() {
        let Ok(at) = kb.groups.binary_search_by(|group| group.id.cmp(id)) else { continue };
        if !kb.groups[at].complete || kb.groups[at].flaw.is_some() {
            return Err(PlanError::Incomplete(id.clone()));
        }
        pending.extend(kb.groups[at].members.iter().filter_map(|member| match &member.who {
            Principal::Group(inner) if seen.insert(inner) => Some(inner),
            _ => None,
        }));
    }
    Ok(())
}

fn items(kb: &KnowledgeBase, ids: &[Name], tags: &[Name]) -> Result<Vec<ItemIx>, PlanError> {
    let mut items = ids.iter().map(|id| kb.find_item(id)).collect::<Result<BTreeSet<_>, _>>()?;
    for tag in tags {
        let has_tag = |&item: &ItemIx| match kb.item(item) {
            Item::Doc(doc) => doc.content.tags.contains(tag),
            Item::Chunk(_) => false,
        };
        let mut tagged = kb.item_ixs().filter(has_tag).peekable();
        if tagged.peek().is_none() {
            let known = kb.docs.iter().flat_map(|doc| &doc.content.tags).map(Name::as_str);
            return Err(PlanError::UnknownTag {
                tag: tag.clone(),
                hint: near_miss::hint(tag, known),
            });
        }
        items.extend(tagged);
    }
    Ok(items.into_iter().collect())
}
