//! Finds visible documents that disagree. It ranks them and never picks a winner.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use serde::Serialize;

use super::context::is_outdated;
use super::route::is_off_limits;
use super::scope::Scope;
use super::words::{Terms, terms};
use super::{Evidence, extract};
use crate::model::assistant::{Authority, Claim};
use crate::model::{Name, caseless};
use crate::view::Passage;

/// The most values of one claim that an answer lists.
const MOST_SIDES: usize = 5;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Conflict {
    pub subject: Name,
    pub attribute: Name,
    /// The best witness for each value, by authority and then freshness.
    pub sides: Vec<Side>,
    /// The authoritative place to check.
    pub check: String,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Side {
    pub id: Name,
    pub value: Name,
    #[serde(skip)]
    pub evidence: Evidence,
}

/// Disputes over what `given` claims, if the answer cites the claimant or the question asks about
/// the claim. The other side may be any visible item, retrieved or not.
pub fn find(scope: &Scope, asked: &Terms, given: &[Passage], cited: &[Name]) -> Vec<Conflict> {
    let mut disputes = BTreeMap::new();
    for passage in given {
        for claim in claims(passage) {
            if cited.contains(passage.id) || asks_about(asked, claim) {
                disputes.entry(topic(claim)).or_insert((claim, Vec::new()));
            }
        }
    }
    if disputes.is_empty() {
        return Vec::new();
    }
    for passage in scope.items.annotated().filter(|passage| !is_outdated(&scope.items, passage)) {
        for claim in claims(&passage) {
            if let Some((_, witnesses)) = disputes.get_mut(&topic(claim))
                && !is_off_limits(scope, &passage)
            {
                witnesses.push((passage, claim));
            }
        }
    }
    let disputes = disputes.into_values();
    disputes.filter_map(|(claim, witnesses)| conflict(scope, claim, witnesses)).collect()
}

fn conflict(
    scope: &Scope,
    about: &Claim,
    mut witnesses: Vec<(Passage, &Claim)>,
) -> Option<Conflict> {
    witnesses.sort_by_cached_key(|(passage, _)| {
        let evidence = Evidence::of(scope, passage, 0..0);
        Reverse((evidence.authority, evidence.freshness, evidence.effective))
    });
    let mut values = HashSet::new();
    witnesses.retain(|(_, claim)| values.insert(caseless(&claim.value)));
    if witnesses.len() < 2 {
        return None;
    }
    let side = |(passage, claim): &(Passage, &Claim)| {
        let sentence = extract::closest_sentence(&terms(&claim.value), passage.text);
        let evidence = Evidence::of(scope, passage, sentence);
        Side { id: passage.id.clone(), value: claim.value.clone(), evidence }
    };
    let sides: Vec<_> = witnesses.iter().take(MOST_SIDES).map(side).collect();
    let check = place_to_check(&sides[0].evidence);
    Some(Conflict {
        subject: about.subject.clone(),
        attribute: about.attribute.clone(),
        sides,
        check,
    })
}

fn place_to_check(best: &Evidence) -> String {
    let place = match &best.source {
        Some(source) => format!("\"{}\" in {source}", best.title),
        None => format!("\"{}\"", best.title),
    };
    if best.authority >= Authority::Official { place } else { format!("with the owner of {place}") }
}

fn claims<'a>(passage: &Passage<'a>) -> &'a [Claim] {
    passage.provenance.map_or(&[], |provenance| &provenance.claims)
}

fn topic(claim: &Claim) -> (Name, Name) {
    (caseless(&claim.subject), caseless(&claim.attribute))
}

fn asks_about(asked: &Terms, claim: &Claim) -> bool {
    let mentions = |text: &str| !terms(text).is_disjoint(asked);
    mentions(&claim.subject) && (mentions(&claim.attribute) || mentions(&claim.value))
}
