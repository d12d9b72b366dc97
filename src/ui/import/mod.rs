//! The Import pane: a short guided flow from exports to one matrix.

mod choices;
mod coverage;
mod people;
mod save;
mod sources;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use egui::{Align, Layout, Ui};

use super::command::Command;
use super::context::Inspector;
use super::job::{Job, Status};
use super::panes::Pane;
use super::theme::tokens;
use super::widgets::{self, Icon};
use crate::model::import::ImportReport;
use crate::sources::ReadError;
use crate::sources::vendors::{Options, convert};
use crate::support::Progress;
use crate::view::Snapshot;
use crate::workspace::Location;

/// Forms stay readable in an enlarged pane.
const WIDEST: f32 = 900.0;

#[derive(Default)]
pub struct Panes {
    /// `None` until the user changes something: then the pane shows what is open.
    request: Option<Request>,
    import: Job<Request, Result<Snapshot, String>>,
    /// Handed over since the last frame.
    dropped: Vec<PathBuf>,
    step: Step,
    sources: sources::Sources,
    choices: choices::Choices,
    coverage: coverage::Coverage,
    people: people::People,
    save: save::Save,
}

/// What to import, and the choices made in this pane.
#[derive(Clone, Default, PartialEq)]
struct Request {
    locations: Vec<Location>,
    options: Options,
    /// How often the user has asked for the same sources to be read again.
    readings: u32,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    #[default]
    Sources,
    Choices,
    Coverage,
    People,
    Save,
}

impl Panes {
    /// Adds these exports to those that the pane shows. With none, it starts afresh.
    pub fn begin(&mut self, paths: Vec<PathBuf>) {
        if paths.is_empty() {
            *self = Self { request: Some(Request::default()), ..Self::default() };
        }
        self.dropped.extend(paths);
        self.step = Step::Sources;
    }

    pub fn show(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        let is_import = cx.original.kb().import.is_some();
        let opened = || Request {
            locations: cx.location.filter(|_| is_import).cloned().into_iter().collect(),
            ..Request::default()
        };
        for path in self.dropped.drain(..) {
            self.request.get_or_insert_with(opened).add(path.into());
        }
        let before = self.request.clone().unwrap_or_else(opened);
        let mut request = before.clone();
        if request.locations.is_empty() && request.options.server.is_none() {
            self.import = Job::default();
            self.sources.welcome(ui, &mut request, cx);
        } else {
            let result = match self.request.clone() {
                Some(wanted) => {
                    // The first choice about what is open must not throw the user back to step one.
                    let is_open = is_import && wanted.locations == opened().locations;
                    self.result(ui, wanted).or_else(|| is_open.then(|| Ok(cx.original.clone())))
                }
                None => Some(Ok(cx.original.clone())),
            };
            self.flow(ui, result, &mut request, cx);
        }
        if request != before {
            self.request = Some(request);
            ui.ctx().request_repaint();
        }
    }

    /// While a changed choice is being applied, the last result for the same sources stays up.
    fn result(&mut self, ui: &Ui, wanted: Request) -> Option<Result<Snapshot, String>> {
        let request = wanted.clone();
        if let Status::Stopped(stopped) =
            self.import.run(ui.ctx(), wanted.clone(), move |progress| {
                match request.read(progress) {
                    Err(ReadError::Cancelled(cancelled)) => Err(cancelled),
                    read => Ok(read.map_err(|error| error.to_string())),
                }
            })
        {
            return Some(Err(stopped.to_string()));
        }
        self.import
            .last()
            .filter(|(done, _)| done.locations == wanted.locations)
            .map(|(_, result)| result.clone())
    }

