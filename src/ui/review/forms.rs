//! The Review pane's two forms: the files that steer a review, and what to write from it.

use std::path::Path;
use std::sync::Arc;

use egui::{Label, Ui};

use super::findings::in_effect;
use super::{Saving, moment, own_file, show_failure, show_saving};
use crate::review::findings::{Review, Sensitivity, Setup};
use crate::review::report::{Options, Report};
use crate::review::settings_file;
use crate::support::text::count;
use crate::ui::context::Inspector;
use crate::ui::theme::tokens;
use crate::ui::widgets::{self, Icon, PathField, Pick, caption, muted, strong};
use crate::workspace::Location;

#[derive(Default)]
pub struct SetupForm {
    pub chosen: Setup,
    sensitivity: PathField,
    decisions: PathField,
    baseline: PathField,
    failure: Option<String>,
}

#[derive(Default)]
pub struct ExportForm {
    what: Output,
    options: Options,
    path: PathField,
    probes: PathField,
    saving: Saving,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Output {
    #[default]
    Html,
    Png,
    Svg,
    Owners,
    Baseline,
}

impl SetupForm {
    /// Returns true when the review should run again.
    pub fn show(&mut self, ui: &mut Ui, cx: &Inspector) -> bool {
        ui.spacing_mut().item_spacing.y = 4.0;
        ui.label(strong("Files that steer the review"));
        let fields = [
            (
                &mut self.sensitivity,
                "Sensitivity rules",
                "Empty: KB.sensitivity.json, else the defaults",
            ),
            (&mut self.decisions, "Decisions", "Empty: KB.decisions.json"),
            (&mut self.baseline, "Baseline", "An earlier review, to tell what is new and fixed"),
        ];
        let mut is_entered = false;
        for (field, name, hint) in fields {
            ui.horizontal_top(|ui| {
                ui.set_max_height(14.0);
                ui.label(caption(name));
                super::one_line(ui, muted(hint).small());
            });
            let name = format!("{name} file");
            is_entered |= ui
                .horizontal(|ui| field.show(ui, &name, ui.available_width(), &[Pick::File]))
                .inner;
        }
        ui.horizontal_wrapped(|ui| {
            is_entered |=
                widgets::primary_button(ui, Icon::RefreshCw, "Review with these").clicked();
            if widgets::button(ui, Icon::FilePen, "Write the default rules").clicked() {
                self.failure = self.write_defaults(cx).err();
            }
        });
        self.failure.iter().for_each(|failure| show_failure(ui, failure));
        if is_entered {
            let [sensitivity, decisions, baseline] =
                [&self.sensitivity, &self.decisions, &self.baseline].map(PathField::path);
            (self.chosen, self.failure) = (Setup { sensitivity, decisions, baseline }, None);
        }
        is_entered
    }

    fn write_defaults(&mut self, cx: &Inspector) -> Result<(), String> {
        let path = self.sensitivity.path().or_else(|| own_file(cx, "sensitivity"));
        let path = path.ok_or("Type where the sensitivity rules should go.")?;
        self.sensitivity.text = path.display().to_string();
        Sensitivity::write_defaults(&path).map_err(|error| error.to_string())
    }
}

impl ExportForm {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        cx: &mut Inspector,
        setup: &Setup,
        review: Option<&Arc<Review>>,
    ) {
        ui.spacing_mut().item_spacing.y = 4.0;
        ui.label(strong("Take the evidence away"));
        // Only the HTML page can say that it is of a what-if.
        let is_misleading = !cx.edits.is_empty() && self.what != Output::Html;
        let choices = Output::ALL.map(|output| (output, output.words().0));
        if widgets::segmented(ui, &mut self.what, &choices)
            || self.path.text.is_empty() && ui.memory(|it| it.focused().is_none())
        {
            let folder = self.path.path().and_then(|path| Some(path.parent()?.to_owned()));
            let folder = folder.or_else(|| std::env::current_dir().ok()).unwrap_or_default();
            self.path.text = folder.join(self.what.words().1).display().to_string();
        }
        ui.add(Label::new(muted(self.what.words().2)).wrap());
        let pick = if self.what == Output::Owners { Pick::Folder } else { Pick::NewFile };
        ui.horizontal(|ui| self.path.show(ui, "Where to write it", ui.available_width(), &[pick]));
        if matches!(self.what, Output::Html | Output::Svg | Output::Owners) {
            ui.checkbox(&mut self.options.anonymise, "Replace people’s names with numbers");
        }
        if self.what == Output::Html {
            ui.checkbox(&mut self.options.with_text, "Quote the start of each listed item");
            ui.horizontal(|ui| {
                self.probes.show(
                    ui,
                    "Exported probe results to include (.json)",
                    ui.available_width(),
                    &[Pick::File],
                )
            });
        }
        if is_misleading {
            let warning =
                "This will show the state after your what-if edits, not the files as they are.";
            widgets::notice(ui, Icon::TriangleAlert, tokens(ui).warning, warning);
        }
        let verb =
            if self.path.path().is_some_and(|path| path.is_file()) { "Replace" } else { "Write" };
        if widgets::primary_button(ui, Icon::Download, verb).clicked()
            && let Some((path, review)) = self.path.path().zip(review.cloned())
        {
            let (what, moment, setup) = (self.what, moment(cx), in_effect(setup, cx));
            let (edits, probe_results) = (cx.edits.len(), Vec::from_iter(self.probes.path()));
            let (options, location) =
                (Options { edits, probe_results, ..self.options }, cx.location.cloned());
            self.saving.start(ui.ctx(), (), move |progress| {
                let report = || {
                    let files = location.as_ref().map(Location::files).transpose()?;
                    anyhow::Ok(Report::new(moment, files.as_ref(), setup, options, progress)?)
                };
                Ok(what.write(&path, &review, report).map_err(|error| error.to_string()))
            });
        }
        show_saving(ui, cx, &mut self.saving);
    }
}

impl Output {
    const ALL: [Self; 5] = [Self::Html, Self::Png, Self::Svg, Self::Owners, Self::Baseline];

    /// A label, a file name and a description.
    fn words(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Html => {
                ("HTML", "access-review.html", "One page for an auditor to read and print.")
            }
            Self::Png => ("PNG", "access-matrix.png", "The matrix alone, without labels."),
            Self::Svg => ("SVG", "access-matrix.svg", "The matrix with labels and a legend."),
            Self::Owners => {
                ("Owners", "access-review-owners", "A folder with a CSV for each owner.")
            }
            Self::Baseline => {
                ("Baseline", "baseline.json", "Today’s findings, to compare with next time.")
            }
        }
    }

    fn write(
        self,
        path: &Path,
        review: &Review,
        report: impl FnOnce() -> anyhow::Result<Report>,
    ) -> anyhow::Result<String> {
        match self {
            Self::Html | Self::Png | Self::Svg => report()?.save(path)?,
            Self::Baseline => settings_file::write(path, review)?,
            Self::Owners => {
                let files = count(report()?.save_for_owners(path)?.len(), "file");
                return Ok(format!("Wrote {files} to {}", path.display()));
            }
        }
        Ok(format!("Wrote {}", path.display()))
    }
}
