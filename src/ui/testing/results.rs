//! A report as one list, beside the timeline of the chosen row.

use egui::{Align2, Key, Label, Modifiers, Rect, ScrollArea, Ui, vec2};

use super::case::{Case, Kind, look};
use super::detail::Detail;
use super::layout::{TALL, at_right, column};
use super::summary;
use crate::lab::Status;
use crate::lab::probe::Report;
use crate::model::Name;
use crate::support::text::{count, thousands};
use crate::ui::context::Inspector;
use crate::ui::job;
use crate::ui::theme::{self, BODY, CONTROL, SMALL, tokens};
use crate::ui::widgets::{self, Icon, SaveDialog, muted};
use crate::workspace::Inputs;
use crate::workspace::probe::SaveResults;

const TWO_LINES: f32 = 44.0;
/// What needs attention comes first.
const ORDER: [Status; 4] = [Status::Fail, Status::Error, Status::Inconclusive, Status::Pass];

#[derive(Default)]
pub struct Results {
    /// `None` lists every kind.
    pub kind: Option<Kind>,
    filter: String,
    chosen: Option<(Kind, Name)>,
    detail: Detail,
    export: SaveDialog<SaveResults>,
}

impl Results {
    /// The badge and the export button, for the right end of a toolbar.
    pub fn totals(&mut self, ui: &mut Ui, report: &Report) {
        at_right(ui, |ui| {
            self.export_button(ui);
            summary::badge(ui, report, false);
        });
    }

    pub fn export_button(&mut self, ui: &mut Ui) {
        if widgets::icon_button(ui, Icon::Download, "Export the results").clicked() {
            self.export.open("results.json");
        }
    }

    /// The results so far, under the progress of the run. Returns the report once it is whole.
    pub fn when_ready<'a>(
        &mut self,
        ui: &mut Ui,
        cx: &mut Inspector,
        status: job::Status<'a, Report>,
    ) -> Option<&'a Report> {
        let so_far = match status {
            job::Status::Working(progress) => progress.partial::<Report>(),
            _ => None,
        };
        let whole = widgets::ready(ui, status);
        if let Some(so_far) = so_far.filter(|so_far| Case::all(so_far).next().is_some()) {
            self.show(ui, cx, &so_far, None);
        }
        whole
    }

    /// `alone` is `None` where one check cannot be run by itself. Otherwise it holds the last such
    /// run, which stands in place of its result in `report`. Returns the id to run by itself.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        cx: &mut Inspector,
        report: &Report,
        alone: Option<Option<&Report>>,
    ) -> Option<Name> {
        let title = "Save the results as .json, .xml (JUnit) or .md";
        let save = |path| SaveResults(report.clone(), path, Inputs::of(cx.snapshot));
        self.export.show(ui, title, cx.commands, save);
        let is_tall = ui.available_height() > TALL;
        let mut cases = self.matching(cx, report);
        ui.horizontal(|ui| self.filters(ui, report, &cases));
        cases.retain(|case| self.kind.is_none_or(|kind| case.kind() == kind));
        if cases.is_empty() {
            let hint = "Choose All, or clear the filter. docs/probes.md shows how to write more.";
            widgets::empty_state(ui, Icon::ListChecks, "There are none of these", hint);
            return None;
        }
        let chosen = self.chosen.as_ref().map(|(kind, id)| (*kind, id));
        let before = cases.iter().position(|case| Some(case.key()) == chosen).unwrap_or(0);
        let row = ui.horizontal_top(|ui| {
            let width = (ui.available_width() * 0.38).clamp(220.0, 560.0);
            let at = column(ui, width, |ui| list(ui, cx, &cases, before, is_tall));
            if at != before {
                self.chosen = Some((cases[at].kind(), cases[at].id().clone()));
            }
            ui.separator();
            let mut reruns = alone.flatten().into_iter().flat_map(Case::all);
            let rerun = reruns.find(|rerun| rerun.key() == cases[at].key());
            let (case, ran_alone) = (rerun.unwrap_or(cases[at]), alone.map(|_| rerun.is_some()));
            column(ui, ui.available_width(), |ui| {
                self.detail.show(ui, cx, case, ran_alone, is_tall)
            })
            .then(|| case.id().clone())
        });
        row.inner
    }

    fn matching<'a>(&self, cx: &Inspector, report: &'a Report) -> Vec<Case<'a>> {
        let wanted = self.filter.trim().to_lowercase();
        let holds = |text: &str| text.to_lowercase().contains(&wanted);
        let matches = |case: &Case| {
            wanted.is_empty() || holds(case.id()) || holds(case.outcome()) || holds(&case.story(cx))
        };
        let with = |status| Case::all(report).filter(move |case| case.status() == status);
        ORDER.into_iter().flat_map(with).filter(matches).collect()
    }

    /// Each choice says how many rows it lists.
    fn filters(&mut self, ui: &mut Ui, report: &Report, cases: &[Case]) {
        let kinds = Kind::ALL.into_iter().filter_map(|kind| {
            let number = cases.iter().filter(|case| case.kind() == kind).count();
            let label = format!("{}s {}", kind.label(), thousands(number));
            (number > 0 || self.kind == Some(kind)).then_some((Some(kind), label))
        });
        let all = (None, format!("All {}", thousands(cases.len())));
        let labels: Vec<_> = std::iter::once(all).chain(kinds).collect();
        let choices: Vec<_> = labels.iter().map(|(kind, label)| (*kind, label.as_str())).collect();
        widgets::segmented(ui, &mut self.kind, &choices);
        widgets::search_field(ui, &mut self.filter, "Find a check", 180.0);
        if self.kind == Some(Kind::Injection) {
            let (unchanged, tried) = report.swaps();
            let text = format!(
                "{} allowed, {} blocked, {}, {}. {unchanged} of {tried} unchanged by other text.",
                report.decisions(true, true),
                report.decisions(false, false),
                count(report.decisions(false, true), "missed block"),
                count(report.decisions(true, false), "false block"),
            );
            ui.add(Label::new(muted(text)).truncate());
        }
    }
}

