//! Asks Cedar about every cell, a column at a time, and turns the answers into records.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use cedar_policy::{Context, EntityUid};
use indexmap::IndexSet;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::decide::{CedarColumn, CedarContext, Ruling};
use super::store::{CedarData, CedarPolicies};
use crate::model::rulebook::{Holds, Projected, Projection, RequestContext};
use crate::model::{
    Doc, Gap, GapKind, Grant, Mention, Name, NamedRule, Origin, Principal, Rule, Touches, User,
};
use crate::support::text::thousands;
use crate::support::{Cancelled, Progress};

const MOST_CELLS: usize = 100_000_000;
/// About how many cells are worked out between two looks at the clock.
const BATCH: usize = 2_000;
const PENDING: &str = "Cedar has not reached this column yet";

/// The columns worked out so far, for one context and one list of rows.
#[derive(Default)]
pub struct Rulings {
    of: (RequestContext, Vec<Name>),
    /// By action and resource.
    columns: FxHashMap<(Name, Name), Arc<ColumnRulings>>,
}

#[derive(PartialEq, Eq, Hash)]
struct ColumnRulings {
    distinct: Vec<Ruling>,
    /// By row: a position in `distinct`.
    cells: Vec<u32>,
}

pub struct CedarMatrix<'a> {
    pub data: &'a CedarData,
    pub policies: &'a CedarPolicies,
    /// Policies to leave out of the rulings.
    pub omitted: &'a [usize],
    pub rulings: &'a Mutex<Rulings>,
}

struct Row {
    id: Name,
    uid: EntityUid,
    type_name: Name,
}

/// What the columns of one action share.
struct Asked {
    action: EntityUid,
    context: CedarContext,
    principal_types: Vec<Name>,
}

impl CedarMatrix<'_> {
    pub fn project(
        &self,
        wanted: &Projection,
        progress: &Progress,
    ) -> Result<Projected, Cancelled> {
        let (data, start, mut asked) = (self.data, Instant::now(), FxHashMap::default());
        for (_, name) in wanted.columns {
            if !asked.contains_key(name)
                && let Ok(action) = name.parse()
            {
                let context = CedarContext::of(data, self.policies, &action, wanted.context);
                asked.insert(
                    name,
                    Asked { principal_types: data.principal_types_of(&action), action, context },
                );
            }
        }
        let is_principal = |of: &Name| asked.values().any(|it| it.principal_types.contains(of));
        let people = data.known.iter().filter(|it| is_principal(&it.1.type_name)).map(|it| it.0);
        let ids: IndexSet<&Name> = people.chain(wanted.subjects).collect();
        let row = |id: &Name| {
            id.parse().ok().map(|uid: EntityUid| Row {
                id: id.clone(),
                type_name: uid.type_name().to_string().into(),
                uid,
            })
        };
        let rows: Vec<_> = ids.into_iter().filter_map(row).collect();
        let cells = rows.len() * wanted.columns.len();
        let key = (wanted.context.clone(), rows.iter().map(|row| row.id.clone()).collect());
        let kept = || self.rulings.lock().unwrap_or_else(PoisonError::into_inner);
        let mut done =
            Some(kept()).filter(|it| it.of == key).map(|it| it.columns.clone()).unwrap_or_default();

        let due: Vec<_> = wanted
            .columns
            .iter()
            .filter(|it| cells <= MOST_CELLS && !done.contains_key(*it))
            .collect();
        // Each showing compiles all that is done so far, so showings grow rarer as it goes.
        let patience =
            wanted.patience.map(|it| it * (1 + done.len() * rows.len() / 1_000_000) as u32);
        progress.begin("Asking Cedar", due.len())?;
        let (mut pending_columns, width) =
            (due.len(), (BATCH / rows.len().max(1)).max(rayon::current_num_threads()));
        for batch in due.chunks(width) {
            let column = |&it: &&(Name, Name)| {
                Some((it.clone(), Arc::new(self.column(asked.get(&it.1)?, &it.0, &rows)?)))
            };
            done.extend(batch.par_iter().filter_map(column).collect::<Vec<_>>());
            pending_columns -= batch.len();
            progress.advance(batch.len())?;
            if patience.is_some_and(|patience| start.elapsed() > patience) {
                break;
            }
        }

        let mut writer = RecordWriter {
            matrix: self,
            rows: &rows,
            records: Projected::default(),
            reasons: FxHashMap::default(),
        };
        let mut shared = FxHashMap::default();
        for column in wanted.columns {
            let context = asked.get(&column.1).map(|it| &it.context);
            let mut doc = Doc { origin: self.origin_of(&column.0), ..Doc::new(column.0.clone()) };
            let rule = match (done.get(column), context) {
                (Some(rulings), _) => {
                    let is_absent = matches!(context, Some(CedarContext::Absent));
                    let (rule, deny) = shared
                        .entry(rulings)
                        .or_insert_with(|| writer.rule(rulings, is_absent, &doc.id))
                        .clone();
                    doc.access.deny = deny;
                    rule
                }
                (None, Some(CedarContext::Refused(why))) => {
                    let message = format!("the context does not fit {}: {why}", column.1);
                    let gap = Gap::new(&Origin::default(), &column.1, message, CONTEXT_REMEDY);
                    writer.doubt(if wanted.context.is_empty() {
                        gap.of_kind(GapKind::Declared)
                    } else {
                        gap
                    })
                }
                (None, _) if cells > MOST_CELLS => {
                    let message = format!(
                        "the matrix has {} cells, and Cedar is asked about at most {}",
                        thousands(cells),
                        thousands(MOST_CELLS)
                    );
                    writer.doubt(Gap::new(
                        &Origin::default(),
                        "size",
                        message,
                        "Choose one type with --type, or ask about one item.",
                    ))
                }
                (None, _) => {
                    writer.doubt(Gap::new(&Origin::default(), PENDING, PENDING, "Wait for it."))
                }
            };
            doc.access.rule = Some(rule.into());
            writer.records.docs.push(doc);
        }
        let mut records = writer.records;
        records.users = rows
            .iter()
            .map(|row| User { origin: self.origin_of(&row.id), ..User::new(row.id.clone()) })
            .collect();
        drop(shared);
        *kept() = Rulings { of: key, columns: done };
        Ok(Projected { pending_columns, ..records })
    }

    fn column(&self, asked: &Asked, resource: &str, rows: &[Row]) -> Option<ColumnRulings> {
        let context = match &asked.context {
            CedarContext::Whole(context) => context.clone(),
            CedarContext::Absent => Context::empty(),
            CedarContext::Refused(_) => return None,
        };
        let resource = self
            .data
            .known
            .get(resource)
            .map(|it| it.uid.clone())
            .or_else(|| resource.parse().ok())?;
        let column = CedarColumn::new(self.data, self.policies, &asked.action, &resource);
        let mut distinct = IndexSet::<_, FxBuildHasher>::default();
        let cell = |row: &Row| {
            let can_ask =
                self.data.schema.is_none() || asked.principal_types.contains(&row.type_name);
            distinct
                .insert_full(if can_ask {
                    column.rule(&row.uid, &context)
                } else {
                    Ruling::default()
                })
                .0 as u32
        };
        let cells = rows.iter().map(cell).collect();
        Some(ColumnRulings { distinct: distinct.into_iter().collect(), cells })
    }

    fn origin_of(&self, id: &str) -> Origin {
        self.data.known.get(id).map(|it| it.origin.clone()).unwrap_or_default()
    }
}

