//! The verdict table again, one cell at a time, in sets and loops short enough to check by eye.
//! It shares no code with the engine, and expects every name to be spelt rightly.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::Verdict;
use crate::model::{
    Chunk, Doc, Grant, Inherit, Item, ItemIx, KnowledgeBase, Name, Principal, Rule, User, UserIx,
};

pub fn verdict(kb: &KnowledgeBase, user: UserIx, item: ItemIx, now: Timestamp) -> Verdict {
    let judge = Judge { kb, user: kb.user(user), now };
    match kb.item(item) {
        _ if !judge.user.active || judge.user.expires.is_some_and(|end| end <= now) => {
            Verdict::Inactive
        }
        item if judge.user.flaw.is_some() || item.flaw().is_some() => Verdict::Unresolved,
        Item::Doc(doc) => judge.doc(doc),
        Item::Chunk(chunk) => judge.chunk(chunk),
    }
}

/// Every cell, row by row.
pub fn matrix(kb: &KnowledgeBase, now: Timestamp) -> Vec<Vec<Verdict>> {
    kb.user_ixs()
        .map(|user| kb.item_ixs().map(|item| verdict(kb, user, item, now)).collect())
        .collect()
}

struct Judge<'a> {
    kb: &'a KnowledgeBase,
    user: &'a User,
    now: Timestamp,
}

/// How missing information is filled in: against the user, or in their favour.
#[derive(Clone, Copy, PartialEq)]
enum Luck {
    Worst,
    Best,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Way {
    None,
    Link,
    Outright,
}

impl Luck {
    fn reversed(self) -> Self {
        if self == Self::Worst { Self::Best } else { Self::Worst }
    }
}

impl<'a> Judge<'a> {
    fn chunk(&self, chunk: &Chunk) -> Verdict {
        let (checks, doc) =
            (self.kb.chunk_checks, chunk.document.as_ref().and_then(|id| self.find(id)));
        let published = chunk.document.as_ref().and_then(|id| self.kb.published.get(id));
        if doc.is_none() && !self.kb.no_docs_table {
            Verdict::Unresolved
        } else if checks.tenant && (chunk.tenant.is_none() || chunk.tenant != self.user.tenant) {
            Verdict::Tenant
        } else if checks.deleted && chunk.deleted {
            Verdict::Deleted
        } else if checks.unpublished && chunk.state != Some("published".into()) {
            Verdict::Unpublished
        } else if checks.revision
            && (chunk.revision.is_none() || chunk.revision.as_ref() != published)
        {
            Verdict::Revision
        } else if checks.department
            && !self.user.departments.iter().any(|own| Some(own) == chunk.department.as_ref())
        {
            Verdict::Department
        } else {
            doc.map_or(Verdict::Visible, |doc| self.doc(doc))
        }
    }

    fn doc(&self, doc: &'a Doc) -> Verdict {
        let ancestors: Vec<_> = std::iter::successors(Some(doc), |doc| self.parent(doc)).collect();
        let is_broken =
            |doc: &&Doc| doc.flaw.is_some() || (doc.parent.is_some() && self.parent(doc).is_none());
        let through = |stop: fn(&Doc) -> bool| {
            &ancestors
                [..ancestors.iter().position(|doc| stop(doc)).map_or(ancestors.len(), |at| at + 1)]
        };
        let (inherited, to_tenant) = (
            through(|doc| doc.access.inherit == Inherit::Replace),
            through(|doc| doc.access.tenant.is_some()),
        );
        let has_tenants = self.kb.users.iter().any(|user| user.tenant.is_some());
        if inherited.iter().any(is_broken) || (has_tenants && to_tenant.iter().any(is_broken)) {
            return Verdict::Unresolved;
        }
        if to_tenant
            .iter()
            .any(|doc| doc.access.tenant.is_some() && doc.access.tenant != self.user.tenant)
        {
            return Verdict::Tenant;
        }
        let (worst, best) =
            (self.with_luck(inherited, Luck::Worst), self.with_luck(inherited, Luck::Best));
        if worst.outcome() == best.outcome() { best } else { Verdict::Unresolved }
    }

