//! Plays a scenario against a target, on a copy of the knowledge base.

mod effect;
mod judge;
mod story;
mod surge;

#[cfg(test)]
mod tests;

pub use effect::{Seen, Traffic};

use jiff::Timestamp;
use serde::Serialize;

use super::{Status, Target};
use crate::model::scenario::{Action, Scenario};
use crate::model::{Name, time};
use crate::support::text::{count, thousands};
use crate::support::{Cancelled, Progress};
use crate::view::World;
use story::Story;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Played {
    pub id: Name,
    pub title: Option<Name>,
    pub status: Status,
    /// Why it did not pass.
    pub message: Option<String>,
    /// Up to the first that could not be carried out.
    pub steps: Vec<PlayedStep>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct PlayedStep {
    pub what: String,
    pub note: Option<Name>,
    pub status: Status,
    /// The assertions that did not hold, or why the step could not be carried out.
    pub problems: Vec<String>,
    /// One of the problems is that someone got what they should not.
    #[serde(skip)]
    pub leaks: bool,
    #[serde(flatten)]
    pub seen: Seen,
    #[serde(skip)]
    pub at: Timestamp,
}

/// Replaces the target's content.
pub fn run(
    world: &World,
    scenario: &Scenario,
    target: &mut dyn Target,
    progress: &Progress,
) -> Result<Played, Cancelled> {
    let mut played = Played {
        id: scenario.id.clone(),
        title: scenario.title.clone(),
        status: Status::Error,
        message: unplayable(scenario),
        steps: Vec::new(),
    };
    if played.message.is_some() {
        return Ok(played);
    }
    let mut story = match Story::begin(world, target, progress) {
        Ok(story) => story,
        Err(cause) => return Ok(Played { message: Some(cause.to_string()), ..played }),
    };
    for step in &scenario.steps {
        let judged = judge::check_names(world, &story.world, step)
            .and_then(|()| story.act(&step.action))
            .and_then(|effect| Ok((judge::failures(&step.assertions, &effect)?, effect.seen)));
        progress.check()?;
        let leaks = matches!(judged, Ok(((_, true), _)));
        let (status, problems, seen) = match judged {
            Ok(((failures, _), seen)) if failures.is_empty() => (Status::Pass, failures, seen),
            Ok(((failures, _), seen)) => (Status::Fail, failures, seen),
            Err(error) => (Status::Error, vec![error.to_string()], Seen::default()),
        };
        let (what, note) = (describe(&step.action), step.note.clone());
        played.steps.push(PlayedStep {
            what,
            note,
            status,
            problems,
            leaks,
            seen,
            at: story.world.now,
        });
        if status == Status::Error {
            break;
        }
    }
    let first_bad = (1..).zip(&played.steps).find(|(_, step)| step.status != Status::Pass);
    played.status = first_bad.map_or(Status::Pass, |(_, step)| step.status);
    played.message =
        first_bad.map(|(number, step)| format!("step {number}: {}", step.problems.join("; ")));
    Ok(played)
}

fn unplayable(scenario: &Scenario) -> Option<String> {
    let asserts_nothing = scenario.steps.iter().all(|step| step.assertions.is_empty());
    let flaw = scenario.flaw.as_ref().map(|problem| problem.to_string());
    flaw.or(asserts_nothing
        .then(|| "it asserts nothing; give a step must_see, expect or the like".into()))
}

fn describe(action: &Action) -> String {
    match action {
        Action::Edit(edit) => edit.to_string(),
        Action::Clock(to) => format!("the clock moves to {}", time::show(*to)),
        Action::Ask { user, question, .. } => format!("{user} asks: {question}"),
        Action::Summarise { user } => format!("{user} has the conversation summarised"),
        Action::Reopen { user } => format!("{user} reopens the conversation"),
        Action::Assert { user } => format!("check what {user} sees"),
        Action::Sync { source } => format!("{source} reports its permissions"),
        Action::Generate { group, members, depth } => {
            format!("{} members join {group}, {} down", thousands(*members), count(*depth, "level"))
        }
        Action::Backup => "the index is backed up".into(),
        Action::Restore => "the index is restored from the backup".into(),
        Action::Surge(surge) => {
            format!(
                "{} sends {} in {}",
                surge.group,
                count(surge.requests, "question"),
                count(surge.minutes, "minute")
            )
        }
    }
}
