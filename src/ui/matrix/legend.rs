//! The legend: what each mark means and how many cells have it. Clicking an entry filters by it.

use std::sync::Arc;

use egui::{Align2, Rect, Role, Sense, Stroke, StrokeKind, Ui, UiBuilder, WidgetInfo, vec2};

use crate::access::Verdict;
use crate::matrix::Census;
use crate::matrix::Verdicts;
use crate::review::diff::Counts;
use crate::support::text::{count, thousands};
use crate::ui::job::Status;
use crate::ui::theme::{self, SMALL, tokens};
use crate::ui::widgets::{self, Icon};

const HEIGHT: f32 = 20.0;

/// Draws at the foot of `ui`, and returns the height that it took.
pub fn show(
    ui: &mut Ui,
    census: Status<Arc<Census>>,
    changes: Option<Counts>,
    filter: &mut Verdicts,
) -> f32 {
    // Wrapping decides the height, so it is known from the frame before.
    let id = ui.make_persistent_id("height");
    let height = ui.data(|data| data.get_temp(id)).unwrap_or(HEIGHT);
    let foot = ui.max_rect().with_min_y(ui.max_rect().bottom() - height);
    let ui = &mut ui.new_child(
        UiBuilder::new().max_rect(foot).layout(egui::Layout::top_down(egui::Align::Min)),
    );
    ui.spacing_mut().item_spacing = vec2(2.0, 1.0);
    ui.spacing_mut().interact_size.y = HEIGHT;
    let Some(census) = widgets::ready(ui, census) else { return height };
    ui.horizontal_wrapped(|ui| {
        if let Some(Counts { gained, lost, .. }) = changes {
            widgets::pill(
                ui,
                Some(Icon::Plus),
                &format!("{} gained", thousands(gained)),
                tokens(ui).good,
            );
            widgets::pill(
                ui,
                Some(Icon::Minus),
                &format!("{} lost", thousands(lost)),
                tokens(ui).danger,
            );
        }
        let mut verdicts = Verdict::ALL;
        verdicts.sort_by_key(|&verdict| {
            [
                Verdict::Visible,
                Verdict::NotGranted,
                Verdict::Unresolved,
                Verdict::Deny,
                Verdict::Confidential,
            ]
            .iter()
            .position(|&leading| leading == verdict)
            .unwrap_or(usize::MAX)
        });
        for verdict in verdicts {
            let (cells, is_on) = (census.tally.of(verdict), filter.contains(verdict));
            if (cells > 0 || is_on) && entry(ui, verdict, cells, is_on) {
                filter.toggle(verdict);
            }
        }
    });
    let taken = ui.min_rect().height();
    if taken != height {
        ui.data_mut(|data| data.insert_temp(id, taken));
        ui.ctx().request_repaint();
    }
    taken
}

/// Returns true when it is clicked.
fn entry(ui: &mut Ui, verdict: Verdict, cells: u64, is_on: bool) -> bool {
    let tokens = tokens(ui);
    let label =
        ui.painter().layout_no_wrap(verdict.label().into(), theme::regular(SMALL), tokens.text);
    let number = ui.painter().layout_no_wrap(thousands(cells), theme::regular(SMALL), tokens.muted);
    let (rect, response) = ui
        .allocate_exact_size(vec2(label.size().x + number.size().x + 35.0, HEIGHT), Sense::click());
    response.widget_info(|| {
        WidgetInfo::selected(
            Role::CheckBox,
            true,
            is_on,
            format!("{}: {}", verdict.label(), count(cells, "cell")),
        )
    });
    let painter = ui.painter();
    if is_on || response.hovered() || response.has_focus() {
        let edge = if is_on || response.has_focus() { tokens.accent } else { tokens.raised };
        painter.rect(
            rect,
            4,
            if is_on { tokens.selected } else { tokens.raised },
            Stroke::new(1.0, edge),
            StrokeKind::Inside,
        );
    }
    let mark = Rect::from_center_size(rect.left_center() + vec2(11.0, 0.0), vec2(15.0, 15.0));
    if verdict == Verdict::NotGranted {
        painter.rect(
            mark,
            3,
            tokens.fill(verdict),
            Stroke::new(1.0, tokens.border),
            StrokeKind::Inside,
        );
    } else {
        widgets::paint_mark(painter, mark, tokens.mark(verdict));
    }
    painter.galley(
        Align2::LEFT_CENTER.anchor_size(rect.left_center() + vec2(23.0, 0.0), label.size()).min,
        label,
        tokens.text,
    );
    painter.galley(
        Align2::RIGHT_CENTER.anchor_size(rect.right_center() - vec2(7.0, 0.0), number.size()).min,
        number,
        tokens.muted,
    );
    response.on_hover_text(format!("{} Click to filter by it.", verdict.meaning())).clicked()
}
