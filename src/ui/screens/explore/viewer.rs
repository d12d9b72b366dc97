//! The frame around the viewer's side, which says whose view it is.

use egui::{CornerRadius, Rect, Role, Sense, Stroke, StrokeKind, Ui, UiBuilder, WidgetInfo, vec2};

use crate::model::time;
use crate::support::text::{count, plain_line};
use crate::ui::command::Command;
use crate::ui::context::Viewpoint;
use crate::ui::session::Session;
use crate::ui::theme::{self, BODY, PADDING, SMALL, tokens};
use crate::ui::widgets::{self, Icon, describe_user, paint_line};

const BAND_HEIGHT: f32 = 34.0;
const CORNER: u8 = 8;
/// The name under which everything on the viewer's side is grouped, for screen readers and tests.
pub const VIEWERS_SIDE: &str = "Viewer's side";

/// Draws the frame. Returns what to draw the viewer's panes in, if there is a viewer.
pub fn frame(
    ui: &mut Ui,
    rect: Rect,
    session: &Session,
    commands: &mut Vec<Command>,
) -> Option<Ui> {
    let tokens = tokens(ui);
    let colour = if session.viewpoint == Some(Viewpoint::Unmasked) {
        tokens.fill(crate::access::Verdict::Deny)
    } else {
        tokens.viewer
    };
    let (band, body) = rect.split_top_bottom_at_y(rect.top() + BAND_HEIGHT);
    let builder = UiBuilder::new().id_salt("viewer").max_rect(body.shrink(1.0));
    let mut ui =
        ui.new_child(builder.accessibility_role(Role::Region).accessibility_label(VIEWERS_SIDE));
    let edge = Stroke::new(1.5, colour);
    ui.painter().rect(rect, CORNER, tokens.viewer_surface, edge, StrokeKind::Inside);
    ui.painter().rect_filled(band, CornerRadius { nw: CORNER, ne: CORNER, sw: 0, se: 0 }, colour);
    name_band(&mut ui, band, session, commands);
    if session.view_key().is_none() {
        let inside = UiBuilder::new().max_rect(body.shrink(PADDING.into()));
        nobody(&mut ui.new_child(inside), session, commands);
        return None;
    }
    Some(ui)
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
