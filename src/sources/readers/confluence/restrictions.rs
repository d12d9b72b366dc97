//! Who a page's own restriction lets through.

use std::collections::BTreeSet;

use serde::Deserialize;

use super::people::{Group, People, User};
use crate::model::{Grant, Origin, Principal, Rule};
use crate::sources::import::{Batch, PageEvidence, perhaps, unknown_writers};

/// The API gives one operation, or both under their names.
#[derive(Default, Deserialize)]
pub struct Restriction {
    operation: Option<String>,
    restrictions: Option<Subjects>,
    read: Option<Box<Restriction>>,
    update: Option<Box<Restriction>>,
}

/// A list that is absent was not expanded, which is not the same as empty.
#[derive(Clone, Default, Deserialize)]
pub struct Subjects {
    user: Option<Listed<User>>,
    group: Option<Listed<Group>>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listed<T> {
    results: Vec<T>,
    #[serde(default)]
    start: u64,
    limit: Option<u64>,
    size: Option<u64>,
    total_size: Option<u64>,
}

pub enum Level {
    Open,
    /// With whether these are all.
    Only(Vec<Rule>, bool),
    Unknown,
}

impl Restriction {
    fn subjects(&self, operation: &str) -> Option<&Subjects> {
        let nested = if operation == "read" { &self.read } else { &self.update };
        let own =
            self.restrictions.as_ref().filter(|_| self.operation.as_deref() == Some(operation));
        own.or_else(|| nested.as_ref()?.restrictions.as_ref())
    }
}

/// The replies that came together: the pages of a fetched restriction, or the one inside a page.
pub type Replies = Vec<(Restriction, Origin)>;

/// Whole copies that differ are rivals. Without a whole one, all are pages of one list.
pub fn level(page: &str, copies: &[Replies], people: &People, batch: &mut Batch) -> Level {
    let mut whole = Vec::new();
    for copy in copies.iter().filter(|_| copies.len() > 1) {
        match level_of(&Vec::from_iter(copy), people, batch) {
            Level::Open => whole.push(None),
            Level::Only(allowed, true) => whole.push(Some(allowed)),
            _ => {}
        }
    }
    let named = |copy: &Option<Vec<Rule>>| -> BTreeSet<Principal> {
        copy.iter().flatten().filter_map(grantee).cloned().collect()
    };
    if whole.windows(2).all(|pair| named(&pair[0]) == named(&pair[1])) {
        return match whole.pop() {
            Some(None) => Level::Open,
            Some(Some(allowed)) => Level::Only(allowed, true),
            None => level_of(&Vec::from_iter(copies.iter().flatten()), people, batch),
        };
    }
    let request =
        format!("the page {page} and restrictions/{page}.json again, in place of the old ones");
    let mut disputed = vec![batch.missing("two copies of a restriction differ", request)];
    let is_restricted_in_all = whole.iter().all(Option::is_some);
    let copies: Vec<_> = whole.into_iter().flatten().map(Rule::Any).collect();
    disputed.extend(is_restricted_in_all.then(|| Rule::Any(copies.clone())));
    Level::Only(vec![Rule::All(copies), Rule::All(disputed)], true)
}

/// What a page's own restriction demands of an editor, if anything.
pub fn on_editing(copies: &[Replies], people: &People, batch: &mut Batch) -> Option<Rule> {
    let demand = |copy: &Replies| {
        let lists =
            copy.iter().filter_map(|(reply, origin)| Some((reply.subjects("update")?, origin)));
        let lists: Vec<_> = lists.collect();
        let mut allowed: Vec<_> =
            lists.iter().flat_map(|(it, origin)| it.rules(origin, people, batch)).collect();
        allowed.extend((!are_whole(&lists)).then(unknown_writers));
        (!lists.is_empty()).then_some(allowed)
    };
    let stated: Vec<_> = copies.iter().filter_map(demand).collect();
    if stated.is_empty() {
        return Some(unknown_writers());
    }
    let demands: Vec<_> = stated.into_iter().filter(|it| !it.is_empty()).map(Rule::Any).collect();
    (!demands.is_empty()).then_some(Rule::All(demands))
}

fn are_whole(lists: &[(&Subjects, &Origin)]) -> bool {
    is_whole(lists.iter().filter_map(|(subjects, _)| subjects.user.as_ref()))
        && is_whole(lists.iter().filter_map(|(subjects, _)| subjects.group.as_ref()))
}

fn grantee(rule: &Rule) -> Option<&Principal> {
    if let Rule::Grant(grant) = rule { Some(&grant.who) } else { None }
}

/// Whether everyone in `who` is among those whom `allowed` names.
fn is_among(who: &Principal, allowed: &[Rule], batch: &Batch) -> bool {
    let group = |who: &Principal| match who {
        Principal::Group(id) => batch.groups.get(id),
        _ => None,
    };
    let holds = |named: &Principal| {
        named == who || group(named).is_some_and(|it| it.members.iter().any(|it| it.who == *who))
    };
    // Confluence's groups hold only users.
    allowed.iter().filter_map(grantee).any(holds)
        || group(who).is_some_and(|group| {
            group.complete && group.members.iter().all(|it| is_among(&it.who, allowed, batch))
        })
}

fn level_of(replies: &[&(Restriction, Origin)], people: &People, batch: &mut Batch) -> Level {
    let of = |operation| -> Vec<_> {
        replies
            .iter()
            .filter_map(|(reply, origin)| Some((reply.subjects(operation)?, origin)))
            .collect()
    };
    let (readers, editors) = (of("read"), of("update"));
    let mut rules = |lists: &[(&Subjects, &Origin)]| -> Vec<_> {
        lists.iter().flat_map(|(subjects, origin)| subjects.rules(origin, people, batch)).collect()
    };
    let mut allowed = rules(&readers);
    if allowed.is_empty() {
        return if are_whole(&readers) { Level::Open } else { Level::Unknown };
    }
    let mut only_editors = rules(&editors);
    only_editors.retain(|rule| grantee(rule).is_none_or(|who| !is_among(who, &allowed, batch)));
    if !only_editors.is_empty() {
        let why =
            "a restriction lets someone edit and not view, which may or may not let them read";
        allowed.push(perhaps(Rule::Any(only_editors), why));
    }
    if editors.is_empty() {
        batch.assume(
            "Where only a page's read restriction was exported, it also names the page's editors.",
        );
    }
    Level::Only(allowed, are_whole(&readers) && (editors.is_empty() || are_whole(&editors)))
}

/// Whether the pages join up from the start to one that is the last.
fn is_whole<'a, T: 'a>(pages: impl Iterator<Item = &'a Listed<T>> + Clone) -> bool {
    // Most pages restrict nobody.
    let is_empty = |page: &Listed<T>| {
        let counts = [Some(page.start), page.size, page.total_size];
        page.results.is_empty() && counts.into_iter().flatten().all(|count| count == 0)
    };
    if pages.clone().all(is_empty) {
        return pages.count() > 0;
    }
    let (mut tally, mut entries) = (PageEvidence::default(), BTreeSet::new());
    for Listed { results, start, limit, size, total_size } in pages {
        let count = results.len() as u64;
        // Confluence gives 0 for a total that it has not counted.
        let total_size = total_size.filter(|&total| total >= count);
        tally.add_span(*start, count);
        tally.add_page(total_size.is_some() || count == 0 || *limit != Some(count));
        tally.add_total(total_size.unwrap_or(0).max(start.saturating_add(size.unwrap_or(0))));
        entries.extend(*start..start.saturating_add(count));
    }
    tally.has_pages() && tally.shortfall(entries.len()).is_none()
}

impl Subjects {
    pub fn rules(&self, origin: &Origin, people: &People, batch: &mut Batch) -> Vec<Rule> {
        let users = self.user.iter().flat_map(|list| &list.results);
        let groups = self.group.iter().flat_map(|list| &list.results);
        let mut named: Vec<_> = users.map(|user| user.principal(origin, batch)).collect();
        named.extend(groups.map(|group| people.group(group, origin, batch)));
        let rule = |who: Option<Principal>| match who {
            Some(who) => Rule::Grant(Grant { origin: origin.clone(), ..Grant::from(who) }),
            None => Rule::Unknown("a permission names somebody without an id".into()),
        };
        named.into_iter().map(rule).collect()
    }
}
