//! Random knowledge bases and edits that use every kind of rule, for property tests.

use std::sync::Arc;

use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};

use crate::model::{
    Access, Chunk, ChunkChecks, Content, Doc, Edit, Flaw, Grant, Group, Inherit, KnowledgeBase,
    Name, NamedRule, Origin, Principal, Records, Rule, User,
};

const GROUPS: usize = 6;
const WORDS: [&str; 12] = [
    "budget", "plan", "leave", "pay", "team", "launch", "review", "café", "merger", "notes",
    "risk", "audit",
];

/// The `today` of every world. Dates fall just before, on and just after it.
pub const NOW: Timestamp = Timestamp::constant(1_772_409_600, 0);

/// One in eight has more users than one pass takes.
pub fn world(seed: u64) -> Records {
    let mut rng = Rng::with_seed(seed);
    let users = if rng.u8(..8) == 0 { rng.usize(65..80) } else { rng.usize(1..7) };
    let mut maker = Maker { rng, users, rules: 0 };
    let mut records = Records { today: Some(NOW), ..Records::default() };
    records.users = (0..users).map(|at| maker.user(at)).collect();
    records.groups = (0..GROUPS).map(|at| maker.group(at)).collect();
    for at in 0..3 {
        let rule = maker.rule(2);
        records.rules.push(NamedRule {
            id: format!("r{at}").into(),
            name: None,
            rule,
            origin: Origin::default(),
            flaw: None,
        });
        maker.rules += 1;
    }
    let docs = maker.rng.usize(1..14);
    records.docs = (0..docs).map(|at| Arc::new(maker.doc(at, docs))).collect();
    records.chunks = (0..maker.rng.usize(..5)).map(|at| Arc::new(maker.chunk(at, docs))).collect();
    records.published = Arc::new((0..docs).map(|at| (doc_id(at), "1".into())).collect());
    let mut applies = || maker.rng.u8(..4) > 0;
    records.chunk_checks = ChunkChecks {
        tenant: applies(),
        deleted: applies(),
        unpublished: applies(),
        revision: applies(),
        department: applies(),
    };
    records
}

/// A permission edit of a [`world`]. It may be refused, as when it removes what is not there.
pub fn edit(kb: &KnowledgeBase, rng: &mut Rng) -> Edit {
    let mut maker = Maker { rng: rng.fork(), users: kb.users.len(), rules: 0 };
    let target = &kb.docs[rng.usize(..kb.docs.len())];
    let (doc, who, user) =
        (target.id.clone(), maker.principal(), kb.users[rng.usize(..kb.users.len())].id.clone());
    let group = &kb.groups[rng.usize(..kb.groups.len())];
    let member =
        group.members.first().map_or(Principal::User(user.clone()), |member| member.who.clone());
    match rng.u8(..11) {
        0 => Edit::AddMember { group: group.id.clone(), member: who },
        1 => Edit::RemoveMember { group: group.id.clone(), member },
        2 => Edit::SetClearance { user, clearance: rng.bool() },
        3 => Edit::SetActive { user, active: rng.bool() },
        4 => Edit::Grant { doc, who },
        5 => Edit::Revoke {
            doc,
            who: target.access.allow.iter().flatten().next().map_or(who, |grant| grant.who.clone()),
        },
        6 => Edit::Deny { doc, who },
        7 => Edit::LiftDeny {
            doc,
            who: target.access.deny.first().map_or(who, |entry| entry.who.clone()),
        },
        8 => Edit::SetConfidential { doc, confidential: rng.bool() },
        9 => Edit::SetEffective { doc, effective: maker.date(2) },
        _ => Edit::SetExpires { doc, expires: maker.date(2) },
    }
}

struct Maker {
    rng: Rng,
    users: usize,
    /// How many named rules exist to refer to.
    rules: usize,
}

impl Maker {
    fn user(&mut self, at: usize) -> User {
        User {
            email: Some(format!("u{at}@{}", domain(at)).into()),
            aliases: vec![format!("alias{at}").into()],
            groups: self.some(3, Self::group_id),
            clearance: self.rng.bool(),
            region: self.pick(1, &["EU", "us"]),
            tenant: self.pick(1, &["a", "a", "a", "b"]),
            departments: self.pick(1, &["support", "support", "sales"]).into_iter().collect(),
            active: !self.one_in(12),
            flaw: self.flaw(),
            ..User::new(format!("u{at}"))
        }
    }

    fn group(&mut self, at: usize) -> Group {
        let members = self.some(3, |maker| maker.principal().into());
        Group { members, complete: !self.one_in(8), ..Group::new(format!("g{at}")) }
    }

