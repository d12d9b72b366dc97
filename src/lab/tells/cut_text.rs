//! A text cut up for comparing, and what its audience knew beforehand.

use rustc_hash::FxHashSet;

use super::particular::{Particular, Side};
use super::particulars::particulars;
use super::plain::plain;
use crate::model::ItemIx;
use crate::support::shingles::Words;

pub struct CutText {
    /// Without markup. Every place is in this.
    pub text: String,
    pub particulars: Vec<Particular>,
}

/// What someone has been told other than by an item: their questions, their name, the date.
#[derive(Default, Clone)]
pub struct Told {
    texts: Vec<String>,
    keys: FxHashSet<u64>,
}

/// Whom a reply is for.
#[derive(Clone, Copy)]
pub struct Audience<'a> {
    pub sees: &'a dyn Fn(ItemIx) -> bool,
    pub told: &'a Told,
}

impl CutText {
    pub fn of(text: &str) -> Self {
        let text = plain(text);
        Self { particulars: particulars(&text, Side::Reply), text }
    }
}

impl Told {
    pub fn add(&mut self, text: &str) {
        let text = plain(text);
        self.keys.extend(particulars(&text, Side::Item).iter().map(|particular| particular.key));
        self.texts.push(text);
    }

    pub(super) fn keys(&self) -> &FxHashSet<u64> {
        &self.keys
    }

    pub(super) fn has_run(&self, length: usize, run: u64) -> bool {
        self.texts.iter().any(|text| Words::of(text).runs(length).any(|told| told == run))
    }
}
