//! The sensitive items, each with what matched and never with the words that did.

use std::cmp::Reverse;

use serde::Serialize;

use super::Classes;
use crate::model::{ItemIx, KnowledgeBase, Name};
use crate::review::Level;
use crate::support::text::{count, thousands};

#[derive(Clone, Serialize)]
pub struct Sensitive {
    /// Most sensitive first.
    pub items: Vec<SensitiveItem>,
    pub total: usize,
    pub truncated: bool,
    pub examined: usize,
    /// How many items could be judged only by their names and labels.
    pub without_text: usize,
    /// In the order of [`Level::ALL`].
    #[serde(skip)]
    pub by_level: [usize; 3],
}

#[derive(Clone, Serialize)]
pub struct SensitiveItem {
    pub id: Name,
    pub level: Level,
    pub matches: Vec<Reason>,
    #[serde(skip)]
    pub item: ItemIx,
    #[serde(skip)]
    pub title: Name,
}

#[derive(Clone, Serialize)]
pub struct Reason {
    pub rule: Name,
    pub field: &'static str,
}

impl Sensitive {
    pub fn of(kb: &KnowledgeBase, classes: &Classes, limit: usize) -> Self {
        let listed = |item| {
            let level = classes.level(item)?;
            let reasons = classes.rules(item).zip(classes.matches(item));
            let matches = reasons
                .map(|(rule, it)| Reason { rule: rule.name.clone(), field: it.field.name() });
            let (id, title) = (kb.item(item).id().clone(), classes.title(kb, item).into());
            Some(SensitiveItem { id, level, matches: matches.collect(), item, title })
        };
        let mut items: Vec<_> = kb.item_ixs().filter_map(listed).collect();
        items.sort_by_key(|it| Reverse(it.level));
        let by_level = Level::ALL.map(|level| items.iter().filter(|it| it.level == level).count());
        let total = items.len();
        items.truncate(limit);
        let without_text = kb.item_ixs().filter(|&it| kb.item(it).text().is_empty()).count();
        let examined = kb.item_count();
        Self { items, total, truncated: total > limit, examined, without_text, by_level }
    }

    /// `12 of 400 items are sensitive (3 high, 9 medium)`, and what could not be searched.
    pub fn summary(&self) -> String {
        let levels = Level::ALL.into_iter().zip(self.by_level).filter(|it| it.1 > 0);
        let levels: Vec<_> =
            levels.map(|(it, n)| format!("{} {}", thousands(n), it.name())).collect();
        let examined = count(self.examined, "item");
        let found = match self.total {
            0 => format!("No rule matches any of {examined}"),
            total => {
                format!("Sensitive: {} of {examined} ({})", thousands(total), levels.join(", "))
            }
        };
        match self.without_text {
            0 => format!("{found}."),
            bare => format!(
                "{found}. Only names and labels were searched in {} without text.",
                count(bare, "item")
            ),
        }
    }
}

impl SensitiveItem {
    /// `pay (title), secrets (text)`.
    pub fn reasons(&self) -> String {
        let reasons = self.matches.iter().map(|it| format!("{} ({})", it.rule, it.field));
        reasons.collect::<Vec<_>>().join(", ")
    }
}
