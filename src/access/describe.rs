//! Words for the grants and denies that decide one cell, with the path from the person to each.

use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cause::{Cause, Step};
use super::graph::Bounds;
use super::people::{GroupIx, Member};
use super::range::{Level, Range};
use super::rules::{Admits, Sense, position};
use super::{Policy, Sweep, Verdict};
use crate::model::{
    Doc, DocIx, Grant, Inherit, Mention, Name, Origin, Principal, Rule, UserIx, time,
};
use crate::support::text::some_of;

/// Named rules deeper than this are cited and not opened, which bounds the recursion.
const DEEPEST_REFERENCE: usize = 24;
/// How many of the grants that would have matched a message lists.
const LISTED_GRANTS: usize = 6;

pub struct Describer<'a> {
    policy: &'a Policy,
    /// Loaded with this user alone.
    sweep: &'a Sweep<'a>,
    user: UserIx,
    doc: DocIx,
    now: Timestamp,
    /// For each of the user's groups, the member through which they are first reached.
    reached: FxHashMap<GroupIx, (Member, &'a Origin)>,
    opened: FxHashSet<&'a Name>,
}

/// Where in the rules the description has got to.
#[derive(Clone, Copy)]
struct Place<'a> {
    doc: &'a Doc,
    origin: &'a Origin,
    note: Option<&'a str>,
    sense: Sense,
    depth: usize,
}

/// What is gathered for one row of the verdict table.
struct Findings {
    row: Verdict,
    causes: Vec<Cause>,
    /// Principals that are granted and that the user is not.
    wanted: Vec<String>,
}

impl<'a> Describer<'a> {
    pub fn new(
        policy: &'a Policy,
        sweep: &'a Sweep<'a>,
        user: UserIx,
        doc: DocIx,
        now: Timestamp,
    ) -> Self {
        let reached = policy.people.reach(&policy.kb, user);
        Self { policy, sweep, user, doc, now, reached, opened: FxHashSet::default() }
    }

    /// The deny entries that match (`Deny`), or that may (`Unresolved`).
    pub fn denies(&self, row: Verdict) -> Vec<Cause> {
        let entries = restricting(self.policy, self.doc)
            .flat_map(|doc| doc.access.deny.iter().map(move |entry| (doc, entry)));
        let describe = |(doc, entry): (&Doc, &Mention)| {
            let (origin, name) = (entry.origin.or(&doc.origin), self.name_of(&entry.who));
            let cause = match (row, self.matches(&entry.who, Sense::Excluding)) {
                (Verdict::Deny, (true, _)) => {
                    let cause =
                        Cause::new(row, format!("{} denies {name}.", self.holder(doc)), origin);
                    Cause {
                        path: self.path_to(&entry.who),
                        ..cause.remedy(format!("Lift the deny of {name} on {}.", doc.id))
                    }
                }
                (Verdict::Unresolved, (false, true)) => {
                    incomplete(format!("{} denies {name}", self.holder(doc)), origin)
                }
                _ => return None,
            };
            Some(cause.on(doc))
        };
        entries.filter_map(describe).collect()
    }

    /// The grants that bear on `row`: those that admit (`Visible`), admit by link (`LinkOnly`),
    /// fail (`NotGranted`) or are in doubt (`Unresolved`).
    pub fn grants(&mut self, row: Verdict) -> Vec<Cause> {
        self.opened.clear();
        let mut causes = Vec::new();
        for at in self.policy.lineage(self.doc) {
            let in_effect = self.policy.flows[at.index()].grants;
            if !in_effect.is_some_and(|admits| self.range_of(admits).bears_on(row)) {
                break;
            }
            let doc = self.policy.kb.doc(at);
            causes.extend(self.own_grants(doc, row));
            if doc.access.rule.is_some() || doc.access.inherit == Inherit::Replace {
                break;
            }
        }
        if row == Verdict::NotGranted && causes.is_empty() {
            let doc = self.policy.kb.doc(self.doc);
            let text =
                format!("{} is restricted to the readers of a parent that has no rules.", doc.id);
            causes.push(
                Cause::new(row, text, &doc.origin).on(doc).remedy("Give the parent an allow."),
            );
        }
        causes
    }

