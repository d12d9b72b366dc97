//! A course is data: lessons, each a few experiments with what to say about them.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::Path;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::compare::Experiment;
use super::{Failure, document};
use crate::model::KnowledgeBase;
use crate::support::Progress;
use crate::support::text::{count, markup};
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

/// A course with each experiment run.
#[derive(Debug, Clone, Serialize)]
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

impl Course {
    /// The lessons for the Kestrel demo.
    pub fn built_in() -> &'static Self {
        static COURSE: LazyLock<Course> = LazyLock::new(|| {
            document::parse(include_str!("../../assets/lessons/kestrel.yaml"))
                .expect("it is tested")
        });
        &COURSE
    }

    pub fn read(path: &Path) -> Result<Self, String> {
        let course: Self = document::read(path)?;
        if course.lessons.is_empty() || course.lessons.iter().any(|lesson| lesson.steps.is_empty())
        {
            return Err(format!(
                "{}: a course needs a lesson, and each lesson a step",
                path.display()
            ));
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
        let compared = compared
            .map_err(|Failure(cause)| Failure(format!("step {:?}: {cause}", self.title)))?;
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
    /// One page that prints well and loads nothing. Exercises are answered at the end.
    pub fn write_html(&self, out: &mut dyn Write) -> io::Result<()> {
        let (title, style) =
            (markup(&self.title), include_str!("../../assets/lessons/handout.css"));
        writeln!(out, "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">")?;
        writeln!(out, "<meta name=\"generator\" content=\"sightline handout format 1\">")?;
        writeln!(out, "<title>{title}</title>\n<style>\n{style}</style>\n<h1>{title}</h1>")?;
        writeln!(
            out,
            "<p class=\"quiet\">{}, {}.{}</p>",
            count(self.lessons.len(), "lesson"),
            count(self.minutes, "minute"),
            if self.fictional { " The company and its people are fictional." } else { "" }
        )?;
        let mut answers = Vec::new();
        for (number, lesson) in (1..).zip(&self.lessons) {
            writeln!(
                out,
                "<h2>{number}. {} <span class=\"quiet\">{} min</span></h2>",
                markup(&lesson.title),
                lesson.minutes
            )?;
            for step in &lesson.steps {
                step.write_html(out)?;
                if step.mystery {
                    let faults: BTreeSet<_> = step.faults.iter().map(|fault| fault.title).collect();
                    answers.push(format!("{}: {}", step.title, Vec::from_iter(faults).join(", ")));
                }
            }
        }
        if !answers.is_empty() {
            writeln!(out, "<h2>Answers</h2>")?;
        }
        answers.iter().try_for_each(|answer| writeln!(out, "<p>{}</p>", markup(answer)))
    }
}

impl Worked {
    fn write_html(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(
            out,
            "<section>\n<h3>{}</h3>\n<p>{}</p>\n<dl>",
            markup(&self.title),
            markup(&self.point)
        )?;
        let told = self.faults.iter().filter(|_| !self.mystery);
        let answer =
            |side: usize| self.answers.iter().flat_map(|both| both[side].lines()).collect();
        let entries: [(&str, Vec<&str>); 6] = [
            ("Try", self.setup.iter().map(String::as_str).collect()),
            ("Safe", answer(0)),
            ("Faulty", answer(1)),
            ("Result", self.observed.iter().map(String::as_str).collect()),
            ("Cause", told.clone().map(|fault| fault.cause).collect()),
            ("Cure", told.map(|fault| fault.cure).collect()),
        ];
        for (term, lines) in entries.iter().filter(|(_, lines)| !lines.is_empty()) {
            let lines: Vec<_> = lines.iter().map(|line| markup(line)).collect();
            writeln!(
                out,
                "<dt>{term}</dt><dd class=\"{}\">{}</dd>",
                term.to_lowercase(),
                lines.join("<br>")
            )?;
        }
        writeln!(out, "</dl>\n</section>")
    }
}
