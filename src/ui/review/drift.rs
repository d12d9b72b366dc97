//! An index dump beside the source of truth.

use std::collections::BTreeMap;
use std::path::PathBuf;

use egui::{FontId, Ui};

use super::outcome::ROW;
use super::parts::{is_entered, one_line, select_cell, toolbar};
use crate::review::drift::{Difference, Drift, DriftKind};
use crate::ui::command::{Cells, Command};
use crate::ui::context::{Comparison, Inspector};
use crate::ui::job::Asking;
use crate::ui::theme::{self, BODY, SMALL, tokens};
use crate::ui::widgets::{self, Icon, PathField, Pick, muted, paint_line, strong};
use crate::workspace::changes::FindDrift;

const MATRIX_HINT: &str = "In the matrix, a loss is a cell that the index serves and the source does not allow; a gain is one that the index withholds.";

#[derive(Default)]
pub struct DriftView {
    path: PathField,
    choices: String,
    /// The dump and the choices.
    request: Option<(PathBuf, BTreeMap<String, String>)>,
    drift: Asking<FindDrift>,
    /// The result that the matrix was last given.
    marked: Option<u64>,
}

impl DriftView {
    pub fn form(&mut self, ui: &mut Ui) {
        let width = (ui.available_width() - 280.0).max(120.0);
        let has_path =
            self.path.show(ui, "A dump of the index", width, &[Pick::File, Pick::Folder]);
        let field = widgets::field(&mut self.choices, "KEY=VALUE …").desired_width(150.0);
        let choices = ui.add(field).accessible_name("How to read the dump");
        if widgets::button(ui, Icon::ScanSearch, "Check").clicked()
            || has_path
            || is_entered(&choices)
        {
            let choices =
                self.choices.split_whitespace().map(|it| it.split_once('=').unwrap_or((it, "")));
            let choices = choices.map(|(key, value)| (key.into(), value.into())).collect();
            self.request = self.path.path().map(|path| (path, choices));
            // The dump may have changed since it was last read.
            self.drift = Asking::default();
        }
    }

    pub fn show(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        let Some((dump, choices)) = self.request.clone() else {
            let hint = "Give a dump of the search index, to find what it serves too widely, withholds or has kept too long.";
            return widgets::empty_state(ui, Icon::Database, "No dump is loaded", hint);
        };
        let status = self.drift.ask(ui.ctx(), FindDrift { truth: cx.world(), dump, choices });
        let Some(drift) = widgets::ready(ui, status) else { return };
        let (snapshot, now) = (drift.served.snapshot.clone(), drift.served.now);
        if self.marked.replace(snapshot.generation()) != Some(snapshot.generation()) {
            cx.commands.push(Command::Compare(Some(Comparison {
                label: "the index".into(),
                snapshot,
                now,
            })));
        }
        let mut is_closed = false;
        let end = |ui: &mut Ui, cx: &mut Inspector| {
            is_closed = widgets::icon_button(ui, Icon::X, "Close the dump").clicked();
            if widgets::icon_button(ui, Icon::Grid3x3, "Show the drifted cells").clicked() {
                cx.commands.push(Command::ShowCells(drifted_cells(cx, drift)));
            }
        };
        toolbar(ui, cx, end, |ui, _| {
            one_line(ui, strong(drift.summary()));
            one_line(ui, muted(MATRIX_HINT).small());
        });
        let gaps: Vec<_> = drift.unknowns.open_gaps().collect();
        let lines = drift.differences.len() + gaps.len() + drift.notes.len();
        widgets::rows(ui, "drift", ROW, lines, |ui, at| {
            let Some(at) = at.checked_sub(drift.differences.len()) else {
                return row(ui, cx, &drift.differences[at]);
            };
            let (note, colour) = match gaps.get(at) {
                Some(gap) => {
                    (format!("{}: {}. {}", gap.origin, gap.message, gap.remedy), tokens(ui).warning)
                }
                None => (drift.notes[at - gaps.len()].clone(), tokens(ui).muted),
            };
            let (response, rect) = widgets::list_row(ui, ROW, false, &note);
            paint_line(ui.painter(), rect, &note, theme::regular(SMALL), colour);
            response.on_hover_text(muted(&note));
        });
        if is_closed {
            self.request = None;
            cx.commands.push(Command::Compare(None));
        }
    }
}

fn drifted_cells(cx: &Inspector, drift: &Drift) -> Cells {
    let items = drift.differences.iter().filter_map(|it| cx.snapshot.kb().item_by_id(&it.item));
    let items = std::collections::BTreeSet::from_iter(items).into_iter().collect();
    Cells { label: "Drifted".into(), users: None, items: Some(items) }
}

fn row(ui: &mut Ui, cx: &mut Inspector, difference: &Difference) {
    let (kind, id, words) = (difference.kind.label(), &difference.item, difference.describe(3));
    let (response, rect) = widgets::list_row(ui, ROW, false, &format!("{kind}: {id} {words}"));
    let colour = match difference.kind {
        DriftKind::TooWide | DriftKind::Deleted => tokens(ui).danger,
        _ => tokens(ui).warning,
    };
    let column =
        |from: f32, to: f32| rect.with_min_x(rect.left() + from).with_max_x(rect.left() + to);
    paint_line(ui.painter(), rect, kind, theme::semibold(SMALL), colour);
    paint_line(ui.painter(), column(70.0, 210.0), id, FontId::monospace(11.0), tokens(ui).muted);
    paint_line(
        ui.painter(),
        column(220.0, rect.width()),
        &words,
        theme::regular(BODY),
        tokens(ui).text,
    );
    match difference.users.first() {
        _ if !response.clicked() => {}
        Some(user) => select_cell(cx, user, id),
        None => cx.commands.extend(cx.snapshot.kb().item_by_id(id).map(Command::SelectItem)),
    }
}
