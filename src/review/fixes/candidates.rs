//! The changes worth trying. Each is one job for one person, and one that its source can express.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::scale::{Amount, Exposed, Scale};
use crate::model::{DocIx, Edit, Grant, Inherit, Name, Principal, Rule, UserIx};
use crate::review::Survey;
use crate::review::grants::{self, Culprit, Holder};
use crate::review::reach::{self, is_outsider};
use crate::review::survey::quoted;
use crate::sources::steps::{Change, can_be_granted, is_implied_group, opens_a_channel};
use crate::support::Cancelled;
use crate::support::text::count;

/// How many groups are tried as the narrower one.
const TRIED_GROUPS: usize = 6;

pub struct Candidate {
    pub title: String,
    pub edits: Vec<Edit>,
    /// The positions of the exposed items that it can change.
    pub touches: Vec<usize>,
    /// It removes no more than this score.
    pub bound: i64,
    pub instead: Option<Principal>,
    pub steps: &'static str,
}

/// What is changed, for whom, and where. The same grant on the files of one folder is one job.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    change: Change,
    who: Principal,
    place: Place,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    On(DocIx),
    Within(DocIx),
    /// Links on items that are in no folder, by their source.
    Loose(Name),
    Group(Name),
}

#[derive(Default)]
struct Gathered {
    docs: BTreeSet<DocIx>,
    /// The most people whom it takes each exposed item from, by that item's position.
    touches: BTreeMap<usize, u32>,
    members: BTreeSet<Principal>,
}

struct Finder<'a> {
    survey: &'a Survey<'a>,
    exposed: &'a [Exposed],
    sources: Vec<Option<&'a str>>,
    /// By doc: the highest one at or above it in which most items are exposed.
    dense: Vec<Option<DocIx>>,
    /// By doc: the nearest one at or above it that has grants of its own, if they reach it.
    granting: Vec<Option<DocIx>>,
    gathered: BTreeMap<Key, Gathered>,
    members: FxHashMap<Principal, FixedBitSet>,
}

/// The `most` with the highest bounds, in that order. `before` is by exposed item.
pub fn find(scale: &Scale, before: &[Amount], most: usize) -> Result<Vec<Candidate>, Cancelled> {
    let survey = scale.survey;
    let mut finder = Finder::new(survey, &scale.exposed);
    let widest = grants::culprits(survey.world, |it| {
        if it.link_only { 0 } else { survey.headcount(&it.who).active }
    });
    let mut granted = BTreeMap::<Name, Vec<usize>>::new();
    for (at, exposed) in scale.exposed.iter().enumerate() {
        let Some(doc) = survey.kb.doc_of(exposed.item) else { continue };
        let is_restricted = finder.restriction(at, doc, widest[doc.index()])?;
        for (holder, grant) in finder.grants_on(doc) {
            finder.removal(at, doc, (holder, grant), is_restricted);
            if let Principal::Group(group) = &grant.who {
                granted.entry(group.clone()).or_default().push(at);
            }
        }
    }
    finder.memberships(&granted);
    let bound = |gathered: &Gathered| -> i64 {
        let each = |(&at, &people): (&usize, &u32)| {
            before[at].score.min(i64::from(people) * scale.exposed[at].weight as i64)
        };
        gathered.touches.iter().map(each).sum()
    };
    let gathered = std::mem::take(&mut finder.gathered).into_iter();
    let mut ranked: Vec<_> =
        gathered.map(|(key, it)| (bound(&it), key, it)).filter(|it| it.0 > 0).collect();
    ranked.sort_by_key(|it| Reverse(it.0));
    let mut candidates = Vec::new();
    for (bound, key, gathered) in ranked {
        if candidates.len() < most {
            candidates.extend(finder.candidate(key, gathered, bound)?);
        }
    }
    Ok(candidates)
}

impl<'a> Finder<'a> {
    fn new(survey: &'a Survey<'a>, exposed: &'a [Exposed]) -> Self {
        let (kb, policy) = (survey.kb, survey.policy);
        // Two for each exposed item at or below a doc, less one for every item there.
        let (mut margin, mut order) = (vec![0_i64; kb.docs.len()], Vec::new());
        let items =
            kb.item_ixs().map(|item| (item, -1)).chain(exposed.iter().map(|it| (it.item, 2)));
        items.for_each(|(item, step)| {
            kb.doc_of(item).into_iter().for_each(|doc| margin[doc.index()] += step)
        });
        let granting = policy.fold_down(|doc, above: Option<&Option<DocIx>>| {
            order.push(doc);
            let access = &kb.doc(doc).access;
            let has_own = access.allow.is_some() || access.rule.is_some();
            has_own
                .then_some(doc)
                .or(above.copied().flatten().filter(|_| access.inherit != Inherit::Replace))
        });
        for &doc in order.iter().rev() {
            if let Some(parent) = policy.lineage(doc).nth(1) {
                margin[parent.index()] += margin[doc.index()];
            }
        }
        let dense = policy.fold_down(|doc, above: Option<&Option<DocIx>>| {
            above.copied().flatten().or((margin[doc.index()] > 0).then_some(doc))
        });
        let (gathered, members) = Default::default();
        Self { survey, exposed, sources: survey.sources(), dense, granting, gathered, members }
    }

