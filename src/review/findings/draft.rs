//! From what a check saw to a finding with an id and a rank.

use super::{Finding, Kind, Status};
use crate::model::{Edit, ItemIx, Origin, UserIx};
use crate::review::reach::Reach;
use crate::review::{Level, Survey};

/// A finding as a check states it.
#[derive(Default)]
pub struct Draft {
    /// What identifies the cause among findings of its kind.
    pub key: String,
    pub message: String,
    pub fix: String,
    pub items: Vec<ItemIx>,
    pub users: Vec<UserIx>,
    pub reach: Reach,
    pub origin: Origin,
    pub edits: Vec<Edit>,
}

impl Draft {
    pub fn finish(mut self, kind: Kind, severity: Level, survey: &Survey) -> Finding {
        let kb = survey.kb;
        self.items.sort_unstable();
        self.items.dedup();
        self.users.sort_unstable();
        self.users.dedup();
        let weight = |&item: &ItemIx| survey.level(item).map_or(1, Level::weight);
        let ids = |(user, item)| (kb.user(user).id.clone(), kb.item(item).id().clone());
        Finding {
            id: kind.id_for(&self.key),
            former_id: None,
            model: None,
            who: self.reach.who,
            kind,
            severity,
            status: Status::Open,
            message: self.message,
            fix: self.fix,
            items: self.items.iter().map(|&item| kb.item(item).id().clone()).collect(),
            total_items: self.items.len(),
            users: self.users.iter().map(|&user| kb.user(user).id.clone()).collect(),
            people: self.reach.people,
            origin: self.origin,
            decision: None,
            edits: self.edits,
            example: self.reach.example.map(ids),
            score: self.items.iter().map(weight).sum::<u64>().max(1) * self.reach.people.max(1),
        }
    }
}
