//! Where in a course the trainer is.

use crate::lab::lesson::{Beat, Course, Slide};

/// Every course gets a title, a cast and a recap around its own steps.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Page {
    #[default]
    Title,
    Cast,
    /// A position among all the course's steps.
    Step(usize),
    Recap,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Place {
    pub page: Page,
    /// The last that has been played.
    pub beat: Beat,
}

impl Page {
    pub fn all(course: &Course) -> Vec<Self> {
        let cast = (!course.cast().is_empty()).then_some(Self::Cast);
        let steps = (0..course.slides().count()).map(Self::Step);
        let recap = (!course.recap().is_empty()).then_some(Self::Recap);
        [Self::Title].into_iter().chain(cast).chain(steps).chain(recap).collect()
    }

    /// The last page stays.
    pub fn next(self, course: &Course) -> Self {
        Self::all(course).into_iter().skip_while(|&page| page != self).nth(1).unwrap_or(self)
    }

    pub fn previous(self, course: &Course) -> Self {
        Self::all(course).into_iter().take_while(|&page| page != self).last().unwrap_or(self)
    }

    /// With the position of its lesson.
    pub fn slide(self, course: &Course) -> Option<(usize, &Slide)> {
        let Self::Step(at) = self else { return None };
        let lessons = course.lessons.iter().enumerate();
        lessons.flat_map(|(at, lesson)| lesson.steps.iter().map(move |it| (at, it))).nth(at)
    }

    pub fn title(self, course: &Course) -> &str {
        match self {
            Self::Title => "Title",
            Self::Cast => "The people",
            Self::Step(_) => self.slide(course).map_or("", |(_, slide)| &slide.title),
            Self::Recap => "What to remember",
        }
    }

    pub fn beats(self, course: &Course) -> Vec<Beat> {
        self.slide(course).map(|(_, slide)| Beat::all_of(&slide.show)).unwrap_or_default()
    }
}

impl Default for Place {
    fn default() -> Self {
        Self { page: Page::Title, beat: Beat::Question }
    }
}

impl Place {
    pub fn start_of(page: Page, course: &Course) -> Self {
        Self { page, beat: page.beats(course).first().copied().unwrap_or(Beat::Question) }
    }

    pub fn end_of(page: Page, course: &Course) -> Self {
        Self { page, beat: page.beats(course).last().copied().unwrap_or(Beat::Question) }
    }

    /// The same place or, in a course that has been cut short, its last step.
    pub fn within(self, course: &Course) -> Self {
        match Page::all(course).contains(&self.page) {
            true => self,
            false => Self::start_of(Page::Step(course.slides().count() - 1), course),
        }
    }
}
