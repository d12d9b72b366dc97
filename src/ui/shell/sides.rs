//! The two sides of the window: the inspector's slots, and the viewer's under their name.

use egui::{
    Align, CornerRadius, Layout, Rect, Role, Sense, Stroke, StrokeKind, Ui, UiBuilder, WidgetInfo,
    vec2,
};

use super::layout::{Cut, TAB_HEIGHT, split, tab};
use crate::model::{Severity, time};
use crate::support::text::{count, plain_line, thousands};
use crate::ui::app::App;
use crate::ui::command::Command;
use crate::ui::context::Viewpoint;
use crate::ui::panes::{Pane, Slot};
use crate::ui::session::Session;
use crate::ui::theme::{self, BODY, PADDING, SMALL, tokens};
use crate::ui::widgets::{self, Icon, describe_user, paint_line};

const BAND_HEIGHT: f32 = 34.0;
const CORNER: u8 = 8;
/// The name under which everything on the viewer's side is grouped, for screen readers and tests.
pub const VIEWERS_SIDE: &str = "Viewer's side";

impl App {
    pub(super) fn sides(&mut self, ui: &mut Ui) {
        let (whole, mut splits) = (ui.available_rect_before_wrap(), self.settings.splits);
        match self.shell.layout.enlarged() {
            Some(pane) if pane.slot().is_viewers() => {
                self.viewers_side(ui, whole, |app, ui, rect| app.slot(ui, rect, pane))
            }
            Some(pane) => self.inspectors_slot(ui, whole, pane),
            None => {
                let (left, right) = split(
                    ui,
                    "Divider between the sides",
                    whole,
                    Cut::LeftRight,
                    &mut splits.sides,
                );
                for (slot, rect) in self.shell.layout.stack(ui, left, &mut splits) {
                    self.inspectors_slot(ui, rect, self.shell.layout.front(slot));
                }
                self.viewers_side(ui, right, |app, ui, rect| {
                    let (results, picture) = split(
                        ui,
                        "Divider below Search",
                        rect,
                        Cut::TopBottom,
                        &mut splits.results,
                    );
                    ui.painter().hline(
                        rect.x_range(),
                        picture.top(),
                        Stroke::new(1.0, tokens(ui).border),
                    );
                    app.slot(ui, results, app.shell.layout.front(Slot::Results));
                    app.slot(ui, picture, app.shell.layout.front(Slot::Picture));
                });
            }
        }
        self.settings.splits = splits;
    }

    fn inspectors_slot(&mut self, ui: &mut Ui, rect: Rect, pane: Pane) {
        let tokens = tokens(ui);
        ui.painter().rect(
            rect,
            CORNER,
            tokens.surface,
            Stroke::new(1.0, tokens.border),
            StrokeKind::Inside,
        );
        self.slot(ui, rect, pane);
    }

    fn viewers_side(
        &mut self,
        ui: &mut Ui,
        rect: Rect,
        slots: impl FnOnce(&mut Self, &mut Ui, Rect),
    ) {
        let Some(session) = &self.session else { return };
        let tokens = tokens(ui);
        let colour = if session.viewpoint == Some(Viewpoint::Unmasked) {
            tokens.fill(crate::access::Verdict::Deny)
        } else {
            tokens.viewer
        };
        let builder = UiBuilder::new()
            .id_salt("viewer")
            .max_rect(rect)
            .accessibility_role(Role::Region)
            .accessibility_label(VIEWERS_SIDE);
        let ui = &mut ui.new_child(builder);
        ui.painter().rect(
            rect,
            CORNER,
            tokens.viewer_surface,
            Stroke::new(1.5, colour),
            StrokeKind::Inside,
        );
        let (band, body) = rect.split_top_bottom_at_y(rect.top() + BAND_HEIGHT);
        ui.painter().rect_filled(
            band,
            CornerRadius { nw: CORNER, ne: CORNER, sw: 0, se: 0 },
            colour,
        );
        name_band(ui, band, session, &mut self.commands);
        if session.view_key().is_some() {
            slots(self, ui, body.shrink(1.0));
        } else {
            nobody(
                &mut ui.new_child(UiBuilder::new().max_rect(body.shrink(PADDING.into()))),
                session,
                &mut self.commands,
            );
        }
    }

