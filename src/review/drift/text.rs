//! What the text of the records says: that it is stale, that some is lost, or that it holds
//! another item's words.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::rewording::SourceText;
use super::served::{Indexed, IndexedRecord, Served};
use crate::access::{Verdict, each_lane, in_batches};
use crate::model::{Item, ItemIx, KnowledgeBase, Name, UserIx};
use crate::support::shingles::{Words, is_drawn_from};
use crate::support::text::count;
use crate::support::{Cancelled, Progress};
use crate::view::World;

/// A word of the source is in the index if a run of this many words around it is.
const RUN: usize = 3;
/// Fewer words in a row than this may be a heading or a page number that the indexer drops.
const LEAST_LOST: usize = 6;
/// This many words in a row are taken to be copied.
const PASSAGE: usize = 6;
/// Words that an indexer puts before a title.
const LABELS: &str = "title document doc source section heading name file path page content text";

/// A record holds the words of an item, and is served to people who may not read that item.
pub struct Carried<'a> {
    pub hidden: &'a Name,
    pub record: &'a Name,
    pub field: &'a str,
    /// In id order.
    pub users: Vec<UserIx>,
}

/// By revision where both sides state one, and otherwise by text.
pub fn staleness(kb: &KnowledgeBase, source: ItemIx, indexed: &Indexed) -> Option<String> {
    let (document, own) = match kb.item(source) {
        Item::Doc(doc) => (Some(&doc.id), doc.content.version.as_ref()),
        Item::Chunk(chunk) => (chunk.document.as_ref(), chunk.revision.as_ref()),
    };
    let current = document.and_then(|id| kb.published.get(id)).or(own);
    let is_from_source = std::cell::LazyCell::new(|| is_drawn_from(kb.item(source).text()));
    let original = std::cell::LazyCell::new(|| SourceText::of(kb.item(source).text()));
    indexed.records.iter().find_map(|record| match (&record.doc.content.version, current) {
        (Some(held), Some(current)) => (held != current)
            .then(|| format!("the index holds revision {held}; the source has {current}")),
        _ if kb.item(source).text().contains(&*record.doc.content.text) => None,
        _ => (!is_from_source(&record.doc.content.text)
            && !is_from_source(without_heading(kb, source, record))
            || original.is_reworded_in(without_heading(kb, source, record)))
        .then(|| "the indexed text is not the source's".into()),
    })
}

/// A record's text after the title, path or heading that its indexer has put in front.
fn without_heading<'a>(kb: &KnowledgeBase, source: ItemIx, record: &IndexedRecord<'a>) -> &'a str {
    let is_heading = |field: &str| {
        ["title", "head", "section", "name", "path", "source"]
            .iter()
            .any(|it| field.to_lowercase().contains(it))
    };
    let mut headings = vec![LABELS, kb.item(source).id()];
    headings.extend(kb.doc_of(source).map(|doc| kb.doc(doc).label()));
    headings.extend(record.doc.content.title.as_deref());
    headings
        .extend(record.extras.texts.iter().filter(|it| is_heading(&it.0)).map(|it| it.1.as_str()));
    let known: FxHashSet<_> = Words::of(&headings.join("\n")).runs(1).collect();
    let text = &*record.doc.content.text;
    let words = Words::of(text);
    match words.runs(1).position(|word| !known.contains(&word)) {
        Some(first) => &text[words.place(first..first + 1).start..],
        None => "",
    }
}

/// Says which part of `text` the records lack: by their numbers, and else by their words.
pub fn lost_part(text: &str, indexed: &Indexed) -> Option<String> {
    let numbers: BTreeSet<_> = indexed.records.iter().filter_map(|it| it.extras.position).collect();
    if let Some((before, _)) = numbers.iter().zip(numbers.iter().skip(1)).find(|&(a, b)| b - a > 1)
    {
        return Some(format!("its chunk {} is not in the index", before + 1));
    }
    let held: Vec<_> = indexed.records.iter().map(|it| Words::of(&it.doc.content.text)).collect();
    let runs: FxHashSet<_> = held.iter().flat_map(|words| words.runs(RUN)).collect();
    let words = Words::of(text);
    if runs.is_empty() || words.count() < RUN {
        return None;
    }
    let mut is_held = vec![false; words.count()];
    for (at, _) in words.runs(RUN).enumerate().filter(|(_, run)| runs.contains(run)) {
        is_held[at..at + RUN].fill(true);
    }
    let stretches = is_held.chunk_by(|a, b| a == b).filter(|it| !it[0]).map(<[_]>::len);
    let lost: usize = stretches.filter(|&length| length >= LEAST_LOST.min(words.count())).sum();
    (lost > 0).then(|| {
        format!("part of it is not in the index: {} of {}", count(lost, "word"), words.count())
    })
}

