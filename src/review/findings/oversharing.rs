//! Items that too many people, or the wrong people, can read.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Draft, Finding, Kind};
use crate::access::{Audience, Verdict};
use crate::model::{DocIx, Edit, Grant, Inherit, ItemIx, Name, Principal};
use crate::review::grants::{self, Culprit};
use crate::review::reach::{Reach, Who};
use crate::review::sensitivity::RuleIx;
use crate::review::survey::{SMALLEST_CROWD, quoted};
use crate::review::{Level, Survey};
use crate::sources::steps;
use crate::support::Cancelled;
use crate::support::text::{count, thousands};

/// The ways in which a sensitive item is exposed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Way {
    Public,
    CompanyWide,
    BeyondNeed,
    Outsiders,
    ByLink,
}

/// The items that one grant exposes, or that the same grant on each item of one folder does.
#[derive(Default)]
struct Exposed<'a> {
    items: Vec<ItemIx>,
    culprits: BTreeMap<&'a Name, Culprit<'a>>,
}

pub fn find(survey: &Survey) -> Result<Vec<Finding>, Cancelled> {
    let (mut findings, reported) = of_sensitive_items(survey)?;
    findings.extend(wider_than_folders(survey, &reported)?);
    Ok(findings)
}

/// With the docs that hold the grants behind them.
pub fn of_sensitive_items(survey: &Survey) -> Result<(Vec<Finding>, FxHashSet<DocIx>), Cancelled> {
    let sensitive: Vec<_> =
        survey.kb.item_ixs().filter(|&item| survey.level(item).is_some()).collect();
    let (mut findings, mut reported) = (Vec::new(), FxHashSet::default());
    for way in [Way::Public, Way::CompanyWide, Way::BeyondNeed, Way::Outsiders, Way::ByLink] {
        let causes = way.causes(survey, &sensitive);
        let reaches = survey.reach(causes.values().map(|it| (&it.items, way.who())))?;
        for ((key, exposed), reach) in causes.into_iter().zip(reaches) {
            reported.extend(exposed.culprits.values().filter_map(|it| Some(it.holder.doc()?.0)));
            findings.push(way.finding(key, exposed, reach, survey));
        }
    }
    Ok((findings, reported))
}

