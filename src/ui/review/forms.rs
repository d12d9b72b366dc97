//! The Review screen's two forms: the files that steer a review, and what to write from it.

use egui::{Label, Slider, TextEdit, Ui};

use super::parts::{finished, one_line};
use crate::review::by_meaning::ByMeaning;
use crate::review::findings::Setup;
use crate::review::report::Options;
use crate::ui::command::Command;
use crate::ui::context::Inspector;
use crate::ui::job::Asking;
use crate::ui::meaning;
use crate::ui::theme::tokens;
use crate::ui::widgets::{self, Icon, PathField, Pick, SaveDialog, caption, muted};
use crate::workspace::review::{RunReview, SaveBaseline, WriteReport, WriteRules};

const WIDTH: f32 = 620.0;

#[derive(Default)]
pub struct SetupForm {
    sensitivity: PathField,
    decisions: PathField,
    baseline: PathField,
    by_meaning: bool,
    /// One a line.
    topics: String,
    closeness: Option<f32>,
    writing: Asking<WriteRules>,
}

#[derive(Default)]
pub struct ExportForm {
    what: Output,
    options: Options,
    probes: PathField,
    report: SaveDialog<WriteReport>,
    baseline: SaveDialog<SaveBaseline>,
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
    /// Returns the files when the review should run again with them.
    pub fn show(&mut self, ui: &mut Ui, cx: &mut Inspector, review: &RunReview) -> Option<Setup> {
        ui.set_max_width(WIDTH.min(ui.available_width()));
        let fields = [
            (
                &mut self.sensitivity,
                "Sensitivity rules",
                "Empty: KB.sensitivity.json, else the defaults",
            ),
            (
                &mut self.decisions,
                "Decisions",
                "Empty: KB.decisions.json, or that of an earlier export beside it",
            ),
            (&mut self.baseline, "Baseline", "An earlier review, to tell what is new and fixed"),
        ];
        let mut is_entered = false;
        for (field, name, hint) in fields {
            ui.horizontal_top(|ui| {
                ui.set_max_height(14.0);
                ui.label(caption(name));
                one_line(ui, muted(hint).small());
            });
            let name = format!("{name} file");
            is_entered |= ui
                .horizontal(|ui| field.show(ui, &name, ui.available_width(), &[Pick::File]))
                .inner;
        }
        let meaning = self.meaning(ui, cx);
        ui.horizontal_wrapped(|ui| {
            is_entered |=
                widgets::primary_button(ui, Icon::RefreshCw, "Review with these").clicked();
            if widgets::button(ui, Icon::FilePen, "Write the default rules").clicked() {
                let mut review = review.clone();
                review.setup.sensitivity = self.sensitivity.path();
                self.writing.submit(ui.ctx(), WriteRules(review));
            }
        });
        if let Some((_, path)) = finished(ui, &mut self.writing) {
            self.sensitivity.text = path.display().to_string();
            cx.commands.push(Command::Notify(format!("Saved {}", path.display())));
        }
        (is_entered && self.by_meaning == meaning.is_some()).then(|| {
            let [sensitivity, decisions, baseline] =
                [&self.sensitivity, &self.decisions, &self.baseline].map(PathField::path);
            self.writing = Asking::default();
            Setup { sensitivity, decisions, baseline, meaning }
        })
    }

    fn meaning(&mut self, ui: &mut Ui, cx: &mut Inspector) -> Option<ByMeaning> {
        ui.add_space(6.0);
        widgets::checkbox(
            ui,
            &mut self.by_meaning,
            "Use a model, to find topics and reworded copies",
        );
        if !self.by_meaning {
            return None;
        }
        let Some(encoder) = cx.retrieval.encoder().cloned() else {
            ui.horizontal(|ui| {
                ui.label(muted("First choose Meaning or Hybrid").color(tokens(ui).warning));
                meaning::switch(ui, cx.retrieval, cx.commands);
            });
            return None;
        };
        ui.label(caption("Sensitive topics in your own words, one a line"));
        let field = TextEdit::multiline(&mut self.topics).desired_rows(3);
        let field = field.hint_text("plans to make people redundant").desired_width(f32::INFINITY);
        ui.add(field).accessible_name("Sensitive topics");
        let closeness = self.closeness.get_or_insert(ByMeaning::USUAL_CLOSENESS);
        ui.add(Slider::new(closeness, 0.1..=0.9).text("How close an item must be"));
        let topics = self.topics.lines().map(String::from).collect();
        Some(ByMeaning { topics, closeness: *closeness, ..ByMeaning::new(encoder) })
    }
}

impl ExportForm {
    pub fn show(&mut self, ui: &mut Ui, cx: &mut Inspector, review: &RunReview) {
        ui.set_max_width(WIDTH.min(ui.available_width()));
        let choices = Output::ALL.map(|output| (output, output.words().0));
        if widgets::segmented(ui, &mut self.what, &choices) {
            self.report = SaveDialog::default();
        }
        ui.add(Label::new(muted(self.what.words().2)).wrap());
        if matches!(self.what, Output::Html | Output::Svg | Output::Owners) {
            widgets::checkbox(
                ui,
                &mut self.options.anonymise,
                "Replace people’s names with numbers",
            );
        }
        if self.what == Output::Html {
            widgets::checkbox(
                ui,
                &mut self.options.with_text,
                "Quote the start of each listed item",
            );
            ui.horizontal(|ui| {
                self.probes.show(
                    ui,
                    "Exported probe results to include (.json)",
                    ui.available_width(),
                    &[Pick::File],
                )
            });
        }
        if !cx.edits.is_empty() {
            let warning =
                "This will show the state after your what-if edits, not the files as they are.";
            widgets::notice(ui, Icon::TriangleAlert, tokens(ui).warning, warning);
        }
        if widgets::primary_button(ui, Icon::Download, "Write…").clicked() {
            match self.what {
                Output::Baseline => self.baseline.open(self.what.words().1),
                _ => self.report.open(self.what.words().1),
            }
        }
        let baseline = |path| SaveBaseline { review: review.clone(), path };
        self.baseline.show(ui, "Save the baseline", cx.commands, baseline);
        let edits = cx.edits.len();
        self.report.show(ui, "Save the report", cx.commands, |path| {
            let options = Options {
                edits,
                probe_results: Vec::from_iter(self.probes.path()),
                ..self.options
            };
            let (files, owners) =
                if self.what == Output::Owners { (vec![], Some(path)) } else { (vec![path], None) };
            WriteReport { review: review.clone(), options, files, owners }
        });
    }
}

impl Output {
    const ALL: [Self; 5] = [Self::Html, Self::Png, Self::Svg, Self::Owners, Self::Baseline];

    /// A label, a file name and a description.
    fn words(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Html => (
                "HTML",
                "access-review.html",
                "It opens with one page to sign: the outcome, the top risks, the fixes, coverage and the trend. The evidence follows.",
            ),
            Self::Png => ("PNG", "access-matrix.png", "The matrix alone, without labels."),
            Self::Svg => ("SVG", "access-matrix.svg", "The matrix with labels and a legend."),
            Self::Owners => (
                "Owners",
                "access-review-owners",
                "A folder with an index, and a list for each owner with the steps in their own system. A list that someone has edited is kept.",
            ),
            Self::Baseline => {
                ("Baseline", "baseline.json", "Today’s findings, to compare with next time.")
            }
        }
    }
}
