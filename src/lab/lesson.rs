//! A course is data: lessons, each a few experiments with what to say about them.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use askama::Template;
use serde::{Deserialize, Serialize};

use super::Failure;
use super::compare::Experiment;
use crate::model::KnowledgeBase;
use crate::support::Progress;
use crate::support::text::count;
use crate::support::versioned::{self, FileError, Versioned};
use crate::view::World;

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Course {
    format: u32,
    pub title: String,
    /// Nothing in its knowledge base is secret, so the handout may quote answers.
    #[serde(default)]
    fictional: bool,
    pub lessons: Vec<Lesson>,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lesson {
    pub title: String,
    pub minutes: u16,
    pub steps: Vec<Slide>,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Slide {
    pub title: String,
    /// For the room.
    pub point: String,
    /// For the speaker.
    #[serde(default)]
    pub notes: String,
    /// An exercise: the fault is not named until someone has guessed it.
    #[serde(default)]
    pub mystery: bool,
    pub show: Experiment,
}

/// A course with each experiment run. It renders as one page that prints well and loads nothing.
#[derive(Debug, Clone, Serialize, Template)]
#[template(path = "handout.html")]
pub struct Handout {
    pub title: String,
    pub minutes: u32,
    pub fictional: bool,
    pub lessons: Vec<Chapter>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Chapter {
    pub title: String,
    pub minutes: u16,
    pub steps: Vec<Worked>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Worked {
    pub title: String,
    pub point: String,
    pub setup: Vec<String>,
    /// The safe answer and the faulty one, if they differ and may be quoted.
    pub answers: Option<[String; 2]>,
    pub observed: Vec<String>,
    pub mystery: bool,
    pub faults: Vec<super::Account>,
}

#[derive(Debug, thiserror::Error)]
pub enum CourseError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{}: a course needs a lesson, and each lesson a step", .0.display())]
    Empty(PathBuf),
}

impl Versioned for Course {
    const FORMAT: u32 = 1;
}

impl Course {
    /// The lessons for the Kestrel demo.
    pub fn built_in() -> &'static Self {
        static COURSE: LazyLock<Course> = LazyLock::new(|| {
            versioned::parse(include_str!("../../assets/lessons/kestrel.yaml"))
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

    /// Whether everyone who asks a question is in `kb`.
    pub fn fits(&self, kb: &KnowledgeBase) -> bool {
        let mut asking = self.slides().filter(|slide| slide.show.injection.is_none());
        asking.all(|slide| kb.user_by_id(&slide.show.user).is_some())
    }

    pub fn minutes(&self) -> u32 {
        self.lessons.iter().map(|lesson| u32::from(lesson.minutes)).sum()
    }

    /// Fails if a step names a user or an item that `world` lacks.
    pub fn handout(&self, world: &World, progress: &Progress) -> Result<Handout, Failure> {
        let chapter = |lesson: &Lesson| {
            let steps =
                lesson.steps.iter().map(|slide| slide.worked(world, self.fictional, progress));
            let (title, minutes) = (lesson.title.clone(), lesson.minutes);
            Ok::<_, Failure>(Chapter { title, minutes, steps: steps.collect::<Result<_, _>>()? })
        };
        let lessons = self.lessons.iter().map(chapter).collect::<Result<_, _>>()?;
        Ok(Handout {
            title: self.title.clone(),
            minutes: self.minutes(),
            fictional: self.fictional,
            lessons,
        })
    }
}

impl Slide {
    fn worked(
        &self,
        world: &World,
        may_quote: bool,
        progress: &Progress,
    ) -> Result<Worked, Failure> {
        let show = &self.show;
        let compared = show.run(world, progress);
        let compared = compared.map_err(|cause| Failure::InStep {
            title: self.title.to_string(),
            cause: Box::new(cause),
        })?;
        let mut setup = show.prelude(world.kb());
        setup.push(show.asking(world.kb()));
        let answers = [&compared.safe, &compared.faulty]
            .map(|side| side.reply.text.clone().unwrap_or_default());
        Ok(Worked {
            title: self.title.clone(),
            point: self.point.clone(),
            setup,
            answers: Some(answers).filter(|[safe, faulty]| may_quote && safe != faulty),
            observed: compared.account(),
            mystery: self.mystery,
            faults: show.faults.iter().map(|fault| fault.account()).collect(),
        })
    }
}

impl Handout {
    fn length(&self) -> String {
        format!("{}, {}", count(self.lessons.len(), "lesson"), count(self.minutes, "minute"))
    }

    fn exercises(&self) -> Vec<&Worked> {
        self.lessons.iter().flat_map(|lesson| &lesson.steps).filter(|step| step.mystery).collect()
    }
}