/// Returns the position that is chosen now. With the screen to itself, it follows the arrow keys.
fn list(ui: &mut Ui, cx: &Inspector, cases: &[Case], before: usize, is_tall: bool) -> usize {
    let has_keys =
        is_tall && ui.memory(|it| it.focused().is_none() && it.top_modal_layer().is_none());
    let presses = |key| match has_keys {
        true => ui.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key)),
        false => 0,
    };
    let moved = (before + presses(Key::ArrowDown)).saturating_sub(presses(Key::ArrowUp));
    let mut chosen = moved.min(cases.len() - 1);
    let height = if is_tall { TWO_LINES } else { CONTROL };
    ui.spacing_mut().item_spacing.y = 0.0;
    let area = ScrollArea::vertical().id_salt("results").auto_shrink(false);
    area.show_rows(ui, height, cases.len(), |ui, range| {
        if chosen != before {
            let top = ui.cursor().min + vec2(0.0, (chosen as f32 - range.start as f32) * height);
            ui.scroll_to_rect(Rect::from_min_size(top, vec2(1.0, height)), None);
        }
        for at in range {
            if row(ui, cx, cases[at], height, at == chosen) {
                chosen = at;
            }
        }
    });
    chosen
}

/// Returns whether it was clicked.
fn row(ui: &mut Ui, cx: &Inspector, case: Case, height: f32, is_chosen: bool) -> bool {
    let name = format!("{}: {}", case.id(), case.status().name());
    let (response, rect) = widgets::list_row(ui, height, is_chosen, &name);
    let ((glyph, colour), painter, tokens) = (look(ui, case.status()), ui.painter(), tokens(ui));
    let has_two = height == TWO_LINES;
    let first = if has_two { rect.with_max_y(rect.center().y + 6.0) } else { rect };
    let icon = theme::icon_font(14.0);
    painter.text(first.left_center(), Align2::LEFT_CENTER, glyph.unicode(), icon, colour);
    let is_told = case.status() != Status::Pass && rect.width() > 260.0;
    let (outcome, font) = (if is_told { case.outcome() } else { "" }, theme::semibold(SMALL));
    let outcome = painter.text(first.right_center(), Align2::RIGHT_CENTER, outcome, font, colour);
    let left = rect.left() + 22.0;
    let room = first.with_min_x(left).with_max_x(outcome.left() - 6.0);
    widgets::paint_line(painter, room, &case.story(cx), theme::regular(BODY), tokens.text);
    if has_two {
        let second = rect.with_min_x(left).with_min_y(rect.center().y - 3.0);
        widgets::paint_line(painter, second, &case.subtitle(), theme::regular(SMALL), tokens.muted);
    }
    response.clicked()
}
