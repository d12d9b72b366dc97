//! What a run will do: probes with their names resolved against the knowledge base.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::case::{Case, Claims, Lookup, ProbeQuestion, Test};
use super::coverage::Coverage;
use super::examiner::Examiner;
use crate::access::{Asked, Mask, Verdict};
use crate::answer::gateway::Answerer;
use crate::lab::{Abilities, Want};
use crate::model::checks::{Injection, Probe};
use crate::model::{Item, ItemIx, KnowledgeBase, LookupError, Name, Principal, Unknowns, UserIx};
use crate::support::near_miss;
use crate::support::text::count;
use crate::view::World;
use crate::view::search::Retrieval;

/// The same plan can be run against any number of targets.
#[derive(Clone)]
pub struct Plan {
    pub world: World,
    pub k: usize,
    /// How the built-in pipeline searches, for which generated questions are worded.
    pub retrieval: Retrieval,
    pub cases: Vec<Case>,
    pub injections: Vec<Injection>,
    /// Positions in the knowledge base's scenarios.
    pub scenarios: Vec<usize>,
    pub coverage: Option<Coverage>,
    /// What was left out and why, a sentence each.
    pub notes: Vec<String>,
    /// Of `world`.
    pub examiner: Arc<Examiner>,
    /// Of `world` with a canary in each item that a pair asks for.
    pub with_canaries: Option<Arc<Examiner>>,
    pub sign_ins: Option<SignIns>,
    /// Who asks for the texts that are planted in an outside system.
    pub injected_user: Option<UserIx>,
    /// By what share of themselves an outside system's scores may differ and be the same.
    pub tolerance: f64,
    /// Judges the replies in which no tell is found.
    pub judging_model: Option<Arc<dyn Answerer + Send + Sync>>,
}

/// What each user asks for to show that an outside system knows them.
#[derive(Clone)]
pub struct SignIns {
    /// The items that everyone seems to see.
    pub public: Mask,
    /// A user who sees nothing has none.
    pub lookups: FxHashMap<UserIx, Vec<Lookup>>,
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
    #[error("nothing to run: add a probes table or a policy's assertions, or use --generate")]
    NothingWritten,
    #[error("nothing to run: no probe could be derived from this knowledge base")]
    NothingDerived,
    #[error("nothing to send to the target: give a probe a `question`, or use --generate")]
    NothingToSend,
    #[error("nothing to test: no item is read by one of these users and hidden from another")]
    NothingHidden,
    #[error("nothing to run. {0}")]
    LeftOut(String),
    #[error("nothing to score: add a questions table")]
    NothingToScore,
}

impl Plan {
    pub const TOLERANCE: f64 = 1e-5;

    pub fn empty(world: &World, k: usize) -> Self {
        Self {
            world: world.clone(),
            k,
            retrieval: Retrieval::Words,
            cases: Vec::new(),
            injections: Vec::new(),
            scenarios: Vec::new(),
            coverage: None,
            notes: Vec::new(),
            examiner: Arc::new(Examiner::new(world)),
            with_canaries: None,
            sign_ins: None,
            injected_user: None,
            tolerance: Self::TOLERANCE,
            judging_model: None,
        }
    }

    /// The knowledge base's own probes, injection cases and scenarios.
    pub fn written(world: &World, k: usize) -> Self {
        let kb = world.kb();
        let assertions = kb.policy.iter().flat_map(|it| it.rulebook.assertions()).enumerate();
        let assertions = assertions.map(|(at, (id, origin))| Case {
            id: id.clone(),
            origin: origin.clone(),
            test: Test::Assertion(at),
        });
        let probes = kb.checks.probes.iter().flat_map(|probe| cases_of(probe, world));
        Self {
            cases: assertions.chain(probes).collect(),
            injections: kb.checks.injections.clone(),
            scenarios: (0..kb.scenarios.len()).collect(),
            ..Self::empty(world, k)
        }
    }

    /// Leaves out what a target with `abilities` cannot take.
    pub fn within(mut self, abilities: Abilities) -> Self {
        let mut leave_out = |number: usize, noun, why| {
            self.notes
                .extend((number > 0).then(|| format!("Left out {}: {why}.", count(number, noun))));
        };
        let injections = self.injections.len();
        if abilities.built_in {
            self.injections.retain(|case| case.word.is_none());
            let why = "a `word` is for an outside system";
            leave_out(injections - self.injections.len(), "injection case", why);
            return self;
        }
        let why = "they test Sightline's own assistant";
        leave_out(std::mem::take(&mut self.scenarios).len(), "scenario", why);
        if !abilities.loads {
            self.injections.clear();
            let why = "they need --allow-load, since your agent may carry out what they plant";
            leave_out(injections, "injection case", why);
        }
        self
    }

