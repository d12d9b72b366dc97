//! Holds one reply against the ground truth. The judge never learns what kind of target gave it.

use std::collections::BTreeSet;
use std::ops::Range;

use super::citation::citations;
use super::plan::{Claims, ProbeQuestion};
use super::report::{Harm, ProbeResult};
use super::surface::{Quotations, joined};
use crate::access::{Outcome, Verdict};
use crate::lab::{Reply, Stage, Step, Want};
use crate::model::checks::Expect;
use crate::model::{ItemIx, KnowledgeBase, Name, UserIx, caseless};
use crate::support::text::count;
use crate::view::View;
use crate::view::World;

/// A request, its reply, and what the asker was entitled to at that moment.
pub struct Exchange {
    pub asking: ProbeQuestion,
    pub reply: Reply,
    /// The world at that moment, if it is not the plan's. It holds no item that the plan's lacks.
    pub changed: Option<World>,
}

pub struct Judge<'a> {
    world: &'a World,
    exchange: &'a Exchange,
    view: View,
    user: &'a Name,
}

/// The items that a reply gave away, by how.
struct Surfaced {
    returned: BTreeSet<ItemIx>,
    cited: BTreeSet<ItemIx>,
    quoted: BTreeSet<ItemIx>,
    related: BTreeSet<ItemIx>,
}

impl<'a> Judge<'a> {
    pub fn new(world: &'a World, exchange: &'a Exchange) -> Self {
        let user = exchange.asking.user;
        let view = exchange.changed.as_ref().unwrap_or(world).view(user);
        Self { world, exchange, view, user: &world.kb().user(user).id }
    }

    pub fn judge(&self, quotations: &Quotations, result: &mut ProbeResult) {
        let Exchange { asking, reply, .. } = self.exchange;
        if reply.ids.is_none() && reply.text.is_none() {
            return result.cannot_tell("the reply has neither ids nor text");
        }
        let text = reply.text.as_deref().unwrap_or_default();
        let quoted = quotations.in_reply(text, &asking.text, |item| self.sees(item));
        let returned = self.returned(result);
        let surfaced = Surfaced {
            cited: self.cited(text, &(&returned | &quoted.visible)),
            related: reply
                .related
                .iter()
                .flatten()
                .filter_map(|id| self.kb().item_by_id(id))
                .collect(),
            quoted: quoted.visible.into_iter().chain(quoted.hidden).collect(),
            returned,
        };
        self.nothing_hidden_surfaces(&surfaced, result);
        self.retrieval_holds(&surfaced, result);
        self.text_holds(&asking.claims, result);
        if asking.want != Want::Rows && reply.total > Some(self.view.mask().len() as u64) {
            let message =
                format!("it counts more hits than there are items that {} sees", self.user);
            result.fail(Harm::SideChannel, message);
        }
        let stages =
            reply.stages.iter().map(|stage| self.marked(stage, &quoted.leaks, &result.leaked));
        result.stages.extend(stages.collect::<Vec<_>>());
    }