impl Way {
    fn causes<'a>(self, survey: &'a Survey, sensitive: &[ItemIx]) -> BTreeMap<String, Exposed<'a>> {
        let suspects: Vec<_> =
            sensitive.iter().copied().filter(|&item| self.applies(survey, item)).collect();
        let mut causes: BTreeMap<String, Exposed> = BTreeMap::new();
        let mut by_need = FxHashMap::default();
        for item in suspects {
            let need = survey.need_rule(item).filter(|_| self == Self::BeyondNeed);
            let culprit_of = by_need.entry(need).or_insert_with(|| {
                grants::culprit_of(survey.world, move |grant| self.measure(survey, grant, need))
            });
            let doc = survey.kb.doc_of(item);
            let culprit = doc.and_then(culprit_of);
            let key = match culprit {
                // The finding about the public covers everyone who has its link.
                Some(culprit) if self == Self::ByLink && culprit.grant.public => continue,
                Some(culprit) => culprit.key(),
                // Only a grant can tell that the public gets in.
                None if self == Self::Public => continue,
                None => format!("rules {:?}", doc.map(|doc| &survey.kb.doc(doc).parent)),
            };
            let exposed = causes.entry(key).or_default();
            exposed.items.push(item);
            exposed.culprits.extend(culprit.map(|culprit| (culprit.holder.id(), culprit)));
        }
        causes
    }

    fn applies(self, survey: &Survey, item: ItemIx) -> bool {
        let column = survey.column(item);
        match self {
            Self::Public => true,
            Self::CompanyWide => survey.is_company_wide(item),
            Self::BeyondNeed => {
                column.readers > survey.plausible_readers(item) && !survey.is_company_wide(item)
            }
            Self::Outsiders => column.outsiders > 0,
            Self::ByLink => column.verdicts.contains(Verdict::LinkOnly),
        }
    }

    fn measure(self, survey: &Survey, grant: &Grant, need: Option<RuleIx>) -> u32 {
        match (self, grant.link_only) {
            (Self::Public, _) => grant.public.into(),
            (Self::CompanyWide, false) | (Self::ByLink, true) => {
                survey.headcount(&grant.who).active
            }
            (Self::BeyondNeed, false) => match &grant.who {
                Principal::User(_) => 0,
                // Such a group is to blame only if no other is.
                Principal::Group(id) if survey.need.groups(need).contains(id) => 1,
                who => 2 * survey.headcount(who).active,
            },
            (Self::Outsiders, false) => survey.headcount(&grant.who).outsiders,
            _ => 0,
        }
    }

    fn who(self) -> Who {
        match self {
            Self::Public | Self::CompanyWide | Self::BeyondNeed => Who::With(Verdict::Visible),
            Self::Outsiders => Who::Outsiders,
            Self::ByLink => Who::With(Verdict::LinkOnly),
        }
    }

    fn finding(self, key: String, exposed: Exposed, mut reach: Reach, survey: &Survey) -> Finding {
        let level = survey.highest_level(&exposed.items).unwrap_or(Level::Low);
        let (people, active) = (count(reach.people, "person"), survey.everyone.active);
        let (kind, severity, to_whom) = match self {
            Self::Public => (Kind::Outsiders, level, "the public".into()),
            Self::CompanyWide => (Kind::CompanyWide, level, people),
            Self::BeyondNeed => {
                let plausible = exposed.items.iter().map(|&item| survey.plausible_readers(item));
                let is_far = |&item: &ItemIx| {
                    survey.column(item).readers >= 2 * survey.plausible_readers(item)
                };
                let severity = if exposed.items.iter().any(is_far) { level } else { level.lower() };
                let plausible = thousands(plausible.max().unwrap_or(0));
                (
                    Kind::BeyondNeed,
                    severity,
                    format!("{people}, where up to {plausible} plausibly need access"),
                )
            }
            Self::Outsiders => (Kind::Outsiders, level, count(reach.people, "outsider")),
            Self::ByLink => {
                let is_wide = 2 * reach.people >= active.into();
                let severity = if is_wide { level } else { level.lower() };
                (Kind::ByLink, severity, format!("{people} who have the link"))
            }
        };
        let what = survey.name_sensitive(&exposed.items);
        let first = exposed.culprits.values().next();
        let (message, fix) = match first {
            None => (
                format!("The rules in effect expose {what} to {to_whom}."),
                "Narrow the rules to the people who need access.".into(),
            ),
            Some(first) => {
                let who = survey.name_principal(&first.grant.who);
                let place = match (exposed.culprits.len(), &exposed.items[..]) {
                    (1, [only]) if survey.kb.item(*only).id() == first.holder.id() => String::new(),
                    (1, _) => format!(" on {}", quoted(first.holder.label())),
                    (many, _) => format!(", repeated {many} times,"),
                };
                let remedy = match self {
                    Self::Public => "Switch off public sharing".into(),
                    Self::ByLink => format!("Switch off the link for {who}"),
                    Self::BeyondNeed
                        if self.measure(
                            survey,
                            first.grant,
                            survey.need_rule(exposed.items[0]),
                        ) == 1 =>
                    {
                        format!("Check who is in {who}")
                    }
                    _ => format!("Revoke the grant to {who}"),
                };
                let usual = || format!("{remedy}, and grant only those who need access.");
                (
                    format!("The grant to {who}{place} exposes {what} to {to_whom}."),
                    steps::in_place_of_revoking(first.grant).map_or_else(usual, Into::into),
                )
            }
        };
        let fix = [survey.advice(&exposed.items), vec![fix]].concat().join(" ");
        let key = if self == Self::Public { format!("public {key}") } else { key };
        if self == Self::Public {
            reach.people = reach.people.max(active.into());
        }
        let origin = first.map_or_else(
            || survey.kb.item(exposed.items[0]).origin(),
            |first| first.grant.origin.or(first.holder.origin()),
        );
        let edits = exposed.culprits.values().filter_map(|it| it.revoke()).collect();
        let (items, origin) = (exposed.items, origin.clone());
        Draft { key, message, fix, items, reach, origin, edits, ..Draft::default() }
            .finish(kind, severity, survey)
    }
}

