//! The rail of screens down the left edge, with the window's own tools at its foot.

use egui::{Align, Align2, Layout, Rect, Role, Sense, Stroke, StrokeKind, Ui, WidgetInfo, vec2};

use super::top_bar::action_button;
use crate::ui::action::Action;
use crate::ui::app::App;
use crate::ui::command::Command;
use crate::ui::panes::Screen;
use crate::ui::theme::{self, RAIL, SMALL, tokens};
use crate::ui::widgets::Icon;

const ENTRY: f32 = 56.0;

impl App {
    pub(super) fn rail(&mut self, ui: &mut Ui) {
        ui.spacing_mut().item_spacing.y = 2.0;
        for screen in Screen::ALL {
            if entry(ui, screen, screen == self.screens.current()) {
                self.commands.push(Command::Go(screen));
            }
        }
        ui.with_layout(Layout::bottom_up(Align::Center), |ui| {
            ui.add_space(12.0);
            ui.spacing_mut().item_spacing.y = 6.0;
            let theme_icon = if ui.visuals().dark_mode { Icon::Sun } else { Icon::Moon };
            for (icon, action) in [
                (Icon::CircleQuestionMark, Action::Help),
                (theme_icon, Action::ToggleTheme),
                (Icon::Presentation, Action::Present),
                (Icon::Command, Action::Palette),
            ] {
                action_button(ui, icon, action, true, &mut self.commands);
            }
        });
    }
}

/// Returns true when clicked.
fn entry(ui: &mut Ui, screen: Screen, is_current: bool) -> bool {
    let (tokens, action) = (tokens(ui), Action::Go(screen));
    let (rect, response) = ui.allocate_exact_size(vec2(RAIL, ENTRY), Sense::click());
    response.widget_info(|| WidgetInfo::selected(Role::Tab, true, is_current, action.label()));
    let plate = Rect::from_center_size(rect.center_top() + vec2(0.0, 19.0), vec2(42.0, 30.0));
    let painter = ui.painter();
    if is_current || response.hovered() {
        painter.rect_filled(plate, 8, if is_current { tokens.selected } else { tokens.raised });
    }
    if response.has_focus() {
        painter.rect_stroke(plate, 8, Stroke::new(1.0, tokens.accent), StrokeKind::Inside);
    }
    let (glyph, ink) =
        if is_current { (tokens.accent, tokens.text) } else { (tokens.muted, tokens.muted) };
    let (icon, font) = (screen.icon().unicode(), theme::icon_font(18.0));
    painter.text(plate.center(), Align2::CENTER_CENTER, icon, font, glyph);
    let below = plate.center_bottom() + vec2(0.0, 2.0);
    painter.text(below, Align2::CENTER_TOP, screen.title(), theme::semibold(SMALL), ink);
    response.on_hover_text(format!("{} ({})", screen.purpose(), action.keys(ui.ctx()))).clicked()
}
