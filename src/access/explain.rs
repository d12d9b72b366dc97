//! Why a cell has its verdict: every blocker, what admits the user, and what would change it.
//!
//! The verdict and the list of blockers come from the same sweep that fills the matrix, so Why
//! cannot contradict a cell. Only the wording is read from the model.

use jiff::Timestamp;

use super::describe::{Describer, restricting};
use super::policy::missing_document;
use super::{Cause, Effect, Policy, Sweep, Verdict, grounds};
use crate::model::{Chunk, DocIx, Item, ItemIx, Name, Origin, User, UserIx, time};

#[derive(Debug, Clone)]
pub struct Explanation {
    pub verdict: Verdict,
    /// The blockers in the order of the verdict table, then the grants that match.
    pub because: Vec<Cause>,
}

/// Explains one item for any number of users.
pub struct Explainer<'a> {
    policy: &'a Policy,
    item: ItemIx,
    doc: Option<DocIx>,
    now: Timestamp,
    sweep: Sweep<'a>,
}

impl Policy {
    pub fn explain(&self, user: UserIx, item: ItemIx, now: Timestamp) -> Explanation {
        self.explainer(item, now).explain(user)
    }

    pub fn explainer(&self, item: ItemIx, now: Timestamp) -> Explainer<'_> {
        let doc = self.kb.doc_of(item);
        let lineage = doc.into_iter().flat_map(|doc| self.lineage(doc));
        let inherited = lineage.filter_map(|doc| self.flows[doc.index()].grants);
        let named = self.named.values().map(|compiled| compiled.admits);
        let bounds = inherited.chain(named).flat_map(|admits| [admits.outright, admits.by_link]);
        let nodes = bounds
            .chain(self.people.members.iter().copied())
            .flat_map(|bounds| [bounds.surely, bounds.possibly])
            .chain(self.widened.values().copied());
        Explainer {
            policy: self,
            item,
            doc,
            now,
            sweep: self.sweep_with([self.rule_set(item)], nodes, now),
        }
    }
}

impl Explanation {
    /// The shortest account of how a reader got in: `eng > staff`, `named directly`.
    pub fn way_in(&self) -> String {
        let routes =
            self.because.iter().filter(|cause| cause.effect == Effect::Allows).map(|cause| {
                let steps: Vec<_> =
                    cause.path.iter().skip(1).map(|step| step.label.as_str()).collect();
                match (cause.path.len(), steps.join(" > ")) {
                    (0, _) => cause.text.clone(),
                    (1, _) => "named directly".into(),
                    (_, route) => route,
                }
            });
        routes.take(3).collect::<Vec<_>>().join("; ")
    }
}

impl<'a> Explainer<'a> {
    pub fn explain(&mut self, at: UserIx) -> Explanation {
        self.sweep.load(&[at]);
        let (kb, rule_set) = (&self.policy.kb, self.policy.rule_set(self.item));
        let user = kb.user(at);
        let verdicts = Verdict::ALL.into_iter().zip(self.sweep.verdicts(rule_set));
        let verdict = verdicts
            .filter(|&(_, lanes)| lanes != 0)
            .map(|(verdict, _)| verdict)
            .next()
            .unwrap_or(Verdict::Unresolved);

        let mut because = Vec::new();
        if !user.active {
            because.push(
                Cause::new(
                    Verdict::Inactive,
                    format!("{} is not active.", user.label()),
                    &user.origin,
                )
                .remedy("Activate the account."),
            );
        }
        if let Some(end) = user.expires.filter(|&end| end <= self.now) {
            let text =
                format!("The account of {} ran until {}.", user.label(), time::show_expiry(end));
            because.push(
                Cause::new(Verdict::Inactive, text, &user.origin).remedy("Extend the account."),
            );
        }
        because.extend(user.flaw.as_deref().map(Cause::of_flaw));
        let checks = self.sweep.checks(rule_set);
        let (chunk_checks, doc_checks) = checks.split_at(super::rule_set::CHUNK_CHECKS);
        let failed = |checks: &[(Verdict, u64)]| -> Vec<Verdict> {
            checks.iter().filter(|&&(_, stopped)| stopped & 1 == 1).map(|&(row, _)| row).collect()
        };
        if let Item::Chunk(chunk) = kb.item(self.item) {
            because.extend(
                failed(chunk_checks).into_iter().map(|row| self.chunk_blocker(row, chunk, user)),
            );
            if kb.no_docs_table && verdict == Verdict::Visible {
                because.push(Cause::new(
                    Verdict::Visible,
                    "The chunk passes every check.",
                    &chunk.origin,
                ));
            }
        }
        // A chunk that its own checks stop says nothing of what the policy makes of its document.
        let object = self.doc.filter(|_| because.is_empty()).map(|doc| &kb.doc(doc).id);
        if let Some(own) = object.and_then(|id| grounds::causes(kb, user, id, verdict, self.now)) {
            because = own;
        } else if let Some(doc) = self.doc {
            let mut describer = Describer::new(self.policy, &self.sweep, at, doc, self.now);
            let rows = failed(doc_checks);
            // What a record in error says about access cannot be trusted, so it is not repeated.
            match &self.policy.flows[doc.index()].flaw {
                Some(flaw) => because.push(Cause::of_flaw(flaw)),
                None => {
                    because.extend(
                        rows.into_iter()
                            .flat_map(|row| self.doc_blockers(row, doc, user, &mut describer)),
                    );
                    because.extend(describer.grants(Verdict::Visible));
                }
            }
        }
        Explanation { verdict, because }
    }