    fn doc(&mut self, at: usize, docs: usize) -> Doc {
        let has_rule = self.one_in(5);
        let access = Access {
            allow: (!has_rule && !self.one_in(4)).then(|| self.some(4, Self::grant)),
            deny: if self.one_in(4) { vec![self.principal().into()] } else { Vec::new() },
            writers: None,
            rule: has_rule.then(|| Box::new(self.rule(3))),
            inherit: Inherit::ALL[self.rng.usize(..3)],
            confidential: self.one_in(8),
            tenant: self.pick(8, &["a", "b"]),
            region: self.pick(5, &["eu", "US", "All"]),
            effective: self.date(8),
            expires: self.date(8),
        };
        let links = self.some(3, |maker| doc_id(maker.rng.usize(..docs)));
        let content = Content {
            title: Some(self.text(2).into()),
            text: self.text(12).into(),
            links,
            ..Content::default()
        };
        let parent = (at > 0 && self.rng.bool())
            .then(|| if self.one_in(25) { "gone".into() } else { doc_id(self.rng.usize(..at)) });
        Doc {
            access,
            content,
            parent,
            container: self.one_in(6),
            flaw: self.flaw(),
            ..Doc::new(doc_id(at))
        }
    }

    fn chunk(&mut self, at: usize, docs: usize) -> Chunk {
        let mut usually = |value: &str, other: &str| match self.rng.u8(..10) {
            0 => None,
            1 => Some(Name::from(other)),
            _ => Some(value.into()),
        };
        Chunk {
            id: format!("d{at:02}#1").into(),
            tenant: usually("a", "b"),
            revision: usually("1", "2"),
            department: usually("support", "sales"),
            state: usually("published", "staged"),
            document: Some(doc_id(self.rng.usize(..=docs))),
            text: self.text(8).into(),
            deleted: self.one_in(8),
            flaw: self.flaw(),
            ..Chunk::default()
        }
    }

    fn rule(&mut self, depth: usize) -> Rule {
        match self.rng.u8(..if depth == 0 { 6 } else { 12 }) {
            0 if self.rng.bool() => Rule::Unknown("not exported".into()),
            1 if self.rules > 0 => Rule::Ref(format!("r{}", self.rng.usize(..self.rules)).into()),
            6 | 7 => Rule::Any(self.some(4, |maker| maker.rule(depth - 1))),
            8 | 9 => Rule::All(vec![self.rule(depth - 1), self.rule(depth - 1)]),
            10 => Rule::Not(Box::new(self.rule(depth - 1))),
            11 => self.rule(depth - 1).noted("noted"),
            _ => Rule::Grant(self.grant()),
        }
    }

    fn grant(&mut self) -> Grant {
        Grant { expires: self.date(6), link_only: self.one_in(6), ..self.principal().into() }
    }

    fn principal(&mut self) -> Principal {
        let user = self.rng.usize(..self.users);
        match self.rng.u8(..12) {
            0 => Principal::Everyone,
            1 => Principal::Domain(domain(user).into()),
            2 => Principal::User(format!("U{user}@{}", domain(user)).into()),
            3 => Principal::User(format!("alias{user}").into()),
            4 | 5 => Principal::User(format!("u{user}").into()),
            _ => Principal::Group(self.group_id()),
        }
    }

    fn group_id(&mut self) -> Name {
        format!("g{}", self.rng.usize(..GROUPS)).into()
    }

    fn date(&mut self, rarity: u8) -> Option<Timestamp> {
        self.one_in(rarity).then(|| NOW + SignedDuration::from_hours(24 * self.rng.i64(-1..=1)))
    }

    fn flaw(&mut self) -> Flaw {
        self.one_in(30).then(|| Arc::new(Origin::default().error("a made-up mistake")))
    }

    fn text(&mut self, words: usize) -> String {
        (0..self.rng.usize(1..=words))
            .map(|_| WORDS[self.rng.usize(..WORDS.len())])
            .collect::<Vec<_>>()
            .join(" ")
    }

    fn pick(&mut self, rarity: u8, names: &[&str]) -> Option<Name> {
        (self.one_in(rarity) && !self.one_in(10))
            .then(|| names[self.rng.usize(..names.len())].into())
    }

    fn some<T>(&mut self, fewer_than: usize, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.rng.usize(..fewer_than)).map(|_| make(self)).collect()
    }

    fn one_in(&mut self, chances: u8) -> bool {
        self.rng.u8(..chances) == 0
    }
}

fn doc_id(at: usize) -> Name {
    format!("d{at:02}").into()
}

fn domain(user: usize) -> &'static str {
    ["example.org", "eu.example.org"][user % 2]
}
