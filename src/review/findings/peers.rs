//! People who see far more than their peers.

use std::collections::BTreeMap;

use super::{Draft, Finding, Kind};
use crate::model::{ItemIx, UserIx};
use crate::review::reach::Reach;
use crate::review::{Level, Survey};
use crate::support::text::{count, thousands};

/// Fewer people than this say little about what is usual.
const FEWEST_PEERS: usize = 8;
/// An outlier sees this many times what nineteen in twenty of their peers see at most.
const FACTOR: u64 = 2;
const SMALLEST_EXCESS: u64 = 10;
/// The furthest out of one department are reported singly, and the rest together.
const NAMED: usize = 5;

pub fn find(survey: &Survey) -> Vec<Finding> {
    let kb = survey.kb;
    let seen = |user: UserIx| survey.seen[user.index()].items;
    let mut departments: BTreeMap<_, Vec<UserIx>> = BTreeMap::new();
    for at in kb.user_ixs().filter(|&user| seen(user) > 0) {
        let user = kb.user(at);
        let peers = user.departments.first().map_or(user.kind.name(), |id| id.as_str());
        departments.entry(peers).or_default().push(at);
    }
    let mut findings = Vec::new();
    for (name, mut peers) in departments.into_iter().filter(|it| it.1.len() >= FEWEST_PEERS) {
        peers.sort_by_key(|&user| std::cmp::Reverse(seen(user)));
        let (yardstick, typical) = (peers[peers.len().div_ceil(20)], peers[peers.len() / 2]);
        let least = (FACTOR * seen(yardstick)).max(seen(yardstick) + SMALLEST_EXCESS);
        let outliers = &peers[..peers.partition_point(|&user| seen(user) >= least)];
        let (named, rest) = outliers.split_at(outliers.len().min(NAMED));
        let usual = format!("a typical member of {name} sees {}", thousands(seen(typical)));
        for &user in named {
            let mask = |user| survey.policy.mask(user, survey.now);
            let (own, common) = (mask(user), mask(typical));
            let items: Vec<ItemIx> = own.iter().filter(|&item| !common.contains(item)).collect();
            let (who, many) = (survey.name_user(user), count(seen(user), "item"));
            let draft = Draft {
                key: kb.user(user).id.to_string(),
                message: format!("{who} sees {many}; {usual}."),
                fix: format!(
                    "Compare with {}, and remove what the job does not need.",
                    survey.name_user(typical)
                ),
                reach: Reach {
                    people: 1,
                    example: items.first().map(|&item| (user, item)),
                    who: None,
                },
                items,
                ..about(&[user], survey)
            };
            findings.push(draft.finish(Kind::UnusualAccess, Level::Medium, survey));
        }
        if !rest.is_empty() {
            let (people, least) = (count(rest.len(), "person"), count(least, "item"));
            let draft = Draft {
                key: format!("others in {name}"),
                message: format!("At least {least} are visible to another {people}; {usual}."),
                fix: "Check that their jobs need it.".into(),
                ..about(rest, survey)
            };
            findings.push(draft.finish(Kind::UnusualAccess, Level::Low, survey));
        }
    }
    findings
}

fn about(users: &[UserIx], survey: &Survey) -> Draft {
    let reach = Reach { people: users.len() as u64, ..Reach::default() };
    let origin = survey.kb.user(users[0]).origin.clone();
    Draft { users: users.to_vec(), reach, origin, ..Draft::default() }
}