/// Sharing a file with a colleague is normal, so an ordinary item must be much wider to count.
fn wider_than_folders(
    survey: &Survey,
    reported: &FxHashSet<DocIx>,
) -> Result<Vec<Finding>, Cancelled> {
    let (policy, kb) = (survey.policy, survey.kb);
    let parent = |doc| policy.lineage(doc).nth(1);
    let audiences = |doc| Some([policy.granted(doc), policy.granted(parent(doc)?)]);
    let sizes =
        audience_sizes(survey, (0..kb.docs.len() as u32).filter_map(|at| audiences(DocIx(at))))?;
    let much = (survey.everyone.active / 10).max(SMALLEST_CROWD);
    // By doc: the nearest doc at or above it that widens at all, and the nearest that widens much.
    let widening = policy.fold_down(|doc, above: Option<&[Option<DocIx>; 2]>| {
        let is_cut = !policy.is_plain(doc) && kb.doc(doc).access.inherit == Inherit::Replace;
        let above = above.copied().filter(|_| !is_cut).unwrap_or_default();
        let differing = audiences(doc).filter(|[own, folder]| own != folder);
        match differing.map(|both| both.map(|audience| sizes[&audience])) {
            Some([own, folder]) if folder > 0 && own > folder => {
                let is_much = own >= 2 * folder && own - folder >= much;
                [Some(doc), if is_much { Some(doc) } else { above[1] }]
            }
            _ => above,
        }
    });
    let mut causes: BTreeMap<DocIx, (Vec<ItemIx>, Vec<DocIx>)> = BTreeMap::new();
    for item in kb.item_ixs() {
        let needs_much = survey.level(item) < Some(Level::High);
        let wider = kb.doc_of(item).and_then(|doc| widening[doc.index()][usize::from(needs_much)]);
        let Some(wider) = wider.filter(|wider| !reported.contains(wider)) else { continue };
        let Some(folder) = parent(wider).filter(|_| survey.column(item).readers > 0) else {
            continue;
        };
        let (items, docs) = causes.entry(folder).or_default();
        items.push(item);
        docs.push(wider);
    }
    let outside = |&folder: &DocIx| Who::ReadersOutside(policy.granted(folder));
    let reaches = survey.reach(causes.iter().map(|(folder, it)| (&it.0, outside(folder))))?;
    let finding = |((folder, (items, mut docs)), reach): ((DocIx, (Vec<_>, Vec<_>)), Reach)| {
        docs.sort_unstable();
        docs.dedup();
        let (folder, first) = (kb.doc(folder), kb.doc(docs[0]));
        let severity = survey.highest_level(&items).map_or(Level::Low, Level::lower);
        let message = format!(
            "{} in {} can be read by {} whom that folder does not admit.",
            survey.name_sensitive(&items),
            quoted(folder.label()),
            count(reach.people, "person"),
        );
        let labels: Vec<_> = docs.iter().map(|&doc| quoted(kb.doc(doc).label())).collect();
        let fix = format!(
            "Remove the wider grants on {}, or move what is meant to be shared to a wider folder.",
            crate::support::text::some_of(&labels, 2)
        );
        let (key, origin) = (folder.id.to_string(), first.origin.clone());
        let edits = docs.iter().flat_map(|&doc| wider_grants(survey, doc)).collect();
        Draft { key, message, fix, items, reach, origin, edits, ..Draft::default() }.finish(
            Kind::WiderThanFolder,
            severity,
            survey,
        )
    };
    Ok(causes.into_iter().zip(reaches).filter(|(_, reach)| reach.people > 0).map(finding).collect())
}

/// Where a doc only adds to its folder's grants, revoking its own makes it as wide as the folder.
fn wider_grants(survey: &Survey, doc: DocIx) -> Vec<Edit> {
    let doc = survey.kb.doc(doc);
    let own = doc.access.allow.iter().flatten().filter(|_| doc.access.inherit == Inherit::Add);
    let own = std::collections::BTreeSet::from_iter(own.map(|grant| grant.who.clone()));
    own.into_iter().map(|who| Edit::Revoke { doc: doc.id.clone(), who }).collect()
}

fn audience_sizes(
    survey: &Survey,
    pairs: impl Iterator<Item = [Audience; 2]>,
) -> Result<FxHashMap<Audience, u32>, Cancelled> {
    let audiences = FxHashSet::from_iter(pairs.filter(|[own, folder]| own != folder).flatten());
    let audiences = Vec::from_iter(audiences);
    let active: Vec<_> =
        survey.kb.user_ixs().filter(|&user| survey.kb.user(user).is_active(survey.now)).collect();
    let sizes = survey.policy.audience_sizes(&audiences, &active, survey.now, survey.progress)?;
    Ok(audiences.into_iter().zip(sizes).collect())
}
