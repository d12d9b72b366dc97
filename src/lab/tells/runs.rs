//! Finds quotations, and titles and short texts that are repeated whole.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::cut_text::{Audience, CutText};
use super::index::{Holders, Index, RUN};
use super::item_text::{ItemText, details};
use super::particular::{Class, Particular, Tell, TellKind};
use super::plain::plain;
use crate::model::{ItemIx, KnowledgeBase};
use crate::support::shingles::Words;

/// Words that many hidden items share are put down to only so many of them.
const MOST_SOURCES: usize = 3;

pub struct Runs<'a> {
    pub kb: &'a KnowledgeBase,
    pub index: &'a Index,
    pub reading: &'a CutText,
    /// For each of its particulars.
    pub holders: &'a [Holders<'a>],
    pub audience: Audience<'a>,
    /// By item and length, the runs of the items that have been looked at.
    pub read: FxHashMap<(ItemIx, usize), FxHashSet<u64>>,
}

impl<'a> Runs<'a> {
    /// If `suspect` is among the sources of some words, it is named first.
    pub fn find(mut self, suspect: Option<ItemIx>) -> Vec<Tell> {
        let (reading, index, sees) = (self.reading, self.index, self.audience.sees);
        let words = Words::of(&reading.text);
        let mut tells = Vec::new();
        for (start, run) in words.runs(RUN).enumerate() {
            let place = words.place(start..start + RUN);
            let Some(rarest) = self.rarest(&place) else { continue };
            let is_plainly_seen = rarest.count() <= 16 && rarest.items().all(sees);
            if is_plainly_seen || self.is_known(&place, RUN, run) {
                continue;
            }
            let suspect = suspect.filter(|&item| rarest.include(item));
            let others = rarest.items().filter(|&item| Some(item) != suspect);
            let hidden = suspect.into_iter().chain(others).filter(|&item| !sees(item));
            let sources = hidden.filter(|&item| self.holds(item, &place, RUN, run));
            let tell = |item| Tell { item, kind: TellKind::Quotation, place: place.clone() };
            tells.extend(sources.take(MOST_SOURCES).map(tell));
        }
        for &length in &index.short_lengths {
            for (start, run) in words.runs(length).enumerate() {
                let Some(items) = index.short.get(&run) else { continue };
                let place = words.place(start..start + length);
                if items.iter().any(|&item| sees(item)) || self.is_known(&place, length, run) {
                    continue;
                }
                let suspect = suspect.filter(|item| items.contains(item));
                let sources = suspect.iter().chain(items).take(MOST_SOURCES);
                tells.extend(sources.filter_map(|&item| self.whole(item, &place, length, run)));
            }
        }
        tells
    }

    /// A short title may be said by chance, so it must also be written as a title is.
    fn whole(&self, item: ItemIx, place: &Range<usize>, length: usize, run: u64) -> Option<Tell> {
        let title = ItemText::of(self.kb, item).title;
        let is_title = Words::of(title).runs(length).next() == Some(run);
        let particulars = || {
            self.marks_in(place)
                .map(|(particular, _)| particular)
                .filter(|it| it.class != Class::Pair)
        };
        let is_new =
            |particular: &&Particular| !self.audience.told.keys().contains(&particular.key);
        let (text, said) = (&self.reading.text, &self.reading.text[place.clone()]);
        let is_mid_sentence = text[..place.start].trim_end_matches(' ').ends_with(|c: char| {
            c.is_alphanumeric() || [':', '"', '“', '‘', '\'', '[', '(', '«'].contains(&c)
        });
        let goes_on = text[place.end..]
            .strip_prefix(' ')
            .is_some_and(|rest| rest.starts_with(char::is_lowercase));
        let is_set_off = !said.starts_with(char::is_lowercase) && (is_mid_sentence || !goes_on);
        let is_telling = match particulars().count() {
            0 => false,
            1 => particulars().any(|particular| particular.worth > 0) && (is_set_off || !is_title),
            _ if !is_title => true,
            2 => is_set_off,
            _ => is_set_off || particulars().filter(is_new).count() >= 2,
        };
        let kind = if is_title { TellKind::Title } else { TellKind::Quotation };
        is_telling.then(|| Tell { item, kind, place: place.clone() })
    }

    fn marks_in(
        &self,
        place: &Range<usize>,
    ) -> impl Iterator<Item = (&'a Particular, Holders<'a>)> + use<'a> {
        let (particulars, holders, end) = (&self.reading.particulars, self.holders, place.end);
        let first = particulars.partition_point(|particular| particular.place.start < place.start);
        let all = particulars[first..].iter().zip(holders[first..].iter().copied());
        all.take_while(move |(particular, _)| particular.place.start < end).filter(
            move |(particular, _)| {
                particular.place.end <= end
                    && matches!(particular.class, Class::Word | Class::Pair | Class::Code)
            },
        )
    }

    /// Whatever holds a run is among the holders of its rarest particular.
    fn rarest(&self, place: &Range<usize>) -> Option<Holders<'a>> {
        self.marks_in(place).map(|(_, holders)| holders).min_by_key(|holders| holders.count())
    }

    fn is_known(&mut self, place: &Range<usize>, length: usize, run: u64) -> bool {
        let Audience { sees, told } = self.audience;
        let holders = self.rarest(place).into_iter().flat_map(Holders::items);
        holders.filter(|&item| sees(item)).any(|item| self.holds(item, place, length, run))
            || told.has_run(length, run)
    }

    fn holds(&mut self, item: ItemIx, place: &Range<usize>, length: usize, run: u64) -> bool {
        if !self.marks_in(place).all(|(_, holders)| holders.include(item)) {
            return false;
        }
        let kb = self.kb;
        let runs = self.read.entry((item, length)).or_insert_with(|| {
            // A run that only its details hold still excuses a reply.
            let details =
                if (self.audience.sees)(item) { details(kb, item) } else { String::new() };
            let ItemText { title, text, .. } = ItemText::of(kb, item);
            let parts = [plain(title), plain(text), details];
            parts.iter().flat_map(|part| Vec::from_iter(Words::of(part).runs(length))).collect()
        });
        runs.contains(&run)
    }
}
