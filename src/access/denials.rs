//! Whom a denied name may have been meant to keep out, besides those whom it surely does.
//!
//! A slip in a grant keeps someone out, and is soon noticed. A slip around a deny lets someone in,
//! so each one is a gap, and leaves that person unresolved.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{Bounds, Graph, NodeId};
use super::people::{GroupIx, Member, People, Unmatched};
use crate::model::{Gap, Group, KnowledgeBase, Name, Origin, Principal, Touches};
use crate::support::decode;
use crate::support::near_miss::{self, NearMisses};

/// For each denied name that is in doubt, those whom it possibly keeps out.
pub type Widened = FxHashMap<Principal, NodeId>;

pub struct Denials<'a> {
    kb: &'a KnowledgeBase,
    people: &'a People,
    pub gaps: Vec<Gap>,
    groups: FxHashMap<GroupIx, Rc<Examined>>,
    /// Made when the first group is denied.
    names: Option<GroupNames>,
}

struct Examined {
    nested: Vec<GroupIx>,
    /// Those who may have been meant as members.
    suspects: Vec<NodeId>,
}

struct GroupNames {
    /// Those that the groups table lacks, which is where a slip can make a group of its own.
    unlisted: NearMisses<GroupIx>,
    all: NearMisses<GroupIx>,
    /// Each name in an unlisted group that looks like a list, such as `staff, contractors`.
    within: FxHashMap<String, Vec<GroupIx>>,
}

impl<'a> Denials<'a> {
    pub fn new(kb: &'a KnowledgeBase, people: &'a People) -> Self {
        Self { kb, people, gaps: Vec::new(), groups: FxHashMap::default(), names: None }
    }

    /// Records the gap for a denied name that matches nothing, if it may stand for anybody.
    pub fn is_undefined(&mut self, who: &Principal, origin: &Origin) -> bool {
        let (message, remedy) = match who {
            Principal::Group(id) => (
                format!("the group {id:?} is denied, and nothing says who is in it"),
                format!("Add {id:?} to the groups table, with its members or with none."),
            ),
            Principal::User(name) if name.contains(is_separator) => (
                format!("the deny of \"{who}\" matches nobody, and may be several names"),
                "Put a semicolon between the names, or remove the entry.".into(),
            ),
            _ => return false,
        };
        self.record(origin, &format!("deny {who}"), message, remedy);
        true
    }

    /// Those who are possibly in the denied `group`, or in one that is nested in it.
    pub fn possibly_in(&mut self, group: GroupIx, graph: &mut Graph) -> NodeId {
        let mut parts = vec![self.people.members[group].possibly];
        let (mut pending, mut seen) = (vec![group], FxHashSet::from_iter([group]));
        while let Some(group) = pending.pop() {
            let examined = self.examined(group, graph);
            parts.extend(&examined.suspects);
            pending.extend(examined.nested.iter().filter(|&&inner| seen.insert(inner)));
        }
        graph.any_bounds(parts.into_iter().map(Bounds::exactly)).possibly
    }

    fn examined(&mut self, group: GroupIx, graph: &mut Graph) -> Rc<Examined> {
        if let Some(known) = self.groups.get(&group) {
            return known.clone();
        }
        let people = self.people;
        let mut examined = Examined { nested: Vec::new(), suspects: self.namesakes(group) };
        let record = record_of(self.kb, &people.groups[group]);
        for (record, entry) in record.iter().flat_map(|it| it.members.iter().map(move |m| (it, m)))
        {
            let (who, id, origin) = (&entry.who, &record.id, entry.origin.or(&record.origin));
            match people.resolve(who) {
                Ok(Member::Group(inner)) => examined.nested.push(inner),
                Ok(_) | Err(Unmatched::TwoUsers) => {}
                Err(Unmatched::Nothing) => {
                    let meant = people.near_miss(self.kb, who);
                    let (suspect, remedy) = match meant.map(|it| (it, people.resolve(it))) {
                        Some((meant, Ok(member))) => (
                            people.bounds(&member, graph).possibly,
                            format!("Write \"{meant}\" if that is meant, and else remove it."),
                        ),
                        _ if matches!(who, Principal::Group(_)) => (
                            NodeId::ALWAYS,
                            format!("Add \"{who}\" to the groups table, or remove it."),
                        ),
                        _ if who.to_string().contains(is_separator) => {
                            (NodeId::ALWAYS, "Put a semicolon between the names.".into())
                        }
                        _ => continue,
                    };
                    let message = format!(
                        "the group {id:?} is denied, and its member \"{who}\" matches nobody"
                    );
                    self.record(origin, &format!("member {who} of {id}"), message, remedy);
                    examined.suspects.push(suspect);
                }
            }
        }
        self.groups.entry(group).or_insert(examined.into()).clone()
    }

