//! One finding in full, with the ways to look into it, fix it or accept it.

use egui::{Color32, Label, Ui};

use super::desk::Desk;
use super::parts::{one_line, select_cell};
use crate::review::Level;
use crate::review::findings::{Decision, Finding, Kind, Status};
use crate::support::text::{count, plain_line};
use crate::ui::command::{Cells, Command};
use crate::ui::context::Inspector;
use crate::ui::job::Asking;
use crate::ui::panes::Pane;
use crate::ui::theme::{self, BODY, tokens};
use crate::ui::widgets::{self, Icon, PathField, Pick, caption, muted, paint_line};
use crate::workspace::access::ListReaders;
use crate::workspace::perspective::ChooseAction;
use crate::workspace::review::Accept;

const LISTED_ITEMS: usize = 30;
const LISTED_WRITERS: usize = 12;

#[derive(Default)]
pub struct Detail {
    /// The finding whose form is open.
    accepting: Option<String>,
    /// Who, why and until when.
    typed: [String; 3],
    file: PathField,
    writing: Asking<ChooseAction>,
    writers: Asking<ListReaders>,
}

impl Detail {
    pub fn show(&mut self, ui: &mut Ui, cx: &mut Inspector, finding: &Finding, desk: &mut Desk) {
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
        self.accepting.take_if(|id| *id == finding.id && finding.status == Status::Accepted);
        if self.accepting.as_ref() == Some(&finding.id) {
            return self.accept_form(ui, cx, finding, desk);
        }
        let advice = if cx.presenting { finding.kind.meaning() } else { &finding.fix };
        ui.add(Label::new(plain_line(advice)).wrap());
        if let Some(Decision { by, why, until, on, .. }) = &finding.decision {
            let on = on.as_ref().map(|day| format!(" on {day}")).unwrap_or_default();
            let words = format!("Accepted by {by}{on} until {until}: {why}");
            widgets::notice(ui, Icon::BadgeCheck, tokens(ui).accent, &words);
        }
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = 6.0;
            actions(ui, cx, finding);
            if finding.status != Status::Accepted
                && widgets::button(ui, Icon::Check, "Accept").clicked()
            {
                let file = desk.setup.decisions.as_ref();
                self.file.text = file.map(|path| path.display().to_string()).unwrap_or_default();
                self.accepting = Some(finding.id.clone());
                self.typed[1].clear();
            }
        });
        if finding.origin.is_known() {
            one_line(ui, widgets::origin_text(&finding.origin));
        }
        if finding.kind == Kind::OpenToEdit {
            self.writers(ui, cx, finding);
        }
        items(ui, cx, finding);
    }

    fn writers(&mut self, ui: &mut Ui, cx: &Inspector, finding: &Finding) {
        let kb = cx.snapshot.kb();
        let Some(item) = finding.items.first().and_then(|id| kb.item_by_id(id)) else { return };
        let status =
            self.writing.ask(ui.ctx(), ChooseAction { world: cx.world(), action: "write".into() });
        let Some(world) = widgets::ready(ui, status).cloned() else { return };
        let status = self.writers.ask(
            ui.ctx(),
            ListReaders { world, item, with_others: false, page: 0..LISTED_WRITERS },
        );
        let Some(writers) = widgets::ready(ui, status) else { return };
        ui.label(caption(format!(
            "{} can edit {}",
            count(writers.total, "person"),
            cx.title(item)
        )));
        for (user, way_in) in writers.users.iter().zip(&writers.ways_in) {
            let name = kb.user_by_id(user).map_or(user.as_str(), |user| kb.user(user).label());
            one_line(ui, plain_line(&format!("{name}: {way_in}")));
        }
        if let rest @ 1.. = writers.total - writers.users.len() {
            ui.label(muted(format!("and {rest} more")));
        }
    }

    fn accept_form(&mut self, ui: &mut Ui, cx: &Inspector, finding: &Finding, desk: &mut Desk) {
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
                let ([by, why, until], mut review) = (self.typed.clone(), desk.request(cx));
                review.setup.decisions = self.file.path();
                let finding = finding.id.clone();
                desk.accepting.submit(ui.ctx(), Accept { review, finding, by, why, until });
            }
            if ui.button("Cancel").clicked() {
                self.accepting = None;
            }
        });
    }
}

fn actions(ui: &mut Ui, cx: &mut Inspector, finding: &Finding) {
    if !finding.edits.is_empty() {
        let hint = format!(
            "Makes {} and shows who loses access. No file changes.",
            count(finding.edits.len(), "what-if edit")
        );
        if widgets::primary_button(ui, Icon::Wrench, "Try the fix").on_hover_text(hint).clicked() {
            cx.commands.push(Command::SetEdits([cx.edits, &finding.edits].concat()));
            // So that Explore has the marked cells in sight, whatever it was narrowed to.
            cx.commands.push(Command::ShowCells(Cells { users: None, ..cells(cx, finding) }));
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
        cx.commands.push(Command::ShowCells(cells(cx, finding)));
    }
}

fn cells(cx: &Inspector, finding: &Finding) -> Cells {
    let kb = cx.snapshot.kb();
    let users: Vec<_> = finding.users.iter().filter_map(|id| kb.user_by_id(id)).collect();
    let items: Vec<_> = finding.items.iter().filter_map(|id| kb.item_by_id(id)).collect();
    Cells {
        label: finding.kind.label().into(),
        users: (!users.is_empty()).then_some(users),
        items: (!items.is_empty()).then_some(items),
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