    /// The live grants that it has or inherits, with their holders. Named rules have no edits.
    fn grants_on(&self, doc: DocIx) -> Vec<(DocIx, &'a Grant)> {
        let (kb, mut found, mut next) = (self.survey.kb, Vec::new(), self.granting[doc.index()]);
        while let Some(holder) = next {
            let access = &kb.doc(holder).access;
            let mut pending = Vec::from_iter(access.rule.as_deref());
            while let Some(rule) = pending.pop() {
                match rule {
                    Rule::Grant(grant) => found.push((holder, grant)),
                    Rule::Not(_) => {}
                    rule => pending.extend(rule.parts()),
                }
            }
            let inherits = access.rule.is_none() && access.inherit != Inherit::Replace;
            found.extend(
                access
                    .allow
                    .iter()
                    .flatten()
                    .filter(|_| access.rule.is_none())
                    .map(|it| (holder, it)),
            );
            let parent = self.survey.policy.lineage(holder).nth(1).filter(|_| inherits);
            next = parent.and_then(|parent| self.granting[parent.index()]);
        }
        found.retain(|(_, grant)| grant.expires.is_none_or(|end| self.survey.now < end));
        found
    }

    /// An item that is too widely read because of where it lies is narrowed by itself, so that the
    /// ordinary items around it stay open. Returns whether that can be done.
    fn restriction(
        &mut self,
        at: usize,
        doc: DocIx,
        widest: Option<Culprit>,
    ) -> Result<bool, Cancelled> {
        let is_from_afar = |culprit: &Culprit| match culprit.holder {
            Holder::Rule(_) => true,
            Holder::Doc(holder, _) => holder != doc && self.dense[holder.index()].is_none(),
        };
        let can = self.exposed[at].objection.too_wide
            && Change::Restrict.steps(self.sources[doc.index()]).is_some();
        let Some(widest) = widest.filter(|it| can && is_from_afar(it)) else { return Ok(false) };
        let Some(who) = self.narrower(at, doc, &widest.grant.who)? else { return Ok(false) };
        let is_inherited = widest.holder.doc().is_some();
        let target = self.dense[doc.index()].filter(|_| is_inherited).unwrap_or(doc);
        let key = Key { change: Change::Restrict, who, place: self.place_of(target) };
        let gathered = self.gathered.entry(key).or_default();
        gathered.docs.insert(target);
        gathered.touches.insert(at, u32::MAX);
        Ok(true)
    }

    fn removal(
        &mut self,
        at: usize,
        doc: DocIx,
        (holder, grant): (DocIx, &Grant),
        is_restricted: bool,
    ) {
        let Some(change) = Change::removing(grant) else { return };
        let (kb, heads) = (self.survey.kb, self.survey.headcount(&grant.who));
        let is_sweeping = holder != doc && self.dense[holder.index()].is_none();
        if is_restricted
            && is_sweeping
            && change == Change::RemoveGrant
            && heads.active > heads.outsiders
        {
            return;
        }
        // An export that repeats a folder's grant on all that lies in it has one grant to remove.
        let repeats = |&above: &DocIx| {
            let mut allow = kb.doc(above).access.allow.iter().flatten();
            self.dense[above.index()].is_some()
                && allow.any(|it| it.who == grant.who && Change::removing(it) == Some(change))
        };
        let repeating: Vec<_> =
            self.survey.policy.lineage(holder).skip(1).take_while(repeats).collect();
        let top = repeating.last().copied().unwrap_or(holder);
        let place = match self.place_of(top) {
            Place::On(top) if change == Change::RemoveLink && !kb.doc(top).container => {
                Place::Loose(grants::home_of(kb.doc(top)).into())
            }
            place => place,
        };
        let objection = self.exposed[at].objection;
        let is_objected = objection.too_wide || (objection.links && grant.link_only);
        let people = if is_objected { heads.active } else { heads.outsiders };
        let people = people + if grant.public { self.survey.everyone.active } else { 0 };
        let gathered =
            self.gathered.entry(Key { change, who: grant.who.clone(), place }).or_default();
        gathered.docs.extend(repeating.into_iter().chain([holder]));
        let most = gathered.touches.entry(at).or_default();
        *most = people.max(*most);
    }