    fn flow(
        &mut self,
        ui: &mut Ui,
        result: Option<Result<Snapshot, String>>,
        request: &mut Request,
        cx: &mut Inspector,
    ) {
        let snapshot = result.as_ref().and_then(|result| result.as_ref().ok());
        let report = snapshot.and_then(|snapshot| snapshot.kb().import.as_deref());
        ui.horizontal(|ui| self.toolbar(ui, snapshot.zip(report), request, cx));
        ui.add_space(4.0);
        let (Some(snapshot), Some(report)) = (snapshot, report) else {
            self.sources.inputs(ui, request);
            if let Some(Err(cause)) = &result {
                widgets::notice(ui, Icon::CircleAlert, tokens(ui).danger, cause);
            }
            return;
        };
        let mapping = &mut request.options.mapping;
        match self.step {
            Step::Sources => self.sources.show(ui, report, snapshot.problems(), request),
            Step::Choices => self.choices.show(ui, report, snapshot.problems(), mapping),
            Step::Coverage => self.coverage.show(ui, report),
            Step::People => self.people.show(ui, report, &snapshot.kb().users, mapping),
            Step::Save => {
                ui.add_enabled_ui(self.import.pending().is_none(), |ui| {
                    self.save.show(ui, snapshot, report, request)
                });
            }
        }
    }

    fn toolbar(
        &mut self,
        ui: &mut Ui,
        read: Option<(&Snapshot, &ImportReport)>,
        request: &mut Request,
        cx: &mut Inspector,
    ) {
        let steps = Step::all(read.map(|(_, report)| report));
        if !steps.contains(&self.step) {
            self.step = Step::Sources;
        }
        let labels: Vec<_> =
            (1..).zip(&steps).map(|(number, step)| format!("{number}  {}", step.title())).collect();
        let choices: Vec<_> =
            steps.iter().copied().zip(labels.iter().map(String::as_str)).collect();
        widgets::segmented(ui, &mut self.step, &choices);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if let Status::Working(progress) = self.import.status() {
                let progress = progress.clone();
                if widgets::icon_button(ui, Icon::X, "Cancel the import").clicked() {
                    self.import.cancel();
                }
                return widgets::working(ui, &progress);
            }
            let Some((snapshot, _)) = read else {
                if widgets::button(ui, Icon::RefreshCw, "Try again").clicked() {
                    request.readings += 1;
                }
                return;
            };
            let next = steps.iter().copied().find(|&step| step > self.step);
            if let Some(next) = next
                && widgets::primary_button(ui, Icon::ArrowRight, "Next").clicked()
            {
                self.step = next;
            }
            let button = if next.is_some() { widgets::button } else { widgets::primary_button };
            if button(ui, Icon::Grid3x3, "Show the matrix").clicked() {
                if snapshot.generation() != cx.original.generation() {
                    cx.commands.push(Command::Adopt(snapshot.clone()));
                }
                cx.commands.extend([Command::Enlarge(None), Command::Show(Pane::Matrix)]);
            }
            if widgets::icon_button(ui, Icon::RefreshCw, "Read the sources again").clicked() {
                request.readings += 1;
            }
        });
    }
}

impl Request {
    /// A demo is fictional, so it is never mixed with anything else.
    fn add(&mut self, location: Location) {
        self.locations.retain(|known| {
            known.path().is_some() && location.path().is_some() && *known != location
        });
        self.locations.push(location);
    }

    fn read(&self, progress: &Progress) -> Result<Snapshot, ReadError> {
        let files = match &self.locations[..] {
            [location] => location.files()?,
            _ => crate::sources::Files::at_all(&self.paths())?,
        };
        Ok(Snapshot::new(convert::read(&files, &self.options, progress)?, progress)?)
    }

    fn paths(&self) -> Vec<PathBuf> {
        self.locations.iter().filter_map(Location::path).map(Into::into).collect()
    }
}

impl Step {
    fn all(report: Option<&ImportReport>) -> Vec<Self> {
        let applies = |step: &Self| match (step, report) {
            (Self::Sources, _) => true,
            (_, None) => false,
            (Self::Choices, Some(report)) => !report.questions.is_empty(),
            _ => true,
        };
        [Self::Sources, Self::Choices, Self::Coverage, Self::People, Self::Save]
            .into_iter()
            .filter(applies)
            .collect()
    }

    fn title(self) -> &'static str {
        match self {
            Self::Sources => "Sources",
            Self::Choices => "Choices",
            Self::Coverage => "Coverage",
            Self::People => "People",
            Self::Save => "Save",
        }
    }
}
