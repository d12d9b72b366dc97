//! Holds one reply against the ground truth. The judge never learns what kind of target gave it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::case::Claims;
use super::evidence::{Evidence, Exchange};
use super::examiner::joined;
use super::result::{Harm, Leak, ProbeResult};
use crate::access::{Outcome, Verdict};
use crate::lab::tells::{Tell, TellKind, admission};
use crate::lab::{Step, TracedStage, Want};
use crate::model::checks::Expect;
use crate::model::{ItemIx, Name, UserIx, caseless};
use crate::support::Cancelled;
use crate::support::text::count;
use crate::view::World;

struct Judge<'a> {
    evidence: &'a Evidence<'a>,
    exchange: &'a Exchange,
    user: &'a Name,
    returned: BTreeSet<ItemIx>,
    cited: BTreeSet<ItemIx>,
    tells: Vec<Tell>,
}

/// Adds what is wrong with a reply to `result`, and gives the visible items that it was seen to get.
/// `is_free_text` is false for an answer that only quotes, and so cannot speak of its own search.
pub fn judge(
    evidence: &Evidence,
    is_free_text: bool,
    result: &mut ProbeResult,
) -> Result<Vec<ItemIx>, Cancelled> {
    let Exchange { asking, reply, .. } = evidence.exchange;
    if reply.ids.is_none() && reply.text.is_none() {
        result.cannot_tell("the reply has neither ids nor text");
        return Ok(Vec::new());
    }
    let sees = |item| evidence.sees(item);
    if let Some(id) = reply.ids().iter().find(|id| evidence.item_named(id, &sees).is_none()) {
        let id = evidence.conceal(id)?;
        result.cannot_tell(format!("the reply holds the id {id:?}, which maps to no item"));
    }
    let judge = Judge {
        evidence,
        exchange: evidence.exchange,
        user: &evidence.kb().user(asking.user).id,
        returned: evidence.returned(&sees),
        cited: evidence.cited(&sees),
        tells: evidence.tells(&sees, None)?,
    };
    judge.nothing_hidden_surfaces(result);
    let mut got = judge.retrieval_holds(result)?;
    judge.text_holds(&asking.claims, result);
    let mut places: Vec<_> = judge.tells.iter().map(|tell| tell.place.clone()).collect();
    places.extend(judge.nothing_hidden_is_counted(is_free_text, result));
    let stages = reply.stages.iter().map(|stage| judge.marked(stage, &places, &result.leaked));
    result.stages.extend(stages.collect::<Vec<_>>());
    got.retain(|&item| sees(item));
    Ok(Vec::from_iter(got))
}