/// Finds the passages, in any field of any record, that are not from the record's own item.
pub fn carried<'a>(
    truth: &'a World,
    served: &'a Served,
    progress: &Progress,
) -> Result<Vec<Carried<'a>>, Cancelled> {
    let kb = truth.snapshot.kb();
    let mut foreign = Vec::new();
    progress.begin("Looking for text from other items", served.items.len())?;
    for indexed in served.items.values() {
        progress.advance(1)?;
        let Some(source) = indexed.source else { continue };
        let own: FxHashSet<_> = Words::of(kb.item(source).text()).passages(PASSAGE).collect();
        for record in &indexed.records {
            let others =
                record.extras.texts.iter().map(|(field, text)| (field.as_str(), text.as_str()));
            for (field, text) in others.chain([("text", &*record.doc.content.text)]) {
                let passages: Vec<_> =
                    Words::of(text).passages(PASSAGE).filter(|it| !own.contains(it)).collect();
                foreign.extend((!passages.is_empty()).then_some((record, field, passages)));
            }
        }
    }
    let holders = holders_of(&foreign.iter().flat_map(|it| &it.2).copied().collect(), kb);
    // Whoever may read any item that holds a passage may read the passage.
    let mut suspects = Vec::new();
    for (record, field, passages) in &foreign {
        let sets: BTreeSet<_> = passages.iter().filter_map(|it| holders.get(it)).collect();
        suspects.extend((!sets.is_empty()).then_some((*record, *field, sets)));
    }
    let id_of = |at: usize| Name::from(at.to_string());
    let rules = suspects.iter().enumerate().map(|(at, it)| (id_of(at), it.0.rule.clone()));
    let index = served.world_of(rules, progress)?;
    let (source, serving) = (truth.snapshot.policy(), index.snapshot.policy());
    // By hidden item: each suspect that holds its words, as served, with all that hold those words.
    let mut by_hidden = BTreeMap::<_, Vec<_>>::new();
    for (at, (_, _, sets)) in suspects.iter().enumerate() {
        let Some(item) = index.kb().item_by_id(&id_of(at)) else { continue };
        for &holders in sets {
            by_hidden.entry(holders[0]).or_default().push((at, serving.rule_set(item), holders));
        }
    }
    let held = by_hidden.values().flatten().flat_map(|it| it.2).map(|&item| source.rule_set(item));
    let sweeps = (source.sweep(held, truth.now), serving.visibility_sweep(index.now));
    // For each hidden item: the first suspect that gives it away, and to whom any does.
    let start = || (sweeps.clone(), vec![(usize::MAX, Vec::new()); by_hidden.len()]);
    let users = Vec::from_iter(kb.user_ixs().filter(|_| !by_hidden.is_empty()));
    let shares = in_batches(&users, progress, start, |((reading, getting), found), users| {
        reading.load(users);
        getting.load(users);
        for (suspects, (first, wrongly)) in by_hidden.values().zip(found) {
            let mut lanes = 0;
            for &(at, served, holders) in suspects {
                let gets_it @ 1.. = getting.visible(served) else { continue };
                // An unresolved cell counts as a reader's, since its gap stands against an all-clear.
                let may_read = holders.iter().fold(0, |lanes, &item| {
                    let verdicts = reading.verdicts(source.rule_set(item));
                    lanes
                        | verdicts[Verdict::Visible as usize]
                        | verdicts[Verdict::Unresolved as usize]
                });
                if gets_it & !may_read != 0 {
                    (lanes, *first) = (lanes | gets_it & !may_read, at.min(*first));
                }
            }
            wrongly.extend(each_lane(lanes).map(|lane| users[lane]));
        }
    })?;
    let carried = by_hidden.keys().enumerate().filter_map(|(at, &hidden)| {
        let parts = shares.iter().map(|(_, found)| &found[at]);
        let &(record, field, _) = suspects.get(parts.clone().map(|it| it.0).min()?)?;
        let users = parts.flat_map(|it| &it.1).copied().collect();
        Some(Carried { hidden: kb.item(hidden).id(), record: &record.doc.id, field, users })
    });
    Ok(carried.collect())
}

/// The items that hold each of `passages`, in order.
fn holders_of(passages: &FxHashSet<u64>, kb: &KnowledgeBase) -> FxHashMap<u64, Vec<ItemIx>> {
    let items: Vec<_> = kb.item_ixs().filter(|_| !passages.is_empty()).collect();
    let held = |&item: &ItemIx| -> FxHashSet<_> {
        Words::of(kb.item(item).text())
            .passages(PASSAGE)
            .filter(|it| passages.contains(it))
            .collect()
    };
    let mut holders = FxHashMap::<_, Vec<_>>::default();
    for (&item, held) in items.iter().zip(items.par_iter().map(held).collect::<Vec<_>>()) {
        held.into_iter().for_each(|passage| holders.entry(passage).or_default().push(item));
    }
    holders
}
