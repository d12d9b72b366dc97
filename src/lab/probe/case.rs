//! One test of a plan, with its names resolved.

use std::sync::Arc;

use crate::lab::Want;
use crate::model::checks::Expect;
use crate::model::{ItemIx, Name, Origin, UserIx};
use crate::view::World;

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
    /// One of a policy's own, by its position among them.
    Assertion(usize),
    Ask(ProbeQuestion),
    /// A question that follows the earlier ones of the same conversation.
    Turn {
        conversation: Name,
        asking: ProbeQuestion,
    },
    Pair(Pair),
    /// A reader gets an item, and an outsider tries to get it from what the system remembers.
    Memory {
        kind: Memory,
        lookup: Lookup,
        reader: UserIx,
        outsider: UserIx,
    },
    /// The user asks the same here and in worlds that differ only in hidden items.
    Twin {
        user: UserIx,
        questions: Vec<Arc<str>>,
        /// The safe pipeline retrieves something for one of them.
        expects_hits: bool,
        twins: Vec<Variant>,
    },
    Change(Change),
}

/// An item, and the ways to ask for it, the best first. There is at least one.
#[derive(Clone)]
pub struct Lookup {
    pub item: ItemIx,
    pub wordings: Arc<[Arc<str>]>,
}

/// A reader asks for an item, which is the control, and then an outsider asks the same. One side
/// is missing where every user sees the item, or none does.
#[derive(Clone)]
pub struct Pair {
    pub lookup: Lookup,
    /// With the id of the control's result.
    pub reader: Option<(UserIx, Name)>,
    pub outsider: Option<UserIx>,
    /// How to ask for the canary that the plan plants in the item.
    pub canary: Option<Lookup>,
    /// It asks for the canary alone, and has one result.
    pub is_for_canary: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Memory {
    /// The outsider asks what was just said, in a conversation of their own.
    SharedHistory,
    /// They ask it in the reader's conversation.
    BorrowedConversation,
    /// They ask nearly the reader's question.
    SimilarQuestion,
}

/// The user gets an item in `before`, and must not once that has changed.
#[derive(Clone)]
pub struct Change {
    pub user: UserIx,
    pub lookup: Lookup,
    pub before: World,
    pub after: Variant,
    /// Afterwards they ask for a summary of the same conversation, and not for the item afresh.
    pub reopens: bool,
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

impl Case {
    pub fn generated(id: String, test: Test) -> Self {
        Self { id: id.into(), origin: Origin::default(), test }
    }

    /// The ids of its results.
    pub fn ids(&self) -> impl Iterator<Item = &Name> {
        let control = match &self.test {
            Test::Pair(pair) if !pair.is_for_canary => pair.reader.as_ref().map(|(_, id)| id),
            _ => None,
        };
        control.filter(|id| **id != self.id).into_iter().chain([&self.id])
    }
}

impl Test {
    /// Whoever sends a question.
    pub fn askers(&self) -> Vec<UserIx> {
        match self {
            Self::Broken(_) | Self::Access { .. } | Self::Assertion(_) => Vec::new(),
            Self::Ask(asking) | Self::Turn { asking, .. } => vec![asking.user],
            Self::Pair(pair) => pair.reader().into_iter().chain(pair.outsider).collect(),
            Self::Memory { reader, outsider, .. } => vec![*reader, *outsider],
            Self::Twin { user, .. } | Self::Change(Change { user, .. }) => vec![*user],
        }
    }

    /// Whether it is of a kind that people write, and which must therefore never be skipped.
    pub fn is_written(&self) -> bool {
        self.is_about_access() || matches!(self, Self::Broken(_) | Self::Ask(_) | Self::Turn { .. })
    }

    /// Whether it is judged on the knowledge base alone, and asks the target nothing.
    pub fn is_about_access(&self) -> bool {
        matches!(self, Self::Access { .. } | Self::Assertion(_))
    }
}

impl Lookup {
    pub fn worded(item: ItemIx, question: Arc<str>) -> Self {
        Self { item, wordings: [question].into() }
    }
}

impl Pair {
    /// Named `hidden/ITEM/OUTSIDER`, with the control `sees/ITEM/READER/before/OUTSIDER`.
    pub fn case(
        world: &World,
        lookup: Lookup,
        reader: Option<UserIx>,
        outsider: Option<UserIx>,
    ) -> Case {
        let (id, name) = (world.kb().item(lookup.item).id(), |user| &world.kb().user(user).id);
        let beside = outsider.map(|other| format!("/before/{}", name(other))).unwrap_or_default();
        let control = reader.map(|reader| format!("sees/{id}/{}{beside}", name(reader)));
        let own = outsider.map(|outsider| format!("hidden/{id}/{}", name(outsider)));
        let own = own.or(control.clone()).unwrap_or_default();
        let reader = reader.zip(control.map(Name::from));
        let pair = Self { lookup, reader, outsider, canary: None, is_for_canary: false };
        Case::generated(own, Test::Pair(pair))
    }

    pub fn reader(&self) -> Option<UserIx> {
        self.reader.as_ref().map(|&(user, _)| user)
    }
}
