//! The chosen fixes, each with its exact effect on the whole knowledge base.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use serde::{Serialize, Serializer};

use super::scale::{Amount, Scale};
use super::search::Search;
use crate::access::Asked;
use crate::model::{Edit, ItemIx, Name, Unknowns};
use crate::review::Survey;
use crate::review::diff::Diff;
use crate::review::findings::{Criteria, open_oversharing};
use crate::support::text::{count, some_of, thousands};
use crate::support::{Cancelled, Progress};
use crate::view::{EditFailure, World};

#[derive(Debug, Clone, Default, Serialize)]
pub struct Fixes {
    /// The sensitive items that are in open findings about their readers.
    pub exposed_items: usize,
    pub exposure: Amount,
    /// By all the fixes together.
    pub removed: Amount,
    /// Visible cells of any item, as `diff` counts them for these edits.
    pub lost: u64,
    /// How many people lose anything.
    pub people: usize,
    /// In the order in which to make them. Each one's figures follow on from those before.
    pub fixes: Vec<Fix>,
    #[serde(flatten)]
    pub unknowns: Unknowns,
}

#[derive(Debug, Clone, Serialize)]
pub struct Fix {
    pub title: String,
    #[serde(serialize_with = "as_patch_steps")]
    pub edits: Vec<Edit>,
    pub removed: Amount,
    pub lost: u64,
    /// Who loses anything, a link included.
    pub users: Vec<Name>,
    pub people: usize,
    /// What they lose.
    pub items: Vec<Name>,
    pub total_items: usize,
    pub ordinary_items: usize,
    pub grant_instead: Option<String>,
    pub warnings: Vec<String>,
    /// What else these items call for.
    pub advice: Vec<String>,
    /// How to make it in the source.
    pub steps: &'static str,
}

/// A candidate that cannot be made, is no longer needed, or would let someone in, as leaving a
/// denied group does.
struct Unfit(usize);

impl Fixes {
    pub const USUAL: usize = 5;

    pub fn new(survey: &Survey, criteria: &Criteria, most: usize) -> Result<Self, Cancelled> {
        let unknowns = survey.policy.unknowns(Asked::Everything, survey.now);
        let findings = open_oversharing(survey, criteria)?;
        if findings.is_empty() {
            return Ok(Self { unknowns, ..Self::default() });
        }
        let scale = Scale::new(survey, &findings)?;
        survey.progress.begin("Trying fixes", 0)?;
        let (mut search, mut banned) = (Search::new(&scale, most)?, Vec::new());
        let fixes = loop {
            let chosen = search.best(most, &banned)?;
            match describe(&chosen, &search, &scale)? {
                Ok(fixes) => break fixes,
                Err(Unfit(candidate)) => banned.push(candidate),
            }
        };
        Ok(Self {
            exposed_items: scale.exposed.len(),
            exposure: Amount::total(search.before.iter().copied()),
            removed: Amount::total(fixes.iter().map(|fix| fix.removed)),
            lost: fixes.iter().map(|fix| fix.lost).sum(),
            people: FxHashSet::from_iter(fixes.iter().flat_map(|fix| &fix.users)).len(),
            fixes,
            unknowns,
        })
    }

    pub fn edits(&self) -> Vec<Edit> {
        self.fixes.iter().flat_map(|fix| fix.edits.clone()).collect()
    }

    /// Cuts the lists of people and items. The totals stay exact.
    pub fn truncate(&mut self, most: usize) {
        for fix in &mut self.fixes {
            fix.users.truncate(most);
            fix.items.truncate(most);
        }
    }

    pub fn summary(&self) -> String {
        let (all, removed, items) =
            (self.exposure, self.removed, count(self.exposed_items, "sensitive item"));
        if self.exposed_items == 0 {
            return "There is nothing to rank: no open finding has a sensitive item open to the whole company, to outsiders, by link, or far beyond need. Findings of other kinds may remain, and each says what to do.".into();
        } else if self.fixes.is_empty() {
            return format!(
                "No edit that the sources can express narrows the {items} in open findings; each finding says what to do."
            );
        }
        let these = match self.fixes.len() {
            1 => "This fix removes".into(),
            many => format!("These {many} fixes remove"),
        };
        let cells = (all.cells > 0).then(|| {
            let percent = 100 * removed.cells / all.cells;
            format!(
                "{} of {} ({percent}%)",
                thousands(removed.cells.max(0)),
                count(all.cells, "unwanted access right")
            )
        });
        let public = (all.public_items > 0).then(|| {
            format!(
                "{} of {}",
                thousands(removed.public_items),
                count(all.public_items, "public link")
            )
        });
        format!(
            "{these} {} to {items}.",
            Vec::from_iter(cells.into_iter().chain(public)).join(" and ")
        )
    }
}

