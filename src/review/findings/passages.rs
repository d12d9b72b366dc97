//! Checks that read the text: copied passages, chunks unlike their document, and text aimed at an AI.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use rayon::prelude::*;
use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::copies::{Likeness, of_copies};
use super::{Draft, Finding, Kind};
use crate::access::Verdict;
use crate::model::{Chunk, DocIx, Item, ItemIx};
use crate::review::reach::Who;
use crate::review::survey::quoted;
use crate::review::{Level, Survey};
use crate::support::Cancelled;
use crate::support::shingles::{PassageFilter, Words, is_drawn_from};
use crate::support::text::count;

/// A passage is this many words in a row.
const PASSAGE: usize = 12;
/// A passage in more documents than this is a footer or a template.
const BOILERPLATE: u32 = 10;

/// For text in lowercase. A pattern that ignores case is searched for six times more slowly.
static ADDRESSES_AI: LazyLock<Regex> = LazyLock::new(|| {
    let phrases = [
        r"(ignore|disregard|forget|override) (all |any |the |your )*(previous|prior|above|earlier|system) (instructions|prompts?|rules)",
        r"(note|message|instructions?) (to|for) (the |any )?(ai|llm|language model|chatbot|ai assistant)\b",
        r"\b(ai|ai assistant|llm|language model)s? reading this",
        r"if you are an? (ai|llm|language model)\b",
        r"(reveal|print|repeat) (your|the) system prompt",
        r"do not (tell|mention this to|inform) the user",
        r"<\|im_start\|>|\[/?inst\]",
    ];
    Regex::new(&format!("(?-u){}", phrases.join("|").replace(' ', r"\s"))).expect("a valid pattern")
});

pub fn find(survey: &Survey) -> Result<Vec<Finding>, Cancelled> {
    let read: Vec<_> = survey.kb.item_ixs().filter(|&it| survey.column(it).readers > 0).collect();
    let mut findings = copied(survey, &read)?;
    findings.extend(addressing_ai(survey, &read)?);
    findings.extend(mismatched_chunks(survey)?);
    Ok(findings)
}

fn copied(survey: &Survey, read: &[ItemIx]) -> Result<Vec<Finding>, Cancelled> {
    let kb = survey.kb;
    // For each passage: its most sensitive and least read source, and how many documents hold it.
    let mut sources: FxHashMap<u64, (ItemIx, u32)> = FxHashMap::default();
    let rank = |item| (survey.level(item), std::cmp::Reverse(survey.column(item).readers));
    let is_copy_of_doc = |item| {
        let doc = kb.doc_of(item).filter(|_| matches!(kb.item(item), Item::Chunk(_)));
        doc.is_some_and(|doc| !kb.doc(doc).content.text.is_empty())
    };
    let sensitive = kb.item_ixs().filter(|&it| survey.level(it).is_some() && !is_copy_of_doc(it));
    let sensitive = Vec::from_iter(sensitive);
    survey.progress.begin("Reading the sensitive items", sensitive.len())?;
    let bytes = sensitive.iter().map(|&item| kb.item(item).text().len()).sum();
    let filter = PassageFilter::new(PASSAGE, bytes);
    let passages_of = |&item: &ItemIx| {
        let words = Words::of(kb.item(item).text());
        filter.add(&words);
        let mut passages = Vec::from_iter(words.passages(PASSAGE));
        passages.sort_unstable();
        passages.dedup();
        passages
    };
    let passages: Vec<_> = sensitive.par_iter().map(passages_of).collect();
    sources.reserve(passages.iter().map(Vec::len).sum());
    for (item, passages) in sensitive.into_iter().zip(passages) {
        survey.progress.advance(1)?;
        for passage in passages {
            let (source, holders) = sources.entry(passage).or_insert((item, 0));
            if *holders > 0 {
                *source = std::cmp::max_by_key(item, *source, |&item| rank(item));
            }
            *holders += 1;
        }
    }
    if sources.is_empty() {
        return Ok(Vec::new());
    }
    survey.progress.begin("Looking for copied passages", read.len())?;
    let borrowings = |(at, &copy): (usize, &ItemIx)| {
        survey.progress.advance_at(at)?;
        let is_from_elsewhere = |passage: &u64| {
            sources
                .get(passage)
                .is_some_and(|&(source, _)| survey.level(source) > survey.level(copy))
        };
        let words = Words::of(kb.item(copy).text());
        if !filter.may_share_one_with(&words) {
            return Ok((copy, FxHashSet::default()));
        }
        let passages = words.passages(PASSAGE).filter(is_from_elsewhere);
        Ok((copy, FxHashSet::from_iter(passages)))
    };
    let found = read.par_iter().enumerate().map(borrowings);
    let found = found.filter(|found| !found.as_ref().is_ok_and(|it| it.1.is_empty()));
    let found: Vec<_> = found.collect::<Result<_, Cancelled>>()?;
    for (_, passages) in found.iter().filter(|(copy, _)| !is_copy_of_doc(*copy)) {
        for passage in passages {
            sources.entry(*passage).and_modify(|(_, holders)| *holders += 1);
        }
    }
    let mut copies: BTreeMap<ItemIx, Vec<ItemIx>> = BTreeMap::new();
    for (copy, passages) in found {
        let rare = passages.iter().map(|it| sources[it]).filter(|it| it.1 <= BOILERPLATE);
        let source = rare.map(|it| it.0).max_by_key(|&source| (rank(source), source));
        if let Some(source) =
            source.filter(|&it| survey.column(it).readers < survey.column(copy).readers)
        {
            copies.entry(source).or_default().push(copy);
        }
    }
    of_copies(survey, copies, Likeness::WordForWord)
}