    /// The members of the groups whose name is nearly that of `group`.
    fn namesakes(&mut self, group: GroupIx) -> Vec<NodeId> {
        let (kb, people) = (self.kb, self.people);
        if kb.groups.len() == people.groups.len() {
            return Vec::new();
        }
        let id = &people.groups[group];
        let is_listed = |group: GroupIx| record_of(kb, &people.groups[group]).is_some();
        let names = self.names.get_or_insert_with(|| GroupNames::new(kb, people));
        let candidates = if is_listed(group) { &names.unlisted } else { &names.all };
        let mut others: Vec<_> = candidates.near(id).copied().collect();
        others.retain(|&other| near_miss::is_slip(id, &people.groups[other]));
        others.extend(names.within.get(&id.to_lowercase()).into_iter().flatten());
        others.extend(decode::misreadings(id).filter_map(|it| people.groups.get_index_of(&*it)));
        others.retain(|&other| other != group && !(is_listed(group) && is_listed(other)));
        for &other in &others {
            let name = &people.groups[other];
            let origin = record_of(kb, name).map(|it| &it.origin).or_else(|| {
                kb.users.iter().find(|user| user.groups.contains(name)).map(|user| &user.origin)
            });
            self.record(
                &origin.cloned().unwrap_or_default(),
                &format!("group {name} near {id}"),
                format!("the group {name:?} may be meant for {id:?}, which is denied"),
                "Spell them alike, in files saved as UTF-8. If they are two groups, list both in the groups table.".into(),
            );
        }
        others.into_iter().map(|other| people.members[other].possibly).collect()
    }

    fn record(&mut self, origin: &Origin, subject: &str, message: String, remedy: String) {
        self.gaps
            .push(Gap::new(origin, subject, message, remedy).touching(Touches::UnresolvedCells));
    }
}

impl GroupNames {
    fn new(kb: &KnowledgeBase, people: &People) -> Self {
        let all = || people.groups.iter().map(Name::as_str).zip(0..);
        let unlisted = || all().filter(|(id, _)| record_of(kb, id).is_none());
        let mut within = FxHashMap::<_, Vec<_>>::default();
        for (id, group) in unlisted() {
            let mut pieces: Vec<_> = id.split([',', ';', '|', '/']).map(str::trim).collect();
            if id.split_whitespace().all(|word| people.groups.contains(word)) {
                pieces.extend(id.split_whitespace());
            }
            pieces.extend(id.strip_prefix("group:"));
            for piece in pieces.into_iter().filter(|&piece| piece != id) {
                within.entry(piece.to_lowercase()).or_default().push(group);
            }
        }
        Self { unlisted: NearMisses::new(unlisted()), all: NearMisses::new(all()), within }
    }
}

fn record_of<'a>(kb: &'a KnowledgeBase, id: &str) -> Option<&'a Group> {
    kb.groups.binary_search_by(|group| group.id.as_str().cmp(id)).ok().map(|at| &kb.groups[at])
}

fn is_separator(c: char) -> bool {
    c.is_whitespace() || matches!(c, ',' | ';' | '|')
}
