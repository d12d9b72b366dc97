//! Reads grants and denies from the records, to name the one that is behind a finding.

use rustc_hash::FxHashMap;

use crate::model::{
    Doc, DocIx, Edit, Grant, Inherit, KnowledgeBase, Name, NamedRule, Origin, Principal, Rule,
};
use crate::view::World;

/// Rules nested or referred to more deeply are not opened, which bounds the recursion.
const DEEPEST: usize = 200;

/// Where a grant or a deny is written.
#[derive(Clone, Copy)]
pub enum Holder<'a> {
    Doc(DocIx, &'a Doc),
    Rule(&'a NamedRule),
}

/// The grant that does most to open a doc, by some measure.
#[derive(Clone, Copy)]
pub struct Culprit<'a> {
    pub grant: &'a Grant,
    pub holder: Holder<'a>,
    size: u32,
}

/// A principal, as a grant or a deny names it.
pub struct NamedPrincipal<'a> {
    pub who: &'a Principal,
    pub holder: Holder<'a>,
    pub origin: &'a Origin,
    /// It is a deny, or stands under `not`.
    pub excludes: bool,
    pub public: bool,
}

struct Weigher<'a, M> {
    world: &'a World,
    measure: M,
    named: FxHashMap<&'a Name, Option<Culprit<'a>>>,
}

/// By doc: the largest of its alternative grants, or the smallest of those that must all hold.
pub fn culprits<'a>(world: &'a World, measure: impl Fn(&Grant) -> u32) -> Vec<Option<Culprit<'a>>> {
    let mut weigher = Weigher { world, measure, named: FxHashMap::default() };
    world.snapshot.policy().fold_down(|at, above| weigher.doc(at, above.copied()))
}

/// Like [`culprits`], for a few docs: it weighs only those that are asked for, and their folders.
pub fn culprit_of<'a>(
    world: &'a World,
    measure: impl Fn(&Grant) -> u32,
) -> impl FnMut(DocIx) -> Option<Culprit<'a>> {
    let mut weigher = Weigher { world, measure, named: FxHashMap::default() };
    let (mut folders, mut climb) = (FxHashMap::default(), Vec::new());
    move |doc| {
        let mut above = None;
        for folder in world.snapshot.policy().lineage(doc).skip(1) {
            above = folders.get(&folder).copied();
            if above.is_some() {
                break;
            }
            climb.push(folder);
        }
        for folder in climb.drain(..).rev() {
            above = Some(*folders.entry(folder).or_insert(weigher.doc(folder, above)));
        }
        weigher.doc(doc, above)
    }
}

/// By doc: the grant that opens it to people outside the users table, if one does.
pub fn public(world: &World) -> Vec<Option<Culprit<'_>>> {
    culprits(world, |grant| grant.public.into())
}

/// Visits every principal of every grant and deny.
pub fn each_mention<'a>(kb: &'a KnowledgeBase, mut visit: impl FnMut(NamedPrincipal<'a>)) {
    let docs = (0..).zip(&kb.docs).map(|(at, doc)| Holder::Doc(DocIx(at), doc));
    for holder in docs.chain(kb.rules.iter().map(Holder::Rule)) {
        let of_grant = |grant: &'a Grant, excludes| NamedPrincipal {
            who: &grant.who,
            holder,
            origin: grant.origin.or(holder.origin()),
            excludes,
            public: grant.public,
        };
        let rule = match holder {
            Holder::Rule(named) => Some(&named.rule),
            Holder::Doc(_, doc) => {
                doc.access.allow.iter().flatten().for_each(|grant| visit(of_grant(grant, false)));
                for deny in &doc.access.deny {
                    let origin = deny.origin.or(&doc.origin);
                    visit(NamedPrincipal {
                        who: &deny.who,
                        holder,
                        origin,
                        excludes: true,
                        public: false,
                    });
                }
                doc.access.rule.as_deref()
            }
        };
        let mut pending = Vec::from_iter(rule.map(|rule| (rule, false)));
        while let Some((rule, excludes)) = pending.pop() {
            if let Rule::Grant(grant) = rule {
                visit(of_grant(grant, excludes));
            }
            let excludes = excludes != matches!(rule, Rule::Not(_));
            pending.extend(rule.parts().iter().map(|part| (part, excludes)));
        }
    }
}