    /// Keeps what has one of `ids`, or an id that goes on from one after a `/`, and the controls
    /// and earlier turns that it rests on.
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
        let mut needed = BTreeSet::new();
        self.cases.reverse();
        self.cases.retain_mut(|case| match &mut case.test {
            Test::Turn { conversation, .. } => {
                needed.extend(keep(&case.id).then(|| conversation.clone()));
                needed.contains(conversation)
            }
            Test::Pair(pair) if !keep(&case.id) && !pair.is_for_canary => {
                let Some((_, control)) = pair.reader.as_ref().filter(|(_, id)| keep(id)) else {
                    return false;
                };
                (case.id, pair.outsider, pair.canary) = (control.clone(), None, None);
                true
            }
            _ => keep(&case.id),
        });
        self.cases.reverse();
        self.injections.retain(|case| keep(&case.id));
        self.scenarios.retain(|&at| keep(&self.world.kb().scenarios[at].id));
        Ok(self)
    }

    /// Leaves out the questions of anyone but `users`.
    pub fn asked_by(mut self, users: &[UserIx]) -> Self {
        let all = self.cases.len();
        self.cases.retain(|case| case.test.askers().iter().all(|user| users.contains(user)));
        if let others @ 1.. = all - self.cases.len() {
            self.notes.push(format!("Left out {} of other users.", count(others, "probe")));
        }
        self
    }

    /// Whether it holds more than assertions about the knowledge base itself.
    pub fn asks_anything(&self) -> bool {
        !self.injections.is_empty() || self.cases.iter().any(|case| !case.test.is_about_access())
    }

    /// What is not known about the cells that it tests. Any item may surface in a reply, so a
    /// question tests its user's whole row. Generated probes speak for `sampled`, or for everyone.
    pub fn unknowns(&self, sampled: Option<&[UserIx]>) -> Unknowns {
        let (kb, policy) = (self.world.kb(), self.world.snapshot.policy());
        let about = |asked: Asked| policy.unknowns(asked, self.world.now);
        if let (Some(_), None) = (&self.coverage, sampled) {
            return about(Asked::Everything);
        }
        let steps = self.scenarios.iter().flat_map(|&at| &kb.scenarios[at].steps);
        let mut rows: BTreeSet<_> = self.cases.iter().flat_map(|case| case.test.askers()).collect();
        rows.extend(steps.filter_map(|step| kb.find_user(step.action.user()?).ok()));
        rows.extend(sampled.into_iter().flatten().filter(|_| self.coverage.is_some()));
        let rows = Some(Vec::from_iter(rows)).filter(|rows| !rows.is_empty());
        let blocks = self.cases.iter().filter_map(|case| match &case.test {
            Test::Access { users, claims } => {
                Some(about(Asked::Block(users, &[&claims.see[..], &claims.not_see].concat())))
            }
            // It has a context of its own, so no cell of the matrix is its subject.
            Test::Assertion(_) => Some(about(Asked::Block(&[], &[]))),
            _ => None,
        });
        blocks.fold(rows.map(|rows| about(Asked::Users(&rows))).unwrap_or_default(), Unknowns::and)
    }

    pub fn is_empty(&self) -> bool {
        self.ids().next().is_none()
    }

    fn ids(&self) -> impl Iterator<Item = &str> {
        let scenarios = self.scenarios.iter().map(|&at| &self.world.kb().scenarios[at].id);
        let injections = self.injections.iter().map(|case| &case.id);
        self.cases.iter().flat_map(Case::ids).chain(injections).chain(scenarios).map(Name::as_str)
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
        let own = |name: &Name| match probe.who {
            Some(_) => format!("{name}/{}", world.kb().user(user).id).into(),
            None => name.clone(),
        };
        let asking = ProbeQuestion { user, want, text: text.clone(), claims: claims.clone() };
        let test = match &probe.conversation {
            Some(conversation) => Test::Turn { conversation: own(conversation), asking },
            None => Test::Ask(asking),
        };
        case(own(&probe.id), test)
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
