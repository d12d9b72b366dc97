//! A part of the exposure as a sorted table.

use std::cmp::Reverse;

use serde::Serialize;

use super::{Exposure, OpenCounts, Opening, Ranked};
use crate::model::{Name, Unknowns};
use crate::review::Refusal;

/// What the table can be sorted by.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Column {
    /// Sensitive items that are exposed, and then the widest openings.
    #[default]
    Risk,
    Name,
    Items,
    Anyone,
    ByLink,
    Guests,
    Company,
    Unknown,
}

#[derive(Serialize)]
pub struct Listing<'a> {
    pub total: OpenCounts,
    /// Each followed by those in it.
    pub places: Vec<Row<'a>>,
    pub grants: Vec<Opening>,
    pub accounts: &'a [Ranked],
    pub truncated: bool,
    #[serde(flatten)]
    pub unknowns: &'a Unknowns,
}

#[derive(Serialize)]
pub struct Row<'a> {
    pub id: &'a Name,
    pub title: &'a Name,
    /// 0 for the outermost that is listed.
    pub depth: usize,
    pub is_source: bool,
    /// How many folders lie directly in it.
    pub folders: usize,
    #[serde(flatten)]
    pub tally: OpenCounts,
    #[serde(skip)]
    pub place: usize,
}

impl Column {
    pub const ALL: [Self; 8] = [
        Self::Name,
        Self::Items,
        Self::Anyone,
        Self::ByLink,
        Self::Guests,
        Self::Company,
        Self::Risk,
        Self::Unknown,
    ];

    /// Its name on the command line, and its heading.
    pub fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Name => ("name", "Place"),
            Self::Items => ("items", "Items"),
            Self::Anyone => ("anyone", "Anyone"),
            Self::ByLink => ("link", "By link"),
            Self::Guests => ("guests", "Guests"),
            Self::Company => ("company", "Company"),
            Self::Risk => ("sensitive", "Sensitive"),
            Self::Unknown => ("unknown", "Unknown"),
        }
    }

    pub fn of(self, tally: &OpenCounts) -> u64 {
        match self {
            Self::Name => 0,
            Self::Items => tally.items,
            Self::Anyone => tally.anyone,
            Self::ByLink => tally.by_link,
            Self::Guests => tally.guests,
            Self::Company => tally.company,
            Self::Risk => tally.sensitive_exposed,
            Self::Unknown => tally.unknown,
        }
    }
}

impl Exposure {
    /// The places with this id or, failing that, this title. A folder has one for each source in it.
    pub fn find(&self, typed: &str) -> Result<Vec<usize>, Refusal> {
        let with = |fits: &dyn Fn(usize) -> bool| {
            Some(Vec::from_iter((0..self.places.len()).filter(|&at| fits(at))))
                .filter(|it| !it.is_empty())
        };
        let lowercase = typed.to_lowercase();
        let is_titled = |at: usize| self.places[at].title.to_lowercase() == lowercase;
        let above =
            |at: usize| std::iter::successors(self.places[at].parent, |&at| self.places[at].parent);
        with(&|at| self.places[at].id == typed)
            .or_else(|| with(&|at| is_titled(at) && !above(at).any(is_titled)))
            .ok_or_else(|| Refusal::UnknownPlace(typed.into()))
    }

    /// `tops`, each followed by the first `most` of its children if `is_open` says so of its row.
    pub fn rows(
        &self,
        tops: &[usize],
        by: Column,
        most: usize,
        is_open: impl Fn(&Row) -> bool,
    ) -> Vec<Row<'_>> {
        let stacked = |places: &[usize], depth: usize| {
            let mut places = places.to_vec();
            places.sort_by_cached_key(|&at| {
                let place = &self.places[at];
                let OpenCounts { anyone, guests, exposed, .. } = place.tally;
                let ties = if by == Column::Risk { [anyone, guests, exposed] } else { [0; 3] };
                (Reverse((by.of(&place.tally), ties)), place.title.to_lowercase())
            });
            places.into_iter().take(most).rev().map(move |at| (at, depth))
        };
        let (mut pending, mut rows) = (Vec::from_iter(stacked(tops, 0)), Vec::new());
        while let Some((at, depth)) = pending.pop() {
            let place = &self.places[at];
            let (is_source, folders) = (place.doc.is_none(), place.children.len());
            let row = Row {
                id: &place.id,
                title: &place.title,
                depth,
                is_source,
                folders,
                tally: place.tally,
                place: at,
            };
            if is_open(&row) {
                pending.extend(stacked(&place.children, depth + 1));
            }
            rows.push(row);
        }
        rows
    }

    /// `depth` levels of folders below `tops`, with at most `most` entries in each list.
    pub fn listing(&self, tops: &[usize], by: Column, depth: usize, most: usize) -> Listing<'_> {
        let places = self.rows(tops, by, most, |row| row.depth < depth);
        let mut grants = self.openings(tops);
        let widest = places.iter().filter(|row| row.depth < depth).map(|row| row.folders).max();
        let longest = [tops.len(), grants.len(), self.accounts.len(), widest.unwrap_or(0)];
        grants.truncate(most);
        Listing {
            total: self.total,
            places,
            grants,
            accounts: &self.accounts[..self.accounts.len().min(most)],
            truncated: longest.into_iter().any(|length| length > most),
            unknowns: &self.unknowns,
        }
    }
}
