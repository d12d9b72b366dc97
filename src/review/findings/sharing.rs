//! Findings that hold whatever an item is called: public links, guests who see a great deal, and
//! items opened much wider since last time.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::memory::{self, Memory};
use super::{Draft, Finding, Kind, Status};
use crate::access::Verdict;
use crate::model::{Edit, ItemIx, Name, Principal, UserIx};
use crate::review::grants::{self, Culprit};
use crate::review::reach::{Reach, Who, is_outsider};
use crate::review::survey::{SMALLEST_CROWD, quoted};
use crate::review::{Level, Survey};
use crate::support::Cancelled;
use crate::support::text::{count, thousands};

/// A guest's access is wide from this many items, or from half of all items and the second number.
const WIDE: [u64; 2] = [100, 20];
/// The guests who see most are reported singly, and the rest together.
const NAMED_GUESTS: usize = 20;

/// Items that one grant reaches, or that the same grant on several of them does.
#[derive(Default)]
pub struct Cause<'a> {
    pub items: Vec<ItemIx>,
    /// By holder.
    pub culprits: BTreeMap<&'a Name, Culprit<'a>>,
}

impl<'a> Cause<'a> {
    /// By [`Culprit::broad_key`]. Items that no grant explains are one cause.
    pub fn group(
        survey: &Survey,
        items: impl IntoIterator<Item = ItemIx>,
        culprits: &[Option<Culprit<'a>>],
    ) -> BTreeMap<String, Self> {
        let mut causes = BTreeMap::<_, Self>::new();
        for item in items {
            let culprit = survey.kb.doc_of(item).and_then(|doc| culprits[doc.index()]);
            let cause =
                causes.entry(culprit.map_or("rules".into(), Culprit::broad_key)).or_default();
            cause.items.push(item);
            cause.culprits.extend(culprit.map(|it| (it.holder.id(), it)));
        }
        causes
    }

    /// `the grant to staff on “Handbook”`.
    pub fn name(&self, survey: &Survey) -> String {
        let Some(first) = self.culprits.values().next() else {
            return "the rules in effect".into();
        };
        let place = match (self.culprits.len(), &self.items[..]) {
            (1, [only]) if survey.kb.item(*only).id() == first.holder.id() => String::new(),
            (1, _) => format!(" on {}", quoted(first.holder.label())),
            (many, _) => format!(", repeated {} times", thousands(many)),
        };
        let what = if first.grant.link_only { "link for" } else { "grant to" };
        format!("the {what} {}{place}", survey.name_principal(&first.grant.who))
    }

    /// With its items, its place and the edits that revoke it.
    pub fn draft(self, survey: &Survey) -> Draft {
        let first = self.culprits.values().next().map(|it| it.origin());
        Draft {
            origin: first.unwrap_or_else(|| survey.kb.item(self.items[0]).origin().clone()),
            edits: self.culprits.values().filter_map(|it| it.revoke()).collect(),
            items: self.items,
            ..Draft::default()
        }
    }
}

/// Sensitive items are reported as open to outsiders.
pub fn public_links(survey: &Survey) -> Vec<Finding> {
    let (kb, public) = (survey.kb, grants::public(survey.world));
    let is_public =
        |&item: &ItemIx| kb.doc_of(item).is_some_and(|doc| public[doc.index()].is_some());
    let items = kb.item_ixs().filter(|&item| survey.level(item).is_none()).filter(is_public);
    let finding = |(key, cause): (String, Cause)| {
        let (what, how) = (survey.name_items(&cause.items), cause.name(survey));
        let message = match cause.culprits.values().next().map(|it| &it.grant.who) {
            Some(Principal::Domain(domain)) => {
                format!("Anyone with an address at {domain} can open {what}, through {how}.")
            }
            _ => format!("Anyone can open {what} without an account, through {how}."),
        };
        let draft = Draft {
            key,
            message,
            fix: "Switch off public sharing, or accept it if this is meant to be published.".into(),
            reach: Reach { people: survey.everyone.active.into(), ..Reach::default() },
            ..cause.draft(survey)
        };
        draft.finish(Kind::PublicLink, Level::Medium, survey)
    };
    Cause::group(survey, items, &public).into_iter().map(finding).collect()
}

pub fn wide_guests(survey: &Survey) -> Vec<Finding> {
    let (kb, seen) = (survey.kb, |user: UserIx| survey.seen[user.index()].items);
    let least = (kb.item_count() as u64).div_ceil(2).clamp(WIDE[1], WIDE[0]);
    let is_wide = |&user: &UserIx| is_outsider(kb.user(user)) && seen(user) >= least;
    let mut guests: Vec<_> = kb.user_ixs().filter(is_wide).collect();
    guests.sort_by_key(|&user| Reverse(seen(user)));
    let (named, rest) = guests.split_at(guests.len().min(NAMED_GUESTS));
    let about = |users: &[UserIx]| Draft {
        users: users.to_vec(),
        reach: Reach { people: users.len() as u64, ..Reach::default() },
        origin: kb.user(users[0]).origin.clone(),
        fix: "Check what the work needs, remove the rest, and give the account an end date.".into(),
        ..Draft::default()
    };
    let single = |&user: &UserIx| {
        let items: Vec<_> = survey.policy.mask(user, survey.now).iter().collect();
        let mut way_in = survey.ways_in(user);
        let mut sizes = FxHashMap::<&Principal, usize>::default();
        for way in items.iter().filter_map(|&item| way_in(kb.doc_of(item)?)) {
            *sizes.entry(&way.grant.who).or_default() += 1;
        }
        let main = sizes.into_iter().max_by_key(|&(who, size)| (size, who));
        let how = main.map(|(who, size)| match who {
            Principal::User(_) => format!(", {} of them shared by name", thousands(size)),
            _ => format!(", {} of them through {}", thousands(size), survey.name_principal(who)),
        });
        let leave = match main {
            Some((Principal::Group(group), _))
                if survey.policy.direct_groups_of(user).any(|it| it == group) =>
            {
                vec![Edit::RemoveMember {
                    group: group.clone(),
                    member: Principal::User(kb.user(user).id.clone()),
                }]
            }
            _ => Vec::new(),
        };
        let (name, kind) = (survey.name_user(user), kb.user(user).kind.name());
        let mut draft = Draft {
            key: format!("user {}", kb.user(user).id),
            message: format!(
                "{name} ({kind}) sees {}{}.",
                count(items.len(), "item"),
                how.unwrap_or_default()
            ),
            edits: leave,
            ..about(&[user])
        };
        (draft.reach.example, draft.items) = (items.first().map(|&item| (user, item)), items);
        draft.finish(Kind::WideGuest, Level::Medium, survey)
    };
    let together = (!rest.is_empty()).then(|| {
        let (guests, least) = (count(rest.len(), "outsider"), count(least, "item"));
        let message = format!("At least {least} are visible to another {guests}.");
        Draft { key: "others".into(), message, ..about(rest) }.finish(
            Kind::WideGuest,
            Level::Low,
            survey,
        )
    });
    named.iter().map(single).chain(together).collect()
}

/// Items that a new finding already covers are left out, unless that one is only low.
pub fn opened_wider(
    survey: &Survey,
    then: &Memory,
    findings: &[Finding],
) -> Result<Vec<Finding>, Cancelled> {
    let kb = survey.kb;
    let new = findings.iter().filter(|it| it.status == Status::New && it.kind.exposes_items());
    let new = new.filter(|it| it.severity >= Level::Medium);
    let reported: FxHashSet<_> = new.flat_map(|finding| &finding.items).collect();
    let much = survey.need.team().min((survey.everyone.active / 2).max(SMALLEST_CROWD));
    let sizes = |item| {
        let (id, column) = (kb.item(item).id(), survey.column(item));
        // Those who surely can open it are enough, even if there may be more.
        let now = memory::audience(survey, item).unwrap_or(column.readers);
        let then =
            if now >= much && !reported.contains(id) { then.audience(id)? } else { return None };
        (now >= 2 * then && now - then >= much).then_some((then, now))
    };
    let items: Vec<_> = kb.item_ixs().filter(|&item| sizes(item).is_some()).collect();
    if items.is_empty() {
        return Ok(Vec::new());
    }
    let culprits = grants::culprits(survey.world, |grant| survey.headcount(&grant.who).active);
    let causes = Cause::group(survey, items, &culprits);
    let reaches =
        survey.reach(causes.values().map(|it| (&it.items, Who::With(Verdict::Visible))))?;
    let finding = |((key, cause), mut reach): ((String, Cause), Reach)| {
        let (then, now) = cause
            .items
            .iter()
            .filter_map(|&it| sizes(it))
            .max_by_key(|it| it.1)
            .unwrap_or_default();
        let severity =
            survey.highest_level(&cause.items).unwrap_or(Level::Medium).max(Level::Medium);
        reach.people = reach.people.max(now.into());
        let draft = Draft {
            key,
            message: format!(
                "{} can now be opened by {}, up from {}, through {}.",
                survey.name_sensitive(&cause.items),
                count(now, "person"),
                thousands(then),
                cause.name(survey),
            ),
            fix: "Ask the owner whether this was meant, and revoke the grant if it was not.".into(),
            reach,
            ..cause.draft(survey)
        };
        Finding { status: Status::New, ..draft.finish(Kind::OpenedWider, severity, survey) }
    };
    Ok(causes.into_iter().zip(reaches).map(finding).collect())
}
