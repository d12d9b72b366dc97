//! The first step: what was given, what was recognised, and what was skipped.

use std::path::PathBuf;

use egui::{Rect, Ui};
use rustc_hash::FxHashSet;

use crate::model::import::{ImportReport, Skipped, SourceReport};
use crate::model::{Problem, Severity};
use crate::support::text::count;
use crate::ui::command::Command;
use crate::ui::context::Inspector;
use crate::ui::theme::{self, BODY, SMALL, tokens};
use crate::ui::widgets::{self, Icon, PathField, Pick, SaveDialog, caption, paint_line};
use crate::workspace::Location;
use crate::workspace::import::{Import, Init};

const ROW: f32 = 40.0;
const HINT: &str = "Folder, zip, file or postgresql:// address";
/// More sources than this are removed all at once.
const MOST_CHIPS: usize = 6;

#[derive(Default)]
pub struct Sources {
    pub wants_to_connect: bool,
    path: PathField,
    starter: SaveDialog<Init>,
}

impl Sources {
    pub fn welcome(&mut self, ui: &mut Ui, request: &mut Import, cx: &mut Inspector) {
        let hint = "Drop reports or exports from Google Drive, Microsoft 365, Windows shares, Slack, Confluence, Jira or Salesforce on this window, or a directory, a database, an index dump or plain files. They open as one matrix, in which each person appears once.";
        widgets::empty_state(ui, Icon::Import, "Import what your company has", hint);
        ui.add_space(6.0);
        ui.horizontal(|ui| {
            ui.add_space(((ui.available_width() - 460.0) / 2.0).max(0.0));
            self.add_field(ui, request, 390.0);
        });
        ui.vertical_centered(|ui| {
            self.wants_to_connect |= ui.link("Connect to a system instead").clicked();
            if ui.link("Try it on a fictional company").clicked() {
                cx.commands.push(Command::Open(PathBuf::from("demo:exports").into()));
            }
            if ui.link("Write a small knowledge base to edit").clicked() {
                self.starter.open("kb");
            }
        });
        let title = "Write a small knowledge base";
        if let Some(starter) =
            self.starter.show(ui, title, cx.commands, |folder| Init { folder, from: None })
        {
            cx.commands.push(Command::Open(Location::Path(starter.folder.into())));
        }
    }

    pub fn inputs(&mut self, ui: &mut Ui, request: &mut Import) {
        ui.horizontal_wrapped(|ui| {
            self.add_field(ui, request, 350.0);
            self.wants_to_connect |= widgets::button(ui, Icon::Plug, "Connect").clicked();
            let mut remove = |name: &str| {
                let button =
                    widgets::button(ui, Icon::X, name).accessible_name(format!("Remove {name}"));
                button.on_hover_text("Leave this out").clicked()
            };
            if request.locations.len() <= MOST_CHIPS {
                request.locations.retain(|location| !remove(&short_name(location)));
            } else if remove(&count(request.locations.len(), "source")) {
                request.locations.clear();
            }
            request.server.take_if(|_| remove("PostgreSQL server"));
        });
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        report: &ImportReport,
        problems: &[Problem],
        request: &mut Import,
    ) {
        self.inputs(ui, request);
        let open = report.open_questions().count();
        if open > 0 {
            let waits =
                format!("The import waits for {}. Next leads to them.", count(open, "answer"));
            widgets::notice(ui, Icon::TriangleAlert, tokens(ui).warning, &waits);
        }
        ui.add_space(2.0);
        // A problem without a file is about a choice, and is shown beside that.
        let failed: FxHashSet<_> =
            report.skipped.iter().filter(|it| it.failed).map(|it| &*it.file).collect();
        let is_news = |problem: &&Problem| {
            problem.origin.file.as_deref().is_some_and(|file| !failed.contains(file))
        };
        let problems: Vec<_> = problems.iter().filter(is_news).collect();
        if report.skipped.is_empty() && problems.is_empty() {
            return recognised(ui, report);
        }
        ui.columns_const(|[left, right]| {
            recognised(left, report);
            right.label(caption(match (report.skipped.len(), problems.len()) {
                (files, 0) => format!("Skipped: {}", count(files, "file")),
                (0, problems) => format!("To look at: {}", count(problems, "problem")),
                (files, problems) => format!(
                    "To look at: {} and {}",
                    count(problems, "problem"),
                    count(files, "skipped file")
                ),
            }));
            let rows = problems.len() + report.skipped.len();
            widgets::rows(right, "skipped", ROW, rows, |ui, at| match problems.get(at) {
                Some(problem) => problem_row(ui, problem),
                None => skipped_row(ui, &report.skipped[at - problems.len()]),
            });
        });
    }

