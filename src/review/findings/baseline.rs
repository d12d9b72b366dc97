//! Last time's review, and what became of each of its findings.

use std::cell::LazyCell;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::memory::{self, Memory, Watched, text_hash};
use super::{Decision, Decisions, Finding, Kind, Status};
use crate::access::Asked;
use crate::model::{Gap, GapKind, ItemIx, KnowledgeBase, Name, Touches};
use crate::review::sensitivity::{Mark, Remembered};
use crate::review::{Level, Survey};
use crate::support::versioned::Versioned;

/// An earlier review, as `review --format json` printed it.
#[derive(Deserialize)]
pub struct Baseline {
    #[serde(default)]
    as_of: String,
    findings: Vec<Earlier>,
    #[serde(default)]
    unconfirmed: Vec<Unconfirmed>,
    #[serde(default)]
    marks: Vec<Mark>,
    #[serde(default)]
    trend: Vec<Standing>,
    pub(super) memory: Option<Memory>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Earlier {
    pub id: String,
    pub kind: Kind,
    pub severity: Level,
    pub message: String,
    total_items: usize,
    /// Fewer than the total, if the review was cut by `--limit`.
    items: Vec<Name>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    model: Option<String>,
    #[serde(default, skip_serializing)]
    status: Option<String>,
    #[serde(default, skip_serializing)]
    decision: Option<Decision>,
}

/// A finding that is no longer listed, and is not known to be fixed.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Unconfirmed {
    #[serde(flatten)]
    pub was: Earlier,
    pub because: Because,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Because {
    Unknown,
    NotDownloaded,
    StillExposed,
    AsWide,
    Marked,
    MayBeRenamed,
    NotListed,
    NotCompared,
}

/// One review's place in the trend.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Standing {
    pub as_of: String,
    /// Open findings.
    pub high: usize,
    pub medium: usize,
    pub low: usize,
    pub accepted: usize,
}

impl Versioned for Baseline {
    const FORMAT: u32 = 1;
}

impl Baseline {
    pub(super) fn decisions(&self) -> Decisions {
        let decisions = self.findings.iter().filter_map(|it| it.decision.clone());
        let by_id: FxHashMap<_, _> = decisions.map(|it| (it.finding.clone(), it)).collect();
        Decisions::of(by_id.into_values().collect(), self.marks.clone())
    }

    /// Every review up to this one, oldest first.
    pub(super) fn trend(&self) -> Vec<Standing> {
        let findings = self.findings.iter();
        let own =
            findings.map(|it| (it.severity, it.status.as_deref() == Some(Status::Accepted.name())));
        if self.trend.is_empty() {
            vec![Standing::of(&self.as_of, own)]
        } else {
            self.trend.clone()
        }
    }

    /// Without a memory, as from format 1, the items of its findings are all that is known.
    pub(super) fn watched(&self) -> Vec<Watched> {
        if let Some(memory) = &self.memory {
            return memory.watched.clone();
        }
        let exposing = self.findings.iter().filter(|it| it.kind.exposes_sensitive_items());
        let items =
            exposing.flat_map(|was| was.items.iter().map(move |item| (item.clone(), was.severity)));
        items
            .map(|(item, level)| Watched {
                item,
                level,
                rule: None,
                by_text: false,
                text: None,
                folder: None,
            })
            .collect()
    }

    /// The exposed sensitive items of last time, found by id or else as a new item with their text.
    pub(super) fn remembered(&self, kb: &KnowledgeBase) -> Vec<Remembered> {
        let (watched, mut remembered, mut gone) =
            (self.watched(), Vec::new(), FxHashMap::default());
        let remember =
            |item, was: &Watched| Remembered { item, level: was.level, rule: was.rule.clone() };
        for was in &watched {
            match kb.item_by_id(&was.item) {
                Some(item) if was.by_text && !kb.item(item).text().is_empty() => {}
                Some(item) => remembered.push(remember(item, was)),
                None if was.by_text => {}
                None => gone.extend(was.text.clone().map(|text| (text, was))),
            }
        }
        if !gone.is_empty() {
            let was = |item| gone.get(&text_hash(kb.item(item).text())?);
            remembered
                .extend(self.new_items(kb).filter_map(|item| Some(remember(item, was(item)?))));
        }
        remembered
    }

    /// Marks what is new. More readers alone, as after any hire, are not news.
    pub(super) fn mark_new(&self, findings: &mut [Finding]) {
        let earlier: FxHashMap<_, _> = self.earlier().map(|it| (&it.id, it)).collect();
        for finding in findings {
            let was = earlier.get(&finding.id).or_else(|| earlier.get(finding.former_id.as_ref()?));
            if !was.is_some_and(|was| was.covers(finding)) {
                finding.status = Status::New;
            }
        }
    }

