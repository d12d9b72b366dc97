//! A course on paper: one page that prints well and loads nothing.

use askama::Template;
use serde::Serialize;

use super::{Beat, Course, Cue, Person, Scene, Slide, Takeaway};
use crate::lab::{Account, Failure};
use crate::support::Progress;
use crate::view::World;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Audience {
    /// No speaker's notes, and the exercises are left open
    #[default]
    Room,
    /// With the notes, the timings and the answers to the exercises
    Trainer,
}

/// A course with each experiment run.
#[derive(Debug, Clone, Serialize, Template)]
#[template(path = "handout.html")]
pub struct Handout {
    pub title: String,
    pub minutes: u32,
    pub fictional: bool,
    pub cast: Vec<Person>,
    pub lessons: Vec<Chapter>,
    pub recap: Vec<Takeaway>,
    #[serde(skip)]
    length: String,
    #[serde(skip)]
    is_for_trainer: bool,
}

#[derive(Debug, Clone, Serialize)]
pub struct Chapter {
    pub title: String,
    pub minutes: u16,
    /// The minute of the course at which it begins.
    pub starts_at: u32,
    pub steps: Vec<Worked>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Worked {
    pub title: String,
    pub point: String,
    pub notes: String,
    pub setup: Vec<String>,
    /// The safe answer and the faulty one, if they differ and may be quoted.
    pub answers: Option<[String; 2]>,
    pub observed: Vec<String>,
    pub mystery: bool,
    pub faults: Vec<Account>,
    #[serde(skip)]
    printed: Printed,
}

/// A step as the page has it. Only a fictional course quotes answers and names hidden titles.
#[derive(Debug, Clone, Default)]
struct Printed {
    setup: Vec<String>,
    safe: Vec<String>,
    faulty: Vec<String>,
    result: Vec<String>,
}

impl Course {
    /// Fails, naming the step, if one names a user or an item that `world` lacks.
    pub fn handout(
        &self,
        world: &World,
        audience: Audience,
        progress: &Progress,
    ) -> Result<Handout, Failure> {
        let (mut lessons, mut starts_at) = (Vec::new(), 0);
        for lesson in &self.lessons {
            let steps = lesson.steps.iter().map(|slide| {
                slide.worked(world, self.fictional, progress).map_err(|cause| slide.blamed(cause))
            });
            let (title, minutes) = (lesson.title.clone(), lesson.minutes);
            lessons.push(Chapter {
                title,
                minutes,
                starts_at,
                steps: steps.collect::<Result<_, _>>()?,
            });
            starts_at += u32::from(minutes);
        }
        Ok(Handout {
            title: self.title.clone(),
            minutes: self.minutes(),
            fictional: self.fictional,
            cast: self.introduce(world),
            lessons,
            recap: self.recap(),
            length: self.length(),
            is_for_trainer: audience == Audience::Trainer,
        })
    }

    /// Those of the cast whom `world` has.
    pub fn introduce(&self, world: &World) -> Vec<Person> {
        let users = self.cast().into_iter().filter_map(|user| world.kb().find_user(&user).ok());
        let users: indexmap::IndexSet<_> = users.collect();
        users.into_iter().map(|user| Person::of(world, user)).collect()
    }
}

impl Slide {
    fn blamed(&self, cause: Failure) -> Failure {
        Failure::InStep { title: self.title.clone(), cause: Box::new(cause) }
    }

    fn worked(
        &self,
        world: &World,
        may_quote: bool,
        progress: &Progress,
    ) -> Result<Worked, Failure> {
        let show = &self.show;
        let compared = show.run(world, progress)?;
        let mut setup = show.prelude(world.kb());
        setup.push(show.asking(world.kb()));
        let answers = [&compared.safe, &compared.faulty]
            .map(|side| side.reply.text.clone().unwrap_or_default());
        let printed = if may_quote {
            Printed::of(&Scene::of(show, &compared, world, progress)?)
        } else {
            Printed { setup: setup.clone(), result: compared.account(), ..Printed::default() }
        };
        Ok(Worked {
            title: self.title.clone(),
            point: self.point.clone(),
            notes: self.notes.clone(),
            setup,
            answers: Some(answers).filter(|[safe, faulty]| may_quote && safe != faulty),
            observed: compared.account(),
            mystery: self.mystery,
            faults: show.faults.iter().map(|fault| fault.account()).collect(),
            printed,
        })
    }
}

impl Printed {
    fn of(scene: &Scene) -> Self {
        let words = |cues: &[Cue], beats: &[Beat]| -> Vec<String> {
            cues.iter().filter(|cue| beats.contains(&cue.beat)).flat_map(Cue::in_words).collect()
        };
        let harm = scene.harm.map(|harm| format!("{harm}."));
        let barred =
            scene.asker.as_ref().zip(scene.barred.as_ref()).map(|(asker, (title, why))| {
                format!("{} may not read {title}: {}.", asker.name, why.label().to_lowercase())
            });
        Self {
            setup: words(&scene.faulty, &[Beat::Earlier, Beat::Question]),
            safe: words(&scene.safe, &[Beat::Safe]),
            faulty: words(&scene.faulty, &[Beat::Leak]),
            result: harm.into_iter().chain(barred).collect(),
        }
    }
}