    fn add_field(&mut self, ui: &mut Ui, request: &mut Import, width: f32) {
        let entered = self.path.show(ui, HINT, width, &[Pick::Folder, Pick::File]);
        let clicked = ui
            .add_enabled_ui(self.path.path().is_some(), |ui| widgets::button(ui, Icon::Plus, "Add"))
            .inner
            .clicked();
        if let Some(path) = self.path.path().filter(|_| entered || clicked) {
            self.path.text.clear();
            add(request, path);
        }
    }
}

/// A demo is fictional, so it gives way to anything else, and the reverse. A newer server replaces the older.
pub fn add(request: &mut Import, source: PathBuf) {
    let mut added = Import::default();
    if added.add(source).is_ok() {
        let is_real = |location: &Location| location.path().is_some();
        let stays =
            |known: &Location| added.locations.iter().all(|new| is_real(new) && new != known);
        request.locations.retain(|known| is_real(known) && stays(known));
        request.locations.extend(added.locations);
        request.server = added.server.or(request.server.take());
    }
}

fn recognised(ui: &mut Ui, report: &ImportReport) {
    let skipped = if report.skipped.is_empty() { ", and no file skipped" } else { "" };
    ui.label(caption(format!(
        "Recognised: {} and {}{skipped}",
        count(report.people, "person"),
        count(report.items, "item")
    )));
    widgets::rows(ui, "recognised", ROW, report.sources.len(), |ui, at| {
        source_row(ui, &report.sources[at])
    });
}

fn source_row(ui: &mut Ui, source: &SourceReport) {
    let files: Vec<_> = source.recognised.iter().map(|(kind, &files)| count(files, kind)).collect();
    let lines = [&*source.title, &source.contents(), &files.join(", ")];
    two_lines(ui, Icon::CircleCheck, tokens(ui).good, lines);
}

fn skipped_row(ui: &mut Ui, skipped: &Skipped) {
    let (icon, colour) = if skipped.failed {
        (Icon::CircleX, tokens(ui).danger)
    } else {
        (Icon::CircleMinus, tokens(ui).muted)
    };
    two_lines(ui, icon, colour, [&skipped.file, "", &skipped.why]);
}

fn problem_row(ui: &mut Ui, problem: &Problem) {
    let (icon, colour) = match problem.severity {
        Severity::Error => (Icon::CircleAlert, tokens(ui).danger),
        Severity::Warning => (Icon::TriangleAlert, tokens(ui).warning),
    };
    two_lines(ui, icon, colour, [&problem.origin.to_string(), "", &problem.message]);
}

fn two_lines(ui: &mut Ui, icon: Icon, colour: egui::Color32, [title, beside, below]: [&str; 3]) {
    let (response, rect) = widgets::list_row(ui, ROW, false, &format!("{title}: {beside} {below}"));
    let (painter, tokens) = (ui.painter(), tokens(ui));
    let (top, bottom) = rect.shrink2([0.0, 3.0].into()).split_top_bottom_at_fraction(0.52);
    let after = |line: Rect, indent: f32| line.with_min_x(line.left() + 24.0 + indent);
    paint_line(painter, top, &icon.unicode().to_string(), theme::icon_font(14.0), colour);
    let width = paint_line(painter, after(top, 0.0), title, theme::semibold(BODY), tokens.text);
    paint_line(painter, after(top, width + 10.0), beside, theme::regular(BODY), tokens.text);
    paint_line(painter, after(bottom, 0.0), below, theme::regular(SMALL), tokens.muted);
    response.on_hover_text(crate::support::text::plain_line(below));
}

fn short_name(location: &Location) -> String {
    location
        .path()
        .and_then(|path| path.file_name())
        .map_or_else(|| location.to_string(), |name| name.to_string_lossy().into())
}