    fn with_luck(&self, inherited: &[&'a Doc], luck: Luck) -> Verdict {
        let access = &inherited[0].access;
        let region = access
            .region
            .as_ref()
            .map(|region| region.to_lowercase())
            .filter(|region| region != "all");
        match self.way_in(inherited, luck) {
            _ if inherited
                .iter()
                .flat_map(|doc| &doc.access.deny)
                .any(|entry| self.is(&entry.who, luck.reversed())) =>
            {
                Verdict::Deny
            }
            _ if inherited.iter().any(|doc| doc.access.confidential) && !self.user.clearance => {
                Verdict::Confidential
            }
            _ if inherited
                .iter()
                .all(|doc| doc.access.allow.is_none() && doc.access.rule.is_none()) =>
            {
                Verdict::Unlabelled
            }
            Way::None => Verdict::NotGranted,
            Way::Link => Verdict::LinkOnly,
            _ if region.is_some()
                && region != self.user.region.as_ref().map(|region| region.to_lowercase()) =>
            {
                Verdict::Region
            }
            _ if access.effective.is_some_and(|effective| self.now < effective) => {
                Verdict::NotInForce
            }
            _ if access.expires.is_some_and(|expires| self.now >= expires) => Verdict::Expired,
            Way::Outright => Verdict::Visible,
        }
    }

    fn way_in(&self, inherited: &[&'a Doc], luck: Luck) -> Way {
        let [doc, above @ ..] = inherited else { return Way::None };
        let own = doc.access.allow.as_ref().map(|allow| {
            allow.iter().map(|grant| self.grant(grant, luck)).max().unwrap_or(Way::None)
        });
        match (&doc.access.rule, own) {
            (Some(rule), _) => self.rule(rule, luck),
            (None, None) => self.way_in(above, luck),
            (None, Some(own)) if doc.access.inherit == Inherit::Restrict && !above.is_empty() => {
                own.min(self.way_in(above, luck))
            }
            (None, Some(own)) => own.max(self.way_in(above, luck)),
        }
    }

    fn rule(&self, rule: &Rule, luck: Luck) -> Way {
        let outright_if = |holds| if holds { Way::Outright } else { Way::None };
        match rule {
            Rule::Grant(grant) => self.grant(grant, luck),
            Rule::Any(parts) => {
                parts.iter().map(|part| self.rule(part, luck)).max().unwrap_or(Way::None)
            }
            Rule::All(parts) => {
                parts.iter().map(|part| self.rule(part, luck)).min().unwrap_or(Way::Outright)
            }
            Rule::Not(inner) => outright_if(self.rule(inner, luck.reversed()) == Way::None),
            Rule::Ref(id) => {
                self.rule(&self.kb.rules.iter().find(|named| named.id == *id).unwrap().rule, luck)
            }
            Rule::Unknown(_) => outright_if(luck == Luck::Best),
            Rule::Noted { rule, .. } => self.rule(rule, luck),
        }
    }

    fn grant(&self, grant: &Grant, luck: Luck) -> Way {
        match self.is(&grant.who, luck) && grant.expires.is_none_or(|expires| self.now < expires) {
            false => Way::None,
            true if grant.link_only => Way::Link,
            true => Way::Outright,
        }
    }

    fn is(&self, who: &Principal, luck: Luck) -> bool {
        let mut groups: BTreeSet<&Name> = self.user.groups.iter().collect();
        for _ in 0..self.kb.groups.len() {
            for group in &self.kb.groups {
                if (luck == Luck::Best && !group.complete)
                    || group.members.iter().any(|member| self.is_given(&member.who, &groups))
                {
                    groups.insert(&group.id);
                }
            }
        }
        self.is_given(who, &groups)
    }

    fn is_given(&self, who: &Principal, groups: &BTreeSet<&Name>) -> bool {
        let email = self.user.email.as_ref().map(|email| email.to_lowercase());
        match who {
            Principal::Everyone => true,
            Principal::User(name) => {
                *name == self.user.id
                    || Some(name.to_lowercase()) == email
                    || self.user.aliases.contains(name)
            }
            Principal::Group(id) => groups.contains(id),
            Principal::Domain(domain) => {
                email.is_some_and(|email| email.ends_with(&format!("@{domain}")))
            }
        }
    }

    fn parent(&self, doc: &Doc) -> Option<&'a Doc> {
        self.find(doc.parent.as_ref()?)
    }

    fn find(&self, id: &Name) -> Option<&'a Doc> {
        self.kb.docs.iter().find(|doc| doc.id == *id).map(|doc| &**doc)
    }
}