    /// Of its findings that are no longer listed: those known to be fixed, and the rest. `model`
    /// is the fingerprint of the one that has now looked for reworded copies, if any has.
    pub(super) fn outcomes(
        &self,
        findings: &[Finding],
        model: Option<&str>,
        survey: &Survey,
    ) -> (Vec<Earlier>, Vec<Unconfirmed>) {
        let kb = survey.kb;
        let mut present = FxHashSet::default();
        let mut listed = FxHashSet::default();
        for finding in findings {
            present.extend(finding.former_id.iter().chain([&finding.id]));
            listed.extend(finding.items.iter().map(|item| (item, family(finding.kind))));
        }
        let absent: Vec<_> = self.earlier().filter(|was| !present.contains(&was.id)).collect();
        let watched = self.watched();
        let watched: FxHashMap<_, _> = watched.iter().map(|it| (&it.item, it)).collect();
        let has_lost_items =
            absent.iter().flat_map(|it| &it.items).any(|id| kb.item_by_id(id).is_none());
        // The widest audience of a new item with each text, and in each folder. A file that is
        // saved under a new name is often edited too, and then only its place gives it away.
        let (mut with_text, mut in_folder) = (FxHashMap::default(), FxHashMap::default());
        if has_lost_items {
            for item in self.new_items(kb) {
                let size = memory::audience(survey, item).unwrap_or(u32::MAX);
                let widen = |widest: &mut u32| *widest = size.max(*widest);
                widen(with_text.entry(text_hash(kb.item(item).text())).or_insert(0));
                widen(in_folder.entry(memory::folder(survey, item)).or_insert(0));
            }
        }
        let audience_then = |id: &Name| self.memory.as_ref()?.audience(id);
        let may_be_renamed = |id: &Name| {
            let (Some(was), Some(size)) = (watched.get(id), audience_then(id)) else {
                return false;
            };
            with_text.get(&was.text).max(in_folder.get(&was.folder.as_ref())) >= Some(&size)
        };
        let is_as_wide = |was: &Earlier, item: ItemIx| {
            let id = kb.item(item).id();
            let is_about_width = match was.kind {
                Kind::CompanyWide | Kind::BeyondNeed => survey.level(item).is_some(),
                kind => kind == Kind::OpenedWider,
            };
            is_about_width
                && audience_then(id)
                    .is_some_and(|then| memory::audience(survey, item) >= Some(then))
        };
        let has_doubts = survey.policy.gaps().iter().any(|gap| gap.is_open());
        let absences = LazyCell::new(|| Some(self.memory.as_ref()?.homes.absences(survey)));
        let absence = |id: &Name| absences.as_ref()?.of(id);
        let sources = LazyCell::new(|| survey.sources());
        let sources_by_file = LazyCell::new(|| {
            let mut by_file = FxHashMap::<_, FxHashSet<_>>::default();
            for (doc, &source) in kb.docs.iter().zip(&*sources) {
                by_file.entry(doc.origin.file.as_deref()).or_default().insert(source);
            }
            by_file.remove(&None);
            by_file
        });
        let readers = |item| survey.column(item).readers;
        let because = |was: &Earlier| {
            let (items, lost): (Vec<_>, Vec<_>) =
                was.items.iter().partition(|id| kb.item_by_id(id).is_some());
            let items: Vec<_> = items.into_iter().filter_map(|id| kb.item_by_id(id)).collect();
            let is_unknown = || {
                let unknowns = survey.policy.unknowns(Asked::Items(&items), survey.now);
                let here = items.iter().map(|&it| Some(sources[kb.doc_of(it)?.index()]));
                let own: Option<FxHashSet<_>> =
                    here.chain(lost.iter().map(|id| Some(absence(id)?.0))).collect();
                let is_of_another_source = |gap: &Gap| {
                    let theirs = sources_by_file.get(&gap.origin.file.as_deref());
                    let both = own.as_ref().filter(|it| !it.is_empty()).zip(theirs);
                    gap.touches == Touches::Anything && both.is_some_and(|(a, b)| a.is_disjoint(b))
                };
                let are_all_here = lost.is_empty() && !items.is_empty();
                let bears = |gap: &Gap| {
                    !(is_of_another_source(gap)
                        || (gap.kind == GapKind::UnlistedItems && are_all_here))
                };
                unknowns.unresolved_cells > 0 || unknowns.open_gaps().any(bears)
            };
            let may_be_unknown =
                has_doubts || items.iter().any(|&it| survey.policy.may_be_unresolved(it));
            if was.items.iter().any(|id| listed.contains(&(id, family(was.kind))))
                && was.kind != Kind::UnusualAccess
            {
                Some(Because::StillExposed)
            } else if lost.iter().any(|id| absence(id).is_some_and(|(_, is_missing)| is_missing))
                || (was.total_items == 0 && absences.as_ref().is_some_and(|it| it.any()))
            {
                Some(Because::NotDownloaded)
            } else if may_be_unknown && is_unknown() {
                Some(Because::Unknown)
            } else if was.kind.exposes_sensitive_items()
                && items
                    .iter()
                    .any(|&it| survey.classes.is_marked(it) && survey.level(it).is_none())
            {
                Some(Because::Marked)
            } else if items.iter().any(|&item| is_as_wide(was, item)) {
                Some(Because::AsWide)
            } else if was.kind.exposes_sensitive_items() && lost.iter().copied().any(may_be_renamed)
            {
                Some(Because::MayBeRenamed)
            } else if was.kind == Kind::RewordedCopy
                && (model.is_none() || was.model.as_deref() != model)
                && items.windows(2).any(|pair| readers(pair[0]) != readers(pair[1]))
            {
                Some(Because::NotCompared)
            } else {
                let is_cut = was.items.len() < was.total_items;
                (is_cut || lost.iter().any(|id| absence(id).is_none()))
                    .then_some(Because::NotListed)
            }
        };
        let (mut fixed, mut unconfirmed) = (Vec::new(), Vec::new());
        for was in absent {
            match because(was) {
                Some(because) => unconfirmed.push(Unconfirmed { was: was.clone(), because }),
                None => fixed.push(was.clone()),
            }
        }
        (fixed, unconfirmed)
    }