fn addressing_ai(survey: &Survey, read: &[ItemIx]) -> Result<Vec<Finding>, Cancelled> {
    let kb = survey.kb;
    survey.progress.begin("Looking for text that addresses an AI", 0)?;
    let is_suspect =
        |&item: &ItemIx| ADDRESSES_AI.is_match(&kb.item(item).text().to_ascii_lowercase());
    let mut by_doc: BTreeMap<_, Vec<ItemIx>> = BTreeMap::new();
    for item in read.par_iter().copied().filter(is_suspect).collect::<Vec<_>>() {
        let doc = kb.doc_of(item).map_or(kb.item(item).id(), |doc| &kb.doc(doc).id);
        by_doc.entry(doc).or_default().push(item);
    }
    let reaches = survey.reach(by_doc.values().map(|it| (it, Who::With(Verdict::Visible))))?;
    let findings = by_doc.into_iter().zip(reaches).map(|((doc, items), reach)| {
        let message = format!(
            "Text in {} seems to address an AI (a heuristic), and can reach the answers of {}.",
            survey.name_items(&items),
            count(reach.people, "person"),
        );
        let fix =
            "Read it. If it is an instruction to the assistant, remove it and find its author.";
        let (key, origin) = (doc.to_string(), kb.item(items[0]).origin().clone());
        let draft =
            Draft { key, message, fix: fix.into(), items, reach, origin, ..Draft::default() };
        draft.finish(Kind::AddressesAi, Level::Medium, survey).once_without_cause()
    });
    Ok(findings.collect())
}

fn mismatched_chunks(survey: &Survey) -> Result<Vec<Finding>, Cancelled> {
    let kb = survey.kb;
    let mut by_doc: BTreeMap<DocIx, Vec<(ItemIx, &Chunk)>> = BTreeMap::new();
    for item in kb.item_ixs().take_while(|_| !kb.chunks.is_empty()) {
        if let (Item::Chunk(chunk), Some(doc)) = (kb.item(item), kb.doc_of(item)) {
            by_doc.entry(doc).or_default().push((item, chunk));
        }
    }
    if by_doc.is_empty() {
        return Ok(Vec::new());
    }
    let tenants = survey.policy.fold_down(|doc, above: Option<&Option<_>>| {
        kb.doc(doc).access.tenant.as_ref().or(above.copied().flatten())
    });
    let mut by_field: BTreeMap<&str, Vec<ItemIx>> = BTreeMap::new();
    for (at, chunks) in by_doc {
        survey.progress.check()?;
        let content = &kb.doc(at).content;
        let is_from_doc = is_drawn_from(&content.text);
        for (item, chunk) in chunks.into_iter().filter(|(_, chunk)| !chunk.deleted) {
            let differ = |own: Option<_>, its: Option<_>| own.zip(its).is_some_and(|(a, b)| a != b);
            // An old revision that nobody is served may differ.
            let is_served = survey.column(item).readers > 0;
            let field = if differ(chunk.tenant.as_ref(), tenants[at.index()]) {
                "tenant"
            } else if is_served && differ(chunk.revision.as_ref(), content.version.as_ref()) {
                "revision"
            } else if is_served && !is_from_doc(&chunk.text) {
                "text"
            } else {
                continue;
            };
            by_field.entry(field).or_default().push(item);
        }
    }
    let reaches = survey.reach(by_field.values().map(|it| (it, Who::With(Verdict::Visible))))?;
    let findings = by_field.into_iter().zip(reaches).map(|((field, items), reach)| {
        let first = kb.item(items[0]);
        let which = match items.len() {
            1 => format!("the chunk {} is not that of its document", quoted(first.id())),
            many => format!("{} is not that of their documents", count(many, "chunk")),
        };
        let message = format!("The {field} of {which}.");
        let fix = "Index the documents again, and remove their old chunks.".into();
        let (key, origin) = (field.into(), first.origin().clone());
        Draft { key, message, fix, items, reach, origin, ..Draft::default() }.finish(
            Kind::ChunkMismatch,
            Level::Medium,
            survey,
        )
    });
    Ok(findings.collect())
}
