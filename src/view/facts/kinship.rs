//! What brings nodes together when links do not. It reads the dots alone, which are all visible.

use std::collections::{BTreeMap, BTreeSet};

use super::sketch::{Dot, KIN, Sketch};
use crate::model::Name;

const MOST_GROUPS: usize = 24;
const MOST_WORDS: usize = 11;
/// Words of four letters or more that say nothing of a subject.
const FILLER: [&str; 16] = [
    "about", "between", "from", "have", "into", "over", "some", "that", "their", "this", "through",
    "under", "using", "what", "with", "your",
];

/// A group for each dot, and what the groups go by.
pub(super) struct Kinship {
    pub by: Option<&'static str>,
    pub groups: Vec<Name>,
}

impl Sketch {
    /// `None` if links or a lens already give the drawing a shape.
    pub(super) fn kinship(&self) -> Option<Kinship> {
        let linked: BTreeSet<_> = self.ties.iter().flat_map(|&(from, to)| [from, to]).collect();
        let is_shaped = linked.len() * 2 >= self.dots.len()
            || self.dots.iter().any(|dot| dot.group.is_some() || dot.stands_for != 1);
        if is_shaped || self.dots.len() < 2 {
            return None;
        }
        let compared =
            (!self.style.slots.is_empty()).then(|| self.divided("viewer", |dot| &dot.shade));
        let by_attribute = || {
            let mut attributes = KIN.iter().enumerate();
            attributes.find_map(|(at, (_, noun))| self.divided(noun, |dot| &dot.kin[at]))
        };
        let one_list = || Kinship { by: None, groups: vec!["Items".into(); self.dots.len()] };
        Some(
            compared
                .flatten()
                .or_else(by_attribute)
                .or_else(|| self.by_words())
                .unwrap_or_else(one_list),
        )
    }

    fn divided(&self, by: &'static str, key: impl Fn(&Dot) -> &Option<Name>) -> Option<Kinship> {
        let values: BTreeSet<_> = self.dots.iter().map(&key).collect();
        let known = self.dots.iter().filter(|dot| key(dot).is_some()).count();
        let most = MOST_GROUPS.min(self.dots.len().div_ceil(2).max(3));
        let group = |dot| key(dot).clone().unwrap_or_else(|| format!("No {by}").into());
        ((2..=most).contains(&values.len()) && known * 2 >= self.dots.len())
            .then(|| Kinship { by: Some(by), groups: self.dots.iter().map(group).collect() })
    }

    /// Takes the word that most of the remaining titles share, again and again.
    fn by_words(&self) -> Option<Kinship> {
        let words = |dot: &Dot| -> BTreeSet<String> {
            let words =
                dot.label.split(|letter: char| !letter.is_alphabetic()).map(str::to_lowercase);
            words
                .filter(|word| word.chars().count() >= 4 && !FILLER.contains(&word.as_str()))
                .collect()
        };
        let titles: Vec<_> = self.dots.iter().map(words).collect();
        let mut holders = BTreeMap::<&str, Vec<usize>>::new();
        for (at, title) in titles.iter().enumerate() {
            title.iter().for_each(|word| holders.entry(word).or_default().push(at));
        }
        // A word in most titles tells none of them apart.
        holders.retain(|_, holders| holders.len() * 3 <= titles.len() * 2);
        let mut groups: Vec<Option<Name>> = vec![None; titles.len()];
        for _ in 0..MOST_WORDS {
            let best = holders.iter().rev().max_by_key(|(_, holders)| holders.len());
            let Some((&word, members)) = best.filter(|(_, holders)| holders.len() > 1) else {
                break;
            };
            members.iter().for_each(|&at| groups[at] = Some(word.into()));
            holders.values_mut().for_each(|holders| holders.retain(|&at| groups[at].is_none()));
        }
        groups.iter().any(Option::is_some).then(|| Kinship {
            by: Some("title word"),
            groups: groups
                .into_iter()
                .map(|group| group.unwrap_or("Other titles".into()))
                .collect(),
        })
    }
}

impl Kinship {
    /// Each dot's bundle, and their names, largest first.
    pub fn bundles(&self) -> (Vec<usize>, Vec<Name>) {
        let mut sizes = BTreeMap::<&Name, usize>::new();
        self.groups.iter().for_each(|group| *sizes.entry(group).or_default() += 1);
        let mut names: Vec<Name> = sizes.keys().map(|&name| name.clone()).collect();
        names.sort_by_key(|name| std::cmp::Reverse(sizes[name]));
        let place = |group| names.iter().position(|name| name == group).unwrap_or_default();
        (self.groups.iter().map(place).collect(), names)
    }
}