    fn chunk_blocker(&self, row: Verdict, chunk: &Chunk, user: &User) -> Cause {
        let cause = |text: String| Cause::new(row, text, &chunk.origin);
        match row {
            Verdict::Tenant => tenant_blocker(chunk.tenant.as_ref(), user, &chunk.origin),
            Verdict::Deleted => cause("The chunk is deleted.".into()).remedy("Restore the chunk."),
            Verdict::Unpublished => cause(format!(
                "The chunk's state is {}, not published.",
                or_none(chunk.state.as_ref())
            ))
            .remedy("Publish the chunk."),
            Verdict::Revision => {
                let published = chunk
                    .document
                    .as_ref()
                    .and_then(|document| self.policy.kb.published.get(document));
                cause(format!(
                    "The chunk's revision is {}; the published revision of its document is {}.",
                    or_none(chunk.revision.as_ref()),
                    or_none(published)
                ))
                .remedy("Publish the chunk's revision.")
            }
            Verdict::Department => match &chunk.department {
                Some(department) => cause(format!(
                    "The chunk is for {department}, and {} is not in that department.",
                    user.label()
                ))
                .remedy(format!("Add {} to the department {department}.", user.label())),
                None => cause("The chunk has no department.".into())
                    .remedy("Give the chunk a department."),
            },
            _ => chunk
                .flaw
                .as_deref()
                .map_or_else(|| Cause::of_flaw(&missing_document(chunk)), Cause::of_flaw),
        }
    }

    fn doc_blockers(
        &self,
        row: Verdict,
        at: DocIx,
        user: &User,
        describer: &mut Describer,
    ) -> Vec<Cause> {
        let doc = self.policy.kb.doc(at);
        let (access, who, now) = (&doc.access, user.label(), time::show(self.now));
        let cause = |text: String| Cause::new(row, text, &doc.origin).on(doc);
        let blocker = match row {
            Verdict::Tenant => {
                let mut lineage = self.policy.lineage(at).map(|doc| self.policy.kb.doc(doc));
                let holder = lineage.find(|doc| doc.access.tenant.is_some()).unwrap_or(doc);
                tenant_blocker(holder.access.tenant.as_ref(), user, &holder.origin).on(holder)
            }
            Verdict::Unresolved => return [describer.denies(row), describer.grants(row)].concat(),
            Verdict::Deny => return describer.denies(row),
            Verdict::NotGranted | Verdict::LinkOnly => return describer.grants(row),
            Verdict::Confidential => {
                let holder =
                    restricting(self.policy, at).find(|doc| doc.access.confidential).unwrap_or(doc);
                Cause::new(
                    row,
                    format!("{} is confidential, and {who} has no clearance.", holder.id),
                    &holder.origin,
                )
                .on(holder)
                .remedy(format!("Give {who} clearance."))
            }
            Verdict::Region => cause(format!(
                "It is for the region {}; the region of {who} is {}.",
                or_none(access.region.as_ref()),
                or_none(user.region.as_ref())
            ))
            .remedy("Set its region to all."),
            Verdict::NotInForce => {
                let from = access.effective.map(time::show).unwrap_or_default();
                cause(format!("It takes effect on {from}, and now is {now}."))
                    .remedy(format!("Look as of {from} or later."))
            }
            Verdict::Expired => {
                let until = access.expires.map(time::show_expiry).unwrap_or_default();
                cause(format!("It was in force until {until}, and now is {now}."))
                    .remedy("Look as of an earlier date, or extend it.")
            }
            _ => cause(format!(
                "Neither {} nor anything it inherits from has an allow or a rule.",
                doc.id
            ))
            .remedy(format!("Give it an allow that includes {who}.")),
        };
        vec![blocker]
    }
}

fn tenant_blocker(tenant: Option<&Name>, user: &User, origin: &Origin) -> Cause {
    let text = format!(
        "Its tenant is {}; the tenant of {} is {}.",
        or_none(tenant),
        user.label(),
        or_none(user.tenant.as_ref())
    );
    Cause::new(Verdict::Tenant, text, origin).remedy("Only a user of the same tenant can see it.")
}

fn or_none(name: Option<&Name>) -> &str {
    name.map_or("not set", Name::as_str)
}
