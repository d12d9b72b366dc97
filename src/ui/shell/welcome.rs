//! The first run: what Sightline is for, and three ways to begin.

use egui::{Align2, Role, Sense, Stroke, StrokeKind, Ui, WidgetInfo, vec2};

use super::logo;
use crate::ui::action::Action;
use crate::ui::command::Command;
use crate::ui::panes::Screen;
use crate::ui::theme::{self, HEADING, SMALL, TITLE, tokens};
use crate::ui::widgets::{Icon, muted};

const CARD: egui::Vec2 = vec2(204.0, 132.0);
const WAYS: [(Action, Icon, &str, &str); 3] = [
    (
        Action::WatchLeak,
        Icon::Play,
        "Watch a leak",
        "Switch on one classic bug, and see the assistant give a secret away.",
    ),
    (
        Action::Go(Screen::Explore),
        Icon::Grid3x3,
        "Explore",
        "See who can read what, and search as anyone.",
    ),
    (
        Action::Open,
        Icon::FolderOpen,
        "Open my data",
        "A folder of tables, or exports from Drive, Microsoft 365, Slack and more.",
    ),
];

/// Returns the way that was chosen.
pub fn show(ui: &mut Ui) -> Option<Command> {
    ui.set_width(3.0 * CARD.x + 24.0);
    ui.horizontal(|ui| {
        logo::show(ui);
        ui.label(egui::RichText::new("Sightline").font(theme::semibold(TITLE)));
    });
    ui.label(
        muted("See what an AI assistant shows each person, and catch it when it leaks.")
            .size(HEADING),
    );
    ui.add_space(12.0);
    let cards = ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 12.0;
        WAYS.map(|(action, icon, title, text)| {
            card(ui, icon, title, text, action == Action::WatchLeak).then_some(Command::Do(action))
        })
    });
    ui.add_space(8.0);
    ui.label(muted("The demo company is fictional. Your files are read on this computer.").small());
    cards.inner.into_iter().flatten().next()
}

/// Returns true when clicked.
fn card(ui: &mut Ui, icon: Icon, title: &str, text: &str, is_first: bool) -> bool {
    let (tokens, (rect, response)) = (tokens(ui), ui.allocate_exact_size(CARD, Sense::click()));
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, format!("{title}. {text}")));
    if is_first && ui.memory(|memory| memory.focused().is_none()) {
        response.request_focus();
    }
    let is_marked = response.hovered() || response.has_focus();
    let (fill, edge) =
        if is_marked { (tokens.selected, tokens.accent) } else { (tokens.raised, tokens.border) };
    let (painter, corner) = (ui.painter(), rect.min + vec2(16.0, 16.0));
    painter.rect(rect, 10, fill, Stroke::new(1.0, edge), StrokeKind::Inside);
    painter.text(corner, Align2::LEFT_TOP, icon.unicode(), theme::icon_font(20.0), tokens.accent);
    painter.text(
        corner + vec2(0.0, 30.0),
        Align2::LEFT_TOP,
        title,
        theme::semibold(HEADING),
        tokens.text,
    );
    let text =
        painter.layout(text.into(), theme::regular(SMALL + 0.5), tokens.muted, CARD.x - 32.0);
    painter.galley(corner + vec2(0.0, 54.0), text, tokens.muted);
    response.clicked()
}
