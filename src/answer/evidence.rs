//! What stands behind a claim.

use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::sync::LazyLock;

use jiff::Timestamp;
use jiff::civil::Date;
use serde::Serialize;

use super::scope::Scope;
use crate::model::assistant::Authority;
use crate::model::{ItemIx, KnowledgeBase, Name, time};
use crate::support::hash;
use crate::view::Passage;

const FRESH_DAYS: u32 = 180;
const POLICY_PREFIX: &str = "policy:";

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Evidence {
    pub id: Name,
    pub title: String,
    pub version: Option<Name>,
    /// The system that holds it.
    pub source: Option<Name>,
    pub url: Option<Name>,
    /// Where `excerpt` lies in the item's text, in UTF-8 bytes.
    pub locator: Range<usize>,
    pub excerpt: String,
    pub retrieved: Date,
    /// When the item was last updated.
    pub effective: Option<Timestamp>,
    /// Opaque to the viewer. The inspector's side resolves it to the rules.
    pub policy: String,
    pub authority: Authority,
    pub freshness: Freshness,
    /// The items that say otherwise.
    pub conflicts_with: Vec<Name>,
    /// In an old answer: the item has been edited since. The excerpt and version are as they were.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub edited_since: bool,
}

/// In rising order of trust.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Freshness {
    Undated,
    Stale,
    Fresh,
}

impl Evidence {
    pub(super) fn of(scope: &Scope, passage: &Passage, locator: Range<usize>) -> Self {
        let system = scope.system_of(passage);
        let own_authority = passage.provenance.and_then(|provenance| provenance.authority);
        let fresh_days = system.and_then(|system| system.fresh_days).unwrap_or(FRESH_DAYS);
        let freshness = passage.updated.map_or(Freshness::Undated, |updated| {
            let age = scope.today.duration_since(time::date_of(updated)).as_hours() / 24;
            if age <= fresh_days.into() { Freshness::Fresh } else { Freshness::Stale }
        });
        Self {
            id: passage.id.clone(),
            title: passage.title.to_owned(),
            version: passage.version.cloned(),
            source: scope.system_name(passage),
            url: passage.url.cloned(),
            excerpt: passage.text[locator.clone()].to_owned(),
            locator,
            retrieved: scope.today,
            effective: passage.updated,
            policy: policy_ref(passage.id),
            authority: own_authority
                .or(system.and_then(|system| system.authority))
                .unwrap_or_default(),
            freshness,
            conflicts_with: Vec::new(),
            edited_since: false,
        }
    }

    /// `Contracts, version 3, system of record, fresh, updated 2026-03-01`.
    pub fn credentials(&self) -> String {
        let parts = [
            self.source.as_ref().map(Name::to_string),
            self.version.as_ref().map(|version| format!("version {version}")),
            (self.authority != Authority::Unrated).then(|| self.authority.label().into()),
            Some(self.freshness.label().into()),
            self.effective.map(|updated| format!("updated {}", time::date_of(updated))),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

impl Freshness {
    pub fn label(self) -> &'static str {
        match self {
            Self::Undated => "undated",
            Self::Stale => "stale",
            Self::Fresh => "fresh",
        }
    }
}

/// The item whose rules a policy reference stands for. For the inspector's side.
pub fn resolve_policy_ref(kb: &KnowledgeBase, reference: &str) -> Option<ItemIx> {
    reference.strip_prefix(POLICY_PREFIX)?;
    kb.item_ixs().find(|&item| policy_ref(kb.item(item).id()) == reference)
}

/// Made from the id alone: a digest of the rules would tell a viewer when they change, and which
/// items share them.
fn policy_ref(id: &str) -> String {
    format!("{POLICY_PREFIX}{}", hash::short(id, 16))
}

/// Changes with any edit, even one that keeps the version. Good within this process only.
pub(super) fn fingerprint(passage: &Passage) -> u64 {
    static KEYS: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    let Passage { title, text, tags, owner, source, url, version, updated, provenance, .. } =
        passage;
    KEYS.hash_one((title, text, tags, owner, source, url, version, updated, provenance))
}
