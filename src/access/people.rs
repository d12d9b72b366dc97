//! Users and groups compiled: what a principal means, and which inputs each user switches on.

use std::collections::{BTreeSet, VecDeque};
use std::sync::{Arc, OnceLock};

use indexmap::IndexSet;
use petgraph::graph::DiGraph;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};

use super::graph::{Bounds, Graph, NodeId, Trait};
use crate::model::{
    Flaw, KnowledgeBase, Mention, Name, Origin, Principal, Problem, Severity, User, UserIx,
    caseless,
};
use crate::support::decode;
use crate::support::near_miss::NearMisses;
use crate::support::text::some_of;

/// A position in [`People::groups`].
pub type GroupIx = usize;

#[derive(Clone, Serialize, Deserialize)]
pub struct People {
    /// Every group that a user or the groups table names, in id order.
    pub groups: IndexSet<Name, FxBuildHasher>,
    /// Who is in each group, nesting included.
    pub members: Vec<Bounds>,
    /// The groups that name each user, group, domain or `*` directly, and where.
    pub memberships: FxHashMap<Member, Vec<(GroupIx, Origin)>>,
    /// The graph inputs that are true of each user.
    pub inputs: Vec<Vec<NodeId>>,
    /// Set while any record of the groups table is unreadable.
    pub unreadable_group: Flaw,
    /// Sets of groups that contain one another.
    pub cycles: Vec<Vec<Name>>,
    pub problems: Vec<Problem>,
    /// `None` where a name fits two users.
    handles: Arc<FxHashMap<Name, Option<UserIx>>>,
    domains: BTreeSet<Name>,
    /// How many groups each user's own record names.
    own_counts: Vec<usize>,
    #[serde(skip)]
    spellings: Arc<OnceLock<NearMisses<Principal>>>,
}

/// A principal that matches something.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Member {
    Everyone,
    User(UserIx),
    Group(GroupIx),
    Domain(Name),
}

pub enum Unmatched {
    Nothing,
    TwoUsers,
}

/// A near miss costs a pass over every name, so only this many warnings get one.
pub const HINTED_WARNINGS: usize = 200;

impl People {
    pub fn compile(kb: &KnowledgeBase, graph: &mut Graph) -> Self {
        let mut people = Self::index(kb);
        let open_ended = people.read_memberships(kb);
        people.compile_groups(kb, &open_ended, graph);
        people.inputs = kb.user_ixs().map(|user| people.inputs_of(kb, user, graph)).collect();
        people
    }

    /// Takes in an edit of one user's own record.
    pub fn refresh(&mut self, kb: &KnowledgeBase, at: UserIx, graph: &mut Graph) {
        let mut groups = self.own_groups(kb.user(at));
        // The groups table's entries follow the user's own, and have not changed.
        groups.extend_from_slice(
            &self.groups_naming(&Member::User(at))[self.own_counts[at.index()]..],
        );
        self.own_counts[at.index()] = kb.user(at).groups.len();
        self.memberships.insert(Member::User(at), groups);
        self.inputs[at.index()] = self.inputs_of(kb, at, graph);
    }

    pub fn resolve(&self, who: &Principal) -> Result<Member, Unmatched> {
        match who {
            Principal::Everyone => Ok(Member::Everyone),
            Principal::User(name) => match self.handles.get(&User::handle(name)) {
                Some(Some(user)) => Ok(Member::User(*user)),
                Some(None) => Err(Unmatched::TwoUsers),
                None => Err(Unmatched::Nothing),
            },
            Principal::Group(id) => {
                self.groups.get_index_of(id).map(Member::Group).ok_or(Unmatched::Nothing)
            }
            Principal::Domain(domain) if self.domains.contains(domain) => {
                Ok(Member::Domain(domain.clone()))
            }
            Principal::Domain(_) => Err(Unmatched::Nothing),
        }
    }

    pub fn bounds(&self, member: &Member, graph: &mut Graph) -> Bounds {
        match member {
            Member::Everyone => Bounds::exactly(NodeId::ALWAYS),
            Member::User(user) => Bounds::exactly(graph.has(Trait::Is(*user))),
            Member::Group(group) => self.members[*group],
            Member::Domain(domain) => Bounds::exactly(graph.has(Trait::Domain(domain.clone()))),
        }
    }

