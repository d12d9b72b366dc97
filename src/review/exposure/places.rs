//! For each source and folder: what is open to anyone, by link, to guests and to the company.

use std::cmp::Reverse;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::Serialize;

use super::account::{self, Ranked};
use crate::access::{Asked, Verdict};
use crate::model::{DocIx, Grant, ItemIx, Name, Origin, Principal, Unknowns};
use crate::review::Survey;
use crate::review::grants::{self, Culprit, Holder};
use crate::support::text::{count, thousands};

pub struct Exposure {
    pub total: OpenCounts,
    /// Each after its parent.
    pub places: Vec<Place>,
    /// Positions in `places`.
    pub sources: Vec<usize>,
    /// Those who reach most first.
    pub accounts: Vec<Ranked>,
    pub unknowns: Unknowns,
}

/// A source, or a folder with the items of one source.
pub struct Place {
    /// The folder's id, or the source's name.
    pub id: Name,
    pub title: Name,
    pub doc: Option<DocIx>,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    /// Of everything in it, at any depth.
    pub tally: OpenCounts,
    /// Those that open the items directly in it.
    openings: IndexMap<OpeningKey, Opening, FxBuildHasher>,
}

/// Numbers of items. One item may count in several.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct OpenCounts {
    pub items: u64,
    pub sensitive: u64,
    pub anyone: u64,
    pub by_link: u64,
    pub guests: u64,
    pub company: u64,
    /// Open in any of those four ways.
    pub exposed: u64,
    pub sensitive_exposed: u64,
    /// Nobody can tell for at least one person.
    pub unknown: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum OpenTo {
    Anyone,
    Guests,
    ByLink,
    Company,
}

/// One grant, or the same grant on several files, and what it opens.
#[derive(Debug, Clone, Serialize)]
pub struct Opening {
    pub open_to: OpenTo,
    /// Whom the grant names. `None` where no one grant explains it.
    pub grant: Option<String>,
    /// The title of the folder or rule that holds it. `None` if each item has its own.
    pub on: Option<Name>,
    pub items: u64,
    pub sensitive: u64,
    /// The id of one of the items: a sensitive one, if there is any.
    pub example: Name,
    #[serde(flatten)]
    pub origin: Origin,
    #[serde(skip)]
    pub item: ItemIx,
}

/// Whom it opens to, whom the grant names, and the id of its holder.
type OpeningKey = (OpenTo, Option<Principal>, Option<Name>);

impl Exposure {
    pub const NO_SOURCE: &str = "No source";