    /// Outsiders in a group of employees, and a wide group nested in one that needs the items.
    fn memberships(&mut self, granted: &BTreeMap<Name, Vec<usize>>) {
        let (survey, exposed) = (self.survey, self.exposed);
        let mut add = |group: &Name,
                       who: Principal,
                       member: Principal,
                       touches: Vec<usize>,
                       people: u32| {
            if touches.is_empty() || is_implied_group(group) {
                return;
            }
            let key = Key { change: Change::RemoveMember, who, place: Place::Group(group.clone()) };
            let gathered = self.gathered.entry(key).or_default();
            gathered.members.insert(member);
            touches.into_iter().for_each(|at| *gathered.touches.entry(at).or_default() += people);
        };
        let is_at_fault = |&user: &UserIx| {
            is_outsider(survey.kb.user(user)) && survey.seen[user.index()].risk() > 0
        };
        for user in survey.kb.user_ixs().filter(is_at_fault) {
            let reached =
                survey.policy.groups_of(user).into_iter().filter_map(|it| granted.get(it));
            let touches = Vec::from_iter(BTreeSet::from_iter(reached.flatten().copied()));
            for group in survey.policy.direct_groups_of(user) {
                let heads = survey.headcount(&Principal::Group(group.clone()));
                if heads.active > heads.outsiders {
                    let member = Principal::User(survey.kb.user(user).id.clone());
                    add(group, Principal::Everyone, member, touches.clone(), 1);
                }
            }
        }
        for group in &survey.kb.groups {
            let Some(touches) = granted.get(&group.id) else { continue };
            let needs = BTreeSet::from_iter(touches.iter().map(|&at| exposed[at].objection.need));
            let is_needer =
                |id: &Name| needs.iter().any(|&rule| survey.need.groups(rule).contains(id));
            for member in group.members.iter().filter(|_| is_needer(&group.id)) {
                if let Principal::Group(inner) = &member.who
                    && !is_needer(inner)
                {
                    let people = survey.headcount(&member.who).active;
                    add(&group.id, member.who.clone(), member.who.clone(), touches.clone(), people);
                }
            }
        }
    }

    fn place_of(&self, doc: DocIx) -> Place {
        let parent = self.survey.policy.lineage(doc).nth(1);
        parent.filter(|_| !self.survey.kb.doc(doc).container).map_or(Place::On(doc), Place::Within)
    }

    /// The likeliest group that needs the item, or else its owner, if `wide` takes in all of them.
    /// So granting it in place of `wide` lets nobody new in.
    fn narrower(
        &mut self,
        at: usize,
        doc: DocIx,
        wide: &Principal,
    ) -> Result<Option<Principal>, Cancelled> {
        let survey = self.survey;
        let source = self.sources[doc.index()];
        let groups = survey
            .need
            .groups(self.exposed[at].objection.need)
            .iter()
            .filter(|id| can_be_granted(id, source))
            .cloned()
            .map(Principal::Group);
        let is_small = |who: &Principal| {
            let heads = survey.headcount(who);
            who != wide
                && heads.outsiders == 0
                && (1..=survey.need.most_needers()).contains(&heads.active)
        };
        let owner =
            survey.policy.lineage(doc).find_map(|it| survey.kb.doc(it).content.owner.clone());
        let owner = owner.map(Principal::User).filter(is_small);
        for who in groups.filter(is_small).take(TRIED_GROUPS).chain(owner) {
            for one in [&who, wide] {
                if !self.members.contains_key(one) {
                    self.members
                        .insert(one.clone(), reach::members(survey.world, one, survey.progress)?);
                }
            }
            if self.members[&who].is_subset(&self.members[wide]) {
                return Ok(Some(who));
            }
        }
        Ok(None)
    }

    /// Whom to grant in place of `wide`, unless those who need the item have a grant already.
    fn replacement(&mut self, at: usize, wide: &Principal) -> Result<Option<Principal>, Cancelled> {
        let Exposed { item, objection, .. } = self.exposed[at];
        let Some(doc) = self.survey.kb.doc_of(item).filter(|_| objection.too_wide) else {
            return Ok(None);
        };
        let Some(who) = self.narrower(at, doc, wide)? else { return Ok(None) };
        let needers = self.survey.need.groups(objection.need);
        let serves = |(_, grant): &(DocIx, &Grant)| match &grant.who {
            other if other == wide || grant.link_only => false,
            Principal::Group(id) if needers.contains(id) => true,
            other => {
                *other == who
                    || (matches!(who, Principal::User(_)) && matches!(other, Principal::User(_)))
            }
        };
        Ok((!self.grants_on(doc).iter().any(serves)).then_some(who))
    }

