//! Measures the exposure of the items in open findings, before and after edits.

use std::collections::BTreeMap;
use std::sync::Arc;

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde::Serialize;

use crate::access::Verdict;
use crate::model::{Content, Doc, Item, ItemIx, Records};
use crate::review::findings::{Finding, Kind};
use crate::review::reach::{Who, is_outsider, lanes};
use crate::review::sensitivity::RuleIx;
use crate::review::{Level, Survey, grants};
use crate::support::{Cancelled, Progress};
use crate::view::{Snapshot, World};

/// A sensitive item in an open finding.
#[derive(Clone, Copy)]
pub struct Exposed {
    pub item: ItemIx,
    pub weight: u64,
    pub objection: Objection,
}

/// Whose access to an item its findings object to.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Objection {
    /// Everyone who does not plausibly need it.
    pub too_wide: bool,
    pub outsiders: bool,
    /// Those who have only a link.
    pub links: bool,
    pub public: bool,
    pub need: Option<RuleIx>,
    /// So many have a name that needs it, as all of engineering may, that it excuses nobody.
    pub is_need_too_wide: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Amount {
    pub cells: i64,
    pub public_items: i64,
    /// Cells that may be exposed. Making a cell unknown is no fix.
    #[serde(skip)]
    pub unknown: i64,
    /// All three, weighed by sensitivity. The public counts as one more company.
    #[serde(skip)]
    pub score: i64,
    /// Visible cells that nobody objects to.
    #[serde(skip)]
    pub wanted: i64,
}

pub struct Scale<'a> {
    pub survey: &'a Survey<'a>,
    pub exposed: Vec<Exposed>,
    /// The exposed items and their folders alone, so that trying an edit is quick.
    pub small: World,
    /// The number of each of `exposed` in `small`.
    numbers: Vec<ItemIx>,
}

impl<'a> Scale<'a> {
    pub fn new(survey: &'a Survey<'a>, findings: &[Finding]) -> Result<Self, Cancelled> {
        let mut objections = BTreeMap::<ItemIx, Objection>::new();
        for finding in findings {
            for item in finding.item_ixs(survey.kb) {
                let objection = objections.entry(item).or_default();
                objection.need = survey.need_rule(item);
                objection.is_need_too_wide = survey.has_too_many_needers(item);
                match (finding.kind, finding.who) {
                    (Kind::Outsiders, Some(Who::Outsiders)) => objection.outsiders = true,
                    (Kind::Outsiders, _) => (objection.public, objection.links) = (true, true),
                    (Kind::ByLink, _) => objection.links = true,
                    _ => objection.too_wide = true,
                }
            }
        }
        let weight = |item| survey.level(item).map_or(1, Level::weight);
        let exposed = objections.into_iter().map(|(item, objection)| Exposed {
            item,
            weight: weight(item),
            objection,
        });
        let exposed: Vec<_> = exposed.collect();
        let small = World::new(Snapshot::new(only(survey, &exposed), survey.progress)?, survey.now);
        let number = |it: &Exposed| small.kb().item_by_id(survey.kb.item(it.item).id());
        let numbers =
            exposed.iter().map(|it| number(it).expect("every exposed item is kept")).collect();
        Ok(Self { survey, exposed, small, numbers })
    }

