//! The people of a course, as the room is told of them.

use serde::Serialize;

use crate::model::{KnowledgeBase, Name, User, UserIx, UserKind};
use crate::support::text::{count, some_of, thousands};
use crate::view::World;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Person {
    pub id: Name,
    pub name: String,
    /// Their place among all users.
    #[serde(skip)]
    pub number: usize,
    /// Their groups and standing, in words.
    pub role: String,
    /// How many items they may read, and how many there are.
    pub reads: (usize, usize),
}

impl Person {
    pub fn of(world: &World, at: UserIx) -> Self {
        let (kb, user) = (world.kb(), world.kb().user(at));
        Self {
            id: user.id.clone(),
            name: user.label().into(),
            role: Self::role_of(kb, user),
            number: at.index(),
            reads: (world.view(at).mask().len(), kb.item_count()),
        }
    }

    pub fn role_of(kb: &KnowledgeBase, user: &User) -> String {
        let group_name = |id: &Name| {
            let group = kb.groups.iter().find(|group| group.id == *id);
            group.and_then(|group| group.name.clone()).unwrap_or_else(|| id.clone())
        };
        let groups: Vec<_> = user.groups.iter().map(group_name).collect();
        let role = [
            (!groups.is_empty()).then(|| some_of(&groups, 3)),
            user.region.as_ref().map(|region| region.to_uppercase().to_string()),
            (user.kind != UserKind::Staff).then(|| user.kind.name().into()),
            user.clearance.then(|| "has clearance".into()),
            (!user.active).then(|| "no longer active".into()),
        ];
        role.into_iter().flatten().collect::<Vec<_>>().join(" · ")
    }

    pub fn reach(&self) -> String {
        format!("May read {} of {}", thousands(self.reads.0), count(self.reads.1, "item"))
    }
}