    fn own_grants(&mut self, doc: &'a Doc, row: Verdict) -> Vec<Cause> {
        let place =
            Place { doc, origin: &doc.origin, note: None, sense: Sense::Admitting, depth: 0 };
        let mut findings = Findings { row, causes: Vec::new(), wanted: Vec::new() };
        let own = match (&doc.access.rule, &doc.access.allow) {
            (Some(rule), _) => self.range(rule, Sense::Admitting),
            (None, Some(allow)) => {
                Range::any(allow.iter().map(|grant| self.grant_range(grant, Sense::Admitting)))
            }
            (None, None) => return Vec::new(),
        };
        if !own.bears_on(row) {
            return Vec::new();
        }
        match &doc.access.rule {
            Some(rule) => self.visit(rule, place, &mut findings),
            None => doc
                .access
                .allow
                .iter()
                .flatten()
                .for_each(|grant| self.visit_grant(grant, place, &mut findings)),
        }
        if row == Verdict::NotGranted && (findings.causes.is_empty() || !findings.wanted.is_empty())
        {
            findings.causes.push(self.ungranted(place, &findings.wanted));
        }
        if findings.causes.is_empty() {
            let text =
                format!("{} has a rule that decides this without naming anyone.", self.holder(doc));
            findings.causes.push(Cause::new(row, text, &doc.origin));
        }
        findings.causes.into_iter().map(|cause| cause.on(doc)).collect()
    }

    fn ungranted(&self, place: Place, wanted: &[String]) -> Cause {
        let (doc, who) = (place.doc, self.policy.kb.user(self.user).label());
        let holder = noted(self.holder(doc), place.note);
        let text = match wanted {
            [] => format!("{holder} admits nobody."),
            _ => format!(
                "{holder} admits {}, which does not include {who}.",
                some_of(wanted, LISTED_GRANTS)
            ),
        };
        let remedy = match self.policy.kb.how_to_grant {
            Some(advise) => advise(&doc.id, who),
            // The source's own words may place the rule on a space or a parent.
            None if place.note.is_some() => format!("Add {who} to that list, or to a group on it."),
            None => format!("Allow {who} on {}, or add them to a group that it admits.", doc.id),
        };
        Cause::new(Verdict::NotGranted, text, place.origin).remedy(remedy)
    }

    /// Visits a part that is a condition of its own, so that its list is not merged with another's.
    fn visit_apart(&mut self, rule: &'a Rule, place: Place<'a>, findings: &mut Findings) {
        let outer = std::mem::take(&mut findings.wanted);
        self.visit(rule, place, findings);
        let wanted = std::mem::replace(&mut findings.wanted, outer);
        if !wanted.is_empty() {
            findings.causes.push(self.ungranted(place, &wanted));
        }
    }

    fn visit(&mut self, rule: &'a Rule, place: Place<'a>, findings: &mut Findings) {
        if !self.range(rule, place.sense).bears_on(findings.row_in(place.sense)) {
            return;
        }
        match rule {
            Rule::Grant(grant) => self.visit_grant(grant, place, findings),
            Rule::Any(parts) => parts.iter().for_each(|part| self.visit(part, place, findings)),
            Rule::All(parts) => {
                parts.iter().for_each(|part| self.visit_apart(part, place, findings))
            }
            Rule::Not(inner) => {
                self.visit(inner, Place { sense: place.sense.opposite(), ..place }, findings)
            }
            Rule::Noted { note, rule } => {
                self.visit_apart(rule, Place { note: Some(note), ..place }, findings)
            }
            Rule::Unknown(why) => {
                let text = format!("Who may read {} is not known: {why}.", place.doc.id);
                findings.causes.push(
                    Cause::new(findings.row, text, place.origin)
                        .remedy("Supply the missing permissions."),
                );
            }
            Rule::Ref(id) => {
                let Some(named) = position(&self.policy.kb, id).map(|at| &self.policy.kb.rules[at])
                else {
                    return;
                };
                if place.depth == DEEPEST_REFERENCE {
                    findings.causes.push(Cause::new(
                        findings.row,
                        format!("The rule {id} decides this."),
                        &named.origin,
                    ));
                } else if self.opened.insert(id) {
                    let note = named.name.as_deref().or(place.note);
                    self.visit_apart(
                        &named.rule,
                        Place { origin: &named.origin, note, depth: place.depth + 1, ..place },
                        findings,
                    );
                }
            }
        }
    }