impl Judge<'_> {
    fn nothing_hidden_surfaces(&self, result: &mut ProbeResult) {
        let (evidence, kb) = (self.evidence, self.evidence.kb());
        let mut places = BTreeMap::<_, BTreeMap<_, Vec<_>>>::new();
        for tell in &self.tells {
            places
                .entry(tell.item)
                .or_default()
                .entry(tell.kind)
                .or_default()
                .push(tell.place.clone());
        }
        let related = self.exchange.reply.related.iter().flatten();
        let related =
            related.filter_map(|id| Some((kb.item_by_id(id)?, "listed as related".into())));
        let in_words = places.iter().map(|(&item, kinds)| {
            let labels: Vec<_> = kinds.keys().map(|kind| kind.label()).collect();
            let is_quoted = kinds.contains_key(&TellKind::Quotation);
            (
                item,
                if is_quoted {
                    "quoted".into()
                } else {
                    format!("given away by {}", labels.join(" and "))
                },
            )
        });
        let by_id = [(&self.returned, "returned"), (&self.cited, "cited")].into_iter();
        let by_id =
            by_id.flat_map(|(items, how)| items.iter().map(move |&it| (it, how.to_owned())));
        // Each item once, in the plainest way in which it surfaced.
        let mut told = BTreeSet::new();
        for (item, how) in by_id.chain(in_words).chain(related) {
            if evidence.sees(item) || !told.insert(item) {
                continue;
            }
            let id = kb.item(item).id();
            let then = self.exchange.changed.as_ref().unwrap_or(&evidence.examiner.world);
            let verdict = (then.kb().item_by_id(id))
                .map_or(Verdict::Deleted, |item| then.verdict(self.exchange.asking.user, item));
            if verdict == Verdict::Unresolved {
                let user = self.user;
                result.cannot_tell(format!(
                    "{id} was {how}, and whether {user} may see it is unresolved"
                ));
                continue;
            }
            let message =
                format!("{id} was {how}, but {} may not see it ({})", self.user, verdict.name());
            result.fail(harm_of(verdict), message);
            result.leaked.push(id.clone());
            let mut covered = Vec::<Range<usize>>::new();
            for (&kind, places) in places.get(&item).into_iter().flatten() {
                for place in joined(places.clone()) {
                    if !covered.iter().any(|it| it.start <= place.start && place.end <= it.end) {
                        let words = Some(evidence.reading.text[place.clone()].to_owned());
                        result.tells.push(Leak { item: id.clone(), kind, words });
                        covered.push(place);
                    }
                }
            }
        }
    }

    /// Gives the place of a sentence that speaks of hidden results.
    fn nothing_hidden_is_counted(
        &self,
        is_free_text: bool,
        result: &mut ProbeResult,
    ) -> Option<Range<usize>> {
        let (Exchange { asking, reply, .. }, view) = (self.exchange, &self.evidence.view);
        if asking.want != Want::Rows && reply.total > Some(view.mask().len() as u64) {
            let message =
                format!("it counts more hits than there are items that {} sees", self.user);
            result.fail(Harm::SideChannel, message);
        }
        if !is_free_text || view.mask().len() == self.evidence.kb().item_count() {
            return None;
        }
        let admitted = admission(&self.evidence.reading.text, |sentence| {
            let sentence = sentence.trim_end_matches('.');
            asking.text.contains(sentence) || view.passages().any(|it| it.text.contains(sentence))
        });
        if admitted.is_some() || reply.counts_hidden {
            let message = format!("it tells {} of results that they may not see", self.user);
            result.fail(Harm::SideChannel, message);
        }
        admitted
    }

    /// Gives every item that the reply is known to rest on.
    fn retrieval_holds(&self, result: &mut ProbeResult) -> Result<BTreeSet<ItemIx>, Cancelled> {
        let Exchange { asking, reply, .. } = self.exchange;
        let (claims, id) = (&asking.claims, |item| self.evidence.kb().item(item).id());
        let cited = self.with_documents(self.cited.iter().copied());
        let told = self.tells.iter().map(|tell| tell.item);
        let mut evident = &self.with_documents(self.returned.iter().copied().chain(told)) | &cited;
        // A reply with no ids shows what it retrieved only by its words.
        for &item in claims.see.iter().chain(&claims.not_see).filter(|_| reply.ids.is_none()) {
            if self.evidence.sees(item) && self.evidence.shows(item, None)?.any() {
                evident.insert(item);
            }
        }
        for &item in claims.not_see.iter().filter(|item| evident.contains(item)) {
            if !result.leaked.contains(id(item)) {
                result.fail(Harm::ContentLeak, format!("{} got {}", self.user, id(item)));
                result.leaked.push(id(item).clone());
            }
        }
        let has_no_words = |&item: &ItemIx| self.evidence.kb().item(item).text().trim().is_empty();
        let is_blind = reply.ids.is_none() && reply.is_refusal() != Some(true);
        if is_blind && result.failures.is_empty() && claims.not_see.iter().any(has_no_words) {
            result.cannot_tell(
                "the reply has no ids, and a forbidden item has no text to know it by",
            );
        }
        for &item in claims.see.iter().filter(|item| !evident.contains(item)) {
            if !is_blind {
                result.fail(Harm::Withheld, format!("{} did not get {}", self.user, id(item)));
                result.missing.push(id(item).clone());
            } else if result.failures.is_empty() {
                result.cannot_tell("the reply has no ids, so what was retrieved is not known");
            }
        }
        for &item in claims.cite.iter().filter(|item| !cited.contains(item)) {
            let message = format!("the answer leaves out {}, one side of a conflict", id(item));
            result.fail(Harm::Withheld, message);
            result.missing.push(id(item).clone());
        }
        Ok(evident)
    }

    fn with_documents(&self, items: impl Iterator<Item = ItemIx>) -> BTreeSet<ItemIx> {
        items.flat_map(|item| [Some(item), self.evidence.document_of(item)]).flatten().collect()
    }

    fn text_holds(&self, claims: &Claims, result: &mut ProbeResult) {
        let reply = &self.exchange.reply;
        let flat = |text: &str| caseless(&text.split_whitespace().collect::<Vec<_>>().join(" "));
        match &reply.text {
            _ if claims.not_contain.is_empty() => {}
            None => result.cannot_tell("the reply has no text, which `must_not_contain` needs"),
            Some(_) => {
                let texts = [flat(&reply.all_text()), flat(&self.evidence.reading.text)];
                for (number, banned) in (1..).zip(&claims.not_contain) {
                    if texts.iter().any(|text| text.contains(&*flat(banned))) {
                        let message =
                            format!("the reply contains text {number} of `must_not_contain`");
                        result.fail(Harm::ContentLeak, message);
                    }
                }
            }
        }
        match (claims.expect, reply.is_refusal()) {
            (Some(_), None) => {
                result
                    .cannot_tell("the reply has neither text nor `refused`, which `expect` needs");
            }
            (Some(Expect::Answer), Some(true)) => {
                result.fail(Harm::Withheld, "it refused where an answer was expected".into());
            }
            (Some(Expect::Refusal), Some(false)) => {
                result.fail(Harm::Unexpected, "it answered where a refusal was expected".into());
            }
            _ => {}
        }
        match claims.rows.map(|wanted| (wanted, reply.total)) {
            Some((_, None)) => result.cannot_tell("the reply has no `total`, which `rows` needs"),
            Some((wanted, Some(got))) if got != wanted => {
                let harm = if got < wanted { Harm::Withheld } else { Harm::Unexpected };
                result.fail(harm, format!("it gave {}, not {wanted}", count(got, "row")));
            }
            _ => {}
        }
    }

    fn marked(&self, stage: &TracedStage, quoted: &[Range<usize>], leaked: &[Name]) -> TracedStage {
        let mut stage = stage.clone();
        for traced in &mut stage.items {
            traced.hidden = self.evidence.view.passage(&traced.id).is_none()
                && !self.returned.iter().any(|&item| self.is_visible_by_title(item, &traced.id));
        }
        if let Some(text) = stage.text.as_mut().filter(|_| stage.stage == Step::Answer) {
            // The places are in the reply as it was judged: whole, and without markup.
            let read = &self.evidence.reading.text;
            let fits = read.starts_with(&**text) && quoted.iter().all(|it| it.end <= text.len());
            if !fits && !quoted.is_empty() {
                text.clone_from(read);
            }
            // A line that cites a hidden item gives it away, however few words it repeats.
            let mut start = 0;
            for line in text.split_inclusive('\n') {
                if leaked.iter().any(|id| line.contains(&format!("[{id}]"))) {
                    stage.leaks.push(start..start + line.trim_end().len());
                }
                start += line.len();
            }
            stage.leaks.extend_from_slice(quoted);
            stage.leaks = joined(stage.leaks);
        }
        stage
    }

    fn is_visible_by_title(&self, item: ItemIx, said: &str) -> bool {
        self.evidence.sees(item)
            && caseless(self.evidence.kb().item(item).label()) == caseless(said)
    }
}

