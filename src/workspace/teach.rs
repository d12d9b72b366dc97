//! Requests for teaching: one experiment, a course, its handouts, and a new step.

use std::path::PathBuf;
use std::sync::Arc;

use super::{Error, Inputs, Request};
use crate::lab::compare::{Comparison, Experiment};
use crate::lab::lesson::{Audience, Course, Handout, Person, Scene, Slide};
use crate::support::{Progress, atomic};
use crate::view::World;

/// Puts one question to the safe pipeline and to a faulty one.
#[derive(Clone, PartialEq)]
pub struct Contrast(pub World, pub Experiment);

/// The same, as two chat windows.
#[derive(Clone, PartialEq)]
pub struct Rehearse(pub World, pub Experiment);

#[derive(Clone, PartialEq)]
pub struct OpenCourse(pub PathBuf);

/// The people who ask a course's questions.
#[derive(Clone, PartialEq)]
pub struct Introduce(pub World, pub Arc<Course>);

/// Runs every step of a course.
#[derive(Clone, PartialEq)]
pub struct Teach {
    pub world: World,
    pub course: Arc<Course>,
    /// Where `course` was read, if it is not built in.
    pub course_file: Option<PathBuf>,
    /// Where to write the handout, as HTML.
    pub out: Option<PathBuf>,
    pub audience: Audience,
}

/// Adds a step to the end of a course file, or starts one. A step that does not run is refused.
#[derive(Clone, PartialEq)]
pub struct SaveStep {
    pub world: World,
    pub step: Slide,
    pub file: PathBuf,
    /// For a new course: its handout may quote answers.
    pub is_fictional: bool,
}

impl Request for Contrast {
    type Output = Comparison;

    fn run(&self, progress: &Progress) -> Result<Comparison, Error> {
        self.1.run(&self.0, progress).map_err(Error::Experiment)
    }
}

impl Request for Rehearse {
    type Output = Scene;

    fn run(&self, progress: &Progress) -> Result<Scene, Error> {
        let Self(world, show) = self;
        let compared = show.run(world, progress).map_err(Error::Experiment)?;
        Scene::of(show, &compared, world, progress).map_err(Error::Experiment)
    }
}

impl Request for OpenCourse {
    type Output = Course;

    fn run(&self, _: &Progress) -> Result<Course, Error> {
        Ok(Course::read(&self.0)?)
    }
}

impl Request for Introduce {
    type Output = Vec<Person>;

    fn run(&self, _: &Progress) -> Result<Vec<Person>, Error> {
        Ok(self.1.introduce(&self.0))
    }
}

impl Request for Teach {
    type Output = Handout;

    fn run(&self, progress: &Progress) -> Result<Handout, Error> {
        let handout = self.course.handout(&self.world, self.audience, progress);
        let handout = handout.map_err(Error::Experiment)?;
        if let Some(path) = &self.out {
            Inputs::of(&self.world.snapshot).and(&self.course_file).guard(path)?;
            atomic::write_file(path, |out| writeln!(out, "{handout}"))?;
        }
        Ok(handout)
    }
}

impl Request for SaveStep {
    type Output = ();

    fn run(&self, progress: &Progress) -> Result<(), Error> {
        self.step.show.run(&self.world, progress).map_err(Error::Experiment)?;
        Ok(self.step.add_to(&self.file, self.is_fictional)?)
    }
}
