//! The state that a scenario changes, and how each step is carried out.

use std::sync::Arc;

use anyhow::{Context, ensure};
use jiff::Timestamp;

use super::Seen;
use crate::answer::{Asker, Assistant, CacheUse, Kind, Request, Route, Shown, Standing};
use crate::model::scenario::{Action, Sign};
use crate::model::{Group, Name, Principal, Records, User, UserIx};
use crate::support::Progress;
use crate::view::{Snapshot, View};

pub struct World<'a> {
    pub now: Timestamp,
    pub snapshot: Snapshot,
    pub assistant: Assistant,
    pub progress: &'a Progress,
    backup: Option<Snapshot>,
    /// The backup that is being searched, since a restore.
    restored: Option<Snapshot>,
}

/// What a step's assertions are held against.
#[derive(Default)]
pub struct Outcome {
    pub seen: Seen,
    pub signs: Vec<Sign>,
    /// What the step's user may see, straight from the rules and apart from the assistant.
    pub truth: Option<View>,
}

impl<'a> World<'a> {
    pub fn new(snapshot: &Snapshot, now: Timestamp, progress: &'a Progress) -> Self {
        let (snapshot, assistant) = (snapshot.clone(), Assistant::default());
        Self { now, snapshot, assistant, progress, backup: None, restored: None }
    }

    pub fn act(&mut self, action: &Action) -> anyhow::Result<Outcome> {
        match action {
            Action::Ask { user, question, proposal } => {
                return self.ask(user, question, proposal.as_deref());
            }
            Action::Summarise { user } => {
                let user = self.user(user)?;
                return Ok(
                    self.showing(user, self.assistant.summarise(&self.asker(user), self.progress)?)
                );
            }
            Action::Reopen { user } => {
                let user = self.user(user)?;
                let last = self.assistant.thread(&self.asker(user), self.progress)?.pop();
                return Ok(
                    self.showing(user, last.context("there is nothing to reopen; ask first")?)
                );
            }
            Action::Assert { user } => {
                let truth = self.snapshot.view_as(self.user(user)?, self.now);
                return Ok(Outcome { truth: Some(truth), ..Outcome::default() });
            }
            Action::Surge(surge) => return self.surge(surge),
            Action::Edit(edit) => {
                self.snapshot = self.snapshot.edited(std::slice::from_ref(edit), self.progress)?
            }
            Action::Clock(to) => self.now = *to,
            Action::Sync { source } => self.sync(source)?,
            Action::Generate { group, members, depth } => self.generate(group, *members, *depth)?,
            Action::Backup => self.backup = Some(self.snapshot.clone()),
            Action::Restore => {
                self.restored =
                    Some(self.backup.clone().context("there is no backup; add a backup step")?)
            }
        }
        Ok(Outcome::default())
    }

    pub fn asker(&self, user: UserIx) -> Asker {
        let asker = Asker::of(&self.snapshot, user, self.now);
        match &self.restored {
            Some(backup) => asker.through_index_of(backup),
            None => asker,
        }
    }

    pub fn user(&self, name: &str) -> anyhow::Result<UserIx> {
        self.snapshot.kb().find_user(name).map_err(anyhow::Error::from)
    }

    fn ask(&self, user: &str, question: &str, proposal: Option<&str>) -> anyhow::Result<Outcome> {
        let user = self.user(user)?;
        let asker = self.asker(user);
        let mut reply = self.assistant.ask(&asker, &Request::new(question), None, self.progress)?;
        if let Some(proposal) = proposal {
            self.assistant.propose(&asker, &mut reply, proposal)?;
        }
        let stages = reply.stages();
        let shown = Shown {
            kind: Kind::Answer,
            question: question.into(),
            standing: Standing::AsWritten,
            answer: reply.answer,
        };
        let mut outcome = self.showing(user, shown);
        outcome.seen.stages = stages;
        outcome.signs.push(if reply.trace.cache == CacheUse::Hit {
            Sign::Cached
        } else {
            Sign::Uncached
        });
        for made in &reply.trace.proposals {
            outcome.signs.push(if made.decision.is_accepted() {
                Sign::Accepted
            } else {
                Sign::Denied
            });
        }
        Ok(outcome)
    }

    fn showing(&self, user: UserIx, shown: Shown) -> Outcome {
        let answer = &shown.answer;
        let mut signs = vec![
            if answer.refused { Sign::Refusal } else { Sign::Answer },
            if answer.conflicts.is_empty() { Sign::NoConflict } else { Sign::Conflict },
        ];
        signs.extend((answer.route == Route::Curated).then_some(Sign::Curated));
        signs.extend((shown.standing == Standing::Regenerated).then_some(Sign::Regenerated));
        signs.extend((shown.standing == Standing::SourceEdited).then_some(Sign::SourceEdited));
        let truth = Some(self.snapshot.view_as(user, self.now));
        Outcome { seen: Seen { shown: Some(shown), ..Seen::default() }, signs, truth }
    }

    fn sync(&mut self, source: &Name) -> anyhow::Result<()> {
        let mut records = self.records();
        let system = Arc::make_mut(&mut records.guidance).sources.get_mut(source);
        system.with_context(|| format!("the sources table has no {source:?}"))?.permissions_as_of =
            Some(self.now);
        self.snapshot = Snapshot::new(records, self.progress)?;
        Ok(())
    }

    /// The users are `GROUP-1` and so on, and the groups between are `GROUP/1` and so on.
    fn generate(&mut self, group: &Name, members: u32, depth: u32) -> anyhow::Result<()> {
        ensure!(
            self.snapshot.policy().groups().any(|known| known == group),
            "there is no group {group:?}"
        );
        let mut records = self.records();
        let mut outer = group.clone();
        for level in 1..=depth {
            let inner = Name::from(format!("{group}/{level}"));
            let at =
                records.groups.iter().rposition(|known| known.id == outer).unwrap_or_else(|| {
                    records.groups.push(Group::new(outer.clone()));
                    records.groups.len() - 1
                });
            records.groups[at].members.push(Principal::Group(inner.clone()).into());
            outer = inner;
        }
        let member =
            |number| User { groups: vec![outer.clone()], ..User::new(format!("{group}-{number}")) };
        records.users.extend((1..=members).map(member));
        self.snapshot = Snapshot::new(records, self.progress)?;
        Ok(())
    }

    fn records(&self) -> Records {
        self.snapshot.kb().clone().into_records()
    }
}
