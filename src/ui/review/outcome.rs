//! Who gains and who loses against the comparison: by cause, then person by person.

use egui::{Color32, Rect, Ui};

use super::parts::{one_line, select_cell, toolbar};
use crate::review::diff::{Counts, Diff};
use crate::support::text::thousands;
use crate::ui::command::{Cells, Command};
use crate::ui::context::{Inspector, Viewpoint};
use crate::ui::theme::{self, BODY, SMALL, tokens};
use crate::ui::widgets::{self, Icon, muted, paint_line, strong};

pub const ROW: f32 = 22.0;

pub fn show(ui: &mut Ui, cx: &mut Inspector) {
    let (Some(diff), Some(comparison)) = (cx.diff, cx.comparison) else {
        ui.label(muted("Working out who gains and loses…"));
        return;
    };
    let is_own =
        comparison.snapshot.generation() == cx.original.generation() && comparison.now == cx.now;
    let end = |ui: &mut Ui, cx: &mut Inspector| {
        if (!is_own || cx.edits.is_empty())
            && widgets::icon_button(ui, Icon::X, "Stop comparing").clicked()
        {
            cx.commands.push(Command::Compare(None));
        }
        if diff.total.sum() > 0
            && widgets::icon_button(ui, Icon::Grid3x3, "Show the changed cells").clicked()
        {
            cx.commands.push(Command::ShowCells(changed_cells(diff)));
        }
    };
    toolbar(ui, cx, end, |ui, _| {
        one_line(ui, strong(diff.summary()));
        if !is_own {
            one_line(ui, muted(format!("since {}", comparison.label)));
        }
    });
    let kb = cx.snapshot.kb();
    // A cause names titles, which presenter mode keeps off the screen.
    let causes = if cx.presenting { &[] } else { &diff.causes[..] };
    widgets::rows(ui, "outcome", ROW, causes.len() + diff.users.len(), |ui, at| {
        if let Some(cause) = causes.get(at) {
            if row(ui, Icon::CornerDownRight, &cause.message, cause.cells) {
                select_cell(cx, &cause.example.0, &cause.example.1);
            }
            return;
        }
        let (user, cells) = diff.users[at - causes.len()];
        let (id, current) = (diff.user_id(user), user[1].map(|user| kb.user(user)));
        let name = current.and_then(|user| user.name.as_ref());
        let label = name.map_or_else(|| id.to_string(), |name| format!("{name} ({id})"));
        if row(ui, Icon::User, &label, cells) && current.is_some() {
            cx.commands.push(Command::ViewAs(Viewpoint::User(id.clone())));
        }
    });
}

fn changed_cells(diff: &Diff) -> Cells {
    Cells {
        label: "Changed".into(),
        users: Some(diff.users.iter().filter_map(|(user, _)| user[1]).collect()),
        items: Some(diff.items.iter().filter_map(|(item, _)| item[1]).collect()),
    }
}

/// Returns true if it was clicked.
fn row(ui: &mut Ui, icon: Icon, text: &str, cells: Counts) -> bool {
    let (response, mut rect) = widgets::list_row(ui, ROW, false, &format!("{text}: {cells}"));
    let tokens = tokens(ui);
    let counts = [
        ("±", cells.other, tokens.warning),
        ("−", cells.lost, tokens.danger),
        ("+", cells.gained, tokens.good),
    ];
    for (sign, number, colour) in counts.into_iter().filter(|count| count.1 > 0) {
        rect = paint_at_end(ui, rect, &format!("{sign}{}", thousands(number)), colour);
    }
    paint_line(
        ui.painter(),
        rect,
        &icon.unicode().to_string(),
        theme::icon_font(13.0),
        tokens.muted,
    );
    paint_line(
        ui.painter(),
        rect.with_min_x(rect.left() + 20.0),
        text,
        theme::regular(BODY),
        tokens.text,
    );
    response.on_hover_text(muted(format!("{text}: {cells}"))).clicked()
}

/// Returns what is left of `rect`.
fn paint_at_end(ui: &Ui, rect: Rect, text: &str, colour: Color32) -> Rect {
    let (anchor, font) = (egui::Align2::RIGHT_CENTER, theme::semibold(SMALL));
    rect.with_max_x(
        ui.painter().text(rect.right_center(), anchor, text, font, colour).left() - 10.0,
    )
}
