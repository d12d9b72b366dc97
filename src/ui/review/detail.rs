//! One finding in full, with the ways to look into it, fix it or accept it.

use egui::{Color32, Label, Ui};

use super::parts::{finished, one_line, select_cell};
use crate::review::findings::{Decision, Finding, Level, Setup, Status};
use crate::support::text::{count, plain_line};
use crate::ui::command::{Cells, Command};
use crate::ui::context::Inspector;
use crate::ui::job::Asking;
use crate::ui::panes::Pane;
use crate::ui::theme::{self, BODY, tokens};
use crate::ui::widgets::{self, Icon, PathField, Pick, caption, muted, paint_line};
use crate::workspace::review::{Accept, RunReview};

const LISTED_ITEMS: usize = 30;

#[derive(Default)]
pub struct Detail {
    /// The finding whose form is open.
    accepting: Option<String>,
    /// Who, why and until when.
    typed: [String; 3],
    file: PathField,
    recording: Asking<Accept>,
}

impl Detail {
    /// Returns true when a decision was written, to the file that `setup` then names.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        cx: &mut Inspector,
        finding: &Finding,
        review: &RunReview,
        setup: &mut Setup,
    ) -> bool {
        ui.horizontal(|ui| {
            let (icon, colour) = look(ui, finding.severity);
            widgets::pill(ui, Some(icon), finding.severity.name(), colour);
            if finding.status != Status::Open {
                widgets::pill(ui, None, finding.status.name(), tokens(ui).accent);
            }
            ui.add(Label::new(widgets::id_text(&finding.id)).truncate().selectable(true));
        });
        ui.add(Label::new(widgets::strong(message(cx, finding))).wrap())
            .on_hover_text(finding.kind.meaning());
        if self.accepting.as_ref() == Some(&finding.id) {
            self.accept_form(ui, finding, review);
            let Some((_, accepted)) = finished(ui, &mut self.recording) else { return false };
            (setup.decisions, self.accepting) = (Some(accepted.path), None);
            return true;
        }
        let advice = if cx.presenting { finding.kind.meaning() } else { &finding.fix };
        ui.add(Label::new(plain_line(advice)).wrap());
        if let Some(Decision { by, why, until, .. }) = &finding.decision {
            let words = format!("Accepted by {by} until {until}: {why}");
            widgets::notice(ui, Icon::BadgeCheck, tokens(ui).accent, &words);
        }
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = 6.0;
            actions(ui, cx, finding);
            if finding.status != Status::Accepted
                && widgets::button(ui, Icon::Check, "Accept").clicked()
            {
                let file = setup.decisions.as_ref();
                self.file.text = file.map(|path| path.display().to_string()).unwrap_or_default();
                (self.accepting, self.recording) = (Some(finding.id.clone()), Asking::default());
                self.typed[1].clear();
            }
        });
        if finding.origin.is_known() {
            one_line(ui, widgets::origin_text(&finding.origin));
        }
        items(ui, cx, finding);
        false
    }

    fn accept_form(&mut self, ui: &mut Ui, finding: &Finding, review: &RunReview) {
        let names = ["Who accepts it", "Why it is acceptable", "Until (YYYY-MM-DD)"];
        for (text, name) in self.typed.iter_mut().zip(names) {
            ui.add(widgets::field(text, name).id_salt(name).desired_width(f32::INFINITY))
                .accessible_name(name);
        }
        ui.horizontal(|ui| {
            self.file.show(
                ui,
                "Decisions file, if not the usual one",
                ui.available_width(),
                &[Pick::NewFile],
            )
        });
        ui.horizontal(|ui| {
            if widgets::primary_button(ui, Icon::Check, "Record the decision").clicked() {
                let ([by, why, until], mut review) = (self.typed.clone(), review.clone());
                review.setup.decisions = self.file.path();
                let finding = finding.id.clone();
                self.recording.submit(ui.ctx(), Accept { review, finding, by, why, until });
            }
            if ui.button("Cancel").clicked() {
                self.accepting = None;
            }
        });
    }
}

fn actions(ui: &mut Ui, cx: &mut Inspector, finding: &Finding) {
    let kb = cx.snapshot.kb();
    if !finding.edits.is_empty() {
        let hint = format!(
            "Makes {} and shows who loses access. No file changes.",
            count(finding.edits.len(), "what-if edit")
        );
        if widgets::primary_button(ui, Icon::Wrench, "Try the fix").on_hover_text(hint).clicked() {
            cx.commands.push(Command::SetEdits([cx.edits, &finding.edits].concat()));
            cx.commands.extend([Command::Enlarge(None), Command::Show(Pane::Changes)]);
        }
    }
    if let Some((user, item)) = &finding.example
        && widgets::button(ui, Icon::Route, "Explain").clicked()
    {
        cx.commands.push(Command::Enlarge(None));
        select_cell(cx, user, item);
    }
    let has_cells = !finding.items.is_empty() || !finding.users.is_empty();
    if has_cells && widgets::button(ui, Icon::Grid3x3, "Show cells").clicked() {
        let users: Vec<_> = finding.users.iter().filter_map(|id| kb.user_by_id(id)).collect();
        let items: Vec<_> = finding.items.iter().filter_map(|id| kb.item_by_id(id)).collect();
        cx.commands.push(Command::ShowCells(Cells {
            label: finding.kind.label().into(),
            users: (!users.is_empty()).then_some(users),
            items: (!items.is_empty()).then_some(items),
        }));
    }
}

fn items(ui: &mut Ui, cx: &mut Inspector, finding: &Finding) {
    if finding.items.is_empty() {
        return;
    }
    let kb = cx.snapshot.kb();
    ui.label(caption(count(finding.total_items, "item")));
    ui.spacing_mut().item_spacing.y = 0.0;
    for item in finding.items.iter().take(LISTED_ITEMS).filter_map(|id| kb.item_by_id(id)) {
        let (title, id) = (cx.title(item), kb.item(item).id());
        let (response, rect) = widgets::list_row(ui, 22.0, cx.selected == Some(item), &title);
        let width = paint_line(ui.painter(), rect, &title, theme::regular(BODY), tokens(ui).text);
        let rest = rect.with_min_x(rect.left() + width + 8.0);
        if title != id.as_str() {
            paint_line(ui.painter(), rest, id, egui::FontId::monospace(11.0), tokens(ui).muted);
        }
        if response.clicked() {
            cx.commands.push(Command::SelectItem(item));
        }
    }
    if let Some(rest @ 1..) = finding.total_items.checked_sub(LISTED_ITEMS) {
        ui.label(muted(format!("The matrix shows the {}.", count(rest, "other"))));
    }
}

/// A message names titles, so presenter mode gives the sizes alone.
pub fn message(cx: &Inspector, finding: &Finding) -> String {
    if cx.presenting {
        format!("{}, {}", count(finding.total_items, "item"), count(finding.people, "person"))
    } else {
        finding.message.clone()
    }
}

pub fn look(ui: &Ui, severity: Level) -> (Icon, Color32) {
    match severity {
        Level::High => (Icon::OctagonAlert, tokens(ui).danger),
        Level::Medium => (Icon::TriangleAlert, tokens(ui).warning),
        Level::Low => (Icon::Info, tokens(ui).muted),
    }
}