impl Culprit<'_> {
    /// Exports often repeat a folder's grant on each file, so siblings with one grant are one cause.
    pub fn key(self) -> String {
        let who = &self.grant.who;
        match self.holder {
            Holder::Rule(named) => format!("{who} in rule {}", named.id),
            Holder::Doc(_, doc) => match &doc.parent {
                Some(parent) if !doc.container => format!("{who} within {parent}"),
                _ => format!("{who} on {}", doc.id),
            },
        }
    }

    /// Like [`Self::key`], but items in no folder are one cause too, by their source or file.
    pub fn broad_key(self) -> String {
        match self.holder {
            Holder::Doc(_, doc) if doc.parent.is_none() && !doc.container => {
                format!("{} across {}", self.grant.who, home_of(doc))
            }
            _ => self.key(),
        }
    }

    pub fn origin(self) -> Origin {
        self.grant.origin.or(self.holder.origin()).clone()
    }

    /// A grant in a named rule has no edit.
    pub fn revoke(self) -> Option<Edit> {
        let (_, doc) = self.holder.doc()?;
        Some(Edit::Revoke { doc: doc.id.clone(), who: self.grant.who.clone() })
    }
}

/// The doc's source, or else the file that describes it.
pub fn home_of(doc: &Doc) -> &str {
    doc.content.source.as_deref().or(doc.origin.file.as_deref()).unwrap_or("no source")
}

impl<'a> Holder<'a> {
    pub fn id(self) -> &'a Name {
        match self {
            Self::Doc(_, doc) => &doc.id,
            Self::Rule(named) => &named.id,
        }
    }

    pub fn label(self) -> &'a str {
        match self {
            Self::Doc(_, doc) => doc.label(),
            Self::Rule(named) => named.name.as_ref().unwrap_or(&named.id),
        }
    }

    pub fn origin(self) -> &'a Origin {
        match self {
            Self::Doc(_, doc) => &doc.origin,
            Self::Rule(named) => &named.origin,
        }
    }

    pub fn doc(self) -> Option<(DocIx, &'a Doc)> {
        match self {
            Self::Doc(at, doc) => Some((at, doc)),
            Self::Rule(_) => None,
        }
    }
}

impl<'a, M: Fn(&Grant) -> u32> Weigher<'a, M> {
    /// `above` is its parent's, if it has a parent.
    fn doc(&mut self, at: DocIx, above: Option<Option<Culprit<'a>>>) -> Option<Culprit<'a>> {
        if self.world.snapshot.policy().is_plain(at) {
            return above.flatten();
        }
        let doc = self.world.kb().doc(at);
        let (access, holder) = (&doc.access, Holder::Doc(at, doc));
        if let Some(rule) = &access.rule {
            return self.rule(rule, holder, 0);
        }
        let above = above.filter(|_| access.inherit != Inherit::Replace);
        let Some(allow) = &access.allow else { return above.flatten() };
        let own = widest(allow.iter().map(|grant| self.grant(grant, holder)));
        match (above, access.inherit) {
            (Some(above), Inherit::Restrict) => narrowest([above, own]),
            _ => widest([own, above.flatten()]),
        }
    }

    fn grant(&self, grant: &'a Grant, holder: Holder<'a>) -> Option<Culprit<'a>> {
        let is_live = grant.expires.is_none_or(|expires| self.world.now < expires);
        let size = if is_live { (self.measure)(grant) } else { 0 };
        (size > 0).then_some(Culprit { grant, holder, size })
    }

    fn rule(&mut self, rule: &'a Rule, holder: Holder<'a>, depth: usize) -> Option<Culprit<'a>> {
        let mut inner = |rule| self.rule(rule, holder, depth + 1);
        match rule {
            _ if depth > DEEPEST => None,
            Rule::Any(parts) => widest(parts.iter().map(inner)),
            Rule::All(parts) => {
                narrowest(parts.iter().filter(|part| !part.is_exclusion()).map(inner))
            }
            Rule::Noted { rule, .. } => inner(rule),
            Rule::Not(_) | Rule::Unknown(_) => None,
            Rule::Grant(grant) => self.grant(grant, holder),
            Rule::Ref(id) => {
                if let Some(&known) = self.named.get(id) {
                    return known;
                }
                let rules = &self.world.kb().rules;
                let named = &rules[rules.binary_search_by(|named| named.id.cmp(id)).ok()?];
                // A rule that refers back to itself finds this.
                self.named.insert(id, None);
                let culprit = self.rule(&named.rule, Holder::Rule(named), depth + 1);
                self.named.insert(id, culprit);
                culprit
            }
        }
    }
}

/// Of equals, the last.
fn widest<'a>(culprits: impl IntoIterator<Item = Option<Culprit<'a>>>) -> Option<Culprit<'a>> {
    culprits.into_iter().flatten().max_by_key(|culprit| culprit.size)
}

/// Of equals, the first.
fn narrowest<'a>(culprits: impl IntoIterator<Item = Option<Culprit<'a>>>) -> Option<Culprit<'a>> {
    culprits.into_iter().min_by_key(|culprit| culprit.map(|it| it.size)).flatten()
}
