//! What a review keeps of its items, so that the next one can tell a fix from a renaming.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::homes::Homes;
use super::keys::{self, Key, of as key};
use crate::access::Verdict;
use crate::model::{ItemIx, Name};
use crate::review::sensitivity::Field;
use crate::review::{Level, Survey};
use crate::support::hash;

const UNKNOWN: &str = "unknown";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Memory {
    /// A number of people, or "unknown", to the keys of the items that so many could open, in base64.
    audiences: BTreeMap<String, String>,
    pub watched: Vec<Watched>,
    #[serde(default)]
    pub homes: Homes,
    #[serde(skip)]
    by_key: OnceLock<FxHashMap<Key, Option<u32>>>,
}

/// A sensitive item that was exposed.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Watched {
    pub item: Name,
    pub level: Level,
    pub rule: Option<Name>,
    /// Only its text made it sensitive, so a change of text can make it harmless.
    pub by_text: bool,
    /// A hash, if it had any text.
    pub text: Option<String>,
    /// The id of the folder that it lay in.
    pub folder: Option<Name>,
}

impl Memory {
    pub fn of(survey: &Survey, exposed: impl IntoIterator<Item = ItemIx>) -> Self {
        let kb = survey.kb;
        let keys: Vec<Key> = (0..kb.item_count() as u32)
            .into_par_iter()
            .map(|at| key(kb.item(ItemIx(at)).id()))
            .collect();
        let homes = Homes::of(survey, &keys);
        let mut by_size = BTreeMap::<_, Vec<Key>>::new();
        for (item, key) in kb.item_ixs().zip(keys) {
            by_size.entry(audience(survey, item)).or_default().push(key);
        }
        let written = |(size, keys): (Option<u32>, Vec<Key>)| {
            (size.map_or(UNKNOWN.into(), |size| size.to_string()), keys::written(&keys))
        };
        let watch = |item| {
            let (rule, matches) =
                (survey.classes.rules(item).next()?, survey.classes.matches(item));
            Some(Watched {
                item: kb.item(item).id().clone(),
                level: rule.level,
                rule: Some(rule.name.clone()),
                by_text: matches.iter().all(|it| it.field == Field::Text),
                text: text_hash(kb.item(item).text()),
                folder: folder(survey, item).cloned(),
            })
        };
        Self {
            audiences: by_size.into_iter().map(written).collect(),
            watched: exposed.into_iter().filter_map(watch).collect(),
            homes,
            by_key: OnceLock::new(),
        }
    }

    /// Goes on remembering those of the `pending` items that are gone, since they may be back.
    pub fn carry(&mut self, then: &Self, pending: &[&Name], survey: &Survey) {
        let is_gone = |id: &&Name| survey.kb.item_by_id(id).is_none();
        let gone = BTreeSet::from_iter(pending.iter().copied().filter(is_gone));
        if !gone.is_empty() {
            self.watched.extend(then.watched.iter().filter(|it| gone.contains(&it.item)).cloned());
            self.homes.carry(&then.homes.absences(survey), gone.into_iter());
        }
    }

    /// Whether an item with this id was there.
    pub fn had(&self, id: &str) -> bool {
        self.by_key().contains_key(&key(id))
    }

    /// How many people could open it.
    pub fn audience(&self, id: &str) -> Option<u32> {
        *self.by_key().get(&key(id))?
    }

    fn by_key(&self) -> &FxHashMap<Key, Option<u32>> {
        self.by_key.get_or_init(|| {
            let mut by_key = FxHashMap::default();
            for (size, keys) in &self.audiences {
                let size = size.parse().ok();
                by_key.extend(keys::read(keys).into_iter().map(|key| (key, size)));
            }
            by_key
        })
    }
}

/// How many people can open the item, unless that is unknown or it is still to be published.
pub fn audience(survey: &Survey, item: ItemIx) -> Option<u32> {
    use Verdict::{NotInForce, Revision, Unpublished, Unresolved};
    let column = survey.column(item);
    let is_open =
        [Unresolved, NotInForce, Unpublished, Revision].map(|it| column.verdicts.contains(it));
    (!is_open.contains(&true)).then_some(column.readers + column.by_link)
}

pub fn folder<'a>(survey: &Survey<'a>, item: ItemIx) -> Option<&'a Name> {
    let parent = survey.policy.lineage(survey.kb.doc_of(item)?).nth(1)?;
    Some(&survey.kb.doc(parent).id)
}

/// It is short, so that the text cannot be guessed from it.
pub fn text_hash(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| hash::short(text, 5))
}
