//! The frame around the viewer's side, which says whose view it is, and whether it is a faulty one.

use egui::{
    Align, Align2, Button, Color32, CornerRadius, Layout, Rect, Role, Sense, Stroke, StrokeKind,
    Ui, UiBuilder, WidgetInfo, vec2,
};

use crate::support::text::{count, plain_line};
use crate::ui::command::Command;
use crate::ui::context::Viewpoint;
use crate::ui::session::Session;
use crate::ui::theme::{self, BODY, PADDING, SMALL, tokens};
use crate::ui::widgets::{self, Icon, describe_user, paint_line};

/// The same with a fault on, so that switching one moves nothing.
const BAND_HEIGHT: f32 = 50.0;
const CORNER: u8 = 8;
/// The name under which everything on the viewer's side is grouped, for screen readers and tests.
pub const VIEWERS_SIDE: &str = "Viewer's side";

struct Band {
    title: String,
    detail: String,
    /// Initials, or an icon.
    badge: Result<String, Icon>,
    fill: Color32,
    edge: Color32,
    ink: Color32,
}

/// Draws the frame. Returns what to draw the viewer's panes in, if there is a viewer.
pub fn frame(
    ui: &mut Ui,
    rect: Rect,
    session: &Session,
    commands: &mut Vec<Command>,
) -> Option<Ui> {
    let (band, is_faulty) = (Band::of(ui, session), session.shown_fault().is_some());
    let (top, body) = rect.split_top_bottom_at_y(rect.top() + BAND_HEIGHT);
    let builder = UiBuilder::new().id_salt("viewer").max_rect(body.shrink(2.0));
    let mut ui =
        ui.new_child(builder.accessibility_role(Role::Region).accessibility_label(VIEWERS_SIDE));
    let painter = ui.painter().clone();
    painter.rect_filled(rect, CORNER, tokens(&ui).viewer_surface);
    painter.rect_filled(top, CornerRadius { nw: CORNER, ne: CORNER, sw: 0, se: 0 }, band.fill);
    let edge = Stroke::new(if is_faulty { 2.5 } else { 1.0 }, band.edge);
    painter.rect_stroke(rect, CORNER, edge, StrokeKind::Inside);

    let mut rest = top.shrink2(vec2(12.0, 0.0));
    let tools = UiBuilder::new()
        .id_salt("band")
        .max_rect(rest)
        .layout(Layout::right_to_left(Align::Center));
    let tools = &mut ui.new_child(tools);
    if is_faulty {
        let off = Button::new(egui::RichText::new("Switch off").color(band.ink));
        let off = off.fill(Color32::from_black_alpha(50)).stroke(Stroke::NONE);
        if tools.add(off).accessible_name("Switch the fault off").clicked() {
            commands.push(Command::SetFaults(Default::default()));
        }
    } else if let Some(viewing) = session.viewing(false, commands) {
        tools.label(
            widgets::muted(count(viewing.view.mask().len(), "item")).small().color(band.ink),
        );
    }
    rest.max.x = tools.min_rect().left() - 8.0;
    band.paint(&ui, rest);
    if session.view_key().is_none() {
        let inside = UiBuilder::new().max_rect(body.shrink(PADDING.into()));
        nobody(&mut ui.new_child(inside), session, commands);
        return None;
    }
    Some(ui)
}

impl Band {
    fn of(ui: &Ui, session: &Session) -> Self {
        let tokens = tokens(ui);
        let calm = |title: &str, detail: &str, badge| Self {
            title: title.into(),
            detail: detail.into(),
            badge,
            fill: tokens.selected,
            edge: tokens.selected.lerp_to_gamma(tokens.accent, 0.35),
            ink: tokens.text,
        };
        let Some(user) = session.person() else {
            return if session.viewpoint == Some(Viewpoint::Unmasked) {
                let band = calm(
                    "Unmasked: nobody's view",
                    "Every item, whatever its rules",
                    Err(Icon::Eye),
                );
                Self { fill: tokens.highlight, edge: tokens.warning, ..band }
            } else {
                calm("No viewer", "Choose one under View as", Err(Icon::EyeOff))
            };
        };
        let Some(fault) = session.shown_fault() else {
            let initials = user.label().split_whitespace().filter_map(|word| word.chars().next());
            let initials = initials.take(2).flat_map(char::to_uppercase).collect();
            return calm(
                &format!("As {} sees it", user.label()),
                &describe_user(user, Some(session.snapshot().kb())),
                Ok(initials),
            );
        };
        let detail = match (session.are_faults_secret, session.faults.len()) {
            (true, _) => "The fault is hidden. Can you name it?".into(),
            (_, 1) => fault.account().summary.into(),
            (_, several) => format!("Of {several} faults, only: {}", fault.account().title),
        };
        let title = format!("Faulty system, as {} sees it", user.label());
        Self {
            title,
            detail,
            badge: Err(Icon::Bug),
            fill: tokens.leak,
            edge: tokens.leak,
            ink: tokens.on_leak,
        }
    }

    fn paint(&self, ui: &Ui, rect: Rect) {
        let response = ui.interact(rect, ui.make_persistent_id("name"), Sense::hover());
        response.widget_info(|| WidgetInfo::labeled(Role::Heading, true, plain_line(&self.title)));
        if !self.detail.is_empty() {
            response.on_hover_text(plain_line(&self.detail));
        }
        let (painter, tokens, centre) =
            (ui.painter(), tokens(ui), rect.left_center() + vec2(15.0, 0.0));
        let (text, font, fill, ink) = match &self.badge {
            Ok(initials) => (
                plain_line(initials).into(),
                theme::semibold(SMALL),
                tokens.viewer,
                tokens.on_viewer,
            ),
            Err(icon) => (icon.unicode().to_string(), theme::icon_font(16.0), self.ink, self.fill),
        };
        painter.circle_filled(centre, 15.0, fill);
        painter.text(centre, Align2::CENTER_CENTER, text, font, ink);
        let words = rect.with_min_x(rect.left() + 40.0).shrink2(vec2(0.0, 7.0));
        let (upper, lower) =
            words.split_top_bottom_at_fraction(if self.detail.is_empty() { 1.0 } else { 0.54 });
        paint_line(painter, upper, &self.title, theme::semibold(BODY + 1.0), self.ink);
        paint_line(
            painter,
            lower,
            &self.detail,
            theme::regular(SMALL),
            self.ink.gamma_multiply(0.85),
        );
    }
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