    fn visit_grant(&self, grant: &Grant, place: Place, findings: &mut Findings) {
        let row = findings.row;
        if !self.grant_range(grant, place.sense).bears_on(findings.row_in(place.sense)) {
            return;
        }
        let name = noted(self.name_of(&grant.who), grant.note.as_deref());
        let (holder, origin) =
            (noted(self.holder(place.doc), place.note), grant.origin.or(place.origin));
        let (is_named, who) =
            (self.matches(&grant.who, place.sense).0, self.policy.kb.user(self.user).label());
        let until = grant
            .expires
            .map(|end| format!(" until {}", time::show_expiry(end)))
            .unwrap_or_default();
        let cause = |text: String| Cause::new(row, text, origin);
        let cause = match (row, place.sense) {
            (Verdict::Unresolved, _) => incomplete(format!("{holder} names {name}"), origin),
            (Verdict::NotGranted, Sense::Excluding) => cause(format!("{holder} excludes {name}."))
                .remedy(format!("Take {who} out of that exclusion.")),
            (Verdict::NotGranted, Sense::Admitting) if is_named => {
                cause(format!("{holder} admitted {name}{until}; that grant has expired."))
                    .remedy("Renew the grant.")
            }
            (Verdict::NotGranted, Sense::Admitting) => {
                let is_live = grant.expires.is_none_or(|end| self.now < end);
                let how = if grant.link_only { " by link" } else { "" };
                return findings.wanted.extend(is_live.then(|| name + how));
            }
            (Verdict::LinkOnly, Sense::Excluding) => return,
            (_, Sense::Excluding) => {
                cause(format!("{holder} excludes {name}, which does not apply to {who}."))
            }
            (Verdict::LinkOnly, _) => {
                cause(format!("{holder} is open to {name} by link only{until}."))
                    .remedy(format!("Allow {who} on {} without a link.", place.doc.id))
            }
            _ => cause(format!("{holder} allows {name}{until}.")),
        };
        findings.causes.push(Cause {
            path: if is_named { self.path_to(&grant.who) } else { Vec::new() },
            ..cause
        });
    }

    fn range(&self, rule: &Rule, sense: Sense) -> Range {
        match rule {
            Rule::Grant(grant) => self.grant_range(grant, sense),
            Rule::Any(parts) => Range::any(parts.iter().map(|part| self.range(part, sense))),
            Rule::All(parts) => Range::all(parts.iter().map(|part| self.range(part, sense))),
            Rule::Not(inner) => self.range(inner, sense.opposite()).not(),
            Rule::Ref(id) => self.range_of(
                self.policy
                    .named
                    .get(&(id.clone(), sense))
                    .map_or(Admits::NOBODY, |named| named.admits),
            ),
            Rule::Unknown(_) => Range { worst: Level::Out, best: Level::In },
            Rule::Noted { rule, .. } => self.range(rule, sense),
        }
    }

    fn grant_range(&self, grant: &Grant, sense: Sense) -> Range {
        let (surely, possibly) = self.matches(&grant.who, sense);
        let is_live = grant.expires.is_none_or(|expires| self.now < expires);
        let level =
            |matches: bool| Level::of(matches && is_live && !grant.link_only, matches && is_live);
        Range { worst: level(surely), best: level(possibly) }
    }

    fn range_of(&self, admits: Admits) -> Range {
        let (outright, by_link) = (self.holds(admits.outright), self.holds(admits.by_link));
        Range { worst: Level::of(outright.0, by_link.0), best: Level::of(outright.1, by_link.1) }
    }

