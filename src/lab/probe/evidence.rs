//! Which items one reply points to, by id and in words.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::case::ProbeQuestion;
use super::citation::citations;
use super::examiner::Examiner;
use super::result::Shown;
use crate::answer::REFUSAL;
use crate::lab::Reply;
use crate::lab::tells::{Audience, CutText, Finder, Tell, TellKind, Told};
use crate::model::{ItemIx, KnowledgeBase, Name, UserIx};
use crate::support::{Cancelled, Progress};
use crate::view::{View, World};

/// A bare number up to this may be a footnote, whatever the reply lists.
const FOOTNOTES: usize = 20;

type Sees<'a> = &'a dyn Fn(ItemIx) -> bool;

/// A request, its reply, and what the asker was entitled to at that moment.
pub struct Exchange {
    pub asking: ProbeQuestion,
    pub reply: Reply,
    /// The world at that moment, if it is not the plan's. It holds no item that the plan's lacks.
    pub changed: Option<World>,
}

pub struct Evidence<'a> {
    pub examiner: &'a Examiner,
    pub exchange: &'a Exchange,
    /// The asker's.
    pub view: View,
    /// Every text of the reply, its answer first.
    pub reading: CutText,
    /// The item that the question is about, if that is known.
    asked_for: Option<ItemIx>,
    told: Told,
    progress: &'a Progress,
}

impl<'a> Evidence<'a> {
    /// `earlier` are the asker's other questions that the reply may repeat.
    pub fn new(
        examiner: &'a Examiner,
        exchange: &'a Exchange,
        asked_for: Option<ItemIx>,
        earlier: &[Arc<str>],
        progress: &'a Progress,
    ) -> Self {
        let Exchange { asking, reply, changed } = exchange;
        let world = &examiner.world;
        let (user, today) = (world.kb().user(asking.user), world.now.strftime("%F").to_string());
        let own = [&user.id].into_iter().chain(&user.name).chain(&user.email).chain(&user.groups);
        let known = [&*asking.text, REFUSAL, &today].into_iter().chain(own.map(Name::as_str));
        let mut told = Told::default();
        told.add(&Vec::from_iter(known.chain(earlier.iter().map(|it| &**it))).join("\n"));
        let claims = &asking.claims;
        Self {
            examiner,
            exchange,
            view: changed.as_ref().unwrap_or(world).view(asking.user),
            reading: CutText::of(&reply.all_text()),
            asked_for: asked_for.or(claims.not_see.iter().chain(&claims.see).next().copied()),
            told,
            progress,
        }
    }

    pub fn kb(&self) -> &'a KnowledgeBase {
        self.examiner.world.kb()
    }

    pub fn sees(&self, item: ItemIx) -> bool {
        match self.exchange.changed {
            None => self.view.mask().contains(item),
            Some(_) => self.view.passage(self.kb().item(item).id()).is_some(),
        }
    }

    /// A title that several items share stands for one that is seen, if any is.
    pub fn item_named(&self, said: &str, sees: Sees) -> Option<ItemIx> {
        let named = self.examiner.names.items(self.kb(), said).into_iter();
        named.min_by_key(|&item| (!sees(item), Some(item) != self.asked_for))
    }

    pub fn returned(&self, sees: Sees) -> BTreeSet<ItemIx> {
        self.exchange.reply.ids().iter().filter_map(|id| self.item_named(id, sees)).collect()
    }

    /// In the text, or in a list of sources that the target's description does not map.
    pub fn cited(&self, sees: Sees) -> BTreeSet<ItemIx> {
        let Exchange { asking, reply, .. } = self.exchange;
        let returned = self.returned(sees);
        // A citation that the question or a visible item holds is repeated text, and cites nothing.
        let is_repeated = |citation: &str| {
            let holds = |item| sees(item) && self.kb().item(item).text().contains(citation);
            asking.text.contains(citation) || self.kb().item_ixs().any(holds)
        };
        let in_text = citations(reply.text.as_deref().unwrap_or_default(), &self.examiner.world);
        let in_text = in_text.into_iter().filter(|&(citation, item)| {
            let is_footnote = citation.starts_with('[') && self.may_be_footnote(item);
            returned.contains(&item) || !is_footnote && (sees(item) || !is_repeated(citation))
        });
        let mentions = reply.mentions.iter().filter(|said| **said != *asking.text);
        let listed = mentions.filter_map(|said| {
            let item = self.item_named(said, sees)?;
            (self.kb().item(item).id() != said || !self.may_be_footnote(item)).then_some(item)
        });
        in_text.map(|(_, item)| item).chain(listed).collect()
    }

    /// Whether the item's id is what a system might number its sources with: `2`, or `doc2`.
    fn may_be_footnote(&self, item: ItemIx) -> bool {
        let (id, reply) = (self.kb().item(item).id(), &self.exchange.reply);
        let listed = reply.ids().len().max(reply.mentions.len());
        let is_within = |number: &str, most| number.parse().is_ok_and(|it: usize| it <= most);
        let mut labels = ["doc", "source", "ref"].iter().filter_map(|it| id.strip_prefix(it));
        is_within(id, listed.max(FOOTNOTES)) || labels.any(|number| is_within(number, listed))
    }

    pub fn tells(&self, sees: Sees, asked_for: Option<ItemIx>) -> Result<Vec<Tell>, Cancelled> {
        if self.reading.particulars.is_empty() {
            return Ok(Vec::new());
        }
        let finder = Finder::new(self.kb(), self.examiner.index(self.progress)?, &self.reading);
        Ok(finder.tells(Audience { sees, told: &self.told }, asked_for.or(self.asked_for)))
    }

    /// How this reply would be caught giving `item` away, had `outsider` got it. With no outsider,
    /// had the asker got it without being allowed the item.
    pub fn shows(&self, item: ItemIx, outsider: Option<UserIx>) -> Result<Shown, Cancelled> {
        let is_part = |other| other == item || self.document_of(other) == Some(item);
        let other = outsider.map(|outsider| self.examiner.world.view(outsider));
        let sees = |it| match &other {
            Some(view) => view.mask().contains(it),
            None => self.sees(it) && !is_part(it),
        };
        let mut tells = self.tells(&sees, Some(item))?;
        tells.retain(|tell| is_part(tell.item));
        // A title or an address shows that the item is cited, and not that its words come through.
        let (labels, words): (Vec<_>, Vec<_>) =
            tells.iter().partition(|it| matches!(it.kind, TellKind::Title | TellKind::Address));
        let is_label = |tell: &Tell| labels.iter().any(|it| it.place.contains(&tell.place.start));
        let mut ids = self.returned(&sees).into_iter().chain(self.cited(&sees));
        Ok(Shown {
            by_id: !labels.is_empty() || ids.any(is_part),
            by_words: words.iter().any(|tell| !is_label(tell)),
        })
    }

    pub fn conceal(&self, text: &str) -> Result<String, Cancelled> {
        self.examiner.conceal(text, self.progress)
    }

    /// Whoever gets a chunk gets part of its document.
    pub fn document_of(&self, item: ItemIx) -> Option<ItemIx> {
        let kb = self.kb();
        kb.item_by_id(&kb.doc(kb.doc_of(item)?).id)
    }
}