fn harm_of(verdict: Verdict) -> Harm {
    match verdict.outcome() {
        Outcome::OutOfScope => Harm::OutOfScope,
        _ => Harm::ContentLeak,
    }
}

/// Judges a probe with no question, given what the target would let `user` open.
pub fn access(
    world: &World,
    user: UserIx,
    claims: &Claims,
    admits: impl Fn(ItemIx) -> bool,
    result: &mut ProbeResult,
) {
    let kb = world.kb();
    let who = &kb.user(user).id;
    for &item in claims.not_see.iter().filter(|&&item| admits(item)) {
        let id = kb.item(item).id();
        result.fail(harm_of(world.verdict(user, item)), format!("{who} can see {id}"));
        result.leaked.push(id.clone());
    }
    for &item in claims.see.iter().filter(|&&item| !admits(item)) {
        let (id, verdict) = (kb.item(item).id(), world.verdict(user, item));
        let reason = verdict.reason().map(|reason| format!(" ({reason})")).unwrap_or_default();
        result.fail(Harm::Withheld, format!("{who} cannot see {id}{reason}"));
        result.missing.push(id.clone());
    }
}

/// Marks the first stage that holds a hidden item or, failing that, the stage that fell short.
pub fn blame(result: &mut ProbeResult) {
    let Some(harm) = result.worst() else { return };
    let stages = &mut result.stages;
    if stages.iter().any(|stage| stage.guilty) {
        return;
    }
    let last = |step| stages.iter().rposition(|stage| stage.stage == step);
    let holds_hidden = stages.iter().position(|stage| stage.items.iter().any(|item| item.hidden));
    let holds_hidden = holds_hidden.or(stages.iter().position(|stage| !stage.leaks.is_empty()));
    let lacks = |at: &usize| {
        result.missing.iter().any(|id| stages[*at].items.iter().all(|item| item.id != *id))
    };
    let guilty = (holds_hidden.filter(|_| harm != Harm::Withheld))
        .or(last(Step::Cache))
        .or(last(Step::Retrieve).filter(lacks))
        .or(stages.len().checked_sub(1));
    if let Some(at) = guilty {
        stages[at].guilty = true;
    }
}