    fn candidate(
        &mut self,
        key: Key,
        gathered: Gathered,
        bound: i64,
    ) -> Result<Option<Candidate>, Cancelled> {
        let (survey, kb) = (self.survey, self.survey.kb);
        let Gathered { docs, touches, members } = gathered;
        let touches: Vec<_> = touches.into_keys().collect();
        let source =
            kb.doc_of(self.exposed[touches[0]].item).and_then(|doc| self.sources[doc.index()]);
        let Some(steps) = key.change.steps(source) else { return Ok(None) };
        let name = survey.name_principal(&key.who);
        let place = match (&key.place, docs.first()) {
            (Place::Group(id), _) => survey.name_principal(&Principal::Group(id.clone())),
            (Place::On(doc), _) => self.title(*doc),
            (_, Some(&only)) if docs.len() == 1 => self.title(only),
            (Place::Within(folder), _) => {
                format!("{} in {}", count(docs.len(), "item"), self.title(*folder))
            }
            (Place::Loose(_), _) => count(docs.len(), "item"),
        };
        let (mut edits, mut instead) = (IndexSet::<(bool, DocIx, Principal)>::new(), None);
        let own_grants =
            |doc: DocIx| kb.doc(doc).access.allow.iter().flatten().filter(|it| it.who == key.who);
        let is_channel = docs.iter().any(|&doc| own_grants(doc).any(opens_a_channel));
        let title = match (key.change, &key.place) {
            (Change::RemoveMember, Place::Group(group)) => {
                let who = match members.first() {
                    Some(only) if members.len() == 1 => survey.name_principal(only),
                    _ => count(members.len(), "outsider"),
                };
                let edits = members
                    .into_iter()
                    .map(|member| Edit::RemoveMember { group: group.clone(), member })
                    .collect();
                return Ok(Some(Candidate {
                    title: format!("Remove {who} from {place}"),
                    edits,
                    touches,
                    bound,
                    instead,
                    steps,
                }));
            }
            (Change::Restrict, _) => {
                let edits = docs
                    .iter()
                    .map(|&doc| Edit::Restrict {
                        doc: kb.doc(doc).id.clone(),
                        who: key.who.clone(),
                    })
                    .collect();
                let title = format!("Restrict {place} to {name}");
                return Ok(Some(Candidate {
                    title,
                    edits,
                    touches,
                    bound,
                    instead: Some(key.who.clone()),
                    steps,
                }));
            }
            (Change::RemoveLink, _) if key.who == Principal::Everyone => {
                format!("Switch off the open link on {place}")
            }
            (Change::RemoveLink, _) => format!("Switch off the link for {name} on {place}"),
            _ if is_channel => format!("Make {place} private"),
            _ => format!("Revoke the grant to {name} on {place}"),
        };
        if !is_channel
            && docs.iter().any(|&doc| {
                own_grants(doc).any(|it| !it.link_only && Change::removing(it) == Some(key.change))
            })
        {
            instead = self.replacement(touches[0], &key.who)?;
        }
        for &doc in &docs {
            edits.insert((false, doc, key.who.clone()));
            // Revoking takes every grant to them, so an ordinary one beside a link is given back.
            let is_plain = |it: &Grant| !it.link_only && !it.public && it.expires.is_none();
            let kept = (key.change == Change::RemoveLink && own_grants(doc).any(is_plain))
                .then(|| key.who.clone());
            let granted = kept.or(instead.clone()).filter(|_| kb.doc(doc).access.rule.is_none());
            edits.extend(granted.map(|who| (true, doc, who)));
        }
        let edit = |(grants, doc, who): (bool, DocIx, Principal)| {
            let doc = kb.doc(doc).id.clone();
            if grants { Edit::Grant { doc, who } } else { Edit::Revoke { doc, who } }
        };
        let title = match &instead {
            Some(who) => format!("{title}, and grant {} instead", survey.name_principal(who)),
            None => title,
        };
        Ok(Some(Candidate {
            title,
            edits: edits.into_iter().map(edit).collect(),
            touches,
            bound,
            instead,
            steps,
        }))
    }

    fn title(&self, doc: DocIx) -> String {
        let (kb, doc) = (self.survey.kb, self.survey.kb.doc(doc));
        quoted(
            kb.item_by_id(&doc.id).map_or(doc.label(), |item| self.survey.classes.title(kb, item)),
        )
    }
}