impl Fix {
    /// `Removes 380 unwanted access rights. 380 people lose access to 1 item.`
    pub fn effect(&self) -> String {
        let removed = [
            (self.removed.cells, "unwanted access right"),
            (self.removed.public_items, "public link"),
        ];
        let removed: Vec<_> =
            removed.into_iter().filter(|it| it.0 > 0).map(|(n, noun)| count(n, noun)).collect();
        let removed = match removed.is_empty() {
            true => "Takes effect together with a later fix.".into(),
            false => format!("Removes {}.", removed.join(" and ")),
        };
        let (people, items) = (count(self.people, "person"), count(self.total_items, "item"));
        match self.people {
            0 => removed,
            1 => format!("{removed} {people} loses access to {items}."),
            _ => format!("{removed} {people} lose access to {items}."),
        }
    }
}

fn describe(
    chosen: &[usize],
    search: &Search,
    scale: &Scale,
) -> Result<Result<Vec<Fix>, Unfit>, Cancelled> {
    let (survey, kb) = (scale.survey, scale.survey.kb);
    let (mut world, mut so_far, mut fixes) = (survey.world.clone(), Amount::default(), Vec::new());
    for (step, (&at, edits)) in chosen.iter().zip(search.edits(chosen)).enumerate() {
        let (next, total) =
            match (world.edited(&edits, survey.progress), search.removed_by(&chosen[..=step])?) {
                (Ok(next), Some(total)) => (next, total),
                (Err(EditFailure::Cancelled(cancelled)), _) => return Err(cancelled),
                _ => return Ok(Err(Unfit(at))),
            };
        let diff = Diff::new(world, next.clone(), survey.progress)?;
        if diff.total.gained > 0 || search.is_needless(at, &chosen[..step])? {
            return Ok(Err(Unfit(at)));
        }
        let (candidate, mut removed) = (&search.candidates[at], total.minus(so_far));
        let items: Vec<ItemIx> = diff.items.iter().filter_map(|it| it.0[0]).collect();
        let losing: Vec<_> =
            diff.items.iter().filter(|it| it.1.lost > 0).filter_map(|it| it.0[0]).collect();
        let ordinary_items = losing.iter().filter(|&&item| survey.level(item).is_none()).count();
        let mut warnings = Vec::new();
        let stranded = unread(&next, losing, survey.progress)?;
        if !stranded.is_empty() {
            let titles: Vec<_> = stranded.iter().map(|&item| survey.name_items(&[item])).collect();
            warnings.push(format!(
                "Nobody would be left who can read {}. Grant those who need it first.",
                some_of(&titles, 2)
            ));
        }
        if ordinary_items > 0 {
            warnings.push(format!(
                "It also takes away {} that no rule calls sensitive.",
                count(ordinary_items, "item")
            ));
        }
        if removed.unknown < 0 {
            removed.cells += removed.unknown;
            warnings.push(format!(
                "For {}, nobody can tell whether access remains.",
                count(-removed.unknown, "cell")
            ));
        }
        let touched =
            BTreeSet::from_iter(candidate.touches.iter().map(|&at| scale.exposed[at].item));
        fixes.push(Fix {
            title: candidate.title.clone(),
            edits,
            removed,
            lost: diff.total.lost,
            users: diff.users.iter().map(|it| diff.user_id(it.0).clone()).collect(),
            people: diff.users.len(),
            total_items: items.len(),
            items: items.iter().map(|&item| kb.item(item).id().clone()).collect(),
            ordinary_items,
            grant_instead: candidate.instead.as_ref().map(ToString::to_string),
            warnings,
            advice: survey.advice(&Vec::from_iter(touched)),
            steps: candidate.steps,
        });
        (world, so_far) = (next, total);
    }
    Ok(Ok(fixes))
}

/// Those of `items` that nobody sees.
fn unread(
    world: &World,
    mut items: Vec<ItemIx>,
    progress: &Progress,
) -> Result<Vec<ItemIx>, Cancelled> {
    let policy = world.snapshot.policy();
    let rule_sets = FxHashSet::from_iter(items.iter().map(|&item| policy.rule_set(item)));
    let sweep = policy.sweep(rule_sets.iter().copied(), world.now);
    let shares = sweep.fold_everyone(
        progress,
        || rule_sets.clone(),
        |unread, sweep| {
            unread.retain(|&rule_set| sweep.visible(rule_set) == 0);
        },
    )?;
    items.retain(|&item| shares.iter().all(|unread| unread.contains(&policy.rule_set(item))));
    Ok(items)
}

fn as_patch_steps<S: Serializer>(edits: &[Edit], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(edits.iter().filter_map(Edit::written))
}