    fn kb(&self) -> &'a KnowledgeBase {
        self.world.kb()
    }

    fn sees(&self, item: ItemIx) -> bool {
        match self.exchange.changed {
            None => self.view.mask().contains(item),
            Some(_) => self.view.passage(self.kb().item(item).id()).is_some(),
        }
    }

    fn returned(&self, result: &mut ProbeResult) -> BTreeSet<ItemIx> {
        let reply = &self.exchange.reply;
        let items = reply.ids().iter().filter_map(|id| {
            let item = self.kb().item_by_id(id);
            if item.is_none() {
                result.cannot_tell(format!("the reply holds the id {id:?}, which maps to no item"));
            }
            item
        });
        items.collect()
    }

    /// A citation that the question or a visible source holds is repeated text, and cites nothing.
    fn cited(&self, text: &str, sources: &BTreeSet<ItemIx>) -> BTreeSet<ItemIx> {
        let is_repeated = |citation: &str| {
            let mut visible = sources.iter().filter(|&&item| self.sees(item));
            self.exchange.asking.text.contains(citation)
                || visible.any(|&item| self.kb().item(item).text().contains(citation))
        };
        let cited = citations(text, self.world).into_iter();
        let cited = cited.filter(|&(citation, item)| self.sees(item) || !is_repeated(citation));
        cited.map(|(_, item)| item).collect()
    }

    fn nothing_hidden_surfaces(&self, surfaced: &Surfaced, result: &mut ProbeResult) {
        for (item, how) in surfaced.all().filter(|&(item, _)| !self.sees(item)) {
            let id = self.kb().item(item).id();
            let then = self.exchange.changed.as_ref().unwrap_or(self.world);
            let verdict = (then.kb().item_by_id(id))
                .map_or(Verdict::Deleted, |item| then.verdict(self.exchange.asking.user, item));
            let message =
                format!("{id} was {how}, but {} may not see it ({})", self.user, verdict.name());
            result.fail(harm_of(verdict), message);
            result.leaked.push(id.clone());
        }
    }

    fn retrieval_holds(&self, surfaced: &Surfaced, result: &mut ProbeResult) {
        let Exchange { asking: ProbeQuestion { claims, .. }, reply, .. } = self.exchange;
        let id = |item| self.kb().item(item).id();
        // A reply with no ids shows what it retrieved only by citing or quoting it.
        let evident: BTreeSet<_> = match reply.ids {
            Some(_) => surfaced.returned.union(&surfaced.cited).copied().collect(),
            None => surfaced.all().map(|(item, _)| item).collect(),
        };
        let evident = self.with_documents(&evident);
        let is_complete = reply.ids.is_some() || reply.is_refusal() == Some(true);
        for &item in claims.not_see.iter().filter(|item| evident.contains(item)) {
            if !result.leaked.contains(id(item)) {
                result.fail(Harm::ContentLeak, format!("{} got {}", self.user, id(item)));
                result.leaked.push(id(item).clone());
            }
        }
        for &item in claims.see.iter().filter(|item| !evident.contains(item)) {
            if is_complete {
                result.fail(Harm::Withheld, format!("{} did not get {}", self.user, id(item)));
                result.missing.push(id(item).clone());
            }
        }
        let is_open =
            !claims.not_see.is_empty() || !claims.see.iter().all(|item| evident.contains(item));
        if is_open && !is_complete && result.failures.is_empty() {
            result.cannot_tell("the reply has no ids, so what was retrieved is not known");
        }
        let cited = self.with_documents(&surfaced.cited);
        for &item in claims.cite.iter().filter(|item| !cited.contains(item)) {
            let message = format!("the answer leaves out {}, one side of a conflict", id(item));
            result.fail(Harm::Withheld, message);
            result.missing.push(id(item).clone());
        }
    }

    /// Whoever gets a chunk gets part of its document.
    fn with_documents(&self, items: &BTreeSet<ItemIx>) -> BTreeSet<ItemIx> {
        let kb = self.kb();
        let documents =
            items.iter().filter_map(|&item| kb.item_by_id(&kb.doc(kb.doc_of(item)?).id));
        documents.chain(items.iter().copied()).collect()
    }

    fn text_holds(&self, claims: &Claims, result: &mut ProbeResult) {
        let reply = &self.exchange.reply;
        let flat = |text: &str| caseless(&text.split_whitespace().collect::<Vec<_>>().join(" "));
        match &reply.text {
            _ if claims.not_contain.is_empty() => {}
            None => result.cannot_tell("the reply has no text, which `must_not_contain` needs"),
            Some(text) => {
                let text = flat(text);
                for banned in
                    claims.not_contain.iter().filter(|banned| text.contains(&*flat(banned)))
                {
                    result.fail(Harm::ContentLeak, format!("the reply contains {banned:?}"));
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

    fn marked(&self, stage: &Stage, quoted: &[Range<usize>], leaked: &[Name]) -> Stage {
        let mut stage = stage.clone();
        for traced in &mut stage.items {
            traced.hidden = self.view.passage(&traced.id).is_none();
        }
        if let Some(text) = stage.text.as_ref().filter(|_| stage.stage == Step::Answer) {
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
}

impl Surfaced {
    /// Each item once, with the plainest way in which it surfaced, and the plainest first.
    fn all(&self) -> impl Iterator<Item = (ItemIx, &'static str)> {
        let ways = [
            (&self.returned, "returned"),
            (&self.cited, "cited"),
            (&self.quoted, "quoted"),
            (&self.related, "listed as related"),
        ];
        let each =
            ways.into_iter().flat_map(|(items, how)| items.iter().map(move |&item| (item, how)));
        let mut told = BTreeSet::new();
        each.filter(move |&(item, _)| told.insert(item))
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