    pub fn new(survey: &Survey) -> Self {
        let (kb, world, sources) = (survey.kb, survey.world, survey.sources());
        let heads = |grant: &Grant, by_link: bool| {
            if grant.link_only == by_link {
                survey.headcount(&grant.who)
            } else {
                Default::default()
            }
        };
        let ((public, guests), (links, company)) = rayon::join(
            || {
                (
                    grants::culprits(world, |it| it.admits_anyone().into()),
                    grants::culprits(world, |it| heads(it, false).outsiders),
                )
            },
            || {
                let widest = |by_link| grants::culprits(world, |it| heads(it, by_link).active);
                (widest(true), widest(false))
            },
        );
        let mut tree = Tree::default();
        for item in kb.item_ixs() {
            let (doc, column) = (kb.doc_of(item), survey.column(item));
            let culprit =
                |all: &[Option<Culprit<'_>>]| doc.is_some_and(|doc| all[doc.index()].is_some());
            let source = doc.and_then(|doc| sources[doc.index()]).unwrap_or(Self::NO_SOURCE);
            let at =
                tree.place(survey, source, doc.and_then(|doc| survey.policy.lineage(doc).nth(1)));
            let place = &mut tree.places[at];
            let ways = [
                (OpenTo::Anyone, culprit(&public), &public),
                (OpenTo::ByLink, column.by_link > 0, &links),
                (OpenTo::Guests, column.outsiders > 0, &guests),
                (OpenTo::Company, survey.is_company_wide(item), &company),
            ];
            let [anyone, by_link, guests, company] = ways.map(|way| u64::from(way.1));
            let (sensitive, exposed) =
                (u64::from(survey.level(item).is_some()), anyone | by_link | guests | company);
            let unknown = column.verdicts.contains(Verdict::Unresolved).into();
            let sensitive_exposed = sensitive & exposed;
            place.tally.add(OpenCounts {
                items: 1,
                sensitive,
                anyone,
                by_link,
                guests,
                company,
                exposed,
                sensitive_exposed,
                unknown,
            });
            for (open_to, _, culprits) in ways.into_iter().filter(|way| way.1) {
                place.add_opening(survey, item, open_to, doc.and_then(|doc| culprits[doc.index()]));
            }
        }
        let (mut places, mut total, mut sources) = (tree.places, OpenCounts::default(), Vec::new());
        for at in (0..places.len()).rev() {
            let tally = places[at].tally;
            match places[at].parent {
                Some(parent) => {
                    places[parent].tally.add(tally);
                    places[parent].children.push(at);
                }
                None => {
                    total.add(tally);
                    sources.push(at);
                }
            }
        }
        let unknowns = survey.policy.unknowns(Asked::Everything, survey.now);
        Self { total, places, sources, accounts: account::ranking(survey), unknowns }
    }

    /// The grants that open what lies in these places, at any depth. Those that matter most come first.
    pub fn openings(&self, places: &[usize]) -> Vec<Opening> {
        let (mut pending, mut all) =
            (places.to_vec(), IndexMap::<_, Opening, FxBuildHasher>::default());
        while let Some(at) = pending.pop() {
            pending.extend(&self.places[at].children);
            for (key, opening) in &self.places[at].openings {
                match all.get_mut(key) {
                    Some(known) => known.add(
                        opening.items,
                        opening.sensitive,
                        (opening.item, &opening.example),
                        &opening.origin,
                    ),
                    None => drop(all.insert(key, opening.clone())),
                }
            }
        }
        let mut all: Vec<_> = all.into_values().collect();
        all.sort_by_key(|it| (it.sensitive == 0, it.open_to, Reverse((it.sensitive, it.items))));
        all
    }

    pub fn summary(&self) -> String {
        let OpenCounts {
            items, anyone, by_link, guests, company, sensitive_exposed, unknown, ..
        } = self.total;
        let [anyone, by_link, guests, company, sensitive] =
            [anyone, by_link, guests, company, sensitive_exposed].map(thousands);
        let unknown =
            (unknown > 0).then(|| format!(" For {} nobody can tell.", count(unknown, "item")));
        format!(
            "Of {}: {anyone} open to anyone, {by_link} by link, {guests} to guests and {company} to most of the company. Sensitive among them: {sensitive}.{}",
            count(items, "item"),
            unknown.unwrap_or_default(),
        )
    }
}

#[derive(Default)]
struct Tree<'a> {
    places: Vec<Place>,
    known: FxHashMap<(&'a str, Option<DocIx>), usize>,
}

impl<'a> Tree<'a> {
    /// Makes the place, and those above it, if they are new.
    fn place(&mut self, survey: &Survey, source: &'a str, folder: Option<DocIx>) -> usize {
        let lineage =
            folder.into_iter().flat_map(|it| survey.policy.lineage(it)).map(Some).chain([None]);
        let (mut parent, mut new) = (None, Vec::new());
        for doc in lineage {
            parent = self.known.get(&(source, doc)).copied();
            if parent.is_some() {
                break;
            }
            new.push(doc);
        }
        for doc in new.into_iter().rev() {
            let record = doc.map(|doc| survey.kb.doc(doc));
            let (id, title) = record
                .map_or((source.into(), source.into()), |it| (it.id.clone(), it.label().into()));
            let (children, tally, openings) = Default::default();
            self.places.push(Place { id, title, doc, parent, children, tally, openings });
            parent = Some(self.places.len() - 1);
            self.known.insert((source, doc), self.places.len() - 1);
        }
        parent.expect("every line of folders ends at its source")
    }
}

impl Place {
    fn add_opening(
        &mut self,
        survey: &Survey,
        item: ItemIx,
        open_to: OpenTo,
        culprit: Option<Culprit>,
    ) {
        // An item can reach the whole company one person at a time, and then no one grant is why.
        let is_personal = |it: &Culprit| matches!(it.grant.who, Principal::User(_));
        let culprit = culprit.filter(|it| open_to != OpenTo::Company || !is_personal(it));
        let is_own = |holder: &Holder| {
            holder.doc().is_some_and(|(at, _)| Some(at) == survey.kb.doc_of(item))
        };
        let holder = culprit.map(|it| it.holder).filter(|holder| !is_own(holder));
        let key =
            (open_to, culprit.map(|it| it.grant.who.clone()), holder.map(|it| it.id().clone()));
        let record = survey.kb.item(item);
        let origin = culprit.map_or_else(|| record.origin().clone(), Culprit::origin);
        let new = || Opening {
            open_to,
            grant: culprit.map(|it| survey.name_principal(&it.grant.who)),
            on: holder.map(|it| it.label().into()),
            items: 0,
            sensitive: 0,
            example: record.id().clone(),
            origin: origin.clone(),
            item,
        };
        let sensitive = survey.level(item).is_some().into();
        self.openings.entry(key).or_insert_with(new).add(
            1,
            sensitive,
            (item, record.id()),
            &origin,
        );
    }
}

impl Opening {
    fn add(&mut self, items: u64, sensitive: u64, (item, id): (ItemIx, &Name), origin: &Origin) {
        if self.sensitive == 0 && sensitive > 0 {
            (self.item, self.example, self.origin) = (item, id.clone(), origin.clone());
        }
        self.items += items;
        self.sensitive += sensitive;
    }

    /// `grant to staff on “Handbook”`.
    pub fn cause(&self) -> String {
        let what = match self.open_to {
            OpenTo::Anyone => "public grant to",
            OpenTo::ByLink => "link for",
            OpenTo::Guests | OpenTo::Company => "grant to",
        };
        match (&self.grant, &self.on) {
            (None, _) => "several rules together".into(),
            (Some(who), Some(on)) => format!("{what} {who} on “{on}”"),
            (Some(who), None) if self.items == 1 => format!("{what} {who} on the item"),
            (Some(who), None) => format!("{what} {who} on each item"),
        }
    }

    /// `12 items, 3 sensitive`.
    pub fn size(&self) -> String {
        match self.sensitive {
            0 => count(self.items, "item"),
            some => format!("{}, {} sensitive", count(self.items, "item"), thousands(some)),
        }
    }
}

impl OpenTo {
    pub fn label(self) -> &'static str {
        match self {
            Self::Anyone => "Anyone",
            Self::Guests => "Guests",
            Self::ByLink => "By link",
            Self::Company => "Company",
        }
    }
}

impl OpenCounts {
    fn add(&mut self, more: Self) {
        self.items += more.items;
        self.sensitive += more.sensitive;
        self.anyone += more.anyone;
        self.by_link += more.by_link;
        self.guests += more.guests;
        self.company += more.company;
        self.exposed += more.exposed;
        self.sensitive_exposed += more.sensitive_exposed;
        self.unknown += more.unknown;
    }
}
