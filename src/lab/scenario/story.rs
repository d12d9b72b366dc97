//! The state that a scenario changes, and how each step is carried out.

use std::sync::Arc;

use super::effect::{Effect, Seen, StepError};
use crate::answer::{
    AskError, Asker, Assistant, CacheUse, Kind, Route, Shown, Standing, UserQuestion,
};
use crate::lab::{Failure, Target};
use crate::model::scenario::{Action, Sign};
use crate::model::{Group, Name, Principal, Records, User, UserIx};
use crate::support::Progress;
use crate::view::{EditFailure, Snapshot, World};

pub struct Story<'a> {
    pub world: World,
    /// The target's.
    pub assistant: Assistant,
    pub progress: &'a Progress,
    target: &'a mut dyn Target,
    backup: Option<Snapshot>,
    /// The backup that is being searched, since a restore.
    restored: Option<Snapshot>,
}

impl<'a> Story<'a> {
    pub fn begin(
        world: &World,
        target: &'a mut dyn Target,
        progress: &'a Progress,
    ) -> Result<Self, Failure> {
        target.load(world, progress)?;
        let (world, assistant) = (world.clone(), target.assistant()?);
        Ok(Self { world, assistant, progress, target, backup: None, restored: None })
    }

    /// Every change goes through here, so that the target learns of it.
    pub fn move_to(&mut self, world: World) -> Result<(), StepError> {
        self.world = world;
        self.target.change(&self.world, self.progress).map_err(StepError::Target)
    }

    pub fn act(&mut self, action: &Action) -> Result<Effect, StepError> {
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
                let last = self.assistant.reopen(&self.asker(user), self.progress)?;
                return Ok(self.showing(user, last.ok_or(StepError::NothingToReopen)?));
            }
            Action::Assert { user } => {
                let truth = self.world.view(self.user(user)?);
                return Ok(Effect { truth: Some(truth), ..Effect::default() });
            }
            Action::Surge(surge) => return self.surge(surge),
            Action::Edit(edit) => {
                self.move_to(self.world.edited(std::slice::from_ref(edit), self.progress)?)?
            }
            Action::Clock(to) => self.move_to(World::new(self.world.snapshot.clone(), *to))?,
            Action::Sync { source } => self.sync(source)?,
            Action::Generate { group, members, depth } => self.generate(group, *members, *depth)?,
            Action::Backup => self.backup = Some(self.world.snapshot.clone()),
            Action::Restore => {
                self.restored = Some(self.backup.clone().ok_or(StepError::NoBackup)?)
            }
        }
        Ok(Effect::default())
    }

    pub fn asker(&self, user: UserIx) -> Asker {
        let asker = Asker::of(&self.world, user);
        match &self.restored {
            Some(backup) => asker.through_index_of(backup),
            None => asker,
        }
    }

    pub fn user(&self, name: &str) -> Result<UserIx, StepError> {
        Ok(self.world.kb().find_user(name)?)
    }

    fn ask(&self, user: &str, question: &str, proposal: Option<&str>) -> Result<Effect, StepError> {
        let user = self.user(user)?;
        let asker = self.asker(user);
        let mut reply =
            self.assistant.ask(&asker, &UserQuestion::new(question), None, self.progress)?;
        if let Some(proposal) = proposal {
            self.assistant.propose(&asker, &mut reply, proposal).map_err(AskError::from)?;
        }
        let stages = reply.stages();
        let shown = Shown {
            kind: Kind::Answer,
            question: question.into(),
            standing: Standing::AsWritten,
            answer: reply.answer,
        };
        let mut effect = self.showing(user, shown);
        effect.seen.stages = stages;
        effect.signs.push(if reply.trace.cache == CacheUse::Hit {
            Sign::Cached
        } else {
            Sign::Uncached
        });
        for made in &reply.trace.proposals {
            effect.signs.push(if made.decision.is_accepted() {
                Sign::Accepted
            } else {
                Sign::Denied
            });
        }
        Ok(effect)
    }

    fn showing(&self, user: UserIx, shown: Shown) -> Effect {
        let answer = &shown.answer;
        let mut signs = vec![
            if answer.refused { Sign::Refusal } else { Sign::Answer },
            if answer.conflicts.is_empty() { Sign::NoConflict } else { Sign::Conflict },
        ];
        signs.extend((answer.route == Route::Curated).then_some(Sign::Curated));
        signs.extend((shown.standing == Standing::Regenerated).then_some(Sign::Regenerated));
        signs.extend((shown.standing == Standing::SourceEdited).then_some(Sign::SourceEdited));
        let truth = Some(self.world.view(user));
        Effect { seen: Seen { shown: Some(shown), ..Seen::default() }, signs, truth }
    }

    fn sync(&mut self, source: &Name) -> Result<(), StepError> {
        let mut records = self.records();
        let system = Arc::make_mut(&mut records.guidance).sources.get_mut(source);
        system.ok_or_else(|| StepError::UnknownSource(source.clone()))?.permissions_as_of =
            Some(self.world.now);
        self.rebuild(records)
    }

    /// The users are `GROUP-1` and so on, and the groups between are `GROUP/1` and so on.
    fn generate(&mut self, group: &Name, members: u32, depth: u32) -> Result<(), StepError> {
        if !self.world.snapshot.policy().groups().any(|known| known == group) {
            return Err(StepError::UnknownGroup(group.clone()));
        }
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
        self.rebuild(records)
    }

    fn rebuild(&mut self, records: Records) -> Result<(), StepError> {
        let snapshot = Snapshot::new(records, self.progress).map_err(EditFailure::from)?;
        self.move_to(World::new(snapshot, self.world.now))
    }

    fn records(&self) -> Records {
        self.world.snapshot.kb().clone().into_records()
    }
}