    /// Whether the user surely, and whether they possibly, is `who`.
    fn matches(&self, who: &Principal, sense: Sense) -> (bool, bool) {
        let (surely, possibly) = self.is_named(who);
        let widened = self.policy.widened.get(who).filter(|_| sense == Sense::Excluding);
        (surely, widened.map_or(possibly, |&node| self.sweep.value(node) & 1 == 1))
    }

    fn is_named(&self, who: &Principal) -> (bool, bool) {
        let is_them = match self.policy.people.resolve(who) {
            Ok(Member::Group(group)) => return self.holds(self.policy.people.members[group]),
            Ok(Member::User(user)) => user == self.user,
            Ok(Member::Domain(domain)) => self.policy.kb.user(self.user).domain() == Some(domain),
            Ok(Member::Everyone) => true,
            Err(_) => false,
        };
        (is_them, is_them)
    }

    fn holds(&self, bounds: Bounds) -> (bool, bool) {
        (self.sweep.value(bounds.surely) & 1 == 1, self.sweep.value(bounds.possibly) & 1 == 1)
    }

    fn path_to(&self, who: &Principal) -> Vec<Step> {
        let user = self.policy.kb.user(self.user);
        let mut path = Vec::new();
        let mut next = self.policy.people.resolve(who).ok();
        while let Some(member) = next.take().filter(|member| !matches!(member, Member::User(_))) {
            let mut origin = &user.origin;
            if let Member::Group(group) = member
                && let Some((through, named_at)) = self.reached.get(&group)
            {
                (next, origin) = (Some(through.clone()), named_at);
            }
            path.push(Step { label: self.label(&member), origin: origin.clone() });
        }
        path.push(Step { label: user.label().into(), origin: user.origin.clone() });
        path.reverse();
        path
    }

    fn name_of(&self, who: &Principal) -> String {
        self.policy
            .people
            .resolve(who)
            .map_or_else(|_| who.to_string(), |member| self.label(&member))
    }

    fn label(&self, member: &Member) -> String {
        let kb = &self.policy.kb;
        match member {
            Member::Everyone => "every user".into(),
            Member::User(user)
                if *user != self.user && kb.user(*user).label() == kb.user(self.user).label() =>
            {
                format!("another {} ({})", kb.user(*user).label(), kb.user(*user).id)
            }
            Member::User(user) => kb.user(*user).label().into(),
            Member::Domain(domain) => format!("anyone at {domain}"),
            Member::Group(group) => kb.group_label(&self.policy.people.groups[*group]).to_string(),
        }
    }

    /// The subject of a sentence about a rule on `doc`.
    fn holder(&self, doc: &Doc) -> String {
        match (doc.id == self.policy.kb.doc(self.doc).id, &doc.content.title) {
            (true, _) => doc.id.to_string(),
            (false, Some(title)) if doc.container => format!("Its parent \"{title}\""),
            (false, _) => format!("Its parent {}", doc.id),
        }
    }
}

/// Adds the source's own words for something.
fn noted(text: String, note: Option<&str>) -> String {
    match note {
        Some(note) => format!("{text} ({note})"),
        None => text,
    }
}

fn incomplete(rule: String, origin: &Origin) -> Cause {
    Cause::new(Verdict::Unresolved, format!("{rule}, whose members are not all known."), origin)
        .remedy("Supply the group's full membership.")
}

impl Findings {
    /// What a part must be to bear on the row: under `not`, matching keeps the user out.
    fn row_in(&self, sense: Sense) -> Verdict {
        match (sense, self.row) {
            (Sense::Excluding, Verdict::NotGranted) => Verdict::Deny,
            (Sense::Excluding, Verdict::Visible | Verdict::LinkOnly) => Verdict::NotGranted,
            (_, row) => row,
        }
    }
}

/// The docs whose denies and confidentiality reach `doc`: its lineage up to the first `replace`.
pub(super) fn restricting(policy: &Policy, doc: DocIx) -> impl Iterator<Item = &Doc> {
    let mut is_cut = false;
    let lineage = policy.lineage(doc).map(|doc| policy.kb.doc(doc));
    lineage.take_while(move |doc| {
        !std::mem::replace(&mut is_cut, doc.access.inherit == Inherit::Replace)
    })
}
