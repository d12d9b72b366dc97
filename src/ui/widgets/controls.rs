//! Buttons and fields, each with an accessible name.

use egui::containers::menu::MenuButton;
use egui::{
    Align2, Button, Frame, Margin, Response, RichText, ScrollArea, Stroke, TextEdit, Ui, vec2,
};
use lucide_icons::Icon;

use super::labels::icon;
use crate::support::text::plain_line;
use crate::ui::theme::{CONTROL, RADIUS, tokens};

pub fn button(ui: &mut Ui, glyph: Icon, label: &str) -> Response {
    let label = plain_line(label);
    ui.add(Button::new((icon(glyph), label.as_ref())).gap(6.0)).accessible_name(label)
}

/// With an edge that shows when it is not ticked, which a button's faint one does not.
pub fn checkbox(ui: &mut Ui, is_on: &mut bool, label: impl Into<egui::WidgetText>) -> Response {
    let (style, edge) = (ui.style().clone(), Stroke::new(1.0, tokens(ui).muted));
    let widgets = &mut ui.visuals_mut().widgets;
    for state in [&mut widgets.inactive, &mut widgets.hovered, &mut widgets.active] {
        (state.bg_stroke, state.corner_radius) = (edge, egui::CornerRadius::same(3));
    }
    let response = ui.checkbox(is_on, label.into());
    ui.set_style(style);
    response
}

/// The one thing to do next in a pane.
pub fn primary_button(ui: &mut Ui, glyph: Icon, label: &str) -> Response {
    let tokens = tokens(ui);
    let content =
        (icon(glyph).color(tokens.on_accent), RichText::new(label).color(tokens.on_accent));
    ui.add(Button::new(content).gap(6.0).fill(tokens.accent).stroke(Stroke::NONE))
        .accessible_name(label)
}

/// `label` is its tooltip and its accessible name.
pub fn icon_button(ui: &mut Ui, glyph: Icon, label: &str) -> Response {
    let padding = std::mem::replace(&mut ui.spacing_mut().button_padding, vec2(6.0, 4.0));
    let response = ui
        .add(Button::new(icon(glyph)).frame_when_inactive(false).min_size(vec2(CONTROL, CONTROL)));
    ui.spacing_mut().button_padding = padding;
    response.accessible_name(label).on_hover_text(label)
}

/// A button that shows `current` and drops a menu. `name` is its accessible name.
pub fn menu(ui: &mut Ui, name: &str, current: &str, contents: impl FnOnce(&mut Ui)) -> Response {
    let button =
        Button::new((plain_line(current).into_owned(), icon(Icon::ChevronDown).weak())).gap(4.0);
    let tallest = ui.ctx().content_rect().height() * 0.7;
    let area = ScrollArea::vertical().max_height(tallest).min_scrolled_height(tallest);
    MenuButton::from_button(button).ui(ui, |ui| area.show(ui, contents)).0.accessible_name(name)
}

/// One line of text. `ui.add` it after any further settings, and give it an `accessible_name`.
pub fn field<'t>(text: &'t mut String, hint: &str) -> TextEdit<'t> {
    let edit =
        TextEdit::singleline(text).hint_text(hint.to_owned()).margin(Margin::symmetric(8, 4));
    edit.min_size(vec2(0.0, CONTROL)).align(Align2::LEFT_CENTER)
}

/// A field with a magnifier, named by its hint.
pub fn search_field(ui: &mut Ui, text: &mut String, hint: &str, width: f32) -> Response {
    let edit =
        field(text, hint).id_salt(hint).prefix(icon(Icon::Search).weak()).desired_width(width);
    ui.add(edit).accessible_name(hint)
}

/// A few exclusive choices side by side. Returns true if the choice changed.
pub fn segmented<T: PartialEq + Copy>(ui: &mut Ui, current: &mut T, choices: &[(T, &str)]) -> bool {
    let before = *current;
    Frame::new().fill(tokens(ui).raised).corner_radius(RADIUS).inner_margin(1).show(ui, |ui| {
        ui.spacing_mut().item_spacing.x = 1.0;
        ui.spacing_mut().interact_size.y = CONTROL - 2.0;
        ui.spacing_mut().button_padding.y = 2.0;
        ui.horizontal(|ui| {
            let mut choices = choices.to_vec();
            if ui.layout().prefer_right_to_left() {
                choices.reverse();
            }
            for (choice, label) in choices {
                ui.selectable_value(current, choice, label);
            }
        });
    });
    *current != before
}
