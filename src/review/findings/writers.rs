//! Items that many people or outsiders can edit, and that privileged people's assistants read.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::sharing::Cause;
use super::{Draft, Finding, Kind};
use crate::access::{RuleSetIx, Verdict};
use crate::model::{Grant, Inherit, ItemIx, UserIx};
use crate::review::grants;
use crate::review::reach::{Who, is_outsider};
use crate::review::{Level, Survey};
use crate::sources::steps;
use crate::support::Cancelled;
use crate::support::text::{count, thousands};
use crate::support::words::spaced;

/// So many writers are a crowd in any company, and so is a quarter of a smaller one.
const CROWD: [u32; 2] = [10, 200];
const PRIVILEGED_GROUPS: [&str; 9] = [
    "exec",
    "execs",
    "executive",
    "executives",
    "board",
    "leadership",
    "admin",
    "admins",
    "administrators",
];

/// How far the sources say who writes.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Writing {
    pub known_items: usize,
    pub unknown_items: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Writers {
    Public,
    Outsiders,
    Many,
}

pub fn find(reading: &Survey) -> Result<(Vec<Finding>, Writing), Cancelled> {
    let kb = reading.kb;
    let stated = reading.policy.fold_down(|doc, above: Option<&bool>| {
        if reading.policy.is_plain(doc) {
            return above == Some(&true);
        }
        let access = &kb.doc(doc).access;
        access.writers.is_some() || (above == Some(&true) && access.inherit != Inherit::Replace)
    });
    let is_stated = |&item: &ItemIx| kb.doc_of(item).is_some_and(|doc| stated[doc.index()]);
    let known_items = kb.item_ixs().filter(is_stated).count();
    let coverage = Writing { known_items, unknown_items: kb.item_count() - known_items };
    if known_items == 0 {
        return Ok((Vec::new(), coverage));
    }
    let world = reading.world.for_writing(reading.progress)?;
    let writing = Survey::take(&world, reading.classes.clone(), reading.progress)?;
    let (public, privileged) = (grants::public(&world), privileged(reading));
    let read = read_by(reading, &privileged)?;
    let crowd = (reading.everyone.active / 4).clamp(CROWD[0], CROWD[1]);
    let mut suspects = BTreeMap::<_, Vec<ItemIx>>::new();
    for item in kb.item_ixs().filter(|&item| read.contains(&reading.policy.rule_set(item))) {
        let column = writing.column(item);
        let writers = if kb.doc_of(item).is_some_and(|doc| public[doc.index()].is_some()) {
            Writers::Public
        } else if column.outsiders > 0 {
            Writers::Outsiders
        } else if column.readers + column.by_link >= crowd || writing.is_company_wide(item) {
            Writers::Many
        } else {
            continue;
        };
        suspects.entry(writers).or_default().push(item);
    }
    let mut findings = Vec::new();
    for (writers, items) in suspects {
        let culprits = grants::culprits(&world, |grant| writers.measure(&writing, grant));
        let causes = Cause::group(&writing, items, &culprits);
        let (who, name) = match writers {
            Writers::Public => (Who::With(Verdict::Visible), "public"),
            Writers::Outsiders => (Who::Outsiders, "outsiders"),
            Writers::Many => (Who::With(Verdict::Visible), "many"),
        };
        let reaches = writing.reach(causes.values().map(|it| (&it.items, who)))?;
        let by_link =
            writing.reach(causes.values().map(|it| (&it.items, Who::With(Verdict::LinkOnly))))?;
        for (((key, cause), mut reach), by_link) in causes.into_iter().zip(reaches).zip(by_link) {
            if writers != Writers::Outsiders && by_link.people > reach.people {
                reach = by_link;
            }
            let (whom, severity) = match writers {
                Writers::Public => ("Anyone".into(), Level::High),
                Writers::Outsiders => (count(reach.people, "outsider"), Level::High),
                Writers::Many => (count(reach.people, "person"), Level::Medium),
            };
            // Why explains reading.
            reach.example = None;
            let mut above =
                kb.doc_of(cause.items[0]).into_iter().flat_map(|it| reading.policy.lineage(it));
            let source = above.find_map(|doc| kb.doc(doc).content.source.as_deref());
            let (verb, remedy) = match steps::is_chat(source) {
                true => ("add posts to", "Limit who may post there"),
                false => ("edit", "Make that grant read-only"),
            };
            let draft = Draft {
                key: format!("{name} {key}"),
                message: format!(
                    "{whom} can {verb} {}, which the assistants of privileged people read, through {}.",
                    reading.name_items(&cause.items),
                    cause.name(&writing),
                ),
                fix: format!("{remedy}, or keep these items out of the assistant's index."),
                reach,
                edits: Vec::new(),
                ..cause.draft(&writing)
            };
            findings.push(draft.finish(Kind::OpenToEdit, severity, reading));
        }
    }
    Ok((findings, coverage))
}

impl Writers {
    fn measure(self, writing: &Survey, grant: &Grant) -> u32 {
        match self {
            Self::Public => grant.public.into(),
            Self::Outsiders => writing.headcount(&grant.who).outsiders,
            Self::Many => writing.headcount(&grant.who).active,
        }
    }
}

impl Writing {
    pub fn sentence(self) -> String {
        match (self.known_items, self.unknown_items) {
            (0, _) => "No source says who can write, so that is unknown for every item.".into(),
            (_, 0) => "The sources say who can write to every item.".into(),
            (known, unknown) => format!(
                "The sources say who can write to {}. For {} more, that is unknown.",
                count(known, "item"),
                thousands(unknown),
            ),
        }
    }
}

/// Employees with clearance, with a highly sensitive item, or in a group of leaders or
/// administrators. If nobody stands out, it could be any of them.
fn privileged(survey: &Survey) -> Vec<UserIx> {
    let kb = survey.kb;
    let names = kb.groups.iter().filter_map(|group| Some((&group.id, group.name.as_ref()?)));
    let names = survey.policy.groups().map(|id| (id, id)).chain(names);
    let is_leading = |name: &str| spaced(name).split(' ').any(|it| PRIVILEGED_GROUPS.contains(&it));
    let leading: FxHashSet<_> = names.filter(|it| is_leading(it.1)).map(|it| it.0).collect();
    let staff: Vec<_> = kb
        .user_ixs()
        .filter(|&it| kb.user(it).is_active(survey.now) && !is_outsider(kb.user(it)))
        .collect();
    let is_privileged = |&user: &UserIx| {
        kb.user(user).clearance
            || survey.seen[user.index()].sensitive[Level::High.rank()] > 0
            || survey.policy.direct_groups_of(user).any(|group| leading.contains(group))
    };
    let privileged: Vec<_> = staff.iter().copied().filter(is_privileged).collect();
    if privileged.is_empty() { staff } else { privileged }
}

fn read_by(survey: &Survey, users: &[UserIx]) -> Result<FxHashSet<RuleSetIx>, Cancelled> {
    let rule_sets = survey.policy.rule_set_ixs();
    let start = || vec![0; rule_sets.len()];
    let sweep = survey.policy.visibility_sweep(survey.now);
    let shares =
        sweep.fold_users(users, survey.progress, start, |read: &mut Vec<u64>, sweep| {
            rule_sets
                .clone()
                .zip(read)
                .for_each(|(rule_set, read)| *read |= sweep.visible(rule_set));
        })?;
    Ok(rule_sets.filter(|it| shares.iter().any(|read| read[it.index()] != 0)).collect())
}
