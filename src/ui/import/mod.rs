//! The Import pane: a short guided flow from exports to one matrix.

mod choices;
mod connect;
mod coverage;
mod guide;
mod people;
mod save;
mod sources;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use egui::{Align, Layout, Ui};

use super::command::Command;
use super::context::Inspector;
use super::job::{Asking, Job, Status};
use super::panes::Pane;
use super::widgets::{self, Icon};
use crate::model::import::ImportReport;
use crate::workspace::import::{Import, Imported};

#[derive(Default)]
pub struct Panes {
    /// `None` until the user changes something: then the pane shows what is open.
    request: Option<Import>,
    import: Asking<Import>,
    /// Handed over since the last frame.
    dropped: Vec<PathBuf>,
    step: Step,
    sources: sources::Sources,
    choices: choices::Choices,
    coverage: coverage::Coverage,
    people: people::People,
    save: save::Save,
    guide: guide::Guide,
    connect: connect::Connect,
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
            *self = Self { request: Some(Import::default()), ..std::mem::take(self).afresh() };
        }
        self.connect.is_open = false;
        self.dropped.extend(paths);
        self.step = Step::Sources;
    }

    /// Forgets the import. A fetch may take hours, so it goes on.
    pub fn afresh(self) -> Self {
        Self { guide: self.guide, connect: self.connect, ..Self::default() }
    }

    /// Fills `ui` with what to download next, for the import in this pane or else for what is open.
    pub fn show_guide(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        let snapshot = match self.request {
            Some(_) => self.import.last().map(|(_, imported)| &imported.snapshot),
            None => Some(cx.original),
        };
        let read = snapshot.and_then(|it| Some((it.kb().import.as_deref()?, it.policy().gaps())));
        widgets::tabbed(ui, &mut (), &[((), guide::TITLE)], |ui, ()| {
            if let Some(service) = self.guide.show(ui, read) {
                self.connect.open(service);
                cx.commands.push(Command::Show(Pane::Import));
            }
        });
    }

    pub fn show(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        self.connect.is_open |= std::mem::take(&mut self.sources.wants_to_connect);
        let mut is_fetched = false;
        if self.connect.is_open {
            let Some(folder) = self.connect.show(ui) else { return };
            (is_fetched, self.step) = (true, Step::Sources);
            self.dropped.push(folder);
        }
        let is_import = cx.original.kb().import.is_some();
        let opened = || Import {
            locations: cx.location.filter(|_| is_import).cloned().into_iter().collect(),
            ..Import::default()
        };
        for path in self.dropped.drain(..) {
            sources::add(self.request.get_or_insert_with(opened), path);
        }
        if let Some(request) = self.request.as_mut().filter(|_| is_fetched) {
            // The folder may be in the import already, with what it held before.
            request.attempt += 1;
            return ui.ctx().request_repaint();
        }
        let before = self.request.clone().unwrap_or_else(opened);
        let mut request = before.clone();
        if request.locations.is_empty() && request.server.is_none() {
            self.import = Job::default();
            self.sources.welcome(ui, &mut request, cx);
        } else {
            // The first choice about what is open must not throw the user back to step one.
            let is_open = is_import && request.locations == opened().locations;
            let open = || is_open.then(|| Imported::new(cx.original.clone(), &opened()));
            let has_stopped = self.request.is_some()
                && matches!(self.import.ask(ui.ctx(), request.clone()), Status::Stopped(_));
            // While a changed choice is being applied, the last result for the same sources stays up.
            let last = self.import.last().filter(|(done, _)| done.locations == request.locations);
            let imported = last.map(|(_, imported)| imported.clone()).or_else(open);
            self.flow(ui, imported.filter(|_| !has_stopped).as_ref(), &mut request, cx);
        }
        if request != before {
            self.request = Some(request);
            ui.ctx().request_repaint();
        }
    }

    fn flow(
        &mut self,
        ui: &mut Ui,
        imported: Option<&Imported>,
        request: &mut Import,
        cx: &mut Inspector,
    ) {
        ui.horizontal(|ui| self.toolbar(ui, imported, request, cx));
        ui.add_space(4.0);
        let Some(imported @ Imported { snapshot, report, .. }) = imported else {
            self.sources.inputs(ui, request);
            if let stopped @ Status::Stopped(_) = self.import.status() {
                widgets::ready(ui, stopped);
            }
            return;
        };
        let mapping = &mut request.mapping;
        match self.step {
            Step::Sources => self.sources.show(ui, report, snapshot.problems(), request),
            Step::Choices => self.choices.show(ui, report, snapshot.problems(), mapping),
            Step::Coverage => self.coverage.show(ui, report, snapshot.policy().gaps()),
            Step::People => self.people.show(ui, report, &snapshot.kb().users, mapping),
            Step::Save => {
                let is_current = self.import.pending().is_none();
                ui.add_enabled_ui(is_current, |ui| self.save.show(ui, imported, cx));
            }
        }
    }

    fn toolbar(
        &mut self,
        ui: &mut Ui,
        imported: Option<&Imported>,
        request: &mut Import,
        cx: &mut Inspector,
    ) {
        let steps = Step::all(imported.map(|imported| &*imported.report));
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
            let Some(Imported { snapshot, .. }) = imported else {
                if widgets::button(ui, Icon::RefreshCw, "Try again").clicked() {
                    request.attempt += 1;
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
                request.attempt += 1;
            }
        });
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