    /// What was probably meant by a principal that matches nothing: a slip, or the wrong prefix.
    pub fn near_miss(&self, kb: &KnowledgeBase, who: &Principal) -> Option<&Principal> {
        let spellings = self.spellings.get_or_init(|| self.all_spellings(kb));
        match who {
            Principal::Everyone => None,
            Principal::User(name) | Principal::Domain(name) => {
                spellings.closest(name.trim_start_matches('@'))
            }
            Principal::Group(id) => {
                spellings.closest(id).or_else(|| spellings.closest(id.split_once(':')?.1.trim()))
            }
        }
        .or_else(|| {
            // The two files may have been read in different encodings.
            let (Principal::User(name) | Principal::Group(name)) = who else { return None };
            decode::misreadings(name).find_map(|reading| spellings.exactly(&reading))
        })
    }

    /// The groups that `user` is surely in, each with the member through which it is nearest.
    pub fn reach(&self, kb: &KnowledgeBase, user: UserIx) -> FxHashMap<GroupIx, (Member, &Origin)> {
        let domain = kb.user(user).domain().map(Member::Domain);
        let mut pending: VecDeque<_> =
            [Member::User(user)].into_iter().chain(domain).chain([Member::Everyone]).collect();
        let mut reached = FxHashMap::default();
        while let Some(member) = pending.pop_front() {
            for (group, origin) in self.groups_naming(&member) {
                reached.entry(*group).or_insert_with(|| {
                    pending.push_back(Member::Group(*group));
                    (member.clone(), origin)
                });
            }
        }
        reached
    }

    pub fn groups_naming(&self, member: &Member) -> &[(GroupIx, Origin)] {
        self.memberships.get(member).map_or(&[], Vec::as_slice)
    }

    fn index(kb: &KnowledgeBase) -> Self {
        let mut groups: IndexSet<_, _> = kb.groups.iter().map(|group| group.id.clone()).collect();
        groups.extend(kb.users.iter().flat_map(|user| &user.groups).cloned());
        groups.sort_unstable();
        let mut handles = FxHashMap::default();
        for (at, user) in kb.user_ixs().zip(&kb.users) {
            for handle in user.handles() {
                let owner = handles.entry(handle).or_insert(Some(at));
                *owner = owner.filter(|&owner| owner == at);
            }
        }
        Self {
            groups,
            members: Vec::new(),
            memberships: FxHashMap::default(),
            inputs: Vec::new(),
            unreadable_group: kb
                .lost_group
                .clone()
                .or_else(|| kb.groups.iter().find_map(|group| group.flaw.clone())),
            cycles: Vec::new(),
            problems: Vec::new(),
            handles: Arc::new(handles),
            domains: kb.users.iter().filter_map(User::domain).collect(),
            spellings: Arc::default(),
            own_counts: kb.users.iter().map(|user| user.groups.len()).collect(),
        }
    }

    /// Returns, for each group, whether it may have members that are not known.
    fn read_memberships(&mut self, kb: &KnowledgeBase) -> Vec<bool> {
        for (at, user) in kb.user_ixs().zip(&kb.users) {
            self.memberships.insert(Member::User(at), self.own_groups(user));
        }
        let mut open_ended = vec![false; self.groups.len()];
        for group in &kb.groups {
            let Some(at) = self.groups.get_index_of(&group.id) else { continue };
            open_ended[at] = !group.complete || group.flaw.is_some();
            // A record in error vouches for nobody.
            for entry in group.members.iter().filter(|_| group.flaw.is_none()) {
                let origin = entry.origin.or(&group.origin);
                match self.resolve(&entry.who) {
                    Ok(member) => {
                        self.memberships.entry(member).or_default().push((at, origin.clone()))
                    }
                    Err(unmatched) => {
                        let problem = self.member_problem(kb, &group.id, entry, origin, unmatched);
                        open_ended[at] |= problem.severity == Severity::Error;
                        self.problems.push(problem);
                    }
                }
            }
        }
        open_ended
    }

    fn own_groups(&self, user: &User) -> Vec<(GroupIx, Origin)> {
        let groups = user.groups.iter().filter_map(|id| self.groups.get_index_of(id));
        groups.map(|group| (group, user.origin.clone())).collect()
    }

    fn member_problem(
        &self,
        kb: &KnowledgeBase,
        group: &str,
        entry: &Mention,
        origin: &Origin,
        unmatched: Unmatched,
    ) -> Problem {
        let subject = format!("member \"{}\" of group {group:?}", entry.who);
        match (&entry.who, unmatched) {
            (_, Unmatched::TwoUsers) => {
                origin.error(format!("{subject} fits two users; use a name that only one has"))
            }
            (Principal::Group(id), _) if self.handles.contains_key(&User::handle(id)) => {
                origin.error(format!("{subject} is a user, not a group; write \"user:{id}\""))
            }
            (who, _) => {
                let meant = (self.problems.len() < HINTED_WARNINGS)
                    .then(|| self.near_miss(kb, who))
                    .flatten();
                origin.warning(format!("{subject} matches nobody{}", remedy(meant)))
            }
        }
    }