    /// Its findings, and those before it whose fate was still unknown.
    fn earlier(&self) -> impl Iterator<Item = &Earlier> {
        let pending = self.unconfirmed.iter().filter(|it| it.because.is_pending());
        self.findings.iter().chain(pending.map(|it| &it.was))
    }

    fn new_items<'a>(&'a self, kb: &'a KnowledgeBase) -> impl Iterator<Item = ItemIx> {
        let is_new = move |id: &Name| self.memory.as_ref().is_some_and(|memory| !memory.had(id));
        kb.item_ixs().filter(move |&item| is_new(kb.item(item).id()))
    }
}

/// An item that leaves one finding for another of the same family is no better off.
fn family(kind: Kind) -> Option<Kind> {
    (!kind.exposes_items()).then_some(kind)
}

impl Earlier {
    pub(super) fn items(&self) -> &[Name] {
        &self.items
    }

    /// One item put in another's place is news too, except among all that one person sees.
    fn covers(&self, finding: &Finding) -> bool {
        let is_about_person = matches!(self.kind, Kind::UnusualAccess | Kind::WideGuest);
        let is_listed = self.items.len() == self.total_items && !is_about_person;
        let items = FxHashSet::from_iter(&self.items);
        self.severity >= finding.severity
            && self.total_items >= finding.total_items
            && (!is_listed || finding.items.iter().all(|item| items.contains(item)))
    }
}

impl Because {
    /// Whether a later review may still find out.
    pub(super) fn is_pending(self) -> bool {
        matches!(self, Self::Unknown | Self::NotDownloaded | Self::NotCompared)
    }

    pub fn sentence(self) -> &'static str {
        match self {
            Self::Unknown => "Nobody can tell any more who has access.",
            Self::NotDownloaded => {
                "All of its source, site or file is gone, so a download may have been forgotten."
            }
            Self::StillExposed => "Its items are now in another finding.",
            Self::AsWide => "As many people can open it as before.",
            Self::Marked => "It was marked as not sensitive.",
            Self::MayBeRenamed => {
                "Its item is gone, and a new one that is as widely read may be the same."
            }
            Self::NotCompared => "This review did not compare texts with the model that found it.",
            Self::NotListed => "The baseline says too little about its items to check them all.",
        }
    }
}

impl Standing {
    /// From each finding's severity, and whether it is accepted.
    pub(super) fn of(as_of: &str, findings: impl Iterator<Item = (Level, bool)>) -> Self {
        let (mut open, mut accepted) = ([0; 3], 0);
        for (severity, is_accepted) in findings {
            *(if is_accepted { &mut accepted } else { &mut open[severity.rank()] }) += 1;
        }
        let [high, medium, low] = open;
        Self { as_of: as_of.into(), high, medium, low, accepted }
    }

    pub fn open(&self) -> usize {
        self.high + self.medium + self.low
    }
}