pub const CONTEXT_REMEDY: &str = "Give the context with --context, or under Context in the window.";

struct RecordWriter<'a> {
    matrix: &'a CedarMatrix<'a>,
    rows: &'a [Row],
    records: Projected,
    /// By gap: the first words for it.
    reasons: FxHashMap<Name, Name>,
}

impl RecordWriter<'_> {
    /// A rule for every column with these rulings, and whom a forbid keeps out of them.
    fn rule(
        &mut self,
        column: &ColumnRulings,
        lacks_context: bool,
        first: &Name,
    ) -> (Rule, Vec<Mention>) {
        let written = &self.matrix.policies.written;
        let rulings: Vec<_> =
            column.distinct.iter().map(|it| it.without(self.matrix.omitted)).collect();
        let (mut ways, mut deny, mut doubted) =
            (Vec::new(), Vec::new(), vec![Vec::new(); rulings.len()]);
        for (row, &at) in self.rows.iter().zip(&column.cells) {
            let (ruling, who) = (&rulings[at as usize], || Principal::User(row.id.clone()));
            if ruling.holds() == Holds::Unknown {
                doubted[at as usize].push(Rule::from(who()));
            } else if let Some(&permit) = ruling.permits.first() {
                ways.push(Rule::Grant(Grant {
                    origin: written[permit].origin.clone(),
                    ..who().into()
                }));
                deny.extend(
                    ruling
                        .forbids
                        .first()
                        .map(|&at| Mention { who: who(), origin: written[at].origin.clone() }),
                );
            }
        }
        for (ruling, users) in rulings.iter().zip(doubted).filter(|it| !it.1.is_empty()) {
            let (policy, why) = (&written[ruling.failures[0].0], &ruling.failures[0].1);
            let message = format!("{} cannot be evaluated: {why}", policy.label());
            let gap = if lacks_context && is_about_context(&policy.text, why) {
                Gap::new(
                    &policy.origin,
                    &format!("context of {}", policy.key),
                    message,
                    CONTEXT_REMEDY,
                )
                .of_kind(GapKind::Declared)
            } else {
                Gap::new(
                    &policy.origin,
                    &policy.key,
                    message,
                    "Guard the attribute with `has`, or supply what is missing.",
                )
            };
            ways.push(Rule::All(vec![Rule::Any(users), self.doubt(gap)]));
        }
        let (rule, origin) = (Rule::Any(ways), self.matrix.origin_of(first));
        self.records.rules.push(NamedRule {
            id: first.clone(),
            name: None,
            rule,
            origin,
            flaw: None,
        });
        (Rule::Ref(first.clone()), deny)
    }

    fn doubt(&mut self, gap: Gap) -> Rule {
        let reason = self.reasons.entry(gap.id.clone()).or_insert_with(|| {
            let reason = gap.message.as_str().into();
            self.records.gaps.push(gap.touching(Touches::UnresolvedCells));
            reason
        });
        Rule::Unknown(reason.clone())
    }
}

/// Whether Cedar's `failure` is that the context lacks something that `policy` reads.
pub fn is_about_context(policy: &str, failure: &str) -> bool {
    let attribute = failure
        .strip_prefix("record does not have the attribute `")
        .and_then(|it| it.split('`').next());
    attribute.is_some_and(|name| {
        policy.contains(&format!("context.{name}")) || policy.contains(&format!("context[\"{name}"))
    })
}