    /// Groups in a cycle have the same members, so each cycle is one node.
    fn compile_groups(&mut self, kb: &KnowledgeBase, open_ended: &[bool], graph: &mut Graph) {
        let mut nesting = DiGraph::<Vec<Bounds>, ()>::new();
        for (id, &open_ended) in self.groups.iter().zip(open_ended) {
            let joined = graph.has(Trait::Joined(id.clone()));
            nesting.add_node(vec![Bounds {
                surely: joined,
                possibly: if open_ended { NodeId::ALWAYS } else { joined },
            }]);
        }
        let node = petgraph::graph::NodeIndex::new;
        for (member, groups) in &self.memberships {
            for &(group, _) in groups {
                match member {
                    Member::User(_) => {}
                    Member::Group(inner) => drop(nesting.add_edge(node(group), node(*inner), ())),
                    wide => nesting[node(group)].push(self.bounds(wide, graph)),
                }
            }
        }
        self.members = vec![Bounds::NOBODY; self.groups.len()];
        // Components come inner groups first.
        for component in petgraph::algo::kosaraju_scc(&nesting) {
            let own = component.iter().flat_map(|&group| nesting[group].iter().copied());
            let nested = component.iter().flat_map(|&group| nesting.neighbors(group));
            let parts: Vec<_> =
                own.chain(nested.map(|inner| self.members[inner.index()])).collect();
            let members = graph.any_bounds(parts.into_iter());
            for group in &component {
                self.members[group.index()] = members;
            }
            if component.len() > 1 || nesting.contains_edge(component[0], component[0]) {
                self.report_cycle(kb, component.iter().map(|group| group.index()));
            }
        }
    }

    fn report_cycle(&mut self, kb: &KnowledgeBase, cycle: impl Iterator<Item = GroupIx>) {
        let mut ids: Vec<_> = cycle.map(|group| self.groups[group].clone()).collect();
        ids.sort();
        let record = &kb.groups[kb.groups.partition_point(|group| group.id < ids[0])];
        self.problems.push(record.origin.warning(format!(
            "group cycle: {} contain one another and so share all their members; remove one nesting if that is not meant",
            some_of(&ids, 6)
        )));
        self.cycles.push(ids);
    }

    fn inputs_of(&self, kb: &KnowledgeBase, at: UserIx, graph: &mut Graph) -> Vec<NodeId> {
        let user = kb.user(at);
        let joined = self.groups_naming(&Member::User(at)).iter();
        std::iter::once(Trait::Is(at))
            .chain(joined.map(|&(group, _)| Trait::Joined(self.groups[group].clone())))
            .chain(user.domain().map(Trait::Domain))
            .chain(user.tenant.clone().map(Trait::Tenant))
            .chain(user.region.as_deref().map(caseless).map(Trait::Region))
            .chain(user.departments.iter().cloned().map(Trait::Department))
            .chain(user.clearance.then_some(Trait::Cleared))
            .map(|quality| graph.has(quality))
            .collect()
    }

    fn all_spellings(&self, kb: &KnowledgeBase) -> NearMisses<Principal> {
        let group_ids = self.groups.iter().map(|id| (id, id));
        let group_names =
            kb.groups.iter().filter_map(|group| Some((group.name.as_ref()?, &group.id)));
        let groups = group_ids
            .chain(group_names)
            .map(|(name, id)| (name.as_str(), Principal::Group(id.clone())));
        let users = kb.users.iter().flat_map(|user| {
            let names =
                std::iter::once(&user.id).chain(&user.email).chain(&user.aliases).chain(&user.name);
            names.map(|name| (name.as_str(), Principal::User(user.id.clone())))
        });
        let domains =
            self.domains.iter().map(|domain| (domain.as_str(), Principal::Domain(domain.clone())));
        NearMisses::new(groups.chain(users).chain(domains))
    }
}

/// The end of a message about a principal that matches nobody.
pub fn remedy(meant: Option<&Principal>) -> String {
    meant.map_or_else(
        || "; correct or remove it".into(),
        |meant| format!("; did you mean \"{meant}\"?"),
    )
}