    fn slot(&mut self, ui: &mut Ui, rect: Rect, pane: Pane) {
        let (tabs, body) = rect.split_top_bottom_at_y(rect.top() + TAB_HEIGHT);
        let row = UiBuilder::new()
            .id_salt(("tabs", pane.slot() as u8))
            .max_rect(tabs.shrink2(vec2(4.0, 0.0)));
        self.tabs(&mut ui.new_child(row.layout(Layout::left_to_right(Align::Center))), pane);
        if ui.rect_contains_pointer(body) && ui.input(|input| input.pointer.any_pressed()) {
            self.shell.layout.show(pane);
        }

        if body.height() < TAB_HEIGHT {
            return;
        }
        let rule = Stroke::new(1.0, tokens(ui).border);
        ui.painter().hline(rect.shrink(1.0).x_range(), tabs.bottom(), rule);

        let Self { session: Some(session), panes, commands, shell, .. } = self else { return };
        let content = UiBuilder::new()
            .scope_id(egui::Id::unique(("pane", pane)))
            .max_rect(body.shrink2(vec2(PADDING.into(), 8.0)));
        let ui = &mut ui.new_child(
            content
                .accessibility_role(Role::TabPanel)
                .accessibility_label(format!("{} pane", pane.title())),
        );
        ui.shrink_clip_rect(body.shrink(1.0));
        if !pane.slot().is_viewers() {
            let query = panes.search.query().to_owned();
            panes.inspect(pane, ui, &mut session.inspector(&query, shell.presenting, commands));
        } else if let Some(mut viewing) = session.viewing(commands) {
            panes.view(pane, ui, &mut viewing);
        }
    }

    fn tabs(&mut self, ui: &mut Ui, front: Pane) {
        let Some(session) = &self.session else { return };
        let tokens = tokens(ui);
        ui.spacing_mut().item_spacing.x = 0.0;
        for pane in front.slot().panes() {
            let problems = session.snapshot().problems();
            let (number, colour) = match pane {
                Pane::Problems
                    if problems.iter().any(|problem| problem.severity == Severity::Error) =>
                {
                    (problems.len(), tokens.danger)
                }
                Pane::Problems => (problems.len(), tokens.warning),
                Pane::Changes => (session.edits().len(), tokens.accent),
                _ => (0, tokens.muted),
            };
            if tab(ui, pane, pane == front, (number > 0).then(|| (thousands(number), colour)))
                .clicked()
            {
                self.commands.push(Command::Show(pane));
            }
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if self.shell.layout.enlarged().is_none() {
                if widgets::icon_button(ui, Icon::Maximize2, &format!("Enlarge {}", front.title()))
                    .clicked()
                {
                    self.commands.push(Command::Enlarge(Some(front)));
                }
                return;
            }
            if widgets::icon_button(ui, Icon::Minimize2, "Restore the other panes").clicked() {
                self.commands.push(Command::Enlarge(None));
            }
            ui.add_space(6.0);
            widgets::menu(ui, "Other panes", "Other panes", |ui| {
                for pane in Pane::ALL.into_iter().filter(|pane| pane.slot() != front.slot()) {
                    if widgets::button(ui, pane.icon(), pane.title()).clicked() {
                        self.commands.push(Command::Show(pane));
                    }
                }
            });
        });
    }
}

fn name_band(ui: &mut Ui, band: Rect, session: &Session, commands: &mut Vec<Command>) {
    let user = session.viewer().map(|user| session.snapshot().kb().user(user));
    let (title, detail) = match (user, &session.viewpoint) {
        (Some(user), _) => (format!("As {} sees it", user.label()), describe_user(user)),
        (None, Some(Viewpoint::Unmasked)) => {
            ("Unmasked: nobody's view".into(), "every item, whatever its rules".into())
        }
        (None, _) => ("No viewer".into(), String::new()),
    };
    let response = ui.interact(band, ui.make_persistent_id("name"), Sense::hover());
    response.widget_info(|| WidgetInfo::labeled(Role::Heading, true, plain_line(&title)));
    let (painter, ink) = (ui.painter(), tokens(ui).on_viewer);
    let mut rest = band.shrink2(vec2(12.0, 0.0));
    if let Some(viewing) = session.viewing(commands) {
        let summary = format!(
            "{} · {}",
            count(viewing.view.mask().len(), "item"),
            time::date_of(viewing.key.now)
        );
        rest.max.x = painter
            .text(
                rest.right_center(),
                egui::Align2::RIGHT_CENTER,
                summary,
                theme::regular(SMALL),
                ink,
            )
            .left()
            - 12.0;
    }
    rest.min.x +=
        paint_line(painter, rest, &Icon::Eye.unicode().to_string(), theme::icon_font(15.0), ink)
            + 8.0;
    rest.min.x += paint_line(painter, rest, &title, theme::semibold(BODY + 1.0), ink) + 10.0;
    paint_line(painter, rest, &detail, theme::regular(SMALL), ink.gamma_multiply(0.85));
}

fn nobody(ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
    let (title, hint) = match &session.viewpoint {
        Some(Viewpoint::User(id)) => {
            (format!("{id} is no longer a user"), "Choose another viewer at the top.")
        }
        _ => (
            "Nobody sees anything".into(),
            "There are no people and no access rules here, and nothing is visible by default.",
        ),
    };
    widgets::empty_state(ui, Icon::EyeOff, &title, hint);
    if ui
        .vertical_centered(|ui| widgets::button(ui, Icon::Eye, "Show the unmasked view"))
        .inner
        .clicked()
    {
        commands.push(Command::ViewAs(Viewpoint::Unmasked));
    }
}