    /// For each of the `chosen` positions in `exposed`. `world` is `small`, after any edits.
    pub fn measure(&self, world: &World, chosen: &[usize]) -> Result<Vec<Amount>, Cancelled> {
        self.survey.progress.check()?;
        let (kb, policy) = (world.kb(), world.snapshot.policy());
        let mut classes = IndexSet::<_, FxBuildHasher>::default();
        let class = |&at: &usize| {
            classes.insert_full((policy.rule_set(self.numbers[at]), self.exposed[at].objection)).0
        };
        let class_of: Vec<_> = chosen.iter().map(class).collect();
        let start = || vec![[0_i64; 3]; classes.len()];
        let sweep = policy.sweep(classes.iter().map(|class| class.0), world.now);
        let shares = sweep.fold_everyone(&Progress::default(), start, |counts, sweep| {
            let (needers, outsiders) =
                (self.survey.need.lanes(sweep.users()), lanes(kb, sweep.users(), is_outsider));
            for (&(rule_set, objection), counts) in classes.iter().zip(counts) {
                let verdicts = sweep.verdicts(rule_set);
                let [visible, by_link, unknown] =
                    [Verdict::Visible, Verdict::LinkOnly, Verdict::Unresolved]
                        .map(|it| verdicts[it as usize]);
                let others = !objection
                    .need
                    .filter(|_| !objection.is_need_too_wide)
                    .map_or(0, |rule| needers[rule]);
                let when = |applies: bool, lanes: u64| if applies { lanes } else { 0 };
                let barred =
                    when(objection.too_wide, others) | when(objection.outsiders, outsiders);
                let exposed = (visible | by_link) & barred | when(objection.links, by_link);
                for (count, lanes) in
                    counts.iter_mut().zip([exposed, unknown & barred, visible & !barred])
                {
                    *count += i64::from(lanes.count_ones());
                }
            }
        })?;
        let has_public = chosen.iter().any(|&at| self.exposed[at].objection.public);
        let public = if has_public { grants::public(world) } else { Vec::new() };
        let amount = |(&at, class): (&usize, usize)| {
            let [cells, unknown, wanted]: [i64; 3] =
                [0, 1, 2].map(|what| shares.iter().map(|it| it[class][what]).sum());
            let Exposed { weight, objection, .. } = self.exposed[at];
            let is_public = objection.public
                && kb.doc_of(self.numbers[at]).is_some_and(|doc| public[doc.index()].is_some());
            let public_items = i64::from(is_public);
            let people = cells + unknown + public_items * i64::from(self.survey.everyone.active);
            Amount { cells, public_items, unknown, score: people * weight as i64, wanted }
        };
        Ok(chosen.iter().zip(class_of).map(amount).collect())
    }
}

/// The records without the docs that no exposed item rests on, and without text.
fn only(survey: &Survey, exposed: &[Exposed]) -> Records {
    let (kb, mut kept, mut chunks) =
        (survey.kb, FixedBitSet::with_capacity(survey.kb.docs.len()), Vec::new());
    for it in exposed {
        let lineage = kb.doc_of(it.item).into_iter().flat_map(|doc| survey.policy.lineage(doc));
        lineage.take_while(|doc| !kept.put(doc.index())).for_each(drop);
        if let Item::Chunk(chunk) = kb.item(it.item) {
            chunks.push(Arc::new(chunk.clone()));
        }
    }
    let bare = |doc: &Doc| Doc { content: Content::default(), ..doc.clone() };
    Records {
        users: kb.users.clone(),
        groups: kb.groups.clone(),
        lost_group: kb.lost_group.clone(),
        rules: kb.rules.clone(),
        docs: kept.ones().map(|at| Arc::new(bare(&kb.docs[at]))).collect(),
        no_docs_table: kb.no_docs_table,
        chunks: chunks.into(),
        published: kb.published.clone(),
        chunk_checks: kb.chunk_checks,
        ..Records::default()
    }
}

impl Amount {
    pub fn minus(self, other: Self) -> Self {
        self.joined(other, |a, b| a - b)
    }

    pub fn plus(self, other: Self) -> Self {
        self.joined(other, |a, b| a + b)
    }

    pub fn total(amounts: impl IntoIterator<Item = Self>) -> Self {
        amounts.into_iter().fold(Self::default(), Self::plus)
    }

    fn joined(self, other: Self, join: fn(i64, i64) -> i64) -> Self {
        Self {
            cells: join(self.cells, other.cells),
            public_items: join(self.public_items, other.public_items),
            unknown: join(self.unknown, other.unknown),
            score: join(self.score, other.score),
            wanted: join(self.wanted, other.wanted),
        }
    }
}
