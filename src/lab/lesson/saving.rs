//! Adds a step to a course file, and leaves the rest of the file as its author wrote it.

use std::path::Path;
use std::{fs, io};

use super::{Course, CourseError, Lesson, Slide};
use crate::lab::compare::Experiment;
use crate::support::versioned::{self, FileError, Versioned};
use crate::support::{atomic, decode};

/// Nobody indents a list of steps further.
const DEEPEST_INDENT: usize = 16;

impl Slide {
    /// A step for `show`, with a title and a point to start from.
    pub fn of(show: Experiment) -> Self {
        let account = show.faults.first().map(|fault| fault.account());
        let title = account.map_or(show.question.clone(), |account| account.title.into());
        let point = account.map_or("No fault is on.", |account| account.summary).into();
        Self { title, point, show, ..Self::default() }
    }

    /// Puts it at the end of the course in `path`, or starts a course there.
    pub fn add_to(&self, path: &Path, is_fictional: bool) -> Result<(), CourseError> {
        if !path.exists() {
            let lessons =
                vec![Lesson { title: self.title.clone(), minutes: 5, steps: vec![self.clone()] }];
            let title = "My course".into();
            let course = Course { format: Course::FORMAT, title, fictional: is_fictional, lessons };
            if path.extension().is_some_and(|extension| extension == "json") {
                return Ok(versioned::write(path, &course)?);
            }
            return Ok(write(path, &yaml(&course)?)?);
        }
        let mut wanted = Course::read(path)?;
        wanted.lessons.last_mut().into_iter().for_each(|last| last.steps.push(self.clone()));
        let (path, bytes) = (&path.canonicalize()?, fs::read(path)?);
        let text = decode::text(&bytes)
            .map_err(|garbled| FileError { path: path.clone(), cause: garbled.into() })?;
        if text.trim_start().starts_with('{') {
            return Ok(versioned::write(path, &wanted)?);
        }
        let (step, end) = (yaml(&[self])?, if text.contains("\r\n") { "\r\n" } else { "\n" });
        let gap = if text.ends_with('\n') { "" } else { end };
        let mut tries = (0..=DEEPEST_INDENT).map(|indent| {
            let lines = step.lines().map(|line| format!("{:indent$}{line}{end}", ""));
            format!("{text}{gap}{}", lines.collect::<String>())
        });
        let longer =
            tries.find(|text| versioned::parse::<Course>(text).is_ok_and(|it| it == wanted));
        Ok(write(path, &longer.ok_or_else(|| CourseError::NoPlaceForStep(path.clone()))?)?)
    }
}

fn yaml(value: &impl serde::Serialize) -> io::Result<String> {
    serde_norway::to_string(value).map_err(io::Error::other)
}

fn write(path: &Path, text: &str) -> io::Result<()> {
    atomic::write_file(path, |out| out.write_all(text.as_bytes()))
}
