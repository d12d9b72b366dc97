//! A course is data: lessons, each a few experiments with what to say about them.

mod cast;
mod handout;
mod paths;
mod saving;
mod scene;

#[cfg(test)]
mod tests;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::compare::Experiment;
use super::{Fault, Faults, Step};
use crate::model::{KnowledgeBase, Name};
use crate::support::text::count;
use crate::support::versioned::{self, FileError, Versioned};
pub use cast::Person;
pub use handout::{Audience, Handout};
pub use paths::Paths;
pub use scene::{Beat, Cue, CueKind, Scene};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Course {
    format: u32,
    pub title: String,
    /// Nothing in its knowledge base is secret, so the handout may quote answers.
    #[serde(default)]
    pub fictional: bool,
    pub lessons: Vec<Lesson>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lesson {
    pub title: String,
    pub minutes: u16,
    pub steps: Vec<Slide>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Slide {
    pub title: String,
    /// For the room.
    pub point: String,
    /// For the speaker.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub notes: String,
    /// An exercise: the fault is not named until the room has had a guess.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub mystery: bool,
    pub show: Experiment,
}

/// What to remember about one stage, and the faults of it that a course showed.
#[derive(Debug, Clone, Serialize)]
pub struct Takeaway {
    pub stage: Step,
    pub rule: &'static str,
    pub faults: Vec<&'static str>,
}

#[derive(Debug, thiserror::Error)]
pub enum CourseError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{}: a course needs a lesson, and each lesson a step", .0.display())]
    Empty(PathBuf),
    #[error(
        "{}: a step cannot be added without rewriting the file; end the file with the last lesson's `steps`, one `- title:` each, or save to a new file",
        .0.display()
    )]
    NoPlaceForStep(PathBuf),
    #[error(transparent)]
    Unsaved(#[from] io::Error),
}

impl Versioned for Course {
    const FORMAT: u32 = 1;
}

const RULES: [(Step, &str); 6] = [
    (Step::Mask, "Work out what the asker may read today, before anything is searched."),
    (Step::Cache, "Share an answer only between people who see exactly the same."),
    (Step::Retrieve, "Choose and score the hits inside the mask, never before it."),
    (Step::Page, "Counts, suggestions and links are answers too. Mask them."),
    (Step::Answer, "Keep each answer's sources: check them again, and say when they disagree."),
    (Step::Gate, "Only the user's own request can allow a tool call."),
];

impl Course {
    /// The lessons for the Kestrel demo.
    pub fn built_in() -> &'static Self {
        static COURSE: LazyLock<Course> = LazyLock::new(|| {
            versioned::parse(include_str!("../../../assets/lessons/kestrel.yaml"))
                .expect("it is tested")
        });
        &COURSE
    }

    pub fn read(path: &Path) -> Result<Self, CourseError> {
        let course: Self = versioned::read(path)?;
        if course.lessons.is_empty() || course.lessons.iter().any(|lesson| lesson.steps.is_empty())
        {
            return Err(CourseError::Empty(path.into()));
        }
        Ok(course)
    }

    pub fn slides(&self) -> impl Iterator<Item = &Slide> {
        self.lessons.iter().flat_map(|lesson| &lesson.steps)
    }

    /// Everyone who asks a question, in order of appearance.
    pub fn cast(&self) -> Vec<Name> {
        let askers = self.slides().flat_map(|Slide { show, .. }| {
            show.first.iter().map(|first| &first.user).chain([&show.user])
        });
        let askers: indexmap::IndexSet<_> = askers.filter(|user| !user.is_empty()).collect();
        askers.into_iter().cloned().collect()
    }

    /// Whether everyone who asks a question is in `kb`.
    pub fn fits(&self, kb: &KnowledgeBase) -> bool {
        self.cast().iter().all(|user| kb.user_by_id(user).is_some())
    }

    pub fn minutes(&self) -> u32 {
        self.lessons.iter().map(|lesson| u32::from(lesson.minutes)).sum()
    }

    /// `9 lessons, 45 minutes`.
    pub fn length(&self) -> String {
        format!("{}, {}", count(self.lessons.len(), "lesson"), count(self.minutes(), "minute"))
    }

    pub fn recap(&self) -> Vec<Takeaway> {
        let shown: Faults = self.slides().flat_map(|slide| slide.show.faults.clone()).collect();
        let takeaways = RULES.into_iter().map(|(stage, rule)| {
            let own = shown.iter().copied().map(Fault::account).filter(|it| it.stage == stage);
            Takeaway { stage, rule, faults: own.map(|account| account.title).collect() }
        });
        takeaways.filter(|takeaway| !takeaway.faults.is_empty()).collect()
    }
}
